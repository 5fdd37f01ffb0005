"""Small environments for the questions that classic control does not ask, in gymnax's form."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax.environments import spaces
from gymnax.environments.classic_control import CartPole


def box(size, bound=np.inf):
    return spaces.Box(-bound, bound, (size,))


class Mass(NamedTuple):
    place: jax.Array
    speed: jax.Array
    cue: jax.Array
    time: int


@struct.dataclass
class MassParams:
    goal_x: float = 0.0
    goal_y: float = 0.0
    #: The goal is moved by so much of the cue.
    cue_x: float = 0.0
    cue_y: float = 0.0
    #: The push is turned by this many degrees.
    turn: float = 0.0
    max_steps_in_episode: int = 40


class PointMass:
    """Push a mass to a goal. The return is minus its mean distance over the last ten steps."""

    default_params = MassParams()

    def observation_space(self, params):
        return box(6)

    def action_space(self, params):
        return box(2, 1.0)

    def reset_env(self, key, params):
        place, cue = jax.random.uniform(key, (2, 2), minval=-1, maxval=1)
        mass = Mass(place, jnp.zeros(2), cue, 0)
        return jnp.concatenate(mass[:3]), mass

    def step_env(self, key, mass, action, params):
        cos, sin = jnp.cos(jnp.radians(params.turn)), jnp.sin(jnp.radians(params.turn))
        speed = 0.8 * mass.speed + 0.3 * jnp.array([[cos, -sin], [sin, cos]]) @ action
        mass = Mass(mass.place + 0.1 * speed, speed, mass.cue, mass.time + 1)
        goal = jnp.array([params.goal_x, params.goal_y])
        goal += jnp.array([params.cue_x, params.cue_y]) * mass.cue
        counts = mass.time > params.max_steps_in_episode - 10
        reward = -0.1 * counts * jnp.linalg.norm(mass.place - goal)
        return jnp.concatenate(mass[:3]), mass, reward, False, {}


@struct.dataclass
class ToldParams(MassParams):
    told: jax.Array = None


class ToldPointMass(PointMass):
    """The same, with some numbers that tell the task added to each observation."""

    def __init__(self, count):
        self.count, self.default_params = count, ToldParams(told=np.zeros(count))

    def observation_space(self, params):
        return box(6 + self.count)

    def reset_env(self, key, params):
        observation, mass = super().reset_env(key, params)
        return jnp.append(observation, params.told), mass

    def step_env(self, key, mass, action, params):
        observation, *rest = super().step_env(key, mass, action, params)
        return jnp.append(observation, params.told), *rest


class BlindCartPole(CartPole):
    """CartPole that shows the cart's place and the pole's angle, but not their velocities."""

    name = "BlindCartPole"

    def observation_space(self, params):
        return box(2)

    def get_obs(self, state, params=None, key=None):
        return jnp.array([state.x, state.theta])


@struct.dataclass
class MazeParams:
    shortest: int = 10
    longest: int = 20
    max_steps_in_episode: int = 100


class TMaze:
    """A cue at the start tells which way to turn after a corridor. The right turn earns 1."""

    default_params = MazeParams()

    def observation_space(self, params):
        return box(2, 1.0)

    def action_space(self, params):
        return spaces.Discrete(2)

    def reset_env(self, key, params):
        side_key, length_key = jax.random.split(key)
        side = jax.random.randint(side_key, (), 0, 2)
        length = jax.random.randint(length_key, (), params.shortest, params.longest + 1)
        return jnp.array([2.0 * side - 1, 0.0]), (side, length)

    def step_env(self, key, state, action, params):
        side, left = state
        at_junction = left == 0
        observation = jnp.array([0.0, 1.0 * (left == 1)])
        return (
            observation,
            (side, left - 1),
            1.0 * (at_junction & (action == side)),
            at_junction,
            {},
        )


@struct.dataclass
class ReversalParams:
    #: The share of rewards that mislead.
    noise: float = 0.1
    max_steps_in_episode: int = 100


class Reversal:
    """Each of two cues has its own good arm, and at some moment in mid-life both swap.

    It shows a cue and the last reward, which is 1 or -1. The return is the share of good choices.
    """

    default_params = ReversalParams()

    def observation_space(self, params):
        return box(3, 1.0)

    def action_space(self, params):
        return spaces.Discrete(2)

    def reset_env(self, key, params):
        draws = jax.random.uniform(key, (4,))
        swap = (0.35 + 0.3 * draws[2]) * params.max_steps_in_episode
        cue = (draws[3] > 0.5).astype(int)
        return jnp.append(jax.nn.one_hot(cue, 2), 0), (draws[:2] > 0.5, swap, cue, 0)

    def step_env(self, key, state, action, params):
        arms, swap, cue, time = state
        is_good = (action == 1) == (arms[cue] ^ (time >= swap))
        draws = jax.random.uniform(key, (2,))
        shown = jnp.where(is_good ^ (draws[0] < params.noise), 1.0, -1.0)
        cue = (draws[1] > 0.5).astype(int)
        observation = jnp.append(jax.nn.one_hot(cue, 2), shown)
        reward = is_good / params.max_steps_in_episode
        return observation, (arms, swap, cue, time + 1), reward, False, {}

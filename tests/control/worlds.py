"""Small environments, and random controllers for them."""

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnasium import spaces

from deap_geaf import behaviors
from deap_geaf.algorithms import seeded

SMALL = behaviors.CONTROL.changed(population=12, generations=3, hidden=4)


@struct.dataclass
class LineParams:
    goal: float = 0.0
    push: float = 1.0
    offset: float = 0.0
    max_steps_in_episode: int = 12


class Line:
    """Move to a goal. The return is minus the last distance."""

    default_params = LineParams()

    def observation_space(self, params):
        return spaces.Box(-np.inf, np.inf, (1,))

    def action_space(self, params):
        return spaces.Box(-1, 1, (1,))

    def reset_env(self, key, params):
        place = jax.random.uniform(key, (1,), minval=-1, maxval=1)
        return place + params.offset, (place, 0)

    def step_env(self, key, state, action, params):
        place, time = state[0] + 0.3 * params.push * action, state[1] + 1
        reward = jnp.where(time == params.max_steps_in_episode, -abs(place[0] - params.goal), 0)
        return place + params.offset, (place, time), reward, False, {}


LINE = Line()


class Recall(gymnasium.Env):
    """Shows 5 or 6, then 7 for a while, and pays for the action that matches the first."""

    observation_space, action_space = spaces.Discrete(3, start=5), spaces.Discrete(2, start=-1)

    def __init__(self, delay=3):
        self.delay = delay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue, self.left = int(self.np_random.integers(2)), self.delay
        return 5 + self.cue, {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.left -= 1
        return 7, float(self.left < 0 and action == self.cue - 1), self.left < 0, False, {}


def random_model(tasks, settings=SMALL, seed=0):
    """An evaluator, one of its random individuals, and that one's model."""
    evaluator = behaviors.EpisodeEvaluator(tasks, settings, jobs=1)
    with seeded(seed):
        individual = evaluator.toolbox().individual()
    return evaluator, individual, evaluator.model(individual)


def play(env, act, seed):
    """One return, by the loop that a user would write."""
    (observation, _), total, over = env.reset(seed=seed), 0.0, False
    act.reset()
    while not over:
        action = act(observation)
        assert env.action_space.contains(action)
        observation, reward, ended, cut, _ = env.step(action)
        total, over = total + reward, ended or cut
    return total

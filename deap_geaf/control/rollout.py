"""An episode of a JAX environment: whole, with its network, or in turns with one outside JAX."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from deap_geaf.control.circuit import Array, Circuit, advance, blank_memory
from deap_geaf.control.environment import Played
from deap_geaf.control.interface import Interface, Ranges, Space
from deap_geaf.control.players import Players

#: Episodes that take turns are padded to a multiple of this, so that they compile once.
_LANES = 512

Spaces = tuple[Space, Space]
#: The scales of the interface, and the environment's parameters.
Shared = tuple[Ranges, Any]


class _Moment(NamedTuple):
    state: Any
    played: Played
    ended: Array


class _Episode:
    """Its rules, while JAX traces it."""

    def __init__(self, env: Any, spaces: Spaces, shared: Shared, seed: Array) -> None:
        ranges, self._params = shared
        self._env, self._interface = env, Interface("", *spaces, ranges)
        self._key = jax.random.key(seed)

    def start(self) -> _Moment:
        observation, state = self._env.reset_env(self._key, self._params)
        reading = self._read(observation)
        played = Played(jnp.float32(0), jnp.int32(0), reading, reading, reading)
        return _Moment(state, played, jnp.bool(False))

    def goes_on(self, now: _Moment) -> Array:
        return ~now.ended & (now.played.steps < self._params.max_steps_in_episode)

    def inputs(self, now: _Moment) -> Array:
        return self._interface.scale(now.played.last)

    def after(self, now: _Moment, logits: Array) -> _Moment:
        total, steps, lowest, highest, reading = now.played
        action = self._interface.action(jnp, logits).reshape(self._interface.actions.shape)
        observation, state, reward, ended = transition(
            self._env, self._key, steps, now.state, action, self._params
        )
        sound = jnp.isfinite(logits.sum())
        total = jnp.where(sound, total + reward, jnp.nan)
        extremes = jnp.minimum(lowest, reading), jnp.maximum(highest, reading)
        played = Played(total, steps + 1, *extremes, self._read(observation))
        return _Moment(state, played, ended | ~sound)

    def _read(self, observation: Array) -> Array:
        return self._interface.read(jnp, jnp.ravel(observation).astype("float32"))


def transition(
    env: Any, key: Array, time: Array, state: Any, action: Array, params: Any
) -> tuple[Array, Any, Array, Array]:
    """``step_env`` and not ``step``, which would also draw a new episode at every step."""
    observation, state, reward, ended, _ = env.step_env(
        jax.random.fold_in(key, time + 2**16), state, action, params
    )
    return observation, state, jnp.reshape(reward, ()), jnp.reshape(ended, ()).astype(bool)


def play_whole(
    env: Any, spaces: Spaces, activate: Callable[[Array], Array],
    circuit: Circuit, shared: Shared, seed: Array,
) -> Played:  # fmt: skip
    """One network's episode, as a JAX function."""
    episode = _Episode(env, spaces, shared, seed)

    def step(carried: tuple[_Moment, Any]) -> tuple[_Moment, Any]:
        now, memory = carried
        logits, memory = advance(jnp, circuit, memory, episode.inputs(now), activate)
        return episode.after(now, logits), memory

    start = episode.start(), blank_memory(jnp, circuit)
    end, _ = jax.lax.while_loop(lambda carried: episode.goes_on(carried[0]), step, start)
    return end.played


def play_in_turns(
    env: Any, spaces: Spaces, shared: Shared, players: Players, seeds: np.ndarray
) -> Played:
    """Each player's episode from each seed. All act, and then all episodes take a step."""
    count, act = len(players) * len(seeds), players.start(len(seeds))
    lanes = np.resize(seeds, -(-count // _LANES) * _LANES)

    def by_player(array: Array) -> np.ndarray:
        return np.asarray(array)[:count].reshape(len(players), len(seeds), *array.shape[1:])

    with jax.enable_x64(False):
        now, inputs, going = _start(env, spaces, shared, lanes)
        while (going := by_player(going)).any():
            logits = np.zeros((len(lanes), spaces[1].neurons), np.float32)
            logits[:count] = act(by_player(inputs), going).reshape(count, -1)
            now, inputs, going = _step(env, spaces, shared, lanes, now, logits)
    return Played(*map(by_player, now.played))


@partial(jax.jit, static_argnums=(0, 1))
@partial(jax.vmap, in_axes=(None, None, None, 0))
def _start(env: Any, spaces: Spaces, shared: Shared, seed: Array) -> tuple[_Moment, Array, Array]:
    episode = _Episode(env, spaces, shared, seed)
    now = episode.start()
    return now, episode.inputs(now), episode.goes_on(now)


@partial(jax.jit, static_argnums=(0, 1))
@partial(jax.vmap, in_axes=(None, None, None, 0, 0, 0))
def _step(
    env: Any, spaces: Spaces, shared: Shared, seed: Array, now: _Moment, logits: Array
) -> tuple[_Moment, Array, Array]:
    episode = _Episode(env, spaces, shared, seed)
    now = jax.tree.map(partial(jnp.where, episode.goes_on(now)), episode.after(now, logits), now)
    return now, episode.inputs(now), episode.goes_on(now)

"""Environments written as pure JAX functions, such as gymnax's."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from threading import Lock
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from deap_geaf.algorithms.batching import map_in_threads
from deap_geaf.control.circuit import Array, Circuit, Memory, advance, blank_memory
from deap_geaf.control.engines import Engine, engine_for
from deap_geaf.control.environment import Effort, Environment, Episodes, Film, Played, interface_of
from deap_geaf.control.interface import Interface, Ranges, Space

_COMPILING = Lock()


@dataclass
class FunctionalEnvironment:
    """An ``Environment`` from an object with gymnax's methods, and its parameters.

    ``twin`` makes the same environment in Gymnasium, which can draw it.
    """

    name: str
    parameters: dict[str, Any]
    env: Any
    params: Any
    threshold: float | None = None
    twin: Callable[[], Environment] | None = None
    effort = Effort(training=8, judging=256, part=512)

    def __post_init__(self) -> None:
        spaces = self.env.observation_space(self.params), self.env.action_space(self.params)
        self.interface = interface_of(self.name, *spaces)
        self._params = jax.tree.map(_narrowed, self.params)

    def play(self, episodes: Episodes) -> Played:
        circuit, activations, choices, seeds, interface = episodes
        shared = interface.ranges, self._params
        leaves, structure = jax.tree.flatten((jax.tree.map(lambda x: x[0], circuit), shared))
        shapes = tuple((leaf.shape, leaf.dtype) for leaf in leaves)
        with _COMPILING:
            engine = _engine(self.env, interface.spaces, structure, shapes)
        return Played(*engine(circuit, shared, seeds.astype(np.uint32), activations, choices))

    @staticmethod
    def play_all(work: Sequence[tuple[Environment, Episodes]], jobs: int) -> Iterable[Played]:
        return map_in_threads(lambda pair: pair[0].play(pair[1]), work, jobs)

    def film(self, act: Callable[[Any], Any], seed: int, frames: int) -> Film:
        if self.twin:
            return self.twin().film(act, seed, frames)
        key, step = jax.random.key(seed), jax.jit(partial(_transition, self.env))
        (observation, state), seen, rewards = self.env.reset_env(key, self.params), [], []
        for time in range(int(self.params.max_steps_in_episode)):
            seen.append(np.ravel(observation))
            observation, state, reward, ended = step(key, time, state, act(seen[-1]), self.params)
            rewards.append(float(reward))
            if ended:
                break
        return Film(np.array(seen), np.array(rewards))


class _Moment(NamedTuple):
    observation: Array
    state: Any
    memory: list[Memory]
    played: Played
    ended: Array


def _episode(
    env: Any, spaces: tuple[Space, Space], activate: Callable[[Array], Array],
    circuit: Circuit, shared: tuple[Ranges, Any], seed: Array,
) -> Played:  # fmt: skip
    """One network's episode."""
    (ranges, params), key = shared, jax.random.key(seed)
    interface = Interface("", *spaces, ranges)

    def goes_on(now: _Moment) -> Array:
        return ~now.ended & (now.played.steps < params.max_steps_in_episode)

    def step(now: _Moment) -> _Moment:
        total, steps, lowest, highest = now.played
        reading = interface.read(jnp, now.observation)
        logits, memory = advance(jnp, circuit, now.memory, interface.scale(reading), activate)
        action = interface.action(jnp, logits).reshape(interface.actions.shape)
        observation, state, reward, ended = _transition(env, key, steps, now.state, action, params)
        sound = jnp.isfinite(logits.sum())
        extremes = jnp.minimum(lowest, reading), jnp.maximum(highest, reading)
        played = Played(jnp.where(sound, total + reward, jnp.nan), steps + 1, *extremes)
        return _Moment(_flat(observation), state, memory, played, ended | ~sound)

    observation, state = env.reset_env(key, params)
    reading = interface.read(jnp, _flat(observation))
    played = Played(jnp.float32(0), jnp.int32(0), reading, reading)
    start = _Moment(_flat(observation), state, blank_memory(jnp, circuit), played, jnp.bool(False))
    return jax.lax.while_loop(goes_on, step, start).played


def _transition(
    env: Any, key: Array, time: Array, state: Any, action: Array, params: Any
) -> tuple[Array, Any, Array, Array]:
    """``step_env`` and not ``step``, which would also draw a new episode at every step."""
    observation, state, reward, ended, _ = env.step_env(
        jax.random.fold_in(key, time + 2**16), state, action, params
    )
    return observation, state, jnp.reshape(reward, ()), jnp.reshape(ended, ()).astype(bool)


@lru_cache(maxsize=128)
def _engine(
    env: Any, spaces: tuple[Space, Space], structure: Any, shapes: tuple[Any, ...]
) -> Engine:
    """Parameters are arguments, so the variants of an environment share one."""
    examples = structure.unflatten([jax.ShapeDtypeStruct(*own) for own in shapes])
    return engine_for(partial(_episode, env, spaces), *examples)


def _flat(observation: Array) -> Array:
    return jnp.ravel(observation).astype("float32")


def _narrowed(value: Any) -> np.ndarray:
    array = np.asarray(value)
    return array if array.dtype == bool else array.astype(f"{array.dtype.kind}4")

"""Environments written as pure JAX functions, such as gymnax's."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from threading import Lock
from typing import Any

import jax
import numpy as np

from deap_geaf.algorithms.batching import map_in_threads
from deap_geaf.control.engines import Engine, engine_for
from deap_geaf.control.environment import Effort, Environment, Episodes, Film, Played, interface_of
from deap_geaf.control.interface import Space
from deap_geaf.control.players import Circuits
from deap_geaf.control.rollout import play_in_turns, play_whole, transition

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
        players, seeds, interface = episodes
        shared, seeds = (interface.ranges, self._params), seeds.astype(np.uint32)
        if not isinstance(players, Circuits):
            return play_in_turns(self.env, interface.spaces, shared, players, seeds)
        first = jax.tree.map(lambda array: array[0], players.circuit)
        leaves, structure = jax.tree.flatten((first, shared))
        shapes = tuple((leaf.shape, leaf.dtype) for leaf in leaves)
        with _COMPILING:
            engine = _engine(self.env, interface.spaces, structure, shapes)
        return Played(*engine(players.circuit, shared, seeds, players.activations, players.choices))

    @staticmethod
    def play_all(work: Sequence[tuple[Environment, Episodes]], jobs: int) -> Iterable[Played]:
        return map_in_threads(lambda pair: pair[0].play(pair[1]), work, jobs)

    def film(self, act: Callable[[Any], Any], seed: int, frames: int) -> Film:
        if self.twin:
            return self.twin().film(act, seed, frames)
        key, step = jax.random.key(seed), jax.jit(partial(transition, self.env))
        (observation, state), seen, rewards = self.env.reset_env(key, self.params), [], []
        for time in range(int(self.params.max_steps_in_episode)):
            seen.append(np.ravel(observation))
            observation, state, reward, ended = step(key, time, state, act(seen[-1]), self.params)
            rewards.append(float(reward))
            if ended:
                break
        return Film(np.array(seen), np.array(rewards))


@lru_cache(maxsize=128)
def _engine(
    env: Any, spaces: tuple[Space, Space], structure: Any, shapes: tuple[Any, ...]
) -> Engine:
    """Parameters are arguments, so the variants of an environment share one."""
    examples = structure.unflatten([jax.ShapeDtypeStruct(*own) for own in shapes])
    return engine_for(partial(play_whole, env, spaces), *examples)


def _narrowed(value: Any) -> np.ndarray:
    array = np.asarray(value)
    return array if array.dtype == bool else array.astype(f"{array.dtype.kind}4")

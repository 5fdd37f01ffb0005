"""Two ways to run one JAX function of an episode for many networks and seeds."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, Protocol

import jax
import numpy as np

from deap_geaf.compiling import count_jax_compiling
from deap_geaf.expressions import Expression, to_jax
from deap_geaf.expressions.programs import Capacity, Program
from deap_geaf.simd.mapping import Elementwise, Mapped, as_rows, can_map, elementwise

count_jax_compiling()

#: ``episode(activate, network, shared, seed)`` returns a tuple of arrays.
Episode = Callable[..., Any]

_XLA_LANES = 128


class Engine(Protocol):
    """An episode, compiled. No activation and no number of networks compiles it anew."""

    def __call__(
        self, networks: Any, shared: Any, seeds: np.ndarray,
        activations: Sequence[Expression], choices: np.ndarray,
    ) -> list[np.ndarray]:  # fmt: skip
        """Each of its results, with axes for the networks and the seeds in front."""


def engine_for(episode: Episode, network: Any, shared: Any) -> Engine:
    """The quicker one that can run the episode, on arguments of these shapes."""
    with jax.enable_x64(False):
        traced = jax.make_jaxpr(partial(episode, elementwise))(network, shared, np.uint32(0))
    return VectorEngine(traced) if can_map(traced) else XlaEngine(episode)


class VectorEngine:
    """For small environments: each SIMD lane plays an episode."""

    def __init__(self, traced: Any) -> None:
        self._mapped = Mapped(traced)

    def __call__(
        self, networks: Any, shared: Any, seeds: np.ndarray,
        activations: Sequence[Expression], choices: np.ndarray,
    ) -> list[np.ndarray]:  # fmt: skip
        own, common = as_rows(networks), as_rows(jax.tree.map(lambda x: x[None], shared))

        def run(activation: Expression, who: np.ndarray, seeds: np.ndarray) -> list[np.ndarray]:
            rows = np.hstack([own[who], common.repeat(len(who), axis=0), seeds[:, None]])
            return self._mapped(rows, _compiled(activation))

        return _by_activation(run, seeds, activations, choices)


class XlaEngine:
    """For all others: ``jax.vmap``, in batches of one size, on JAX's default device."""

    def __init__(self, episode: Episode) -> None:
        self._batch, self._capacity = jax.jit(jax.vmap(episode, (None, 0, None, 0))), Capacity()

    def __call__(
        self, networks: Any, shared: Any, seeds: np.ndarray,
        activations: Sequence[Expression], choices: np.ndarray,
    ) -> list[np.ndarray]:  # fmt: skip
        self._capacity = capacity = self._capacity.holding(activations)

        def run(activation: Expression, who: np.ndarray, seeds: np.ndarray) -> list[np.ndarray]:
            program, batches = Program.of(activation, capacity), []
            for start in range(0, len(who), _XLA_LANES):
                lanes = np.arange(start, start + _XLA_LANES).clip(max=len(who) - 1)
                batch = jax.tree.map(partial(np.take, indices=who[lanes], axis=0), networks)
                batches.append(self._batch(program, batch, shared, seeds[lanes]))
            return [np.concatenate(column)[: len(who)] for column in zip(*batches, strict=True)]

        with jax.enable_x64(False), jax.default_matmul_precision("highest"):
            return _by_activation(run, seeds, activations, choices)


def _by_activation(
    run: Callable[[Expression, np.ndarray, np.ndarray], list[np.ndarray]],
    seeds: np.ndarray,
    activations: Sequence[Expression],
    choices: np.ndarray,
) -> list[np.ndarray]:
    """``run(activation, networks, seeds)`` plays a list of episodes that share an activation."""
    parts = []
    for choice in np.unique(choices):
        members = np.flatnonzero(choices == choice)
        parts.append(
            run(activations[choice], members.repeat(len(seeds)), np.tile(seeds, len(members)))
        )
    places = np.argsort(np.argsort(choices, kind="stable"))
    columns = (np.concatenate(column) for column in zip(*parts, strict=True))
    return [x.reshape(len(choices), len(seeds), *x.shape[1:])[places] for x in columns]


@lru_cache(maxsize=2**10)
def _compiled(activation: Expression) -> Elementwise:
    with jax.enable_x64(False):
        return Elementwise(to_jax(activation))

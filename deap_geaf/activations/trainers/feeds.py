"""Where a ``JaxTrainer`` gets its batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, cycle, repeat

import jax
import numpy as np

from deap_geaf.activations.trainers.jax import Tree
from deap_geaf.errors import InputError

_MOST_SCORED_AT_ONCE = 1024

#: From a seed to batches without end.
Source = Callable[[int], Iterator[Tree]]


@dataclass(frozen=True)
class Stream:
    """A ``Feed`` whose epoch is one step, and whose validation data are apart from its rows."""

    source: Source
    validation: Tree

    def steps(self, rows: np.ndarray, epochs: int) -> int:
        return epochs

    def training(self, rows: np.ndarray, seed: int) -> Iterator[Tree]:
        return self.source(seed)

    def scoring(self, rows: np.ndarray) -> list[Tree]:
        return [self.validation] if len(rows) else []


@dataclass(frozen=True)
class Epochs:
    """A ``Feed`` of passes over some rows of arrays."""

    arrays: Tree
    batch_size: int
    epochs: int

    def steps(self, rows: np.ndarray, epochs: int) -> int:
        return self.epochs * -(-len(rows) // self.batch_size)

    def training(self, rows: np.ndarray, seed: int) -> Iterator[Tree]:
        return shuffled(self.arrays, rows, self.batch_size, seed)

    def scoring(self, rows: np.ndarray) -> Iterator[Tree]:
        """Parts of one size, which may repeat a few rows."""
        count = -(-len(rows) // _MOST_SCORED_AT_ONCE)
        for part in np.resize(rows, (count, -(-len(rows) // count))) if count else ():
            yield _take(self.arrays, part)


def shuffled(arrays: Tree, rows: np.ndarray, size: int, seed: int) -> Iterator[Tree]:
    """Each pass has a new order. A batch may span two, so that all have one shape."""
    rng, waiting = np.random.default_rng(seed), rows[:0]
    while True:
        while len(waiting) < size:
            waiting = np.r_[waiting, rng.permutation(rows)]
        yield _take(arrays, waiting[:size])
        waiting = waiting[size:]


def whole(arrays: Tree, seed: int) -> Iterator[Tree]:
    return repeat(jax.device_put(arrays))


def kept(batches: Sequence[Tree], seed: int) -> Iterator[Tree]:
    return cycle(batches)


def streamed(batches: Callable[[], Iterable[Tree]], seed: int) -> Iterator[Tree]:
    """Calls ``batches`` again whenever they run out."""

    def one_pass() -> Iterator[Tree]:
        own = iter(batches())
        for first in own:
            return chain([first], own)
        raise InputError("batches gave no batch; a function must return a new iterator each time")

    while True:
        yield from one_pass()


def _take(arrays: Tree, rows: np.ndarray) -> Tree:
    return jax.tree.map(lambda array: array[rows], arrays)

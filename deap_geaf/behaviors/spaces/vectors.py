"""Individuals that are a network's weights, and their operators."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.special import ndtri

from deap_geaf.fitness import Fitness, copy_attributes
from deap_geaf.seeding import generator

_STEP_RANGE = (1e-3, 2.0)
_STEP_NOISE = 0.4


def normal(count: int) -> np.ndarray:
    """Independent standard normals from ``random``, so that its state alone decides a run."""
    return ndtri((np.frombuffer(generator().randbytes(4 * count), "<u4") + 0.5) / 2**32).astype("f")


class Vector:
    """A network's weights, as a sequence of fixed length that DEAP's operators take.

    Args:
        values: The weights.
        step: The deviation at which ``mutVector`` changes them.
        weights: One for each objective; negative to minimise.
    """

    def __init__(
        self, values: ArrayLike, step: float = 0.3, weights: Sequence[float] = (1.0,)
    ) -> None:
        self.values, self.step = np.array(values, np.float32), step
        if not hasattr(self, "fitness"):  # a creator subclass has set its own by now
            self.fitness = Fitness(weights)

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[float]:
        return iter(self.values.tolist())

    def __getitem__(self, index: int | slice) -> Any:
        return self.values[index].tolist()  # not a view, which a crossover's swap would overwrite

    def __setitem__(self, index: int | slice, value: ArrayLike) -> None:
        self.values[index] = value

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype, copy=copy)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vector) and np.array_equal(self.values, other.values)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        twin.values, twin.step = self.values.copy(), self.step
        copy_attributes(self, twin, memo)
        return twin


def mutVector(individual: Vector, adapt: bool = False) -> tuple[Vector]:
    """Add independent noise to every weight. With ``adapt`` the step first mutates itself."""
    if adapt:
        step = individual.step * math.exp(generator().gauss(0, _STEP_NOISE))
        individual.step = min(max(step, _STEP_RANGE[0]), _STEP_RANGE[1])
    individual.values += individual.step * normal(len(individual.values))
    return (individual,)


def cxVector(ind1: Vector, ind2: Vector) -> tuple[Vector, Vector]:
    """Swap each weight with probability one half."""
    swap = normal(len(ind1.values)) > 0
    ind1.values[swap], ind2.values[swap] = ind2.values[swap], ind1.values[swap]
    return ind1, ind2

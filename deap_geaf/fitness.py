"""DEAP fitnesses that pickle, and the one meaning of "failed"."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Self, cast

from deap import base


class Fitness(base.Fitness):
    """A DEAP fitness that carries its own weights, so it needs no ``creator`` class."""

    def __init__(self, weights: Sequence[float] = (1.0,)) -> None:
        self.weights = tuple(weights)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = type(self)(self.weights)
        twin.wvalues = self.wvalues
        return twin


def worst(weights: Sequence[float]) -> tuple[float, ...]:
    """The fitness values of a failed individual: below any other, whatever the direction."""
    return tuple(-math.copysign(math.inf, weight) for weight in weights)


def finite_or_worst(values: Iterable[float] | float, weights: Sequence[float]) -> tuple[float, ...]:
    """Keep NaN out of a fitness, where DEAP would rank it above everything.

    A bare number, or an array of no dimensions, stands for a tuple of one.
    """
    if not isinstance(values, Iterable) or getattr(values, "ndim", None) == 0:
        values = (cast(float, values),)
    numbers = tuple(map(float, values))
    return numbers if all(map(math.isfinite, numbers)) else worst(weights)


def has_failed(individual: Any) -> bool:
    """Whether an evaluated individual could not be mapped, trained or scored."""
    return not all(map(math.isfinite, individual.fitness.wvalues))

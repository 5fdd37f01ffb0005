"""What an evaluation returns, a DEAP fitness that keeps it, and the one meaning of "failed"."""

import math
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from types import MappingProxyType
from typing import Any, Self, cast

from deap import base

#: What an evaluation saw besides the fitness, by name, such as the score on each task.
Details = Mapping[str, Any]


class Scored(tuple[float, ...]):
    """A tuple of fitness values that brings counts and details along, through any ``map``.

    Args:
        values: One for each objective.
        counts: The work that the values took, such as optimiser steps. The loop adds them up.
        details: Kept as ``fitness.details`` by this package's individuals.
    """

    counts: Mapping[str, int]
    details: Details

    def __new__(
        cls,
        values: Iterable[float],
        counts: Mapping[str, int] | None = None,
        details: Details | None = None,
    ) -> Self:
        scored = tuple.__new__(cls, map(float, values))
        scored.counts, scored.details = counts or {}, details or {}
        return scored

    @property
    def values(self) -> tuple[float, ...]:
        return tuple(self)


class Fitness(base.Fitness):
    """A DEAP fitness that carries its own weights, so it needs no ``creator`` class.

    Its ``details`` are those of the last ``Scored`` that it was given. They outlast
    ``del fitness.values``, so that operators can see how a child's parent did.
    """

    details: Details = MappingProxyType({})

    def __init__(self, weights: Sequence[float] = (1.0,)) -> None:
        self.weights = tuple(weights)

    def _set_values(self, values: Sequence[float]) -> None:
        self.setValues(values)
        self.details = getattr(values, "details", {})

    values = property(base.Fitness.getValues, _set_values, base.Fitness.delValues)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = type(self)(self.weights)
        twin.wvalues = self.wvalues
        if self.details:
            twin.details = self.details
        return twin


def clone(value: Any, memo: dict[int, Any] | None = None) -> Any:
    """``deepcopy``, without its bookkeeping for a value that can copy itself."""
    return getattr(type(value), "__deepcopy__", deepcopy)(value, {} if memo is None else memo)


def copy_attributes(source: object, twin: object, memo: dict[int, Any], *skipped: str) -> None:
    """For an individual's ``__deepcopy__``: give its twin whatever operators have put on it."""
    for name, value in vars(source).items():
        if name not in skipped:
            setattr(twin, name, clone(value, memo))


def worst(weights: Sequence[float]) -> tuple[float, ...]:
    """The fitness values of a failed individual: below any other, whatever the direction."""
    return tuple(-math.copysign(math.inf, weight) for weight in weights)


def finite_or_worst(values: Iterable[float] | float, weights: Sequence[float]) -> Scored:
    """Keep NaN out of a fitness, where DEAP would rank it above everything.

    A bare number, or an array of no dimensions, stands for a tuple of one.
    """
    if isinstance(values, Scored):
        scored = values
    elif isinstance(values, Iterable) and getattr(values, "ndim", None) != 0:
        scored = Scored(values)
    else:
        scored = Scored([cast(float, values)])
    if all(map(math.isfinite, scored)):
        return scored
    return Scored(worst(weights), scored.counts, scored.details)


def has_failed(individual: Any) -> bool:
    """Whether an evaluated individual could not be mapped, trained or scored."""
    return not all(map(math.isfinite, individual.fitness.wvalues))

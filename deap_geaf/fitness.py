"""What an evaluation returns, a DEAP fitness that keeps it, and the one meaning of "failed"."""

import math
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from types import MappingProxyType
from typing import Any, Self, cast

from deap import base

#: What an evaluation saw besides the fitness, by name, such as the score on each task.
Details = Mapping[str, Any]

# Shared, since an empty dictionary for each individual would keep the cycle collector busy.
_NOTHING: Mapping[str, Any] = MappingProxyType({})


class Scored(tuple[float, ...]):
    """A tuple of fitness values that brings counts and details along, through any ``map``.

    Args:
        values: One for each objective.
        counts: The work that the values took, such as optimiser steps. The loop adds them up.
        details: Kept as ``fitness.details`` by this package's individuals.
    """

    counts: Mapping[str, int] = _NOTHING
    details: Details = _NOTHING

    def __new__(
        cls,
        values: Iterable[float],
        counts: Mapping[str, int] | None = None,
        details: Details | None = None,
    ) -> Self:
        scored = tuple.__new__(cls, map(float, values))
        if counts:
            scored.counts = counts
        if details:
            scored.details = details
        return scored

    @property
    def values(self) -> tuple[float, ...]:
        return tuple(self)


class Fitness(base.Fitness):
    """A DEAP fitness that carries its own weights, so it needs no ``creator`` class.

    Its ``details`` are those of the last ``Scored`` that it was given. They outlast
    ``del fitness.values``, so that operators can see how a child's parent did.
    """

    details: Details = _NOTHING

    def __init__(self, weights: Sequence[float] = (1.0,)) -> None:
        self.weights = tuple(weights)

    def _set_values(self, values: Sequence[float]) -> None:
        self.setValues(values)
        if (details := getattr(values, "details", None)) or self.details:
            self.details = details or {}

    values = property(base.Fitness.getValues, _set_values, base.Fitness.delValues)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        twin.weights, twin.wvalues = self.weights, self.wvalues
        if self.details:
            twin.details = self.details
        return twin


def clone(value: Any, memo: dict[int, Any] | None = None) -> Any:
    """``deepcopy``, without its bookkeeping for a value that can copy itself."""
    return getattr(type(value), "__deepcopy__", deepcopy)(value, {} if memo is None else memo)


def copy_attributes(source: Any, twin: Any, memo: dict[int, Any]) -> None:
    """For an individual's ``__deepcopy__``: its fitness, and whatever else its twin still lacks."""
    twin.fitness = source.fitness.__deepcopy__(memo)
    own, copied = source.__dict__, twin.__dict__
    if len(own) > len(copied):
        copied.update({name: deepcopy(own[name], memo) for name in own if name not in copied})


def worst(weights: Sequence[float]) -> tuple[float, ...]:
    """The fitness values of a failed individual: below any other, whatever the direction."""
    return tuple(-math.copysign(math.inf, weight) for weight in weights)


def finite_or_worst(values: Iterable[float] | float, weights: Sequence[float]) -> Scored:
    """Keep NaN out of a fitness, where DEAP would rank it above everything.

    A bare number, or an array of no dimensions, stands for a tuple of one.
    """
    if isinstance(values, Scored):
        scored = values
    elif hasattr(values, "__iter__") and getattr(values, "ndim", None) != 0:
        scored = Scored(values)
    else:
        scored = Scored([cast(float, values)])
    if all(map(math.isfinite, scored)):
        return scored
    return Scored(worst(weights), scored.counts, scored.details)


def details_of(individual: Any) -> Details:
    """Those of its last evaluation; none where its fitness is a plain DEAP one."""
    return getattr(individual.fitness, "details", _NOTHING)


def has_failed(individual: Any) -> bool:
    """Whether an evaluated individual could not be mapped, trained or scored."""
    return not all(map(math.isfinite, individual.fitness.wvalues))

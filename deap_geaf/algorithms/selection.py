"""Selecting among individuals of which some have failed."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from deap_geaf.fitness import has_failed

Select = Callable[[Sequence[Any], int], list[Any]]


def selFailedLast(individuals: Sequence[Any], k: int, select: Select) -> list[Any]:
    """``select(individuals, k)``, where failed individuals have a finite fitness meanwhile.

    One infinity would spoil the sum that a roulette divides by. The stand-in is just below zero
    and below every other fitness, so it gets no share of a wheel and changes no ranking.
    """
    failed = [(one.fitness, one.fitness.wvalues) for one in individuals if has_failed(one)]
    if not failed:
        return select(individuals, k)
    sound = [one.fitness.wvalues for one in individuals if not has_failed(one)]
    if sound:
        columns = zip(*sound, strict=True)
        stand_in = tuple(math.nextafter(min(0.0, *column), -math.inf) for column in columns)
    else:
        stand_in = individuals[0].fitness.weights  # equal shares
    for fitness, _ in failed:
        fitness.wvalues = stand_in
    try:
        return select(individuals, k)
    finally:
        for fitness, wvalues in failed:
            fitness.wvalues = wvalues

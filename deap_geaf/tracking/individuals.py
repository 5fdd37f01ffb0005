"""Individuals as the rows of a table, and the champion among them."""

import heapq
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from deap_geaf.fitness import has_failed

#: From an individual to a text, or to a text or a number for each column.
Portray = Callable[[Any], object]
Row = dict[str, Any]

MOST_ROWS = 100
_LONGEST_CELL = 2000
_STAND_IN_HALL = 10
_RANK = attrgetter("fitness.wvalues")


def row_of(individual: Any, portray: Portray | None) -> Row:
    """Its fitness values, and what ``portray`` says of it; by default, its ``str``."""
    portrait = portray(individual) if portray else individual
    columns = portrait if portray and isinstance(portrait, Mapping) else {"individual": portrait}
    row = {**fitness_of(individual), **columns}
    return {str(name): as_cell(value) for name, value in row.items()}


def fitness_of(individual: Any) -> Row:
    values = enumerate(individual.fitness.values, 1)
    return {"fitness" if n == 1 else f"fitness{n}": value for n, value in values}


def as_cell(value: object) -> object:
    """A value that JSON holds, and that reads well in a table."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return float(f"{value:.7g}") if math.isfinite(value) else ""
    if isinstance(value, int):
        return value
    return "" if value is None else str(value)[:_LONGEST_CELL]


def in_words(row: Row) -> str:
    return "; ".join(f"{name}: {value}" for name, value in row.items())


def fittest(individuals: Iterable[Any], count: int = _STAND_IN_HALL) -> list[Any]:
    sound = (one for one in individuals if one.fitness.valid and not has_failed(one))
    return heapq.nlargest(count, sound, key=_RANK)


def ranked(rows: Iterable[Row]) -> list[Row]:
    """Without repeats, and numbered from 1."""
    distinct = {repr(row): row for row in rows}
    return [{"rank": rank, **row} for rank, row in enumerate(distinct.values(), 1)]


class Throne:
    """Follows a run's champion: the first of its hall of fame, or else the fittest so far."""

    def __init__(self) -> None:
        self._rank: tuple[float, ...] | None = None
        #: The champion's fitness values, by their names.
        self.fitness: Row = {}

    def contest(self, population: Sequence[Any], halloffame: Any = None) -> Any:
        """The new champion; None if the old one stays."""
        leaders = [*halloffame[:1]] if halloffame else fittest(population, 1)
        if not leaders or (rank := _RANK(leaders[0])) == self._rank:
            return None
        if not halloffame and self._rank and rank < self._rank:
            return None
        self._rank, self.fitness = rank, fitness_of(leaders[0])
        return leaders[0]

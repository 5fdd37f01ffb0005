"""Descriptors: numbers that say what an individual is like, and not how good it is."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.algorithms.charts import numbered
from deap_geaf.algorithms.identity import name_of
from deap_geaf.errors import InputError
from deap_geaf.fitness import details_of

#: The name of a detail of the evaluation, or a function of the individual. Either may give a list.
Descriptor = str | Callable[[Any], ArrayLike]


class Descriptors:
    """Some descriptors side by side."""

    def __init__(self, descriptors: Descriptor | Sequence[Descriptor]) -> None:
        is_one = isinstance(descriptors, str) or callable(descriptors)
        self._each: list[Any] = [descriptors] if is_one else [*descriptors]  # type: ignore[misc]
        self.names = [one if isinstance(one, str) else name_of(one) for one in self._each]

    def __call__(self, individuals: Sequence[Any]) -> np.ndarray:
        """A row for each of some evaluated individuals."""
        rows = np.hstack(self._columns(individuals))
        if not np.isfinite(rows).all():
            raise InputError(f"the descriptors {', '.join(self.names)} must be finite")
        return rows

    def column_names(self, individual: Any) -> list[str]:
        columns = zip(self.names, self._columns([individual]), strict=True)
        return [name for own, column in columns for name in numbered(own, column.shape[1])]

    def _columns(self, individuals: Sequence[Any]) -> list[np.ndarray]:
        columns = ([_read(one, individual) for individual in individuals] for one in self._each)
        return [np.array(column, float).reshape(len(individuals), -1) for column in columns]


def _read(descriptor: Descriptor, individual: Any) -> ArrayLike:
    if callable(descriptor):
        return descriptor(individual)
    details = details_of(individual)
    if descriptor not in details:
        raise InputError(
            f"the evaluation has no detail {descriptor!r}, only {sorted(details)}; an evaluator "
            "of behaviors gives those that it is asked for with descriptors="
        )
    return details[descriptor]

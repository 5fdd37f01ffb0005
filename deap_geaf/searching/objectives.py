"""From what an evaluation saw to the values of a fitness."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any

from deap_geaf.algorithms.identity import name_of
from deap_geaf.errors import InputError, check_choice
from deap_geaf.fitness import Details, Scored, worst

#: The name of a detail, or a function of what was evaluated and its details.
Measure = str | Callable[[Any, Details], float]


class Objectives:
    """What a search maximises and minimises.

    Args:
        weights: A DEAP weight for each measure; negative to minimise.
        details: The names that a measure may be.
    """

    def __init__(self, weights: Mapping[Measure, float], details: Collection[str]) -> None:
        if not isinstance(weights, Mapping) or not weights:
            raise InputError(f'objectives are like {{"score": 1, f: -1}}, not {weights!r}')
        self.measures, self.weights = tuple(weights), tuple(map(float, weights.values()))
        self.names = [name_of(one) if callable(one) else one for one in self.measures]
        for measure, name, weight in zip(self.measures, self.names, self.weights, strict=True):
            if not callable(measure):
                check_choice("objective", measure, details)
            if not 0 < abs(weight) < math.inf:
                raise InputError(f"the weight of {name} must be finite and not 0, not {weight}")

    @property
    def has_functions(self) -> bool:
        return any(map(callable, self.measures))

    def __len__(self) -> int:
        return len(self.weights)

    def __call__(
        self, subject: object, details: Details, counts: Mapping[str, int] | None = None
    ) -> Scored:
        """The values, which are the worst if any of them, or the ``score``, is not finite."""
        if math.isfinite(details["score"]):
            values = [f(subject, details) if callable(f) else details[f] for f in self.measures]
            if all(map(math.isfinite, values)):
                return Scored(values, counts, details)
        return Scored(worst(self.weights), counts, details)

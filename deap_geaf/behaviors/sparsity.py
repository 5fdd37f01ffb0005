"""A cost for links."""

import math
from collections.abc import Collection, Mapping

from deap_geaf.fitness import Details, Scored
from deap_geaf.searching import Measure, Objectives

#: A solved search with a cost goes on until so many generations have removed no link.
PRUNING_PATIENCE = 50
_SOLVED = 2.0


class WithLinkCost(Objectives):
    """Objectives whose last value is worse by ``cost`` for each link.

    Solved networks are all equally close, so that only their links tell them apart.
    """

    def __init__(
        self, weights: Mapping[Measure, float], details: Collection[str], cost: float
    ) -> None:
        super().__init__(weights, details)
        self._cost = math.copysign(cost, self.weights[-1])

    def __call__(
        self, subject: object, details: Details, counts: Mapping[str, int] | None = None
    ) -> Scored:
        *first, last = super().__call__(subject, details, counts)
        if self.measures[-1] == "closeness" and 1 < last < math.inf:
            last = _SOLVED
        return Scored([*first, last - self._cost * details["links"]], counts, details)

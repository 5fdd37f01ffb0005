"""From a score on each task to the details of an evaluation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

_SOLVED_SHARE, _UNSOLVED_COST = 0.1, 0.3


def product(scores: np.ndarray) -> np.ndarray:
    """Each row's product, continued below zero so that it rises with every score.

    A plain product would make two negative scores a positive one.
    """
    debt, gains = np.minimum(scores, 0).sum(axis=1), np.maximum(scores, 0)
    return np.where(debt < 0, debt / (1 + gains).prod(axis=1), scores.prod(axis=1))


AGGREGATIONS: Mapping[str, Callable[[np.ndarray], Any]] = {
    "product": product,
    "min": partial(np.min, axis=1),
    "mean": partial(np.mean, axis=1),
}


@dataclass(frozen=True)
class Grading:
    """What the scores on some tasks mean.

    Attributes:
        sign: 1 where higher scores are better, and else -1.
        threshold: The score at which a task is solved, if there is one.
        guide: The detail, ``loss`` or ``closeness``, whose parts by task guide the operators.
    """

    names: Sequence[str]
    aggregation: str
    sign: float
    threshold: float | None
    guide: str | None

    def by_task(self, scores: list[float]) -> dict[str, float]:
        """One network's scores, of which a fitness function may give one for all tasks."""
        names = self.names if len(scores) == len(self.names) else ["all"]
        return dict(zip(names, scores, strict=True))

    def solves(self, scores: Iterable[float]) -> bool:
        sign, threshold = self.sign, self.threshold
        return threshold is not None and all(sign * s >= sign * threshold for s in scores)

    def details(self, scores: np.ndarray, losses: np.ndarray) -> dict[str, list[Any]]:
        """Each detail for all networks, from arrays of (networks, tasks)."""
        with np.errstate(invalid="ignore", over="ignore"):
            score = self.sign * AGGREGATIONS[self.aggregation](self.sign * scores)
        score[~np.isfinite(scores).all(axis=1)] = np.nan
        columns = {"scores": scores, "score": score, "loss": losses.mean(axis=1)}
        if self.threshold is not None:
            # A solved task counts for little, or polishing it would pay more than solving the next.
            solved = self.sign * scores >= self.sign * self.threshold
            left = np.where(solved, _SOLVED_SHARE * np.minimum(losses, 1), losses + _UNSOLVED_COST)
            columns["closeness"] = np.exp(-left.mean(axis=1)) + solved.all(axis=1)
            losses = left if self.guide == "closeness" else losses
        if self.guide and scores.shape[1] == len(self.names):
            columns["losses"] = losses
        return {name: column.tolist() for name, column in columns.items()}

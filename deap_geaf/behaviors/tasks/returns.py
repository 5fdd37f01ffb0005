"""Scales for observations and returns, which come from the play of random networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from deap_geaf.behaviors.tasks.grading import AGGREGATIONS
from deap_geaf.control.environment import Played
from deap_geaf.control.interface import Interface

#: The size of an input at the extremes that random networks meet.
_REACH = 3.0
#: What a gain is worth in a task that is solved already.
_SURPLUS = 0.3
#: A user checks a threshold on about this many episodes, and should not find it missed.
_CHECKED_ON, _STANDARD_ERRORS = 100, 2.0


def rescaled(interfaces: Sequence[Interface], played: Sequence[Played]) -> list[Interface]:
    """Interfaces whose inputs have a size of about 1. An environment's variants share a scale."""

    def own(interface: Interface) -> Interface:
        alike = [
            p for other, p in zip(interfaces, played, strict=True) if other[:2] == interface[:2]
        ]
        low = np.min([p.lowest.min(axis=(0, 1)) for p in alike], axis=0)
        high = np.max([p.highest.max(axis=(0, 1)) for p in alike], axis=0)
        # Zero stays zero where it occurs, which keeps symmetries, and sparse inputs sparse.
        centre = np.where((low <= 0) & (high >= 0), 0, low / 2 + high / 2)
        extent = np.maximum(high - centre, centre - low)
        is_known = np.isfinite(extent) & (extent > 1e-6 * abs(centre))
        centre, spread = (
            np.nan_to_num(centre, posinf=0, neginf=0),
            np.where(is_known, extent / _REACH, 1),
        )
        ranges = interface.ranges._replace(centre=np.float32(centre), spread=np.float32(spread))
        return interface._replace(ranges=ranges)

    return [*map(own, interfaces)]


@dataclass(frozen=True)
class ReturnGrading:
    """Makes returns of any sign and scale comparable between tasks.

    A task's progress is 0 at the return of a middling random network, and 1 at its threshold.
    Without a threshold, 1 is as far above that as random networks' episodes differ.
    """

    floors: np.ndarray
    spans: np.ndarray
    #: NaN where a task has none.
    thresholds: np.ndarray
    aggregation: str

    @classmethod
    def of(
        cls, played: Sequence[Played], thresholds: Sequence[float | None], aggregation: str
    ) -> Self:
        returns = [p.returns[np.isfinite(p.returns)] for p in played]
        floors = np.array([np.median(own) if own.size else 0 for own in returns], float)
        ranges = np.array([np.ptp(own) if own.size else 0 for own in returns], float)
        goals = np.array(thresholds, float)
        spans = np.select(
            [goals > floors, ranges > 0, floors != 0], [goals - floors, ranges, abs(floors)], 1
        )
        return cls(floors, spans, goals, aggregation)

    def details(self, played: Sequence[Played]) -> dict[str, list[Any]]:
        """Each detail for all networks."""
        means = np.stack([p.returns.mean(axis=1, dtype=float) for p in played], axis=1)
        with np.errstate(invalid="ignore"):
            surplus = np.fmax(means - self.thresholds, 0)
            progress = (means - (1 - _SURPLUS) * surplus - self.floors) / self.spans
            score = AGGREGATIONS[self.aggregation](progress)
            assured = ~(np.stack([*map(_lower_bound, played)], axis=1) < self.thresholds)
        columns = {
            "scores": means,
            "score": np.where(np.isfinite(means).all(axis=1), score, np.nan),
            "losses": np.exp(-progress.clip(min=-50)),
            "assured": assured.all(axis=1),
            "steps": sum(p.steps.sum(axis=1) for p in played),
        }
        return {name: np.asarray(column).tolist() for name, column in columns.items()}

    def solves(self, returns: Sequence[float]) -> bool:
        """Whether every task has a threshold, and reaches it."""
        return bool((np.array(returns) >= self.thresholds).all())


def _lower_bound(played: Played) -> np.ndarray:
    """What each network's mean return on other episodes would seldom fall below."""
    returns = played.returns
    error = returns.std(axis=1) * np.sqrt(1 / returns.shape[1] + 1 / _CHECKED_ON)
    return returns.mean(axis=1) - _STANDARD_ERRORS * error

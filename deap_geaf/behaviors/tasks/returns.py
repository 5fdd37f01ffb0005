"""Scales for observations and returns, which come from the play of random networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from deap_geaf.behaviors.tasks.grading import AGGREGATIONS
from deap_geaf.control.environment import Played
from deap_geaf.control.interface import Interface

#: The size of an input at the extremes of a middling episode of a random network.
_REACH = 3.0
_RARE = 0.05
#: What a gain is worth in a task that is solved already.
_SURPLUS = 0.3
#: A gain is notable at this share of the returns' scatter plus their distance to the threshold.
_NOTABLE = 0.1
#: A user checks a threshold on about this many episodes, and should not find it missed.
_CHECKED_ON, _STANDARD_ERRORS = 100, 2.0


def rescaled(interfaces: Sequence[Interface], played: Sequence[Played]) -> list[Interface]:
    """Interfaces whose inputs have one size. An environment's variants share a scale."""

    def own(interface: Interface) -> Interface:
        alike = [
            episodes
            for other, episodes in zip(interfaces, played, strict=True)
            if other.environment == interface.environment
            and other.observations == interface.observations
        ]
        lows = np.concatenate([rows for p in alike for rows in p.lowest])
        highs = np.concatenate([rows for p in alike for rows in p.highest])
        centre, extent = _centre_and_extent(lows, highs)
        return interface.scaled(centre, extent / _REACH)

    return [*map(own, interfaces)]


def _centre_and_extent(lows: np.ndarray, highs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From each episode's extremes of each input: how far a middling one gets from a centre."""
    lows, highs = (np.where(np.isfinite(one), one, 0) for one in (lows, highs))
    # Zero stays zero where it occurs, which keeps symmetries, and sparse inputs sparse.
    has_zero = (lows.min(axis=0) <= 0) & (highs.max(axis=0) >= 0)
    centre = np.where(has_zero, 0, np.median(lows / 2 + highs / 2, axis=0))
    extents = np.maximum(highs - centre, centre - lows)
    usual, largest = np.median(extents, axis=0), extents.max(axis=0)
    # An input that most episodes leave at rest is scaled by the others, and a constant one not.
    extent = np.select([usual > _RARE * largest, largest > 0], [usual, largest], _REACH)
    return centre, extent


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
            scatter = np.stack([p.returns.std(axis=1) for p in played], axis=1)
            notable = _NOTABLE * (scatter + np.fmax(self.thresholds - means, 0)) / self.spans
        columns = {
            "scores": means,
            "score": np.where(np.isfinite(means).all(axis=1), score, np.nan),
            "losses": np.exp(-progress.clip(min=-50)),
            "notable": notable.mean(axis=1),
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

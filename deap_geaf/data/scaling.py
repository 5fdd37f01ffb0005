"""The centre and spread of a column of numbers or dates, which outliers do not sway."""

from typing import NamedTuple

import numpy as np

from deap_geaf.data.columns.dates import Date
from deap_geaf.data.columns.numbers import Number
from deap_geaf.data.encoding import DAY, WEEK, YEAR

# An outlier is this many times as far from the middle as most values; the second where the first
# would make more than a share of the rows outliers.
_OUTLIER_DISTANCES, _MOST, _MOST_OUTLIERS = (10, 1000), 0.8, 0.1
# The most that rounding to float32 may move a scaled value.
_ROUNDING = 1e-4
# Where the points of a cycle average to more than this radius, it hardly varies.
_BUNCHED = 0.9


class Scaling(NamedTuple):
    """One column's part of an ``Encoding``."""

    fill: float
    flagged: bool
    mean: float = 0.0
    scale: float = 1.0
    periods: tuple[float, ...] = ()
    precise: bool = False


def scaling_of(kind: Number | Date, values: np.ndarray, scale: bool) -> Scaling:
    """Learn from training values. Dates are scaled even where numbers are not."""
    known = values[~np.isnan(values)]
    flagged, is_date = len(known) < len(values), isinstance(kind, Date)
    if not (scale or is_date):
        return Scaling(float(known.mean()), flagged)
    usual = _inliers(known) if isinstance(kind, Date) or kind.robust else known
    mean, spread = float(usual.mean()), _spread(usual, len(known) / len(values))
    if is_date:
        return Scaling(mean, flagged, mean, spread, _periods(known), precise=True)
    with np.errstate(over="ignore"):
        rounding = np.abs(usual.astype(np.float32) - usual).max()
    return Scaling(mean, flagged, mean, spread, precise=bool(rounding > _ROUNDING * spread))


def _inliers(values: np.ndarray) -> np.ndarray:
    """The values without outliers. One value, such as 99999, may be an outlier however common."""
    different, counts = np.unique(values, return_counts=True)
    if len(different) < 3:
        return values
    # Each value counts once, against a common code; or each row, against a few values in all.
    ways = [_middle_and_distance(different, weights) for weights in (np.ones_like(counts), counts)]
    middle, distance = min(ways, key=lambda way: way[1])
    for factor in _OUTLIER_DISTANCES:
        far = np.abs(different - middle) > factor * distance
        if far.sum() <= 1 or counts[far].sum() <= _MOST_OUTLIERS * len(values):
            return values[np.abs(values - middle) <= factor * distance]
    return values


def _middle_and_distance(different: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The median, and how far from it most of the other values are."""
    middle = np.searchsorted(weights.cumsum(), weights.sum() / 2)
    distances = np.delete(np.abs(different - different[middle]), middle)
    order = np.argsort(distances)
    covered = np.delete(weights, middle)[order].cumsum()
    most = max(np.searchsorted(covered, _MOST * covered[-1], "right") - 1, 0)
    return different[middle], distances[order[most]]


def _spread(values: np.ndarray, share_known: float) -> float:
    """The standard deviation, with the missing values filled in; 1 for a constant."""
    size = np.abs(values).max()
    if np.ptp(values) <= 4 * np.spacing(size):  # what varies is only rounding
        return 1.0
    return float((values / size).std() * size * np.sqrt(share_known))


def _periods(seconds: np.ndarray) -> tuple[float, ...]:
    """Of the day, the week and the year, those that the dates spread around."""
    points = {period: np.exp(2j * np.pi * seconds / period) for period in (DAY, WEEK, YEAR)}
    return tuple(period for period, own in points.items() if abs(own.mean()) < _BUNCHED)

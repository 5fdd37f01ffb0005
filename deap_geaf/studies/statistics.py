"""Intervals and tests on a study's outcomes, from SciPy. Intervals are at 95%."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # which loads its slow `stats` on first use


class Estimate(NamedTuple):
    """A figure with its interval. An end that the data cannot bound is NaN."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        if math.isnan(self.low + self.high):
            return format(self.value, spec)
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"

    def covers(self, other: float) -> bool:
        """Whether a figure lies within the interval."""
        return not (other < self.low or other > self.high)


def rate(successes: Sequence[bool]) -> Estimate:
    """The share of successes, with the exact (Clopper-Pearson) interval."""
    test = scipy.stats.binomtest(int(sum(successes)), len(successes))
    return Estimate(test.statistic, *test.proportion_ci())


def median(values: Sequence[float]) -> Estimate:
    """The median, with the interval from order statistics, which needs six values."""
    return Estimate(
        float(np.median(values)), *scipy.stats.quantile_test(values).confidence_interval()
    )


def mean(values: Sequence[float]) -> Estimate:
    """The mean, with Student's interval."""
    centre, count = float(np.mean(values)), len(values)
    half = scipy.stats.t.ppf(0.975, count - 1) * scipy.stats.sem(values) if count > 1 else math.nan
    return Estimate(centre, centre - half, centre + half)


def fisher(one: Sequence[bool], other: Sequence[bool]) -> float:
    """The p-value of Fisher's exact test that two rates are equal."""
    return float(scipy.stats.fisher_exact(_table(one, other)).pvalue)


def chi_squared(*groups: Sequence[bool]) -> float:
    """The p-value of the χ² test that several rates are equal."""
    table = _table(*groups)
    return float(scipy.stats.chi2_contingency(table).pvalue) if table.sum(axis=0).all() else 1.0


def cramers_v(*groups: Sequence[bool]) -> float:
    """How strongly success goes with the group, from 0 to 1."""
    table = _table(*groups)
    return float(scipy.stats.contingency.association(table)) if table.sum(axis=0).all() else 0.0


def wilcoxon(one: Sequence[float], other: Sequence[float]) -> float:
    """The p-value of the signed-rank test on values paired by seed."""
    return 1.0 if list(one) == list(other) else float(scipy.stats.wilcoxon(one, other).pvalue)


def mcnemar(one: Sequence[bool], other: Sequence[bool]) -> float:
    """The p-value of McNemar's exact test on successes paired by seed."""
    differing = [bool(a) for a, b in zip(one, other, strict=True) if a != b]
    return float(scipy.stats.binomtest(sum(differing), len(differing)).pvalue) if differing else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """p-values adjusted for their number, by Holm's method."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)].tolist()


def _table(*groups: Sequence[bool]) -> np.ndarray:
    return np.array([[sum(group), len(group) - sum(group)] for group in groups], int)

"""Whether one model's loss is below another's by more than the luck of the test rows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from deap_geaf.report.scores import HeldOut

_RESAMPLES = 2000
# Blocks of rows resample as well as the rows do, and many rows then cost no more.
_MOST_BLOCKS = 1000
_FEWEST_BLOCKS = 5


class Difference(NamedTuple):
    """Our loss less a rival's, so negative where we are better, with its 95% interval.

    The bounds are None where the test rows are too few, or fall into too few groups, to tell.
    """

    loss: float
    low: float | None
    high: float | None

    @property
    def finding(self) -> str:
        """``better``, ``worse`` or ``unclear``."""
        if self.low is None or self.high is None or self.low <= 0 <= self.high:
            return "unclear"
        return "better" if self.high < 0 else "worse"


def difference(
    held: HeldOut, ours: np.ndarray, theirs: np.ndarray, groups: np.ndarray | None = None
) -> Difference:
    """Compare two models' outputs by a paired bootstrap, which draws whole ``groups`` of rows."""
    rows = np.arange(len(ours)) if groups is None else np.unique(groups, return_inverse=True)[1]
    blocks = rows % _MOST_BLOCKS
    sizes = np.bincount(blocks)
    totals = np.array([np.bincount(blocks, held.row_losses(said)) for said in (ours, theirs)])
    loss = float(np.subtract(*held.loss(totals.sum(axis=1) / sizes.sum())))
    if len(sizes) < _FEWEST_BLOCKS:
        return Difference(loss, None, None)
    drawn = np.random.default_rng(0).integers(len(sizes), size=(_RESAMPLES, len(sizes)))
    resampled = np.subtract(*held.loss(totals[:, drawn].sum(axis=2) / sizes[drawn].sum(axis=1)))
    return Difference(loss, *np.quantile(resampled, [0.025, 0.975]).tolist())


def verdict(differences: Mapping[str, Difference]) -> str:
    """The findings in plain words. The keys are the rivals' names, such as "a linear model"."""
    better, unclear, worse = (
        [name for name, own in differences.items() if own.finding == finding]
        for finding in ("better", "unclear", "worse")
    )
    sentences = [f"The evolved model is better than {_listed(better, 'and')}."] if better else []
    if unclear or worse:
        rest = [name for name in differences if name not in better]
        sentences.append(f"Evolution found nothing clearly better than {_listed(rest, 'or')}.")
    if worse:
        sentences.append(f"The evolved model is worse than {_listed(worse, 'and')}.")
    return " ".join(sentences)


def _listed(names: list[str], word: str) -> str:
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if names[1:] else names[0]

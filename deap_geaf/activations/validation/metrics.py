"""Metrics of held-out predictions: our skill score, the loss, and any scikit-learn scorer."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from deap_geaf.activations.dataset import Dataset
from deap_geaf.activations.member import Member
from deap_geaf.activations.outputs import CLIP
from deap_geaf.activations.problem import Loss

#: A scikit-learn scorer, ``scorer(estimator, X, y)``, or the name of one.
Scoring = str | Callable[..., float]


class Ensembles(NamedTuple):
    """For each fold, one or more ensembles that did not train on its held-out rows."""

    #: Their probabilities or standardised values, as (ensembles, folds, rows, outputs).
    said: np.ndarray
    #: The members of an ensemble and a fold, for a scorer that asks about other rows.
    members: Callable[[int, int], Sequence[Member]]


class Metric(Protocol):
    """A score of some folds' predictions, higher being better."""

    def __call__(self, ensembles: Ensembles) -> tuple[float, np.ndarray]:
        """The score, and each row's or fold's share of it."""


class _OfRows:
    """The truth and the weights of the held-out rows, by fold."""

    def __init__(self, data: Dataset, held: Sequence[np.ndarray]) -> None:
        rows, sizes = of_one_length(held), np.array([*map(len, held)])
        counted = np.arange(rows.shape[1]) < sizes[:, None]  # each row once
        self._truth, self._classify = data.truth[rows], data.labels is not None
        self._weights = counted * data.problem.row_weights[rows, 0] / sizes.sum()
        self._power = 1 if data.problem.loss == Loss.ABSOLUTE else 2


class Skill(_OfRows):
    """1 - the error / the error of the best constant guess.

    That is R² for values, and the Brier skill score for class probabilities. It is smooth, so it
    orders networks that make the same mistakes. Errors are squared, unless the loss is absolute.
    """

    def __init__(self, data: Dataset, held: Sequence[np.ndarray]) -> None:
        super().__init__(data, held)
        weights = data.problem.row_weights
        if self._power == 1:
            guess = np.quantile(data.truth, 0.5, 0, weights=weights[:, 0], method="inverted_cdf")
        else:
            guess = np.average(data.truth, axis=0, weights=weights[:, 0])
        spread = np.mean(weights * abs(data.truth - guess) ** self._power) * data.truth.shape[1]
        self._weights /= float(spread) or 1.0

    def __call__(self, ensembles: Ensembles) -> tuple[float, np.ndarray]:
        errors = (abs(ensembles.said - self._truth) ** self._power).sum(axis=-1)
        errors = errors.mean(axis=0) * self._weights
        return 1 - float(errors.sum()), -errors.ravel()

    def errors(self, ensembles: Ensembles) -> np.ndarray:
        """Each output less the truth, scaled so that their squares add up as in the score."""
        return (ensembles.said.mean(axis=0) - self._truth) * np.sqrt(self._weights)[..., None]


class NegativeLoss(_OfRows):
    """Minus what training minimises: the log-loss, or the squared or the absolute error.

    In place of predictions it takes their ``gist``, which is small however many classes there are.
    """

    def gist(self, said: np.ndarray) -> np.ndarray:
        """The probability of each row's own class, or its errors."""
        if self._classify:
            return (said * self._truth).sum(axis=-1, keepdims=True)
        return said - self._truth

    def __call__(self, ensembles: Ensembles) -> tuple[float, np.ndarray]:
        gist = ensembles.said
        losses = -np.log(np.maximum(gist, CLIP)) if self._classify else abs(gist) ** self._power
        shares = -(losses.mean(axis=(0, -1)) * self._weights).ravel()
        return float(shares.sum()), shares


def of_one_length(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Replicates train in step, so a shorter list of rows starts over."""
    return np.array([np.resize(rows, max(map(len, parts))) for rows in parts])


def make_metric(scoring: Scoring | None, data: Dataset, held: Sequence[np.ndarray]) -> Metric:
    """The metric of the folds that hold out these rows."""
    if scoring is None:
        return Skill(data, held)
    from deap_geaf.activations.validation.scorers import ScorerMetric  # scikit-learn loads slowly

    return ScorerMetric(scoring, data, held)


def standard_error(gains: np.ndarray) -> float:
    """Of the sum of one model's shares less another's. Pairs take out the luck of the rows."""
    return float(gains.std() * np.sqrt(len(gains)))

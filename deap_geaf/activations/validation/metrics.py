"""Metrics of held-out predictions: our skill score, and any scikit-learn scorer."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from deap_geaf.activations.dataset import Dataset
from deap_geaf.activations.problem import Loss
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers import Trained

#: A scikit-learn scorer, ``scorer(estimator, X, y)``, or the name of one.
Scoring = str | Callable[..., float]


class Metric(Protocol):
    """A score of some folds' predictions, higher being better."""

    def __call__(
        self, network: Network, trained: Trained, ensembles: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """The score and its shares. ``ensembles`` are replicates, by ensemble, member and fold."""


class Skill:
    """1 - the error / the error of the best constant guess.

    That is R² for values, and the Brier skill score for class probabilities. It is smooth, so it
    orders networks that make the same mistakes. Errors are squared, unless the loss is absolute.
    """

    def __init__(self, data: Dataset, held: Sequence[np.ndarray]) -> None:
        self._data, weights, sizes = data, data.problem.row_weights, [*map(len, held)]
        if data.problem.loss == Loss.ABSOLUTE:
            self._power = 1
            guess = np.quantile(data.truth, 0.5, weights=weights, method="inverted_cdf")
        else:
            self._power, guess = 2, np.average(data.truth, axis=0, weights=weights[:, 0])
        spread = np.mean(weights * abs(data.truth - guess) ** self._power) * data.truth.shape[1]
        rows = of_one_length(held)
        counted = np.arange(max(sizes)) < np.array(sizes)[:, None]  # each row once
        self._truth = data.truth[rows]
        self._weights = counted * weights[rows, 0] / (sum(sizes) * (float(spread) or 1.0))

    def __call__(
        self, network: Network, trained: Trained, ensembles: np.ndarray
    ) -> tuple[float, np.ndarray]:
        said = self._data.decoded(network, trained.outputs)[ensembles].mean(axis=1)
        errors = (abs(said - self._truth) ** self._power).sum(axis=-1).mean(axis=0) * self._weights
        return 1 - float(errors.sum()), -errors.ravel()


def of_one_length(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Replicates train in step, so a shorter list of rows starts over."""
    return np.array([np.resize(rows, max(map(len, parts))) for rows in parts])


def make_metric(scoring: Scoring | None, data: Dataset, held: Sequence[np.ndarray]) -> Metric:
    """The metric of the folds that hold out these rows."""
    if scoring is None:
        return Skill(data, held)
    from deap_geaf.activations.validation.scorers import ScorerMetric  # scikit-learn loads slowly

    return ScorerMetric(scoring, data, held)

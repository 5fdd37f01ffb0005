"""scikit-learn's scorers, on a search's folds and on a model's test rows."""

import warnings
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils.metadata_routing import get_routing_for_object

from deap_geaf.activations.dataset import Dataset, take_rows
from deap_geaf.activations.validation.metrics import Ensembles, Scoring
from deap_geaf.data.targets import Target
from deap_geaf.errors import InputError


class _Regressor(RegressorMixin, BaseEstimator):
    """A fitted estimator, from a function that gives the outputs for some rows."""

    def __init__(self, outputs: Callable[[Any], np.ndarray], target: Target) -> None:
        self.outputs, self.target = outputs, target

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.target.decode(self.outputs(X))


class _Classifier(ClassifierMixin, BaseEstimator):
    def __init__(self, outputs: Callable[[Any], np.ndarray], classes: Sequence[Any]) -> None:
        self.outputs, self.classes, self.classes_ = outputs, classes, np.array(classes)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return self.outputs(X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.classes_[self.outputs(X).argmax(axis=1)]


def apply_scorer(
    scoring: Scoring,
    target: Target,
    outputs: Callable[[Any], np.ndarray],
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: np.ndarray | None = None,
) -> float:
    """A scorer's value for the model whose ``outputs(X)`` are probabilities or values."""
    if not callable(scoring) and scoring not in (names := get_scorer_names()):
        near = ", ".join(get_close_matches(str(scoring), names, cutoff=0.5))
        hint = f"such as {near}" if near else "which sklearn.metrics.get_scorer_names() lists"
        raise InputError(f"unknown metric {scoring!r}; take one of scikit-learn's, {hint}")
    estimator: BaseEstimator
    if not target.classes:
        estimator = _Regressor(outputs, target)
    elif isinstance(scoring, str) and target.positive is not None:
        # A named scorer takes the label 1 for the positive class.
        columns = [1 - target.positive, target.positive]
        estimator = _Classifier(lambda rows: outputs(rows)[:, columns], [0, 1])
        y = (target.indices(y) == target.positive).astype(int)
    else:
        estimator = _Classifier(outputs, target.classes)
    scorer = get_scorer(scoring)
    if sample_weight is None or _declines_weights(scorer):
        return float(scorer(estimator, X, y))
    return float(scorer(estimator, X, y, sample_weight=sample_weight))


def _declines_weights(scorer: object) -> bool:
    """As ``set_score_request(sample_weight=False)`` has it."""
    return get_routing_for_object(scorer).score.requests.get("sample_weight") is False


class ScorerMetric:
    """The mean of a scorer over the folds, as ``cross_val_score`` gives it."""

    def __init__(self, scoring: Scoring, data: Dataset, held: Sequence[np.ndarray]) -> None:
        self._scoring, self._data, self._held = scoring, data, held
        self._X = [take_rows(data.X, rows) for rows in held]
        for fold in range(len(held)):
            self._check(fold)

    def __call__(self, ensembles: Ensembles) -> tuple[float, np.ndarray]:
        def outputs(i: int, fold: int, X: ArrayLike) -> np.ndarray:
            if X is self._X[fold]:
                return self._data.target.restore(ensembles.said[i, fold, : len(X)])
            members = ensembles.members(i, fold)
            return self._data.model(members[0].network, members).outputs(X)

        scores = np.empty(ensembles.said.shape[:2])
        for i, fold in np.ndindex(scores.shape):
            scores[i, fold] = self._score(fold, partial(outputs, i, fold))
        return float(scores.mean()), scores.mean(axis=0) / len(self._held)

    def _score(self, fold: int, outputs: Callable[[Any], np.ndarray]) -> float:
        data, rows = self._data, self._held[fold]
        weights = None if data.sample_weight is None else data.sample_weight[rows]
        return apply_scorer(
            self._scoring, data.target, outputs, self._X[fold], data.y[rows], weights
        )

    def _check(self, fold: int) -> None:
        """A scorer that cannot score fair guesses would fail every network, without a cause."""
        truth = self._data.truth
        guess = 0.75 * truth[self._held[fold]] + 0.25 * truth.mean(axis=0, dtype=float)
        guess = self._data.target.restore(guess)
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                if np.isfinite(
                    self._score(fold, lambda X: np.resize(guess, (len(X), guess.shape[1])))
                ):
                    return
                cause = caught[0].message if caught else "it is not finite"
            except InputError:
                raise
            except (AttributeError, TypeError, ValueError) as error:
                cause = str(error)
        raise InputError(f"the metric {self._scoring!r} cannot score fold {fold + 1}: {cause}")

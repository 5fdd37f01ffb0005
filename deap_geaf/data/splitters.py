"""Folds from scikit-learn's ``cv``."""

import warnings
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.data.splits import Fold
from deap_geaf.errors import InputError
from deap_geaf.seeding import seeded


def folds_of(
    cv: object,
    X: ArrayLike,
    y: np.ndarray,
    groups: ArrayLike | None,
    kept: np.ndarray,
    classify: bool,
) -> list[Fold]:
    """The folds of a count, a splitter or pairs of rows, as places among the ``kept`` rows."""
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

    try:
        if isinstance(cv, Integral) and groups is not None:  # scikit-learn would ignore them
            cv = StratifiedGroupKFold(cv) if classify else GroupKFold(cv)
        # A splitter that shuffles without a random_state draws from NumPy's global generator.
        with seeded(0), warnings.catch_warnings():
            warnings.filterwarnings("error", "The groups parameter is ignored")
            pairs = list(check_cv(cv, y, classifier=classify).split(X, y, groups))
        place = np.full(len(y), -1)
        place[kept] = np.arange(len(kept))
        placed = [
            (place[np.asarray(training)], place[np.asarray(held)]) for training, held in pairs
        ]
    except (UserWarning, IndexError, TypeError, ValueError) as error:
        raise InputError(f"cv cannot part these rows: {error}") from error
    folds = [(training[training >= 0], held[held >= 0]) for training, held in placed]
    if not folds or not all(len(training) and len(held) for training, held in folds):
        raise InputError("cv gave no fold, or one without rows to train on or to hold out")
    return folds

"""What a user would try first: a linear model and gradient boosting, on the same training rows."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from deap_geaf.activations import Dataset
from deap_geaf.activations.problem import Loss

# Boosting stops when its loss on this share of the rows does not fall.
_WATCHED = 0.15
_ROUNDS = 500
# It grows a tree for each class in each round.
_MOST_TREES = 3000


def rival_outputs(data: Dataset, X: ArrayLike, seed: int = 0) -> dict[str, np.ndarray]:
    """The probabilities or values for ``X`` of ``linear`` and of ``boosting``.

    Both learn from the network's own inputs, target and row weights.
    """
    own, scaler = data.preprocessor, StandardScaler(copy=False)
    training, asked = (own.inputs(np, own.standardise(own.read(x)), "raw") for x in (data.X, X))
    training, asked = scaler.fit_transform(training), scaler.transform(asked)
    y = data.target.decode(data.truth) if data.labels is None else data.labels
    outputs = {}
    # On one thread, since sums in another order would make the result depend on the machine.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        for name, make in _RIVALS.items():
            model = make(data, seed).fit(training, y, sample_weight=data.problem.row_weights[:, 0])
            said = model.predict(asked) if data.labels is None else model.predict_proba(asked)
            outputs[name] = data.target.restore(said.reshape(len(asked), -1).astype(float))
    return outputs


def _linear(data: Dataset, seed: int) -> Any:
    if data.labels is None:
        return RidgeCV(np.logspace(-3, 4, 15))
    return LogisticRegression(max_iter=300)


def _boosting(data: Dataset, seed: int) -> Any:
    counts = np.array([len(data)]) if data.labels is None else np.bincount(data.labels)
    options = {
        "max_iter": min(_ROUNDS, max(_MOST_TREES // len(counts), 1)),
        "min_samples_leaf": min(20, len(data) // 20 + 1),
        # scikit-learn needs every class among the watched rows and among the others.
        "early_stopping": bool(counts.min() > 1 and _WATCHED * len(data) > len(counts)),
        "validation_fraction": _WATCHED,
        "random_state": seed % 2**32,
    }
    if not options["early_stopping"]:
        options["max_iter"] = min(options["max_iter"], 50)
    if data.labels is not None:
        return HistGradientBoostingClassifier(**options)
    absolute = data.problem.loss == Loss.ABSOLUTE
    one = HistGradientBoostingRegressor(
        "absolute_error" if absolute else "squared_error", **options
    )
    return MultiOutputRegressor(one) if data.target.width > 1 else one


_RIVALS: Mapping[str, Callable[[Dataset, int], Any]] = {"linear": _linear, "boosting": _boosting}

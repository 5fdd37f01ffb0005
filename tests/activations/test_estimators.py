import pickle
import random

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_classification
from sklearn.decomposition import PCA
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_geaf import GEAFClassifier, GEAFRegressor, load
from deap_geaf.activations import Settings

TINY = {"population": 2, "generations": 0, "random_state": 0}
TINY["settings"] = Settings(widths=(16,), epochs=(25,), finalists=1)


# As for scikit-learn's SGD: a weight equals repeats on average, but repeats make other batches.
STOCHASTIC = {"check_sample_weight_equivalence_on_dense_data": "trained on random minibatches"}


@parametrize_with_checks(
    [GEAFClassifier(**TINY), GEAFRegressor(**TINY)], expected_failed_checks=lambda _: STOCHASTIC
)
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_pipelines_cross_validation_grid_search_and_pickle():
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(PCA(3), GEAFClassifier(**TINY))
    assert cross_val_score(pipeline, X, y, cv=3).mean() > 0.8
    grid = GridSearchCV(pipeline, {"geafclassifier__activations": ["relu", None]}, n_jobs=2, cv=2)
    again = pickle.loads(pickle.dumps(grid.fit(X, y)))
    assert (again.predict_proba(X) == grid.predict_proba(X)).all()
    folds = KFold(2, shuffle=True, random_state=0)
    assert cross_val_score(GEAFRegressor(**TINY), X[:, :3], X[:, 3], cv=folds).min() > 0.7


def test_missing_values_and_categories_carry_signal_and_survive_saving():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"n": rng.normal(size=400), "city": rng.choice(["Oslo", "Rome", None], 400)})
    X.loc[rng.random(400) < 0.4, "n"] = np.nan
    y = np.where(X["n"].isna() != (X["city"] == "Rome"), "yes", "no")
    states = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    model = GEAFClassifier(generations=1, population=4).fit(X[:300], y[:300])
    assert states == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002
    assert model.score(X[300:], y[300:]) == 1
    model.save("model.npz")
    retyped = X[["city", "n"]].astype({"city": "category", "n": "Float64"})
    assert (load("model.npz").predict_proba(retyped) == model.predict_proba(X)).all()
    assert model.predict(pd.DataFrame({"n": [1.0], "city": ["Lima"]}))[0] in ("yes", "no")


def test_probabilities_are_near_the_truth_and_class_weights_move_them():
    X, y = make_classification(3000, 5, weights=[0.85], flip_y=0.2, random_state=0)
    plain, balanced = (
        GEAFClassifier(**TINY, class_weight=weight).fit(X[:1500], y[:1500])
        for weight in (None, "balanced")
    )
    X, y = X[1500:], y[1500:]
    said = plain.predict_proba(X)[:, 1]
    for part in np.array_split(np.argsort(said), 4):
        assert said[part].mean() == pytest.approx(y[part].mean(), abs=0.06)
    assert log_loss(y, said) < log_loss(y, np.full(len(y), y.mean()))
    tilted = balanced.predict_proba(X)[:, 1]
    assert tilted[y == 0].mean() + tilted[y == 1].mean() == pytest.approx(1, abs=0.08)
    assert said[y == 0].mean() + said[y == 1].mean() < 0.8

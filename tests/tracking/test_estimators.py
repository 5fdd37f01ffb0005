"""One logger for several searches, as in scikit-learn's model selection."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_validate

from deap_geaf import GEAFClassifier
from deap_geaf.activations import Settings
from deap_geaf.algorithms import eaElitist
from deap_geaf.errors import InputError
from deap_geaf.tracking import MLflowLogger
from tests.algorithms.onemax import make
from tests.tracking.runs import runs_in, steps

X = np.random.default_rng(0).normal(size=(60, 2))
Y = X[:, 0] > 0


def classifier(logger):
    settings = Settings(widths=(4,), epochs=(10,))
    return GEAFClassifier(population=2, generations=1, settings=settings, callbacks=[logger])


def test_clones_share_the_logger_and_each_fit_has_a_run(inline, client, name):
    logger = MLflowLogger(name, "folds")
    estimator = clone(classifier(logger))
    with logger:
        fits = cross_validate(estimator, X, Y, cv=3, return_estimator=True)["estimator"]
    runs = {run.info.run_name: run.info for run in runs_in(client, name)}
    for run_name, fit in zip(("folds", "search 2", "search 3"), fits, strict=True):
        points = client.get_metric_history(runs[run_name].run_id, "seconds")
        assert sorted((p.step, p.value) for p in points) == [
            *enumerate(fit.logbook_.select("seconds"))
        ]
        assert runs[run_name].status == "FINISHED"


def test_searches_in_threads_stay_apart(inline, client, name):
    in_step = Barrier(2, timeout=30)

    def search(_):
        eaElitist(*make(), 0.5, 0.5, 2, verbose=False, callbacks=[logger, lambda _: in_step.wait()])

    with MLflowLogger(name) as logger, ThreadPoolExecutor(2) as pool:
        list(pool.map(search, range(2)))
    logged = [steps(client, run.info.run_id, "seconds") for run in runs_in(client, name)]
    assert logged == [[0, 1, 2], [0, 1, 2]]


def test_a_pickled_estimator_predicts_but_refuses_to_fit_unlogged(client, name):
    with MLflowLogger(name, tracking_uri=client.tracking_uri) as logger:
        fitted = classifier(logger).fit(X, Y)
        pickled = pickle.dumps(fitted)
    assert client.tracking_uri.encode() not in pickled
    loaded = pickle.loads(pickled)
    assert (loaded.predict(X) == fitted.predict(X)).all()
    for estimator in (loaded, fitted, classifier(MLflowLogger())):
        with pytest.raises(InputError, match=r"not open.*n_jobs=1"):
            estimator.fit(X, Y)

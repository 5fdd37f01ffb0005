from functools import partial

import numpy as np
import pytest
from deap import tools

from deap_geaf.algorithms import CachedEvaluator, Checkpoint, Stop, eaElitist, eaMuLambda
from deap_geaf.errors import InputError
from tests.algorithms.onemax import count_ones, make
from tests.helpers import timeless


def run(algorithm, ngen, seed=0, **options):
    population, toolbox = make(seed=seed)
    CachedEvaluator(tuple, count_ones, cache_size=30).register(toolbox)
    stats, best = tools.MultiStatistics(size=tools.Statistics(sum)), tools.HallOfFame(8)
    stats.register("mean", np.mean)
    population, logbook = algorithm(
        population, toolbox, ngen=ngen, stats=stats, halloffame=best, verbose=False, **options
    )
    chapter = logbook.chapters["size"].select("mean")
    return population, list(best), timeless(logbook), chapter, logbook.stopped_by


ELITIST = partial(eaElitist, cxpb=0.5, mutpb=0.5)


@pytest.mark.parametrize(
    "algorithm", [ELITIST, partial(eaMuLambda, mu=9, lambda_=20, cxpb=0.4, mutpb=0.4)]
)
def test_a_resumed_run_equals_an_unbroken_one(algorithm):
    for ngen in (0, 3, 3, 7):
        run(algorithm, ngen, seed=ngen, checkpoint=Checkpoint("run.npz"))
    options = {"stop": Stop(stagnation=12)}
    resumed = run(algorithm, 60, seed=5, checkpoint=Checkpoint("run.npz"), **options)
    assert resumed == run(algorithm, 60, **options)


def test_saves_follow_the_clock_and_not_the_generations(monkeypatch):
    saves, save = [], Checkpoint.save
    monkeypatch.setattr(Checkpoint, "save", lambda *a: (saves.append(a[1].gen), save(*a)))
    run(ELITIST, 20, checkpoint=Checkpoint("run.npz", every=1000))
    assert saves == [0, 20]


def test_a_changed_identity_is_refused():
    run(ELITIST, 1, checkpoint=Checkpoint("run.npz", identity={"data": (1, 2), "grammar": "a"}))
    with pytest.raises(InputError, match="the grammar changed"):
        run(ELITIST, 2, checkpoint=Checkpoint("run.npz", identity={"data": (1, 2), "grammar": "b"}))

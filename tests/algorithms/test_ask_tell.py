import math
import threading

import numpy as np
import pytest
from deap import algorithms, base, benchmarks, cma, creator, tools

from deap_geaf.algorithms import Checkpoint, Stop, ask, eaAskTell, seeded, tell
from deap_geaf.errors import InputError
from tests.helpers import timeless

creator.create("Lowest", base.Fitness, weights=(-1.0,))
creator.create("Point", list, fitness=creator.Lowest)


def cma_toolbox(seed=0, sigma=1.0, elitist=False):
    np.random.seed(seed)  # noqa: NPY002
    start = creator.Point([3.0] * 5)
    start.fitness.values = benchmarks.sphere(start)
    strategy = (cma.StrategyOnePlusLambda if elitist else cma.Strategy)(start, sigma, lambda_=8)
    toolbox = base.Toolbox()
    toolbox.register("generate", strategy.generate, creator.Point)
    toolbox.register("update", strategy.update)
    toolbox.register("evaluate", benchmarks.sphere)
    return toolbox


def test_cma_es_runs_as_under_deap_s_own_loop_and_stops_at_a_target():
    seen = []
    population, logbook = eaAskTell(
        cma_toolbox(), 500, verbose=False, stop=Stop(target=1e-6), callbacks=[seen.append]
    )
    assert (logbook.stopped_by, len(seen)) == ("target", len(logbook))
    assert population == algorithms.eaGenerateUpdate(cma_toolbox(), len(seen), verbose=False)[0]


@pytest.mark.parametrize("elitist", [False, True])
def test_a_strategy_resumes_exactly_in_an_unseeded_script(elitist):
    def run(ngen, seed, **options):
        toolbox = cma_toolbox(seed, elitist=elitist)
        population, logbook = eaAskTell(toolbox, ngen, verbose=False, **options)
        return population, timeless(logbook)

    for ngen, seed in ((0, 0), (5, None), (12, None)):
        resumed = run(ngen, seed, checkpoint=Checkpoint("run.npz"))
    assert resumed == run(12, 0)


@pytest.mark.parametrize(("seed", "sigma", "cause"), [(1, 1.0, "seed"), (0, 2.0, "sigma")])
def test_another_seed_or_step_size_is_refused(seed, sigma, cause):
    with seeded(0):
        eaAskTell(cma_toolbox(sigma=1.0), 1, checkpoint=Checkpoint("run.npz"))
    with seeded(seed), pytest.raises(InputError, match=f"{cause} changed"):
        eaAskTell(cma_toolbox(sigma=sigma), 2, checkpoint=Checkpoint("run.npz"))


class Cells:
    def __init__(self):
        self.elites = {}


class MapElites:
    """As pyribs's scheduler: a generator of its own, an archive, and no infinity."""

    def __init__(self, cells, seed):
        self.cells, self.rng = cells, np.random.default_rng(seed)

    def ask(self):
        parents = [solution for _, solution in self.cells.elites.values()] or [np.zeros(2)]
        self.asked = self.rng.choice(parents, 10) + self.rng.normal(size=(10, 2))
        return self.asked

    def tell(self, objective, measures):
        assert np.isfinite(objective).all()
        for value, (cell,), solution in zip(objective, measures, self.asked, strict=True):
            if value > self.cells.elites.get(cell, [-math.inf])[0]:
                self.cells.elites[cell] = value, solution


def illuminate(ngen, seed, cells=None, **options):
    cells, toolbox, best = cells or Cells(), base.Toolbox(), tools.HallOfFame(1)
    scheduler = MapElites(cells, seed)
    toolbox.register("generate", ask, scheduler, creator.Point)
    toolbox.register("update", tell, scheduler, measures=lambda point: [round(point[0])])
    toolbox.register("evaluate", lambda p: math.nan if p[0] > 1 else benchmarks.sphere(p))
    _, logbook = eaAskTell(toolbox, ngen, halloffame=best, verbose=False, **options)
    assert any(logbook.select("invalid"))
    assert max(value for value, _ in cells.elites.values()) == best[0].fitness.wvalues[0]
    return {cell: solution.tolist() for cell, (_, solution) in cells.elites.items()}


def test_a_scheduler_resumes_into_the_user_s_archive_which_holds_no_failure():
    illuminate(3, 0, checkpoint=Checkpoint("run.npz"))
    resumed = illuminate(8, None, checkpoint=Checkpoint("run.npz"))
    assert resumed == illuminate(8, 0)
    assert max(solution[0] for solution in resumed.values()) <= 1


def test_a_strategy_that_cannot_be_saved_is_refused_at_once():
    cells = Cells()
    cells.lock = threading.Lock()
    with pytest.raises(InputError, match="dump_state"):
        illuminate(3, 0, cells, checkpoint=Checkpoint("run.npz"))
    toolbox = cma_toolbox()
    toolbox.register("update", lambda population: None)
    with pytest.raises(InputError, match="cannot find the strategy"):
        eaAskTell(toolbox, 3, checkpoint=Checkpoint("run.npz"))

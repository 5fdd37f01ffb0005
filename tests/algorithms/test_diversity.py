import json
import math
from pathlib import Path

import numpy as np
import pytest
from deap import tools

from deap_geaf import behaviors
from deap_geaf.algorithms import Checkpoint, Elites, eaMapElites, eaNovelty, seeded
from deap_geaf.errors import InputError
from deap_geaf.tracking import MLflowLogger
from tests.algorithms.onemax import count_ones, make
from tests.helpers import store, timeless


def left(bits):
    return sum(bits[:5])


def right(bits):
    return sum(bits[-5:])


def illuminate(ngen, evaluate=count_ones, weights=(1.0,), **options):
    population, toolbox = make(evaluate, weights)
    elites = Elites.grid({left: (-0.5, 5.5), right: (-0.5, 5.5)}, cells=6)
    with seeded(0):
        _, logbook = eaMapElites(
            population, toolbox, elites, 0.5, 1, ngen, verbose=False, **options
        )
    return elites, logbook


@pytest.mark.parametrize("weight", [1.0, -1.0])
def test_each_cell_has_the_fittest_that_was_ever_in_it(weight):
    best = {}

    def evaluate(bits):
        if bits[7] and bits[8] and bits[9]:
            return (math.nan,)
        cell = left(bits), right(bits)
        best[cell] = max(best.get(cell, -math.inf), weight * sum(bits))
        return (sum(bits),)

    elites, logbook = illuminate(60, evaluate, (weight,))
    assert {(left(one), right(one)): one.fitness.wvalues[0] for one in elites} == best
    assert logbook.chapters["archive"][-1]["elites"] == len(best) > 30


def test_an_archive_is_part_of_a_checkpoint():
    illuminate(5, checkpoint=Checkpoint("c.npz"))
    (resumed, history), (whole, expected) = (
        illuminate(12, checkpoint=Checkpoint("c.npz")),
        illuminate(12),
    )
    assert ([*resumed], timeless(history)) == ([*whole], timeless(expected))


def explore(ngen, **options):
    def trap(bits):
        """Every step towards the best, which is all zeros, makes things worse."""
        return (sum(bits) or 100,)

    (population, toolbox), best = make(trap), tools.HallOfFame(1)
    with seeded(0):
        _, logbook = eaNovelty(population, toolbox, sum, 0.5, 1, ngen, None, best, False, **options)
    return best[0], logbook


def test_novelty_finds_what_the_fitness_leads_away_from():
    assert sum(explore(150)[0]) == 0


def test_novelty_resumes():
    explore(5, checkpoint=Checkpoint("c.npz"))
    assert timeless(explore(12, checkpoint=Checkpoint("c.npz"))[1]) == timeless(explore(12)[1])


SMALL = behaviors.Settings(substrate={"hidden": [6], "expression": "output"}, population=30)


def test_descriptors_are_those_of_the_model():
    tasks = behaviors.boolean_tasks("xor,and")
    evaluator = behaviors.Evaluator(tasks, SMALL, descriptors=["modularity", "behavior"])
    population = evaluator.toolbox().population()
    for individual, scored in zip(population[:5], evaluator.batch(population), strict=False):
        model, details = evaluator.model(individual), scored.details
        assert (details["links"], details["modularity"]) == (model.links, model.modularity)
        expected = model.networks()(tasks[0].inputs).ravel()
        np.testing.assert_allclose(details["behavior"], expected, atol=1e-5)


def test_a_fitness_function_may_return_details_of_its_own():
    def fitness(networks):
        outputs = networks([[0.0], [1.0]])[:, 0, :, 0]
        return {"scores": outputs.sum(axis=1), "behavior": outputs}

    evaluator = behaviors.Evaluator([behaviors.Task("t")], SMALL, fitness=fitness, shape=(1, 1))
    toolbox = evaluator.toolbox()
    population, _ = eaNovelty(toolbox.population(), toolbox, "behavior", 0, 1, 2, verbose=False)
    for one in population:
        assert sum(one.fitness.details["behavior"]) == pytest.approx(one.fitness.values[0])
    with pytest.raises(InputError, match="no detail 'modularity'"):
        eaNovelty(population, toolbox, "modularity", 0, 1, 1, verbose=False)


def test_mlflow_gets_the_front_and_the_archives():
    objectives = {"loss": -1, "links": -1, "modularity": 1}
    tasks, settings = behaviors.boolean_tasks("xor,and"), SMALL.changed(generations=3)
    with MLflowLogger() as logger:
        with logger.child("front") as own:
            evaluator = behaviors.Evaluator(tasks, settings, objectives=objectives)
            front = behaviors.search(evaluator, callbacks=[own]).front
        with logger.child("elites") as second:
            elites, _ = illuminate(3, callbacks=[second])
        with logger.child("novelty") as third:
            explore(3, callbacks=[third])

    def logged(logger, kind):
        folder = Path(store().download_artifacts(logger.run_id, "", "."))
        assert (folder / f"{kind}.png").stat().st_size > 5000
        return json.loads((folder / f"{kind}.json").read_text())

    assert logged(own, "front")["names"] == [*objectives]
    assert logged(own, "front")["points"] == [[*point[:-1]] for point in reversed(front)]
    assert len(logged(second, "archive")["points"]) == len(elites)
    assert logged(third, "archive")["names"] == ["sum"]

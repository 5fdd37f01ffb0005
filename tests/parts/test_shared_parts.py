"""The contracts that both searches share: evaluators, steps, deliveries and models."""

import json
import multiprocessing
import pickle
from functools import cache

import numpy as np
import pytest
from deap import base, cma, tools

from deap_geaf import activations, behaviors, load
from deap_geaf.algorithms import (
    Checkpoint,
    Stop,
    eaAskTell,
    eaElitist,
    eaMuLambda,
    eaSpeciated,
    seeded,
)
from deap_geaf.errors import InputError
from deap_geaf.searching import search

X = np.random.default_rng(0).normal(size=(60, 2))
Y = X[:, 0] * X[:, 1] > 0
SMALL = activations.Settings(widths=(4, 8), epochs=10, population=6, generations=2)
PAPER = activations.PRESETS["paper"].changed(population=8, generations=2)
DIRECT = behaviors.Settings(encoding="direct", population=12, generations=2)
TASK = [behaviors.Task("only", X, Y)]


def size_of_weights(individual, details):
    return np.abs(individual.body).mean()


EVALUATORS = {
    "race": lambda: activations.Evaluator(activations.Dataset(X, Y), SMALL),
    "paper": lambda: activations.Evaluator(activations.Dataset(X, Y), PAPER),
    "front of networks": lambda: activations.Evaluator(
        activations.Dataset(X, Y),
        SMALL,
        objectives={"score": 2, "parameters": -1, "operations": -3},
    ),
    "substrate": lambda: behaviors.Evaluator(
        TASK, behaviors.Settings(population=12, generations=2)
    ),
    "trained": lambda: behaviors.Evaluator(TASK, DIRECT.changed(gradient_steps=3)),
    "front of vectors": lambda: behaviors.Evaluator(
        TASK, DIRECT, objectives={"score": 1, "loss": -0.5, size_of_weights: -1}
    ),
}
each_search = pytest.mark.parametrize("name", EVALUATORS)


@cache
def result_of(name):
    return search(EVALUATORS[name]())


def fitnesses(result):
    return result.logbook.select("fitness_mean", "fitness_best", "nevals")


@each_search
def test_an_evaluation_changes_neither_the_individual_nor_the_evaluator(name):
    evaluator = EVALUATORS[name]()
    population = evaluator.toolbox().population()
    before = pickle.dumps(population), set(vars(evaluator))
    results = evaluator.batch(population)
    assert (pickle.dumps(population), set(vars(evaluator))) == before
    twin = pickle.loads(pickle.dumps(evaluator))
    assert [twin(individual) for individual in population] == evaluator.batch(population) == results
    assert any("score" in scored.details for scored in pickle.loads(pickle.dumps(results)))


@pytest.fixture(scope="module")
def pool():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        yield pool


@pytest.mark.parametrize("name", ["race", "substrate", "trained"])
def test_a_plain_pool_gives_the_same_search_under_a_time_limit(name, pool):
    evaluator = EVALUATORS[name]()
    toolbox = evaluator.toolbox()
    toolbox.register("map", pool.map)
    toolbox.register("describe", lambda population: {"accuracy": "mine", "solved": 1})
    result = search(evaluator, toolbox, time_limit=600)
    assert fitnesses(result) == fitnesses(result_of(name))
    assert result.training_steps >= result_of(name).training_steps
    np.testing.assert_array_equal(result.model.outputs(X), result_of(name).model.outputs(X))


@each_search
def test_a_resumed_search_is_the_same(name):
    search(EVALUATORS[name](), stop=[Stop(evaluations=1)], checkpoint=Checkpoint("c.npz"))
    resumed = search(EVALUATORS[name](), checkpoint=Checkpoint("c.npz"))
    assert fitnesses(resumed) == fitnesses(result_of(name))
    assert resumed.training_steps == result_of(name).training_steps
    np.testing.assert_array_equal(resumed.model.outputs(X), result_of(name).model.outputs(X))


@each_search
def test_a_delivery(name):
    evaluator, result = EVALUATORS[name](), result_of(name)
    delivery, weights = evaluator.delivery(evaluator.toolbox()), np.array(evaluator.weights)
    assert result.best_fitness == max(result.logbook.select("fitness_best"))
    assert delivery.work([result.best]) >= delivery.work([]) == 0
    assert delivery([result.best]).best == result.best
    with pytest.raises(InputError, match="every network failed"):
        delivery(delivery.halloffame())

    points = [np.array(point[:-1]) * weights for point in result.front]
    assert (len(points) > 1) == name.startswith("front")
    assert not any((a >= b).all() and (a > b).any() for a in points for b in points)


@each_search
def test_a_model(name):
    model = result_of(name).model
    (head,) = model.heads
    model.save("model.npz")
    loaded = load("model.npz")
    assert loaded.parameters == model.parameters > 0
    np.testing.assert_array_equal(loaded.predict_proba(X, head.task), model.predict_proba(X))
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert model.assess(X, Y)["accuracy"] == np.mean(model.predict(X) == Y)
    assert json.dumps({k: v.tolist() for k, v in head.by_column(model.predict(X[:0])).items()})
    with pytest.raises(InputError, match="other"):
        model.predict(X, task="other")


def ask_and_tell(population, toolbox, **options):
    strategy = cma.Strategy(population[0], sigma=1.0, lambda_=len(population))
    toolbox.register("generate", strategy.generate, lambda v: behaviors.Vector(v, weights=(-2.0,)))
    toolbox.register("update", strategy.update)
    return eaAskTell(toolbox, **options)


STEPS = {
    "elitist": lambda *both, **options: eaElitist(*both, 0.5, 0.5, **options),
    "mu + lambda": lambda *both, **options: eaMuLambda(*both, 20, 20, 0.5, 0.5, **options),
    "speciated": lambda *both, **options: eaSpeciated(*both, 0.5, 0.5, **options),
    "ask and tell": ask_and_tell,
}


@pytest.mark.parametrize("algorithm", STEPS.values(), ids=STEPS)
def test_a_step_on_weight_vectors_with_stock_operators(algorithm):
    def run(ngen, **options):
        toolbox = base.Toolbox()
        toolbox.register("mate", tools.cxTwoPoint)
        toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.5, indpb=0.3)
        toolbox.register("select", tools.selTournament, tournsize=3)
        toolbox.register("distance", lambda one, other: np.linalg.norm(np.subtract(one, other)))
        toolbox.register("evaluate", lambda vector: np.square(vector).sum())
        population = [behaviors.Vector([3, -3, 2, i / 9], weights=(-2.0,)) for i in range(20)]
        with seeded(0):
            return algorithm(population, toolbox, ngen=ngen, verbose=False, **options)

    population, logbook = run(25)
    assert len(population) == 20
    assert all(one.fitness.values == pytest.approx([np.square(one).sum()]) for one in population)
    assert logbook[-1]["fitness_best"] < logbook[0]["fitness_best"] / 10
    run(7, checkpoint=Checkpoint("c.npz"))
    assert run(25, checkpoint=Checkpoint("c.npz"))[0] == population

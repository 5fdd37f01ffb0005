import json
import random
from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
from deap import tools

from deap_geaf import activations, behaviors, ge
from deap_geaf.algorithms import (
    CachedEvaluator,
    Checkpoint,
    Stop,
    eaElitist,
    eaMuLambda,
    seeded,
    start_from,
)
from deap_geaf.algorithms.checkpoint import Saver
from deap_geaf.errors import InputError
from deap_geaf.migrations.runs import upgrade_request
from tests.algorithms.onemax import count_ones, make
from tests.helpers import ROOT, timeless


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
        run(algorithm, ngen, seed=None if ngen else 0, checkpoint=Checkpoint("run.npz"))
    options = {"stop": Stop(stagnation=12)}
    resumed = run(algorithm, 60, seed=None, checkpoint=Checkpoint("run.npz"), **options)
    assert resumed == run(algorithm, 60, **options)


def test_saves_follow_the_clock_and_not_the_generations(monkeypatch):
    saves, save = [], Saver.save
    monkeypatch.setattr(Saver, "save", lambda saver: (saves.append(saver), save(saver)))
    run(ELITIST, 20, checkpoint=Checkpoint("run.npz", every=1000))
    assert len(saves) == 2


def test_a_changed_identity_is_refused():
    run(ELITIST, 1, checkpoint=Checkpoint("run.npz", identity={"data": (1, 2), "grammar": "a"}))
    with pytest.raises(InputError, match="the grammar changed"):
        run(ELITIST, 2, checkpoint=Checkpoint("run.npz", identity={"data": (1, 2), "grammar": "b"}))


def plain_run(ngen=2, seed=0, weights=(1.0,), ones=1, tournsize=3, algorithm=ELITIST, noise=int):
    population, toolbox = make(lambda ind: ind.count(ones) + noise(), weights, seed)
    toolbox.register("select", tools.selTournament, tournsize=tournsize)
    options = {"verbose": False, "checkpoint": Checkpoint("run.npz")}
    with nullcontext() if seed is None else seeded(seed):
        return algorithm(population, toolbox, ngen=ngen, **options)[1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "the seed changed"),
        ({"ones": 0}, "the data or the fitness function changed"),
        ({"weights": (-1.0,)}, "the objectives changed"),
        ({"tournsize": 2}, "the tournsize of select changed"),
        ({"algorithm": partial(ELITIST, cxpb=0.1)}, "the cxpb changed"),
        (
            {"algorithm": partial(eaMuLambda, mu=20, lambda_=20, cxpb=0.5, mutpb=0.5)},
            "the algorithm changed",
        ),
    ],
)
def test_a_plain_toolbox_s_checkpoint_refuses_another_run(change, cause):
    plain_run()
    plain_run(3, seed=None)
    with pytest.raises(InputError, match=cause):
        plain_run(4, **change)
    assert len(plain_run(5)) == 6


@pytest.mark.parametrize("noise", [random.random, random.Random().random])
def test_an_unseeded_script_with_a_noisy_fitness_resumes(noise):
    first = plain_run(2, seed=None, noise=noise)
    assert plain_run(4, seed=None, noise=noise)[:3] == first


def test_a_fitness_function_that_changes_its_individual_is_not_taken_for_another():
    def improve(individual):
        individual[individual.index(0) if 0 in individual else 0] = 1
        return (sum(individual),)

    for ngen in (1, 3):
        resumed, _ = ELITIST(*make(improve), ngen=ngen, checkpoint=Checkpoint("run.npz"))
    assert resumed == ELITIST(*make(improve), ngen=3)[0]


def test_seeded_decides_numpy_s_draws_and_leaves_no_trace():
    def draw(seed):
        with seeded(seed):
            return np.random.random()  # noqa: NPY002

    np.random.seed(3)  # noqa: NPY002
    assert draw(1) == draw(1) != draw(2)
    assert np.random.random() == np.random.RandomState(3).random()  # noqa: NPY002


ROWS = np.random.default_rng(0).normal(size=(40, 2))
TINY = activations.Settings(population=4, generations=1, finalists=0, ensemble=1).changed(
    layers=1, widths=4, epochs=2
)


def activation_evaluator(column=0, seed=0, **changes):
    data = activations.Dataset(ROWS, ROWS[:, column] > 0)
    return activations.Evaluator(data, TINY.changed(**changes), seed, jobs=1)


def test_an_activation_search_refuses_another_run_and_hands_its_winner_to_a_new_one():
    def search(**changes):
        return activations.search(activation_evaluator(**changes), checkpoint=Checkpoint("run.npz"))

    search()
    changes = {"data": {"column": 1}, "seed": {"seed": 1}, "objectives": {"against": "parameters"}}
    for cause, change in (changes | {"setting patience": {"patience": 3}}).items():
        with pytest.raises(InputError, match=f"the {cause} .*changed"):
            search(**change)
    result = search(generations=2)

    evaluator = activation_evaluator(column=1, generations=0, against="parameters")
    toolbox = activations.make_toolbox(evaluator)
    saved = Checkpoint("run.npz").read(toolbox)
    assert (saved.logbook, len(saved.logbook)) == (result.logbook, 3)
    winner, seen = saved.halloffame[0], []
    assert winner.fitness.values == (result.best_fitness,)
    start_from(toolbox, [winner])
    activations.search(evaluator, toolbox, callbacks=[lambda p: seen.append(p.population[0])])
    assert (seen, seen[0].fitness.values) == ([winner], evaluator(winner))


def test_a_search_for_behaviors_refuses_another_run():
    def search(targets=(0, 1, 1, 0), seed=0, generations=0, **changes):
        inputs = [[0, 0], [0, 1], [1, 0], [1, 1]]
        task = behaviors.Task("a", inputs, targets, nt=(0.5, 0.5, 0.5, 1), activation="tanh")
        settings = behaviors.Settings(
            encoding="direct", population=4, generations=generations, threshold=2, **changes
        )
        evaluator = behaviors.Evaluator([task], settings)
        return behaviors.search(evaluator, seed=seed, checkpoint=Checkpoint("run.npz"))

    search()
    changes = {"data": {"targets": (0, 0, 0, 1)}, "seed": {"seed": 1}, "setting step": {"step": 1}}
    for cause, change in changes.items():
        with pytest.raises(InputError, match=f"the {cause} changed"):
            search(**change)
    assert search(generations=1).generation == 1


def test_a_script_s_checkpoint_of_format_1_resumes_with_its_cache():
    whole = run(ELITIST, 8)
    population, toolbox = make()
    evaluator, best = CachedEvaluator(tuple, count_ones, cache_size=30), tools.HallOfFame(8)
    evaluator.register(toolbox)
    seen = []
    ELITIST(population, toolbox, ngen=3, halloffame=best, verbose=False, callbacks=[seen.append])
    document = {
        "population": [(list(one), one.fitness.wvalues) for one in population],
        "halloffame": [(list(one), one.fitness.wvalues) for one in best],
        "identity": {},
        "history": seen[0].history,
        "best": seen[0].best,
        "improved_at": seen[0].improved_at,
        "random": random.getstate(),
        "states": [evaluator.dump_state(), {}],
    }
    header = json.dumps({"format": 1, "kind": "checkpoint", "document": document})
    np.savez("old.npz", header=np.frombuffer(header.encode(), np.uint8))
    with pytest.raises(InputError, match="needs an example"):
        Checkpoint("old.npz").read(toolbox)
    assert Checkpoint("old.npz").read(toolbox, ge.Individual()).population == population
    assert run(ELITIST, 8, seed=9, checkpoint=Checkpoint("old.npz"))[:3] == whole[:3]


def test_the_cache_of_format_1_still_answers_for_its_networks():
    folder = ROOT / "tests" / "formats" / "1" / "table"
    settings = upgrade_request(json.loads((folder / "run.json").read_text()))["settings"]
    settings = activations.Settings(**settings).with_hidden_layers(1)
    evaluator = activations.Evaluator(activations.Dataset(ROWS, ROWS[:, 0] > 0), settings)
    toolbox = activations.make_toolbox(evaluator)
    population = toolbox.population()
    options = {"checkpoint": Checkpoint(folder / "checkpoint.npz"), "verbose": False}
    toolbox.evolve(population, ngen=1, **options)
    again = evaluator.batch(population)
    assert again == [one.fitness.values for one in population]
    assert all(scored.counts["cache_hits"] for scored in again)

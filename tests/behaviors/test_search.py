import random

import numpy as np
import pandas as pd
import pytest
from deap import algorithms, tools

from deap_geaf import load
from deap_geaf.algorithms import Checkpoint
from deap_geaf.behaviors import (
    PRESETS,
    TABLES,
    Evaluator,
    Settings,
    Task,
    add_task,
    boolean_tasks,
    make_toolbox,
    search,
    table_tasks,
)
from deap_geaf.errors import InputError
from tests.helpers import timeless

DIRECT = Settings(encoding="direct")


def assert_right(model, tasks):
    for task in tasks:
        assert model.predict(task.inputs, task=task.name).tolist() == task.targets.tolist()


@pytest.mark.parametrize(
    ("tasks", "settings"),
    [
        (boolean_tasks(), PRESETS["paper"]),
        (boolean_tasks(activation="tanh"), Settings()),
        (boolean_tasks("01101011,11100100,00011010"), Settings()),
        (boolean_tasks("parity,and,or", 4, evolve=True), DIRECT),
    ],
    ids=["paper", "tanh", "bits", "direct"],
)
def test_solved_means_that_the_saved_model_gets_every_pattern_right(tasks, settings):
    state = random.getstate()
    result = search(Evaluator(tasks, settings))
    assert (result.solved, random.getstate()) == (True, state)
    result.model.save("model.npz")
    assert_right(load("model.npz"), tasks)


def test_the_paper_s_decoder_holds_xor_at_three_quarters_under_tanh():
    settings = PRESETS["paper"].changed(generations=25)
    scores = search(Evaluator(boolean_tasks(activation="tanh"), settings)).scores
    assert scores == {"xor": 0.75, "and": 1, "or": 1, "nand": 1, "nor": 1}


def test_gates_at_any_arity():
    tables = {
        task.name: "".join(str(int(y)) for y in task.targets)
        for task in boolean_tasks("Parity, nor, imply, converse_nimply", 3)
    }
    assert [*tables.values()] == ["01101001", "10000000", "11111101", "00010000"]
    assert [task.targets.tolist() for task in boolean_tasks("nimply,converse")] == [
        [0, 0, 1, 0],
        [1, 0, 1, 1],
    ]


def test_what_the_user_fixes_stays_fixed():
    X = boolean_tasks("xor")[0].inputs
    tasks = [
        Task("a", X, [0, 1, 1, 0], nt=(0.1, 0.2, 0.3, 1)),
        Task("b", X, [1, 0, 1, 1], activation="elu"),
    ]
    a, b = search(Evaluator(tasks, DIRECT.changed(generations=3))).model.tasks
    assert (a.nt, b.activation) == ((0.1, 0.2, 0.3, 1), "elu(x)")


@pytest.mark.parametrize("settings", [Settings(), DIRECT], ids=["substrate", "direct"])
def test_a_resumed_search_equals_an_unbroken_one_across_restarts(settings):
    def run(generations, **options):
        tasks = boolean_tasks("0110101100011101,1001010111100010")
        changed = settings.changed(population=20, patience=2, generations=generations)
        return search(Evaluator(tasks, changed), seed=3, **options)

    whole = run(20)
    for generations in (0, 4, 9, 20):
        resumed = run(generations, checkpoint=Checkpoint("run.npz"))
    assert any(whole.logbook.select("restarted"))
    assert (resumed.best, timeless(resumed.logbook)) == (whole.best, timeless(whole.logbook))


def test_stock_ea_simple_runs_individuals_with_task_genes():
    toolbox = make_toolbox(Evaluator(boolean_tasks("0110,0010"), Settings(population=100)))
    toolbox.register("select", tools.selTournament, tournsize=5)
    best = tools.HallOfFame(1)
    algorithms.eaSimple(toolbox.population(), toolbox, 0.3, 0.8, 20, halloffame=best, verbose=False)
    assert best[0].fitness.values[0] > 1  # solved


def test_a_fitness_function_of_one_s_own():
    x = np.linspace(-1, 1, 9)[:, None]

    def closeness(networks):
        return 1 - abs(networks(x)[..., 0] - np.array([[0.2], [0.9]])).max(axis=2)

    settings = DIRECT.changed(population=100, threshold=0.97)
    result = search(
        Evaluator([Task("low"), Task("high")], settings, fitness=closeness, shape=(1, 1))
    )
    assert result.solved
    assert result.model.predict_proba(x, "high")[:, 1] == pytest.approx(0.9, abs=0.031)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(50, 10, 400), "b": rng.normal(size=400)})
    X["kind"] = rng.choice(["p", "q"], 400)
    y = pd.DataFrame(
        {
            "crossed": np.where((X.a > 50) != (X.kind == "p"), "yes", "no"),
            "band": pd.cut(X.b, [-9, -0.5, 0.5, 9], labels=["low", "mid", "high"]).astype(str),
            "value": 1000 + X.a * X.b,
        }
    )
    return X, y, search(Evaluator(table_tasks(X[:300], y[:300]), TABLES)).model


def test_three_kinds_of_task_share_a_network_and_hold_on_new_rows(table):
    X, y, model = table
    model.save("model.npz")
    scores = {name: load("model.npz").assess(X[300:], y[name][300:], name) for name in y}
    assert scores["crossed"]["accuracy"] > 0.9
    assert scores["band"]["accuracy"] > 0.9
    assert scores["value"]["r2"] > 0.9


def test_a_new_task_leaves_the_earlier_ones_exactly_as_they_were(table):
    X, y, model = table
    quarter = pd.qcut(X.a, 4, labels=False)
    add_task(model, Task.from_data("quarter", X[:300], quarter[:300])).model.save("more.npz")
    more = load("more.npz")
    assert more.assess(X[300:], quarter[300:], "quarter")["accuracy"] > 0.85
    for name in y:
        np.testing.assert_allclose(more.outputs(X, name), model.outputs(X, name), 1e-5, 1e-6)


def test_a_substrate_takes_a_new_task():
    old, new = boolean_tasks(), boolean_tasks("0010")
    assert_right(add_task(search(Evaluator(old)).model, *new).model, old + new)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: boolean_tasks("xor,maybe"), "unknown task 'maybe'"),
        (lambda: boolean_tasks("011"), "3 bits"),
        (lambda: boolean_tasks("xor", 13), "between 1 and 12"),
        (lambda: Evaluator(boolean_tasks("or,or")), "given twice"),
        (lambda: Evaluator([Task("t")]), "need a fitness function"),
        (lambda: Task("t", [[0], [1]], [1, 2]), "0 or 1"),
        (lambda: Task("t", [[0], [np.nan]], [1, 0]), "not all finite"),
    ],
)
def test_bad_tasks_are_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make()

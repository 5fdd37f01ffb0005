import multiprocessing
import pickle
import runpy
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from distributed import Client

from deap_geaf import GEAFRegressor, load
from deap_geaf.activations import Dataset, Evaluator, Settings
from deap_geaf.activations.export import export
from deap_geaf.algorithms import DaskMap
from deap_geaf.behaviors import Task
from deap_geaf.behaviors.spaces.task_genes import Individual, TaskGenome
from deap_geaf.expressions import ExpressionError, define, parse, to_numpy, with_definitions
from deap_geaf.expressions.definitions import DEFINED
from deap_geaf.expressions.screening import as_activation
from deap_geaf.studies import Study

X = np.random.default_rng(0).normal(size=(40, 2))
y = X[:, 0] * X[:, 1]
SMALL = Settings(layers=(1,), widths=(4,), epochs=(5,), ensemble=1, population=2, generations=0)
USES = [{"grammar": "<f> ::= mine(x)"}, {"activations": "mine"}]


@pytest.fixture(autouse=True)
def _nothing_defined(monkeypatch):
    monkeypatch.setattr(DEFINED, "entries", ())


def evaluator_with(**changes):
    return Evaluator(Dataset(X, y), SMALL.changed(input_grammar="", **changes), jobs=1)


def fitness(evaluator):
    return evaluator([0] * evaluator.genome.length)


def test_a_definition_is_written_out_so_every_back_end_runs_it():
    define("mish", "x * tanh(softplus(x))")
    assert parse("mish") == parse("mish(x)") == parse("x * tanh(softplus(x))")
    x = np.linspace(-3, 3)
    np.testing.assert_allclose(to_numpy("mish(2 * x)")(x), 2 * x * np.tanh(np.logaddexp(0, 2 * x)))


def test_a_defined_constant_is_multiplied_by_x_as_any_other():
    define("gain", "2 * learn(1)")
    assert as_activation("gain") == parse("2 * learn(1) * x")


def test_parameters_take_any_expression_and_stay_inside_their_definition():
    define("line", "a * x + e", ["a", "e"])
    define("swapped", "line(a, x, learn(2))", ["a"])
    assert parse("line(x + 1, 2, sin(x))") == parse("2 * (x + 1) + sin(x)")
    assert parse("swapped(a, b)", ["a", "b"]) == parse("a * b + learn(2)", ["a", "b"])
    with pytest.raises(ExpressionError, match="line takes 3"):
        parse("line")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("relu", "x"), "relu is built in"),
        (("silu", "x"), "silu is built in"),
        (("pi", "x"), "pi is built in"),
        (("my f", "x"), "'my f' is not a name"),
        (("f", "x", ["lambda"]), "'lambda' is not a name"),
        (("f", "x", ["x"]), "must differ"),
        (("f", "x", ["a", "a"]), "must differ"),
        (("f", "x", "ab"), "list of names"),
        (("f", np.sin), "must be text"),
        (("f", "x +"), "cannot define f as 'x \\+': invalid syntax"),
        (("f", "a * x"), "unknown name 'a'"),
        (("f", "sinh(x)"), "unknown function 'sinh'"),
        (("f", "open('made', 'w')"), "only numbers"),
        (("f", "f(x) + 1"), "f uses itself"),
        (("f", "g(x)"), "f uses itself"),
        (("f", "a * x", ["a"]), r"f takes 2 .* in 'g\(x\)'"),
        (("f", "selu(" * 9 + "x" + ")" * 9), "symbols"),
    ],
)
def test_a_bad_definition_is_refused_and_changes_nothing(arguments, message):
    define("f", "sin(x)")
    define("g", "2 * f(x)")
    with pytest.raises(ExpressionError, match=message):
        define(*arguments)
    assert parse("g") == parse("2 * sin(x)")


@pytest.mark.parametrize("use", USES, ids=["grammar", "fixed"])
def test_no_cache_serves_an_earlier_body(use):
    define("inner", "sin(x)")
    define("mine", "inner(x) + x")
    evaluator = evaluator_with(**use)
    assert fitness(evaluator) == fitness(evaluator_with(activations="sin(x) + x"))
    define("inner", "abs(x)")
    assert fitness(evaluator) == fitness(evaluator_with(activations="abs(x) + x"))
    assert evaluator([0] * evaluator.genome.length).counts["cache_hits"] == 1


@pytest.mark.parametrize("use", USES, ids=["grammar", "fixed"])
def test_a_pickled_evaluator_has_its_definitions_and_leaves_others_alone(use):
    define("mine", "sin(x)")
    sent = pickle.dumps(evaluator_with(**use))
    define("mine", "cos(x)")
    assert fitness(pickle.loads(sent)) == fitness(evaluator_with(activations="sin"))
    assert parse("mine") == parse("cos")


def test_with_definitions_takes_the_latest_to_processes_and_to_dask():
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        Client(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client,
    ):
        maps = pool.map, DaskMap(client)
        for body in ("sin(x)", "cos(x)"):
            define("mine", body)
            for spread in maps:
                assert list(spread(with_definitions(parse), ["mine"])) == [parse(body)]


def test_a_saved_model_and_its_export_need_no_definition():
    define("mine", "x * tanh(softplus(a * x))", ["a"])
    estimator = GEAFRegressor(settings=SMALL, activations="mine(x, learn(1))", random_state=0)
    expected = estimator.fit(X, y).predict(X)
    estimator.model_.save("model.npz")
    DEFINED.entries = ()
    model = load("model.npz")
    export(model, "numpy", "exported.py")
    np.testing.assert_array_equal(model.predict(X), expected)
    np.testing.assert_allclose(runpy.run_path("exported.py")["predict"](X), expected, atol=1e-5)


def test_tasks_follow_a_new_body_and_take_it_to_a_worker():
    define("mine", "sin(x)")
    genome = TaskGenome([Task("evolved"), Task("fixed", activation="mine")], "<f> ::= mine(x)")
    individuals = [Individual(None, [genome.initial()] * 2, None)]
    sent = pickle.dumps(genome)
    define("mine", "cos(x)")
    assert genome.read(individuals)[1] == [parse("cos")]
    assert pickle.loads(sent).read(individuals)[1] == [parse("sin")]


def _written_out(seed):
    return {"text": parse("mine").text}


def test_a_study_runs_again_after_a_new_body():
    for body in ("sin(x)", "cos(x)"):
        define("mine", body)
        results = Study("mine", {"only": _written_out}, [0]).run("outcomes", jobs=1)
        assert results["only"][0]["text"] == body

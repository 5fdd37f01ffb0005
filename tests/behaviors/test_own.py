"""What the user sets is what runs: fitness functions, settings, operators and sizes."""

import jax
import numpy as np
import pytest
from deap import base, cma, creator, tools
from hypothesis import given
from hypothesis import strategies as st

from deap_geaf import cppn, load
from deap_geaf.algorithms import Checkpoint, eaAskTell
from deap_geaf.behaviors import (
    PRESETS,
    Evaluator,
    Settings,
    Task,
    Vector,
    add_task,
    boolean_tasks,
    search,
)
from deap_geaf.behaviors.settings import WAVES
from deap_geaf.behaviors.tasks.grading import product
from deap_geaf.errors import InputError
from tests.data.models import predicted, write

DIRECT = Settings(encoding="direct", population=60, generations=25)
TWO = [Task("low"), Task("high")]


def distance(networks):
    return abs(networks([[1.0]])[:, :, 0, 0] - [0.1, 0.9])


@pytest.mark.parametrize("aggregation", ["product", "min", "mean"])
@pytest.mark.parametrize(("scale", "shift"), [(-100, -1), (100, 1), (-100, [-1, 500])])
def test_costs_and_returns_of_any_sign_evolve_forwards(aggregation, scale, shift):
    evaluator = Evaluator(
        TWO,
        DIRECT.changed(aggregation=aggregation),
        fitness=lambda networks: scale * distance(networks) + shift,
        shape=(1, 1),
        objectives={"score": -scale},
    )
    result = search(evaluator)
    missed = distance(result.model.networks())[0]
    assert missed[: 1 if aggregation == "min" and np.ndim(shift) else 2].max() < 0.05
    assert (result.solved, result.generation) == (False, 25)  # no scale has a natural threshold


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=4))
def test_the_product_never_falls_when_a_score_rises(scores):
    better = np.add(scores, np.eye(len(scores)))
    assert (product(better) >= product(np.array([scores], float))).all()


def test_a_threshold_holds_in_the_direction_of_the_score():
    settings = DIRECT.changed(threshold=0.05)
    result = search(
        Evaluator(TWO, settings, fitness=distance, shape=(1, 1), objectives={"score": -1})
    )
    assert result.solved
    assert max(result.scores.values()) <= 0.05


def test_a_fitness_function_that_is_never_finite_is_named():
    evaluator = Evaluator(
        TWO, DIRECT.changed(generations=1), fitness=lambda n: [np.nan] * len(n), shape=(1, 1)
    )
    with pytest.raises(InputError, match="the fitness function returned NaN"):
        search(evaluator)


def test_a_controller_gives_all_its_outputs():
    evaluator = Evaluator(TWO[:1], DIRECT, fitness=lambda n: np.ones(len(n)), shape=(1, 2))
    evaluator.model(evaluator.toolbox().individual()).save("model.npz")
    model, rows = load("model.npz"), [[0.5], [2.0], [3.0]]
    expected = model.networks()(rows)[0, 0]
    np.testing.assert_allclose(
        [model.outputs(rows), model.predict(rows)], [expected] * 2, atol=1e-6
    )
    lines = predicted(write("0.5\n2\n3\n"))
    np.testing.assert_allclose(
        [[*map(float, line.split(","))] for line in lines], expected, atol=1e-6
    )


def test_parameters_leave_absent_links_out():
    settings = Settings(substrate={"discovery": "grid", "topology": "hidden_only"})
    evaluator = Evaluator(boolean_tasks("xor"), settings)
    model = evaluator.model(evaluator.toolbox().individual())
    (weights,) = model.modules
    links = sum(
        map(
            np.count_nonzero,
            (weights.layers[0].weights, weights.layers[0].recurrent, weights.readout),
        )
    )
    assert links <= 16 * 3 + 96  # of 16 × 16 pairs, 96 lead upwards
    assert model.parameters == links + 16 * 5 + 1 + 4


@pytest.mark.parametrize("settings", [Settings(population=30), DIRECT], ids=["substrate", "direct"])
@pytest.mark.parametrize("tasks", ["xor", "0110"])
def test_every_decorated_operator_is_called(settings, tasks):
    called, aliases = set(), {"individual", "mate", "mutate", "select", "evaluate"}
    evaluator = Evaluator(boolean_tasks(tasks), settings.changed(generations=1, threshold=2))
    toolbox = evaluator.toolbox()
    for name in aliases:
        toolbox.decorate(name, lambda f, name=name: lambda *a, **k: called.add(name) or f(*a, **k))
    search(evaluator, toolbox)
    assert called == aliases


def test_restarts_and_solving_do_not_read_the_log():
    def run(**aliases):
        evaluator = Evaluator(boolean_tasks("01101011,11100100"), DIRECT.changed(patience=2))
        toolbox = evaluator.toolbox()
        vars(toolbox).update(aliases)
        return search(evaluator, toolbox).logbook.select("fitness_mean", "restarted")

    assert run(describe=lambda population: {}) == (usual := run())
    assert any(usual[1])


@pytest.mark.parametrize("mate", [tools.cxTwoPoint, lambda *pair: tools.cxUniform(*pair, 0.5)])
@pytest.mark.parametrize("tasks", ["xor", "0110"])
def test_stock_crossovers_swap_weights(mate, tasks):
    toolbox = Evaluator(boolean_tasks(tasks), DIRECT).toolbox()
    parents = toolbox.population(n=2)
    before, after = np.array(parents), np.array(mate(*map(toolbox.clone, parents)))
    assert (before != after).any()
    np.testing.assert_array_equal(np.sort(before, axis=0), np.sort(after, axis=0))


@pytest.mark.parametrize("kind", [list, Vector])
def test_cma_es_solves_gates_through_search(kind):
    evaluator = Evaluator(boolean_tasks(), DIRECT)
    toolbox = evaluator.toolbox()
    creator.create("Gates", base.Fitness, weights=evaluator.weights)
    creator.create("Weights", kind, fitness=creator.Gates)
    strategy = cma.Strategy(toolbox.individual(), sigma=0.3, lambda_=40)
    toolbox.register("generate", strategy.generate, creator.Weights)
    toolbox.register("update", strategy.update)
    toolbox.register("evolve", lambda _, **options: eaAskTell(toolbox, 100, **options))
    try:
        assert search(evaluator, toolbox).solved
    finally:
        del creator.Gates, creator.Weights


def test_offspring_inherit_what_training_learned_whatever_the_mutation():
    settings = DIRECT.changed(
        population=4, generations=8, gradient_steps=10, threshold=2, plus=True
    )
    evaluator = Evaluator(boolean_tasks("xor"), settings)
    toolbox = evaluator.toolbox()
    toolbox.register("mutate", lambda individual: (individual,))
    result = search(evaluator, toolbox)
    losses = result.logbook.select("fitness2_best")
    assert losses[-1] < losses[0] / 2
    assert result.training_steps == 10 * 4 * 9
    assert result.scores["xor"] == result.best_fitness

    toolbox.decorate("evaluate", lambda evaluate: lambda individual: tuple(evaluate(individual)))
    assert search(evaluator, toolbox).logbook.select("fitness2_best") == losses


def test_a_dictionary_changes_only_what_it_names():
    def in_use(**settings):
        return Evaluator(boolean_tasks(), Settings(**settings)).settings

    assert in_use(substrate={"inputs": [(0, 0), (1, 0)]}).substrate["depth"] == 1
    assert "depth" not in in_use(substrate={"discovery": "quadtree"}).substrate
    assert in_use(cppn={"node_add_prob": 0.5}).cppn == WAVES | {"node_add_prob": 0.5}
    paper = cppn.Config(output_activation="plain_tanh").settings
    assert cppn.Config(**PRESETS["paper"].cppn).settings == in_use(cppn=paper).cppn == paper


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [
        (Settings(hidden=(50, 50)), {}, "hidden: only for the direct encoding"),
        (PRESETS["paper"].changed(plus=True), {}, "plus: only for the direct encoding"),
        (DIRECT.changed(parents=0.5), {"objectives": {"score": 1, "loss": -1}}, "not for a front"),
        (DIRECT.changed(tied=True), {}, "tied: only for a substrate"),
        (DIRECT.changed(loss="squared"), {"fitness": distance}, "not a fitness function"),
        (DIRECT.changed(objective="loss"), {"fitness": distance}, "needs a threshold"),
        (Settings(encoding="direct", hidden=(1024, 1024)), {}, "750 × 1,0.* weights"),
    ],
)
def test_what_cannot_run_is_refused(settings, options, cause):
    with pytest.raises(InputError, match=cause):
        Evaluator(boolean_tasks(), settings, **options)


def test_patterns_times_neurons_are_bounded():
    task = Task("long", np.zeros((300_000, 1)), np.zeros(300_000))
    with pytest.raises(InputError, match="300,000 patterns"):
        Evaluator([task], DIRECT.changed(hidden=(1024,)))


def test_a_new_task_takes_its_neurons_from_plain_settings():
    model = search(Evaluator(boolean_tasks("and"), DIRECT)).model
    more = add_task(
        model, *boolean_tasks("or"), Settings(hidden=(3,), population=20, generations=0)
    )
    assert more.model.hidden == model.hidden + 3


def test_a_program_in_float64_gets_the_same_run():
    def run():
        settings = DIRECT.changed(population=4, generations=1, gradient_steps=2)
        result = search(Evaluator(boolean_tasks("0110"), settings))
        return result.logbook.select("fitness_mean"), result.model.usage(
            [[0, 1], [1, 1]], "0110"
        ).tolist()

    with jax.enable_x64(True):
        wide = run()
    assert wide == run()


def test_costs_inside_an_objective_function_are_neither_solved_nor_stalled_backwards():
    own = {"fitness": distance, "shape": (1, 1), "objectives": {lambda _, d: d["score"]: -1}}
    slow = DIRECT.changed(step=0.002, adapt_step=False, patience=3, plus=True)
    fixed = [Task(name, nt=(0.1, 0.1, 0.1, 1), activation="tanh") for name in "ab"]
    own["fitness"] = lambda networks: networks([[1.0]])[:, :, 0, 0]
    assert not any(search(Evaluator(fixed, slow, **own)).logbook.select("restarted"))
    with pytest.raises(InputError, match='needs "score" among'):
        Evaluator(TWO, slow.changed(threshold=0.1), **own)


@pytest.mark.parametrize("settings", [Settings(population=20), DIRECT], ids=["substrate", "direct"])
@pytest.mark.parametrize("tasks", ["xor", "0110"])
def test_a_ready_toolbox_s_checkpoint_keeps_attributes(settings, tasks):
    def age(individual):
        individual.age = getattr(individual, "age", 0) + 1
        return (individual,)

    def ages(generations, **options):
        evaluator = Evaluator(
            boolean_tasks(tasks), settings.changed(generations=generations, threshold=2)
        )
        toolbox, seen = evaluator.toolbox(), []
        toolbox.register("mutate", age)
        search(evaluator, toolbox, callbacks=[seen.append], **options)
        return [getattr(one, "age", 0) for one in seen[-1].population]

    ages(2, checkpoint=Checkpoint("c.npz"))
    assert ages(4, checkpoint=Checkpoint("c.npz")) == ages(4)
    assert max(ages(4)) > 2


def test_registering_an_evaluator_leaves_the_user_s_clone():
    toolbox = base.Toolbox()
    toolbox.register("clone", list)
    Evaluator(boolean_tasks("xor"), DIRECT).register(toolbox)
    assert toolbox.clone.func is list

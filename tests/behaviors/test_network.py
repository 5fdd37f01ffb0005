"""The jitted network against the paper's equations, written out for one network and one task."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from deap_geaf.behaviors import Evaluator, Modulation, Settings, Task, boolean_tasks, make_toolbox
from deap_geaf.behaviors.tasks import PALETTE, UNIQUE_ACTIVATIONS
from deap_geaf.expressions import to_numpy

DIRECT = Settings(encoding="direct", population=40)


def by_hand(model, task, inputs):
    (weights,), how, f = model.modules, model.modulation, to_numpy(task.activation)
    values = np.array(inputs, float)
    for layer in weights.layers:
        own = model.tasks.index(task) % layer.receptors.shape[1]
        p = layer.receptors[0, own] @ task.nt[:3]
        gain = np.clip(layer.gain[0] + how.strength * p, 0.1, 5) if how.gain else layer.gain[0]
        gate = (expit(p) if how.gate else 1) * (1 if layer.real is None else layer.real[0])
        drive = values @ layer.weights[0] + layer.bias[0]
        values = gate * f(gain * drive + how.bias * how.strength * p)
        for _ in range(0 if layer.recurrent is None else how.steps - 1):
            total = drive + values @ layer.recurrent[0]
            values = gate * f(gain * total + how.bias * how.strength * p)
    y = expit(values @ weights.readout[0] + weights.readout_bias[0])[:, 0]
    return task.nt[3] * y + (1 - task.nt[3]) * (1 - y)


@pytest.mark.parametrize(
    "settings",
    [
        DIRECT.changed(hidden=(12, 5, 9)),
        DIRECT.changed(recurrent=True, receptors_per_task=True),
        DIRECT.changed(modulation=Modulation(2.0, gain=False, gate=False)),
        DIRECT.changed(modulation=Modulation(bias=False)),
        Settings(population=40),
        Settings(population=40).changed(substrate={"topology": "full_recurrent"}),
    ],
    ids=["layers", "recurrent", "bias", "gain and gate", "substrate", "recurrent substrate"],
)
def test_a_population_s_scores_follow_the_equations(settings):
    tasks = boolean_tasks("xor,nand,01101011,11100000", 3)
    evaluator = Evaluator(tasks, settings.changed(loss="balanced"))
    population = make_toolbox(evaluator).population()
    scores, losses, *_ = evaluator.measure(population)
    for i in range(0, 40, 8):
        model = evaluator.model(population[i])
        for t, (task, own) in enumerate(zip(tasks, model.tasks, strict=True)):
            y, truth = by_hand(model, own, task.inputs), task.targets == 1
            said = model.predict_proba(task.inputs, task.name)[:, 1]
            np.testing.assert_allclose(said, y, atol=2e-4)
            assert scores[i, t] == np.mean((y > 0.5) == truth)
            balanced = -(np.log(y[truth]).mean() + np.log(1 - y[~truth]).mean()) / 2
            assert losses[i, t] == pytest.approx(balanced, rel=2e-3) or balanced > 5


def test_every_named_activation_runs_beside_the_others():
    (xor,) = boolean_tasks("xor")
    names = [*dict.fromkeys([*PALETTE, *UNIQUE_ACTIVATIONS.values()]), "x * sin(x + tanh(2 * x))"]
    evaluator = Evaluator([replace(xor, name=name, activation=name) for name in names], DIRECT)
    model = evaluator.model(make_toolbox(evaluator).individual())
    expected = [by_hand(model, task, xor.inputs) for task in model.tasks]
    np.testing.assert_allclose(model.networks()(xor.inputs)[0, :, :, 0], expected, atol=1e-5)


@pytest.mark.parametrize("settings", [DIRECT, Settings(population=40)], ids=["direct", "substrate"])
def test_a_fitness_does_not_depend_on_its_company(settings):
    evaluator = Evaluator(boolean_tasks("0110,0001,1101"), settings)
    population = make_toolbox(evaluator).population()
    assert evaluator.batch(population) == [evaluator(individual) for individual in population]


@pytest.mark.parametrize("name", ["product", "min", "mean"])
def test_aggregations(name):
    evaluator = Evaluator(boolean_tasks(), DIRECT.changed(aggregation=name))
    population = make_toolbox(evaluator).population()
    expected = getattr(np, name[:4])(evaluator.measure(population)[0], axis=1)
    assert [values[0] for values in evaluator.batch(population)] == expected.tolist()


def test_the_margin_loss_gives_nothing_for_falling_silent():
    def losses(loss):
        evaluator = Evaluator(boolean_tasks("parity", 4), DIRECT.changed(loss=loss))
        loud, quiet = (evaluator.encoding.initial() for _ in range(2))
        quiet.values[:] = loud.values
        quiet.values[-11:] /= 2  # the readout
        return evaluator.measure([loud, quiet])[1][:, 0]

    loud, quiet = losses("balanced")
    assert quiet < 0.97 * loud
    loud, quiet = losses("margin")
    assert quiet == pytest.approx(loud, rel=1e-3)


def test_a_network_that_is_not_finite_gets_the_worst_fitness():
    evaluator = Evaluator(boolean_tasks("and", activation="log(x - 99)"), DIRECT)
    assert evaluator(make_toolbox(evaluator).individual()) == (-np.inf, np.inf)


def test_adam_s_first_step_goes_down_the_finite_difference_gradient():
    x = np.linspace(-1, 1, 20)[:, None]
    task = Task("line", x, x[:, 0], (0.2, 0.1, 0.1, 1), "x * sin(x)", "regression")
    evaluator = Evaluator([task], DIRECT.changed(hidden=(3,), modulation=Modulation(1.0)))
    toolbox = make_toolbox(evaluator)
    start = toolbox.individual()
    nudged = [toolbox.clone(start) for _ in range(2 * len(start.values))]
    for i, individual in enumerate(nudged):
        individual.values[i // 2] += 1e-2 * (-1) ** i
    slopes = np.subtract(*evaluator.measure(nudged)[1].reshape(-1, 2).T)
    moved = next(evaluator.descent(1, rate=0.01, decay=0).rounds(start)) - start.values
    clear = abs(slopes) > 1e-5
    assert clear.sum() > 10
    np.testing.assert_allclose(moved[clear], -0.01 * np.sign(slopes[clear]), rtol=1e-2)

"""A step against the equations written out, and the exports against the controller."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from deap_geaf import load
from deap_geaf.behaviors import (
    CONTROL,
    EpisodeEvaluator,
    Evaluator,
    Settings,
    Task,
    add_task,
    episode_tasks,
    search,
)
from deap_geaf.errors import InputError
from tests.activations.test_export_c_onnx import run_c
from tests.control.worlds import SMALL, Recall, random_model

RNG = np.random.default_rng(0)
ACT = """
#include <stdio.h>
#include "model.h"
int main(void) {
    float row[1 + MODEL_OBSERVATIONS], answer[1 + MODEL_ACTIONS] = {0};
    model_memory memory;
    for (int i = 0; fread(row, sizeof row, 1, stdin); i++) {
        if (i % 10 == 0) model_reset(&memory);
        answer[0] = model_act((int)row[0], &memory, row + 1, answer + 1);
        fwrite(answer, sizeof answer, 1, stdout);
    }
    return 0;
}
"""


def networks_of(settings):
    tasks = [Task("a", activation="tanh"), Task("b", activation="sin", nt=(0.2, 0.9, 0.4, 0))]
    evaluator = Evaluator(tasks, settings, fitness=len, shape=(3, 2))
    return evaluator.model(evaluator.toolbox().individual()).networks()


@pytest.mark.parametrize("memory", ["recurrent", "plastic"])
def test_steps_follow_the_equations(memory):
    networks = networks_of(CONTROL.changed(memory=memory, hidden=5))
    ((layer,), readout, out_bias, rule, release), nt = networks.modules[0], networks.nt[0, 1]
    p = layer.receptors[0, 0] @ nt[:3]
    h, y, change, kept = np.zeros(5), np.zeros(2), 0, None
    for x in RNG.normal(size=(30, 3)):
        total = x @ layer.weights[0] + layer.bias[0]
        total += h @ layer.recurrent[0] if memory == "recurrent" else 0
        before, h = h[:, None], expit(p) * np.sin((layer.gain[0] + 0.5 * p) * total + 0.5 * p)
        if memory == "plastic":
            a, b, c, d = rule[0]
            hebb = a * before * y + b * before + c * y + d
            change = np.clip(change + np.tanh(h @ release[0]) * hebb, -4, 4)
        logits = h @ (change - readout[0]) - out_bias[0]  # this task's polarity inverts
        y = np.tanh(logits)

        step = networks.step([x], kept)
        kept = step.memory
        np.testing.assert_allclose(step.logits[0, 1, 0], logits, atol=1e-3)
        np.testing.assert_allclose(step.hidden[0, 1, 0], h, atol=1e-4)


@pytest.mark.parametrize(
    "settings", [Settings(), Settings(encoding="direct", hidden=(4, 3)), CONTROL]
)
def test_without_memory_a_step_is_a_call_and_takes_any_nt_vector(settings):
    networks, x = networks_of(settings), RNG.normal(size=(7, 3))
    np.testing.assert_allclose(networks.step(x).outputs, networks(x), atol=1e-4)
    networks.nt[0, 0], given = (1, 0, 0.5, 0.8), networks.step(x, nt=(1, 0, 0.5, 0.8))
    np.testing.assert_allclose(given.outputs[:, 0], networks(x)[:, 0], atol=1e-4)


SKIPPING = Settings(substrate={"hidden": [3, 2], "links": "all"}, population=6)


@pytest.mark.parametrize(
    "settings", [*(SMALL.changed(memory=m) for m in (None, "recurrent", "plastic")), SKIPPING]
)
def test_the_saved_model_and_its_exports_act_alike(settings):
    tasks = [
        *episode_tasks("Acrobot-v1", activation="gauss(x) + erf(x)"),
        *episode_tasks("Reacher-misc"),
        Task.from_environment(Recall, name='*/ "x" \\ ??/ é\n'),
    ]
    _, _, model = random_model(tasks, settings)
    model.save("model.npz")
    saved = load("model.npz")
    saved.export("numpy", "model.py")
    saved.export("c", "model.h")
    assert "deap_geaf." not in Path("model.py").read_text().replace("with deap_geaf.", "")
    sources = model.controller, saved.controller, runpy.run_path("model.py")["controller"]

    rows, expected = np.zeros((3, 2, 10, 9), "f"), np.zeros((3, 2, 10, 3))
    for t, task in enumerate(tasks):
        space, controllers = task.interface.observations, [make(task.name) for make in sources]
        seen = (
            RNG.integers(5, 8, (2, 10)) if space.choices else RNG.normal(size=(2, 10, space.size))
        )
        rows[t, ..., 0], rows[t, ..., 1 : 1 + space.size] = t, seen.reshape(2, 10, -1)
        for episode in range(2):
            actions = [(act.reset(), [*map(act, seen[episode])])[1] for act in controllers]
            np.testing.assert_allclose(actions[1:], actions[:2], atol=1e-5)
            expected[t, episode, :, 1 : 1 + task.interface.actions.size] = np.reshape(
                actions[0], (10, -1)
            )
    said = np.frombuffer(run_c(ACT, rows.tobytes()), "f").reshape(expected.shape)
    np.testing.assert_allclose(said[..., :2], expected[..., :2], atol=1e-4)
    np.testing.assert_allclose(said[1], expected[1], atol=1e-4)

    wrong = np.zeros((3, 9), "f")
    wrong[:, :2] = (3, 0), (0, np.nan), (2, 4)
    assert np.frombuffer(run_c(ACT, wrong.tobytes()), "f")[::3].tolist() == [-1, -1, -1]


def test_links_that_skip_a_layer_serve_a_narrower_environment_and_a_wider_one_added_later():
    _, _, model = random_model(episode_tasks(["Pendulum-v1", "CartPole-v1"]), SKIPPING)
    (wider,) = episode_tasks("Acrobot-v1")
    more = add_task(model, wider, SMALL.changed(generations=0)).model
    observation = RNG.normal(size=3)
    interface = model.task("Pendulum-v1").interface
    inputs = np.append(interface.scale(observation), 0)
    logit = model.networks("Pendulum-v1").respond([inputs]).logits[0, 0, 0, :1]
    for one in (model, more):
        act = one.controller("Pendulum-v1")
        np.testing.assert_allclose(act._advance(inputs[:3])[0], logit, atol=1e-4)
        np.testing.assert_allclose(act(observation), interface.action(np, logit), atol=1e-4)


def test_a_controller_without_hidden_neurons_plays_and_exports():
    settings = Settings(substrate={"hidden": []}, population=30)
    result = search(EpisodeEvaluator(episode_tasks("CartPole-v1"), settings))
    assert (result.solved, result.model.hidden) == (True, 0)
    result.model.export("c", "model.h")
    rows, act = np.c_[np.zeros(10), RNG.normal(size=(10, 4))].astype("f"), result.model.controller()
    said = np.frombuffer(run_c(ACT, rows.tobytes()), "f").reshape(10, 2)
    assert said[:, 1].tolist() == [act(row[1:]) for row in rows]


def test_a_controller_refuses_what_it_cannot_have_seen():
    _, _, model = random_model([*episode_tasks("CartPole-v1"), Task.from_environment(Recall)])
    for task, observation, cause in [
        ("CartPole-v1", [0, 0, 0], "shape"),
        ("CartPole-v1", [0, 0, 0, np.nan], "finite"),
        ("Recall", 8, "one of 5 to 7"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.controller(task)(observation)
    with pytest.raises(InputError, match="say which task"):
        model.controller()
    with pytest.raises(InputError, match="use its controller"):
        model.predict([[0, 0, 0, 0]], "CartPole-v1")

"""The JAX trainer and the behaviors evaluator on JAX's default device, warm.

    python benchmarks/devices.py; JAX_PLATFORMS=cpu python benchmarks/devices.py

Each row also has a score, which should agree between devices.
"""

import os
from functools import partial

os.environ["KERAS_BACKEND"] = "jax"

import equations
import jax
import numpy as np
import own_model
from common import best_seconds, print_table
from sklearn.datasets import load_digits

from deap_geaf import activations, behaviors
from deap_geaf.algorithms import seeded
from deap_geaf.expressions import parse

SETTINGS = activations.Settings(learning_rates=0.003, race_epochs=1)
FUNCTION = "sin(2 * x) + 0.5 * swish(x)"


def physics():
    loss = partial(equations.loss_of, *equations.EQUATIONS["Burgers"])
    points = equations.drawn(96, 0)
    options = {"data": points, "validation": points, "settings": SETTINGS}
    return activations.JaxEvaluator(equations.init, loss, layers=2, steps=300, **options)


def wide():
    def init(key, functions):
        draw, shapes = jax.nn.initializers.glorot_uniform(), [(2, 512), (512, 512), (512, 1)]
        return [(draw(key, shape), np.zeros(shape[1])) for shape in shapes]

    def loss(weights, functions, points):
        said = equations.network(weights, functions, points)
        return ((said - equations.burgers_solution(points)) ** 2).mean()

    points = equations.drawn(8192, 0)
    options = {"data": points, "validation": points, "settings": SETTINGS}
    return activations.JaxEvaluator(init, loss, layers=2, steps=10, **options)


def digits():
    data = load_digits()
    X, y = data.images[..., None] / 16, data.target
    return activations.KerasJaxEvaluator(own_model.build, X, y, layers=2, epochs=4)


def training_step(make):
    evaluator = make()
    network = evaluator.decode([0] * evaluator.genome.length).with_activation(parse(FUNCTION))
    scored = evaluator.score(network)
    seconds = best_seconds(partial(evaluator.score, network), 3)
    return seconds / scored.counts["training_steps"], scored[0]


def evaluation(tasks, settings):
    evaluator = behaviors.Evaluator(tasks, settings)
    with seeded(0):
        population = evaluator.toolbox().population()
    score = np.mean([scored.details["score"] for scored in evaluator.batch(population)])
    return best_seconds(partial(evaluator.batch, population), 3), score


large = behaviors.Settings(encoding="direct", hidden=(64, 64))
WORK = {
    "A step of a physics-informed network, 2 × 24, 96 points": partial(training_step, physics),
    "A step of the digits CNN, batch 32": partial(training_step, digits),
    "A step of a dense network, 2 × 512, batch 8,192": partial(training_step, wide),
    "750 `paper` behavior networks, five gates": partial(
        evaluation, behaviors.boolean_tasks(), behaviors.PRESETS["paper"]
    ),
    "750 direct networks, 2 × 64, three tasks of 1,024 patterns": partial(
        evaluation, behaviors.boolean_tasks("parity,and,or", 10), large
    ),
}
measured = ((name, *measure()) for name, measure in WORK.items())
rows = ((name, f"{seconds * 1e3:.2f}", f"{score:.5g}") for name, seconds, score in measured)
print_table((jax.devices()[0].device_kind, "ms", "Score"), rows)

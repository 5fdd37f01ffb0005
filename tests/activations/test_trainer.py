"""The native trainer against Keras, from the same weights and batches."""

import os
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import keras
import numpy as np
import pytest
from keras import ops

from deap_geaf.activations.problem import Loss, Problem, Replicates
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.native.trainer import forward, train
from deap_geaf.errors import InputError
from deap_geaf.expressions import PRIMITIVES, parse
from tests.helpers import ROOT

# Written with Keras's own operations, not through our table of primitives.
KERAS = {
    "x + sin(x) - cos(x) * tanh(x)": lambda x: x + ops.sin(x) - ops.cos(x) * ops.tanh(x),
    "-tan(x / 4) / exp(x)": lambda x: -ops.tan(x / 4) / ops.exp(x),
    "max(x, 0.1) + min(x, 1)": lambda x: ops.maximum(x, 0.1) + ops.minimum(x, 1.0),
    "pow(exp(x), 0.1) + pow(2, x)": lambda x: ops.exp(x) ** 0.1 + 2.0**x,
    "square(x) - cube(tanh(x))": lambda x: x**2 - ops.tanh(x) ** 3,
    "log(abs(x) + 1) * sqrt(x ** 2 + 1)": lambda x: ops.log(ops.abs(x) + 1) * ops.sqrt(x**2 + 1),
    "sigmoid(x) + softplus(x)": lambda x: ops.sigmoid(x) + ops.softplus(x),
    "relu(x)": ops.relu,
    "elu(x) + swish(x)": lambda x: ops.elu(x) + ops.silu(x),
    "gelu(x)": lambda x: ops.gelu(x, approximate=True),
    "erf(x) + atan(x) * sign(x)": lambda x: ops.erf(x) + ops.arctan(x) * ops.sign(x),
    "clip(x, -0.5, 0.3)": lambda x: ops.clip(x, -0.5, 0.3),
    "x": lambda x: x,
}
KERAS_LOSSES = {
    Loss.LOGISTIC: keras.losses.BinaryCrossentropy(from_logits=True),
    Loss.CLIPPED: keras.losses.BinaryCrossentropy(),
    Loss.SOFTMAX: keras.losses.CategoricalCrossentropy(from_logits=True),
    Loss.SQUARED: keras.losses.MeanSquaredError(),
    Loss.ABSOLUTE: keras.losses.MeanAbsoluteError(),
}
TABLE_V = {
    "WBCD": ["tan(x)+cos(x)-tanh(x)-cos(x)", "max(x,2.0)", "min(x,0.1)×max(x,0.1)-tanh(x)"],
    "Pima": ["max(x,0.1)/sin(x)", "min(x,0.1)", "tan(x)", "max(x,0.1)", "tanh(x)-min(x,0.1)"],
    "Sonar": [
        *("min(x,0.1)", "max(x,0.1)-sin(x)", "cos(x)/(max(x,2.0)+e^x)"),
        *("max(x,1.0)+min(x,0.1)", "max(x,0.1)-sin(x)"),
    ],
    "Heart": ["tanh(x)/tanh(x)^3", "max(x,1.0)+sin(x)/max(x,0.1)", "min(x,2.0)-tanh(x)"],
}
ROWS = np.arange(22)  # the last batch of four is a partial one


def make_problem(loss=Loss.LOGISTIC, outputs=1, weighted=False):
    rng = np.random.default_rng(0)
    X, values = rng.normal(size=(len(ROWS), 5)), rng.normal(size=(len(ROWS), outputs))
    targets = {
        Loss.SQUARED: values,
        Loss.ABSOLUTE: values,
        Loss.SOFTMAX: values == values.max(1, keepdims=True),
    }
    weights = rng.uniform(0.5, 2, len(ROWS)) if weighted else None
    return Problem(X, targets.get(loss, values > 0), loss, weights)


def assert_matches_keras(network, problem, layers, copies=1):
    """``layers`` are the Keras activations, one for each layer, the output included."""
    rng, sizes = np.random.default_rng(1), (5, *network.widths, problem.targets.shape[1])
    initial = [rng.normal(0, 0.7 / a**0.5, (a + 1, b)).astype("f") for a, b in pairwise(sizes)]
    dense = [keras.layers.Dense(units) for units in sizes[1:]]
    pairs = zip(dense, layers, strict=True)
    wrapped = [
        (d, f if isinstance(f, keras.Layer) else keras.layers.Activation(f)) for d, f in pairs
    ]
    model = keras.Sequential([keras.Input((5,)), *(layer for pair in wrapped for layer in pair)])
    for layer, weights in zip(dense, initial, strict=True):
        layer.set_weights([weights[:-1], weights[-1]])
    rate = network.learning_rate
    if network.anneal:
        rate = keras.optimizers.schedules.PolynomialDecay(rate, 11 * network.epochs, 0)
    optimiser = keras.optimizers.Adam(rate, weight_decay=network.weight_decay or None)
    optimiser.exclude_from_weight_decay(var_names=["bias"])
    model.compile(optimiser, KERAS_LOSSES[network.loss(problem.loss)])
    losses = model.fit(
        problem.inputs,
        problem.targets,
        sample_weight=problem.row_weights[:, 0],
        batch_size=network.batch_size,
        epochs=network.epochs,
        shuffle=False,
        verbose=0,
    ).history["loss"]

    replicates = Replicates(range(copies), ROWS, ROWS)
    trained = train(network, problem, replicates, initial=initial, shuffle=False)
    np.testing.assert_allclose(trained.losses[-1], losses, rtol=1e-4)
    np.testing.assert_allclose(trained.outputs[-1], model(problem.inputs), rtol=2e-4, atol=2e-4)
    for ours, layer in zip(trained.weights, dense, strict=True):
        np.testing.assert_allclose(ours[-1], np.vstack(layer.get_weights()), atol=2e-5)
    return trained


def test_the_keras_cases_use_every_primitive():
    used = {node.name for text in KERAS for node in parse(text).nodes()}
    assert used >= set(PRIMITIVES)


@pytest.mark.parametrize("text", KERAS)
def test_each_primitive_trains_as_in_keras(text):
    network = Network((parse(text), parse("tanh")), (8, 8), epochs=4, patience=None)
    assert_matches_keras(network, make_problem(), [KERAS[text], "tanh", None])


@pytest.mark.parametrize(
    ("loss", "outputs", "widths", "copies", "options"),
    [
        (Loss.SOFTMAX, 3, (7,), 16, {"batch_size": 22}),
        (Loss.SOFTMAX, 19, (70, 33, 1), 1, {"batch_size": 9, "weight_decay": 0.5}),
        (Loss.ABSOLUTE, 1, (6,), 16, {}),
        (Loss.SQUARED, 2, (), 1, {"batch_size": 1}),
        (Loss.SQUARED, 1, (5, 9), 16, {"batch_size": 2, "anneal": True, "weight_decay": 0.5}),
        (Loss.LOGISTIC, 3, (17, 4), 9, {"batch_size": 100, "learning_rate": 0.01}),
    ],
)
def test_any_shape_loss_and_setting_trains_as_in_keras(loss, outputs, widths, copies, options):
    network = Network((parse("tanh"),) * len(widths), widths, epochs=4, patience=None, **options)
    problem = make_problem(loss, outputs, weighted=True)
    assert_matches_keras(network, problem, ["tanh"] * len(widths) + [None], copies)


def test_an_evolved_output_is_clipped_as_in_keras():
    network = Network((parse("tanh"),), (8,), parse("sin(x) + 0.3"), epochs=4, patience=None)
    assert_matches_keras(network, make_problem(), ["tanh", lambda x: ops.sin(x) + 0.3])


@pytest.mark.parametrize("copies", [1, 16])
def test_learned_constants_train_as_keras_weights(copies):
    class Wave(keras.Layer):
        def build(self, _):
            self.a, self.b = (
                self.add_weight(shape=(), initializer=keras.initializers.Constant(start))
                for start in (0.5, 2.0)
            )

        def call(self, x):
            return self.a * ops.sin(self.b * x)

    wave, text = Wave(), "learn(0.5) * sin(learn(2) * x)"
    network = Network((parse(text),), (21,), epochs=4, patience=None, learning_rate=0.01)
    trained = assert_matches_keras(network, make_problem(), [wave, None], copies)
    np.testing.assert_allclose(trained.learned[0][-1], wave.get_weights(), rtol=1e-4)
    assert abs(trained.learned[0][-1, 0] - 0.5) > 0.01


def test_early_stopping_follows_keras_s_rule():
    network = Network((parse("sin(5 * x)"),), (8,), learning_rate=0.5, epochs=200)
    trained = train(network, make_problem(), Replicates(range(16), ROWS, []))
    assert len(set(trained.epochs)) > 1
    for losses, epochs, steps in zip(trained.losses, trained.epochs, trained.steps, strict=True):
        model, stopper = keras.Sequential(), keras.callbacks.EarlyStopping("loss", patience=5)
        stopper.set_model(model)
        stopper.on_train_begin()
        for epoch in range(epochs):
            stopper.on_epoch_end(epoch, {"loss": losses[epoch]})
        assert (stopper.stopped_epoch, steps) == (epochs - 1, 6 * epochs)


def test_a_replicate_gives_the_same_bits_alone_or_beside_others():
    network = Network((parse("sin(learn(5) * x)"),) * 2, (8, 19), learning_rate=0.3)
    problem = make_problem(Loss.SOFTMAX, 3)
    rows = [np.roll(ROWS, seed)[:17] for seed in range(21)]
    together = train(network, problem, Replicates(range(21), rows, ROWS))
    for seed in (0, 7, 20):
        alone = train(network, problem, Replicates(seed, rows[seed], ROWS))
        np.testing.assert_array_equal(alone.outputs[0], together.outputs[seed])
    assert not np.array_equal(together.outputs[0], together.outputs[1])


def test_weights_start_glorot_uniform_and_forward_reuses_them():
    network, problem = Network((parse("relu"),), (400,), epochs=0), make_problem()
    trained = train(network, problem, Replicates(3, ROWS, ROWS))
    first, second = (layer[0] for layer in trained.weights)
    limit = (6 / 405) ** 0.5
    assert 0.99 * limit < abs(first).max() <= limit
    assert first[:-1].std() == pytest.approx(limit / 3**0.5, rel=0.05)
    assert not first[-1].any()
    expected = np.maximum(problem.inputs @ first[:-1], 0) @ second[:-1]
    np.testing.assert_allclose(forward(trained.member(0), problem.inputs), expected, 0, 1e-5)


def test_a_non_finite_loss_ends_training():
    network = Network((parse("log(x)"),), (8,))
    trained = train(network, make_problem(), Replicates(range(6), ROWS, ROWS))
    assert trained.failed.all()
    assert set(trained.epochs) == {1}
    healthy = replace(network, activations=(parse("relu"),))
    assert not train(healthy, make_problem(), Replicates(range(6), ROWS, ROWS)).failed.any()


@pytest.mark.parametrize("name", TABLE_V)
def test_the_paper_s_networks_run(name):
    *hidden, output = map(parse, TABLE_V[name])
    network = Network(tuple(hidden), (8,) * len(hidden), output)
    assert not train(network, make_problem(), Replicates(range(8), ROWS, ROWS)).failed.all()


def test_rows_outside_the_table_never_reach_the_kernel():
    with pytest.raises(InputError, match="row 22"):
        train(Network((), ()), make_problem(), Replicates(0, ROWS + 1, []))


def test_the_kernel_is_right_without_avx512(tmp_path):
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    tests = [
        __file__,
        ROOT / "tests/activations/test_elementary.py",
        "-k",
        "bits or series or Glorot",
    ]
    done = subprocess.run([sys.executable, "-m", "pytest", *tests], env=environment, text=True)
    assert done.returncode == 0

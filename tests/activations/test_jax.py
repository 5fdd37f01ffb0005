"""The search over a user's own JAX or Keras model."""

import os
import subprocess
import sys
from itertools import islice

import cloudpickle
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from deap_geaf.activations import JaxEvaluator, Settings, search
from deap_geaf.activations.trainers.feeds import shuffled
from deap_geaf.errors import InputError

SETTINGS = Settings(
    grammar="<f> ::= tanh(x) | sin(learn(1) * x) | sin(x) | log(x * x - 500)",
    screen=False, population=6, generations=1, finalists=1, learning_rates=0.03,
)  # fmt: skip
X = np.linspace(-1, 1, 40, dtype=np.float32)
DATA = X, np.sin(2.5 * X)


def init(key, functions):
    return {"height": 0.5, "spare": [jax.random.normal(key, (3,))]}


def predict(weights, functions, x):
    return weights["height"] * functions[0](x)


def loss(weights, functions, batch):
    return jnp.mean((predict(weights, functions, batch[0]) - batch[1]) ** 2)


def made(loss=loss, **options):
    usual = {"data": DATA, "validation": DATA, "settings": SETTINGS, "steps": 900}
    return JaxEvaluator(init, loss, predict=predict, **usual | options)


def test_a_search_compiles_once_learns_constants_and_gives_a_model_that_saves():
    traces = []

    def noted(*arguments):
        traces.append(None)
        return loss(*arguments)

    evaluator = made(noted, jobs=2)
    result = search(evaluator)
    assert len(traces) == 2  # to train, and to score
    assert result.logbook.counts["scored"] >= 4
    assert result.model.activations[0].startswith("sin(2.")
    np.testing.assert_allclose(result.model.predict(X), DATA[1], atol=0.02)
    result.model.save("model.npz")
    assert (evaluator.load("model.npz").predict(X) == result.model.predict(X)).all()
    assert result.model.parameters == 4
    delivered = loss(result.model.weights, result.model.functions, DATA)
    best = min(assessment.score for _, assessment in result.finalists)
    np.testing.assert_allclose(delivered, best, atol=1e-6)

    network = result.model.networks[0]
    on_a_worker = cloudpickle.loads(cloudpickle.dumps(evaluator.score))
    assert on_a_worker(network) == evaluator.score(network)
    assert evaluator.rungs[0].score(network).counts["training_steps"] == 90
    with pytest.raises(InputError, match="not finite"):
        evaluator.fit(["log(x * x - 500)"])


@pytest.mark.parametrize("form", ["list", "generator", "function"])
def test_batches_train_as_optax_would_by_hand(form):
    batches = [(X[part], DATA[1][part]) for part in (slice(0, 25), slice(25, 40))]
    given = {"list": batches, "generator": iter(batches), "function": lambda: iter(batches)}[form]
    optimiser, weights = optax.sgd(0.1, momentum=0.9), {"height": 0.5}
    settings = Settings(activations="tanh")
    evaluator = made(data=None, batches=given, optimiser=optimiser, settings=settings, steps=5)
    moments = optimiser.init(weights)
    for batch in (batches * 3)[:5]:
        moves, moments = optimiser.update(jax.grad(loss)(weights, [jnp.tanh], batch), moments)
        weights = optax.apply_updates(weights, moves)
    for _ in range(2):
        assert evaluator.fit(["tanh"]).weights["height"] == pytest.approx(
            float(weights["height"]), 1e-5
        )


def test_each_pass_over_the_data_has_every_row_once():
    batches = islice(shuffled({"x": np.arange(20)}, np.arange(10), 4, seed=0), 5)
    first, second = np.concatenate([batch["x"] for batch in batches]).reshape(2, 10).tolist()
    assert sorted(first) == sorted(second) == [*range(10)]
    assert first != second


def test_a_loss_with_derivatives_gets_no_kinks_by_default():
    def of_slopes(weights, functions, batch):
        return jax.grad(lambda x: predict(weights, functions, x))(0.0) ** 2

    assert "relu" in made(settings=None).settings.grammar
    assert "relu" not in made(of_slopes, settings=None).settings.grammar


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"validation": None}, "give validation"),
        ({"batches": [DATA]}, "not both"),
        ({"data": None, "batches": []}, "no batch"),
        ({"data": (X, X[:5]), "batch_size": 4}, "one length"),
        ({"optimiser": optax.sgd(1)}, "optimiser or learning_rates"),
        ({"settings": Settings(max_parameters=9)}, "our own networks"),
        ({"settings": Settings(widths=9)}, "our own networks"),
    ],
)
def test_what_cannot_run_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        made(**options)


KERAS_ON_JAX = """
import cloudpickle, keras, numpy as np
from deap_geaf.activations import KerasJaxEvaluator, Settings
from deap_geaf.activations.trainers.jax import _compiled

def build(functions):
    layers = keras.layers
    hidden = layers.Dense(4, functions[0], kernel_regularizer="l2")
    model = keras.Sequential([hidden, layers.BatchNormalization(momentum=0.5), layers.Dense(1)])
    model.compile(keras.optimizers.SGD(0.05, 0.9), "mse", metrics=["mae"])
    return model

X = np.random.default_rng(0).normal(size=(32, 2)).astype("f")
y, weights, settings = X[:, :1] ** 2, abs(X[:, 1]), Settings(activations="tanh")
evaluator = KerasJaxEvaluator(
    build, X, y, metric="mae", settings=settings, epochs=6, batch_size=32, sample_weight=weights
)
keras.utils.set_random_seed(0)
theirs = build(["tanh"])
theirs.fit(X, y, sample_weight=weights, epochs=6, verbose=0)
ours = evaluator.fit(["tanh"])
np.testing.assert_allclose(ours(X), theirs(X), atol=1e-4)
ours.save("plain.keras")
assert b"deap_geaf" not in open("plain.keras", "rb").read()
np.testing.assert_allclose(keras.saving.load_model("plain.keras")(X), ours(X))

network = evaluator.decode([0])
score = evaluator.score(network)
_compiled.cache_clear()
assert cloudpickle.loads(cloudpickle.dumps(evaluator.score))(network) == score
"""


def test_a_keras_model_trains_as_its_fit_would_and_saves_without_this_package():
    line, environment = [sys.executable, "-c", KERAS_ON_JAX], os.environ | {"KERAS_BACKEND": "jax"}
    done = subprocess.run(line, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr

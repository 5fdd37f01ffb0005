import jax
import keras
import numpy as np
import pytest
import tensorflow as tf

from deap_geaf.expressions import parse, to_jax, to_keras, to_numpy
from tests.activations.probe import native_value_and_slope
from tests.expressions.cases import EVERY_PRIMITIVE

# Kinks, zeros and both tails, among ordinary points.
X = np.array([0, 0.1, 1, 2, 3, -1, 1e-4, -1e-4, 30, -30, *np.linspace(-6.01, 6.02, 86)], "f")


def keras_value_and_slope(function, x):
    x = tf.constant(x)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return y.numpy(), tape.gradient(y, x, unconnected_gradients="zero").numpy()


@pytest.mark.parametrize("text", EVERY_PRIMITIVE)
def test_all_back_ends_agree_in_value_and_gradient(text):
    value = to_numpy(text)(X)
    assert value.dtype == np.float32
    inside = np.isfinite(value)
    results = [
        keras_value_and_slope(to_keras(text), X),
        (to_jax(text)(X), jax.grad(lambda x: to_jax(text)(x).sum())(X)),
        native_value_and_slope(parse(text), X),
    ]
    slope = results[0][1][inside]
    assert np.isfinite(slope).all()
    for other_value, other_slope in results:
        np.testing.assert_allclose(other_value, value, rtol=1e-5, atol=1e-7)
        np.testing.assert_allclose(np.array(other_slope)[inside], slope, rtol=2e-5, atol=2e-6)


@pytest.mark.parametrize(
    "name", ["relu", "elu", "selu", "swish", "gelu", "sigmoid", "softplus", "tanh"]
)
def test_named_activations_are_keras_s(name):
    options = {"approximate": True} if name == "gelu" else {}
    x = X[1:] if name == "selu" else X
    expected = keras_value_and_slope(lambda x: keras.activations.get(name)(x, **options), x)
    np.testing.assert_allclose(keras_value_and_slope(to_keras(name), x), expected, 1e-5, 1e-5)


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        ("1 / x", 0, np.inf),
        ("x / x", 0, np.nan),
        ("log(x)", 0, -np.inf),
        ("log(x)", -1, np.nan),
        ("sqrt(x)", -1, np.nan),
        ("pow(x, 0.1)", -1, np.nan),
        ("pow(x, 5)", -2, -32),
        ("pow(x, x)", 0, 1),
        ("max(1, log(x))", -1, np.nan),
        ("min(log(x), 1)", -1, np.nan),
    ],
)
def test_the_stated_values_outside_the_domains(text, x, expected):
    np.testing.assert_equal(to_numpy(text)(x), expected)
    np.testing.assert_allclose(native_value_and_slope(parse(text), [x])[0], expected, 1e-6)

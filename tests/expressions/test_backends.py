import jax
import jax.numpy as jnp
import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy import special

from deap_geaf.behaviors.network.interpreter import activate, primitives_of, schedule
from deap_geaf.expressions import PRIMITIVES, parse, to_jax, to_keras, to_numpy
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
        ("clip(log(x), 0, 1)", -1, np.nan),
        ("clip(x, 2, 1)", 0, 1),
        ("erf(log(x))", -1, np.nan),
        ("erf(log(x))", 0, -1),
    ],
)
def test_the_stated_values_outside_the_domains(text, x, expected):
    np.testing.assert_equal(to_numpy(text)(x), expected)
    np.testing.assert_allclose(native_value_and_slope(parse(text), [x])[0], expected, 1e-6)


ORACLES = {
    "erf(x)": jax.scipy.special.erf,
    "atan(x)": jnp.arctan,
    "sign(x)": jnp.sign,
    "clip(x, -1.5, 2.5)": lambda x: jnp.clip(x, -1.5, 2.5),
    "clip(0.3, x - 1, 2 * x)": lambda x: jnp.minimum(jnp.maximum(0.3, x - 1), 2 * x),
}


def jax_value_and_slope(function, x):
    return function(x), jax.grad(lambda x: function(x).sum())(x)


def test_values_and_slopes_are_jax_s_own_in_both_interpreters():
    x = np.array([*X, 0.5, -0.5, 6, 1e15, -1e15], "f")
    expressions = [parse(text) for text in ORACLES]
    rows = np.arange(len(expressions))
    plan = jax.device_put(
        schedule(expressions, rows, len(rows), len(x), primitives_of(expressions))
    )
    values, slopes = jax_value_and_slope(lambda z: activate(plan, z), np.tile(x, (len(rows), 1, 1)))
    for row, oracle in enumerate(ORACLES.values()):
        expected = jax_value_and_slope(oracle, x)
        np.testing.assert_allclose([values[row, 0], slopes[row, 0]], expected, 1e-6, 5e-7)
        native = native_value_and_slope(expressions[row], x)
        np.testing.assert_allclose(native, expected, 1e-6, 5e-7)


@pytest.mark.parametrize(("name", "oracle"), [("erf", special.erf), ("arctan", np.arctan)])
def test_the_series_hold_thirteen_digits_in_float64(name, oracle):
    x = np.concatenate([np.linspace(-7, 7, 20_001), np.geomspace(1e-300, 1e300), [np.inf]])
    np.testing.assert_allclose(to_numpy(name)(x), oracle(x), rtol=2e-13)


def test_the_table_cannot_change_behind_a_compiled_kernel():
    with pytest.raises(TypeError):
        PRIMITIVES["sin"] = PRIMITIVES["cos"]

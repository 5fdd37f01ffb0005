import numpy as np
import pytest
from scipy import special

from deap_geaf.expressions import parse
from tests.activations.probe import native_value_and_slope

MAGNITUDES = np.geomspace(1e-30, 1e30, 20_001)
EVERYWHERE = np.concatenate([MAGNITUDES, -MAGNITUDES, np.linspace(-9000, 9000, 50_001)])


@pytest.mark.parametrize(
    ("name", "oracle", "x"),
    [
        ("exp", np.exp, np.linspace(-87, 88.7, 50_001)),
        ("log", np.log, np.concatenate([MAGNITUDES, np.linspace(0.5, 2, 20_001)])),
        ("tanh", np.tanh, EVERYWHERE),
        ("elu", np.expm1, -MAGNITUDES),
        ("softplus", lambda x: np.logaddexp(0, x), np.linspace(-80, 80, 20_001)),
        ("sin", np.sin, EVERYWHERE),
        ("cos", np.cos, EVERYWHERE),
        ("erf", special.erf, EVERYWHERE),
        ("atan", np.arctan, EVERYWHERE),
    ],
)
def test_series_are_good_to_a_few_units_in_the_last_place(name, oracle, x):
    x = x.astype(np.float32)
    floor = 2e-10 if name in ("sin", "cos") else 0
    value, _ = native_value_and_slope(parse(name), x)
    np.testing.assert_allclose(value, oracle(x.astype(float)), rtol=5e-7, atol=floor)


@pytest.mark.parametrize("name", ["exp", "log", "sin", "cos", "tanh", "sqrt", "atan", "sign"])
def test_infinity_and_nan_pass_through(name):
    x = np.array([np.inf, -np.inf, np.nan, 0, 200, -200], np.float32)
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x)
    np.testing.assert_allclose(native_value_and_slope(parse(name), x)[0], expected, rtol=1e-6)

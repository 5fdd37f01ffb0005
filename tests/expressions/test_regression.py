import numpy as np
import pandas as pd
import pytest
from matplotlib.mathtext import MathTextParser

from deap_geaf.errors import InputError
from deap_geaf.expressions import calculate, fit_constants, parse, to_latex, to_numpy

a, b = np.random.default_rng(0).uniform(0.5, 2, (2, 60))
INPUTS = {"a": a, "b": b}


@pytest.mark.parametrize(
    ("text", "inputs", "expected"),
    [
        ("a / b - sin(a) ** 2", INPUTS, a / b - np.sin(a) ** 2),
        ("x[1] - x[ 0 ]", {"x[0]": a, "x[1]": b}, b - a),
        ("np.exp(x[:,0])", {"x[:, 0]": a}, np.exp(a)),
        ("max(max, e) * pi - x", {"x": a, "max": a, "e": b}, np.maximum(a, b) * np.pi - a),
        ("leaky_relu(-a)", pd.DataFrame({"a name": "text", "a": a}), -0.01 * a),
        ("learn(2) + 1", INPUTS, np.full(60, 3.0)),
        ("log(-a)", INPUTS, np.full(60, np.nan)),
    ],
)
def test_named_inputs_give_numpy_s_values(text, inputs, expected):
    np.testing.assert_allclose(calculate(text, inputs), expected, rtol=1e-12, strict=True)


def test_spellings_share_a_tree_which_knows_its_variables():
    tree = parse("b * a + 0 + c", ["a", "b", "c", "d"])
    assert tree == parse("c + a * b", ["c", "b", "a"])
    assert tree.variables == ["a", "b", "c"]


def test_linear_constants_are_those_of_least_squares():
    y = np.sin(3 * a) + b
    fitted = fit_constants("learn(1) * a + learn(1) * b + learn(0)", INPUTS, y)
    design = np.column_stack([a, b, np.ones(60)])
    best = design @ np.linalg.lstsq(design, y)[0]
    np.testing.assert_allclose(calculate(fitted.text, INPUTS), best, atol=1e-6)


def test_constants_inside_functions_are_recovered():
    fitted = fit_constants("learn(1) * exp(learn(0) * a) / b", INPUTS, 2.5 * np.exp(-0.7 * a) / b)
    constants = [node.value for node in fitted.nodes() if node.name == "constant"]
    np.testing.assert_allclose(constants, [2.5, -0.7], rtol=1e-6)


@pytest.mark.parametrize(
    ("text", "expected"), [("log(learn(-1) * a)", "log(-1 * a)"), ("a + b", "a + b")]
)
def test_where_nothing_can_be_fitted_the_starting_values_stay(text, expected):
    assert fit_constants(text, INPUTS, b).text == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: calculate("a + x", INPUTS), r"unknown name 'x' \(variables: a, b\)"),
        (lambda: calculate("a[len(b)]", INPUTS), "unknown name"),
        (lambda: calculate(parse("c", ["c"]), INPUTS), "the inputs lack c"),
        (lambda: calculate("a", np.ones((3, 2))), "columns by name"),
        (lambda: calculate("a + b", {"a": a, "b": b[:5]}), "b must be one column of 60 rows"),
        (lambda: calculate("a", {"a": ["low"]}), "a must hold numbers"),
        (lambda: fit_constants("learn(1)", INPUTS, a[:, None]), "y must be one column"),
        (lambda: fit_constants("learn(1)", INPUTS, a * np.nan), "y must be finite"),
        (lambda: to_numpy(parse("a", ["a"]))(b), "function of x alone"),
    ],
)
def test_inputs_that_do_not_fit_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_variables_in_latex():
    latex = to_latex(parse("a / x[:, 1] + petal_width", ["a", "x[:, 1]", "petal_width"]))
    assert latex == r"\frac{a}{x_{1}} + \mathrm{petal\_width}"
    assert MathTextParser("path").parse(f"${latex}$").width > 0

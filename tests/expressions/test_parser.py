import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser

from deap_geaf.expressions import ExpressionError, parse, to_latex, to_numpy
from tests.expressions.cases import EVERY_PRIMITIVE


@pytest.mark.parametrize(
    "spellings",
    [
        ("sin(x)+cos(x)", "(cos(x) + sin(x))", "tf.math.cos (tensor) + 1.0 * sin(x) - 0"),
        ("x-tanh(x)+exp(x)", "exp(x)-(tanh(x)-x)"),
        ("relu", "relu(x)", "maximum(x, 0)", "pow(max(x, 1 - 1), 1.0)"),
        ("1 - (x - 2)", "3 - x"),
        ("2 * sin(x) * 3", "0.5 * (12 * sin(x))"),
        ("x^2 ÷ 3", "x ** 2 / (1 + 2)", "pow(x, 2)/3"),
    ],
)
def test_spellings_of_one_function_share_a_tree(spellings):
    assert len(set(map(parse, spellings))) == 1


def test_nothing_is_cancelled_and_precedence_is_arithmetic():
    assert parse("log(x) - log(x)") != parse("0")
    assert to_numpy("1 + 2 * x - 6 / x / 3")(2.0) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sinh(x)", "unknown function 'sinh'"),
        ("y + 1", "unknown name 'y'"),
        ("max(x)", "max takes 2"),
        ("sin(x", "invalid syntax"),
        ("__import__('os').system('true')", "only numbers"),
        ("os.exp(x)", "unknown function"),
        ("x.real", "only numbers"),
        ("[x]", "only numbers"),
        ("1e39 * x", "too large"),
        ("1e30 * x * 1e30", "too large"),
        ("learn(x)", "learn takes a number"),
        ("x" + "+x" * 2000, "symbols|syntax"),
        ("selu(" * 30 + "x" + ")" * 30, "symbols"),
        ("(" * 3000 + "x" + ")" * 3000, "invalid syntax"),
    ],
    ids=lambda value: value[:20],
)
def test_other_text_is_refused(text, message):
    with pytest.raises(ExpressionError, match=message):
        parse(text)


texts = st.recursive(
    st.sampled_from(["x", "0.0", "1.0", "2.0", "0.1", "-3.0"]),
    lambda inner: (
        st.builds("({}{}{})".format, inner, st.sampled_from("+-*/"), inner)
        | st.builds("{}({})".format, st.sampled_from(["sin", "tanh", "-"]), inner)
    ),
    max_leaves=10,
)


@given(texts)
def test_the_canonical_tree_keeps_the_value_and_its_text_parses_back(text):
    x = np.array([-1.7, 0.3, 2.9])
    try:
        with np.errstate(all="raise"):
            expected = eval(text, {"x": x, "sin": np.sin, "tanh": np.tanh}) + 0 * x
    except ArithmeticError:
        return
    np.testing.assert_allclose(to_numpy(text)(x), expected, rtol=1e-6, atol=1e-9)
    assert parse(parse(text).text) == parse(text)


def test_latex():
    assert to_latex("(x + 1) * sin(x) ** 2") == (
        r"{\left(\sin\left(x\right)\right)}^{2} \cdot \left(x + 1\right)"
    )
    assert to_latex("atan(erf(x))") == r"\arctan\left(\operatorname{erf}\left(x\right)\right)"
    for text in EVERY_PRIMITIVE:
        assert MathTextParser("path").parse(f"${to_latex(text)}$").width > 0

"""Expressions as LaTeX."""

from deap_geaf.expressions.backends import Activation, as_expression
from deap_geaf.expressions.primitives import PRIMITIVES
from deap_geaf.expressions.tree import Expression


def to_latex(activation: Activation) -> str:
    r"""Math-mode LaTeX, with constants to four significant digits.

    >>> print(to_latex("x / (1 + exp(x))"))
    \frac{x}{e^{x} + 1}
    """
    node = as_expression(activation)
    if not node.arguments:
        return _variable(node.text) if node.uses_x else _number(node.value)
    parts = [to_latex(argument) for argument in node.arguments]
    latex = PRIMITIVES[node.name].latex or rf"\operatorname{{{node.name}}}"
    if "{}" not in latex:
        return latex + _bracket(", ".join(parts))
    for index in _loose_arguments(node, parts):
        parts[index] = _bracket(parts[index])
    return latex.format(*parts)


def _loose_arguments(node: Expression, parts: list[str]) -> list[int]:
    if node.name in ("pow", "square", "cube"):
        return [] if parts[0].replace(".", "").isalnum() else [0]
    if node.name not in ("add", "sub", "mul", "neg"):
        return []
    left = [0] if len(parts) == 2 and node.needs_brackets("left") else []
    regroups = node.needs_brackets("right") and node.arguments[-1].name != "div"
    return [*left, -1] if regroups or parts[-1].startswith("-") else left


def _variable(name: str) -> str:
    """``x[0]`` and ``x[:, 0]`` get a subscript, and a word is set upright."""
    word, _, index = name.replace("_", r"\_").removesuffix("]").partition("[")
    if len(word) > 1:
        word = rf"\mathrm{{{word}}}"
    return f"{word}_{{{index.removeprefix(':, ')}}}" if index else word


def _number(value: float) -> str:
    digits, _, exponent = f"{value:.4g}".partition("e")
    return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits


def _bracket(latex: str) -> str:
    return rf"\left({latex}\right)"

"""Text to tree. Only listed forms are accepted, and nothing is ever executed."""

import ast
import math
import warnings
from functools import lru_cache
from textwrap import shorten

from deap_geaf.errors import InputError
from deap_geaf.expressions.canonical import apply, representable
from deap_geaf.expressions.primitives import PRIMITIVES
from deap_geaf.expressions.tree import Expression, X, constant

MAX_NODES = 250
MAX_CHARACTERS = 10_000

#: Activations that are expressions of the primitives, by their usual names.
NAMED = {
    "identity": "x",
    "linear": "x",
    "leaky_relu": "max(x, 0.01 * x)",
    "selu": "1.0507009873554805 * (relu(x) + 1.6732632423543772 * elu(min(x, 0)))",
    "gauss": "exp(-square(x))",
    "gcu": "x * cos(x)",
    "dampened_sin": "sin(x) / (1 + 0.1 * abs(x))",
}

_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"}
_LEAVES = {"x": X, "tensor": X, "pi": constant(math.pi), "e": constant(math.e)}
_SYNONYMS = {"minimum": "min", "maximum": "max", "power": "pow", "silu": "swish", "arctan": "atan"}
_MODULES = {"np", "numpy", "math", "tf", "tf.math", "tf.nn"}
_TYPESET = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**"})


class ExpressionError(InputError):
    """Text that is not an expression of ``x``."""


@lru_cache(maxsize=2**15)
def parse(text: str) -> Expression:
    """The canonical tree of an expression, or of an activation's name such as ``"relu"``.

    >>> parse("sin(x) * 1.0 + maximum(x, 0.1)")
    parse('max(x, 0.1) + sin(x)')
    """
    try:
        return _build(_syntax_tree(text), X)
    except (ExpressionError, OverflowError) as error:
        raise ExpressionError(f"{error} in {shorten(repr(text), 120)}") from None


def _syntax_tree(text: str) -> ast.expr:
    if len(text) > MAX_CHARACTERS:
        raise ExpressionError(f"more than {MAX_CHARACTERS} characters")
    source = " ".join(text.translate(_TYPESET).split())
    if source.isidentifier() and source not in _LEAVES:
        source += "(x)"
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ExpressionError("invalid syntax") from None
    if len(source) > MAX_NODES and sum(isinstance(n, ast.expr) for n in ast.walk(tree)) > MAX_NODES:
        raise ExpressionError(f"more than {MAX_NODES} symbols")
    return tree


def _build(node: ast.expr, x: Expression) -> Expression:
    match node:
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            return constant(representable(number))
        case ast.Name(name):
            if name not in _LEAVES:
                raise ExpressionError(f"unknown name {name!r} (the variable is x)")
            return x if _LEAVES[name] is X else _LEAVES[name]
        case ast.UnaryOp(ast.UAdd(), operand):
            return _build(operand, x)
        case ast.UnaryOp(ast.USub(), operand):
            return apply("neg", _build(operand, x))
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return _bounded(apply(_OPERATORS[type(operator)], _build(left, x), _build(right, x)))
        case ast.Call(ast.Name() | ast.Attribute() as function, arguments, []):
            return _bounded(_call(ast.unparse(function), [_build(a, x) for a in arguments]))
    raise ExpressionError("only numbers, x, + - * / ** and functions are allowed")


def _call(spelling: str, arguments: list[Expression]) -> Expression:
    module, _, name = spelling.rpartition(".")
    name = _SYNONYMS.get(name, name) if not module or module in _MODULES else spelling
    if name not in (*PRIMITIVES, *NAMED, "learn"):
        known = ", ".join(sorted({*PRIMITIVES, *NAMED} - {"add", "sub", "mul", "div", "neg"}))
        raise ExpressionError(f"unknown function {spelling!r} (known: {known})")
    arity = PRIMITIVES[name].arity if name in PRIMITIVES else 1
    if len(arguments) != arity:
        raise ExpressionError(f"{name} takes {arity} argument(s), not {len(arguments)},")
    if name in NAMED:
        return _build(_syntax_tree(NAMED[name]), arguments[0])
    if name == "learn":
        if arguments[0].name != "constant":
            raise ExpressionError("learn takes a number, its starting value,")
        return Expression("learn", value=arguments[0].value)
    return apply(name, *arguments)


def _bounded(expression: Expression) -> Expression:
    """Named activations repeat their argument, so a tree can outgrow its text."""
    if len(expression.text) > MAX_NODES and expression.size > MAX_NODES:
        raise ExpressionError(f"more than {MAX_NODES} symbols")
    return expression

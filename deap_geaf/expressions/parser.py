"""Text to tree. Only listed forms are accepted, and nothing is ever executed."""

import ast
import math
import warnings
from collections.abc import Iterable, Mapping
from functools import lru_cache
from textwrap import shorten
from typing import NamedTuple

from deap_geaf.errors import InputError
from deap_geaf.expressions.canonical import apply, representable
from deap_geaf.expressions.definitions import COMPOSITES, DEFINED, Definition, Definitions
from deap_geaf.expressions.primitives import PRIMITIVES
from deap_geaf.expressions.tree import Expression, constant, variable

MAX_NODES = 250
MAX_CHARACTERS = 10_000

_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"}
_CONSTANTS = {"pi": constant(math.pi), "e": constant(math.e)}
_SYNONYMS = {"minimum": "min", "maximum": "max", "power": "pow", "silu": "swish", "arctan": "atan"}
_MODULES = {"np", "numpy", "math", "tf", "tf.math", "tf.nn"}
_TYPESET = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**"})

#: The names that a definition cannot take.
RESERVED = {"x", "tensor", "learn", *_CONSTANTS, *_SYNONYMS, *PRIMITIVES}
RESERVED |= {composite.name for composite in COMPOSITES}


class ExpressionError(InputError):
    """Text that is not an expression of its variables."""


class _Scope(NamedTuple):
    """What names mean at one place, and which definitions are being written out there."""

    variables: Mapping[str, Expression]
    functions: Mapping[str, Definition]
    inside: tuple[str, ...] = ()


def parse(
    text: str, variables: Iterable[str] = ("x",), *, definitions: Definitions = DEFINED
) -> Expression:
    """The canonical tree of an expression, or of an activation's name such as ``"relu"``.

    ``variables`` are the inputs that it may use: names such as ``age``, or ``x[0]``.

    >>> parse("sin(x) * 1.0 + maximum(x, 0.1)")
    parse('max(x, 0.1) + sin(x)')
    """
    return parse_with(text, tuple(variables), definitions.entries)


@lru_cache(maxsize=2**15)
def parse_with(
    text: str, variables: tuple[str, ...], definitions: tuple[Definition, ...]
) -> Expression:
    """``parse``, as a function of its arguments alone, which makes it safe to cache."""
    scope = _Scope(
        {name: variable(name) for name in map(str, variables)},
        {definition.name: definition for definition in (*COMPOSITES, *definitions)},
    )
    try:
        return _read(text, scope)
    except (ExpressionError, OverflowError) as error:
        raise ExpressionError(f"{error} in {shorten(repr(text), 120)}") from None


def _read(text: str, scope: _Scope) -> Expression:
    tree = _syntax_tree(text)
    if isinstance(tree, ast.Name) and "x" in scope.variables and _leaf(tree.id, scope) is None:
        return _bounded(_call(tree.id, [scope.variables["x"]], scope))
    return _build(tree, scope)


def _syntax_tree(text: str) -> ast.expr:
    if len(text) > MAX_CHARACTERS:
        raise ExpressionError(f"more than {MAX_CHARACTERS} characters")
    source = " ".join(text.translate(_TYPESET).split())
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
    except SyntaxError, ValueError, RecursionError, MemoryError:
        raise ExpressionError("invalid syntax") from None
    if len(source) > MAX_NODES and sum(isinstance(n, ast.expr) for n in ast.walk(tree)) > MAX_NODES:
        raise ExpressionError(f"more than {MAX_NODES} symbols")
    return tree


def _build(node: ast.expr, scope: _Scope) -> Expression:
    match node:
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            return constant(representable(number))
        case ast.Name() | ast.Subscript():
            if leaf := _leaf(name := _name_of(node), scope):
                return leaf
            known = shorten(", ".join(scope.variables), 120)
            raise ExpressionError(f"unknown name {name!r} (variables: {known})")
        case ast.UnaryOp(ast.UAdd(), operand):
            return _build(operand, scope)
        case ast.UnaryOp(ast.USub(), operand):
            return apply("neg", _build(operand, scope))
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            operands = _build(left, scope), _build(right, scope)
            return _bounded(apply(_OPERATORS[type(operator)], *operands))
        case ast.Call(ast.Name() | ast.Attribute() as function, arguments, []):
            built = [_build(argument, scope) for argument in arguments]
            return _bounded(_call(_name_of(function), built, scope))
    raise ExpressionError("only numbers, variables, + - * / ** and functions are allowed")


def _name_of(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else ast.unparse(node)


def _leaf(name: str, scope: _Scope) -> Expression | None:
    if name in scope.variables:
        return scope.variables[name]
    if name == "tensor":  # the GEAF paper's word for x
        return scope.variables.get("x")
    return _CONSTANTS.get(name)


def _call(spelling: str, arguments: list[Expression], scope: _Scope) -> Expression:
    module, _, name = spelling.rpartition(".")
    name = _SYNONYMS.get(name, name) if not module or module in _MODULES else spelling
    if name in PRIMITIVES:
        _check_arity(name, PRIMITIVES[name].arity, arguments)
        return apply(name, *arguments)
    if name in scope.functions:
        return _write_out(scope.functions[name], arguments, scope)
    if name == "learn":
        _check_arity(name, 1, arguments)
        if arguments[0].name != "constant":
            raise ExpressionError("learn takes a number, its starting value,")
        return Expression("learn", value=arguments[0].value)
    known = sorted({*PRIMITIVES, *scope.functions} - {"add", "sub", "mul", "div", "neg"})
    raise ExpressionError(f"unknown function {spelling!r} (known: {', '.join(known)})")


def _write_out(definition: Definition, arguments: list[Expression], scope: _Scope) -> Expression:
    name, body, parameters = definition
    if name in scope.inside:
        raise ExpressionError(f"{name} uses itself")
    _check_arity(name, 1 + len(parameters), arguments)
    variables = dict(zip(("x", *parameters), arguments, strict=True))
    return _read(body, _Scope(variables, scope.functions, (*scope.inside, name)))


def _check_arity(name: str, arity: int, arguments: list[Expression]) -> None:
    if len(arguments) != arity:
        raise ExpressionError(f"{name} takes {arity} argument(s), not {len(arguments)},")


def _bounded(expression: Expression) -> Expression:
    """Definitions repeat their arguments, so a tree can outgrow its text."""
    if expression.size > MAX_NODES:
        raise ExpressionError(f"more than {MAX_NODES} symbols")
    return expression

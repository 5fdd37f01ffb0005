"""One tree for the many ways to write a function, so that it is trained once."""

import math
from collections.abc import Iterator
from functools import lru_cache, reduce

import numpy as np

from deap_geaf.expressions.primitives import PRIMITIVES
from deap_geaf.expressions.tree import Expression, constant

LARGEST_CONSTANT = float(np.finfo(np.float32).max)

_ZERO, _ONE = constant(0), constant(1)


@lru_cache(maxsize=2**15)  # a population shares most of its subtrees
def apply(name: str, *arguments: Expression) -> Expression:
    """Apply a primitive to canonical trees, and keep the result canonical.

    Constants are folded, neutral elements dropped, and sums and products sorted. Nothing is
    cancelled, since ``log(x) - log(x)`` is not zero everywhere.
    """
    node = Expression(name, arguments)
    if all(argument.name == "constant" for argument in arguments):
        with np.errstate(all="ignore"):
            value = PRIMITIVES[name].function(np, *(np.float64(a.value) for a in arguments))
        if abs(value) <= LARGEST_CONSTANT:
            return constant(value)
    if name in ("add", "sub", "neg"):
        return _sum(node)
    if name == "mul":
        return _product(node)
    if name in ("div", "pow") and arguments[1] == _ONE:
        return arguments[0]
    if name == "max" and arguments[1] == _ZERO:
        return Expression("relu", arguments[:1])
    return node


def _sum(node: Expression) -> Expression:
    signed = list(_terms(node, False))
    numbers = [-t.value if minus else t.value for minus, t in signed if t.name == "constant"]
    terms = [(minus, term) for minus, term in signed if term.name != "constant"]
    if number := representable(math.fsum(numbers)):
        terms.append((number < 0, constant(abs(number))))
    if not terms:
        return _ZERO
    (negative, total), *rest = sorted(terms, key=lambda t: (t[0], not t[1].uses_x, t[1].text))
    if negative:
        total = constant(-total.value) if total.name == "constant" else Expression("neg", (total,))
    for negative, term in rest:
        total = Expression("sub" if negative else "add", (total, term))
    return total


def _terms(node: Expression, negative: bool) -> Iterator[tuple[bool, Expression]]:
    if node.name in ("add", "sub", "neg"):
        *first, last = node.arguments
        for argument in first:
            yield from _terms(argument, negative)
        yield from _terms(last, negative if node.name == "add" else not negative)
    else:
        yield negative, node


def _product(node: Expression) -> Expression:
    every = list(_factors(node))
    number = representable(math.prod(f.value for f in every if f.name == "constant"))
    factors = [f for f in every if f.name != "constant"]
    if number != 1:
        factors.append(constant(number))
    factors.sort(key=lambda f: (f.uses_x, bool(f.arguments), f.text))
    return reduce(lambda left, right: Expression("mul", (left, right)), factors)


def _factors(node: Expression) -> Iterator[Expression]:
    if node.name == "mul":
        for argument in node.arguments:
            yield from _factors(argument)
    else:
        yield node


def representable(number: float) -> float:
    """Raise ``OverflowError`` for a number that float32 cannot hold."""
    if abs(number) > LARGEST_CONSTANT:
        raise OverflowError("a number too large for float32")
    return number

"""The one table of primitives.

Each is written once against ``xp``, a NumPy-like namespace: NumPy, ``jax.numpy``, ``keras.ops``
or the native trainer's dual numbers. Libraries disagree on the gradient at a kink, so kinks are
spelled out with ``where``.

Nothing is protected: outside its domain a primitive gives NaN or infinity, as in IEEE 754.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple


class Primitive(NamedTuple):
    """``function(xp, *arguments)`` and how many arguments it takes."""

    arity: int
    function: Callable[..., Any]


def _minimum(xp: Any, a: Any, b: Any) -> Any:
    return xp.where(xp.logical_or(a < b, xp.isnan(a)), a, b)


def _maximum(xp: Any, a: Any, b: Any) -> Any:
    return xp.where(xp.logical_or(a > b, xp.isnan(a)), a, b)


def _power(xp: Any, base: Any, exponent: Any) -> Any:
    # The inner `where` keeps the infinite slope at zero out of the gradient.
    zero, one = xp.equal(base, 0.0), xp.ones_like(base)
    at_zero = xp.where(exponent > 0.0, 0.0, xp.where(exponent < 0.0, math.inf, one))
    return xp.where(zero, at_zero, xp.power(xp.where(zero, one, base), exponent))


def _sqrt(xp: Any, a: Any) -> Any:
    zero = xp.equal(a, 0.0)
    return xp.where(zero, 0.0, xp.sqrt(xp.where(zero, 1.0, a)))


def _relu(xp: Any, a: Any) -> Any:
    return xp.where(a <= 0.0, 0.0, a)


def _decay(xp: Any, a: Any) -> Any:
    """exp(-|a|), which cannot overflow."""
    return xp.exp(xp.where(a > 0.0, -a, a))


def _sigmoid(xp: Any, a: Any) -> Any:
    decay = _decay(xp, a)
    return xp.where(a > 0.0, 1.0, decay) / (decay + 1.0)


def _softplus(xp: Any, a: Any) -> Any:
    return _relu(xp, a) + xp.log1p(_decay(xp, a))


def _elu(xp: Any, a: Any) -> Any:
    return xp.where(a > 0.0, a, xp.expm1(xp.where(a > 0.0, 0.0, a)))


def _gelu(xp: Any, a: Any) -> Any:
    # The tanh form, as 1 + tanh(z) = 2 sigmoid(2z): NumPy and TFLite have no erf.
    return a * _sigmoid(xp, a * (a * a * 0.044715 + 1.0) * 1.5957691216057308)


PRIMITIVES: dict[str, Primitive] = {
    "add": Primitive(2, lambda xp, a, b: a + b),
    "sub": Primitive(2, lambda xp, a, b: a - b),
    "mul": Primitive(2, lambda xp, a, b: a * b),
    "div": Primitive(2, lambda xp, a, b: a / b),
    "neg": Primitive(1, lambda xp, a: -a),
    "min": Primitive(2, _minimum),
    "max": Primitive(2, _maximum),
    "pow": Primitive(2, _power),
    "square": Primitive(1, lambda xp, a: a * a),
    "cube": Primitive(1, lambda xp, a: a * a * a),
    "sqrt": Primitive(1, _sqrt),
    "abs": Primitive(1, lambda xp, a: a * xp.sign(a)),
    "exp": Primitive(1, lambda xp, a: xp.exp(a)),
    "log": Primitive(1, lambda xp, a: xp.log(a)),
    "sin": Primitive(1, lambda xp, a: xp.sin(a)),
    "cos": Primitive(1, lambda xp, a: xp.cos(a)),
    "tan": Primitive(1, lambda xp, a: xp.sin(a) / xp.cos(a)),  # TFLite has no tan
    "tanh": Primitive(1, lambda xp, a: xp.tanh(a)),
    "sigmoid": Primitive(1, _sigmoid),
    "softplus": Primitive(1, _softplus),
    "relu": Primitive(1, _relu),
    "elu": Primitive(1, _elu),
    "swish": Primitive(1, lambda xp, a: a * _sigmoid(xp, a)),
    "gelu": Primitive(1, _gelu),
}


def run_postfix(instructions: Iterable[tuple[str, float]], xp: Any, x: Any) -> Any:
    """Run a stack machine on arrays. A name that is neither ``x`` nor a primitive is a number."""
    stack: list[Any] = []
    for name, value in instructions:
        if name in PRIMITIVES:
            arity, function = PRIMITIVES[name]
            stack[-arity:] = [function(xp, *stack[-arity:])]
        else:
            stack.append(x if name == "x" else xp.full_like(x, value))
    return stack[0]

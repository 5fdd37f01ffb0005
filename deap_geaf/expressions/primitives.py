"""The one table of primitives.

Each is written once against ``xp``, a NumPy-like namespace: NumPy, ``jax.numpy``, ``keras.ops``
or the native trainer's dual numbers. Libraries disagree on the gradient at a kink, so kinks are
spelled out with ``where``.

``erf`` and ``atan`` are series, since NumPy or TFLite lack them.

Nothing is protected: outside its domain a primitive gives NaN or infinity, as in IEEE 754.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple


class Primitive(NamedTuple):
    """``function(xp, *arguments)``, how many arguments it takes (up to three), and its LaTeX.

    ``latex`` is a template with ``{}`` for each argument, or a command such as ``\\sin``. Without
    it, the primitive's name is set as an operator.
    """

    arity: int
    function: Callable[..., Any]
    latex: str = ""


_ATAN_SERIES = [(-1) ** n / (2 * n + 1) for n in range(9)]
_ERF_SERIES = [2 / math.pi**0.5 * (-1) ** n / math.factorial(n) / (2 * n + 1) for n in range(10)]
# exp(a²) erfc(a) in powers of (a - 2) / (a + 2), interpolated at Chebyshev points for a in 0.5..6.
_ERF_TAIL = (
    0.2553956763104704, -0.4271858474145683, 0.24165819424979934, -0.07897858090909425,
    0.0037328922299139098, 0.0069974574970478, -0.000847144479902092, -0.000981911483243674,
    4.362023980616886e-05, 0.00017389862658023702, 2.6890021966383765e-05,
    -2.611873560406674e-05, -1.1430567410164044e-05,
)  # fmt: skip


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
    # The tanh form, as 1 + tanh(z) = 2 sigmoid(2z).
    return a * _sigmoid(xp, a * (a * a * 0.044715 + 1.0) * 1.5957691216057308)


def _polynomial(a: Any, coefficients: Sequence[float]) -> Any:
    total = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = a * total + coefficient
    return total


def _erf(xp: Any, a: Any) -> Any:
    size = a * xp.sign(a)
    is_small = size < 0.5
    small, large = xp.where(is_small, a, 0.0), xp.where(size > 6.0, 6.0, size)
    tail = xp.exp(-large * large) * _polynomial((large - 2.0) / (large + 2.0), _ERF_TAIL)
    near_zero = small * _polynomial(small * small, _ERF_SERIES)
    return xp.where(is_small, near_zero, xp.sign(a) * (1.0 - tail))


def _atan(xp: Any, a: Any) -> Any:
    is_steep = a * xp.sign(a) > 1.0
    tangent = xp.where(is_steep, 1.0 / xp.where(is_steep, a, 1.0), a)
    for _ in range(2):  # each halves the angle, which shortens the series
        tangent = tangent / (xp.sqrt(tangent * tangent + 1.0) + 1.0)
    angle = 4.0 * tangent * _polynomial(tangent * tangent, _ATAN_SERIES)
    return xp.where(is_steep, xp.sign(a) * (math.pi / 2) - angle, angle)


_PRIMITIVES = {
    "add": Primitive(2, lambda xp, a, b: a + b, "{} + {}"),
    "sub": Primitive(2, lambda xp, a, b: a - b, "{} - {}"),
    "mul": Primitive(2, lambda xp, a, b: a * b, r"{} \cdot {}"),
    "div": Primitive(2, lambda xp, a, b: a / b, r"\frac{{{}}}{{{}}}"),
    "neg": Primitive(1, lambda xp, a: -a, "-{}"),
    "min": Primitive(2, _minimum, r"\min"),
    "max": Primitive(2, _maximum, r"\max"),
    "pow": Primitive(2, _power, "{{{}}}^{{{}}}"),
    "square": Primitive(1, lambda xp, a: a * a, "{{{}}}^{{2}}"),
    "cube": Primitive(1, lambda xp, a: a * a * a, "{{{}}}^{{3}}"),
    "sqrt": Primitive(1, _sqrt, r"\sqrt{{{}}}"),
    "abs": Primitive(1, lambda xp, a: a * xp.sign(a), r"\left|{}\right|"),
    "exp": Primitive(1, lambda xp, a: xp.exp(a), "e^{{{}}}"),
    "log": Primitive(1, lambda xp, a: xp.log(a), r"\log"),
    "sin": Primitive(1, lambda xp, a: xp.sin(a), r"\sin"),
    "cos": Primitive(1, lambda xp, a: xp.cos(a), r"\cos"),
    "tan": Primitive(1, lambda xp, a: xp.sin(a) / xp.cos(a), r"\tan"),  # TFLite has no tan
    "tanh": Primitive(1, lambda xp, a: xp.tanh(a), r"\tanh"),
    "sigmoid": Primitive(1, _sigmoid),
    "softplus": Primitive(1, _softplus),
    "relu": Primitive(1, _relu),
    "elu": Primitive(1, _elu),
    "swish": Primitive(1, lambda xp, a: a * _sigmoid(xp, a)),
    "gelu": Primitive(1, _gelu),
    "erf": Primitive(1, _erf),
    "atan": Primitive(1, _atan, r"\arctan"),
    "sign": Primitive(1, lambda xp, a: xp.where(xp.isnan(a), a, xp.sign(a))),
    "clip": Primitive(3, lambda xp, a, low, high: _minimum(xp, _maximum(xp, a, low), high)),
}

#: Read-only, because a cached kernel could not notice a change made at run time.
PRIMITIVES: Mapping[str, Primitive] = MappingProxyType(_PRIMITIVES)


def run_postfix(instructions: Iterable[tuple[str, float]], xp: Any, x: Any) -> Any:
    """Run a stack machine on arrays. A name that is neither ``x`` nor a primitive is a number."""
    stack: list[Any] = []
    for name, value in instructions:
        if name in PRIMITIVES:
            arity, function, _ = PRIMITIVES[name]
            stack[-arity:] = [function(xp, *stack[-arity:])]
        else:
            stack.append(x if name == "x" else xp.full_like(x, value))
    return stack[0]

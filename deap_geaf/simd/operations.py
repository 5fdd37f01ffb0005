"""JAX's elementwise primitives on vectors, with XLA's results where LLVM's are undefined."""

import math
import operator
from collections.abc import Callable, Mapping
from functools import partial, reduce

import numpy as np
from llvmlite import ir

from deap_geaf.simd import elementary
from deap_geaf.simd.vectors import (
    FLOATS,
    INTEGERS,
    LANES,
    Value,
    Variable,
    fma,
    llvm,
    splat,
    when,
    where,
)

MASKS = ir.VectorType(ir.IntType(1), LANES)
#: The vector that holds each kind of number, by NumPy's letter for the kind.
VECTORS = {"f": FLOATS, "i": INTEGERS, "u": INTEGERS, "b": MASKS}

_SIGN_BIT = -(2**31)

Operation = Callable[..., Value]


def constant(number: np.generic) -> Value:
    """The number in every lane."""
    if number.dtype.kind == "f":
        return splat(float(number))
    return Value(VECTORS[number.dtype.kind](int(number.astype(np.int32))))


def convert(x: Value, source: str, target: str) -> Value:
    """From one kind of number to another. Floats saturate, and NaN becomes 0."""
    if VECTORS[source] == VECTORS[target]:
        return x
    if target == "b":
        return x.differs(0)
    if target == "f":
        return x.cast("sitofp" if source == "i" else "uitofp", FLOATS)
    if source == "b":
        return x.cast("zext", INTEGERS)
    limits = np.iinfo(f"{target}4")
    low, high = (constant(limits.dtype.type(limit)) for limit in (limits.min, limits.max))
    inside = x.cast("fptosi" if target == "i" else "fptoui", INTEGERS)
    bounded = where(x <= float(limits.min), low, where(x >= limits.max + 1.0, high, inside))
    return where(x.differs(x), low.like(0), bounded)


def _sign(x: Value) -> Value:
    return where(x > 0, x.like(1), where(x < 0, x.like(-1), x))


def _integer_power(x: Value, y: int) -> Value:
    power = reduce(operator.mul, [x] * abs(y) or [x.like(1)])
    return 1.0 / power if y < 0 else power


def _power(base: Value, exponent: Value) -> Value:
    return llvm("pow", base, exponent if exponent.is_float else convert(exponent, "i", "f"))


def _remainder(a: Value, b: Value) -> Value:
    """The C library's takes one float at a time, so it is only for a quotient rounded wrongly."""
    rest = Variable(fma(-llvm("trunc", a / b), b, a))
    size = rest.value * _sign(a)
    is_wrong = ((size >= 0) & (size < llvm("fabs", b))) ^ -1
    with when(is_wrong.any(), likely=False):
        rest.value = where(is_wrong, a.combine("frem", b), rest.value)
    return rest.value


def _divide(instruction: str, a: Value, b: Value) -> Value:
    """A processor traps on a division by 0, and on the lowest integer divided by -1."""
    is_negation = b.equals(-1) & (instruction == "sdiv")
    quotient = a.combine(instruction, where(b.equals(0) | is_negation, b.like(1), b))
    return where(b.equals(0), a.like(-1), where(is_negation, 0 - a, quotient))


def _shift(instruction: str, a: Value, b: Value) -> Value:
    beyond = a >> 31 if instruction == "ashr" else a.like(0)
    return where((b & ~31).equals(0), a.combine(instruction, b & 31), beyond)


def _ordered(key: Callable[[Value], Value]) -> dict[str, Operation]:
    """All that depends on the order of numbers, which is the signed order of their ``key``."""

    def larger(a: Value, b: Value) -> Value:
        return where((key(a) > key(b)) | a.differs(a), a, b)

    def smaller(a: Value, b: Value) -> Value:
        return where((key(a) < key(b)) | a.differs(a), a, b)

    return {
        "eq": Value.equals,
        "ne": Value.differs,
        "lt": lambda a, b: key(a) < key(b),
        "le": lambda a, b: key(a) <= key(b),
        "gt": lambda a, b: key(a) > key(b),
        "ge": lambda a, b: key(a) >= key(b),
        "max": larger,
        "min": smaller,
        "clamp": lambda low, x, high: smaller(larger(x, low), high),
    }


def _whole(division: str) -> dict[str, Operation]:
    return {
        **_ARITHMETIC,
        **_LOGIC,
        "neg": lambda x: 0 - x,
        "div": partial(_divide, division),
        "rem": lambda a, b: a - b * _divide(division, a, b),
        "shift_left": partial(_shift, "shl"),
        "shift_right_logical": partial(_shift, "lshr"),
        "shift_right_arithmetic": partial(_shift, "ashr"),
    }


_ARITHMETIC: dict[str, Operation] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "square": lambda x: x * x,
    "integer_pow": _integer_power,
}
_LOGIC: dict[str, Operation] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": lambda x: x ^ -1,
}
_LLVM_HAS = ("floor", "ceil", "sqrt", "asin", "acos", "atan", "atan2", "sinh", "cosh")
_SERIES = ("exp", "log", "tanh", "erf_inv")
_REAL: dict[str, Operation] = {
    **_ARITHMETIC,
    **{name: partial(llvm, name) for name in _LLVM_HAS},
    **{name: getattr(elementary, name) for name in _SERIES},
    "neg": operator.neg,
    "div": operator.truediv,
    "rem": _remainder,
    "pow": _power,
    "abs": partial(llvm, "fabs"),
    "sign": _sign,
    "round": lambda x, rounding_method: llvm("roundeven" if rounding_method else "round", x),
    "is_finite": lambda x: llvm("fabs", x) < math.inf,
    "expm1": lambda x: where(x > 80.0, elementary.exp(x), elementary.expm1(x)),
    "log1p": lambda x: where((x > -0.5) & (x < 1.0), elementary.log1p(x), elementary.log(x + 1.0)),
    "rsqrt": lambda x: 1.0 / llvm("sqrt", x),
    "logistic": lambda x: 1.0 / (elementary.exp(-x) + 1.0),
    "sin": lambda x: elementary.sincos(x)[0],
    "cos": lambda x: elementary.sincos(x)[1],
    "tan": lambda x: operator.truediv(*elementary.sincos(x)),
}
_SIGNED: dict[str, Operation] = {"abs": lambda x: where(x < 0, 0 - x, x), "sign": _sign}

#: By the kind of a primitive's first operand, and then by its name.
OPERATIONS: Mapping[str, Mapping[str, Operation]] = {
    "f": _ordered(lambda x: x) | _REAL,
    "i": _ordered(lambda x: x) | _whole("sdiv") | _SIGNED,
    "u": _ordered(lambda x: x ^ _SIGN_BIT) | _whole("udiv"),
    "b": _ordered(lambda x: x.cast("zext", INTEGERS)) | _LOGIC,
}
#: The parameters of those primitives that change their results.
PARAMETERS = ("y", "rounding_method")

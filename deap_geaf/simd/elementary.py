"""exp, log, sin and their kin on vectors, to a few units in float32's last place.

The C library's versions take one float at a time. These reduce the argument to a small range and
sum a Taylor series there.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from deap_geaf.simd.vectors import (
    FLOATS,
    INTEGERS,
    Value,
    Variable,
    fma,
    llvm,
    splat,
    when,
    where,
)

# Adding this rounds a float to a whole number, which then stands in the low bits.
_ROUNDER = 1.5 * 2**23
# Constants in parts whose products with a whole number are exact, with or without FMA.
_LN2_PARTS = (355 / 512, math.log(2) - 355 / 512)
_HALF_PI_PARTS = (201 / 128, 2029 / 2**22, math.pi / 2 - 201 / 128 - 2029 / 2**22)
_LARGEST_REDUCIBLE_ANGLE = 8192.0
_DEEPEST = 4.0  # just past the depth of the last float below 1


def _series(x: Value, coefficients: Sequence[float]) -> Value:
    total = splat(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = fma(total, x, coefficient)
    return total


def _reduce(x: Value, period: Sequence[float]) -> tuple[Value, Value]:
    """Whole periods in ``x``, as integers, and the remainder."""
    rounded = fma(x, 1 / sum(period), _ROUNDER)
    for part in period:
        x = fma(rounded - _ROUNDER, -part, x)
    return _bits(rounded) - _bits(splat(_ROUNDER)), x


def _bits(x: Value) -> Value:
    return x.cast("bitcast", INTEGERS)


def _floats(bits: Value) -> Value:
    return bits.cast("bitcast", FLOATS)


def _exp_parts(x: Value, low: float, high: float) -> tuple[Value, Value]:
    """``k`` and ``p`` such that exp(x) = 2**k * (1 + p), with x clipped to low..high."""
    k, r = _reduce(where(x < low, low, where(x > high, high, x)), _LN2_PARTS)
    return k, fma(r * r, _series(r, [1 / math.factorial(n) for n in range(2, 8)]), r)


def _power_of_two(k: Value) -> Value:
    return _floats((k + 127) << 23)


def exp(x: Value) -> Value:
    k, p = _exp_parts(x, -104.0, 89.0)
    half = k >> 1  # two factors reach infinity and zero, which one exponent field cannot
    return (p + 1.0) * _power_of_two(half) * _power_of_two(k - half)


def expm1(x: Value) -> Value:
    """Exact near zero. Arguments above 88 count as 88."""
    k, p = _exp_parts(x, -87.0, 88.0)
    scale = _power_of_two(k)
    return fma(scale, p, scale - 1.0)


def tanh(x: Value) -> Value:
    grown = expm1(x + x)
    return where(x > 10.0, 1.0, grown / (grown + 2.0))


def log(x: Value) -> Value:
    exponent = (_bits(x) - _bits(splat(math.sqrt(0.5)))) >> 23
    mantissa = _floats(_bits(x) - (exponent << 23))
    s = (mantissa - 1.0) / (mantissa + 1.0)
    atanh = s * _series(s * s, [2 / n for n in range(1, 11, 2)])
    regular = fma(exponent.cast("sitofp", FLOATS), math.log(2), atanh)
    special = where(x.equals(0.0), -math.inf, where(x < 0.0, math.nan, x))
    return where((x > 0.0) & (x < math.inf), regular, special)


def log1p(x: Value) -> Value:
    rounded = x + 1.0
    return log(rounded) + (x - (rounded - 1.0)) / rounded


def power(base: Value, exponent: Value) -> Value:
    """For a base other than zero. A negative base needs a whole exponent, else gives NaN."""
    magnitude = exp(exponent * log(llvm("fabs", base)))
    whole, even = (llvm("rint", v).equals(v) for v in (exponent, exponent * 0.5))
    signed = where(even, magnitude, where(whole, -magnitude, math.nan))
    return where(base < 0.0, signed, magnitude)


def erf_inv(y: Value) -> Value:
    """Behind normal random numbers. Over ``y``, it is smooth in sqrt(-log(1 - y²))."""
    depth = llvm("sqrt", -log((1.0 - y) * (1.0 + y)))
    ratio = _series(fma(depth, 2 / _DEEPEST, -1.0), _erf_inv_series())
    return y * where(depth > _DEEPEST, math.inf, ratio)


@cache
def _erf_inv_series() -> list[float]:
    from scipy.special import erfinv

    nodes = chebyshev.chebpts1(19)
    y = np.sqrt(-np.expm1(-(((nodes + 1) * _DEEPEST / 2) ** 2)))
    return chebyshev.cheb2poly(chebyshev.chebfit(nodes, erfinv(y) / y, 18)).tolist()


def sincos(x: Value) -> tuple[Value, Value]:
    quadrant, r = _reduce(x, _HALF_PI_PARTS)
    terms = [(-1) ** (n // 2) / math.factorial(n) for n in range(10)]
    odd, even = r * _series(r * r, terms[1::2]), _series(r * r, terms[0::2])
    swapped = (quadrant & 1).differs(0)
    sine = Variable(_floats(_bits(where(swapped, even, odd)) ^ ((quadrant & 2) << 30)))
    cosine = Variable(_floats(_bits(where(swapped, odd, even)) ^ (((quadrant + 1) & 2) << 30)))
    large = llvm("fabs", x) > _LARGEST_REDUCIBLE_ANGLE
    with when(large.any(), likely=False):
        sine.value = where(large, llvm("sin", x), sine.value)
        cosine.value = where(large, llvm("cos", x), cosine.value)
    return sine.value, cosine.value

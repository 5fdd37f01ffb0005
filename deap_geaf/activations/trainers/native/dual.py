"""Dual numbers on vectors: the namespace in which the table of primitives differentiates itself.

The functions here mirror NumPy's, so that this module can stand as a primitive's ``xp``.
"""

from functools import cached_property

from deap_geaf.simd import elementary, vectors
from deap_geaf.simd.vectors import Value, fma, llvm, splat


class Dual:
    """A value with its slope."""

    def __init__(self, value: Value, slope: Value) -> None:
        self.value, self.slope = value, slope

    @cached_property
    def sincos(self) -> tuple[Value, Value]:
        return elementary.sincos(self.value)

    def __neg__(self) -> Dual:
        return Dual(-self.value, -self.slope)

    def __add__(self, other: Dual | float) -> Dual:
        if isinstance(other, Dual):
            return Dual(self.value + other.value, self.slope + other.slope)
        return Dual(self.value + other, self.slope)

    __radd__ = __add__

    def __sub__(self, other: Dual | float) -> Dual:
        return self + -other

    def __rsub__(self, other: float) -> Dual:
        return -self + other

    def __mul__(self, other: Dual | float) -> Dual:
        if isinstance(other, Dual):
            slope = fma(self.slope, other.value, self.value * other.slope)
            return Dual(self.value * other.value, slope)
        return Dual(self.value * other, self.slope * other)

    __rmul__ = __mul__

    def __truediv__(self, other: Dual | float) -> Dual:
        other = _lift(other)
        ratio = self.value / other.value
        return Dual(ratio, fma(-ratio, other.slope, self.slope) / other.value)

    def __rtruediv__(self, other: float) -> Dual:
        return _lift(other) / self

    def __lt__(self, other: Dual | float) -> Value:
        return self.value < _lift(other).value

    def __le__(self, other: Dual | float) -> Value:
        return self.value <= _lift(other).value

    def __gt__(self, other: Dual | float) -> Value:
        return self.value > _lift(other).value

    def __ge__(self, other: Dual | float) -> Value:
        return self.value >= _lift(other).value


def _lift(a: Dual | Value | float) -> Dual:
    return a if isinstance(a, Dual) else Dual(splat(a), splat(0.0))


def ones_like(_: Dual) -> Dual:
    return _lift(1.0)


def equal(a: Dual, b: float) -> Value:
    return a.value.equals(b)


def isnan(a: Dual) -> Value:
    return a.value.differs(a.value)


def logical_or(a: Value, b: Value) -> Value:
    return a | b


def where(mask: Value, a: Dual | float, b: Dual | float) -> Dual:
    a, b = _lift(a), _lift(b)
    return Dual(vectors.where(mask, a.value, b.value), vectors.where(mask, a.slope, b.slope))


def sign(a: Dual) -> Dual:
    return _lift(vectors.where(a > 0.0, 1.0, vectors.where(a < 0.0, -1.0, 0.0)))


def sqrt(a: Dual) -> Dual:
    root = llvm("sqrt", a.value)
    return Dual(root, a.slope / (root + root))


def exp(a: Dual) -> Dual:
    value = elementary.exp(a.value)
    return Dual(value, a.slope * value)


def expm1(a: Dual) -> Dual:
    value = elementary.expm1(a.value)
    return Dual(value, fma(a.slope, value, a.slope))


def log(a: Dual) -> Dual:
    return Dual(elementary.log(a.value), a.slope / a.value)


def log1p(a: Dual) -> Dual:
    return Dual(elementary.log1p(a.value), a.slope / (a.value + 1.0))


def sin(a: Dual) -> Dual:
    sine, cosine = a.sincos
    return Dual(sine, a.slope * cosine)


def cos(a: Dual) -> Dual:
    sine, cosine = a.sincos
    return Dual(cosine, a.slope * -sine)


def tanh(a: Dual) -> Dual:
    value = elementary.tanh(a.value)
    return Dual(value, a.slope * fma(-value, value, 1.0))


def power(base: Dual, exponent: Dual) -> Dual:
    value = elementary.power(base.value, exponent.value)
    # A negative base has no logarithm, but a fixed exponent does not need one.
    fixed = exponent.slope.equals(0.0)
    through_exponent = vectors.where(fixed, 0.0, exponent.slope * elementary.log(base.value))
    return Dual(value, value * fma(base.slope, exponent.value / base.value, through_exponent))

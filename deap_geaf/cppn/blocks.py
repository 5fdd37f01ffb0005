"""A CPPN at many points at once, in loops that compile to vector instructions.

The C library's ``exp`` and ``sin`` take one number at a time, so these are series, as exact as it.
"""

import math

import numba
import numpy as np

from deap_geaf.cppn import queries
from deap_geaf.cppn.functions import ACTIVATIONS, activate
from deap_geaf.cppn.queries import run_node
from deap_geaf.jit import helper

#: The files that a kernel which calls `run_block` depends on.
SOURCES = (*queries.SOURCES, "cppn/blocks.py")

_TANH, _SIN, _GAUSS, _IDENTITY = map(
    ACTIVATIONS.index, ("plain_tanh", "plain_sin", "plain_gauss", "identity")
)
_EXP_TERMS = tuple(1 / math.factorial(n) for n in range(13, 0, -1))
_SIN_TERMS = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(10, -1, -1))
# Each constant in two parts, so that a whole multiple of the first is exact.
_LN2 = 0.6931471803691238, 1.9082149292705877e-10
_PI = 3.1415926534682512, 1.2154201013012384e-10
_LARGEST_ANGLE = 1e6
# Adding this rounds to a whole number, which then stands in the lowest bits.
_ROUNDING = 1.5 * 2.0**52

_inlined = numba.njit(inline="always", error_model="numpy", fastmath={"contract"})


@_inlined
def _power_and_rest(z: float) -> tuple[float, float]:
    """exp(z) as power × (1 + rest), for z from -700 to 700."""
    rounded = z * (1 / math.log(2)) + _ROUNDING
    whole = rounded - _ROUNDING
    r, total = z - whole * _LN2[0] - whole * _LN2[1], 0.0
    for term in _EXP_TERMS:
        total = total * r + term
    power = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return power, total * r


@_inlined
def _tanh(z: float) -> float:
    power, rest = _power_and_rest(-2 * (20.0 if abs(z) > 20 else abs(z)))
    below_one = (1 - power) - power * rest
    return math.copysign(below_one / (2 - below_one), z)


@_inlined
def _gauss(z: float) -> float:
    power, rest = _power_and_rest(-700.0 if z * z > 700 else -z * z)
    return power + power * rest


@_inlined
def _sin(z: float) -> float:
    halves = (z * (1 / math.pi) + _ROUNDING) - _ROUNDING
    r, total = z - halves * _PI[0] - halves * _PI[1], 0.0
    for term in _SIN_TERMS:
        total = total * (r * r) + term
    return total * r if np.floor(halves / 2) == halves / 2 else -total * r


@helper
def _are_small(values: np.ndarray) -> bool:
    large = 0
    for p in range(len(values)):
        large += abs(values[p]) > _LARGEST_ANGLE
    return large == 0


@helper
def _activate_all(code: int, values: np.ndarray) -> None:
    if code == _TANH:
        for p in range(len(values)):
            values[p] = _tanh(values[p])
    elif code == _GAUSS:
        for p in range(len(values)):
            values[p] = _gauss(values[p])
    elif code == _SIN and _are_small(values):
        for p in range(len(values)):
            values[p] = _sin(values[p])
    elif code != _IDENTITY:
        for p in range(len(values)):
            values[p] = activate(code, values[p])


@helper
def run_block(nodes: np.ndarray, links: np.ndarray, values: np.ndarray, count: int) -> None:
    """As ``queries.run``, for the first ``count`` columns of ``values``."""
    for i in range(len(nodes)):
        node = nodes[i]
        totals = values[node.slot, :count]
        if node.aggregation != 0:
            for p in range(count):
                totals[p] = run_node(node, links, values[:, p])
            continue
        bias, response = node.bias, node.response
        for p in range(count):
            totals[p] = 0.0
        for j in range(node.first, node.last):
            source, weight = values[links[j].source], links[j].weight
            for p in range(count):
                totals[p] += source[p] * weight
        for p in range(count):
            totals[p] = bias + response * totals[p]
        _activate_all(node.activation, totals)

"""What a node computes: neat-python's activations and aggregations, compiled."""

import math

import numpy as np

from deap_geaf.jit import helper

# The order gives the codes that `activate` and `aggregate` test.
ACTIVATIONS = (
    *("plain_tanh", "plain_sin", "plain_gauss", "identity", "tanh", "sin", "gauss", "sigmoid"),
    *("relu", "elu", "lelu", "selu", "softplus", "clamped", "inv", "log", "exp", "abs", "hat"),
    *("square", "cube"),
)
AGGREGATIONS = ("sum", "mean", "product", "max", "min", "maxabs", "median")


@helper
def _clip(z: float, limit: float) -> float:
    return max(-limit, min(limit, z))


@helper
def _tanh(z: float) -> float:
    """Through exp, which is several times quicker than the C library's tanh."""
    return 1 - 2 / (math.exp(2 * z) + 1) if abs(z) > 0.01 else math.tanh(z)


@helper
def activate(code: int, z: float) -> float:
    match code:
        case 0:
            return _tanh(z)
        case 1:
            return math.sin(z)
        case 2:
            return math.exp(-z * z)
        case 3:
            return z
        case 4:
            return _tanh(2.5 * z)
        case 5:
            return math.sin(_clip(5 * z, 60))
        case 6:
            return math.exp(-5 * _clip(z, 3.4) ** 2)
        case 7:
            return 1 / (1 + math.exp(-_clip(5 * z, 60)))
        case 8:
            return max(z, 0.0)
        case 9:
            return z if z > 0 else math.exp(z) - 1
        case 10:
            return z if z > 0 else 0.005 * z
        case 11:
            return 1.0507009873554805 * (z if z > 0 else 1.6732632423543772 * (math.exp(z) - 1))
        case 12:
            return 0.2 * math.log(1 + math.exp(_clip(5 * z, 60)))
        case 13:
            return _clip(z, 1)
        case 14:
            return 1 / z if z else 0.0
        case 15:
            return math.log(max(z, 1e-7))
        case 16:
            return math.exp(_clip(z, 60))
        case 17:
            return abs(z)
        case 18:
            return max(0.0, 1 - abs(z))
        case 19:
            return z * z
    return z * z * z


@helper
def aggregate(code: int, terms: np.ndarray) -> float:
    """Combine a node's weighted inputs. It may reorder them."""
    count = len(terms)
    if count == 0:
        return 1.0 if code == 2 else 0.0
    if code == 6:
        for i in range(count):
            for j in range(i):
                if terms[i] < terms[j]:
                    terms[i], terms[j] = terms[j], terms[i]
        return (terms[(count - 1) // 2] + terms[count // 2]) / 2
    total = terms[0]
    for i in range(1, count):
        term = terms[i]
        if code <= 1:
            total += term
        elif code == 2:
            total *= term
        elif code == 3:
            total = term if term > total else total
        elif code == 4:
            total = term if term < total else total
        elif abs(term) > abs(total):
            total = term
    return total / count if code == 1 else total

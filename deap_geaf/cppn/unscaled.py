"""The activations that we add to neat-python's, which scale their argument."""

import math


def plain_tanh(z: float) -> float:
    return math.tanh(z)


def plain_sin(z: float) -> float:
    return math.sin(z)


def plain_gauss(z: float) -> float:
    return math.exp(-z * z)


UNSCALED = (plain_tanh, plain_sin, plain_gauss)

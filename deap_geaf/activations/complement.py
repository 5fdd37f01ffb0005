"""Which networks make up for each other's errors.

The squared error of an average is the mean of its parts' errors, less half the mean of their
squared distances from each other. A sketch keeps those distances in a few numbers, so that they
can travel with a fitness.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_geaf.fitness import details_of

# A distance between sketches is then right to within about a tenth.
_SIZE = 64


def sketch(errors: np.ndarray) -> list[float]:
    """The sum of the errors' squares, and then their sums with fixed random signs."""
    errors = errors.ravel()
    signs = np.random.default_rng(0).integers(2, size=len(errors)) * 2 - 1
    sums = np.bincount(np.arange(len(errors)) % _SIZE, signs * errors, _SIZE)
    return [float(f"{value:.5g}") for value in (np.square(errors).sum(), *sums)]


def selComplementary(individuals: Sequence[Any], k: int) -> list[Any]:
    """The fittest, and then each time the one whose average with those has the least error.

    Individuals without a sketch follow in the order of their fitness.
    """
    ranked = sorted(individuals, key=lambda one: one.fitness, reverse=True)
    if not ranked or not all("sketch" in details_of(one) for one in ranked):
        return ranked[:k]
    sketches = np.array([details_of(one)["sketch"] for one in ranked])
    errors, places = sketches[:, 0], sketches[:, 1:]
    chosen, distances = [0], np.zeros(len(ranked))
    while len(chosen) < min(k, len(ranked)):
        distances += np.square(places - places[chosen[-1]]).sum(axis=1)
        added = errors - distances / (len(chosen) + 1)
        added[chosen] = np.inf
        chosen.append(int(added.argmin()))
    return [ranked[i] for i in chosen[:k]]

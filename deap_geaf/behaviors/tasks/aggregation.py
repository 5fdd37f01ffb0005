"""From a score on each task, (networks, tasks), to one for each network."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

_SOLVED_SHARE, _UNSOLVED_COST = 0.1, 0.3


def product(scores: np.ndarray) -> np.ndarray:
    """The product, continued below zero so that it rises with every score.

    A plain product would make two negative scores a positive one.
    """
    debt, gains = np.minimum(scores, 0).sum(axis=1), np.maximum(scores, 0)
    return np.where(debt < 0, debt / (1 + gains).prod(axis=1), scores.prod(axis=1))


AGGREGATIONS: Mapping[str, Callable[[np.ndarray], Any]] = {
    "product": product,
    "min": partial(np.min, axis=1),
    "mean": partial(np.mean, axis=1),
}


def urgency(losses: np.ndarray, solved: np.ndarray) -> np.ndarray:
    """Losses in which a solved task counts little, or polishing it would pay more than the next."""
    return np.where(solved, _SOLVED_SHARE * np.minimum(losses, 1), losses + _UNSOLVED_COST)

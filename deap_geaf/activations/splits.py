"""Seeded, stratified choices of rows."""

import numpy as np


def dealt(count: int, labels: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """All rows in a random order, in which every stretch has the classes in proportion."""
    order = rng.permutation(count)
    if labels is None:
        return order
    position = np.empty(count)
    for label in np.unique(labels):
        rows = order[labels[order] == label]
        position[rows] = (np.arange(len(rows)) + 0.5) / len(rows)
    return order[np.argsort(position[order], kind="stable")]


def split_off(order: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """The rest of the rows, and a share of them. Neither is empty.

    The share comes from the front, since ``dealt`` puts a class of one row in the middle.
    """
    size = min(max(round(share * len(order)), 1), len(order) - 1)
    return order[size:], order[:size]


def folds(order: np.ndarray, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training and validation rows, of the same sizes in every fold. A remainder always trains."""
    size = len(order) // count
    parts = [slice(fold * size, (fold + 1) * size) for fold in range(count)]
    return [(np.delete(order, part), order[part]) for part in parts]

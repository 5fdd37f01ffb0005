"""Seeded, stratified choices of rows."""

from typing import Any

import numpy as np

from deap_geaf.data.preprocessing import as_frame
from deap_geaf.data.targets import Task, as_vector, guess_task
from deap_geaf.errors import check_range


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


def hold_out(
    X: Any, y: Any, seed: int = 0, share: float = 0.25, task: Task | None = None
) -> tuple[Any, Any, np.ndarray, np.ndarray]:
    """``X_train, X_test, y_train, y_test``, with the classes in proportion.

    Unlike scikit-learn's stratified split, it accepts a class of one row, and trains on it.
    """
    frame, y = as_frame(X), as_vector(y)
    check_range("the number of rows", len(y), 8)
    classify = (task or guess_task(y)) == "classification"
    labels = np.unique(y, return_inverse=True)[1] if classify else None
    order = dealt(len(y), labels, np.random.default_rng([seed, *b"test"]))
    train, test = map(np.sort, split_off(order, share))
    return frame.iloc[train], frame.iloc[test], y[train], y[test]

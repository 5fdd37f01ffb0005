"""Many circuits at once in NumPy, each with its own activation."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from deap_geaf.expressions.backends import evaluate
from deap_geaf.expressions.tree import Expression


def activating(
    activations: Sequence[Expression], choices: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """An ``activate`` for arrays whose first axes are those of ``choices``."""
    groups = [(activations[choice], choices == choice) for choice in np.unique(choices)]

    def activate(totals: np.ndarray) -> np.ndarray:
        values = np.empty_like(totals)
        for activation, members in groups:
            values[members] = evaluate(activation, np, totals[members])
        return values

    return activate


def map_arrays(function: Callable[[np.ndarray], Any], tree: Any) -> Any:
    """``jax.tree.map`` for a circuit, without the import of JAX."""
    if tree is None or isinstance(tree, np.ndarray):
        return tree if tree is None else function(tree)
    parts = [map_arrays(function, part) for part in tree]
    return tree._make(parts) if hasattr(tree, "_make") else parts


def arrays_of(tree: Any) -> list[np.ndarray]:
    """In the order in which ``map_arrays`` visits them."""
    found: list[np.ndarray] = []
    map_arrays(found.append, tree)
    return found

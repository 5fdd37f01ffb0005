"""How much each row counts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.data.targets import Target
from deap_geaf.errors import InputError


def checked_weights(weights: ArrayLike | None, rows: int, name: str = "sample_weight") -> Any:
    """A float for each row, or None."""
    if weights is None:
        return None
    array = np.asarray(weights, float)
    if array.shape not in ((), (rows,)):
        raise InputError(f"{name} of shape {array.shape} does not go with {rows} rows")
    if not (np.isfinite(array).all() and array.min() >= 0 and array.any()):
        raise InputError(f"the weights of {name} must be finite, not negative, and not all zero")
    return np.full(rows, array)


def weigh_rows(
    target: Target,
    y: np.ndarray,
    class_weight: Mapping[Any, float] | str | None,
    sample_weight: np.ndarray | None,
) -> np.ndarray:
    """The product of both weights, with a mean of 1. ``balanced`` gives each class one total."""
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    if class_weight is not None:
        if not target.classes:
            raise InputError("class weights are for a classification")
        labels = target.indices(y)
        if class_weight == "balanced":
            by_class = 1 / np.bincount(labels, weights)
        elif isinstance(class_weight, Mapping):
            unknown = [label for label in class_weight if label not in target.classes]
            # As in scikit-learn, a fold may lack a class, as long as all of its own are named.
            if unknown and not all(label in class_weight for label in target.classes):
                raise InputError(f"class_weight has {unknown[0]!r}, not one of {target.classes}")
            by_class = np.array([class_weight.get(label, 1.0) for label in target.classes])
        else:
            raise InputError(f"class_weight is 'balanced' or a dictionary, not {class_weight!r}")
        weights = checked_weights(weights * by_class[labels], len(y), "class_weight")
    return weights / weights.mean()

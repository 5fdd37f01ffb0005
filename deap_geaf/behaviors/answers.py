"""What a task makes of its rows and of a network's outputs. Served models carry a copy of this."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_geaf.errors import InputError

#: A logit within this of zero is a tie, and predicts 0. Symmetric substrates give exact ties, and
#: evolution would otherwise settle on whichever side their rounding errors fall.
TIE = 1e-4


def as_rows(inputs: Any, picture: Sequence[int] | None) -> np.ndarray:
    """A float32 matrix, from rows or from pictures of this shape."""
    inputs, picture = np.asarray(inputs, np.float32), tuple(picture or ())
    if picture and inputs.shape[1:] in (picture, (*picture, 1)):
        return inputs.reshape(len(inputs), np.prod(picture))
    if inputs.ndim != 2 or (picture and inputs.shape[1] != np.prod(picture)):
        expected = f"pictures of {picture}" if picture else "rows of inputs"
        raise InputError(f"expected {expected}, not an array of shape {inputs.shape}")
    return inputs


def answers(
    kind: str, picture: Sequence[int] | None, logits: np.ndarray, sigmoids: np.ndarray
) -> np.ndarray:
    """For each row: a probability for each class, a pixel's row and column, or values."""
    if kind == "multiclass":
        grown = np.exp(logits - logits.max(axis=1, keepdims=True))
        return grown / grown.sum(axis=1, keepdims=True)
    if kind == "binary":
        positive = np.where(abs(logits) <= TIE, 0.5, sigmoids)
        return np.hstack([1 - positive, positive])
    if kind == "location" and picture:
        pixels = np.stack(np.divmod(logits.argmax(axis=1), picture[1]), axis=1)
        return np.where(np.isfinite(logits).all(axis=1, keepdims=True), pixels, np.nan)
    return logits if kind == "regression" else sigmoids

"""What the output nodes of plain NEAT mean. Served models carry a copy of this file."""

import numpy as np

#: How often a recurrent genome sees each pattern.
STEPS = 4
# A sigmoid that has rounded to 0 or 1 would have an infinite logit.
_CERTAIN = 1e-15


def as_logits(values: np.ndarray, is_sigmoid: np.ndarray, outputs: int) -> np.ndarray:
    """A sigmoid node's value is a probability. Where one node chooses of two, the first has 0."""
    logits = np.zeros((*values.shape[:-1], outputs), np.float32)
    if is_sigmoid.any():
        shares = values.clip(_CERTAIN, 1 - _CERTAIN)
        values = np.where(is_sigmoid, np.log(shares / (1 - shares)), values)
    with np.errstate(over="ignore"):
        logits[..., -values.shape[-1] :] = values
    return logits

"""A network's last layer as probabilities or values, in any NumPy-like namespace.

The NumPy export carries a copy of this file.
"""

from typing import Any

#: An evolved output is clipped to CLIP..1-CLIP, as Keras clips probabilities.
CLIP = 1e-7


def decode_outputs(xp: Any, outputs: Any, loss: str) -> Any:
    """Class probabilities, or standardised values, along the last axis."""
    if loss in ("SQUARED", "ABSOLUTE"):
        return outputs
    if loss == "SOFTMAX":
        grown = xp.exp(outputs - xp.max(outputs, axis=-1, keepdims=True))
        return grown / xp.sum(grown, axis=-1, keepdims=True)
    if loss == "CLIPPED":
        positive = xp.clip(outputs, CLIP, 1 - CLIP)
    else:
        positive = 1 / (1 + xp.exp(-xp.clip(outputs, -80, 80)))
    return xp.concatenate([1 - positive, positive], axis=-1)

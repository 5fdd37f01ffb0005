"""The neuromodulated network, over population × tasks × patterns, for every use of it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

Array = Any

GAIN_RANGE = (0.1, 5.0)


class Modulation(NamedTuple):
    """How a task's NT vector acts on a neuron.

    Attributes:
        strength: The paper's s.
        gain: Whether it scales the neuron's input, within ``GAIN_RANGE``.
        bias: Whether it shifts that input.
        gate: Whether it gates the neuron's output.
        steps: Synchronous updates of a recurrent layer, from a state of zero.
    """

    strength: float = 5.0
    gain: bool = True
    bias: bool = True
    gate: bool = True
    steps: int = 4


class Layer(NamedTuple):
    """A hidden layer of H neurons, for P networks and T tasks."""

    weights: Array  # (P, inputs, H)
    bias: Array  # (P, H)
    gain: Array  # (P, H)
    receptors: Array  # (P, 1, H, 3), or (P, T, H, 3) if each task has its own
    recurrent: Array | None = None  # (P, H, H)
    real: Array | None = None  # (P, H): false for padding


class Weights(NamedTuple):
    """All that P networks share between their tasks."""

    layers: tuple[Layer, ...]
    readout: Array  # (P, H, outputs)
    readout_bias: Array  # (P, outputs)


def projection(layer: Layer, nt: Array) -> Array:
    """Each neuron's response to each task's modulators: (P, T, H) from NT vectors (P, T, 4)."""
    return sum(layer.receptors[..., k] * nt[..., k, None] for k in range(3))


def hidden_outputs(
    weights: Weights, nt: Array, inputs: Array, activate: Callable[[Array], Array], how: Modulation
) -> Array:
    """Equations 1 and 2, layer by layer: (P, T, patterns, H) from (P or 1, T or 1, patterns, I)."""
    values = inputs
    for layer in weights.layers:
        p = projection(layer, nt)[:, :, None]
        gain = layer.gain[:, None, None]
        if how.gain:
            gain = jnp.clip(gain + how.strength * p, *GAIN_RANGE)
        drive = _weigh(values, layer.weights) + layer.bias[:, None, None]
        for step in range(1 if layer.recurrent is None else how.steps):
            total = drive + _weigh(values, layer.recurrent) if step else drive
            values = activate(gain * total + how.strength * how.bias * p)
            if how.gate:
                values *= jax.nn.sigmoid(p)
            if layer.real is not None:
                values = jnp.where(layer.real[:, None, None], values, 0)
    return values


def logits(
    modules: Sequence[Weights],
    nt: Array,
    inputs: Array,
    activate: Callable[[Array], Array],
    how: Modulation,
) -> Array:
    """The outputs before their sigmoid and polarity: (P, T, patterns, outputs).

    A network that was given further tasks has several modules, whose logits add up.
    """
    return sum(
        _weigh(hidden_outputs(weights, nt, inputs, activate, how), weights.readout)
        + weights.readout_bias[:, None, None]
        for weights in modules
    )


def signed(logit: Array, nt: Array) -> Array:
    """A logit with the sign that equation 3 gives to the output's distance from one half."""
    return logit * jnp.sign(nt[..., 3, None, None] - 0.5)


def probability(logit: Array, nt: Array) -> Array:
    """Equation 3: ACh blends the sigmoid output with its complement."""
    y, ach = jax.nn.sigmoid(logit), nt[..., 3, None, None]
    return ach * y + (1 - ach) * (1 - y)


def pad_population(tree: Any, size: int) -> Any:
    """Lengthen every array's first axis with zeros, to a size that is already compiled."""

    def pad(array: np.ndarray) -> np.ndarray:
        padded = np.zeros((size, *array.shape[1:]), array.dtype)
        padded[: len(array)] = array
        return padded

    return jax.tree.map(pad, tree)


def _weigh(values: Array, matrices: Array) -> Array:
    """(P or 1, T or 1, patterns, I) × (P or 1, I, H)."""
    if matrices.shape[1] <= 8:  # a tiny product is quicker fused into its neighbours
        rows = range(matrices.shape[1])
        return sum(values[..., i, None] * matrices[:, None, None, i] for i in rows)
    if matrices.shape[2] == 1:
        return jnp.sum(values * matrices[:, None, None, :, 0], axis=-1, keepdims=True)
    # GPUs would otherwise round the factors to ten bits.
    return jnp.einsum("ptni,pih->ptnh", values, matrices, precision="highest")

"""The neuromodulated network, over population × tasks × patterns, for every use of it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import expit

from deap_geaf.control.circuit import read_back

Array = Any

GAIN_RANGE = (0.1, 5.0)
_SIGMOIDS: dict[Any, Any] = {np: expit, jnp: jax.nn.sigmoid}


class Modulation(NamedTuple):
    """How a task's NT vector acts on a neuron.

    Attributes:
        strength: The paper's s.
        gain: Whether it scales the neuron's input.
        bias: Whether it shifts that input.
        gate: Whether it gates the neuron's output.
        steps: Synchronous updates of a recurrent layer, from a state of zero. A network that
            acts in time makes one at each step instead, and keeps the state.
        signed: Whether the gain may take any value, and so reverse a neuron's input. Otherwise it
            stays within ``GAIN_RANGE``.
        plasticity: Whether a modulator, which the hidden neurons release, gates what plastic links
            learn. Otherwise they change at every step.
    """

    strength: float = 5.0
    gain: bool = True
    bias: bool = True
    gate: bool = True
    steps: int = 4
    signed: bool = False
    plasticity: bool = True


class Layer(NamedTuple):
    """A hidden layer of H neurons, for P networks and T tasks.

    Think of the inputs and all earlier layers in one row. The weights read the end of that row, as
    far back as they have sources: usually the layer before, and more for links that skip it.
    """

    weights: Array  # (P, sources, H)
    bias: Array  # (P, H)
    gain: Array  # (P, H)
    receptors: Array  # (P, 1, H, 3), or (P, T, H, 3) if each task has its own
    recurrent: Array | None = None  # (P, H, H)
    real: Array | None = None  # (P, H): false for padding


class Weights(NamedTuple):
    """All that P networks share between their tasks."""

    layers: tuple[Layer, ...]
    readout: Array  # (P, sources, outputs), which reads back as a layer's weights do
    readout_bias: Array  # (P, outputs)
    #: For a plastic readout: the terms of its rule, and each neuron's release of the modulator.
    rule: Array | None = None  # (P, 4, H, outputs)
    release: Array | None = None  # (P, H)

    @property
    def inputs(self) -> int:
        """The input neurons."""
        return (self.layers[0].weights if self.layers else self.readout).shape[1]


def tuning(xp: Any, layer: Layer, nt: Array, how: Modulation) -> tuple[Array, Array, Array]:
    """Each neuron's gain, shift and gate in each task: (P, T, H) from NT vectors (P, T, 4)."""
    p = sum(layer.receptors[..., k] * nt[..., k, None] for k in range(3))
    gain = layer.gain[:, None] + how.strength * how.gain * p
    if how.gain and not how.signed:
        gain = xp.clip(gain, *GAIN_RANGE)
    gate = _SIGMOIDS[xp](p) if how.gate else xp.ones_like(p)
    return gain, how.strength * how.bias * p, gate


def activities(
    weights: Weights, nt: Array, inputs: Array, activate: Callable[[Array], Array], how: Modulation
) -> list[Array]:
    """Equations 1 and 2: the inputs (P or 1, T or 1, patterns, I), then each layer's outputs."""
    earlier = [inputs]
    for layer in weights.layers:
        gain, shift, gate = (array[:, :, None] for array in tuning(jnp, layer, nt, how))
        drive = values = read_back(_weigh, earlier, layer.weights) + layer.bias[:, None, None]
        for step in range(1 if layer.recurrent is None else how.steps):
            total = drive + _weigh(values, layer.recurrent) if step else drive
            values = activate(gain * total + shift) * gate
            if layer.real is not None:
                values = jnp.where(layer.real[:, None, None], values, 0)
        earlier.append(values)
    return earlier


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
        read_back(_weigh, activities(weights, nt, inputs, activate, how), weights.readout)
        + weights.readout_bias[:, None, None]
        for weights in modules
    )


def signed(logit: Array, nt: Array) -> Array:
    """A logit with the sign that equation 3 gives to the output's distance from one half."""
    return logit * polarity(jnp, nt)


def polarity(xp: Any, nt: Array) -> Array:
    """That sign, as (P, T, 1, 1)."""
    return xp.sign(nt[..., 3, None, None] - 0.5)


def probability(xp: Any, logit: Array, nt: Array) -> Array:
    """Equation 3: ACh blends the sigmoid output with its complement."""
    y, ach = _SIGMOIDS[xp](logit), nt[..., 3, None, None]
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

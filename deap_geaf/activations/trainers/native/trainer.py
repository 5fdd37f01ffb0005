"""Train replicates of one network with the compiled kernel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from deap_geaf.activations.problem import Problem, Replicates
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.native import kernel
from deap_geaf.activations.trainers.native.layout import RATES, Layout
from deap_geaf.activations.trainers.native.simd import LANES
from deap_geaf.errors import InputError
from deap_geaf.expressions import Expression, parse
from deap_geaf.expressions.tree import X

# Packing costs the same for one replicate as for LANES, and gains nothing on wide layers.
_FEWEST_PACKED = LANES // 3
_WIDEST_PACKED = 31
_FORWARD_BATCH = 64
_PATIENCE_OFF = 2**62


class Member(NamedTuple):
    """One trained network. Its expressions hold the constants that it learned."""

    expressions: list[Expression]
    #: For each layer, (fan_in + 1, units); the last row holds the biases.
    weights: list[np.ndarray]


@dataclass(frozen=True)
class TrainedNetworks:
    """A ``Trained`` of dense networks. The first axis of every array is the replicate."""

    network: Network
    #: For each layer, (replicates, fan_in + 1, units); the last row holds the biases.
    weights: list[np.ndarray]
    #: For each layer, the final values of its ``learn`` constants.
    learned: list[np.ndarray]
    #: (replicates, score rows, outputs), before any sigmoid or softmax.
    outputs: np.ndarray
    #: (replicates, epochs): the mean loss of each epoch; NaN after a stop.
    losses: np.ndarray
    #: Epochs and optimiser steps really run.
    epochs: np.ndarray
    steps: np.ndarray

    @property
    def final_losses(self) -> np.ndarray:
        """The loss of each replicate's last epoch."""
        return self.losses[np.arange(len(self.epochs)), self.epochs - 1]

    @property
    def failed(self) -> np.ndarray:
        """Which replicates met a non-finite loss, weight or output."""
        finite = np.isfinite(self.final_losses)
        for array in (*self.weights, *self.learned, self.outputs):
            finite &= np.isfinite(array).reshape(len(finite), -1).all(axis=1)
        return ~finite

    def member(self, replicate: int) -> Member:
        learned = (float(f"{c:.7g}") for constants in self.learned for c in constants[replicate])
        # Parsed again, they are the very trees that a saved model will load.
        expressions = [parse(e.with_learned(learned).text) for e in self.network.expressions]
        return Member(expressions, [layer[replicate] for layer in self.weights])


def train(
    network: Network,
    problem: Problem,
    replicates: Replicates,
    *,
    initial: Sequence[np.ndarray] | None = None,
    shuffle: bool = True,
) -> TrainedNetworks:
    """Train one network for each replicate, with Adam on minibatches.

    A replicate's result depends on its own seed and rows alone. The GIL is released meanwhile.

    Args:
        network: Shape, activations and training settings.
        problem: Inputs, targets and loss.
        replicates: Each replicate's seed, training rows, and the rows to compute outputs for.
        initial: Weights to start from, shaped as the result's ``weights`` or without the first
            axis. By default Glorot-uniform weights and zero biases.
        shuffle: Whether each epoch takes the rows in a new order.
    """
    count, rows = replicates.train_rows.shape
    if replicates.last_row >= len(problem.inputs):
        raise InputError(f"row {replicates.last_row} is not among {len(problem.inputs)} rows")
    sizes = (problem.inputs.shape[1], *network.widths, problem.targets.shape[1])
    activations = (*network.activations, network.output or X)
    batch = min(network.batch_size, rows)
    epochs = np.zeros(count, np.int64)
    trained = TrainedNetworks(
        network,
        [np.empty((count, a + 1, b), np.float32) for a, b in pairwise(sizes)],
        [np.empty((count, a.text.count("learn")), np.float32) for a in activations],
        np.empty((count, replicates.score_rows.shape[1], sizes[-1]), np.float32),
        np.full((count, network.epochs), np.nan),
        epochs,
        np.empty_like(epochs),
    )
    for group in groups(count, max(sizes[1:])):
        size = group.stop - group.start
        layout = Layout(sizes, activations, batch, packed=size > 1)
        layout.memory[RATES : RATES + LANES] = network.learning_rate
        for layer, start, like in zip(layout.layers, initial or (), trained.weights, strict=False):
            layout.weights(layer)[:size] = np.broadcast_to(start, like.shape)[group]
        kernel.run(
            layout.memory, *layout.tables,
            problem.inputs, problem.targets, problem.row_weights, int(network.loss(problem.loss)),
            replicates.seeds[group].copy(), replicates.train_rows[group].copy(),
            replicates.score_rows[group], batch, network.patience or _PATIENCE_OFF,
            float(network.weight_decay), network.anneal, initial is None, shuffle,
            trained.losses[group], epochs[group], trained.outputs[group],
        )  # fmt: skip
        for i, layer in enumerate(layout.layers):
            trained.weights[i][group] = layout.weights(layer)[:size]
            trained.learned[i][group] = layout.learned(layer)[:size]
    trained.steps[:] = epochs * -(-rows // batch)
    return trained


def forward(network: Network, weights: Sequence[np.ndarray], inputs: np.ndarray) -> np.ndarray:
    """One trained network's outputs, before any sigmoid or softmax."""
    rows = np.arange(len(inputs))
    problem = Problem(inputs, np.zeros((len(inputs), weights[-1].shape[1]), np.float32))
    idle = replace(network, epochs=0, batch_size=_FORWARD_BATCH)
    return train(
        idle, problem, Replicates(0, rows[:_FORWARD_BATCH], rows), initial=weights
    ).outputs[0]


def groups(count: int, width: int) -> list[slice]:
    """Split the replicates into those that share vectors and those that run alone."""
    groups, start = [], 0
    while start < count:
        packed = width <= _WIDEST_PACKED and count - start >= _FEWEST_PACKED
        groups.append(slice(start, min(start + (LANES if packed else 1), count)))
        start = groups[-1].stop
    return groups

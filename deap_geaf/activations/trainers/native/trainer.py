"""Train replicates of one network with the compiled kernel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from deap_geaf.activations.member import Member
from deap_geaf.activations.problem import Problem, Replicates, Shape
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.native import kernel
from deap_geaf.activations.trainers.native.layout import RATES, Layout
from deap_geaf.errors import InputError
from deap_geaf.expressions.backends import with_constants
from deap_geaf.expressions.tree import X
from deap_geaf.simd.vectors import LANES

# Packing costs the same for one replicate as for LANES, and gains nothing on wide layers.
_FEWEST_PACKED = LANES // 3
_WIDEST_PACKED = 31
_FORWARD_BATCH = 64
_PATIENCE_OFF = 2**62
# Evenly spread inputs reach this far when standardised, and so do the first neurons' centres.
_REACH = 3**0.5


@dataclass(frozen=True)
class TrainedNetworks:
    """A ``Trained`` of dense networks. The first axis of every array is the replicate."""

    network: Network
    #: For each layer, (replicates, fan_in + 1, units); the last row holds the biases.
    weights: list[np.ndarray]
    #: For each bank of input neurons, (replicates, 2 + sums, neurons, columns).
    banks: list[np.ndarray]
    #: For each bank and then each layer, the final values of its ``learn`` constants.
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
        arrays = (self.final_losses, *self.weights, *self.banks, *self.learned, self.outputs)
        rows = [array.reshape(len(self.epochs), -1) for array in arrays]
        return ~np.isfinite(np.concatenate(rows, axis=1)).all(axis=1)

    def member(self, replicate: int) -> Member:
        learned = (value for constants in self.learned for value in constants[replicate])
        fitted = partial(with_constants, values=learned)
        own = self.network
        banks = tuple(bank._replace(function=fitted(bank.function)) for bank in own.banks)
        network = own.with_expressions([fitted(expression) for expression in own.expressions])
        return Member(
            own,
            replace(network, inputs=own.inputs and replace(own.inputs, banks=banks)),
            [layer[replicate] for layer in self.weights],
            [bank[replicate] for bank in self.banks],
        )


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
        initial: Weights to start from, shaped as the result's ``weights`` and then its ``banks``,
            or without their first axis. By default they are drawn, as ``Network`` says.
        shuffle: Whether each epoch takes the rows in a new order.
    """
    count, rows = replicates.train_rows.shape
    if replicates.last_row >= len(problem.inputs):
        raise InputError(f"row {replicates.last_row} is not among {len(problem.inputs)} rows")
    shape, batch = problem.shape, min(network.batch_size, rows)
    scales = _initial_scales(network) if initial is None else np.empty((0, 2))
    trained = _untrained(network, shape, count, replicates.score_rows.shape[1])
    for group in groups(count, max(network.sizes(shape)[1:])):
        size = group.stop - group.start
        layout = Layout(network, shape, batch, packed=size > 1)
        layout.memory[RATES : RATES + LANES] = network.learning_rate
        numbers = layout.numbers()
        for view, start in zip(numbers, initial or (), strict=False):
            view[:size] = np.broadcast_to(start, (count, *view.shape[1:]))[group]
        kernel.run(
            layout.memory, *layout.tables, layout.first, problem.inputs, problem.values,
            problem.targets, problem.row_weights, int(network.loss(problem.loss)),
            replicates.seeds[group].copy(), replicates.train_rows[group].copy(),
            replicates.score_rows[group], batch, network.patience or _PATIENCE_OFF,
            float(network.weight_decay), network.anneal, scales, shuffle,
            trained.losses[group], trained.epochs[group], trained.outputs[group],
        )  # fmt: skip
        results = (*trained.weights, *trained.banks, *trained.learned)
        for result, view in zip(results, (*numbers, *layout.learned()), strict=True):
            result[group] = view[:size]
        if network.inputs:
            _fold_scales(trained.weights[0][group], layout.scales()[:size], shape)
    trained.steps[:] = trained.epochs * -(-rows // batch)
    return trained


def _initial_scales(network: Network) -> np.ndarray:
    """For each dense layer, what its Glorot-uniform weights and biases are multiplied by."""
    scales = np.array([(1.0, 0.0)] * (len(network.widths) + 1))
    if network.initial_scales:
        first, later = network.initial_scales
        scales[:-1] = later
        scales[0] = first, first * _REACH
    return scales


def _untrained(network: Network, shape: Shape, count: int, score_rows: int) -> TrainedNetworks:
    """Room for the results."""

    def room(*sizes: int) -> np.ndarray:
        return np.empty((count, *sizes), np.float32)

    functions = (*(bank.function for bank in network.banks), *network.activations)
    return TrainedNetworks(
        network,
        [room(fan_in + 1, units) for fan_in, units in pairwise(network.sizes(shape))],
        [room(2 + bank.sums, bank.neurons, shape.numeric) for bank in network.banks],
        [room(function.text.count("learn")) for function in (*functions, network.output or X)],
        room(score_rows, shape.outputs),
        np.full((count, network.epochs), np.nan),
        np.zeros(count, np.int64),
        np.zeros(count, np.int64),
    )


def _fold_scales(first: np.ndarray, scales: np.ndarray, shape: Shape) -> None:
    """Multiply the first layer's weights by their columns' scales, which a model then lacks."""
    of_banks = np.resize(np.arange(shape.numeric), first.shape[1] - 1 - shape.inputs)
    with np.errstate(all="ignore"):  # a replicate may have failed
        first[:, :-1] *= scales[:, np.r_[: shape.inputs, of_banks], None]


def forward(member: Member, inputs: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
    """One trained network's outputs, before any sigmoid or softmax."""
    network = replace(member.fitted, epochs=0, batch_size=_FORWARD_BATCH)
    outputs = member.weights[-1].shape[1]
    problem = Problem(inputs, np.zeros((len(inputs), outputs), np.float32), values=values)
    rows = np.arange(len(inputs))
    replicates = Replicates(0, rows[:_FORWARD_BATCH], rows)
    return train(network, problem, replicates, initial=[*member.weights, *member.banks]).outputs[0]


def groups(count: int, width: int) -> list[slice]:
    """Split the replicates into those that share vectors and those that run alone."""
    groups, start = [], 0
    while start < count:
        packed = width <= _WIDEST_PACKED and count - start >= _FEWEST_PACKED
        groups.append(slice(start, min(start + (LANES if packed else 1), count)))
        start = groups[-1].stop
    return groups

"""The compiled loops over epochs, batches and layers. Nothing here depends on a phenotype."""

import math
from typing import Any

import numba
import numpy as np

from deap_geaf.activations.trainers.native.banks import (
    descend_bank,
    descend_scales,
    mix,
    scale,
    spread,
)
from deap_geaf.activations.trainers.native.interpreter import run_step
from deap_geaf.activations.trainers.native.layout import RATES
from deap_geaf.activations.trainers.native.losses import compare
from deap_geaf.activations.trainers.native.products import (
    BETA_1,
    BETA_2,
    descend,
    propagate,
    weigh_inputs,
)
from deap_geaf.jit import helper, kernel
from deap_geaf.simd.vectors import LANES, flush_denormals

uint64: Any = numba.uint64


@helper
def _random_bits(states: np.ndarray, lane: int) -> Any:
    """32 bits of SplitMix64. Each replicate has a stream of its own."""
    z = states[lane] = states[lane] + uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> uint64(27))) * uint64(0x94D049BB133111EB)
    return (z ^ (z >> uint64(31))) >> uint64(32)


@helper
def _glorot(
    memory: np.ndarray, layer: Any, scales: np.ndarray, states: np.ndarray, lane: int
) -> None:
    """``scales`` multiply the weights and the biases. Biases of zero draw nothing."""
    for row in range(layer.fan_in + 1 if scales[1] else layer.fan_in):
        factor = scales[0] if row < layer.fan_in else scales[1]
        limit = factor * math.sqrt(6 / (layer.fan_in + layer.units))
        for unit in range(layer.units):
            at = layer.weights + row * layer.pitch + unit * layer.stride + lane
            memory[at] = limit * (_random_bits(states, lane) / 2.0**31 - 1)


@helper
def _scatter(memory: np.ndarray, layer: Any, states: np.ndarray, lane: int) -> None:
    """A bank's neurons start with their centres spread from -2 to 2, and slopes from 0 to 2.

    Its sums start small, so that a network leans on them only as far as the rows ask for it.
    """
    rows, limit = layer.neurons * layer.input_pitch, 0.5 / math.sqrt(layer.neurons)
    for k in range(layer.neurons):
        for column in range(layer.fan_in):
            at = layer.weights + k * layer.input_pitch + column * layer.stride + lane
            centre = 4 * (k + _random_bits(states, lane) / 2.0**32) / layer.neurons - 2
            memory[at] = _random_bits(states, lane) / 2.0**31
            memory[at + rows] = -memory[at] * centre
            for d in range(layer.mixes):
                memory[at + (2 + d) * rows] = limit * (_random_bits(states, lane) / 2.0**31 - 1)


@helper
def _shuffle(order: np.ndarray, states: np.ndarray, lane: int) -> None:
    for i in range(1, order.shape[1]):
        j = (_random_bits(states, lane) * uint64(i + 1)) >> uint64(32)
        order[lane, i], order[lane, j] = order[lane, j], order[lane, i]


@helper
def _gather(
    memory: np.ndarray, start: int, pitch: int, stride: int, table: np.ndarray, rows: np.ndarray
) -> None:
    """Copy each replicate's rows of a table into a matrix. Unsigned offsets skip a sign test."""
    for row in range(uint64(rows.shape[1])):
        line = uint64(start) + row * uint64(pitch)
        for lane in range(uint64(rows.shape[0])):
            source = uint64(rows[lane, row])
            for column in range(uint64(table.shape[1])):
                memory[line + lane + column * uint64(stride)] = table[source, column]


@helper
def _end_epoch(
    memory: np.ndarray,
    last: Any,
    head: Any,
    losses: np.ndarray,
    epoch: int,
    rows: int,
    lane: int,
    patience: int,
) -> bool:
    """Record a replicate's mean loss, and say whether it goes on."""
    total = 0.0
    for unit in range(last.units):
        at = head.losses + unit * last.stride + lane
        total += memory[at]
        memory[at] = 0
    losses[lane, epoch] = total / rows
    best = 0
    for earlier in range(1, epoch + 1):
        if losses[lane, earlier] < losses[lane, best]:
            best = earlier
    return math.isfinite(total) and epoch - best < patience


@kernel(
    "activations/trainers/native/*.py",
    "simd/elementary.py",
    "simd/vectors.py",
    "activations/problem.py",
    "activations/outputs.py",
    "expressions/opcodes.py",
    "expressions/primitives.py",
    allocates=False,
)
def run(
    memory: np.ndarray,
    layers: np.ndarray,
    steps: np.ndarray,
    heads: np.ndarray,
    first: int,
    inputs: np.ndarray,
    values: np.ndarray,
    targets: np.ndarray,
    row_weights: np.ndarray,
    loss: int,
    states: np.ndarray,
    train_rows: np.ndarray,
    score_rows: np.ndarray,
    batch_size: int,
    patience: int,
    decay: float,
    anneal: bool,
    initial_scales: np.ndarray,
    shuffle: bool,
    losses: np.ndarray,
    epochs_run: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """Train up to ``LANES`` replicates, then compute their outputs on ``score_rows``.

    Without ``initial_scales``, they start from the weights that are in the memory.
    """
    flushed = flush_denormals(True)
    last, head, banks = layers[len(layers) - 1], heads[0], first - 1
    front = layers[max(banks, 0)]  # without input neurons, the first dense layer
    replicates, epochs = losses.shape
    for lane in range(replicates if len(initial_scales) else 0):
        for i in range(first, len(layers)):
            _glorot(memory, layers[i], initial_scales[i - first], states, lane)
        for i in range(banks):
            _scatter(memory, layers[i], states, lane)

    running, power_1, power_2 = replicates, 1.0, 1.0
    for epoch in range(epochs + 1):
        # Scoring is one more pass of the same loop, so the forward code is compiled once.
        training = running > 0 and epoch < epochs
        order = train_rows if training else score_rows
        for lane in range(replicates if training and shuffle else 0):
            _shuffle(order, states, lane)

        for start in range(0, order.shape[1], batch_size):
            batch = order[:, start : start + batch_size]
            rows = batch.shape[1]
            _gather(memory, front.inputs, front.input_pitch, front.stride, inputs, batch)
            for i in range(len(layers)):
                layer = layers[i]
                if i < first:
                    table = values[layer.value]
                    _gather(memory, layer.inputs, layer.input_pitch, layer.stride, table, batch)
                if i < banks:
                    spread(memory, layer, rows)
                elif i == banks:
                    for row in range(rows):
                        scale(memory, front, row)
                        for b in range(banks):
                            mix(memory, layers[b], front, row)
                else:
                    weigh_inputs(memory, layer, rows)
                for s in range(layer.first_step, layer.last_step):
                    run_step(memory, steps[s], rows * layer.pitch)

            if not training:
                for lane in range(replicates):
                    for row in range(rows):
                        for unit in range(last.units):
                            at = last.outputs + row * last.pitch + unit * last.stride
                            outputs[lane, start + row, unit] = memory[at + lane]
                continue

            _gather(memory, head.targets, last.pitch, last.stride, targets, batch)
            _gather(memory, head.row_weights, LANES, last.stride, row_weights, batch)
            compare(memory, last, head, loss, rows)
            power_1, power_2 = power_1 * BETA_1, power_2 * BETA_2
            done = (epoch + start / order.shape[1]) / epochs
            pace = 1 - done if anneal else 1.0
            correction = np.float32(pace * math.sqrt(1 - power_2) / (1 - power_1))
            shrinking = np.float32(pace * decay)
            for i in range(len(layers) - 1, first - 1, -1):
                layer = layers[i]
                if i > 0:
                    propagate(memory, layer, layers[i - 1], rows)
                descend(memory, layer, rows, correction, shrinking)
            for i in range(banks):
                descend_bank(memory, layers[i], front, rows, correction, shrinking)
            if first:
                descend_scales(memory, front, rows, correction)

        if not training:
            break
        for lane in range(replicates):
            if memory[RATES + lane] > 0:
                epochs_run[lane] += 1
                count = order.shape[1]
                if not _end_epoch(memory, last, head, losses, epoch, count, lane, patience):
                    memory[RATES + lane] = 0
                    running -= 1
    flush_denormals(flushed)

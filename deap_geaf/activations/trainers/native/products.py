"""A dense layer's three matrix products, and Adam, which is fused into the last of them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from deap_geaf.activations.trainers.native.layout import ONES, RATES, forms
from deap_geaf.simd.vectors import (
    LANES,
    Memory,
    Value,
    Variable,
    fma,
    index,
    inline,
    interleave,
    llvm,
    span,
    splat,
    where,
)

# Keras's defaults.
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7

# A tile's sums must fit the registers: 32 with AVX-512, 16 without.
_TILE_ROWS = (4, 1)
_TILE_VECTORS = (4, 2, 1) if LANES == 16 else (2, 1)


class _Matrix(NamedTuple):
    memory: Memory
    row_step: Value | int
    column_step: Value | int


def _tiles(count: Value | int, sizes: Sequence[int]) -> Iterator[tuple[Value, int]]:
    """Cover ``count`` items with as many of the largest tile as fit, then of the next."""
    start = index(0)
    for size in sizes:
        stop = start + (index(count) - start) // size * size
        for first in span(start, stop, size):
            yield first, size
        start = stop


def _multiply(
    read_unit: Callable[[Memory, Value], Value],
    a: _Matrix,
    b: _Matrix,
    shape: tuple[Value | int, Value, Value],
    finish: Callable[[Value, Value, Value], None],
) -> None:
    """Hand ``finish(row, offset in the row, sum)`` each vector of ``a @ b``.

    ``shape`` is the result's rows, the length of each sum, and the result's pitch.
    """
    rows, depth, pitch = shape
    for column, width in _tiles(pitch // LANES, _TILE_VECTORS):
        for row, height in _tiles(rows, _TILE_ROWS):
            sums = {cell: Variable(splat(0.0)) for cell in product(range(height), range(width))}
            for k in span(0, depth):
                left, right = a.memory + k * a.column_step, b.memory + k * b.row_step
                units = [read_unit(left, (row + i) * a.row_step) for i in range(height)]
                vectors = [right[(column + j) * b.column_step] for j in range(width)]
                for (i, j), total in sums.items():
                    total.value = fma(units[i], vectors[j], total.value)
            for (i, j), total in sums.items():
                finish(row + i, (column + j) * LANES, total.value)


@inline
def weigh_inputs(memory: Memory, layer: Any, rows: Value) -> None:
    """sums = inputs @ weights + biases"""
    for read_unit, own in forms(layer):
        _weigh_inputs(memory, own, rows, read_unit)


def _weigh_inputs(memory: Memory, layer: Any, rows: Value, read_unit: Any) -> None:
    inputs = _Matrix(memory + layer.inputs, layer.input_pitch, layer.stride)
    weights = _Matrix(memory + layer.weights, layer.pitch, LANES)
    biases = weights.memory + layer.fan_in * layer.pitch

    def finish(row: Value, at: Value, total: Value) -> None:
        memory[layer.sums + row * layer.pitch + at] = total + biases[at]

    _multiply(read_unit, inputs, weights, (rows, layer.fan_in, layer.pitch), finish)


@inline
def propagate(memory: Memory, layer: Any, below: Any, rows: Value) -> None:
    """The layer below's upstream = deltas @ weights.T; its deltas = that × its slopes."""
    for read_unit, own in forms(layer):
        _propagate(memory, own, below, rows, read_unit)


def _propagate(memory: Memory, layer: Any, below: Any, rows: Value, read_unit: Any) -> None:
    deltas, pitch = _Matrix(memory + layer.deltas, layer.pitch, layer.stride), layer.input_pitch

    def finish(row: Value, at: Value, total: Value) -> None:
        cell = memory + (row * pitch + at)
        cell[below.upstream] = total
        cell[below.deltas] = total * cell[below.slopes]

    if read_unit is Memory.broadcast:
        _transpose(memory, layer)
        transposed = _Matrix(memory + layer.transposed, pitch, LANES)
    else:
        transposed = _Matrix(memory + layer.weights, LANES, layer.pitch)
    _multiply(read_unit, deltas, transposed, (rows, layer.units, pitch), finish)


def _transpose(memory: Memory, layer: Any) -> None:
    """The weights, in square blocks. What a block takes from past the last row only pads."""
    for row in span(0, layer.fan_in, LANES):
        for unit in span(0, layer.units, LANES):
            source = memory + (layer.weights + row * layer.pitch + unit)
            vectors = [source[layer.pitch * i] for i in range(LANES)]
            for _ in range(LANES.bit_length() - 1):  # so many perfect shuffles make a transpose
                pairs = zip(vectors[: LANES // 2], vectors[LANES // 2 :], strict=True)
                vectors = [half for pair in pairs for half in interleave(*pair)]
            target = memory + (layer.transposed + unit * layer.input_pitch + row)
            for i, vector in enumerate(vectors):
                target[layer.input_pitch * i] = vector


class Adam:
    """Steps on one layer's numbers.

    ``correction`` undoes the moments' bias towards zero, ``decay`` is the weight decay, and
    ``pace`` multiplies the learning rate.
    """

    def __init__(
        self, memory: Memory, layer: Any, correction: Value, decay: Value, pace: float = 1.0
    ) -> None:
        rates = memory[RATES]
        self._memory, self._moments = memory, layer.moments
        self._running, self._size = rates > 0.0, rates * splat(correction) * pace
        self._keep = fma(-rates, decay, 1.0)

    def step(self, at: Value, gradient: Value) -> None:
        old = self._memory[at]
        self._memory[at] = where(self._running, old - self._change(at, gradient), old)

    def shrinking_step(self, at: Value, gradient: Value) -> None:
        """With weight decay."""
        old = self._memory[at]
        new = fma(old, self._keep, -self._change(at, gradient))
        self._memory[at] = where(self._running, new, old)

    def _change(self, at: Value, gradient: Value) -> Value:
        cell, first, second = self._memory + at, self._moments, self._moments * 2
        mean = fma(gradient - cell[first], 1 - BETA_1, cell[first])
        square = fma(fma(gradient, gradient, -cell[second]), 1 - BETA_2, cell[second])
        cell[first], cell[second] = mean, square
        return mean * self._size / (llvm("sqrt", square) + EPSILON)


@inline
def descend(memory: Memory, layer: Any, rows: Value, correction: Value, decay: Value) -> None:
    """One Adam step on the layer's weights, biases and learned constants. Only weights decay."""
    adam = Adam(memory, layer, correction, decay)
    for read_unit, own in forms(layer):
        _descend(memory, own, rows, read_unit, adam)


def _descend(memory: Memory, layer: Any, rows: Value, read_unit: Any, adam: Adam) -> None:
    inputs = _Matrix(memory + layer.inputs, layer.stride, layer.input_pitch)
    deltas = _Matrix(memory + layer.deltas, layer.pitch, LANES)

    def step_weights(row: Value, at: Value, total: Value) -> None:
        adam.shrinking_step(layer.weights + row * layer.pitch + at, total)

    def step_biases(_: Value, at: Value, total: Value) -> None:
        adam.step(layer.weights + layer.fan_in * layer.pitch + at, total)

    _multiply(read_unit, inputs, deltas, (layer.fan_in, rows, layer.pitch), step_weights)
    descend_learned(memory, layer, rows, read_unit, adam)
    ones = _Matrix(memory + ONES, 0, 0)
    _multiply(Memory.broadcast, ones, deltas, (1, rows, layer.pitch), step_biases)


def descend_learned(memory: Memory, layer: Any, rows: Value, read_unit: Any, adam: Adam) -> None:
    """One step on the constants that the layer's function learns."""
    for k in span(0, layer.learned_count):
        adam.step(layer.learned + k * LANES, _learned_gradient(memory, layer, k, rows, read_unit))


def _learned_gradient(memory: Memory, layer: Any, k: Value, rows: Value, read_unit: Any) -> Value:
    """Sum upstream × sensitivity over the rows, into the first row, then over the units."""
    sensitivities = memory + (layer.sensitivities + k * layer.matrix_size)
    for at in span(0, layer.pitch, LANES):
        total = Variable(splat(0.0))
        for row in span(0, rows):
            cell = row * layer.pitch + at
            total.value = fma(memory[layer.upstream + cell], sensitivities[cell], total.value)
        sensitivities[at] = total.value
    total = Variable(splat(0.0))
    for unit in span(0, layer.units):
        total.value += read_unit(sensitivities, unit * layer.stride)
    return total.value

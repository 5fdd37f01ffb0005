"""The input neurons' steps, forward and back.

All work is column by column, so a vector holds neighbouring columns, or replicates of one. A
block of columns need not end with a vector. What a write puts past its end is overwritten by the
next block, so blocks and rows are always written in order.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from deap_geaf.activations.trainers.native.layout import unit_readers
from deap_geaf.activations.trainers.native.products import Adam, descend_learned
from deap_geaf.simd.vectors import (
    LANES,
    Memory,
    Value,
    Variable,
    fma,
    inline,
    span,
    splat,
    where,
)

# A column's scale learns this many times as fast as a weight, or the weights would get there first.
_SCALES_PACE = 4.0


class _Bank:
    """A bank's matrices, by neuron or sum. ``front`` is the layer that joins all the inputs."""

    def __init__(self, memory: Memory, layer: Any, front: Any) -> None:
        self._memory, self._layer, self._front = memory, layer, front
        self._block = layer.fan_in * layer.stride

    def vectors(self) -> Iterator[Value]:
        return span(0, self._layer.input_pitch, LANES)

    def neuron(self, matrix: Value, row: Value, k: Value) -> Memory:
        return self._memory + (matrix + row * self._layer.pitch + k * self._block)

    def sum(self, matrix: Value, row: Value, d: Value) -> Memory:
        return self._memory + (
            matrix + row * self._front.pitch + self._layer.place + d * self._block
        )

    def values(self, row: Value) -> Memory:
        return self._memory + (self._layer.inputs + row * self._layer.input_pitch)

    def slope(self, k: Value) -> Value:
        return self._layer.weights + k * self._layer.input_pitch

    def shift(self, k: Value) -> Value:
        return self.slope(self._layer.neurons + k)

    def weight(self, d: Value, k: Value) -> Value:
        return self.slope((d + 2) * self._layer.neurons + k)


def _dot(pairs: Iterable[tuple[Value, Value]]) -> Value:
    """The sum of the products of pairs, which a ``span`` may yield."""
    total = Variable(splat(0.0))
    for a, b in pairs:
        total.value = fma(a, b, total.value)
    return total.value


@inline
def spread(memory: Memory, layer: Any, rows: Value) -> None:
    """A bank's sums = slopes × values + shifts"""
    bank = _Bank(memory, layer, None)
    for row in span(0, rows):
        for k in span(0, layer.neurons):
            for at in bank.vectors():
                slope, shift = memory[bank.slope(k) + at], memory[bank.shift(k) + at]
                bank.neuron(layer.sums, row, k)[at] = fma(bank.values(row)[at], slope, shift)


@inline
def scale(memory: Memory, front: Any, row: Value) -> None:
    """Start a row of the front with the inputs that pass straight on, times their scales."""
    for at in span(0, front.input_pitch, LANES):
        value = memory[front.inputs + row * front.input_pitch + at]
        memory[front.outputs + row * front.pitch + at] = value * memory[front.weights + at]


@inline
def mix(memory: Memory, layer: Any, front: Any, row: Value) -> None:
    """Go on with a bank's weighted sums, times their columns' scales."""
    bank = _Bank(memory, layer, front)
    for d in span(0, layer.mixes):
        for at in bank.vectors():
            total = _dot(
                (bank.neuron(layer.outputs, row, k)[at], memory[bank.weight(d, k) + at])
                for k in span(0, layer.neurons)
            )
            bank.sum(front.outputs, row, d)[at] = total * memory[front.weights + at]


@inline
def descend_bank(
    memory: Memory, layer: Any, front: Any, rows: Value, correction: Value, decay: Value
) -> None:
    """One Adam step on a bank. Its part of the scales' gradient is added to the front's sums."""
    bank = _Bank(memory, layer, front)
    for row in span(0, rows):
        for k in span(0, layer.neurons):
            for at in bank.vectors():
                total = _dot(
                    (bank.sum(front.upstream, row, d)[at], memory[bank.weight(d, k) + at])
                    for d in span(0, layer.mixes)
                )
                bank.neuron(layer.upstream, row, k)[at] = total * memory[front.weights + at]

    adam = Adam(memory, layer, correction, decay)
    for k in span(0, layer.neurons):
        for at in bank.vectors():
            by_slope, by_shift = Variable(splat(0.0)), Variable(splat(0.0))
            for row in span(0, rows):
                upstream = bank.neuron(layer.upstream, row, k)[at]
                delta = upstream * bank.neuron(layer.slopes, row, k)[at]
                by_slope.value = fma(delta, bank.values(row)[at], by_slope.value)
                by_shift.value += delta
            adam.step(bank.slope(k) + at, by_slope.value)
            adam.step(bank.shift(k) + at, by_shift.value)
            for d in span(0, layer.mixes):
                weight = bank.weight(d, k) + at
                total = _dot(
                    (bank.sum(front.upstream, row, d)[at], bank.neuron(layer.outputs, row, k)[at])
                    for row in span(0, rows)
                )
                # Past the bank's last column the front has other inputs, which it must not touch.
                own = memory[layer.columns + at] > 0.0
                memory[front.sums + at] += where(own, total * memory[weight], 0.0)
                adam.shrinking_step(weight, total * memory[front.weights + at])
    for read_unit in unit_readers(layer):
        descend_learned(memory, layer, rows, read_unit, adam)


@inline
def descend_scales(memory: Memory, front: Any, rows: Value, correction: Value) -> None:
    """One Adam step on the scales, after the banks have added their parts."""
    adam = Adam(memory, front, correction, splat(0.0), _SCALES_PACE)
    for at in span(0, front.input_pitch, LANES):
        total = Variable(memory[front.sums + at])
        for row in span(0, rows):
            value = memory[front.inputs + row * front.input_pitch + at]
            total.value = fma(memory[front.upstream + row * front.pitch + at], value, total.value)
        adam.step(front.weights + at, total.value)
        memory[front.sums + at] = splat(0.0)

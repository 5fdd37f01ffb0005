"""A dense network's outputs as a function of one vector of numbers, and their slopes by each."""

from typing import Any

import numba
import numpy as np

from deap_geaf.activations.problem import Problem
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.native.interpreter import run_step
from deap_geaf.activations.trainers.native.layout import Layout
from deap_geaf.activations.trainers.native.products import propagate, weigh_inputs
from deap_geaf.jit import helper, kernel
from deap_geaf.simd.vectors import LANES

_BATCH = 64

uint64: Any = numba.uint64


class Linearised:
    """A network without input neurons, on fixed rows.

    Its numbers are, layer by layer, the weights row by row, the biases, and the learned constants.
    """

    def __init__(self, network: Network, problem: Problem) -> None:
        self._layout = layout = Layout(network, problem.shape, _BATCH, packed=False)
        self._problem, self._roots = problem, np.sqrt(problem.row_weights)
        places, lanes = [], []
        for layer in layout.layers:
            rows = layer.weights + layer.pitch * np.arange(layer.fan_in + 1)
            places += [*(rows[:, None] + np.arange(layer.units)).flat]
            lanes += [1] * (layer.fan_in + 1) * layer.units + [LANES] * layer.learned_count
            places += range(layer.learned, layer.learned + LANES * layer.learned_count)
        # A constant fills a whole vector.
        self._places, self._sources = np.array(places), np.repeat(np.arange(len(lanes)), lanes)
        #: Where the constants start; the weights and biases are zero here.
        self.origin = np.zeros(len(lanes))
        self.origin[self._sources] = layout.memory[self._places]

    def outputs(self, numbers: np.ndarray) -> np.ndarray:
        """A row of outputs for each row."""
        return self._run(numbers, np.empty((0, len(numbers))))

    def errors(self, numbers: np.ndarray) -> np.ndarray:
        """The outputs less the targets, row after row. Their squares count as their rows do."""
        return ((self.outputs(numbers) - self._problem.targets) * self._roots).ravel()

    def slopes(self, numbers: np.ndarray, out: np.ndarray) -> None:
        """Fill a float64 matrix, with a row for each of ``errors`` and a column for each number."""
        self._run(numbers, out)

    def _run(self, numbers: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        layout, outputs = self._layout, np.empty(self._problem.targets.shape)
        layout.memory[self._places] = numbers[self._sources]
        layers, steps, _ = layout.tables
        _linearise(layout.memory, layers, steps, self._problem.inputs, self._roots, outputs, slopes)
        return outputs


@helper
def _write_slopes(memory: np.ndarray, layer: Any, row: int, line: np.ndarray, start: int) -> int:
    """One output's slopes by a layer's numbers. Returns where the next layer's begin."""
    cells, units = uint64(row * layer.pitch), uint64(layer.units)
    deltas, at = uint64(layer.deltas) + cells, uint64(start)
    for i in range(layer.fan_in + 1):
        given = memory[layer.inputs + row * layer.input_pitch + i] if i < layer.fan_in else 1.0
        for unit in range(units):
            line[at + unit] = given * memory[deltas + unit]
        at += units
    for k in range(layer.learned_count):
        total, own = 0.0, uint64(layer.sensitivities + k * layer.matrix_size) + cells
        for unit in range(units):
            total += memory[uint64(layer.upstream) + cells + unit] * memory[own + unit]
        line[at + uint64(k)] = total
    return start + (layer.fan_in + 1) * layer.units + layer.learned_count


@kernel(
    "activations/trainers/native/*.py",
    "simd/elementary.py",
    "simd/vectors.py",
    "expressions/opcodes.py",
    "expressions/primitives.py",
    allocates=False,
)
def _linearise(
    memory: np.ndarray,
    layers: np.ndarray,
    steps: np.ndarray,
    inputs: np.ndarray,
    factors: np.ndarray,
    outputs: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """Write the outputs; and, if there is room, their slopes times each row's factor."""
    first, last = layers[0], layers[len(layers) - 1]
    for start in range(0, len(inputs), _BATCH):
        rows = min(_BATCH, len(inputs) - start)
        for row in range(rows):
            for i in range(first.fan_in):
                memory[first.inputs + row * first.input_pitch + i] = inputs[start + row, i]
        for layer in layers:
            weigh_inputs(memory, layer, rows)
            for s in range(layer.first_step, layer.last_step):
                run_step(memory, steps[s], rows * layer.pitch)

        for output in range(last.units):
            for row in range(rows):
                outputs[start + row, output] = memory[last.outputs + row * last.pitch + output]
            if not len(slopes):
                continue
            for row in range(rows):
                for unit in range(last.units):
                    own = factors[start + row, 0] if unit == output else 0.0
                    memory[last.deltas + row * last.pitch + unit] = own
            for i in range(len(layers) - 1, 0, -1):
                propagate(memory, layers[i], layers[i - 1], rows)
            for row in range(rows):
                line, at = slopes[(start + row) * last.units + output], 0
                for layer in layers:
                    at = _write_slopes(memory, layer, row, line, at)

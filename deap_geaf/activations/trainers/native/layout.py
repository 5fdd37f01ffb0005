"""Where a network lives in the kernel's one block of floats.

Every matrix (a batch of values, or a layer's weights with the biases as the last row) is stored
row by row, in one of two ways:

- *packed*: a vector holds one unit of ``LANES`` replicates, so narrow layers fill it;
- *alone*: a vector holds ``LANES`` units of one network, and rows are padded to whole vectors.

Either way a unit of a replicate is at ``row * pitch + unit * stride + replicate``, and sums run
in the same order, so both give the same bits.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from deap_geaf.activations.problem import Shape
from deap_geaf.activations.space import Network
from deap_geaf.activations.space.inputs import Bank, InputNeurons
from deap_geaf.data.encoding import VALUES
from deap_geaf.expressions import PRIMITIVES, Expression
from deap_geaf.expressions.opcodes import OPCODES, Instruction, postfix
from deap_geaf.expressions.tree import X
from deap_geaf.simd.vectors import LANES, Memory, Value, cases, index

# The first vectors of the block: zeros, ones, and each lane's learning rate (0 once it stops).
ZEROS, ONES, RATES, _FIRST_FREE = range(0, 4 * LANES, LANES)
_BYTES = 4


class Layer(NamedTuple):
    """A layer's sizes, and the offsets of its matrices.

    Input neurons come first: a layer for each bank, and then the front, whose outputs are the
    inputs that pass straight on and the banks' sums. The front's weights are the columns' scales.
    """

    stride: int
    fan_in: int
    units: int
    input_pitch: int
    pitch: int
    inputs: int
    weights: int
    transposed: int
    sums: int
    outputs: int
    slopes: int  # of the outputs, by the sums
    upstream: int  # of the loss, by the outputs
    deltas: int  # of the loss, by the sums
    moments: int  # the distance from a weight to its first Adam moment, and on to the second
    learned: int
    learned_count: int
    sensitivities: int  # of the outputs, by each learned constant
    matrix_size: int
    first_step: int
    last_step: int
    value: int = 0  # the place among VALUES of what a bank or the front reads
    neurons: int = 0  # of a bank, for each column
    mixes: int = 0  # its weighted sums for each column
    place: int = 0  # where in a row of the front those begin
    columns: int = 0  # a row with 1 for each of its columns


class Operand(NamedTuple):
    """Offsets of values and slopes. A mask of 0 repeats one vector; -1 walks a whole matrix."""

    values: int
    values_mask: int
    slopes: int
    slopes_mask: int


class Head(NamedTuple):
    """What the loss needs beside the last layer."""

    targets: int
    row_weights: int
    losses: int


def _record(*fields: str) -> np.dtype[Any]:
    return np.dtype([(field, np.int64) for field in fields])


LAYER, HEAD = _record(*Layer._fields), _record(*Head._fields)
#: A step's names for the arguments of its primitive.
OPERANDS = ("a", "b", "c")
_OPERAND_FIELDS = [f"{name}_{field}" for name in OPERANDS for field in Operand._fields]
STEP = _record("opcode", "values", "slopes", *_OPERAND_FIELDS)


class Layout:
    """A network's memory, with the tables that the kernel walks."""

    def __init__(self, network: Network, shape: Shape, batch: int, packed: bool) -> None:
        self.stride = LANES if packed else 1
        self.layers: list[Layer] = []
        self._batch = batch
        self._end = _FIRST_FREE
        self._steps: list[tuple[int, ...]] = []
        self._presets = {ONES: 1.0}
        sizes = network.sizes(shape)
        widest = max([*sizes[1:], *(bank.neurons * shape.numeric for bank in network.banks)])
        self._largest = batch * self._pitch(widest)
        self._registers: dict[int, tuple[int, int]] = {}

        if network.inputs:
            self._place_inputs(network.inputs, shape, sizes[0])
        #: Where the dense layers begin.
        self.first = len(self.layers)
        inputs = (
            self.layers[-1].outputs if self.layers else self._take(batch * self._pitch(sizes[0]))
        )
        activations = (*network.activations, network.output or X)
        for fan_in, units, activation in zip(sizes, sizes[1:], activations, strict=False):
            self.layers.append(self._place_dense(inputs, fan_in, units, activation))
            inputs = self.layers[-1].outputs
        last = self.layers[-1]
        head = Head(self._take(last.matrix_size), self._take(batch * LANES),
                    self._take(last.pitch))  # fmt: skip

        self.memory = _aligned_zeros(self._end)
        for at, value in self._presets.items():
            self.memory[at : at + LANES] = value
        for layer in self._banks():
            self._view(layer.columns, 1, layer.fan_in)[:] = 1
        if network.inputs:
            self.scales()[:] = 1
        self.tables = _table(self.layers, LAYER), _table(self._steps, STEP), _table([head], HEAD)

    def numbers(self) -> list[np.ndarray]:
        """Views of the dense layers' weights and then the banks', as a result has them."""
        dense = self.layers[self.first :]
        views = [self._view(layer.weights, layer.fan_in + 1, layer.units) for layer in dense]
        for bank in self._banks():
            rows = self._view(bank.weights, (2 + bank.mixes) * bank.neurons, bank.fan_in)
            views.append(rows.reshape(self.stride, -1, bank.neurons, bank.fan_in))
        return views

    def scales(self) -> np.ndarray:
        """A view of the front's scales, of shape (replicates, inputs)."""
        front = self.layers[self.first - 1]
        return self._view(front.weights, 1, front.fan_in)[:, 0]

    def learned(self) -> list[np.ndarray]:
        """Views of each bank's and then each dense layer's constants: (replicates, constants)."""
        layers = (*self._banks(), *self.layers[self.first :])
        return [self._view(layer.learned, layer.learned_count, 1)[:, :, 0] for layer in layers]

    def _banks(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.neurons]

    def _view(self, start: int, rows: int, units: int) -> np.ndarray:
        pitch = self._pitch(units)
        strides = _BYTES, _BYTES * pitch, _BYTES * self.stride
        shape = self.stride, rows, units
        return np.ndarray(shape, np.float32, self.memory, _BYTES * start, strides)

    def _pitch(self, units: int) -> int:
        return -(-units * self.stride // LANES) * LANES

    def _take(self, size: int) -> int:
        self._end += size
        return self._end - size

    def _place_inputs(self, neurons: InputNeurons, shape: Shape, joined: int) -> None:
        place = shape.inputs
        for bank in neurons.banks:
            self.layers.append(self._place_bank(bank, shape.numeric, place))
            place += bank.sums * shape.numeric
        scales = self._pitch(shape.inputs)
        front = self._place_layer(self._take(self._batch * scales), shape.inputs, joined, scales, X)
        # It has no function, so its steps are none.
        self.layers.append(front._replace(value=VALUES.index(neurons.value), last_step=0))

    def _place_bank(self, bank: Bank, columns: int, place: int) -> Layer:
        pitch = self._pitch(columns)
        inputs, weights = self._take(self._batch * pitch), bank.neurons * (2 + bank.sums) * pitch
        layer = self._place_layer(inputs, columns, bank.neurons * columns, weights, bank.function)
        return layer._replace(
            value=VALUES.index(bank.value),
            neurons=bank.neurons,
            mixes=bank.sums,
            place=place * self.stride,
            columns=self._take(pitch),
        )

    def _place_dense(self, inputs: int, fan_in: int, units: int, activation: Expression) -> Layer:
        pitch = self._pitch(units)
        layer = self._place_layer(inputs, fan_in, units, (fan_in + 1) * pitch, activation)
        transposed = pitch * layer.input_pitch if self.layers and self.stride == 1 else 0
        return layer._replace(transposed=self._take(transposed))

    def _place_layer(
        self, inputs: int, fan_in: int, units: int, weights_size: int, activation: Expression
    ) -> Layer:
        input_pitch, pitch = self._pitch(fan_in), self._pitch(units)
        size = self._batch * pitch + LANES  # a bank may write a vector past its last row
        starts = [value for name, value in postfix(activation) if name == "learn"]
        moments = weights_size + len(starts) * LANES
        weights = self._take(3 * moments)
        learned = weights + weights_size
        self._presets.update({learned + k * LANES: start for k, start in enumerate(starts)})
        sums, outputs, slopes, upstream, deltas = (self._take(size) for _ in range(5))
        sensitivities = self._take(len(starts) * size)

        first_step = len(self._steps)
        # One pass for the slope by the sums, and one more for each learned constant.
        self._compile(activation, sums, learned, None, (outputs, slopes))
        for k in range(len(starts)):
            self._compile(activation, sums, learned, k, (outputs, sensitivities + k * size))
        return Layer(
            self.stride, fan_in, units, input_pitch, pitch, inputs, weights, 0,
            sums, outputs, slopes, upstream, deltas, moments, learned, len(starts),
            sensitivities, size, first_step, len(self._steps),
        )  # fmt: skip

    def _compile(
        self,
        activation: Expression,
        sums: int,
        learned: int,
        by_constant: int | None,
        result: tuple[int, int],
    ) -> None:
        """Turn postfix instructions into steps whose operands are offsets."""
        stack: list[Operand] = []
        constants_seen = 0
        instructions = postfix(activation)
        if len(instructions) == 1:  # a bare leaf must still be copied to the outputs
            instructions = (*instructions, Instruction("constant"), Instruction("add"))
        for position, (name, value) in enumerate(instructions, 1):
            if name == "x":
                stack.append(Operand(sums, -1, ONES if by_constant is None else ZEROS, 0))
            elif name == "learn":
                slope = ONES if by_constant == constants_seen else ZEROS
                stack.append(Operand(learned + constants_seen * LANES, 0, slope, 0))
                constants_seen += 1
            elif name == "constant":
                stack.append(Operand(self._take(LANES), 0, ZEROS, 0))
                self._presets[stack[-1].values] = value
            else:
                depth = len(stack) - PRIMITIVES[name].arity
                values, slopes = result if position == len(instructions) else self._register(depth)
                fields = [field for operand in stack[depth:] for field in operand]
                unused = [0] * (len(_OPERAND_FIELDS) - len(fields))
                self._steps.append((OPCODES[name], values, slopes, *fields, *unused))
                stack[depth:] = [Operand(values, -1, slopes, -1)]

    def _register(self, depth: int) -> tuple[int, int]:
        """Scratch for one level of the stack. All layers share it, which keeps it in cache."""
        if depth not in self._registers:
            self._registers[depth] = self._take(self._largest), self._take(self._largest)
        return self._registers[depth]


def _table(rows: Sequence[tuple[int, ...]], record: np.dtype[Any]) -> np.ndarray:
    """NumPy fills records one field at a time, which takes several times as long."""
    return np.fromiter(chain.from_iterable(rows), np.int64).view(record)


def _aligned_zeros(size: int) -> np.ndarray:
    """Vectors that straddle two cache lines load at half the speed."""
    block = np.zeros(size + 16, np.float32)
    return block[-block.ctypes.data % 64 // _BYTES :][:size]


def unit_readers(layer: Any) -> Any:
    """Emit the loop's body for both layouts, with the way each reads one unit as a vector."""

    def packed(memory: Memory, offset: Value | int) -> Value:
        return memory[offset]

    for stride in cases(layer.stride, (1, LANES)):
        yield Memory.broadcast if stride == 1 else packed


def forms(layer: Any) -> Iterator[tuple[Any, Any]]:
    """``unit_readers`` with their layers, and one more for a lone layer whose rows are one vector.

    There the loops would take longer than their work, but LLVM drops them if it knows the pitch.
    """
    narrow = {"stride": index(1), "pitch": index(LANES), "input_pitch": index(LANES)}
    is_narrow = layer.stride.equals(1) & (layer.pitch + layer.input_pitch).equals(2 * LANES)
    for case in cases(is_narrow, (0, 1)):
        if case:
            yield Memory.broadcast, SimpleNamespace(vars(layer) | narrow)
        else:
            yield from ((read_unit, layer) for read_unit in unit_readers(layer))

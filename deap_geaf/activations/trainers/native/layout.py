"""Where a network lives in the kernel's one block of floats.

Every matrix (a batch of values, or a layer's weights with the biases as the last row) is stored
row by row, in one of two ways:

- *packed*: a vector holds one unit of ``LANES`` replicates, so narrow layers fill it;
- *alone*: a vector holds ``LANES`` units of one network, and rows are padded to whole vectors.

Either way a unit of a replicate is at ``row * pitch + unit * stride + replicate``, and sums run
in the same order, so both give the same bits.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from deap_geaf.activations.trainers.native.simd import LANES, Memory, Value, cases
from deap_geaf.expressions import PRIMITIVES, Expression
from deap_geaf.expressions.opcodes import OPCODES, Instruction, postfix

# The first vectors of the block: zeros, ones, and each lane's learning rate (0 once it stops).
ZEROS, ONES, RATES, _FIRST_FREE = range(0, 4 * LANES, LANES)


class Layer(NamedTuple):
    """A layer's sizes, and the offsets of its matrices."""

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

    def __init__(
        self, sizes: Sequence[int], activations: Sequence[Expression], batch: int, packed: bool
    ) -> None:
        self.stride = LANES if packed else 1
        self.layers: list[Layer] = []
        self._batch = batch
        self._end = _FIRST_FREE
        self._steps: list[tuple[int, ...]] = []
        self._presets = {ONES: 1.0}
        self._largest = batch * self._pitch(max(sizes[1:]))
        self._registers: dict[int, tuple[int, int]] = {}

        inputs = self._take(batch * self._pitch(sizes[0]))
        for fan_in, units, activation in zip(sizes, sizes[1:], activations, strict=False):
            self.layers.append(self._place_layer(inputs, fan_in, units, activation))
            inputs = self.layers[-1].outputs
        last = self.layers[-1]
        head = Head(self._take(last.matrix_size), self._take(batch * LANES),
                    self._take(last.pitch))  # fmt: skip

        self.memory = _aligned_zeros(self._end)
        self.memory.reshape(-1, LANES)[[at // LANES for at in self._presets]] = np.array(
            [*self._presets.values()]
        )[:, None]
        self.tables = (
            np.array(self.layers, LAYER),
            np.array(self._steps, STEP),
            np.array([head], HEAD),
        )

    def weights(self, layer: Layer) -> np.ndarray:
        """A view of shape (replicates, fan_in + 1, units); the last row holds the biases."""
        matrix = self.memory[layer.weights :][: (layer.fan_in + 1) * layer.pitch]
        matrix = matrix.reshape(layer.fan_in + 1, -1, self.stride)
        return matrix[:, : layer.units].transpose(2, 0, 1)

    def learned(self, layer: Layer) -> np.ndarray:
        """A view of the learned constants, of shape (replicates, constants)."""
        vectors = self.memory[layer.learned :][: layer.learned_count * LANES]
        return vectors.reshape(-1, LANES)[:, : self.stride].T

    def _pitch(self, units: int) -> int:
        return -(-units * self.stride // LANES) * LANES

    def _take(self, size: int) -> int:
        self._end += size
        return self._end - size

    def _place_layer(self, inputs: int, fan_in: int, units: int, activation: Expression) -> Layer:
        input_pitch, pitch = self._pitch(fan_in), self._pitch(units)
        size = self._batch * pitch
        starts = [value for name, value in postfix(activation) if name == "learn"]
        moments = (fan_in + 1) * pitch + len(starts) * LANES
        weights = self._take(3 * moments)
        learned = weights + (fan_in + 1) * pitch
        self._presets.update({learned + k * LANES: start for k, start in enumerate(starts)})
        sums, outputs, slopes, upstream, deltas = (self._take(size) for _ in range(5))
        sensitivities = self._take(len(starts) * size)

        first_step = len(self._steps)
        # One pass for the slope by the sums, and one more for each learned constant.
        self._compile(activation, sums, learned, None, (outputs, slopes))
        for k in range(len(starts)):
            self._compile(activation, sums, learned, k, (outputs, sensitivities + k * size))
        return Layer(
            self.stride, fan_in, units, input_pitch, pitch, inputs, weights,
            self._take(pitch * input_pitch if self.layers and self.stride == 1 else 0),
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


def _aligned_zeros(size: int) -> np.ndarray:
    """Vectors that straddle two cache lines load at half the speed."""
    block = np.zeros(size + 16, np.float32)
    return block[-block.ctypes.data % 64 // 4 :][:size]


def unit_readers(layer: Any) -> Any:
    """Emit the loop's body for both layouts, with the way each reads one unit as a vector."""

    def packed(memory: Memory, offset: Value | int) -> Value:
        return memory[offset]

    for stride in cases(layer.stride, (1, LANES)):
        yield Memory.broadcast if stride == 1 else packed

"""A different activation for each network and task, with nothing compiled per expression.

The host sorts the (network, task) rows by expression and cuts them into blocks. The jitted code
then runs one expression's instructions on one block at a time, so it computes only the primitives
that each row really has.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from deap_geaf.behaviors.network.equations import Array
from deap_geaf.expressions import PRIMITIVES, Expression
from deap_geaf.expressions.opcodes import postfix

_BLOCK_FLOATS = 4096
_LEAVES = {"x": 0, "constant": 1, "learn": 1}


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Schedule:
    """What to run on which rows. Its shapes depend on the number of rows, not on expressions."""

    order: Array
    places: Array  # the inverse of `order`
    blocks: Array  # first row, first instruction, last instruction
    block_count: Array
    instructions: Array  # opcode, stack slot, constant
    primitives: tuple[str, ...] = field(metadata={"static": True})
    block_rows: int = field(metadata={"static": True})
    stack_depth: int = field(metadata={"static": True})


def primitives_of(expressions: Iterable[Expression]) -> tuple[str, ...]:
    """The primitives that some expressions need."""
    return tuple(sorted({name for e in expressions for name, _ in postfix(e)} - _LEAVES.keys()))


def schedule(
    expressions: Sequence[Expression],
    choices: np.ndarray,
    rows: int,
    row_floats: int,
    primitives: tuple[str, ...],
) -> Schedule:
    """Row ``i`` gets ``expressions[choices[i]]``. The rest of ``rows`` are padding, and idle."""
    packed = np.asarray(choices, np.int32).tobytes()
    return _schedule(tuple(expressions), packed, rows, row_floats, primitives)


@lru_cache(maxsize=256)  # where the activations are fixed, full batches all have one schedule
def _schedule(
    expressions: tuple[Expression, ...],
    packed: bytes,
    rows: int,
    row_floats: int,
    primitives: tuple[str, ...],
) -> Schedule:
    choices = np.frombuffer(packed, np.int32)
    block_rows = min(max(_BLOCK_FLOATS // row_floats, 1), rows)
    used, counts = np.unique(choices, return_counts=True)
    programs = [_program(expressions[i], primitives) for i in used]
    lengths = np.array([len(program) for program in programs])
    ends, parts = np.cumsum(lengths), -(-counts // block_rows)
    owner = np.repeat(np.arange(len(used)), parts)
    part = np.arange(len(owner)) - np.repeat(np.cumsum(parts) - parts, parts)
    blocks = np.zeros((rows, 3), np.int32)
    starts = (np.cumsum(counts) - counts)[owner] + part * block_rows
    blocks[: len(owner)] = np.stack([starts, (ends - lengths)[owner], ends[owner]], axis=1)

    instructions = np.zeros((_at_least(8 * rows + 64, ends[-1]), 3), np.float32)
    instructions[: ends[-1]] = np.concatenate(programs)
    order = np.arange(rows, dtype=np.int32)
    order[: len(choices)] = np.argsort(choices, kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(rows)
    depth = _at_least(4, int(instructions[:, 1].max()) + 1)
    return Schedule(
        order, places, blocks, np.int32(len(owner)), instructions, primitives, block_rows, depth
    )


@jax.custom_jvp
def activate(plan: Schedule, z: Array) -> Array:
    """Apply each row's expression to ``z``, whose first two axes are the rows."""
    return _interpret(plan, z)


@activate.defjvp
def _activate_with_slope(
    primals: tuple[Schedule, Array], tangents: tuple[Schedule, Array]
) -> Array:
    # Reverse mode cannot cross a loop of unknown length, but an elementwise slope is all it needs.
    plan, z = primals
    value, slope = jax.jvp(partial(_interpret, plan), (z,), (jnp.ones_like(z),))
    return value, slope * tangents[1]


def _interpret(plan: Schedule, z: Array) -> Array:
    spare = jnp.zeros(plan.block_rows, jnp.int32)  # the last block may run past the end
    rows = z.reshape(len(plan.order), -1)[jnp.concatenate([plan.order, spare])]

    def branch(name: str) -> Array:
        arity, function, _ = PRIMITIVES[name]
        return lambda x, constant, *stacked: function(jnp, *stacked[:arity])

    leaves = [lambda x, *_: x, lambda x, constant, *_: jnp.full_like(x, constant)]
    branches = leaves + [branch(name) for name in plan.primitives]
    most_arguments = max((PRIMITIVES[name].arity for name in plan.primitives), default=0)

    def run_block(block: Array, results: Array) -> Array:
        start, first, last = plan.blocks[block]
        x = lax.dynamic_slice_in_dim(rows, start, plan.block_rows)

        def run_instruction(i: Array, stack: Array) -> Array:
            opcode, slot = plan.instructions[i, :2].astype(jnp.int32)
            operands = x, plan.instructions[i, 2], *(stack[slot + k] for k in range(most_arguments))
            return stack.at[slot].set(lax.switch(opcode, branches, *operands))

        stack = lax.fori_loop(first, last, run_instruction, jnp.zeros((plan.stack_depth, *x.shape)))
        # Blocks come in order, so the next one overwrites any rows that were not this one's.
        return lax.dynamic_update_slice_in_dim(results, stack[0], start, 0)

    results = lax.fori_loop(0, plan.block_count, run_block, jnp.zeros_like(rows))
    return results[plan.places].reshape(z.shape)


@lru_cache(maxsize=2**14)
def _program(expression: Expression, primitives: tuple[str, ...]) -> np.ndarray:
    instructions, height = [], 0
    for name, value in postfix(expression):
        height -= PRIMITIVES[name].arity if name in PRIMITIVES else 0
        opcode = _LEAVES[name] if name in _LEAVES else 2 + primitives.index(name)
        instructions.append((opcode, height, value))
        height += 1
    return np.array(instructions, np.float32)


def _at_least(usual: int, needed: int) -> int:
    """The usual size, doubled as often as it takes."""
    while usual < needed:
        usual *= 2
    return usual

"""Expressions as arrays, which one compiled JAX program runs and differentiates to any order.

Reverse mode cannot cross a loop of unknown length. But an activation acts on each number alone, so
its derivatives are all that the chain rule needs, and the loop computes those beside its values.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.custom_derivatives import SymbolicZero

from deap_geaf.expressions.opcodes import postfix
from deap_geaf.expressions.primitives import PRIMITIVES, Primitive
from deap_geaf.expressions.tree import Expression

Array = Any
#: Values, and then their first, second and further derivatives by ``x``.
Jet = list[Array]

_X, _MOST_OPERANDS = -1, 3


def _fixed_power(xp: Any, base: Array, exponent: Array) -> Array:
    """The slope by the exponent is NaN for a negative base, even when it is multiplied by zero."""
    return PRIMITIVES["pow"].function(xp, base, lax.stop_gradient(exponent))


_FUNCTIONS = {**PRIMITIVES, "fixed pow": Primitive(2, _fixed_power)}


class Capacity(NamedTuple):
    """What a compiled program has room for. Expressions within one capacity share it."""

    #: These four can turn up in any expression, when it is brought into its canonical form.
    primitives: tuple[str, ...] = ("add", "mul", "neg", "sub")
    steps: int = 32
    registers: int = 2
    constants: int = 0

    def holding(self, expressions: Iterable[Expression]) -> Capacity:
        """This one, or the next larger that has room for these too."""
        primitives, steps, registers, constants = self
        for expression in expressions:
            needs = _Compiler(expression)
            primitives = tuple(sorted({*primitives, *(name for name, _, _ in needs.steps[:-1])}))
            steps = _room(steps, len(needs.steps))
            registers = _room(registers, needs.registers)
            constants = _room(constants, needs.learned)
        return Capacity(primitives, steps, registers, constants)


def _room(present: int, needed: int) -> int:
    return present if needed <= present else _room(max(2 * present, 4), needed)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Program:
    """An activation that ``jax.jit`` takes as an argument. Call it as any other.

    A step applies a primitive to operands of the form ``scale * register + offset``, so that
    constants cost no pass over the numbers. After the last step comes the result's operand.
    """

    #: For each step: its primitive, the register that it writes, and those that it reads.
    steps: Array
    #: (steps, operands, 2): the scales and the offsets.
    numbers: Array
    length: Array
    #: The values of the ``learn`` constants, their places among the numbers, and their count.
    learned: Array
    places: Array
    count: Array
    capacity: Capacity = field(metadata={"static": True})

    @classmethod
    def of(cls, expression: Expression, capacity: Capacity) -> Program:
        compiler = _Compiler(expression)
        steps = np.zeros((capacity.steps, 2 + _MOST_OPERANDS), np.int32)
        numbers = np.zeros((capacity.steps, _MOST_OPERANDS, 2))
        learned, places = np.zeros(capacity.constants), np.full(capacity.constants, numbers.size)
        for i, (name, register, operands) in enumerate(compiler.steps):
            steps[i, :2] = capacity.primitives.index(name) if name else 0, register
            for j, (source, *pair) in enumerate(operands):
                steps[i, 2 + j] = source
                for k, number in enumerate(pair):
                    numbers[i, j, k] = number.value
                    if number.learned is not None:
                        learned[number.learned] = number.value
                        places[number.learned] = np.ravel_multi_index((i, j, k), numbers.shape)
        length, count = len(compiler.steps) - 1, compiler.learned
        return jax.device_put(cls(steps, numbers, length, learned, places, count, capacity))

    def __call__(self, x: Array) -> Array:
        x = jnp.asarray(x) * 1.0
        return _jet(0, replace(self, learned=None), self.learned, x)[0]


class _Number(NamedTuple):
    value: float
    #: Its place among the expression's ``learn`` constants, from left to right.
    learned: int | None = None


_ZERO, _ONE = _Number(0.0), _Number(1.0)


class _Operand(NamedTuple):
    register: int
    scale: _Number = _ONE
    offset: _Number = _ZERO

    @property
    def is_constant(self) -> bool:
        return (self.register, self.scale) == (_X, _ZERO)


class _Compiler:
    """Turns postfix instructions into steps."""

    def __init__(self, expression: Expression) -> None:
        self.steps: list[tuple[str, int, Sequence[_Operand]]] = []
        self.learned = self.registers = 0
        self._stack: list[_Operand] = []
        for name, value in postfix(expression):
            self._stack.append(
                self._applied(name) if name in PRIMITIVES else self._leaf(name, value)
            )
        self.steps.append(("", 0, self._stack))

    def _leaf(self, name: str, value: float) -> _Operand:
        if name == "x":
            return _Operand(_X)
        if name == "constant":
            return _Operand(_X, _ZERO, _Number(value))
        self.learned += 1
        return _Operand(_X, _ZERO, _Number(value, self.learned - 1))

    def _applied(self, name: str) -> _Operand:
        operands = [self._stack.pop() for _ in range(PRIMITIVES[name].arity)][::-1]
        first, last = operands[0], operands[-1]
        if name == "mul" and first.is_constant and last == _Operand(last.register):
            return last._replace(scale=first.offset)
        if name == "add" and last.is_constant and first.offset == _ZERO:
            return first._replace(offset=last.offset)
        if name == "pow" and last.is_constant and last.offset.learned is None:
            name = "fixed pow"
        register = sum(operand.register != _X for operand in self._stack)
        self.registers = max(self.registers, register + 1)
        self.steps.append((name, register, operands))
        return _Operand(register)


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _jet(order: int, program: Program, learned: Array, x: Array) -> Jet:
    return _interpret(order, program, learned, x)


@partial(_jet.defjvp, symbolic_zeros=True)
def _jet_with_change(order: int, primals: Any, tangents: Any) -> tuple[Jet, Jet]:
    (program, learned, x), (_, by_learned, by_x) = primals, tangents
    jet = _jet(order + 1, program, learned, x)
    if isinstance(by_x, SymbolicZero):
        by_x = jnp.zeros_like(x)
    changes = [slope * by_x for slope in jet[1:]]
    if len(learned) and not isinstance(by_learned, SymbolicZero):
        slopes = _by_constants(order, program, learned, x)
        for own, by_one in zip(slopes, by_learned.astype(x.dtype), strict=True):
            changes = [change + slope * by_one for change, slope in zip(changes, own, strict=True)]
    return jet[:-1], changes


@partial(jax.jit, static_argnums=0)
def _by_constants(order: int, program: Program, learned: Array, x: Array) -> Array:
    """The jet's slopes by each constant. Only those that the expression has cost a pass."""

    def add(i: Array, slopes: Array) -> Array:
        direction = jnp.zeros_like(learned).at[i].set(1)
        _, own = jax.jvp(lambda c: _interpret(order, program, c, x), (learned,), (direction,))
        return slopes.at[i].set(jnp.stack(own))

    none = jnp.zeros((len(learned), order + 1, *x.shape), x.dtype)
    return lax.fori_loop(0, program.count, add, none)


@partial(jax.jit, static_argnums=0)
def _interpret(order: int, program: Program, learned: Array, x: Array) -> Jet:
    numbers = program.numbers.ravel().at[program.places].set(learned, mode="drop")
    numbers = numbers.reshape(program.numbers.shape).astype(x.dtype)
    of_x = [x, 1.0, *[0.0] * order]

    def operand(registers: Jet, step: Array, j: int) -> Jet:
        source, (scale, offset) = program.steps[step, 2 + j], numbers[step, j]
        held = (lax.dynamic_index_in_dim(one, source, keepdims=False) for one in registers)
        values, *rest = (
            scale * jnp.where(source == _X, *pair) for pair in zip(of_x, held, strict=False)
        )
        return [values + offset, *rest]

    def apply(name: str, registers: Jet, step: Array) -> Jet:
        arity, function, _ = _FUNCTIONS[name]
        operands = [operand(registers, step, j) for j in range(arity)]
        return _chained(partial(function, jnp), [*zip(*operands, strict=True)])

    def run(step: Array, registers: Jet) -> Jet:
        branches = [partial(apply, name) for name in program.capacity.primitives]
        results = lax.switch(program.steps[step, 0], branches, registers, step)
        written = partial(lax.dynamic_update_index_in_dim, index=program.steps[step, 1], axis=0)
        return [*map(written, registers, results, strict=True)]

    empty = [jnp.zeros((program.capacity.registers, *x.shape), x.dtype)] * (order + 1)
    return operand(lax.fori_loop(0, program.length, run, empty), program.length, 0)


def _chained(function: Callable[..., Array], arguments: list[tuple[Array, ...]]) -> Jet:
    """A function's jet, from its arguments and then each of their derivatives."""
    if len(arguments) == 1:
        return [function(*arguments[0])]
    jet, slopes = jax.jvp(partial(_chained, function), (arguments[:-1],), (arguments[1:],))
    return [*jet, slopes[-1]]

"""Tree to postfix instructions, which every back end runs."""

from functools import lru_cache
from typing import NamedTuple

from deap_geaf.expressions.parser import ExpressionError
from deap_geaf.expressions.primitives import PRIMITIVES
from deap_geaf.expressions.tree import Expression, constant

OPCODES = {name: opcode for opcode, name in enumerate(PRIMITIVES)}

_SMALL_POWERS = {constant(2): "square", constant(3): "cube"}


class Instruction(NamedTuple):
    """Push a leaf (``x``, ``constant``, ``learn``), or apply a primitive to the stack."""

    name: str
    value: float = 0.0


@lru_cache(maxsize=2**14)
def postfix(expression: Expression) -> tuple[Instruction, ...]:
    """The instructions that leave the expression's value on the stack."""
    name, arguments = expression.name, expression.arguments
    if name == "variable":
        raise ExpressionError(f"an activation is a function of x alone, not of {expression}")
    if name == "pow" and arguments[1] in _SMALL_POWERS:
        name, arguments = _SMALL_POWERS[arguments[1]], arguments[:1]
    steps = (step for argument in arguments for step in postfix(argument))
    return (*steps, Instruction(name, expression.value))

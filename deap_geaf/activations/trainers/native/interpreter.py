"""One step of an activation, over a whole batch: values and slopes together."""

from typing import Any

from deap_geaf.activations.trainers.native import dual
from deap_geaf.activations.trainers.native.layout import OPERANDS
from deap_geaf.expressions import PRIMITIVES
from deap_geaf.simd.vectors import LANES, Memory, Value, cases, inline, span


@inline
def run_step(memory: Memory, step: Any, size: Value) -> None:
    """Apply the step's primitive to the first ``size`` floats of its operands."""

    def operand(name: str, at: Value) -> dual.Dual:
        values, slopes = (
            memory[getattr(step, field) + (at & getattr(step, f"{field}_mask"))]
            for field in (f"{name}_values", f"{name}_slopes")
        )
        return dual.Dual(values, slopes)

    primitives = list(PRIMITIVES.values())
    for opcode in cases(step.opcode, range(len(primitives))):
        arity, function, _ = primitives[opcode]
        for at in span(0, size, LANES):
            result = function(dual, *(operand(name, at) for name in OPERANDS[:arity]))
            memory[step.values + at] = result.value
            memory[step.slopes + at] = result.slope

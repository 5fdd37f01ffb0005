"""Losses and their gradients, as Keras defines them."""

import math
from collections.abc import Callable
from typing import Any

from deap_geaf.activations.outputs import CLIP
from deap_geaf.activations.problem import Loss
from deap_geaf.activations.trainers.native import dual
from deap_geaf.activations.trainers.native.layout import unit_readers
from deap_geaf.expressions import PRIMITIVES
from deap_geaf.simd import elementary
from deap_geaf.simd.vectors import (
    FLOATS,
    LANES,
    Memory,
    Value,
    Variable,
    cases,
    inline,
    span,
    splat,
    where,
)

# From an output and its target to the loss and its slope.
Term = Callable[[Value, Value], tuple[Value, Value]]


def _logistic(logit: Value, target: Value) -> tuple[Value, Value]:
    softplus = PRIMITIVES["softplus"].function(dual, dual.Dual(logit, splat(1.0)))
    return softplus.value - logit * target, softplus.slope - target


def _clipped(output: Value, target: Value) -> tuple[Value, Value]:
    low, high = output < CLIP, output > 1 - CLIP
    p = where(low, CLIP, where(high, 1 - CLIP, output))
    loss = -(target * elementary.log(p) + (1.0 - target) * elementary.log(1.0 - p))
    return loss, where(low | high, 0.0, (p - target) / (p * (1.0 - p)))


def _squared(output: Value, target: Value) -> tuple[Value, Value]:
    error = output - target
    return error * error, error + error


def _absolute(output: Value, target: Value) -> tuple[Value, Value]:
    error = PRIMITIVES["abs"].function(dual, dual.Dual(output - target, splat(1.0)))
    return error.value, error.slope


def _softmax(logits: Memory, layer: Any, read_unit: Any) -> Term:
    """The term for one row, whose units share a normaliser."""
    top, total = Variable(splat(-math.inf)), Variable(splat(0.0))
    for unit in span(0, layer.units):
        logit = read_unit(logits, unit * layer.stride)
        top.value = where(logit > top.value, logit, top.value)
    for unit in span(0, layer.units):
        total.value += elementary.exp(read_unit(logits, unit * layer.stride) - top.value)
    normaliser = top.value + elementary.log(total.value)
    return lambda z, target: (target * (normaliser - z), elementary.exp(z - normaliser) - target)


_TERMS = {
    Loss.LOGISTIC: _logistic,
    Loss.CLIPPED: _clipped,
    Loss.SQUARED: _squared,
    Loss.ABSOLUTE: _absolute,
}


@inline
def compare(memory: Memory, layer: Any, head: Any, kind: Value, rows: Value) -> None:
    """Add the batch to the running losses, and start the backward pass at the last layer."""
    count, units = (splat(n.cast("sitofp", FLOATS.element)) for n in (rows, layer.units))
    for read_unit in unit_readers(layer):
        for loss in cases(kind, Loss):
            share = splat(1.0) if loss == Loss.SOFTMAX else 1.0 / units
            for row in span(0, rows):
                line = memory + row * layer.pitch
                weight = share * read_unit(memory + head.row_weights, row * LANES)
                term = _TERMS.get(Loss(loss)) or _softmax(line + layer.outputs, layer, read_unit)
                for at in span(0, layer.pitch, LANES):
                    cell = line + at
                    value, slope = term(cell[layer.outputs], cell[head.targets])
                    memory[head.losses + at] += value * weight
                    cell[layer.upstream] = upstream = slope * (weight / count)
                    cell[layer.deltas] = upstream * cell[layer.slopes]

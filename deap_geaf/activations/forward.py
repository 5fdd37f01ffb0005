"""Trained networks as plain data, and their forward pass in any NumPy-like namespace.

The NumPy export carries a copy of this file.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from deap_geaf.activations.outputs import decode_outputs
from deap_geaf.data.encoding import Columns, Encoding
from deap_geaf.expressions.primitives import run_postfix

#: A function, as postfix instructions.
Program = Sequence[tuple[str, float]]


class Plan(NamedTuple):
    """All that it takes to run one network."""

    #: The value of the numeric columns that passes straight on.
    value: str
    #: For each bank of input neurons: the value that it reads, its function and its numbers.
    banks: Sequence[tuple[str, Program, np.ndarray]]
    #: For each dense layer: its function, and its weights with the biases as the last row.
    layers: Sequence[tuple[Program, np.ndarray]]


def first_inputs(xp: Any, plan: Plan, value: Callable[[str], Any], inputs: Any) -> Any:
    """What the first dense layer reads: the inputs that pass straight on, then the banks' sums."""
    blocks = [inputs]
    for name, program, numbers in plan.banks:
        slopes, shifts, weights, columns = numbers[0], numbers[1], numbers[2:], numbers.shape[2]
        given = xp.reshape(value(name), (-1, 1, 1, columns))
        neurons = run_postfix(program, xp, given * slopes + shifts)
        sums = xp.sum(neurons * weights, axis=2, keepdims=True)
        blocks.append(xp.reshape(sums, (-1, len(weights) * columns)))
    return xp.concatenate(blocks, axis=1) if blocks[1:] else inputs


def mean_outputs(
    xp: Any,
    plans: Sequence[Plan],
    encoding: Encoding,
    columns: Columns,
    loss: str,
    dense: Callable[[Any, np.ndarray], Any] | None = None,
) -> Any:
    """The networks' mean probabilities or standardised values.

    ``dense(values, weights)`` is for a namespace with dense layers of its own.
    """
    value, inputs = (cache(partial(of, xp, columns)) for of in (encoding.value, encoding.inputs))
    results = []
    for plan in plans:
        values = first_inputs(xp, plan, value, inputs(plan.value))
        for program, weights in plan.layers:
            sums = (
                dense(values, weights) if dense else xp.matmul(values, weights[:-1]) + weights[-1]
            )
            values = run_postfix(program, xp, sums)
        results.append(decode_outputs(xp, values, loss))
    return sum(results[1:], results[0]) / len(results)

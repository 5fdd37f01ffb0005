"""One step of a network whose task is settled, for NumPy, JAX and C alike.

A task's gain and shift are constant, so they are already part of these weights. Every array may
have further axes in front, for many networks at once.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Array = Any

#: How far learning may move a weight.
MAX_CHANGE = 4.0


class Stage(NamedTuple):
    """A hidden layer of H neurons."""

    weights: Array  # (sources, H): see `read_back`
    bias: Array  # (H,)
    gate: Array  # (H,)
    recurrent: Array | None  # (H, H)


class Rule(NamedTuple):
    """How the links to the outputs learn."""

    terms: Array  # (4, H, outputs): the factors of hidden × output, hidden, output, and 1
    modulator: Array | None  # (H, 1); without it, the links change at every step


class Module(NamedTuple):
    """Layers that lead from the inputs to the outputs. A circuit adds up its modules' outputs."""

    stages: Sequence[Stage]
    readout: Array  # (sources, outputs)
    bias: Array  # (outputs,)
    rule: Rule | None


class Memory(NamedTuple):
    """What a module keeps from one step to the next."""

    hidden: Sequence[Array]  # each layer's activity
    output: Array
    change: Array  # what its readout has learned


Circuit = Sequence[Module]


def blank_memory(xp: Any, circuit: Circuit) -> list[Memory]:
    """The memory at the start of an episode."""
    return [
        Memory(
            [xp.zeros_like(stage.bias) for stage in module.stages],
            xp.zeros_like(module.bias),
            xp.zeros_like(module.readout),
        )
        for module in circuit
    ]


def advance(
    xp: Any, circuit: Circuit, memory: Sequence[Memory], inputs: Array, activate: Callable[..., Any]
) -> tuple[Array, list[Memory]]:
    """The logits for these inputs, and the memory for the next step."""
    parts = [
        _advance(xp, module, own, inputs, activate)
        for module, own in zip(circuit, memory, strict=True)
    ]
    logits = sum((logits for logits, _ in parts[1:]), parts[0][0])
    return logits, [own for _, own in parts]


def read_back(weigh: Callable[..., Array], earlier: Sequence[Array], matrix: Array) -> Array:
    """The weighted sum of the last layers, as many as the matrix has rows for."""
    *before, last = earlier
    further = matrix.shape[-2] - last.shape[-1]
    if not further:
        return weigh(last, matrix)
    near = weigh(last, matrix[..., further:, :])
    return near + read_back(weigh, before, matrix[..., :further, :])


def _advance(
    xp: Any, module: Module, memory: Memory, values: Array, activate: Callable[..., Any]
) -> tuple[Array, Memory]:
    earlier = [values]
    for stage, before in zip(module.stages, memory.hidden, strict=True):
        total = read_back(_weigh, earlier, stage.weights) + stage.bias
        if stage.recurrent is not None:
            total = total + _weigh(before, stage.recurrent)
        values = stage.gate * activate(total)
        earlier.append(values)
    hidden = earlier[1:]
    if module.rule is None:
        logits = read_back(_weigh, earlier, module.readout) + module.bias
        return logits, memory._replace(hidden=hidden)
    change = _learn(xp, module.rule, memory, values)
    logits = _weigh(values, module.readout + change) + module.bias
    return logits, Memory(hidden, xp.tanh(logits), change)


def _learn(xp: Any, rule: Rule, memory: Memory, hidden: Array) -> Array:
    """Hebb's rule on the last step's activity, since an action's result shows a step later."""
    sent, received = memory.hidden[-1][..., :, None], memory.output[..., None, :]
    both, sender, receiver, neither = (rule.terms[..., k, :, :] for k in range(4))
    step = (both * received + sender) * sent + receiver * received + neither
    if rule.modulator is not None:
        step = step * xp.tanh(_weigh(hidden, rule.modulator))[..., None]
    return xp.clip(memory.change + step, -MAX_CHANGE, MAX_CHANGE)


def _weigh(values: Array, matrix: Array) -> Array:
    return (values[..., None, :] @ matrix)[..., 0, :]

"""Boolean tasks, with the paper's NT vectors and activations."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

from deap_geaf.behaviors.tasks.task import NT, Task
from deap_geaf.errors import InputError, check_range

MAX_BITS = 12

MONOTONIC = ("tanh", "sigmoid", "relu", "leaky_relu", "identity")
OSCILLATORY = ("sin", "cos", "sin(2 * x)", "gcu", "dampened_sin")
#: The paper's palette of ten.
PALETTE = MONOTONIC + OSCILLATORY
#: The paper's "ten unique activations", in its order of the ten gates.
UNIQUE_ACTIVATIONS = {
    "xor": "sin",
    "and": "sigmoid",
    "or": "tanh",
    "nand": "elu",
    "nor": "swish",
    "xnor": "cos",
    "imply": "gelu",
    "nimply": "softplus",
    "converse": "selu",
    "converse-nimply": "leaky_relu",
}


def _implies(bits: Sequence[int]) -> bool:
    return not all(bits[:-1]) or bool(bits[-1])


#: Each gate's rule at any arity, with the paper's NT vector and activation.
GATES: Mapping[str, tuple[Callable[[Sequence[int]], bool], NT, str]] = {
    "xor": (lambda bits: sum(bits) % 2 == 1, (0.95, 0.05, 0.95, 1), "sin"),
    "and": (all, (0.1, 0.9, 0.1, 1), "tanh"),
    "or": (any, (0.5, 0.5, 0.5, 1), "tanh"),
    "nand": (lambda bits: not all(bits), (0.1, 0.9, 0.1, 0), "tanh"),
    "nor": (lambda bits: not any(bits), (0.5, 0.5, 0.5, 0), "tanh"),
    "xnor": (lambda bits: sum(bits) % 2 == 0, (0.95, 0.05, 0.95, 0), "sin"),
    "imply": (_implies, (0.3, 0.7, 0.5, 1), "tanh"),
    "nimply": (lambda bits: not _implies(bits), (0.7, 0.3, 0.5, 1), "tanh"),
    "converse": (lambda bits: _implies(bits[::-1]), (0.5, 0.3, 0.7, 1), "tanh"),
    "converse-nimply": (lambda bits: not _implies(bits[::-1]), (0.3, 0.5, 0.7, 1), "tanh"),
    "parity": (lambda bits: sum(bits) % 2 == 1, (0.95, 0.05, 0.95, 1), "sin"),
}


def boolean_tasks(
    names: str | Iterable[str] = "xor,and,or,nand,nor",
    inputs: int | None = None,
    *,
    activation: str | None = None,
    evolve: bool = False,
) -> list[Task]:
    """Gates by name, or truth tables as bits such as ``"0110"``, patterns in counting order.

    A named gate has the paper's NT vector and activation, unless ``evolve`` is set. Bits evolve
    their own. ``activation`` fixes one for all. ``inputs`` defaults to the bits' arity, or 2.
    """
    listed = names.replace(",", " ").split() if isinstance(names, str) else names
    names = [name.strip().lower().replace("_", "-") for name in listed]
    tables = [name for name in names if name and set(name) <= {"0", "1"}]
    if inputs is None:
        inputs = max(len(tables[0]).bit_length() - 1, 1) if tables else 2
    check_range("the number of inputs", inputs, 1, MAX_BITS)
    patterns = list(product((0, 1), repeat=inputs))
    tasks = []
    for name in names:
        if name in GATES:
            rule, nt, usual = GATES[name]
            task = Task(name, patterns, [rule(pattern) for pattern in patterns])
            tasks.append(task if evolve else replace(task, nt=nt, activation=usual))
        elif name not in tables:
            raise InputError(
                f"unknown task {name!r}; give bits such as 0110, or {', '.join(GATES)}"
            )
        elif len(name) != len(patterns):
            raise InputError(f"task {name} has {len(name)} bits; {inputs} inputs need {2**inputs}")
        else:
            tasks.append(Task(name, patterns, [int(bit) for bit in name]))
    return [replace(task, activation=activation or task.activation) for task in tasks]

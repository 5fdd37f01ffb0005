"""A task: data, a modulator (NT) vector and an activation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal, Self

import numpy as np

from deap_geaf.data.columns.types import ColumnType
from deap_geaf.data.preprocessing import Preprocessor
from deap_geaf.data.targets import Target
from deap_geaf.data.targets import Task as TaskName
from deap_geaf.errors import InputError, check_choice, check_range
from deap_geaf.expressions import parse

MAX_BITS = 12
MAX_TASKS = 64

#: DA, 5HT, NE and ACh. The last is the polarity: 0 inverts the output.
NT = tuple[float, float, float, float]
Kind = Literal["binary", "multiclass", "regression", "bounded"]
KINDS = ("binary", "multiclass", "regression", "bounded")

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


@dataclass(frozen=True, eq=False)
class Task:
    """One behavior. Where ``nt`` or ``activation`` is None, it evolves.

    Attributes:
        inputs: (patterns, inputs), or None where a fitness function of your own does the scoring.
        targets: For each pattern 0 or 1, a class's index, or a value.
        kind: ``regression`` has a linear output and is scored by R²; ``bounded`` has values from
            0 to 1, a sigmoid output, and the score 1 - MSE.
        preprocessor: From raw columns to ``inputs``; set by ``from_data``.
        target: From outputs back to labels or values; set by ``from_data``.
    """

    name: str
    inputs: Any = None
    targets: Any = None
    nt: NT | None = None
    activation: str | None = None
    kind: Kind = "binary"
    preprocessor: Preprocessor | None = None
    target: Target | None = None

    def __post_init__(self) -> None:
        check_choice("kind of task", self.kind, KINDS)
        if self.activation is not None:
            parse(self.activation)
        if self.nt is not None and not (np.shape(self.nt) == (4,) and np.isfinite(self.nt).all()):
            raise InputError(f"task {self.name!r}: an NT vector is four numbers, not {self.nt}")
        if self.inputs is not None:
            self._check_data()

    @classmethod
    def from_data(
        cls,
        name: str,
        X: Any,
        y: Any,
        task: TaskName | None = None,
        *,
        types: Mapping[str, ColumnType] | None = None,
        **fixed: Any,
    ) -> Self:
        """A task on raw columns and labels or values.

        ``types`` are those of a ``Table``, and ``fixed`` may be ``nt`` or ``activation``.
        """
        preprocessor, target = Preprocessor.fit(X, types=types), Target.fit(y, task)
        kinds: dict[int, Kind] = {0: "regression", 2: "binary"}
        kind = kinds.get(len(target.classes), "multiclass")
        targets = target.indices(y) if target.classes else target.encode(y)[:, 0]
        inputs = preprocessor.transform(X)
        return cls(
            name, inputs, targets, kind=kind, preprocessor=preprocessor, target=target, **fixed
        )

    @property
    def outputs(self) -> int:
        """The output neurons that it uses."""
        if self.kind != "multiclass":
            return 1
        return len(self.target.classes) if self.target else int(self.targets.max()) + 1

    def _check_data(self) -> None:
        try:
            inputs, targets = (np.asarray(a, np.float32) for a in (self.inputs, self.targets))
        except ValueError as error:
            raise InputError(f"task {self.name!r}: {error}; for text, use Task.from_data") from None
        vars(self).update(inputs=inputs, targets=targets)
        if inputs.ndim != 2 or not inputs.size or targets.shape != inputs.shape[:1]:
            cause = f"inputs of shape {inputs.shape} do not go with targets of {targets.shape}"
        elif not (np.isfinite(inputs).all() and np.isfinite(targets).all()):
            cause = "its data is not all finite; for missing inputs, use Task.from_data"
        elif self.kind == "binary" and not np.isin(targets, (0, 1)).all():
            cause = "binary targets are 0 or 1; set its kind, or use Task.from_data"
        elif self.kind == "multiclass" and (targets % 1 + (targets < 0)).any():
            cause = "classes are numbered from 0; for other labels, use Task.from_data"
        else:
            return
        raise InputError(f"task {self.name!r}: {cause}")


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


def table_tasks(X: Any, targets: Any, types: Mapping[str, ColumnType] | None = None) -> list[Task]:
    """A task for each column of ``targets`` (a DataFrame or a dictionary), on the same inputs."""
    return [Task.from_data(str(name), X, y, types=types) for name, y in targets.items()]


def check_together(tasks: Sequence[Task]) -> None:
    """Refuse tasks that one network cannot hold."""
    check_range("the number of tasks", len(tasks), 1, MAX_TASKS)
    names = [task.name for task in tasks]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"the task {repeated[0]!r} is given twice")
    widths = {task.inputs.shape[1] for task in tasks if task.inputs is not None}
    if len(widths) > 1:
        raise InputError(f"the tasks have different numbers of inputs: {sorted(widths)}")

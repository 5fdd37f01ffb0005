"""A task: data or an environment, a modulator (NT) vector and an activation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.control.environment import Environment
from deap_geaf.control.finding import find
from deap_geaf.control.interface import Interface
from deap_geaf.data.columns.types import ColumnType
from deap_geaf.data.preprocessing import Preprocessor
from deap_geaf.data.targets import Target
from deap_geaf.data.targets import Task as TaskName
from deap_geaf.errors import InputError, check_choice, check_range
from deap_geaf.expressions import parse

MAX_TASKS = 64

#: DA, 5HT, NE and ACh. The last is the polarity: 0 inverts the output.
NT = tuple[float, float, float, float]
Kind = Literal["binary", "multiclass", "regression", "bounded", "location"]
KINDS = ("binary", "multiclass", "regression", "bounded", "location")


@dataclass(frozen=True, eq=False)
class Task:
    """One behavior. Where ``nt`` or ``activation`` is None, it evolves.

    Attributes:
        inputs: (patterns, inputs), or None where a fitness function of your own does the scoring.
            Pictures are (patterns, rows, columns), and may have an axis of channels after those.
        targets: For each pattern 0 or 1, a class's index, a value, or a pixel's row and column.
        kind: ``regression`` has a linear output and is scored by R²; ``bounded`` has values from
            0 to 1, a sigmoid output, and the score 1 - MSE. ``location`` has an output for each
            pixel, and the score 1 - the mean miss as a share of the picture's longer side.
        preprocessor: From raw columns to ``inputs``; set by ``from_data``.
        target: From outputs back to labels or values; set by ``from_data``.
        width: Without data, the output neurons that it uses; set by ``on_outputs``.
        description: Numbers by name that tell it from related tasks, such as a goal. Tasks with the
            same names, in the same environment, share an activation, and their NT vector is one
            evolved function of those numbers.
        environment: Where its episodes run; set by ``from_environment``.
        interface: Its wiring to that environment.
        threshold: The mean return at which it is solved, in place of the environment's own.
        picture: The shape of one input, if it is a picture; set from ``inputs``, which are then
            kept flat.

    Example:
        >>> task = Task("first", inputs=[[0, 0], [0, 1], [1, 0]], targets=[0, 0, 1])
        >>> task.evolves, task.outputs
        (True, 1)
    """

    name: str
    inputs: Any = None
    targets: Any = None
    nt: NT | None = None
    activation: str | None = None
    kind: Kind = "binary"
    preprocessor: Preprocessor | None = None
    target: Target | None = None
    width: int | None = None
    description: Mapping[str, float] | None = None
    environment: Environment | None = None
    interface: Interface | None = None
    threshold: float | None = None
    picture: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        check_choice("kind of task", self.kind, KINDS)
        if self.activation is not None:
            parse(self.activation)
        if self.nt is not None and not (np.shape(self.nt) == (4,) and np.isfinite(self.nt).all()):
            raise InputError(f"task {self.name!r}: an NT vector is four numbers, not {self.nt}")
        if self.inputs is not None:
            self._check_data()
        if self.kind == "location" and not self.picture:
            raise InputError(f"task {self.name!r}: a location is in inputs that are pictures")
        if self.description is not None:
            vars(self)["description"] = checked_description(self.description)
        if self.threshold is not None and not (self.interface and math.isfinite(self.threshold)):
            raise InputError(f"task {self.name!r}: a threshold is a finite return of episodes")

    @classmethod
    def from_data(
        cls,
        name: str,
        X: ArrayLike,
        y: ArrayLike,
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

    @classmethod
    def from_environment(
        cls,
        environment: Any,
        parameters: Mapping[str, Any] | None = None,
        *,
        name: str | None = None,
        **fixed: Any,
    ) -> Self:
        """A task of episodes. It needs the ``control`` extra.

        Args:
            environment: An id of gymnax's or Gymnasium's, an object with gymnax's methods, or a
                function or class that makes a Gymnasium environment.
            parameters: Fields of its gymnax parameters, or arguments for making it.
            name: By default the environment's name with the parameters.
            fixed: Any of ``threshold``, ``description``, ``nt`` and ``activation``.
        """
        found = find(environment, parameters or {})
        settings = (f"{key}={value}" for key, value in found.parameters.items())
        return cls(
            name or ",".join([found.name, *settings]),
            kind="regression",
            width=found.interface.actions.neurons,
            environment=found,
            interface=found.interface,
            picture=_picture(found.interface.observations.shape),
            **fixed,
        )

    def on_outputs(self, width: int) -> Self:
        """A task without data uses every output, and several are not one yes or no."""
        if self.inputs is not None or self.interface:
            return self
        kind = "bounded" if self.kind == "binary" and width > 1 else self.kind
        return replace(self, kind=kind, width=width)

    @property
    def evolves(self) -> bool:
        """Whether its NT vector or its activation is left to evolution."""
        return self.nt is None or self.activation is None

    @property
    def outputs(self) -> int:
        """The output neurons that it uses."""
        if self.width:
            return self.width
        if self.kind == "location" and self.picture:
            return self.picture[0] * self.picture[1]
        if self.kind != "multiclass":
            return 1
        return len(self.target.classes) if self.target else int(self.targets.max()) + 1

    def _check_data(self) -> None:
        try:
            inputs, targets = (np.asarray(a, np.float32) for a in (self.inputs, self.targets))
        except ValueError as error:
            raise InputError(f"task {self.name!r}: {error}; for text, use Task.from_data") from None
        picture = self.picture
        if inputs.ndim in (3, 4) and inputs.size:
            picture, inputs = _picture(inputs.shape[1:]), inputs.reshape(len(inputs), -1)
        vars(self).update(inputs=inputs, targets=targets, picture=picture)
        each = (2,) if self.kind == "location" else ()
        if inputs.ndim != 2 or not inputs.size or targets.shape != (len(inputs), *each):
            cause = f"inputs of shape {inputs.shape} do not go with targets of {targets.shape}"
            cause += '; for pixels\' rows and columns, set kind="location"' if picture else ""
        elif picture and math.prod(picture) != inputs.shape[1]:
            cause = f"rows of {inputs.shape[1]} inputs are no pictures of {picture}"
        elif not (np.isfinite(inputs).all() and np.isfinite(targets).all()):
            cause = "its data is not all finite; for missing inputs, use Task.from_data"
        elif self.kind == "binary" and not np.isin(targets, (0, 1)).all():
            cause = "binary targets are 0 or 1; set its kind, or use Task.from_data"
        elif self.kind == "multiclass" and (targets % 1 + (targets < 0)).any():
            cause = "classes are numbered from 0; for other labels, use Task.from_data"
        elif each and picture and (targets % 1 + (targets < 0) + (targets >= picture[:2])).any():
            cause = f"a location is a pixel's row and column, from 0, in pictures of {picture}"
        else:
            return
        raise InputError(f"task {self.name!r}: {cause}")


def _picture(shape: tuple[int, ...]) -> tuple[int, ...] | None:
    """Rows and columns, and channels if there are several."""
    if len(shape) not in (2, 3):
        return None
    return shape[:2] if shape[2:] == (1,) else shape


def checked_description(description: Mapping[str, float]) -> dict[str, float]:
    """With its names in order, and its values as floats."""
    values = description.values() if isinstance(description, Mapping) else ()
    if not values or not all(isinstance(v, Real) and math.isfinite(v) for v in values):
        raise InputError(f'a description is like {{"goal": 1.5}}, not {description!r}')
    return {name: float(description[name]) for name in sorted(description)}


def table_tasks(
    X: ArrayLike, targets: Any, types: Mapping[str, ColumnType] | None = None
) -> list[Task]:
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
    pictures = {task.picture for task in tasks if task.picture and task.inputs is not None}
    if len(pictures) > 1:
        raise InputError(f"the tasks have pictures of different shapes: {sorted(pictures)}")

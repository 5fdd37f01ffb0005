"""What every model of behaviors shares: answers by task, and the size of its network."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.behaviors.answers import answers, as_rows
from deap_geaf.behaviors.modularity import modularity
from deap_geaf.behaviors.network.equations import pad_population
from deap_geaf.behaviors.network.protocol import Batch, Response
from deap_geaf.behaviors.tasks import Task
from deap_geaf.behaviors.tasks.patterns import Patterns, misses
from deap_geaf.control.controller import Agent
from deap_geaf.control.interface import Interface
from deap_geaf.data.targets import Target
from deap_geaf.errors import InputError
from deap_geaf.searching import Head, TableModel
from deap_geaf.storage import StrPath

# Rows are padded to one of these, so that few shapes are ever compiled.
_ROW_COUNTS = (32, 1024, 8192)


class TaskModel(TableModel):
    """One network that predicts, or acts, by task."""

    tasks: Sequence[Task]

    def __post_init__(self) -> None:
        bare: dict[str, Any] = {"inputs": None, "targets": None, "environment": None}
        self.tasks = [
            replace(task, **bare, target=task.target or _plain_target(task)) for task in self.tasks
        ]

    def __repr__(self) -> str:
        names = [task.name for task in self.tasks]
        return f"<{type(self).__name__} of {self.hidden} hidden neurons for {names}>"

    @property
    @abstractmethod
    def hidden(self) -> int:
        """The number of hidden neurons."""

    @property
    @abstractmethod
    def links(self) -> int:
        """The links that exist: those with a weight other than 0."""

    @property
    @abstractmethod
    def possible_links(self) -> int:
        """The links that its design allows between its neurons."""

    @property
    @abstractmethod
    def parameters(self) -> int:
        """The numbers that it has learned."""

    @property
    def modularity(self) -> float:
        """Newman's Q of its links: 0 for one whole, and 0.5 for two halves that never meet."""
        return modularity(self.link_ends())

    @abstractmethod
    def link_ends(self) -> np.ndarray:
        """Each link's source and target. Inputs are numbered first, then outputs, then the rest."""

    @abstractmethod
    def networks(self, task: str | None = None) -> Batch:
        """The model as a fitness function receives it: with all its tasks, or with one."""

    @abstractmethod
    def controller(self, task: str | None = None) -> Agent:
        """A function from observations to actions, for a task of episodes."""

    @abstractmethod
    def save(self, path: StrPath) -> None:
        """Write JSON and arrays into one file, which ``deap_geaf.load`` opens."""

    @property
    def heads(self) -> list[Head]:
        heads = []
        for task in self.tasks:
            assert task.target is not None
            heads.append(Head(task.name, _columns(task), task.preprocessor, task.target))
        return heads

    def task(self, name: str | None = None) -> Task:
        """The task of this name, which may be left out if there is only one."""
        found = [task for task in self.tasks if task.name == name]
        return found[0] if found else self.task(self.head(name).task)

    def predict(self, X: ArrayLike, task: str | None = None) -> np.ndarray:
        """The original labels, values, or pixels' rows and columns: one for each row or picture."""
        said = super().predict(X, task)
        return said.astype(int) if self.task(task).kind == "location" else said

    def outputs(self, X: ArrayLike, task: str | None = None) -> np.ndarray:
        """Probabilities, or values: in one column, or for a task without data, every output."""
        head = self.head(task)
        inputs = head.preprocessor.transform(X) if head.preprocessor else X
        return head.target.restore(self.prepared_outputs(inputs, head.task))

    def prepared_outputs(self, inputs: ArrayLike, name: str | None) -> np.ndarray:
        """``outputs`` without a task's preprocessing, and without scaling values back."""
        task = self.task(name)
        if task.interface:
            raise InputError(f"task {task.name!r} acts in episodes; use its controller")
        logits, y = (array[:, : task.outputs] for array in self._respond(inputs, task))
        return answers(task.kind, task.picture, logits, y)

    def score(self, task: Task) -> float:
        """The score that evolution sees, on a task's own inputs and targets."""
        logits, y = self._respond(task.inputs, self.task(task.name))
        data = Patterns.of([task], logits.shape[1])
        missed = np.where(np.isfinite(logits[:, 0]), misses(np, task.kind, logits, y, data), 1.0)
        return float(max((missed.size - missed.sum()) / missed.size, 0))

    def _interface(self, task: str | None) -> Interface:
        own = self.task(task)
        if own.interface is None:
            raise InputError(f"task {own.name!r} has no environment, and so no controller")
        return own.interface

    def _respond(self, inputs: ArrayLike, task: Task) -> Response:
        """One task's logits and sigmoid outputs, each (rows, outputs)."""
        inputs, networks = as_rows(inputs, task.picture), self.networks(task.name)
        size = next((count for count in _ROW_COUNTS if count >= len(inputs)), _ROW_COUNTS[-1])
        chunks = [inputs[i : i + size] for i in range(0, len(inputs) or 1, size)]
        responses = [networks.respond(pad_population(chunk, size)) for chunk in chunks]
        joined = (np.concatenate(parts, axis=2) for parts in zip(*responses, strict=True))
        return Response(*(array[0, 0, : len(inputs)].astype(float) for array in joined))


def _columns(task: Task) -> list[str]:
    if task.kind == "location":
        return [f"{task.name}_row", f"{task.name}_column"]
    if task.outputs == 1 or (task.target and task.target.classes):
        return [task.name]
    return [f"{task.name}_{i + 1}" for i in range(task.outputs)]


def _plain_target(task: Task) -> Target:
    if task.kind == "multiclass":
        return Target([*range(task.outputs)])
    return Target([0, 1], positive=1) if task.kind == "binary" else Target([])

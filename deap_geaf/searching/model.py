"""What every delivered model can do, and what those that read tables share."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.data import Schema
from deap_geaf.data.preprocessing import Preprocessor
from deap_geaf.data.targets import Target, defined
from deap_geaf.errors import InputError, check_choice
from deap_geaf.storage import StrPath


class Model(Protocol):
    """The outcome of a search."""

    @property
    def parameters(self) -> int:
        """The numbers that it has learned."""

    def predict(self, X: ArrayLike) -> np.ndarray:
        """An answer for each row."""

    def save(self, path: StrPath) -> None:
        """Write it into one file."""


class Head(NamedTuple):
    """One thing that a model predicts."""

    #: Its name for ``predict``; None in a model without tasks.
    task: str | None
    #: A name for each column of its predictions.
    columns: list[str]
    preprocessor: Preprocessor | None
    target: Target

    def by_column(self, predictions: np.ndarray) -> dict[str, np.ndarray]:
        matrix = predictions.reshape(len(predictions), len(self.columns))
        return dict(zip(self.columns, matrix.T, strict=True))


class TableModel(ABC):
    """A ``Model`` of labels or values, which ``deap_geaf.load`` opens."""

    #: The layout of the file that it was trained on, if any.
    schema: Schema | None

    @property
    @abstractmethod
    def heads(self) -> list[Head]:
        """All that it predicts."""

    @property
    @abstractmethod
    def n_inputs(self) -> int:
        """The inputs of the network, after any preprocessing."""

    @abstractmethod
    def outputs(self, X: ArrayLike, task: str | None = None) -> np.ndarray:
        """Probabilities or values; NaN where an activation leaves its domain."""

    def head(self, task: str | None = None) -> Head:
        """The head of a task, which may be left out if there is only one."""
        heads = self.heads
        by_task = {head.task: head for head in heads if head.task is not None}
        if task is None:
            if len(heads) > 1:
                raise InputError(f"say which task: one of {', '.join(by_task)}")
            return heads[0]
        if not by_task:
            raise InputError(f"this model has no tasks, so none named {task!r}")
        check_choice("task", task, by_task)
        return by_task[task]

    def predict(self, X: ArrayLike, task: str | None = None) -> np.ndarray:
        """The original labels, or values, one for each row."""
        return self.head(task).target.decode(defined(self.outputs(X, task)))

    def predict_proba(self, X: ArrayLike, task: str | None = None) -> np.ndarray:
        """A probability for each class."""
        if not self.head(task).target.classes:
            raise InputError("a regression has no probabilities; use predict")
        return defined(self.outputs(X, task))

    def assess(self, X: ArrayLike, y: ArrayLike, task: str | None = None) -> dict[str, float]:
        """Scores on labelled rows: see ``Target.assess``."""
        return self.head(task).target.assess(self.outputs(X, task), y)

"""What a trainer is given besides the network: rows to learn from, a loss, and replicates."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.data.encoding import VALUES
from deap_geaf.errors import InputError, check_range

#: A mean squared error of standardised values that float32 can hardly better.
EXACT = 1e-12


class Loss(IntEnum):
    """What the last layer's outputs mean, and how they are compared with the targets."""

    LOGISTIC = 0  # logits of independent yes/no targets; binary cross-entropy
    CLIPPED = 1  # their probabilities; binary cross-entropy
    SOFTMAX = 2  # logits of exclusive classes; categorical cross-entropy
    SQUARED = 3  # values; mean squared error
    ABSOLUTE = 4  # values; mean absolute error

    @classmethod
    def for_classes(cls, count: int) -> Loss:
        """The usual loss for so many classes, where none means a regression."""
        return {0: cls.SQUARED, 2: cls.LOGISTIC}.get(count, cls.SOFTMAX)


class Shape(NamedTuple):
    """A network's inputs and outputs, and how many of the inputs are numeric columns."""

    inputs: int
    outputs: int
    numeric: int = 0


class Problem:
    """Rows to learn from, as the float32 matrices that trainers read.

    ``values`` are for input neurons: the raw, scaled and quantile values of the numeric columns,
    which are the first of the inputs, as an array of (3, rows, columns).
    """

    def __init__(
        self,
        inputs: ArrayLike,
        targets: ArrayLike,
        loss: Loss = Loss.LOGISTIC,
        row_weights: ArrayLike | None = None,
        values: ArrayLike | None = None,
    ) -> None:
        self.inputs = _matrix(inputs)
        none = np.empty((len(VALUES), len(self.inputs), 0))
        self.values = np.require(none if values is None else values, np.float32, ["C", "W"])
        self.targets = _matrix(targets)
        self.row_weights = _matrix(
            np.ones(len(self.inputs)) if row_weights is None else row_weights
        )
        self.loss = loss
        if not len(self.inputs) == len(self.targets) == len(self.row_weights):
            raise InputError("inputs, targets and row weights must have the same number of rows")

    @property
    def shape(self) -> Shape:
        return Shape(self.inputs.shape[1], self.targets.shape[1], self.values.shape[2])

    def take(self, rows: np.ndarray) -> Problem:
        weights, values = self.row_weights[rows], self.values[:, rows]
        return Problem(self.inputs[rows], self.targets[rows], self.loss, weights, values)


class Replicates:
    """Repeats of one training: for each a seed, rows to train on and rows to be scored on.

    A single list of rows serves every replicate.
    """

    def __init__(self, seeds: ArrayLike, train_rows: ArrayLike, score_rows: ArrayLike) -> None:
        self.seeds = np.array(seeds, np.uint64, ndmin=1)
        self.train_rows = self._for_each(train_rows)
        self.score_rows = self._for_each(score_rows)
        check_range("the number of training rows", self.train_rows.shape[1], 1)
        used = (self.train_rows, self.score_rows)
        check_range("a row number", min(rows.min(initial=0) for rows in used), 0)
        self.last_row = int(max(rows.max(initial=0) for rows in used))

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, group: slice) -> Replicates:
        return Replicates(self.seeds[group], self.train_rows[group], self.score_rows[group])

    def _for_each(self, rows: ArrayLike) -> np.ndarray:
        shape = len(self.seeds), np.shape(rows)[-1]
        return np.array(np.broadcast_to(rows, shape), np.int32, order="C")


def _matrix(values: ArrayLike) -> np.ndarray:
    # Numba compiles anew for a read-only or strided array, so neither may reach it.
    array = np.require(values, np.float32, ["C", "W"])
    return array.reshape(len(array), -1)

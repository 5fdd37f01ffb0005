"""From labels or values to a network's targets, and back."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from deap_geaf.activations.network import Loss
from deap_geaf.errors import InputError, check_choice

Task = Literal["classification", "regression"]

MAX_CLASSES = 1000
# Whole numbers with more distinct values than this are taken as a quantity.
_MOST_NUMBERED_CLASSES = 20
# "m" is the GEAF paper's positive class: malignant in WBCD, and mine in Sonar.
_POSITIVE_WORDS = {
    "1",
    "+",
    "y",
    "yes",
    "t",
    "true",
    "pos",
    "positive",
    "present",
    "m",
    "malignant",
}


@dataclass(frozen=True)
class Target:
    """The classes of a classification, or the scale of a regression."""

    #: Sorted, as in scikit-learn; empty for a regression.
    classes: list[Any]
    #: Of two classes, the index of the one that F1 is about.
    positive: int | None = None
    mean: float = 0.0
    scale: float = 1.0

    @classmethod
    def fit(cls, y: Any, task: Task | None = None, positive: Any = None) -> Self:
        """Learn from training rows. See ``guess_task`` for the default task."""
        y = as_vector(y)
        task = task or guess_task(y)
        check_choice("task", task, ("classification", "regression"))
        if task == "regression":
            if y.dtype.kind not in "biuf":
                raise InputError(f"a regression needs a numeric target, not values like {y[0]!r}")
            return cls([], None, float(y.mean()), float(y.std()) or 1.0)
        values, counts = np.unique(y, return_counts=True)
        classes = values.tolist()
        if len(classes) == 1:
            raise InputError(f"the target has one class only, {classes[0]!r}; it needs two or more")
        if len(classes) > MAX_CLASSES:
            raise InputError(f"the target has {len(classes)} classes; the limit is {MAX_CLASSES}")
        if len(classes) > 2:
            if positive is not None:
                raise InputError(f"a positive class needs two classes, not {len(classes)}")
            return cls(classes)
        return cls(classes, _positive_index(classes, counts, positive))

    @property
    def loss(self) -> Loss:
        return {0: Loss.SQUARED, 2: Loss.LOGISTIC}.get(len(self.classes), Loss.SOFTMAX)

    def indices(self, y: Any) -> np.ndarray:
        """Each label's place in ``classes``, or -1."""
        return pd.Index(self.classes, dtype=object).get_indexer(as_vector(y).astype(object))

    def encode(self, y: Any) -> np.ndarray:
        """One-hot rows, or standardised values in one column."""
        if not self.classes:
            return ((as_vector(y).astype(float) - self.mean) / self.scale)[:, None]
        return (self.indices(y)[:, None] == np.arange(len(self.classes))).astype(np.float32)


def as_vector(y: Any) -> np.ndarray:
    """One finite value or label for each row."""
    y = np.asarray(y)
    if y.ndim != 1 or not len(y):
        raise InputError(f"expected one target value for each row, not an array of {y.shape}")
    if y.dtype == object:
        y = pd.Series(y).infer_objects().to_numpy()
    if pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
        raise InputError("the target has missing or infinite values")
    return y


def guess_task(y: Any) -> Task:
    """Text, two values, or up to 20 whole numbers are classes; other numbers are a quantity."""
    y = as_vector(y)
    values = pd.unique(y)
    if y.dtype.kind not in "iuf" or len(values) <= 2:
        return "classification"
    few = len(values) <= min(_MOST_NUMBERED_CLASSES, len(y) / 2)
    return "classification" if few and (values % 1 == 0).all() else "regression"


def _positive_index(classes: list[Any], counts: np.ndarray, wanted: Any) -> int:
    """As asked; else the larger number, a word such as "yes", or the rarer label."""
    words = [str(label).casefold() for label in classes]
    if wanted is not None:
        if (word := str(wanted).strip().casefold()) not in words:
            raise InputError(f"the positive class {wanted!r} is not one of {classes}")
        return words.index(word)
    if not isinstance(classes[0], str):
        return 1
    known = [i for i, word in enumerate(words) if word in _POSITIVE_WORDS]
    return known[0] if len(known) == 1 else int(counts[1] <= counts[0])

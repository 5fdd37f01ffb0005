"""From labels or values to a network's targets, and back."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deap_geaf.data.columns.numbers import readings
from deap_geaf.data.encoding import restore_values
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
    #: These three are lists where a regression has several outputs.
    mean: float | list[float] = 0.0
    scale: float | list[float] = 1.0
    #: Where a network learns log(value + this), and not the value.
    log_offset: float | list[float] | None = None

    @property
    def width(self) -> int:
        """The columns of a model's outputs: one for each class, or for each value."""
        return len(self.classes) or np.size(self.mean)

    @classmethod
    def fit(cls, y: ArrayLike, task: Task | None = None, positive: object = None) -> Self:
        """Learn from training rows. See ``guess_task`` for the default task."""
        y = as_target(y)
        task = task or guess_task(y)
        check_choice("task", task, ("classification", "regression"))
        if task == "regression":
            if y.dtype.kind not in "biuf":
                raise InputError(f"a regression needs a numeric target, not values like {y[0]!r}")
            return cls([], None, y.mean(axis=0).tolist(), _spread(y))
        if y.ndim > 1:
            raise InputError(f"a classification has one target, not {y.shape[1]}")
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

    def logarithmic(self, y: ArrayLike) -> Self:
        """The same regression, learned as a logarithm. The least positive value lifts zeros."""
        y = as_target(y).astype(float)
        if y.min() < 0:
            raise InputError(f"a log target takes no negative values, such as {y.min():g}")
        least = y.min(axis=0, where=y > 0, initial=np.inf)
        offset = np.where(y.min(axis=0) > 0, 0.0, np.nan_to_num(least, posinf=1.0))
        logs = np.log(y + offset)
        mean = logs.mean(axis=0).tolist()
        return replace(self, mean=mean, scale=_spread(logs), log_offset=offset.tolist())

    def around_median(self, y: ArrayLike) -> Self:
        """The same regression, on a scale that the largest values do not stretch."""
        values = self._learned(y)
        median = np.median(values, axis=0)
        distances = np.ma.masked_equal(abs(values - median), 0)
        scale = np.ma.filled(np.ma.median(distances, axis=0), 1.0)
        return replace(self, mean=median.tolist(), scale=scale.tolist())

    def on_one_scale(self) -> Self:
        """The same regression, in which an error of one unit counts alike in every output."""
        scale = np.sqrt(np.mean(np.square(self.scale)))
        return replace(self, scale=np.full(np.shape(self.scale), scale).tolist())

    def label(self, text: str) -> Any:
        """The class that a user means by this text."""
        return self.classes[_find(self.classes, text)]

    def indices(self, y: ArrayLike) -> np.ndarray:
        """Each label's place in ``classes``, or -1."""
        return pd.Index(self.classes, dtype=object).get_indexer(as_vector(y).astype(object))

    def encode(self, y: ArrayLike) -> np.ndarray:
        """One-hot rows, or a column of standardised values for each output."""
        if not self.classes:
            return ((self._learned(y) - self.mean) / self.scale).reshape(-1, self.width)
        return (self.indices(y)[:, None] == np.arange(len(self.classes))).astype(np.float32)

    def restore(self, outputs: np.ndarray) -> np.ndarray:
        """Standardised values in the target's own unit. Probabilities stay as they are."""
        with np.errstate(over="ignore"):
            return restore_values(np, outputs, self.mean, self.scale, self.log_offset)

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        """Labels from probabilities; values, as a vector if they have one column."""
        if self.classes:
            return np.array(self.classes)[outputs.argmax(axis=1)]
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def assess(self, outputs: np.ndarray, y: ArrayLike) -> dict[str, float]:
        """``accuracy`` and ``f1`` (of the positive class, else macro), or ``rmse`` and ``r2``.

        A row without a prediction counts as a wrong label, or as a guess of the mean.
        """
        from sklearn import metrics

        defined = np.isfinite(outputs).all(axis=1)
        if not self.classes:
            values = np.where(defined[:, None], outputs, self.restore(np.zeros(1)))
            rmse = np.sqrt(metrics.mean_squared_error(y, values))
            return {"rmse": float(rmse), "r2": float(metrics.r2_score(y, values))}
        truth = self.indices(y)
        said = np.where(defined, outputs.argmax(axis=1), (truth + 1) % len(self.classes))
        labels = None if self.positive is None else [self.positive]
        f1 = metrics.f1_score(truth, said, labels=labels, average="macro", zero_division=0)
        return {"accuracy": float(np.mean(said == truth)), "f1": float(f1)}

    def _learned(self, y: ArrayLike) -> np.ndarray:
        values = as_target(y).astype(float)
        return values if self.log_offset is None else np.log(values + self.log_offset)


def defined(outputs: np.ndarray) -> np.ndarray:
    """Refuse to turn NaN into a label."""
    if len(rows := np.flatnonzero(~np.isfinite(outputs).all(axis=1))):
        raise InputError(
            f"{len(rows)} row(s), the first being row {rows[0]}, drive an activation outside its "
            "domain, so the model has no prediction for them"
        )
    return outputs


def as_vector(y: ArrayLike) -> np.ndarray:
    """One finite value or label for each row."""
    y = np.asarray(y)
    if y.ndim != 1 or not len(y):
        raise InputError(f"expected one target value for each row, not an array of {y.shape}")
    if y.dtype == object:
        decimals = pd.api.types.infer_dtype(y) == "decimal"
        y = y.astype(float) if decimals else pd.Series(y).infer_objects().to_numpy()
    if pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
        raise InputError("the target has missing or infinite values")
    return y


def as_target(y: ArrayLike) -> np.ndarray:
    """``as_vector``, or a matrix of floats where there are several columns."""
    array = np.asarray(y)
    if array.ndim != 2 or not array.size:
        return as_vector(array)
    frame = y if isinstance(y, pd.DataFrame) else pd.DataFrame(array)
    columns = [as_vector(column) for _, column in frame.items()]
    if len(columns) == 1:
        return columns[0]
    for name, column in zip(frame, columns, strict=True):
        if column.dtype.kind not in "biuf":
            raise InputError(f"several targets must be numbers, but {name!r} has {column[0]!r}")
    return np.column_stack(columns).astype(float)


def first_target(y: ArrayLike) -> np.ndarray:
    """The column by which rows are parted."""
    y = as_target(y)
    return y if y.ndim == 1 else y[:, 0]


def guess_task(y: ArrayLike) -> Task:
    """Text, two values, or up to 20 whole numbers are classes; other numbers are a quantity.

    Several targets are quantities.
    """
    y = as_target(y)
    if y.ndim > 1:
        return "regression"
    values = pd.unique(y)
    if y.dtype.kind not in "iuf" or len(values) <= 2:
        return "classification"
    few = len(values) <= min(_MOST_NUMBERED_CLASSES, len(y) / 2)
    return "classification" if few and (values % 1 == 0).all() else "regression"


def _spread(values: np.ndarray) -> float | list[float]:
    """Each column's standard deviation; 1 for a constant."""
    spread = values.std(axis=0)
    return np.where(spread > 0, spread, 1.0).tolist()


def _find(classes: list[Any], wanted: object) -> int:
    """The place of a label as a user has typed it."""
    text = str(wanted).strip()
    found = [i for i, label in enumerate(classes) if str(label) == text] or [
        i
        for i, label in enumerate(classes)
        if str(label).casefold() == text.casefold() or label in readings(text).values()
    ]
    if len(found) != 1:
        raise InputError(f"the class {wanted!r} is not one of {classes}")
    return found[0]


def _positive_index(classes: list[Any], counts: np.ndarray, wanted: object) -> int:
    """As asked; else the larger number, a word such as "yes", or the rarer label."""
    if wanted is not None:
        return _find(classes, wanted)
    if not isinstance(classes[0], str):
        return 1
    known = [i for i, label in enumerate(classes) if label.casefold() in _POSITIVE_WORDS]
    return known[0] if len(known) == 1 else int(counts[1] <= counts[0])

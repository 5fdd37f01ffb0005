"""From a table's columns to a network's inputs."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deap_geaf.data.columns.categories import Category
from deap_geaf.data.columns.conventions import conventions_of
from deap_geaf.data.columns.inference import MAX_CATEGORIES, infer_type
from deap_geaf.data.columns.numbers import Number
from deap_geaf.data.columns.reading import as_cells, read_column
from deap_geaf.data.columns.types import ColumnType
from deap_geaf.data.encoding import VALUES, Encoding
from deap_geaf.data.quantiles import knots_of
from deap_geaf.data.scaling import scaling_of
from deap_geaf.errors import InputError

_LIMIT = 4.0
_QUANTILE_ROWS = 16_000
_CELLS_IN_CACHE = 50_000


class Preprocessor(Encoding):
    """An ``Encoding`` that learns from, and reads, DataFrames and arrays."""

    @classmethod
    def fit(
        cls, X: ArrayLike, *, scale: bool = True, types: Mapping[str, ColumnType] | None = None
    ) -> Self:
        """Learn from training rows. ``types`` are those of a ``Table``; others are inferred."""
        frame = as_frame(X)
        columns = [_learnable(kind, values) for _, kind, values in _typed(frame, types or {})]
        numeric = [
            scaling_of(kind, values, scale)
            for kind, values in columns
            if not isinstance(kind, Category)
        ]
        fitted = cls(
            names=_names(frame),
            types=[kind for kind, _ in columns],
            fill=[own.fill for own in numeric],
            flagged=[i for i, own in enumerate(numeric) if own.flagged],
            mean=[own.mean for own in numeric],
            scale=[own.scale for own in numeric],
            limit=_LIMIT if scale else None,
            cycles=[(i, period) for i, own in enumerate(numeric) for period in own.periods],
            precise=[i for i, own in enumerate(numeric) if own.precise],
        )
        if not fitted.n_inputs:
            raise InputError("no column has any value")
        return fitted

    def select(self, X: ArrayLike) -> pd.DataFrame:
        """The training columns of ``X``: by name where both have names, else by position."""
        frame = as_frame(X)
        try:
            names = self.named_columns(frame.columns.tolist())
        except ValueError as error:
            raise InputError(str(error)) from None
        frame = frame[names] if names else frame
        if frame.shape[1] != self.n_columns:
            raise InputError(f"the model needs {self.n_columns} columns, not {frame.shape[1]}")
        return frame

    def read(self, X: ArrayLike) -> np.ndarray:
        """A float64 matrix of the columns, as their types read them."""
        frame = self.select(X)
        if _is_numeric(frame) and all(isinstance(kind, Number) for kind in self.types):
            numbers = np.asarray(frame, float)
            if not np.isinf(numbers).any():
                return numbers
        pairs = zip(frame.items(), self.types, strict=True)
        return np.array([read_column(column, kind) for (_, column), kind in pairs]).T

    def with_knots(self, read: np.ndarray) -> Self:
        """A copy that has also learned the quantiles of these training rows."""
        columns = self.standardise(read[:: len(read) // _QUANTILE_ROWS + 1])
        return replace(self, knots=[knots_of(own) for own in self.value(np, columns, "raw").T])

    def for_networks(
        self, read: np.ndarray, names: Collection[str] = VALUES
    ) -> tuple[np.ndarray, np.ndarray]:
        """The inputs, and for input neurons an array with a matrix for each of ``VALUES``.

        Those that are not named are left at zero.
        """
        inputs = np.empty((len(read), self.n_inputs), np.float32)
        values = np.zeros((len(VALUES), len(read), len(self.numeric)), np.float32)
        step = max(_CELLS_IN_CACHE // self.n_columns, 1)
        for rows in (slice(start, start + step) for start in range(0, len(read), step)):
            columns = self.standardise(read[rows])
            inputs[rows] = self.inputs(np, columns)
            for name in names if self.numeric else ():
                values[VALUES.index(name), rows] = self.value(np, columns, name)
        return inputs, values

    def transform(self, X: ArrayLike) -> np.ndarray:
        """A float32 matrix. A rare or unseen category sets none of its column's inputs."""
        return self.encode(self.read(X))


def as_frame(X: ArrayLike) -> pd.DataFrame:
    """A DataFrame over the same data."""
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "to_pandas"):
        return X.to_pandas()
    array = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if array.ndim != 2:
        raise InputError(f"expected rows of columns, not an array of shape {array.shape}")
    return pd.DataFrame(array, copy=False)


def typed_frame(X: ArrayLike) -> pd.DataFrame:
    """``X`` as floats, timestamps and text, like the inputs of a ``Table``."""
    frame = as_frame(X)
    if _is_numeric(frame):
        return frame
    columns = [as_cells(*typed) for typed in _typed(frame, {})]
    return pd.DataFrame(dict(enumerate(columns)), copy=False).set_axis(frame.columns, axis=1)


def _typed(
    frame: pd.DataFrame, known: Mapping[str, ColumnType]
) -> Iterator[tuple[pd.Series, ColumnType, np.ndarray]]:
    usual = conventions_of(frame)
    for name, column in frame.items():
        if name in known:
            yield column, known[name], read_column(column, known[name])
        else:
            yield column, *infer_type(column, usual)


def _is_numeric(frame: pd.DataFrame) -> bool:
    """Whether every column holds NumPy's own numbers, which need no reading."""
    return all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes)


def _names(frame: pd.DataFrame) -> list[str] | None:
    names = frame.columns.tolist()
    return names if all(isinstance(name, str) for name in names) else None


def _learnable(kind: ColumnType, values: np.ndarray) -> tuple[ColumnType, np.ndarray]:
    """Only the common levels of a category get inputs, and an empty column none."""
    if not isinstance(kind, Category):
        return (Category() if np.isnan(values).all() else kind), values
    counts = np.bincount(values[values >= 0].astype(int), minlength=len(kind.levels))
    common = np.sort(np.argsort(counts, kind="stable")[-MAX_CATEGORIES:])
    levels = [kind.levels[i] for i in common if counts[i]]
    return replace(kind, levels=[] if levels == [""] else levels), values

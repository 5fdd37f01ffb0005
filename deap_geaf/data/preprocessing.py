"""From a table's columns to a network's inputs."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from deap_geaf.data.encoding import category, encode_inputs
from deap_geaf.errors import InputError
from deap_geaf.seeding import seeded

MAX_CATEGORIES = 64
_LIMIT = 4.0


@dataclass(frozen=True)
class Preprocessor:
    """What scikit-learn's imputer, scaler and one-hot encoder learned, as plain data.

    Their fitted values are kept instead of the objects, so that models open without pickle and
    exports can apply them.
    """

    #: None where the training columns had no names.
    names: list[str] | None
    numeric: list[int]
    text: list[int]
    fill: list[float]
    flagged: list[int]
    mean: list[float]
    scale: list[float]
    limit: float | None
    categories: list[list[str]]

    @classmethod
    def fit(cls, X: Any, *, scale: bool = True) -> Self:
        """Learn from training rows: an array or a DataFrame, with text and missing values."""
        with seeded(0):  # importing scikit-learn draws from `random`
            from sklearn.impute import SimpleImputer
            from sklearn.preprocessing import OneHotEncoder, StandardScaler

        frame = as_frame(X)
        is_text = [_is_text(column) for _, column in frame.items()]
        numeric, text = ([i for i, t in enumerate(is_text) if t == kind] for kind in (False, True))
        numbers = _numbers(frame, numeric)
        flagged = np.flatnonzero(np.isnan(numbers).any(axis=0)).tolist()
        fill, mean, spread = [], [0.0] * len(numeric), [1.0] * len(numeric)
        if numeric:
            imputer = SimpleImputer(strategy="mean", keep_empty_features=True)
            filled = imputer.set_output(transform="default").fit_transform(numbers)
            fill = imputer.statistics_.tolist()
            if scale:
                scaler = StandardScaler().fit(filled)
                mean, spread = scaler.mean_.tolist(), scaler.scale_.tolist()
        categories = []
        for i in text:
            encoder = OneHotEncoder(max_categories=MAX_CATEGORIES + 1)
            encoder.fit([[category(value)] for value in frame.iloc[:, i].tolist()])
            rare = encoder.infrequent_categories_[0]
            categories.append(sorted({*encoder.categories_[0]} - {*([] if rare is None else rare)}))
        limit = _LIMIT if scale else None
        return cls(_names(frame), numeric, text, fill, flagged, mean, spread, limit, categories)

    @property
    def n_columns(self) -> int:
        """The columns that it reads."""
        return len(self.numeric) + len(self.text)

    def select(self, X: Any) -> pd.DataFrame:
        """The training columns of ``X``: by name where both have names, else by position."""
        frame = as_frame(X)
        if self.names and _names(frame):
            if absent := [repr(name) for name in self.names if name not in frame]:
                raise InputError(f"the model needs the column(s) {', '.join(absent)}")
            frame = frame[self.names]
        if frame.shape[1] != self.n_columns:
            raise InputError(f"the model needs {self.n_columns} columns, not {frame.shape[1]}")
        return frame

    def transform(self, X: Any) -> np.ndarray:
        """A float32 matrix. A rare or unseen category sets none of its column's inputs."""
        frame = self.select(X)
        texts = [frame.iloc[:, i].tolist() for i in self.text]
        return encode_inputs(_numbers(frame, self.numeric), texts, vars(self))

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def as_frame(X: Any) -> pd.DataFrame:
    """A DataFrame over the same data."""
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "to_pandas"):
        return X.to_pandas()
    array = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if array.ndim != 2:
        raise InputError(f"expected rows of columns, not an array of shape {array.shape}")
    return pd.DataFrame(array, copy=False)


def _names(frame: pd.DataFrame) -> list[str] | None:
    names = frame.columns.tolist()
    return names if all(isinstance(name, str) for name in names) else None


def _is_text(column: pd.Series) -> bool:
    if column.dtype.kind in "mM":
        raise InputError(f"column {column.name!r} holds dates or times; turn it into numbers")
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if pd.api.types.is_numeric_dtype(column):
        return False
    try:  # numbers in an object array, or as strings, are still numbers
        column.dropna().astype(float)
    except ValueError:
        return True
    return False


def _numbers(frame: pd.DataFrame, positions: list[int]) -> np.ndarray:
    part = frame if len(positions) == frame.shape[1] else frame.iloc[:, positions]
    try:
        if any(dtype.kind == "O" for dtype in part.dtypes):
            part = part.where(part.notna(), np.nan)
        numbers = (
            part.to_numpy(float, na_value=np.nan) if _is_extended(part) else np.asarray(part, float)
        )
    except ValueError as error:
        raise InputError(f"a numeric column holds text: {error}") from None
    if np.isinf(numbers).any():
        name = part.columns[np.isinf(numbers).any(axis=0).argmax()]
        raise InputError(f"column {name!r} contains infinity")
    return numbers


def _is_extended(frame: pd.DataFrame) -> bool:
    """Whether a column has one of pandas's own types, whose missing value is not NaN."""
    return not all(isinstance(dtype, np.dtype) for dtype in frame.dtypes)

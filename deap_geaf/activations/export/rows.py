"""Part of an exported file: raw rows as numbers, by the stored types and without pandas."""

from typing import Any

import numpy as np

from deap_geaf.data.columns.cells import CellError
from deap_geaf.data.columns.numbers import Number
from deap_geaf.data.encoding import Encoding


def read_rows(encoding: Encoding, X: Any) -> np.ndarray:
    """A float64 matrix from a DataFrame, or from rows with the training columns in order."""
    if hasattr(X, "columns"):
        names = encoding.named_columns([*X.columns])
        X = X[names] if names else X
        X = X.astype(object) if hasattr(X, "astype") else X  # NumPy would make times integers
    table = X if isinstance(X, np.ndarray) else np.array(X, object)
    if table.dtype.kind == "m":
        table = table / np.timedelta64(1, "s")
    if table.shape[1:] != (encoding.n_columns,):
        raise ValueError(f"expected rows of {encoding.n_columns} columns, not shape {table.shape}")
    columns = np.empty(table.shape)
    for i, (kind, cells) in enumerate(zip(encoding.types, table.T, strict=True)):
        if isinstance(kind, Number) and _are_finite_numbers(cells):
            columns[:, i] = cells
            continue
        for row, cell in enumerate(cells):
            try:
                columns[row, i] = kind.read(cell)
            except CellError as error:
                name = encoding.names[i] if encoding.names else i
                raise ValueError(f"row {row}, column {name!r}: {cell!r} {error}") from None
    return columns


def graph_inputs(encoding: Encoding, X: Any) -> np.ndarray:
    """The columns as float32, and then what that rounding took from each of the precise ones."""
    columns = read_rows(encoding, X)
    with np.errstate(over="ignore", invalid="ignore"):
        rounded = columns.astype(np.float32)
        lost = (columns - rounded)[:, [encoding.numeric[i] for i in encoding.precise]]
    return np.hstack([rounded, np.where(np.isfinite(lost), lost, 0)], dtype=np.float32)


def _are_finite_numbers(cells: np.ndarray) -> bool:
    plain = cells.dtype.kind in "biuf" or {*map(type, cells)} <= {bool, int, float}
    return plain and not np.isinf(cells.astype(float)).any()

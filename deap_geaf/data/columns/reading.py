"""A whole column by its type: in one library call where it is plain, else value by value."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from deap_geaf.data.columns.categories import tidy
from deap_geaf.data.columns.cells import MISSING, CellError, as_text
from deap_geaf.data.columns.dates import Date
from deap_geaf.data.columns.numbers import Number
from deap_geaf.data.columns.types import ColumnType
from deap_geaf.errors import InputError

# Only a shortcut: a column with any other mark is read value by value.
_USUAL_GAPS = pa.array(["", "?", "NA", "N/A", "n/a", "null", "NULL", "None", "-"])
# pandas 3's own type of text; objects before that.
_TEXT = pd.Series([""]).dtype
_NUMBER_OBJECTS = ("floating", "integer", "mixed-integer-float", "boolean", "decimal")
_NO_TEXT = pa.scalar(None, pa.string())


def read_column(column: pd.Series, kind: ColumnType) -> np.ndarray:
    """Floats: values, seconds since 1970, or the indices of levels."""
    values = None
    if isinstance(kind, Number) and not (kind.percentages and is_text(column)):
        values = plain_numbers(column, kind.decimal)
    elif isinstance(kind, Date):
        values = plain_dates(column, kind.zoned)
    if values is not None:
        return values
    codes, cells = distinct(column)
    values = np.empty(len(cells))
    for i, cell in enumerate(cells):
        try:
            values[i] = kind.read(cell)
        except CellError as error:
            raise refusal(column, int(np.argmax(codes == i)), str(error)) from None
    return values[codes]


def as_cells(column: pd.Series, kind: ColumnType, values: np.ndarray) -> ArrayLike:
    """What ``read_column`` gave, as floats, timestamps or text. A cell of no level stays itself."""
    if isinstance(kind, Number):
        return values
    if isinstance(kind, Date):
        moments = pd.array(np.round(values * 1e6).astype("datetime64[us]"))
        return moments.tz_localize("UTC" if kind.zoned else None)
    unknown = values < 0
    others = [tidy(as_text(cell)) for cell in column.array[unknown]] if unknown.any() else []
    texts = [text or np.nan for text in kind.levels]
    texts += [np.nan if text.lower() in MISSING else text for text in others]
    codes = np.where(unknown, len(kind.levels) + np.cumsum(unknown) - 1, values).astype(int)
    return pd.array(texts, _TEXT).take(codes)


def distinct(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's place among the column's distinct cells, and those in the order they appear."""
    if column.dtype == object:
        column = column.map(lambda cell: cell if isinstance(cell, Hashable) else str(cell))
    if is_text(column):  # pandas takes several times as long for a short column
        found = pc.dictionary_encode(_arrow(column), null_encoding="encode")
        return found.indices.to_numpy(), found.dictionary.to_pylist()
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    return codes, cells.tolist()


def refusal(column: pd.Series, position: int, cause: str) -> InputError:
    """An error that names a cell and its place."""
    place = f"{column.index.name or 'row'} {column.index[position]}, column {column.name!r}"
    return InputError(f"{place}: {as_text(column.iloc[position]).strip()[:80]!r} {cause}")


def is_text(column: pd.Series) -> bool:
    return column.dtype.kind == "U" or isinstance(column.dtype, pd.StringDtype)


def plain_numbers(column: pd.Series, decimal: str | None) -> np.ndarray | None:
    """The finite numbers of a column with no other mark than ``decimal``; else None."""
    if is_text(column):
        text = pa.array(column.array)
        if decimal != "." and pc.any(pc.match_substring(text, ".")).as_py():
            return None
        dotted = pc.replace_substring(text, ",", ".") if decimal == "," else text
        values = _cast(dotted, pa.float64())
    elif column.dtype.kind in "biuf" or _holds_only_numbers(column):
        values = column.to_numpy(float, na_value=np.nan)
    else:
        values = column.dt.total_seconds().to_numpy(float) if column.dtype.kind == "m" else None
    return None if values is None or np.isinf(values).any() else values


def plain_dates(column: pd.Series, zoned: bool) -> np.ndarray | None:
    """The seconds of a column of timestamps or of ISO dates, with or without zones; else None."""
    stamps = pa.timestamp("us", "UTC" if zoned else None)
    if is_text(column):
        moments = _cast(pa.array(column.array), stamps)
    elif column.dtype.kind == "M" and bool(getattr(pa.array(column[:1]).type, "tz", 0)) == zoned:
        moments = pa.array(column).cast(stamps, safe=False).to_numpy(zero_copy_only=False)
    else:
        return None
    return None if moments is None else (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def _arrow(column: pd.Series) -> pa.Array:
    text = pa.array(column.array)
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def _holds_only_numbers(column: pd.Series) -> bool:
    return column.dtype == object and pd.api.types.infer_dtype(column) in _NUMBER_OBJECTS


def _cast(text: pa.Array, to: pa.DataType) -> np.ndarray | None:
    with suppress(pa.ArrowInvalid):
        return _with_nulls(text).cast(to).to_numpy(zero_copy_only=False)
    with suppress(pa.ArrowInvalid):  # trimming copies the text, so it comes second
        return _with_nulls(pc.utf8_trim_whitespace(text)).cast(to).to_numpy(zero_copy_only=False)
    return None


def _with_nulls(text: pa.Array) -> pa.Array:
    gaps = pc.is_in(text, _USUAL_GAPS)
    return pc.if_else(gaps, _NO_TEXT, text) if pc.any(gaps).as_py() else text

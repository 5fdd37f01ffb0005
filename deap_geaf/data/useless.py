"""Columns of a file that a model should not learn from."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from deap_geaf.data.columns.categories import Category
from deap_geaf.data.columns.reading import distinct
from deap_geaf.data.columns.types import ColumnType
from deap_geaf.data.dependence import is_in_blocks, is_named_as_time, is_sorted

#: ``index`` is a first column that the header leaves without a name, as pandas and R do.
Place = Literal["index", "first", "other"]

_FEWEST_ROWS, _SAMPLE_ROWS = 10, 1_000
_ID = re.compile(r"(?i:(.*[\s_.-])?(id|uuid)|unnamed: 0)|.*[a-z]I[dD]")
# These name measurements too, such as NO or reynolds_number.
_MAYBE_ID = re.compile(
    r"(?i:(.*[\s_.-])?(index|idx|row|no|nr|num|number|key|code|serial|#)\.?"
    r"|customer|invoice|order|ticket|record|account|patient|subject|case|sample|obs)"
    r"|.*[a-z](No|Nr|Num|Number|Key)"
)
# Serial numbers have gaps, but do not span more than this many times their count.
_SPARSEST = 10


def why_useless(kind: ColumnType, values: np.ndarray) -> str | None:
    """Why a column says nothing about new rows, if so. ``values`` are ``read_column``'s."""
    if (values == values[0]).all():
        return "constant"
    if not isinstance(kind, Category):
        return "constant" if np.isnan(values).all() else None
    return "different text in nearly every row" if is_free_text(kind, len(values)) else None


def is_free_text(kind: Category, rows: int) -> bool:
    return rows >= _FEWEST_ROWS and len(kind.levels) > 0.9 * rows


def has_id_name(column: pd.Series) -> bool:
    """Mostly distinct values under a name such as ``id``, whatever they look like."""
    named = len(column) >= _FEWEST_ROWS and _ID.fullmatch(str(column.name))
    if not named or len(cells := distinct(column)[1]) <= len(column) / 2:
        return False
    measured = all(re.fullmatch(r"\s*-?\d+[.,]\d+(e.\d+)?\s*|\W*", str(cell)) for cell in cells)
    return not measured or all(str(cell).endswith(".0") for cell in cells)


def numbers_the_rows(name: str, values: np.ndarray, place: Place, target: pd.Series) -> bool:
    """Whether numbers count the rows, and are neither a time nor a coordinate."""
    if len(values) < _FEWEST_ROWS or values[0] % 1 != 0 or name == "x" or is_named_as_time(name):
        return False
    steps = np.diff(np.sort(values[:_SAMPLE_ROWS]))
    if not ((steps >= 1) & (steps % 1 == 0)).all() or len(np.unique(values)) < len(values):
        return False
    if place == "index":
        return True
    if np.ptp(values) >= _SPARSEST * len(values):
        return False
    if _MAYBE_ID.fullmatch(name):
        return True
    # Under any name, rising numbers would give away a target that the file is sorted by.
    rising = (np.diff(values) > 0).all()
    from_the_start = place == "first" and values[0] in (0, 1) and np.ptp(values) < len(values)
    plain_count = from_the_start and (name == "column_1" or is_sorted(target))
    return bool(rising and (plain_count or is_in_blocks(target)))

"""Which type a column has. This is decided once, at training."""

import math
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import filterfalse

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from deap_geaf.data.columns.cells import as_text
from deap_geaf.data.columns.conventions import WHOLE, Conventions, number_format, shown_order
from deap_geaf.data.columns.dates import Date, is_date, moments
from deap_geaf.data.columns.levels import as_category
from deap_geaf.data.columns.numbers import DURATION, TRUTHS, Number, is_number, means_no_number
from deap_geaf.data.columns.reading import (
    distinct,
    is_text,
    plain_dates,
    plain_numbers,
    read_column,
)
from deap_geaf.data.columns.types import ColumnType

#: A category gets an input for at most this many of its levels.
MAX_CATEGORIES = 64

_SAMPLE_ROWS = 1_000
# Up to this share of misfits are slips, which are refused. More make the column a category.
_SLIPS = 0.05
_FEW_LEVELS = 10
_LONG_ROWS = 50_000
_PADDED = r"\s*0\d\d+\s*"
_DIGIT = re.compile(r"\d")
_VERSION = r"\s*[1-9]\d*\.[12]0\s*"
_THREE_DECIMALS = r"\s*-?[1-9]\d{0,2}[.,]\d{3}\s*"


def infer_types(
    columns: Sequence[pd.Series], usual: Conventions
) -> list[tuple[ColumnType, np.ndarray]]:
    """``infer_type`` of each. Arrow releases the GIL, so long columns go side by side."""
    infer = partial(infer_type, usual=usual)
    if not columns or len(columns[0]) < _LONG_ROWS:
        return list(map(infer, columns))
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return list(threads.map(infer, columns))


def infer_type(column: pd.Series, usual: Conventions) -> tuple[ColumnType, np.ndarray]:
    """A column's type, and its cells as ``read_column`` gives them."""
    if column.dtype == object:
        column = column.infer_objects()
    if isinstance(column.dtype, pd.CategoricalDtype):
        return as_category(column, typed_by_hand=False)
    if plain := _plain(column, usual):
        return plain
    kind = _number_or_date(column, usual)
    if kind is None:
        return as_category(column, usual.typed_by_hand)
    values = read_column(column, kind)
    if isinstance(kind, Number) and not kind.percentages:
        kind = _with_range(kind, values)
    return kind, values


def _plain(column: pd.Series, usual: Conventions) -> tuple[ColumnType, np.ndarray] | None:
    """The type of a column that one library call reads."""
    # A call that fails is slow, so the first cell says which to try.
    written = is_text(column)
    cells = map(as_text, column.array) if written else ()
    first = next(filterfalse(means_no_number, cells), "")
    if not written or is_number(first):
        values = plain_numbers(column, usual.decimal)
        if values is not None and not np.isnan(values).all():
            unsure = written and _needs_a_look(column, values)
            return None if unsure else (_with_range(Number(usual.decimal), values), values)
    if not written or is_date(first):
        for zoned in (False, True):
            if (values := plain_dates(column, zoned)) is not None and not np.isnan(values).all():
                return Date(usual.day_first, zoned), values
    return None


def _needs_a_look(column: pd.Series, values: np.ndarray) -> bool:
    """Whether plain numbers may be codes, or 950 and 1.200 with thousands."""

    def fitting(pattern: str) -> np.ndarray:
        text = pa.array(column.array)
        found = pc.match_substring_regex(text, f"^(?:{pattern})$").fill_null(False)
        return found.to_numpy(zero_copy_only=False)

    few = len(np.unique(values[:_SAMPLE_ROWS])) <= MAX_CATEGORIES
    if few and fitting(f"{_PADDED}|{_VERSION}").any():
        return True
    if not (values == np.floor(values)).any() or ((values != 0) & (abs(values) < 1)).any():
        return False
    if not (unclear := fitting(_THREE_DECIMALS)).any() or not (whole := fitting(WHOLE)).any():
        return False
    return bool((unclear | whole | np.isnan(values) | (values == 0)).all())


def _with_range(kind: Number, values: np.ndarray) -> Number:
    """Among numbers above 1, a later ``5%`` could mean 5 as well as 0.05."""
    return replace(kind, percent=None) if (np.abs(values) > 1).any() else kind


def _number_or_date(column: pd.Series, usual: Conventions) -> Number | Date | None:
    codes, cells = distinct(column)
    counts = np.bincount(codes)
    present = [i for i, cell in enumerate(cells) if not means_no_number(as_text(cell))]
    if not present:
        return None
    sample = present[:: math.ceil(len(present) / _SAMPLE_ROWS)]
    texts = [as_text(getattr(cells[i], "start_time", cells[i])).strip() for i in sample]
    shares = counts[sample] / counts[sample].sum()
    durations = hasattr(cells[sample[0]], "total_seconds") or all(map(DURATION.fullmatch, texts))
    if durations or all(text.lower() in TRUTHS for text in texts):
        return Number()

    if not any(map(_DIGIT.search, texts)):
        return None

    numeric = np.array([is_number(text) for text in texts])
    if shares[numeric].sum() >= 0.5:
        codes_share = shares[[bool(re.match(r"[^\W\d].*\d", text)) for text in texts]].sum()
        few_levels = shares[~numeric].sum() > _SLIPS and numeric.sum() <= _FEW_LEVELS
        if few_levels or codes_share > _SLIPS or _are_codes(texts):
            return None
        written = [cells[i] for i in present if isinstance(cells[i], str)]
        return number_format(written, usual)

    dates = [moments(text) for text in texts]
    slips = _SLIPS if max(map(len, texts)) > len("2012/13") else 0  # seasons, or 25:10
    if shares[[not found for found in dates]].sum() > slips:
        return None
    order = usual.day_first
    if order is None:
        order = shown_order(as_text(cells[i]) for i in present)
    return Date(order, zoned=next(bool(m.tzinfo) for found in dates for m in found.values()))


def _are_codes(texts: list[str]) -> bool:
    """Numbers whose spelling matters: 00501 but no time such as 0745, or 3.10 beside 3.1."""
    if len(texts) > MAX_CATEGORIES:
        return False
    padded = all(map(str.isdecimal, texts)) and any(re.fullmatch(_PADDED, t) for t in texts)
    clock = all(re.fullmatch(r"[012]\d[0-5]\d", text) for text in texts)
    versions = any(re.fullmatch(_VERSION, text) and text[:-1] in texts for text in texts)
    return (padded and not clock) or (versions and len(texts) <= 2 * _FEW_LEVELS)

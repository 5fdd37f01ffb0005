"""Which type a column has. This is decided once, at training."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import filterfalse
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from deap_geaf.data.columns.categories import Category, spelling, tidy
from deap_geaf.data.columns.cells import MISSING, as_text
from deap_geaf.data.columns.dates import Date, is_date, moments
from deap_geaf.data.columns.numbers import (
    DURATION,
    SHEET_PERCENT,
    TRUTHS,
    Number,
    is_number,
    means_no_number,
    readings,
)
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

_SAMPLE_CELLS, _SAMPLE_ROWS, _SAMPLE_COLUMNS = 5_000, 1_000, 250
# Up to this share of misfits are slips, which are refused. More make the column a category.
_SLIPS = 0.05
_FEW_LEVELS = 10
_LONG = 50_000
_WHOLE, _PADDED = r"\s*-?[1-9]\d*\s*", r"\s*0\d\d+\s*"
_REGIONS = {"AF", "AN", "AS", "EU", "OC", "SA", "APAC", "EMEA", "LATAM"}
_COUNTRY = re.compile("[A-Z]{2}")
_DIGIT = re.compile(r"\d")
_VERSION = r"\s*[1-9]\d*\.[12]0\s*"
_THREE_DECIMALS = r"\s*-?[1-9]\d{0,2}[.,]\d{3}\s*"


@dataclass(frozen=True)
class Conventions:
    """What holds for all columns of a table.

    Attributes:
        decimal: The decimal mark, for columns that do not show their own.
        source: What says so: the ``user``, other ``cells``, a comma as ``delimiter``, or nothing.
        day_first: As the user gave it.
        typed_by_hand: Whether the ways to spell a word are one value, as in a file.
    """

    decimal: str | None = "."
    source: Literal["user", "cells", "delimiter", "default"] = "default"
    day_first: bool | None = None
    typed_by_hand: bool = False


def infer_types(
    columns: Sequence[pd.Series], usual: Conventions
) -> list[tuple[ColumnType, np.ndarray]]:
    """``infer_type`` of each. Arrow releases the GIL, so long columns go side by side."""
    infer = partial(infer_type, usual=usual)
    if not columns or len(columns[0]) < _LONG:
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


def as_category(
    column: pd.Series, typed_by_hand: bool, values: Collection[str] | None = None
) -> tuple[Category, np.ndarray]:
    """Every value as a level. In a file, each word takes its commonest spelling, and a mark such
    as ``NA`` is missing unless it is among ``values``.
    """
    codes, cells = distinct(column)
    texts = [as_text(cell) for cell in cells]
    if typed_by_hand:
        texts = [tidy(text) for text in texts]
        if values is None:
            values = ["NA"] if means_a_code(texts) else []
        texts = _respelled(texts, np.bincount(codes), values)
    levels = sorted(set(texts), key=lambda text: (text.lower() not in MISSING, text.lower(), text))
    place = {level: i for i, level in enumerate(levels)}
    kind = Category(levels, "spelling" if typed_by_hand else "exact")
    return kind, np.array([place[text] for text in texts], float)[codes]


def means_a_code(texts: Iterable[str]) -> bool:
    """Whether ``NA`` stands among the codes of regions or countries, and so is one of them."""
    others = {text for text in texts if text.lower() not in MISSING}
    return bool(others & _REGIONS) or len([*filter(_COUNTRY.fullmatch, others)]) >= 5


def _respelled(texts: list[str], counts: np.ndarray, values: Collection[str]) -> list[str]:
    rows, variants = Counter[str](), defaultdict(set)
    for text, count in zip(texts, counts, strict=True):
        rows[text] += count
        variants[text.casefold()].add(spelling(text))
    # Beside "AaBb", the case of "AABB" and "aabb" means something too.
    keys = {t: spelling(t) if len(variants[t.casefold()]) == 1 else t for t in rows}
    keys |= {text: text for text in values}
    commonest = {"": ""}
    for text in sorted(rows, key=lambda text: (-rows[text], text)):
        commonest.setdefault(keys[text], text)
    return [commonest[keys[text]] for text in texts]


def shown_decimal(cells: Iterable[object]) -> str | None:
    """The decimal mark that most of the unambiguous cells have."""
    fitting = (readings(cell) for cell in cells if isinstance(cell, str))
    marks = Counter(mark for values in fitting if len(values) == 1 for mark in values)
    return max(".,", key=marks.__getitem__) if marks else None


def shown_order(cells: Iterable[str]) -> bool | None:
    """Whether the day comes first, as the first date that can tell says. It does before dots."""
    dotted = False
    for cell in cells:
        if len(found := moments(cell)) == 1:
            return next(iter(found))
        dotted |= bool(found and re.match(r"\s*\d\d?\.", cell))
    return dotted or None


def conventions_of(frame: pd.DataFrame, delimiter: str | None = None) -> Conventions:
    """The decimal mark that the top of a table shows; else what its delimiter suggests."""
    text = np.flatnonzero([dtype.kind in "OU" for dtype in frame.dtypes])[:_SAMPLE_COLUMNS]
    top = frame.iloc[: _SAMPLE_CELLS // max(len(text), 1), text]
    if decimal := shown_decimal(top.to_numpy(object).ravel()):
        return Conventions(decimal, "cells")
    if delimiter == ",":
        return Conventions(".", "delimiter")
    return Conventions(None if delimiter == ";" else ".")


def _plain(column: pd.Series, usual: Conventions) -> tuple[ColumnType, np.ndarray] | None:
    """The type of a column that one library call reads. A call that fails is slow, so the first
    cell says which to try.
    """
    written = is_text(column)
    cells = map(as_text, column.array) if written else ()
    first = next(filterfalse(means_no_number, cells), "")
    if not written or is_number(first):
        values = plain_numbers(column, usual.decimal)
        if values is not None and not np.isnan(values).all():
            unsure = written and _needs_a_look(column, values)
            return None if unsure else (_with_range(Number(usual.decimal), values), values)
    for zoned in (False, True) if not written or is_date(first) else ():
        if (values := plain_dates(column, zoned)) is not None and not np.isnan(values).all():
            return Date(usual.day_first, zoned), values
    return None


def _needs_a_look(column: pd.Series, values: np.ndarray) -> bool:
    """Whether plain numbers may be codes, or 950 and 1.200 with thousands."""
    values = values[:_SAMPLE_ROWS]

    def fitting(pattern: str) -> np.ndarray:
        text = pa.array(column.array)[:_SAMPLE_ROWS]
        found = pc.match_substring_regex(text, f"^(?:{pattern})$").fill_null(False)
        return found.to_numpy(zero_copy_only=False)

    if len(np.unique(values)) <= MAX_CATEGORIES and fitting(f"{_PADDED}|{_VERSION}").any():
        return True
    if not (values == np.floor(values)).any() or ((values != 0) & (abs(values) < 1)).any():
        return False
    if not (unclear := fitting(_THREE_DECIMALS)).any() or not (whole := fitting(_WHOLE)).any():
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
    sample = present[:: -(-len(present) // _SAMPLE_ROWS)]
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
        return _number_format(written, usual)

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


def _number_format(cells: list[str], usual: Conventions) -> Number:
    """Where the evidence is at odds, no mark is chosen, so that an unclear cell is refused."""
    marked = {cell: readings(cell) for cell in cells if "." in cell or "," in cell}
    shown = {mark for values in marked.values() if len(values) == 1 for mark in values}
    unclear = [cell.strip() for cell, values in marked.items() if len({*values.values()}) > 1]
    decimal, source = usual.decimal, usual.source
    if shown and source != "user":
        decimal, source = (shown.pop() if len(shown) == 1 else None), "cells"
    elif any(mark in cell for mark in shown - {decimal} for cell in unclear):
        decimal = None
    elif source != "user" and any(re.fullmatch(_WHOLE, cell) for cell in cells):
        # Whoever writes 950 without decimals does not write 1.2 as 1.200.
        as_decimals = [cell for cell in unclear if str(decimal) in cell]
        if any(source != "cells" or cell.endswith("0") for cell in as_decimals):
            decimal = None
    grouped = source != "default" and any(str(decimal) not in cell for cell in marked)
    return Number(
        decimal, grouped, percentages=any("%" in cell or SHEET_PERCENT in cell for cell in cells)
    )

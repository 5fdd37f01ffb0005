"""A table as runs of format 1 saw it, so that they go on with the same inputs."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deap_geaf.data import NAMED, Hints, Schema, Table, load_table
from deap_geaf.data.columns.categories import Category, caseless
from deap_geaf.data.columns.cells import MISSING
from deap_geaf.data.columns.conventions import conventions_of
from deap_geaf.data.columns.numbers import is_number, means_no_number
from deap_geaf.data.columns.reading import read_column
from deap_geaf.data.columns.types import ColumnType
from deap_geaf.data.labels import with_whole_numbers
from deap_geaf.data.schema import blaming
from deap_geaf.data.tables import find_column, read_sheet
from deap_geaf.migrations.models import NUMBER

_ID_NAME = re.compile(r"(?i:(.*[\s_.-])?(id|uuid)|index|row|no\.?|#|unnamed: 0)|.*[a-z]I[dD]")
_UNNAMED = re.compile(r"column_\d+")
_FEWEST_ROWS = 10


def load_format1_table(
    source: str,
    target: str | list[str] | None,
    *,
    drop: Collection[str] = (),
    keep: Collection[str] = (),
    header: bool | None = None,
    decimal: str | None = None,
    **_: Any,
) -> Table:
    """Dates are text, case counts for nothing, and outliers count in full."""
    if source in NAMED and not Path(source).is_file():
        table = load_table(source, target, drop=drop)
        return replace(table, types=dict.fromkeys(table.X, NUMBER))
    with blaming(source) as path:
        sheet = read_sheet(path, Hints(header))
        mark = decimal or conventions_of(sheet.cells, sheet.delimiter).decimal
        cells = _as_trimmed_text(sheet.cells, path.suffix.lower() in (".parquet", ".pq"))
        columns = {name: _typed(column, mark) for name, column in cells.items()}
        names = list(columns)
        asked = target if isinstance(target, list) else [target or names[-1]]
        targets, drop, keep = ([find_column(n, names) for n in own] for own in (asked, drop, keep))
    y = pd.concat([_labels(columns[name]) for name in targets], axis=1, join="inner")
    X = pd.DataFrame(columns).drop(columns=[*targets, *drop]).loc[y.index]
    useless = (n for n in X if _is_identifier(cells[n], n == names[0]) or _is_useless(X[n]))
    X = X.drop(columns=[name for name in useless if name not in keep]).reset_index(drop=True)
    y = y.reset_index(drop=True)
    types = {name: _type(column, mark) for name, column in X.items()}
    schema = Schema(names, targets, sheet.header, sheet.delimiter)
    y = y if isinstance(target, list) else y[targets[0]]
    return Table(path.name, X, y, schema, len(cells), [*sheet.notes], types)


def _as_trimmed_text(cells: pd.DataFrame, keep_empty: bool) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    for name, column in cells.items():
        if not pd.api.types.is_numeric_dtype(column):
            column = column.astype("string").fillna("").str.strip().astype(object)
        if keep_empty or not _UNNAMED.fullmatch(name) or column.ne("").any():
            columns[f"column_{len(columns) + 1}" if _UNNAMED.fullmatch(name) else name] = column
    return pd.DataFrame(columns)


def _typed(column: pd.Series, decimal: str | None) -> pd.Series:
    if column.dtype != object:
        return column
    present = [cell for cell in column.unique() if not means_no_number(cell)]
    if present and all(map(is_number, present)):
        kind = replace(NUMBER, decimal=decimal, grouped=True)
        return pd.Series(read_column(column, kind), column.index, name=column.name)
    return column.mask(column.str.lower().isin(MISSING))


def _type(column: pd.Series, decimal: str | None) -> ColumnType:
    if column.dtype != object:
        return replace(NUMBER, decimal=decimal)
    return Category(sorted({caseless(str(cell)) for cell in column.unique()}), "caseless")


def _labels(column: pd.Series) -> pd.Series:
    column = column.dropna()
    if column.dtype != object:
        return with_whole_numbers(column)
    commonest: dict[str, str] = {}
    counts = column.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return column.map({text: commonest.setdefault(caseless(text), text) for text in counts.index})


def _is_identifier(cells: pd.Series, leading: bool) -> bool:
    if len(cells) < _FEWEST_ROWS:
        return False
    if _ID_NAME.fullmatch(str(cells.name)) and cells.nunique() > 0.5 * len(cells):
        return True
    if not leading or str(cells.name).lower() in ("x", "t", "time"):
        return False
    numbers = pd.to_numeric(cells, errors="coerce").astype(float).to_numpy()
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _is_useless(column: pd.Series) -> bool:
    distinct = column.nunique(dropna=False)
    unique = distinct > 0.9 * len(column) and len(column) >= _FEWEST_ROWS
    return distinct == 1 or (unique and column.dtype == object)

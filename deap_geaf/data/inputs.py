"""Another file for a model that exists: read as its training file was, and with every row."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from deap_geaf.data.columns.categories import Category
from deap_geaf.data.columns.cells import as_text
from deap_geaf.data.columns.conventions import shown_decimal, shown_order
from deap_geaf.data.columns.dates import Date
from deap_geaf.data.columns.numbers import Number
from deap_geaf.data.columns.reading import as_cells, distinct, is_text, read_column, refusal
from deap_geaf.data.columns.types import ColumnType
from deap_geaf.data.files.formats import read_file
from deap_geaf.data.files.grid import Grid
from deap_geaf.data.files.layout import is_total
from deap_geaf.data.labels import with_whole_numbers
from deap_geaf.data.matching import Matcher, Mismatch
from deap_geaf.data.schema import Hints, Schema, blaming
from deap_geaf.data.tables import Table, rows_with_a_target
from deap_geaf.errors import InputError
from deap_geaf.storage import StrPath

_log = logging.getLogger("deap_geaf")

_SAMPLE_CELLS = 10_000


def read_inputs(
    path: StrPath,
    names: Sequence[str],
    text_names: Collection[str] = (),
    schema: Schema | None = None,
    *,
    by_position: bool = False,
    types: Mapping[str, ColumnType] | None = None,
    **hints: Any,
) -> pd.DataFrame:
    """Read a model's input columns: by name if both files have names, else by position.

    The result has a row for each row of the file. Lines that are no rows are logged.

    Args:
        path: The file.
        names: The model's columns.
        text_names: Those that are categories, where ``types`` does not say.
        schema: The layout of the training file.
        by_position: Whether the model's columns had no names, where ``schema`` does not say.
        types: How each column was written at training.
        **hints: See ``Hints``.
    """
    plain = {name: Category() if name in text_names else Number() for name in names}
    wanted = {name: (types or {}).get(name, kind) for name, kind in plain.items()}
    schema = schema or Schema(names, [], header=not by_position)
    with blaming(path) as path:
        frame, notes = _read(path, wanted, schema, Hints(**hints))
    for note in notes:
        _log.warning("%s: %s", path, note)
    return frame


def read_like(table: Table, path: StrPath, **hints: Any) -> Table:
    """Labelled rows from another file with the columns of ``table``, such as its test rows."""
    targets = [*table.schema.targets]
    wanted = {name: table.types[name] for name in table.schema.columns if name in table.types}
    with blaming(path) as path:
        frame, notes = _read(path, wanted, table.schema, Hints(**hints))
        labelled, unlabelled = rows_with_a_target(frame[targets])
    rows = frame[labelled].reset_index(drop=True)
    y = rows[targets].apply(with_whole_numbers)
    y = y if isinstance(table.y, pd.DataFrame) else y[targets[0]]
    notes = [*notes, *unlabelled]
    return Table(path.name, rows[table.X.columns], y, table.schema, len(frame), notes, table.types)


def _read(
    path: Path, types: dict[str, ColumnType], schema: Schema, hints: Hints
) -> tuple[pd.DataFrame, Sequence[str]]:
    """A few rows do not show their dialect, so the training file's is tried first."""
    matcher, errors = Matcher(types, schema, hints.header), []
    for delimiter in (schema.delimiter or ",", None):
        try:
            found = read_file(path, hints.delimiter or delimiter, hints.quotes)
            sheet = matcher.find_rows(found) if isinstance(found, Grid) else found
            return _typed(matcher.find_columns(sheet), types, hints, sheet.delimiter), sheet.notes
        except InputError as error:
            errors.append(error)
    # A fault in a cell says more than columns that did not fit.
    raise min(reversed(errors), key=lambda error: isinstance(error, Mismatch))


def _typed(
    columns: dict[str, pd.Series], types: dict[str, ColumnType], hints: Hints, delimiter: str | None
) -> pd.DataFrame:
    decimal, typed = hints.decimal or _other_decimal(columns, types), {}
    for name, column in columns.items():
        kind = types[name]
        if isinstance(kind, Number):
            grouped = delimiter == "," if kind.grouped is None else kind.grouped
            kind = replace(kind, decimal=decimal or kind.decimal, grouped=bool(decimal) or grouped)
        elif isinstance(kind, Date):
            kind = replace(kind, day_first=_day_first(column, hints.day_first, kind.day_first))
        else:
            kind = replace(kind, matching="spelling")
            column = column.astype("string") if column.dtype.kind == "M" else column
            if is_total(as_text(column.iloc[-1])) and kind.read(column.iloc[-1]) < 0:
                raise refusal(column, -1, "starts a row of totals; remove it")
        typed[name] = as_cells(column, kind, read_column(column, kind))
    return pd.DataFrame(typed, copy=False)


def _other_decimal(columns: dict[str, pd.Series], types: dict[str, ColumnType]) -> str | None:
    """The file's decimal mark, where its cells show another than they had at training."""
    rows = max(_SAMPLE_CELLS // len(columns), 5)
    for name, kind in types.items():
        if isinstance(kind, Number) and is_text(columns[name]):
            shown = shown_decimal(columns[name].array[:rows].tolist())
            if shown and shown != kind.decimal:
                return shown
    return None


def _day_first(column: pd.Series, given: bool | None, stored: bool | None) -> bool | None:
    known = stored if given is None else given
    if known is not None or not is_text(column):
        return known
    return shown_order(map(as_text, distinct(column)[1]))

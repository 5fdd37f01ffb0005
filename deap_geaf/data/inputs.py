"""Another file for a model that exists: read as its training file was, and with every row."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from deap_geaf.data.columns.categories import Category
from deap_geaf.data.columns.cells import as_text
from deap_geaf.data.columns.dates import Date, is_date
from deap_geaf.data.columns.inference import shown_decimal, shown_order
from deap_geaf.data.columns.numbers import TRUTHS, Number, is_number, means_no_number
from deap_geaf.data.columns.reading import as_cells, distinct, is_text, read_column, refusal
from deap_geaf.data.columns.types import ColumnType
from deap_geaf.data.files.formats import read_file
from deap_geaf.data.files.grid import Grid, Sheet, column_names, is_comment
from deap_geaf.data.files.layout import is_title, is_total
from deap_geaf.data.labels import with_whole_numbers
from deap_geaf.data.schema import Hints, Schema, blaming, match_names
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
        frame, notes = _Reader(wanted, schema, Hints(**hints)).read(path)
    for note in notes:
        _log.warning("%s: %s", path, note)
    return frame


def read_like(table: Table, path: StrPath, **hints: Any) -> Table:
    """Labelled rows from another file with the columns of ``table``, such as its test rows."""
    targets = [*table.schema.targets]
    wanted = {name: table.types[name] for name in table.schema.columns if name in table.types}
    with blaming(path) as path:
        frame, notes = _Reader(wanted, table.schema, Hints(**hints)).read(path)
        labelled, unlabelled = rows_with_a_target(frame[targets])
    rows = frame[labelled].reset_index(drop=True)
    y = rows[targets].apply(with_whole_numbers)
    y = y if isinstance(table.y, pd.DataFrame) else y[targets[0]]
    notes = [*notes, *unlabelled]
    return Table(path.name, rows[table.X.columns], y, table.schema, len(frame), notes, table.types)


class _Mismatch(InputError):
    """The file's columns are not the model's, at least with this delimiter."""


@dataclass(frozen=True)
class _Reader:
    types: dict[str, ColumnType]
    schema: Schema
    hints: Hints

    def read(self, path: Path) -> tuple[pd.DataFrame, Sequence[str]]:
        """A few rows do not show their dialect, so the training file's is tried first."""
        errors = []
        for delimiter in dict.fromkeys([self.schema.delimiter or ",", None]):
            try:
                found = read_file(path, self.hints.delimiter or delimiter, self.hints.quotes)
                sheet = self._find_rows(found) if isinstance(found, Grid) else found
                return self._typed(self._columns(sheet)), sheet.notes
            except InputError as error:
                errors.append(error)
        raise min(reversed(errors), key=lambda error: isinstance(error, _Mismatch))

    def _find_rows(self, grid: Grid) -> Sheet:
        if not (top := grid.sample()):
            raise _Mismatch("the table has no rows")
        rows = (n for n, cells in grid.ragged.items() if not _is_remark(cells, above=n < min(top)))
        lines = sorted([*grid.lines[[0, -1]], *rows])
        line = next((line for line, cells in top.items() if not is_title(cells)), min(top))
        while is_comment(top[line]) and line + 1 in top and not self._has_names(top[line]):
            if self._is_data(top[line]):
                break
            line = lines[0] = line + 1
        if self._is_header(top[line], line) if self.hints.header is None else self.hints.header:
            return grid.cut(line, lines[-1], top[line])
        return grid.cut(lines[0], lines[-1], None)

    def _has_names(self, row: list[str]) -> bool:
        names = column_names([row[0].lstrip("# "), *row[1:]])
        return len(match_names([*self.types], [*names, row[0]])) == len(self.types)

    def _is_data(self, row: list[str]) -> bool:
        """Whether any cell is a value that its column knows, or none says anything."""
        layout = self._layout(len(row), len(row) - (not row[-1])) or ()
        cells = {name: cell for name, cell in zip(layout, row, strict=False) if name in self.types}
        known = any(_fits(cell, self.types[name]) for name, cell in cells.items())
        return known or all(map(means_no_number, cells.values() or row))

    def _is_header(self, row: list[str], line: int) -> bool:
        exact = self.schema.header and self.types.keys() <= {*row}
        if exact or self._is_data(row):
            return exact
        layout = self._layout(len(row))
        if not layout or {*row} & {*self.schema.columns} or self._has_names(row):
            return not any(map(is_number, row))
        cells = dict(zip(layout, row, strict=True))
        typed = [cells[name] for name, kind in self.types.items() if not isinstance(kind, Category)]
        if typed or not all(row):
            return not all(map(means_no_number, typed))
        raise _Mismatch(
            f"line {line} has neither the model's columns nor values that it knows; "
            "pass --header or --no-header"
        )

    def _layout(self, *widths: int) -> Sequence[str] | None:
        """The columns of a file without names: as at training, without targets, or the inputs."""
        columns = self.schema.columns
        layouts = [columns, [c for c in columns if c not in self.schema.targets], [*self.types]]
        whole = [layout for layout in layouts if self.types.keys() <= {*layout}]
        return next((own for width in widths for own in whole if len(own) == width), None)

    def _columns(self, sheet: Sheet) -> dict[str, pd.Series]:
        cells = dict(sheet.cells.items())
        found = match_names([*self.types], cells) if sheet.header else {}
        if sheet.header and self.schema.header:
            if absent := [repr(name) for name in self.types if name not in found]:
                raise _Mismatch(f"the model needs the column(s) {', '.join(absent)}")
        elif len(found) < len(self.types):
            width = used = len(cells)
            while used > 1 and not any(as_text(c).strip() for c in sheet.cells.iloc[:, used - 1]):
                used -= 1
            if not (layout := self._layout(*range(width, used - 1, -1))):
                raise _Mismatch(f"found {width} columns, but the model needs {len(self.types)}")
            found = dict(zip(layout, cells, strict=False))
        if sheet.cells.empty:
            raise InputError("the table has no rows")
        return {name: cells[found[name]] for name in self.types}

    def _typed(self, columns: dict[str, pd.Series]) -> pd.DataFrame:
        decimal, typed = self.hints.decimal or self._other_decimal(columns), {}
        for name, column in columns.items():
            kind = self.types[name]
            if isinstance(kind, Number) and decimal:
                kind = replace(kind, decimal=decimal, grouped=True)
            elif isinstance(kind, Date):
                kind = replace(kind, day_first=self._day_first(kind, column))
            elif isinstance(kind, Category):
                kind = replace(kind, matching="spelling")
                if is_total(as_text(column.iloc[-1])) and kind.read(column.iloc[-1]) < 0:
                    raise refusal(column, -1, "starts a row of totals; remove it")
            typed[name] = as_cells(column, kind, read_column(column, kind))
        return pd.DataFrame(typed, copy=False)

    def _other_decimal(self, columns: dict[str, pd.Series]) -> str | None:
        """The file's decimal mark, where its cells show another than they had at training."""
        rows = max(_SAMPLE_CELLS // len(columns), 5)
        for name, kind in self.types.items():
            if isinstance(kind, Number) and is_text(columns[name]):
                shown = shown_decimal(columns[name].array[:rows].tolist())
                if shown and shown != kind.decimal:
                    return shown
        return None

    def _day_first(self, kind: Date, column: pd.Series) -> bool | None:
        known = kind.day_first if self.hints.day_first is None else self.hints.day_first
        if known is not None or not is_text(column):
            return known
        return shown_order(map(as_text, distinct(column)[1]))


def _is_remark(cells: list[str], above: bool) -> bool:
    """Of a ragged line: a comment, a title or a sentence, and not a row that was cut short."""
    return is_comment(cells) or (
        len(cells) == 1 and (" " in cells[0] or (above and cells[0][:1].isalpha()))
    )


def _fits(cell: str, kind: ColumnType) -> bool:
    """Whether a cell is a value of its column, and so no name."""
    if isinstance(kind, Category):
        return bool(cell) and replace(kind, matching="spelling").read(cell) >= 0
    return is_number(cell) or is_date(cell) or cell.lower() in TRUTHS

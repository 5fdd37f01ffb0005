"""Which rows and columns of another file are a model's, by what it knows of its training file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from deap_geaf.data.columns.categories import Category
from deap_geaf.data.columns.cells import as_text
from deap_geaf.data.columns.dates import is_date
from deap_geaf.data.columns.numbers import TRUTHS, is_number, means_no_number
from deap_geaf.data.columns.types import ColumnType
from deap_geaf.data.files.grid import Grid, Sheet, column_names, is_comment
from deap_geaf.data.files.layout import is_title
from deap_geaf.data.schema import Schema, match_names
from deap_geaf.errors import InputError


class Mismatch(InputError):
    """The file's columns are not the model's, at least with this delimiter."""


@dataclass(frozen=True)
class Matcher:
    """Finds the columns named in ``types``. ``header`` is the user's word, if any."""

    types: dict[str, ColumnType]
    schema: Schema
    header: bool | None

    def find_rows(self, grid: Grid) -> Sheet:
        """All rows below the header, or all rows if there is none."""
        if not (top := grid.sample()):
            raise Mismatch("the table has no rows")
        ragged = [n for n, cells in grid.ragged.items() if not self._is_remark(cells, n < min(top))]
        first, last = min([grid.lines[0], *ragged]), max([grid.lines[-1], *ragged])
        line = next((line for line, cells in top.items() if not is_title(cells)), min(top))
        while line + 1 in top and is_comment(top[line]) and not self._is_known(top[line]):
            first = line = line + 1
        if self._is_header(top[line], line) if self.header is None else self.header:
            return grid.cut(line, last, top[line])
        return grid.cut(first, last, None)

    def find_columns(self, sheet: Sheet) -> dict[str, pd.Series]:
        """The cells of each column: by name if both files have names, else by position."""
        cells = dict(sheet.cells.items())
        found = match_names([*self.types], cells) if sheet.header else {}
        if sheet.header and self.schema.header:
            if absent := [repr(name) for name in self.types if name not in found]:
                raise Mismatch(f"the model needs the column(s) {', '.join(absent)}")
        elif len(found) < len(self.types):
            found = self._by_position(cells)
        if sheet.cells.empty:
            raise InputError("the table has no rows")
        return {name: cells[found[name]] for name in self.types}

    def _by_position(self, cells: dict[str, pd.Series]) -> dict[str, str]:
        """An empty column is a missing value. Only if there are too many is it a stray one."""
        names = [*cells]
        filled = [name for name in names if any(as_text(cell).strip() for cell in cells[name])]
        used = names.index(filled[-1]) + 1 if filled else 1
        if layout := self._layout(*range(len(names), used - 1, -1)):
            return dict(zip(layout, names, strict=False))
        if len(filled) == len(self.schema.columns):
            return dict(zip(self.schema.columns, filled, strict=True))
        raise Mismatch(f"found {len(names)} columns, but the model needs {len(self.types)}")

    def _layout(self, *widths: int) -> Sequence[str] | None:
        """The columns of a file without names: as at training, without targets, or the inputs."""
        columns = self.schema.columns
        layouts = [columns, [c for c in columns if c not in self.schema.targets], [*self.types]]
        whole = [layout for layout in layouts if self.types.keys() <= {*layout}]
        return next((own for width in widths for own in whole if len(own) == width), None)

    def _is_remark(self, cells: list[str], above: bool) -> bool:
        """Of a ragged line: a comment, a title or a sentence, and not a row that was cut short."""
        prose = " " in cells[0] or (above and cells[0][:1].isalpha())
        return is_comment(cells) or (len(cells) == 1 and prose and not self._has_names(cells))

    def _is_known(self, row: list[str]) -> bool:
        return self._has_names(row) or self._is_data(row)

    def _has_names(self, row: list[str]) -> bool:
        names = column_names([row[0].lstrip("# "), *row[1:]])
        return len(match_names([*self.types], [*names, row[0]])) == len(self.types)

    def _is_data(self, row: list[str]) -> bool:
        """Whether any cell is a value that its column knows, or none says anything."""
        layout = self._layout(len(row), len(row) if row[-1] else len(row) - 1) or ()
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
        raise Mismatch(
            f"line {line} has neither the model's columns nor values that it knows; "
            "pass --header or --no-header"
        )


def _fits(cell: str, kind: ColumnType) -> bool:
    """Whether a cell is a value of its column, and so no name."""
    if isinstance(kind, Category):
        return bool(cell) and replace(kind, matching="spelling").read(cell) >= 0
    return is_number(cell) or is_date(cell) or cell.lower() in TRUTHS

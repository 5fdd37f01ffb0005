"""Cells of text as they stand in a file, and the table that is cut out of them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from deap_geaf.errors import InputError

#: Trimmed cells, by their line in the file.
Rows = dict[int, list[str]]

_SAMPLE_CELLS = 10_000


class Sheet(NamedTuple):
    """Named columns. Their index is each row's place in the file."""

    cells: pd.DataFrame
    header: bool = True
    delimiter: str | None = None
    #: The account of the lines that are not rows.
    notes: Sequence[str] = ()


class Grid(NamedTuple):
    """The rows of the usual width with their lines, and apart from them the ragged ones."""

    cells: pa.Table
    lines: np.ndarray
    ragged: Rows
    delimiter: str | None

    def sample(self, *, last: bool = False) -> Rows:
        """The first rows, or the last."""
        count = min(max(_SAMPLE_CELLS // self.cells.num_columns, 5), 500)
        part = slice(-count, None) if last else slice(count)
        rows = zip(*self.cells[part].to_pydict().values(), strict=True)
        trimmed = ([cell.strip() for cell in row] for row in rows)
        return dict(zip(self.lines[part].tolist(), trimmed, strict=True))

    def equal_to(self, row: Sequence[str]) -> np.ndarray:
        """The lines that have these very cells."""
        found = np.arange(len(self.lines))
        for i, cell in enumerate(row):
            if not len(found):
                break
            column = self.cells[i].take(found) if i else self.cells[i]
            found = found[pc.equal(pc.utf8_trim_whitespace(column), cell).to_numpy()]
        return self.lines[found]

    def used_width(self) -> int:
        """The number of columns, without the empty ones at the right edge."""
        width = self.cells.num_columns
        while width > 1 and not pc.max(pc.utf8_trim_whitespace(self.cells[width - 1])).as_py():
            width -= 1
        return width

    def without(self, lines: np.ndarray) -> Grid:
        kept = ~np.isin(self.lines, lines)
        if kept.all():
            return self
        return self._replace(cells=self.cells.filter(kept), lines=self.lines[kept])

    def cut(self, first: int, last: int, header: Sequence[str] | None) -> Sheet:
        """The rows from line ``first`` to line ``last``, of which the first may be the header."""
        width = self.cells.num_columns
        for line, cells in self.ragged.items():
            if first <= line <= last and not is_comment(cells):
                raise InputError(
                    f"line {line} has {len(cells)} cells, but most have {width}; "
                    "mend it, or pass another --delimiter"
                )
        outside = self.lines[(self.lines < first) | (self.lines > last)]
        notes = account("line(s) that are no part of the table", [*outside, *self.ragged])
        rows = slice(*np.searchsorted(self.lines, [first + 1 if header else first, last + 1]))
        body = self._replace(cells=self.cells[rows], lines=self.lines[rows])
        if header and not all(name[:1].isdigit() for name in header if name):
            repeats = body.equal_to(header)  # as in files that were joined end to end
            body, notes = body.without(repeats), notes + account("repeated header(s)", repeats)
        cells = body.cells.to_pandas(types_mapper=pd.ArrowDtype)
        cells.index = pd.Index(body.lines, name="line")
        names = [*(header or [""] * width)]
        names[0] = names[0].removeprefix("#" if self.delimiter == " " else "# ")  # as from NumPy
        cells.columns = column_names(names)
        return Sheet(cells, bool(header), self.delimiter, notes)


def is_comment(cells: Sequence[str]) -> bool:
    """Whether a row starts with ``#``, and not with a value such as ``#2``."""
    return cells[0].startswith("#") and not cells[0][1:2].isdigit()


def as_arrow(rows: Sequence[Sequence[str]], width: int) -> pa.Table:
    """Rows of text, padded or cut to one width."""
    columns = ([row[i] if i < len(row) else "" for row in rows] for i in range(width))
    return pa.table({str(i): pa.array(cells, pa.string()) for i, cells in enumerate(columns)})


def column_names(header: Sequence[str]) -> list[str]:
    """An empty name becomes ``column_N``, and a repeated one ``name.1``, as in pandas."""
    names = [" ".join(name.split()) or f"column_{i}" for i, name in enumerate(header, 1)]
    taken, seen = set(names), Counter[str]()
    for i, name in enumerate(names):
        while seen[name] and names[i] in taken:
            names[i] = f"{name}.{seen[name]}"
            seen[name] += 1
        taken.add(names[i])
        seen[name] = seen[name] or 1
    return names


def account(what: str, lines: Sequence[int] | np.ndarray) -> list[str]:
    """A note that counts what was skipped, if anything was."""
    first = ", ".join(map(str, sorted(lines)[:5])) + (", ..." if len(lines) > 5 else "")
    return [f"skipped {len(lines)} {what}: {first}"] if len(lines) else []

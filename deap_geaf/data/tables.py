"""From a file to typed inputs and a target, with an account of what was read."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deap_geaf.data.columns.categories import Category, tidy
from deap_geaf.data.columns.cells import as_text
from deap_geaf.data.columns.conventions import Conventions, conventions_of
from deap_geaf.data.columns.inference import infer_type, infer_types
from deap_geaf.data.columns.numbers import Number
from deap_geaf.data.columns.reading import as_cells, distinct
from deap_geaf.data.columns.types import ColumnType
from deap_geaf.data.files.formats import read_file
from deap_geaf.data.files.grid import Grid, Sheet
from deap_geaf.data.files.layout import find_table
from deap_geaf.data.labels import NA, read_labels, with_whole_numbers
from deap_geaf.data.schema import Hints, Schema, blaming, match_names
from deap_geaf.data.targets import Task
from deap_geaf.data.useless import Place, has_id_name, numbers_the_rows, why_useless
from deap_geaf.errors import InputError
from deap_geaf.storage import StrPath


@dataclass(frozen=True)
class Table:
    """Inputs ``X`` (floats, timestamps and text, NaN where missing) and a target ``y``."""

    name: str
    X: pd.DataFrame
    #: A Series, or a DataFrame if a list of targets was asked for.
    y: pd.Series | pd.DataFrame
    schema: Schema
    #: Rows in the file, including those without a target.
    n_rows: int
    #: What was left out or merged, in words.
    notes: list[str] = field(default_factory=list)
    #: How each input and target was written. Given to a ``Dataset``, it stays with the model.
    types: dict[str, ColumnType] = field(default_factory=dict)
    #: The columns that were asked for as ``groups`` and ``order``.
    groups: pd.Series | None = None
    order: pd.Series | None = None

    @property
    def fingerprint(self) -> str:
        """A digest that changes with any value, label or column name."""
        digest = hashlib.sha256(repr([*self.X.columns, *self.schema.targets]).encode())
        for part in (self.X, self.y, self.groups, self.order):
            if part is not None:
                digest.update(pd.util.hash_pandas_object(part).to_numpy().tobytes())
        return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Roles:
    """What the user says of a table's columns, each by its name or its position from 1."""

    target: str | list[str] | None = None
    drop: Collection[str] = ()
    keep: Collection[str] = ()
    groups: str | None = None
    order: str | None = None

    def among(self, columns: Sequence[str]) -> Roles:
        """The same with exact names, and with a list of targets."""
        drop, keep = ({find_column(n, columns) for n in names} for names in (self.drop, self.keep))
        groups, order = (find_column(n, columns) if n else None for n in (self.groups, self.order))
        taken = drop | {groups, order}
        last = [name for name in columns if name not in taken][-1:] or columns[-1:]
        asked = [self.target] if isinstance(self.target, str) else self.target or last
        targets = [find_column(name, columns) for name in asked]
        if clash := [name for name in targets if name in taken]:
            raise InputError(f"the target {clash[0]!r} cannot be dropped, nor part the rows")
        if clash := sorted(keep & drop):
            raise InputError(f"{clash[0]!r} cannot be both kept and dropped")
        return Roles(targets, drop, keep, groups, order)


def read_table(
    path: StrPath,
    target: str | list[str] | None = None,
    *,
    drop: Collection[str] = (),
    keep: Collection[str] = (),
    groups: str | None = None,
    order: str | None = None,
    task: Task | None = None,
    na: NA | None = None,
    **hints: Any,
) -> Table:
    """Read delimited text, ARFF, Parquet or xlsx, also compressed.

    Rows without a target, constant columns and identifiers are left out, and noted.

    Args:
        path: The file.
        target: A column's name, or its position from 1. By default the last. Or a list.
        drop: Columns to leave out.
        keep: Columns to use although they look like identifiers.
        groups: A column to give as ``Table.groups``. It is no input, unless it is kept.
        order: A column to give as ``Table.order``.
        task: Whether numbers in the target are classes or values. By default as ``Dataset`` says.
        na: Whether a target's ``NA`` is a ``"class"`` or ``"missing"``, where that is unclear.
        **hints: See ``Hints``.

    Example:
        >>> _ = Path("t.csv").write_text("size;kind\\n1,5;a\\n2,25;b\\n0,5;a")
        >>> table = read_table("t.csv", target="kind")
        >>> table.X["size"].tolist(), table.y.tolist()
        ([1.5, 2.25, 0.5], ['a', 'b', 'a'])
    """
    roles, given = Roles(target, drop, keep, groups, order), Hints(**hints)
    with blaming(path) as path:
        return as_table(path.name, read_sheet(path, given), roles, given, task, na)


def read_sheet(path: Path, hints: Hints) -> Sheet:
    """A file's named columns, not yet typed."""
    found = read_file(path, hints.delimiter, hints.quotes)
    sheet = find_table(found, hints.header) if isinstance(found, Grid) else found
    if sheet.cells.empty:
        raise InputError("the table has no rows")
    if sheet.cells.shape[1] < 2:
        where = "; see --delimiter" if sheet.delimiter else ", in its first visible sheet"
        raise InputError(f"found one column, but a table needs inputs and a target{where}")
    return sheet


def as_table(
    name: str, sheet: Sheet, asked: Roles, hints: Hints, task: Task | None, na: NA | None
) -> Table:
    """Give the columns of a sheet their roles and types."""
    cells, usual = sheet.cells, _conventions(sheet, hints)
    columns = cells.columns.tolist()
    roles = asked.among(columns)
    labels = {column: read_labels(cells[column], usual, task, na) for column in roles.target or ()}
    y = pd.DataFrame({column: own.values for column, own in labels.items()})
    labelled, unlabelled = rows_with_a_target(y)

    inputs, types, dropped = _inputs(sheet, roles, usual, y.iloc[:, 0], labelled)
    types |= {column: own.kind for column, own in labels.items()}
    merges = [_merges(cells[c], kind) for c, kind in types.items() if isinstance(kind, Category)]
    notes = [*sheet.notes, *unlabelled, *filter(None, merges), *dropped]
    if not inputs:
        raise InputError(f"no input column is left: {'; '.join(notes)}; see --keep and --delimiter")

    def used(part: pd.Series | pd.DataFrame) -> pd.Series | pd.DataFrame:
        return (part if labelled.all() else part[labelled]).reset_index(drop=True)

    def typed(column: pd.Series) -> pd.Series:
        return used(pd.Series(as_cells(column, *infer_type(column, usual)), name=column.name))

    y = used(y).apply(with_whole_numbers)
    spellings = {column: own.spellings for column, own in labels.items() if own.spellings}
    return Table(
        name,
        used(pd.DataFrame(inputs, copy=False)),
        y if isinstance(asked.target, list) else y.iloc[:, 0],
        Schema(columns, list(labels), sheet.header, sheet.delimiter, spellings),
        len(cells),
        notes,
        types,
        typed(cells[roles.groups]) if roles.groups else None,
        typed(cells[roles.order]) if roles.order else None,
    )


def find_column(name: str, columns: Sequence[str]) -> str:
    """The column of this name, or at this position, counting from 1."""
    if found := match_names([name], columns):
        return found[name]
    if name.isdecimal() and 1 <= int(name) <= len(columns):
        return columns[int(name) - 1]
    listed = ", ".join(columns if len(columns) < 16 else [*columns[:8], "...", *columns[-4:]])
    raise InputError(f"there is no column {name!r}; the columns are {listed}")


def rows_with_a_target(y: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    """Which rows have one, and a note on the others."""
    labelled = y.notna().all(axis=1).to_numpy()
    if not labelled.any():
        raise InputError(f"no row has a value for {' and '.join(map(repr, y.columns))}")
    others = np.count_nonzero(~labelled)
    return labelled, [f"left out {others} row(s) without a target"] if others else []


def _inputs(
    sheet: Sheet, roles: Roles, usual: Conventions, y: pd.Series, labelled: np.ndarray
) -> tuple[dict[str, ArrayLike], dict[str, ColumnType], list[str]]:
    """The cells and the type of each input, and a note on each column that is none."""
    cells, causes = sheet.cells, dict.fromkeys(roles.drop, "as asked")
    if roles.groups and roles.groups not in roles.keep:
        causes[roles.groups] = "it names the groups"
    taken = {*(roles.target or ()), *causes}
    candidates = {name: column for name, column in cells.items() if name not in taken}
    # A table's only input is no identifier, even if it counts up.
    doubtful = candidates.keys() - roles.keep if len(candidates) > 1 else set()
    causes |= {name: "an identifier" for name in doubtful if has_id_name(candidates[name])}
    columns = [column for name, column in candidates.items() if name not in causes]

    first = cells.columns[0]
    places: dict[str, Place] = {first: "index" if sheet.header and first == "column_1" else "first"}

    inputs, types = {}, {}
    for column, (kind, values) in zip(columns, infer_types(columns, usual), strict=True):
        name = str(column.name)
        may_count = name in doubtful and isinstance(kind, Number)
        if may_count and numbers_the_rows(name, values, places.get(name, "other"), y):
            causes[name] = "an identifier"
        elif name not in roles.keep and (cause := why_useless(kind, values[labelled])):
            causes[name] = cause
        else:
            inputs[name], types[name] = as_cells(column, kind, values), kind
    return inputs, types, [f"dropped {n!r} ({causes[n]})" for n in cells.columns if n in causes]


def _conventions(sheet: Sheet, hints: Hints) -> Conventions:
    given = Conventions(hints.decimal, "user") if hints.decimal else None
    usual = given or conventions_of(sheet.cells, sheet.delimiter)
    return replace(usual, day_first=hints.day_first, typed_by_hand=True)


def _merges(column: pd.Series, kind: Category) -> str | None:
    """A note on the spellings that were taken for another."""
    _, cells = distinct(column)
    levels = {tidy(as_text(cell)): kind.levels[int(kind.read(cell))] for cell in cells}
    merged = [f"{t!r} as {level!r}" for t, level in sorted(levels.items()) if level not in ("", t)]
    listed = ", ".join(merged[:5]) + (f" and {len(merged) - 5} more" if len(merged) > 5 else "")
    return f"in {column.name!r}, read {listed}" if merged else None

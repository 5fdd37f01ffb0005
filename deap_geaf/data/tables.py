"""From a file to typed inputs and a target, with an account of what was read."""

import hashlib
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow

from deap_geaf.data.cells import read_grid
from deap_geaf.data.headers import has_header, name_columns
from deap_geaf.data.numbers import MISSING, NumberReader
from deap_geaf.errors import InputError
from deap_geaf.storage import StrPath

_ID_NAME = re.compile(r"(?i:(.*[\s_.-])?(id|uuid)|index|row|no\.?|#|unnamed: 0)|.*[a-z]I[dD]")
_FEWEST_ROWS_FOR_IDS = 10


@dataclass(frozen=True)
class Schema:
    """How a training file was laid out, so that a file to predict for can be matched with it."""

    columns: Sequence[str]
    targets: Sequence[str]
    header: bool


@dataclass(frozen=True)
class Table:
    """Inputs ``X`` (floats and text, NaN where missing) and a target ``y``."""

    name: str
    X: pd.DataFrame
    #: A Series, or a DataFrame if a list of targets was asked for.
    y: Any
    schema: Schema
    #: Rows in the file, including those without a target.
    n_rows: int
    #: What was left out, in words.
    notes: list[str] = field(default_factory=list)

    @property
    def fingerprint(self) -> str:
        """A digest that changes with any value, label or column name."""
        digest = hashlib.sha256(repr([*self.X.columns, *self.schema.targets]).encode())
        for part in (self.X, self.y):
            digest.update(pd.util.hash_pandas_object(part).to_numpy().tobytes())
        return digest.hexdigest()[:16]


class _Source:
    """A file's named columns, which are given a type only when asked for."""

    def __init__(
        self, path: Path, header: bool | None, decimal: str | None, names: Collection[str] = ()
    ) -> None:
        self.skipped: list[int] = []
        delimiter = None
        if path.suffix.lower() in (".parquet", ".pq"):
            self.header, self.cells = True, _read_parquet(path)
        else:
            cells, delimiter, self.skipped = read_grid(path)
            known = names and {*map(_fold, names)} <= {*map(_fold, cells.iloc[0])}
            self.header = bool(known or has_header(cells)) if header is None else header
            self.cells = name_columns(cells, self.header)
        if self.cells.empty:
            raise InputError("the table has no rows")
        self._numbers = NumberReader(self.cells.select_dtypes("str"), delimiter, decimal)

    def find(self, name: str) -> str | None:
        """The column of this name, in any case."""
        alike = (column for column in self.cells if _fold(column) == _fold(name))
        return name if name in self.cells else next(alike, None)

    def require(self, name: str) -> str:
        """The column of this name, or at this position, counting from 1."""
        columns = self.cells.columns
        if found := self.find(name):
            return found
        if name.isdecimal() and 1 <= int(name) <= len(columns):
            return columns[int(name) - 1]
        listed = ", ".join(columns if len(columns) < 16 else [*columns[:8], "...", *columns[-4:]])
        raise InputError(f"there is no column {name!r}; the columns are {listed}")

    def column(self, name: str, *, text: bool | None = None) -> pd.Series:
        """Floats or strings, as ``text`` demands or else as the cells suggest."""
        column = self.cells[name]
        if column.dtype != "str":
            return column
        numbers = None if text else self._numbers.read(column, required=text is False)
        return column.mask(column.str.lower().isin(MISSING)) if numbers is None else numbers


def read_table(
    path: StrPath,
    target: str | list[str] | None = None,
    *,
    header: bool | None = None,
    decimal: str | None = None,
    drop: Collection[str] = (),
    keep: Collection[str] = (),
) -> Table:
    """Read CSV, TSV, space-separated text, Parquet or xlsx.

    Rows without a target, constant columns and identifiers are left out, and noted.

    Args:
        path: The file.
        target: A column's name, or its position from 1. By default the last. Or a list.
        header: Whether the first row holds names. By default this is worked out.
        decimal: ``"."`` or ``","``. By default this is worked out.
        drop: Columns to leave out.
        keep: Columns to use although they look like identifiers.
    """
    with _blaming(Path(path)) as path:
        source = _Source(path, header, decimal)
        columns = source.cells.columns.tolist()
        if len(columns) < 2:
            raise InputError("found one column; a table needs inputs and a target")
        asked = target if isinstance(target, list) else [target or columns[-1]]
        targets = [source.require(name) for name in asked]
        y = pd.concat([_labels(source.column(name)) for name in targets], axis=1, join="inner")
        if y.empty:
            raise InputError(f"no row has a value for {' and '.join(map(repr, targets))}")
        notes = [f"skipped line {line}" for line in source.skipped[:5]]
        if unlabelled := len(source.cells) - len(y):
            notes.append(f"left out {unlabelled} row(s) without a target")

        unwanted, wanted = ({*map(source.require, names)} for names in (drop, keep))
        inputs = {}
        for name in (name for name in columns if name not in targets):
            if name in unwanted:
                cause: str | None = "as asked"
            elif name not in wanted and _is_identifier(source.cells[name], name == columns[0]):
                cause = "an identifier"
            else:
                column = source.column(name).loc[y.index]
                cause = None if name in wanted else _why_useless(column)
            if cause:
                notes.append(f"dropped {name!r} ({cause})")
            else:
                inputs[name] = column
        if not inputs:
            raise InputError(f"no input column is left: {'; '.join(notes)}")
        X, schema = pd.DataFrame(inputs), Schema(columns, targets, source.header)
        X, y = X.reset_index(drop=True), y.reset_index(drop=True)
        return Table(
            path.name,
            X,
            y if isinstance(target, list) else y[targets[0]],
            schema,
            len(source.cells),
            notes,
        )


def read_inputs(
    path: StrPath,
    names: Sequence[str],
    text_names: Collection[str] = (),
    schema: Schema | None = None,
    *,
    by_position: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a model's input columns: by name if both files have names, else by position."""
    with _blaming(Path(path)) as path:
        source = _Source(path, header, decimal, names)
        found = {name: source.find(name) for name in names}
        named = schema.header if schema else not by_position
        if source.header and (named or all(found.values())):
            if absent := [repr(name) for name, column in found.items() if column is None]:
                raise InputError(f"the model needs the column(s) {', '.join(absent)}")
        else:
            layouts = [names]
            if schema:
                layouts += [c for c in schema.columns if c not in schema.targets], schema.columns
            width = source.cells.shape[1]
            fitting = [layout for layout in layouts if len(layout) == width]
            if not fitting:
                raise InputError(f"found {width} columns, but the model needs {len(names)}")
            found = dict(zip(fitting[-1], source.cells.columns, strict=True))
        columns = {n: source.column(str(found[n]), text=n in text_names) for n in names}
        return pd.DataFrame(columns).reset_index(drop=True)


@contextmanager
def _blaming(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file")
    try:
        yield path
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(path)
    except pyarrow.ArrowException as error:
        raise InputError(f"this is not a readable Parquet file ({error})") from None
    frame = frame.rename(columns=str).set_axis(range(1, len(frame) + 1))
    for name, column in frame.items():
        if not pd.api.types.is_numeric_dtype(column):
            frame[name] = column.astype("str").fillna("").str.strip()
    return frame


def _fold(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def _labels(column: pd.Series) -> pd.Series:
    """Whole numbers as integers, and each text label in its commonest spelling."""
    column = column.dropna()
    if column.dtype != "str":
        whole = column.dtype.kind == "f" and (column % 1 == 0).all() and column.abs().max() < 2**53
        return column.astype("int64") if whole else column
    spellings: dict[str, str] = {}
    counts = column.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return column.map(
        {s: spellings.setdefault(" ".join(s.casefold().split()), s) for s in counts.index}
    )


def _is_identifier(cells: pd.Series, leading: bool) -> bool:
    """Mostly distinct values under a name such as "id", or a first column that counts rows."""
    if len(cells) < _FEWEST_ROWS_FOR_IDS:
        return False
    if _ID_NAME.fullmatch(str(cells.name)) and cells.nunique() > 0.5 * len(cells):
        return True
    if not leading or str(cells.name).lower() in ("x", "t", "time"):
        return False
    numbers = pd.to_numeric(cells, errors="coerce").astype(float).to_numpy()
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _why_useless(column: pd.Series) -> str | None:
    distinct = column.nunique(dropna=False)
    if distinct == 1:
        return "constant"
    unique = distinct > 0.9 * len(column) and len(column) >= _FEWEST_ROWS_FOR_IDS
    return "different text in nearly every row" if unique and column.dtype == "str" else None

"""Which library reads which kind of file."""

import bz2
import datetime
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow

from deap_geaf.data.columns.cells import as_text
from deap_geaf.data.columns.numbers import SHEET_PERCENT, is_ambiguous
from deap_geaf.data.files.delimited import as_utf8, find_dialect, split_delimited
from deap_geaf.data.files.grid import Grid, Sheet, as_arrow, column_names
from deap_geaf.errors import InputError

_ARFF_ATTRIBUTE = re.compile(r"""(?im)^\s*@attribute\s+('.*?'|".*?"|[^\s{]+)\s*({?)""")
_ARFF_QUOTE_OR_COMMENT = re.compile(
    r"""(?m)(?<![^\s,])(?P<quote>['"])(?P<text>(?:\\.|.)*?)(?P=quote)|(?:^|[ \t])[ \t]*%.*"""
)


def read_file(path: Path, delimiter: str | None, quotes: bool | None) -> Grid | Sheet:
    """A sheet where the format names and types its columns; else a grid of text."""
    content = path.read_bytes()
    if unpack := _PACKED.get(path.suffix.lower()):
        try:
            content, path = unpack(content), path.with_suffix("")
        except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as e:
            raise InputError(f"cannot unpack it ({e})") from None
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{suffix} files are not supported; save it as .xlsx or .csv")
    if suffix in _READERS:
        return _READERS[suffix](content)
    text = as_utf8(content)
    return split_delimited(text, *find_dialect(text, delimiter), quotes)


def _unzip(content: bytes) -> bytes:
    archive = zipfile.ZipFile(io.BytesIO(content))
    names = [n for n in archive.namelist() if not n.endswith("/") and not n.startswith("__MACOSX")]
    if len(names) != 1:
        raise ValueError(f"it holds {len(names)} files, and not one table")
    return archive.read(names[0])


def _read_workbook(content: bytes) -> Grid:
    import openpyxl

    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheet = next(sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        sheet.reset_dimensions()  # some programs state them wrongly
        rows = [[_shown(cell) for cell in row] for row in sheet.iter_rows()]
    except (zipfile.BadZipFile, KeyError, OSError, StopIteration, SyntaxError, ValueError) as error:
        raise InputError(f"this is not a readable workbook ({error})") from None
    filled = [line for line, row in enumerate(rows) if any(row)]
    if not filled:
        raise InputError("the file is empty")
    margin = min(next(i for i, cell in enumerate(rows[line]) if cell) for line in filled)
    rows = [row[margin:] for row in rows[filled[0] : filled[-1] + 1]]
    lines = np.arange(filled[0], filled[-1] + 1) + 1
    return Grid(as_arrow(rows, max(map(len, rows))), lines, {}, None)


def _shown(cell: Any) -> str:
    """A workbook's cell as text that has one meaning only."""
    value = cell.value
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if not isinstance(value, int | float) or isinstance(value, bool):
        return as_text(value)
    percent = cell.number_format.endswith("%") and not cell.number_format.endswith("\\%")
    text = f"{Decimal(repr(value)).scaleb(2):f}" if percent else as_text(value)
    return text + ("0" if is_ambiguous(text) else "") + (SHEET_PERCENT if percent else "")


def _read_parquet(content: bytes) -> Sheet:
    try:
        frame = pd.read_parquet(io.BytesIO(content))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"this is not a readable Parquet file ({error})") from None
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named) if named else frame
    frame.columns = column_names([str(name) for name in frame.columns])
    return Sheet(frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row")))


def _read_arff(content: bytes) -> Sheet:
    """Declarations, then CSV. SciPy's reader refuses most quoted values, and any but ASCII."""
    parts = re.split(r"(?im)^[ \t]*@data\b.*", as_utf8(content).decode(), maxsplit=1)
    declared = _ARFF_ATTRIBUTE.findall(parts[0])
    if not declared or len(parts) < 2 or re.search(r"(?m)^\s*{", parts[1]):
        raise InputError("this is not a dense ARFF file, with @attribute lines and @data")
    rows = "\n" * parts[0].count("\n") + _ARFF_QUOTE_OR_COMMENT.sub(_as_csv, parts[1])
    grid = split_delimited(rows.encode(), "," if "," in rows else " ", '"', None)
    if grid.cells.num_columns != len(declared):
        raise InputError(f"{len(declared)} attributes, but rows of {grid.cells.num_columns} cells")
    sheet = grid.cut(0, len(rows), None)
    sheet.cells.columns = column_names([name.strip("'\"") for name, _ in declared])
    for name, (_, nominal) in zip(sheet.cells.columns, declared, strict=True):
        if nominal:
            cells = sheet.cells[name].str.strip()
            sheet.cells[name] = cells.mask(cells == "?").astype("category")
    return sheet._replace(header=True)


def _as_csv(found: re.Match[str]) -> str:
    text = re.sub(r"\\(.)", r"\1", found["text"] or "").replace('"', '""')
    return f'"{text}"' if found["quote"] else ""


_PACKED: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zip": _unzip,
}
_READERS: dict[str, Callable[[bytes], Grid | Sheet]] = {
    ".xlsx": _read_workbook,
    ".xlsm": _read_workbook,
    ".parquet": _read_parquet,
    ".pq": _read_parquet,
    ".arff": _read_arff,
}

"""A text file or a spreadsheet as a grid of strings, without the clutter around the table."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import pandas as pd

from deap_geaf.data.numbers import looks_numeric
from deap_geaf.errors import InputError

# In order of preference: a comma also turns up inside numbers, and a space inside anything.
_DELIMITERS = "\t;|, "
_SAMPLE_ROWS = 200
_CHUNK_ROWS = 10_000
_SUMMARY = re.compile(r"(?i)((grand |sub)?totals?|sum|mean|average):?")

_Row = tuple[int, list[str]]


class Grid(NamedTuple):
    """Trimmed cells, indexed by their line in the file."""

    cells: pd.DataFrame
    delimiter: str | None
    #: Lines of titles, comments, totals and footnotes that were left out.
    skipped: list[int]


def read_grid(path: Path) -> Grid:
    """Read delimited text, or the first sheet of a workbook."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _tidy(_sheet_rows(path), None)
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path.suffix} files are not supported; save it as .xlsx or .csv")
    decoded = charset_normalizer.from_path(
        path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100, preemptive_behaviour=False
    ).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError("this is not a text table; save it as CSV in UTF-8")
    delimiter = max(_DELIMITERS, key=lambda candidate: _fit(text[:1_000_000], candidate))
    return _tidy(_text_rows(text, delimiter), delimiter)


def _text_rows(text: str, delimiter: str, *, strict: bool = True) -> Iterator[_Row]:
    lines: Iterable[str] = io.StringIO(text, newline=None)
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"line {line}: {error}; is a quote left open?") from None


def _sheet_rows(path: Path) -> Iterator[_Row]:
    try:
        sheet = pd.read_excel(path, header=None, dtype=str, na_filter=False, engine="openpyxl")
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise InputError(f"this is not a readable workbook ({error})") from None
    sheet = sheet.loc[:, sheet.ne("").any()]
    rows = enumerate(sheet.to_numpy().tolist(), 1)
    return ((line, cells) for line, cells in rows if "".join(cells).strip())


def _fit(text: str, delimiter: str) -> tuple[bool, float]:
    """Whether a delimiter splits most lines alike, and how many of the cells are then numbers."""
    rows = [cells for _, cells in islice(_text_rows(text, delimiter, strict=False), _SAMPLE_ROWS)]
    width, count = _usual_width(rows)
    cells = [cell.strip() for row in rows if len(row) == width for cell in row]
    if width < 2:
        return False, float(delimiter == "\t")
    unsplit = any(mark in cell for cell in cells[-width:] for mark in "\t;")
    numeric = sum(map(looks_numeric, cells)) / width / len(rows)
    # Splitting decimal commas or names also gives numbers; the preferred delimiter gets a lead.
    return 2 * count >= len(rows), numeric - 0.2 * _DELIMITERS.index(delimiter) - 0.1 * unsplit


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    counts = Counter(map(len, rows))
    return max(counts.items(), key=lambda pair: (pair[1], pair[0]), default=(0, 0))


def _is_remark(cells: list[str], width: int) -> bool:
    """A title or a footnote: a comment, or a few cells that start with text."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if len(cells) != width and filled[0].startswith("#"):
        return True
    sparse = len(filled) <= max(width // 2, 1) and not "".join(cells[width - 1 :]).strip()
    return sparse and not looks_numeric(filled[0])


def _tidy(rows: Iterator[_Row], delimiter: str | None) -> Grid:
    chunk = list(islice(rows, _CHUNK_ROWS))
    if not chunk:
        raise InputError("the file is empty")
    width, _ = _usual_width([cells for _, cells in chunk])
    start = next((i for i, row in enumerate(chunk) if not _is_title(row[1], width)), 0)
    skipped, chunk = [line for line, _ in chunk[:start]], chunk[start:]
    frames = []
    while chunk:
        following = list(islice(rows, _CHUNK_ROWS))
        while not following and len(chunk) > 1 and _is_footnote(chunk[-1][1], width):
            skipped.append(chunk.pop()[0])
        kept = {}
        for line, cells in chunk:
            if len(cells) == width or (len(cells) > width and not "".join(cells[width:]).strip()):
                kept[line] = cells[:width]
            elif cells[0].lstrip().startswith("#"):
                skipped.append(line)
            else:
                raise InputError(f"line {line} has {len(cells)} cells, but most have {width}")
        frames.append(pd.DataFrame(list(kept.values()), list(kept), range(width), dtype="str"))
        chunk = following
    cells = pd.concat(frames).apply(lambda column: column.str.strip())
    while len(cells) > 2 and _ends_in_a_summary(cells):
        skipped.append(int(cells.index[-1]))
        cells = cells.iloc[:-1]
    cells = cells.loc[:, cells.ne("").any()]
    return Grid(cells.set_axis(range(cells.shape[1]), axis=1), delimiter, sorted(skipped))


def _ends_in_a_summary(cells: pd.DataFrame) -> bool:
    """A last row that starts with a word such as "Total", which its column has nowhere else."""
    column, label = next(item for item in cells.iloc[-1].items() if item[1])
    return bool(_SUMMARY.fullmatch(label)) and cells[column].eq(label).sum() == 1


def _is_title(cells: list[str], width: int) -> bool:
    prose = len(cells) < width - 1 or len(cells) > width + 1
    return _is_remark(cells, width) or (prose and not looks_numeric(cells[0].strip()))


def _is_footnote(cells: list[str], width: int) -> bool:
    alone = sum(bool(cell.strip()) for cell in cells) == 1
    return _is_remark(cells, width) and (alone or len(cells) != width)

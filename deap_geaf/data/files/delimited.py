"""Delimited text as a grid. CleverCSV finds the dialect, and Arrow parses."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from deap_geaf.data.files.grid import Grid, as_arrow
from deap_geaf.errors import InputError

_DELIMITERS = [",", ";", "\t", "|", " "]
_SAMPLE_LINES, _SAMPLE_BYTES, _DIALECT_CHARACTERS = 200, 2**21, 2_000
_BLOCK_BYTES = 2**23


def as_utf8(content: bytes) -> bytes:
    """Text in UTF-8, UTF-16 or Windows-1252, as UTF-8."""
    if content.isascii() and b"\0" not in content:  # which spares a large file its decoding
        return content
    found = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100,
        preemptive_behaviour=False,
    ).best()  # fmt: skip
    if found is None or "\0" in str(found):
        raise InputError("this is not a text table; save it as CSV in UTF-8")
    text = content if found.encoding == "utf_8" else str(found).encode()
    return text.removeprefix(codecs.BOM_UTF8)


def split_delimited(text: bytes, delimiter: str, quote: str, quotes: bool | None) -> Grid:
    """Every line but the blank ones. ``quotes`` settles whether quotation marks enclose cells."""
    text = re.sub(rb"\r(?!\n)", b"\n", text) if b"\r" in text else text  # so that \n counts lines
    if delimiter == " ":  # aligned columns; a "#" stays one cell with the word after it
        lines = (b" ".join(line.split()) for line in text.splitlines())
        text = b"\n".join(b"#" + line[2:] if line[:2] == b"# " else line for line in lines)
    elif quote.encode() in text and b" " in text:  # Arrow sees a quote only at a cell's start
        padded = f"{re.escape(delimiter)} +{quote}"
        text = re.sub(padded.encode(), (delimiter + quote).encode(), text)
    try:
        grid = _parse(text, delimiter, None if quotes is False else quote)
    except pa.ArrowInvalid, csv.Error:
        raise InputError("a quote is left open; close it, or pass --no-quotes") from None
    if quotes is None and quote.encode() in text:
        _refuse_swallowed_rows(grid, delimiter)
    return grid


def _first_lines(text: bytes) -> list[str]:
    lines = islice(filter(bytes.strip, text[:_SAMPLE_BYTES].splitlines()), _SAMPLE_LINES)
    filled = [line.decode(errors="ignore").strip(" ") for line in lines]
    if not filled:
        raise InputError("the file is empty")
    return filled


def find_dialect(text: bytes, delimiter: str | None) -> tuple[str, str]:
    """The delimiter, which is a tab where there is one column, and the quotation mark."""
    import clevercsv  # it loads slowly, and most searches for behaviors read no file

    lines = (line[:_DIALECT_CHARACTERS] for line in _first_lines(text))
    sample = "\n".join(lines)[: 8 * _DIALECT_CHARACTERS]
    unpadded = re.sub(" *([,;\t| ]) *", r"\1", sample)
    found = clevercsv.Detector().detect(unpadded, [delimiter] if delimiter else _DELIMITERS)
    quote = "'" if found and found.quotechar == "'" and '"' not in sample else '"'
    if delimiter:
        return delimiter, quote
    if not found:
        raise InputError("cannot tell what separates the columns; pass --delimiter")
    return _true_delimiter(unpadded, found.delimiter or "\t"), quote


def _true_delimiter(sample: str, found: str) -> str:
    """The one found, unless CleverCSV took the commas or spaces of dates and numbers for it."""
    lines = re.sub('".*?"', "", sample).splitlines()
    usual = lines[len(lines) // 2].count(found)
    rows = [line for line in lines if line.count(found) == usual]
    signs = {"\t": "\t", ";": ";", " ": r",\d+ -?\d"} if found in (",", " ") else {}
    return next((d for d, sign in signs.items() if all(re.search(sign, r) for r in rows)), found)


def _split(lines: Iterable[str], delimiter: str, quote: str | None) -> list[list[str]]:
    rows = csv.reader(lines, delimiter=delimiter, quotechar=quote)
    return [[cell.strip() for cell in row] for row in rows]


def _parse(text: bytes, delimiter: str, quote: str | None) -> Grid:
    widths = Counter(map(len, _split(_first_lines(text), delimiter, quote)))
    width = max(widths, key=lambda count: (widths[count], count))
    quote = quote if quote and quote.encode() in text else None
    threads = len(text) > _BLOCK_BYTES
    cells, odd = _read_csv(text, width, delimiter, quote, threads)
    if odd and threads:  # Arrow numbers the ragged rows only when it reads in one thread
        cells, odd = _read_csv(text, width, delimiter, quote, threads=False)
    regular = np.ones(len(cells) + len(odd), bool)
    regular[list(odd)] = False
    breaks = np.zeros(len(regular), int)  # inside quoted cells
    if quote and text.count(b"\n", 0, -1) >= len(regular):
        breaks[regular] = sum(pc.count_substring(c, "\n").to_numpy() for c in cells.columns)
        breaks[list(odd)] = [row.count("\n") for row in odd.values()]
    lines = np.arange(1, len(regular) + 1) + breaks.cumsum() - breaks
    ragged = {int(lines[i]): _split([row], delimiter, quote)[0] for i, row in odd.items()}
    return _tidied(Grid(cells, lines[regular], ragged, delimiter), text)


def _read_csv(
    text: bytes, width: int, delimiter: str, quote: str | None, threads: bool
) -> tuple[pa.Table, dict[int, str]]:
    """The rows of one width, and the others' text by their place among all rows."""
    names, odd = [str(i) for i in range(width)], {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[(row.number or 1) - 1] = row.text
        return "skip"

    cells = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(use_threads=threads, block_size=_BLOCK_BYTES, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, quote_char=quote or False, newlines_in_values=bool(quote),
            ignore_empty_lines=False, invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )  # fmt: skip
    return cells, odd


def _tidied(grid: Grid, text: bytes) -> Grid:
    """Without blank lines, and with the ragged rows that differ only in empty cells at the end."""
    width = grid.cells.num_columns
    if width > 1 and len(empty := grid.equal_to([""] * width)):
        lines = text.splitlines()  # Arrow reads a blank line as it reads ",,,"
        grid = grid.without(np.array([line for line in empty if not lines[line - 1]], int))
    ragged = {line: cells for line, cells in grid.ragged.items() if any(cells)}
    used = grid.used_width() if ragged else width
    top = grid.lines[0] - 1 if len(grid.lines) else 0
    if len(ragged.get(top, ())) == width - 1 > 1 and grid.cells[0][:2].to_pylist() == ["1", "2"]:
        ragged[top] = ["", *ragged[top]]  # R's write.table has no name above its row numbers
    fitting = {n: cells for n, cells in ragged.items() if len(cells) >= used > 1 or width == 1}
    fitting = {n: cells for n, cells in fitting.items() if not any(cells[width:])}
    grid = grid._replace(ragged={n: cells for n, cells in ragged.items() if n not in fitting})
    if not fitting:
        return grid
    cells = pa.concat_tables([grid.cells, as_arrow(list(fitting.values()), width)])
    numbers = np.array([*grid.lines, *fitting])
    return grid._replace(cells=cells.take(np.argsort(numbers)), lines=np.sort(numbers))


def _refuse_swallowed_rows(grid: Grid, delimiter: str) -> None:
    """A stray quote turns all rows up to the next one into a single cell, which is valid CSV."""
    apart = np.flatnonzero(np.diff(grid.lines, append=np.inf) > 1)
    rows = zip(*grid.cells.take(apart).to_pydict().values(), strict=True)
    width = grid.cells.num_columns
    for line, cells in [*zip(grid.lines[apart], rows, strict=True), *grid.ragged.items()]:
        for cell in cells:
            breaks = len(re.findall(r"\n\s*\S", cell))
            if breaks and (len(cells) != width or cell.count(delimiter) >= breaks * (width - 1)):
                raise InputError(
                    f"line {line}: a quote opens a cell that takes in the next {breaks} line(s); "
                    "pass --no-quotes if it is part of the text, or --quotes if that is meant"
                )

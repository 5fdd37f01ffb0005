"""Where in a grid the table stands: below which titles, under which header, above which notes."""

import re
from itertools import dropwhile

import numpy as np

from deap_geaf.data.columns.dates import is_date
from deap_geaf.data.columns.numbers import is_number, means_no_number, readings
from deap_geaf.data.files.grid import Grid, Sheet, account, is_comment
from deap_geaf.errors import InputError

_SAMPLE_COLUMNS = 500
_TOTAL = re.compile(r"(?i)\s*((grand |sub)?totals?|sum):?\s*")
_MEAN = re.compile(r"(?i)(mean|average):?")


def find_table(grid: Grid, header: bool | None) -> Sheet:
    """The table of a file about which nothing is known yet."""
    empty = grid.equal_to([""] * grid.cells.num_columns)
    grid = grid.without(empty)
    grid = grid._replace(cells=grid.cells.select(range(grid.used_width())))
    top, bottom = grid.sample(), grid.sample(last=True)
    if not top:
        raise InputError("the file is empty")
    lines = [*dropwhile(lambda line: is_title(top[line]), top)] or [*top]
    rows = [top[line] for line in lines]
    # The last comment may be the header, as NumPy writes it.
    while len(rows) > 2 and is_comment(rows[0]):
        if not is_comment(rows[1]) and not _has_header(rows[1:], lines[1]):
            break
        del rows[0], lines[0]
    first = lines[0]
    header = _has_header(rows, first) if header is None else header
    if not header and 2 * len(grid.ragged.get(first - 1, ())) > len(rows[0]):
        first -= 1  # no title, but a header or a row with a cell too few or too many
    ends = (line for line in reversed(bottom) if not _is_footnote(bottom[line], grid))
    sheet = grid.cut(first, next(ends, max(bottom)), rows[0] if header else None)
    return sheet._replace(notes=[*sheet.notes, *account("empty row(s)", empty)])


def is_title(cells: list[str]) -> bool:
    """A few cells that start with text."""
    filled = [cell for cell in cells if cell]
    sparse = len(filled) <= max(len(cells) // 2, 1) and not cells[-1]
    return sparse and not (filled and _is_value(filled[0]))


def is_total(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(cell))


def _is_footnote(cells: list[str], grid: Grid) -> bool:
    """Text alone in its row, or after a word such as "Total" that its column has nowhere else."""
    filled = [cell for cell in cells if cell]
    if is_total(filled[0]) or _MEAN.fullmatch(filled[0]):
        column = grid.cells[cells.index(filled[0])]
        return column.to_pylist().count(filled[0]) <= 1
    return len(filled) == 1 and is_title(cells)


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _has_header(rows: list[list[str]], line: int) -> bool:
    """Compare the first row with the rows below it, column by column."""
    if len(rows) == 1:
        return not any(map(_is_value, rows[0]))
    above_values, odd, usual = [], 0, 0
    for top, *column in [*zip(*rows, strict=True)][-_SAMPLE_COLUMNS:]:
        below = [cell for cell in column if not means_no_number(cell)]
        if 2 * sum(map(_is_value, below)) > len(below):
            above_values.append((top, below))
        elif 2 * len(set(below)) <= len(below) and not means_no_number(top):
            if top.lower() in {cell.lower() for cell in below}:
                usual += 1
            else:
                odd += 1
    values = [(top, below) for top, below in above_values if _is_value(top)]
    words = sum(not _is_value(top) and not means_no_number(top) for top, _ in above_values)
    if words > len(values) or (not values and not usual and (odd or not above_values)):
        return True
    if values and not usual and _are_names(values, beside_a_word=bool(words or odd)):
        return True
    if words or (not values and odd >= usual > 0):
        raise InputError(
            f"cannot tell whether line {line} is a header: it is unlike the rows below it in some "
            "columns only; mend it, or pass --header or --no-header"
        )
    return False


def _are_names(columns: list[tuple[str, list[str]]], beside_a_word: bool) -> bool:
    """Whether numbers are names: pandas's 0, 1, 2, or years or wavelengths, in even steps."""
    tops = [top for top, _ in columns]
    counting = [str(n) for n in range(len(tops))]
    if len(tops) > 1 and tops in (counting, [*counting[:-1], "0"]):
        fractions = all(not cell.isdecimal() for _, below in columns[:2] for cell in below)
        return fractions or (tops == counting and len(tops) > 2)
    steps = np.diff([min(readings(top).values(), default=np.nan) for top in tops])
    unlike = all(len(top) > 3 and top not in below for top, below in columns)
    even = (steps > 0).all() and np.allclose(steps, steps[:1], rtol=0.2)
    return beside_a_word and len(tops) > 1 and bool(even) and (unlike or len(tops) > 4)

"""Whether a table's first row names its columns."""

from itertools import pairwise

import pandas as pd

from deap_geaf.data.numbers import looks_numeric, means_no_number
from deap_geaf.errors import InputError

_SAMPLE_ROWS = 500


def has_header(cells: pd.DataFrame) -> bool:
    """Compare the first row with the rows below it, column by column."""
    first = cells.iloc[0].tolist()
    if len(cells) == 1:
        return not any(map(looks_numeric, first))
    numeric_tops, odd_categories, usual_categories = [], 0, 0
    for top, (_, column) in zip(first, cells.iloc[1:_SAMPLE_ROWS].items(), strict=True):
        below = [cell for cell in column if not means_no_number(cell)]
        if 2 * sum(map(looks_numeric, below)) > len(below):
            numeric_tops.append(top)
        elif 2 * len(set(below)) <= len(below) and not means_no_number(top):
            known = top.lower() in {cell.lower() for cell in below}
            usual_categories += known
            odd_categories += not known
    numbers = [top for top in numeric_tops if looks_numeric(top)]
    words = sum(not looks_numeric(top) and not means_no_number(top) for top in numeric_tops)
    if not numeric_tops:
        return odd_categories >= usual_categories
    if not numbers:
        return bool(words or odd_categories)
    if words > len(numbers) or numbers == [str(n) for n in range(max(len(numbers), 3))]:
        return True
    # Names can be numbers too, such as years or wavelengths, but then they rise.
    rising = all(map(str.isdecimal, numbers)) and all(int(a) < int(b) for a, b in pairwise(numbers))
    if rising and not usual_categories and (words or (odd_categories and len(numbers) > 2)):
        return True
    if words:
        raise InputError(
            f"cannot tell whether line {cells.index[0]} is a header: it has text above some "
            "columns of numbers only; mend it, or pass --header or --no-header"
        )
    return False


def name_columns(cells: pd.DataFrame, header: bool) -> pd.DataFrame:
    """Take the names from the first row, or number the columns from ``column_1``."""
    first = cells.iloc[0].tolist() if header else [""] * cells.shape[1]
    names = [" ".join(name.split()) or f"column_{i}" for i, name in enumerate(first, 1)]
    names[0] = names[0].removeprefix("# ")  # as NumPy writes a header
    if repeated := pd.Index(names)[pd.Index(names).duplicated()].tolist():
        raise InputError(f"two columns are named {repeated[0]!r}")
    if header:  # files joined end to end repeat it
        alike = cells[cells[cells.columns[-1]] == first[-1]]
        cells = cells.drop(alike.index[alike.eq(first).all(axis=1)])
    return cells.set_axis(names, axis=1)

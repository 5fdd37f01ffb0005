"""How a table writes its numbers and dates, as far as its cells show."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from deap_geaf.data.columns.dates import moments
from deap_geaf.data.columns.numbers import SHEET_PERCENT, Number, readings

WHOLE = r"\s*-?[1-9]\d*\s*"

_SAMPLE_CELLS, _SAMPLE_COLUMNS = 5_000, 250


@dataclass(frozen=True)
class Conventions:
    """What holds for all columns of a table.

    Attributes:
        decimal: The decimal mark, for columns that do not show their own.
        source: What says so: the ``user``, other ``cells``, a comma as ``delimiter``, or nothing.
        day_first: As the user gave it.
        typed_by_hand: Whether the ways to spell a word are one value, as in a file.
    """

    decimal: str | None = "."
    source: Literal["user", "cells", "delimiter", "default"] = "default"
    day_first: bool | None = None
    typed_by_hand: bool = False


def conventions_of(frame: pd.DataFrame, delimiter: str | None = None) -> Conventions:
    """The decimal mark that the top of a table shows; else what its delimiter suggests."""
    text = np.flatnonzero([dtype.kind in "OU" for dtype in frame.dtypes])[:_SAMPLE_COLUMNS]
    top = frame.iloc[: _SAMPLE_CELLS // max(len(text), 1), text]
    if decimal := shown_decimal(top.to_numpy(object).ravel()):
        return Conventions(decimal, "cells")
    if delimiter == ",":
        return Conventions(".", "delimiter")
    return Conventions(None if delimiter == ";" else ".")


def shown_decimal(cells: Iterable[object]) -> str | None:
    """The decimal mark that most of the unambiguous cells have."""
    fitting = (readings(cell) for cell in cells if isinstance(cell, str))
    marks = Counter(mark for values in fitting if len(values) == 1 for mark in values)
    return max(".,", key=marks.__getitem__) if marks else None


def shown_order(cells: Iterable[str]) -> bool | None:
    """Whether the day comes first, as the first date that can tell says. It does before dots."""
    dotted = False
    for cell in cells:
        if len(found := moments(cell)) == 1:
            return next(iter(found))
        dotted |= bool(found and re.match(r"\s*\d\d?\.", cell))
    return True if dotted else None


def number_format(cells: list[str], usual: Conventions) -> Number:
    """Where the evidence is at odds, no mark is chosen, so that an unclear cell is refused."""
    marked = {cell: readings(cell) for cell in cells if "." in cell or "," in cell}
    shown = {mark for values in marked.values() if len(values) == 1 for mark in values}
    unclear = [cell.strip() for cell, values in marked.items() if len({*values.values()}) > 1]
    decimal, source = usual.decimal, usual.source
    if shown and source != "user":
        decimal, source = (shown.pop() if len(shown) == 1 else None), "cells"
    elif any(mark in cell for mark in shown - {decimal} for cell in unclear):
        decimal = None
    elif source != "user" and any(re.fullmatch(WHOLE, cell) for cell in cells):
        # Whoever writes 950 without decimals does not write 1.2 as 1.200.
        as_decimals = [cell for cell in unclear if str(decimal) in cell]
        if any(source != "cells" or cell.endswith("0") for cell in as_decimals):
            decimal = None
    grouped = source != "default" and any(str(decimal) not in cell for cell in marked)
    percentages = any("%" in cell or SHEET_PERCENT in cell for cell in cells)
    return Number(decimal, grouped, percentages=percentages)

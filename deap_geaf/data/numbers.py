"""Columns of strings as numbers, however the numbers are spelled."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow

from deap_geaf.errors import InputError

#: Cells that mean "no value" in any column.
MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>", "\\n"})
# These mean the same among numbers, but may be a class or a category elsewhere.
_NO_NUMBER = MISSING | {"none", "-", "--", "–", "—", ".", "..", "missing", "unknown", "n.a."}
_NO_NUMBER |= {"#div/0!", "#value!", "#num!", "#ref!", "#null!"}

_DECORATION = "^[$€£¥]\\s*|\\s*[%$€£¥]$"
_SPACERS = " '\u2019\u00a0\u202f"


def _pattern(decimal: str) -> str:
    groups = f"[{',' if decimal == '.' else '.'}{_SPACERS}]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{groups}[0-9]{{3}})+)"
    return rf"[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"


_PATTERNS = {decimal: _pattern(decimal) for decimal in ".,"}
_ANY_NUMBER = re.compile("|".join(_PATTERNS.values()))


def looks_numeric(cell: str) -> bool:
    """Whether one cell is a number in some spelling."""
    return bool(_ANY_NUMBER.fullmatch(re.sub(_DECORATION, "", cell.replace("−", "-"))))


def means_no_number(cell: str) -> bool:
    """Whether one cell marks a missing number."""
    return cell.lower() in _NO_NUMBER


class NumberReader:
    """Reads the columns of one file, whose other columns settle what "1,234" means."""

    def __init__(self, cells: pd.DataFrame, delimiter: str | None, decimal: str | None) -> None:
        self._cells, self._delimiter, self._decimal = cells, delimiter, decimal

    def read(self, column: pd.Series, *, required: bool = False) -> pd.Series | None:
        """The column as floats with NaN where missing, or None if it holds categories."""
        if self._decimal != "," and self._delimiter != ";":
            with suppress(pyarrow.ArrowInvalid):
                return self._finite(_cast(column), column)
        present = ~column.str.lower().isin(_NO_NUMBER)
        text = _undecorated(column[present])
        fits = {decimal: text.str.fullmatch(pattern) for decimal, pattern in _PATTERNS.items()}
        stray = ~(fits["."] | fits[","])
        if not required and _is_categorical(column, text, stray):
            return None
        if stray.any():
            raise self._refuse(column, stray, "is not a number, as the rest of its column is")
        decimal = self._decimal or _evident_decimal(fits) or self._file_decimal(column, text)
        if not fits[decimal].all():
            raise self._refuse(column, ~fits[decimal], f"does not use {decimal!r} for decimals")
        digits = text.str.replace(f"[^0-9eE+{decimal}-]", "", regex=True).str.replace(",", ".")
        return self._finite(_cast(digits).reindex(column.index), column)

    def _file_decimal(self, column: pd.Series, text: pd.Series) -> str:
        marked = text.str.contains("[.,]")
        if not marked.any():
            return "."
        sample = _undecorated(pd.Series(self._cells.head(1000).to_numpy().ravel(), dtype="str"))
        fits = {decimal: sample.str.fullmatch(pattern) for decimal, pattern in _PATTERNS.items()}
        if decimal := _evident_decimal(fits):
            return decimal
        if self._delimiter == "," or (self._delimiter != ";" and not text.str.contains(",").any()):
            return "."
        raise self._refuse(
            column, marked, "could be a decimal or thousands; pass --decimal . or --decimal ,"
        )

    def _finite(self, numbers: pd.Series, column: pd.Series) -> pd.Series:
        if (infinite := pd.Series(np.isinf(numbers))).any():
            raise self._refuse(column, infinite, "is infinite")
        return numbers

    @staticmethod
    def _refuse(column: pd.Series, culprits: pd.Series, cause: str) -> InputError:
        line = culprits.idxmax()
        return InputError(f"line {line}, column {column.name!r}: {column[line]!r} {cause}")


def _cast(text: pd.Series) -> pd.Series:
    numbers = text.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
    return pd.Series(numbers, text.index, name=text.name)


def _undecorated(text: pd.Series) -> pd.Series:
    text = text.str.replace("−", "-").str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    text = text.str.replace("^-[$€£¥]", "-", regex=True)
    return text.str.replace(_DECORATION, "", regex=True)


def _evident_decimal(fits: dict[str, pd.Series]) -> str | None:
    only_dot, only_comma = (fits["."] & ~fits[","]).sum(), (fits[","] & ~fits["."]).sum()
    return None if only_dot == only_comma == 0 else "." if only_dot >= only_comma else ","


def _is_categorical(column: pd.Series, text: pd.Series, stray: pd.Series) -> bool:
    """Text, or a few levels such as 1, 2, 3 and "4+"; not numbers with a slip among them."""
    if not stray.any():
        words = set(column[~column.index.isin(text.index)].str.lower()) - MISSING
        return text.empty and bool(words)
    return stray.mean() > 0.5 or (stray.mean() > 0.05 and text[~stray].nunique() <= 10)

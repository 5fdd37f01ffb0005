"""Any cell as text."""

from numbers import Real

#: Cells of a file that mean "no value", in lower case.
MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>", "\\n"})


class CellError(ValueError):
    """A cell does not fit its column's type. The message goes on from the cell's text."""


def as_text(value: object) -> str:
    """Text as it is, nothing for a missing value, and 3 for 3.0."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    text = str(value)
    if value is None or text in ("nan", "NaN", "<NA>", "NaT"):
        return ""
    return text.removesuffix(".0") if isinstance(value, Real) else text

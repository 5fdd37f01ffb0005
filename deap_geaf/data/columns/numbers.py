"""Numbers, however they are spelled."""

import math
import re
from dataclasses import dataclass

from deap_geaf.data.columns.cells import MISSING, CellError, as_text

#: These mean "no value" among numbers, but may be a class or a category elsewhere.
NO_NUMBER = MISSING | {"none", "-", "--", "–", "—", ".", "..", "missing", "unknown", "n.a."}
NO_NUMBER |= {"#div/0!", "#value!", "#num!", "#ref!", "#null!", "#name?"}
TRUTHS = {"false": 0.0, "true": 1.0}
#: As pandas writes one.
DURATION = re.compile(r"(-?\d+) days?(?:,? \+?(\d+):(\d\d):(\d\d(?:\.\d+)?))?")
#: Marks a workbook's percentage, which is a true share and so never in doubt.
SHEET_PERCENT = "\uff05"

_UNIT = re.compile(r"(?:^|(?<=^-))[$€£¥]\s*|\s*[%\uff05$€£¥]$")
_SPELLINGS = {
    decimal: re.compile(
        rf"[+-]?(?=[{decimal}]?\d)(?:\d*|[1-9]\d{{0,2}}(?:[{other}\s'\u2019]\d{{3}})+)"
        rf"(?:[{decimal}]\d*)?(?:[eE][+-]?\d+)?"
    )
    for decimal, other in (".,", ",.")
}


def readings(text: str) -> dict[str, float]:
    """A cell's value under each decimal mark that fits it: ``1,250`` has two, ``1,25`` one."""
    text = text.strip().replace("−", "-")
    if text.lower().lstrip("+-") in ("inf", "infinity"):
        return dict.fromkeys(".,", math.inf)
    text = _UNIT.sub("", f"-{text[1:-1]}" if text[:1] + text[-1:] == "()" else text)
    return {
        decimal: float(re.sub(rf"[^\deE+{decimal}-]", "", text).replace(",", "."))
        for decimal, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }


def is_number(text: str) -> bool:
    return bool(readings(text))


def is_ambiguous(text: str) -> bool:
    """Whether the value depends on the decimal mark."""
    return len(set(readings(text).values())) > 1


def means_no_number(text: str) -> bool:
    return text.strip().lower() in NO_NUMBER


@dataclass(frozen=True)
class Number:
    """A column of numbers, truth values or durations in seconds.

    Attributes:
        decimal: The mark that settles a cell such as ``1,250``; None refuses such a cell.
        grouped: Whether the other mark separates thousands; None leaves that to each file.
        percent: What ``%`` divides by; None where the column holds no shares.
        percentages: Whether the column was written with ``%``.
        robust: Whether its scale ignores outliers.
    """

    decimal: str | None = "."
    grouped: bool | None = False
    percent: float | None = 100.0
    percentages: bool = False
    robust: bool = True

    def read(self, cell: object) -> float:
        """The cell's value, or NaN."""
        text = as_text(cell).strip()
        if hasattr(cell, "total_seconds") and text:
            return cell.total_seconds()
        if duration := DURATION.fullmatch(text):
            parts = zip(duration.groups("0"), (86_400, 3_600, 60, 1), strict=True)
            return sum(float(count) * seconds for count, seconds in parts)
        if text.lower() in NO_NUMBER or text.lower() in TRUTHS:
            return TRUTHS.get(text.lower(), math.nan)
        value = self._value(text, written=isinstance(cell, str))
        if math.isinf(value):
            raise CellError("is infinite")
        return value

    def _value(self, text: str, written: bool) -> float:
        values = readings(text)
        if not values:
            raise CellError("is not a number, as the rest of its column is")
        if not written:
            return float(text)
        value = min(values.values())
        if value != max(values.values()):
            if not self.decimal or not (self.decimal in text or self.grouped):
                raise CellError("could be a decimal or thousands; pass --decimal . or --decimal ,")
            value = values[self.decimal]
        if SHEET_PERCENT in text:
            return value / 100
        if "%" in text:
            if not self.percent:
                raise CellError("is a percentage, but its column holds plain numbers above 1")
            return value / self.percent
        if self.percentages and abs(value) > 1:
            raise CellError("has no % sign, as the rest of its column has")
        return value

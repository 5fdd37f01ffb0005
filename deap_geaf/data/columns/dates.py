"""Dates and times, as seconds since 1970."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache

from deap_geaf.data.columns.cells import CellError, as_text
from deap_geaf.data.columns.numbers import means_no_number

_EPOCH = datetime(1970, 1, 1)
_LAST_SHORT_YEAR = 2039  # so 40 is 1940; strptime's own limit would put births in the future
_STAMP = re.compile(
    r"(?i)(?P<day>\d{4}[-/]\d\d|\d{4}-?Q\d|\d\d[a-z]{3}\d{4}|\d{1,4}(?:[-/]\d{1,2}[-/]|\.\d\d\.)\d{1,4}|\d{1,2}\.\d\.\d{4}"
    r"|(?:\d{1,2}[-. ]+)?[a-z]{3,9}[-. ]+(?:\d{1,2}[, ]+)?\d{2,4})?"
    r"(?:[T, ]*(?<!\d)(?P<clock>\d{1,2}:\d\d.*))?"
)
_YEAR_FIRST = ("%Y %m %d", "%Y %m")
_NAMED = ("%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y", "%b %Y", "%B %Y", "%d%b%Y")
_DAYS = {
    True: (*_YEAR_FIRST, *_NAMED, "%d %m %Y", "%d %m %y"),
    False: (*_YEAR_FIRST, *_NAMED, "%m %d %Y", "%m %d %y"),
}
_LOCAL_CLOCKS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M%p", "%I:%M:%S%p")
_CLOCKS = (*_LOCAL_CLOCKS, *(f"{clock}%z" for clock in _LOCAL_CLOCKS))


@lru_cache(maxsize=2**17)  # a column has few days, and few times of day
def _parse(text: str, formats: tuple[str, ...]) -> datetime | None:
    for layout in formats:
        with suppress(ValueError):
            moment = datetime.strptime(text, layout)
            too_late = "%y" in layout and moment.year > _LAST_SHORT_YEAR
            return moment.replace(year=moment.year - 100) if too_late else moment
    return None


def moments(text: str) -> dict[bool, datetime]:
    """A cell's moment with the day first (True) and with the month first, where each fits."""
    stamp = _STAMP.fullmatch(text := text.strip())
    if not stamp or not text:
        return {}
    with suppress(ValueError):
        return dict.fromkeys((True, False), datetime.fromisoformat(text.replace(" UTC", "Z")))
    if quarter := re.fullmatch(r"(\d{4})-?Q([1-4])", text):
        return dict.fromkeys((True, False), datetime(int(quarter[1]), 3 * int(quarter[2]) - 2, 1))
    clock = _parse((stamp["clock"] or "0:0").replace(" ", ""), _CLOCKS)
    words = re.sub(r"[-/., ]+", " ", stamp["day"] or "1970-1-1")
    days = {first: _parse(words, formats) for first, formats in _DAYS.items()}
    if not clock:
        return {}
    return {first: datetime.combine(day, clock.timetz()) for first, day in days.items() if day}


def is_date(text: str) -> bool:
    return bool(moments(text))


@dataclass(frozen=True)
class Date:
    """A column of dates, of times of day, or of both.

    Attributes:
        day_first: Whether ``01/02/2024`` is in February; None refuses such a cell.
        zoned: Whether cells have a time zone. They are then counted in UTC.
    """

    day_first: bool | None = None
    zoned: bool = False

    def read(self, cell: object) -> float:
        """The cell's seconds since 1970, or NaN."""
        text = as_text(getattr(cell, "start_time", cell))  # a pandas Period
        if means_no_number(text) or text == "NaT":
            return math.nan
        found = moments(text)
        if self.day_first is None and len(set(found.values())) > 1:
            raise CellError(
                "could have the day or the month first; pass --day-first or --month-first"
            )
        moment = found.get(next(iter(found), True) if self.day_first is None else self.day_first)
        if moment is None:
            raise CellError("is not a date like the rest of its column")
        if bool(moment.tzinfo) != self.zoned:
            raise CellError(f"has {'no' if self.zoned else 'a'} time zone, unlike its column")
        offset = moment.utcoffset() or timedelta()
        return (moment.replace(tzinfo=None) - _EPOCH - offset).total_seconds()

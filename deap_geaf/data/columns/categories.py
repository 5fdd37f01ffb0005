"""Categories, and which spellings are the same one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from deap_geaf.data.columns.cells import MISSING, as_text

# Case means something in short codes, ratings (Aaa), genotypes (RRyy) and units (mbar, Mbar).
_CODE = re.compile(r"..?|(.)\1+|((.)\3)+|m(bar|bit|bps|cal|mol|ohm|rad)")


def tidy(text: str) -> str:
    """Without stray spaces, and with accents in one form."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def spelling(text: str) -> str:
    """What the ways to type one value share. ``Yes`` is ``YES``, but ``mW`` is not ``MW``."""
    text = tidy(text)
    lower = text.casefold()
    if lower in MISSING:
        return ""
    if re.fullmatch(r"-?\d+\.0+", text):
        return text.partition(".")[0]
    words = re.findall(r"[^\W\d_]+", text)
    usual = all(word in (word.lower(), word.upper(), word.capitalize()) for word in words)
    is_word = lower == "no" or any(not _CODE.fullmatch(word.lower()) for word in words)
    return unicodedata.normalize("NFKC", lower).rstrip(".") if usual and is_word else text


def caseless(text: str) -> str:
    """What all spellings that differ in case alone share."""
    text = " ".join(text.casefold().split())
    return "" if text in ("nan", "<na>", "nat") else text.removesuffix(".0")


_KEYS: dict[str, Callable[[str], str]] = {"exact": str, "spelling": spelling, "caseless": caseless}


@dataclass(frozen=True)
class Category:
    """A column of a few values, its levels. The level ``""`` is a missing value.

    Attributes:
        matching: How a cell that is no level finds one. ``exact`` is for DataFrames, ``spelling``
            for files, and ``caseless`` for models of format 1.
    """

    levels: Sequence[str] = ()
    matching: Literal["exact", "spelling", "caseless"] = "exact"

    def read(self, cell: object) -> float:
        """The index of the cell's level, or -1."""
        text = as_text(cell)
        for key in (text, tidy(text)) if self.matching == "spelling" else (text,):
            if key in self._indices:
                return self._indices[key]
        key = _KEYS[self.matching](text)
        if key in self._aliases or isinstance(cell, str) or self.matching == "caseless":
            return self._aliases.get(key, -1)
        return self._by_value.get(text.lower() or self._lost_in_pandas, -1)

    @property
    def _lost_in_pandas(self) -> str:
        """The level of a file that ``read_csv`` turns into NaN."""
        lost = [level for level in ("None", "NA") if level in self.levels]
        return lost[0].lower() if lost and self.matching == "spelling" else ""

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {level: i for i, level in enumerate(self.levels)}

    @cached_property
    def _aliases(self) -> dict[str, int]:
        unique = self._by_key(_KEYS[self.matching])
        return unique | {"": self._indices[""]} if "" in self._indices else unique

    @cached_property
    def _by_value(self) -> dict[str, int]:
        """pandas and JSON turn ``00501`` and ``TRUE`` into values, which lose their spelling."""
        return self._by_key(lambda level: re.sub(r"^0+(?=\d)|\.0+$", "", level.lower()))

    def _by_key(self, key: Callable[[str], str]) -> dict[str, int]:
        keys = [key(level) for level in self.levels]
        counts = Counter(keys)
        return {own: i for i, own in enumerate(keys) if counts[own] == 1}

"""The levels of a column of categories."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from deap_geaf.data.columns.categories import Category, spelling, tidy
from deap_geaf.data.columns.cells import MISSING, as_text
from deap_geaf.data.columns.reading import distinct

_REGIONS = {"AF", "AN", "AS", "EU", "OC", "SA", "APAC", "EMEA", "LATAM"}
_COUNTRY = re.compile("[A-Z]{2}")


def as_category(
    column: pd.Series, typed_by_hand: bool, values: Collection[str] | None = None
) -> tuple[Category, np.ndarray]:
    """Every value as a level, and each row's index among them.

    In a file, each word takes its commonest spelling, and a mark such as ``NA`` is missing unless
    it is among ``values``.
    """
    codes, cells = distinct(column)
    texts = [as_text(cell) for cell in cells]
    if typed_by_hand:
        texts = [tidy(text) for text in texts]
        if values is None:
            values = ["NA"] if means_a_code(texts) else []
        texts = _respelled(texts, np.bincount(codes), values)
    levels = sorted(set(texts), key=lambda text: (text.lower() not in MISSING, text.lower(), text))
    place = {level: i for i, level in enumerate(levels)}
    kind = Category(levels, "spelling" if typed_by_hand else "exact")
    return kind, np.array([place[text] for text in texts], float)[codes]


def means_a_code(texts: Iterable[str]) -> bool:
    """Whether ``NA`` stands among the codes of regions or countries, and so is one of them."""
    others = {text for text in texts if text.lower() not in MISSING}
    return bool(others & _REGIONS) or len([*filter(_COUNTRY.fullmatch, others)]) >= 5


def _respelled(texts: list[str], counts: np.ndarray, values: Collection[str]) -> list[str]:
    rows, variants = Counter[str](), defaultdict(set)
    for text, count in zip(texts, counts, strict=True):
        rows[text] += count
        variants[text.casefold()].add(spelling(text))
    # Beside "AaBb", the case of "AABB" and "aabb" means something too.
    keys = {t: spelling(t) if len(variants[t.casefold()]) == 1 else t for t in rows}
    keys |= {text: text for text in values}
    commonest = {"": ""}
    for text in sorted(rows, key=lambda text: (-rows[text], text)):
        commonest.setdefault(keys[text], text)
    return [commonest[keys[text]] for text in texts]

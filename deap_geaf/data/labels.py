"""A file's target column, as values or as the labels that were written."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from deap_geaf.data.columns.cells import MISSING, as_text
from deap_geaf.data.columns.conventions import Conventions
from deap_geaf.data.columns.inference import infer_type
from deap_geaf.data.columns.levels import as_category, means_a_code
from deap_geaf.data.columns.numbers import TRUTHS, Number
from deap_geaf.data.columns.reading import as_cells, distinct, is_text, read_column, refusal
from deap_geaf.data.columns.types import ColumnType
from deap_geaf.data.targets import Task, guess_task
from deap_geaf.data.useless import is_free_text
from deap_geaf.errors import InputError

NA = Literal["class", "missing"]

# A mark such as NA in more of the rows than this may as well be a class.
_RARE = 0.1


class Labels(NamedTuple):
    """A target column, with NaN where a row has no target."""

    values: pd.Series
    kind: ColumnType
    #: See ``Schema.spellings``.
    spellings: dict[str, str]


def read_labels(column: pd.Series, usual: Conventions, task: Task | None, na: NA | None) -> Labels:
    """Numbers, unless they are classes that only their spelling tells apart."""
    kind, values = infer_type(column, usual)
    if task == "regression" and not isinstance(kind, Number):  # 007 is then a value, and no code
        kind = Number(usual.decimal)
        values = read_column(column, kind)
    if isinstance(kind, Number) and na != "class":
        known = values[~np.isnan(values)]
        classes = is_text(column) and (task or guess_task(known)) == "classification"
        written = _written(column, values) if classes else {}
        if written is not None:
            return Labels(_series(column, kind, values), kind, written)
    if isinstance(column.dtype, pd.CategoricalDtype):
        kind, values = as_category(column, typed_by_hand=False)
    else:
        kind, values = as_category(column, True, _marks_that_are_classes(column, na))
    if is_free_text(kind, len(values)):
        raise InputError(
            f"the target {column.name!r} has different text in nearly every row, such as "
            f"{kind.levels[-1][:40]!r}; see --target and --delimiter"
        )
    return Labels(_series(column, kind, values), kind, {})


def with_whole_numbers(labels: pd.Series) -> pd.Series:
    """Floats as integers, where all are whole."""
    whole = labels.dtype.kind == "f" and (labels % 1 == 0).all() and labels.abs().max() < 2**53
    return labels.astype("int64") if whole else labels


def _series(column: pd.Series, kind: ColumnType, values: np.ndarray) -> pd.Series:
    return pd.Series(as_cells(column, kind, values), column.index, name=column.name)


def _written(column: pd.Series, values: np.ndarray) -> dict[str, str] | None:
    """The classes' unusual spellings; None where numbers would lose what the labels say."""
    known = ~np.isnan(values)
    pairs = pd.DataFrame({"value": values, "text": column.str.strip().array})[known]
    written: dict[str, str] = {}
    for value, text in pairs.drop_duplicates().itertuples(index=False):
        padded = text.isdecimal() and text != as_text(value)
        respelled = as_text(value) in written and value % 1 != 0  # 1.1 and 1.10, not 1 and 1.0
        if padded or respelled or text.lower() in TRUTHS or abs(value) >= 2**53:
            return None
        written.setdefault(as_text(value), text)
    return {plain: text for plain, text in written.items() if text != plain and "," not in text}


def _marks_that_are_classes(column: pd.Series, na: NA | None) -> list[str]:
    codes, cells = distinct(column)
    texts = [as_text(cell).strip() for cell in cells]
    marks = [text for text in texts if text.lower() in MISSING and text[:1].isalpha()]
    if na:
        return marks if na == "class" else []
    if marks == ["NA"] and means_a_code(texts):
        return marks
    rows = np.isin(texts, marks)[codes]
    if _RARE < rows.mean() < 1 and rows.sum() > 2:
        cause = "could be a class or a missing label; pass --na class or --na missing"
        raise refusal(column, int(rows.argmax()), cause)
    return []

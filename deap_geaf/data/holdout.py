"""The split that suits a table, and its test rows."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deap_geaf.data import dependence
from deap_geaf.data.preprocessing import as_frame, typed_frame
from deap_geaf.data.splits import Fold, Grouped, Ordered, Shuffled, Split
from deap_geaf.data.targets import Task, as_target, first_target, guess_task
from deap_geaf.errors import InputError, check_range

MIN_ROWS = 8
# A run is this many times as long as rows stay alike, so that few of its rows are near its ends.
_RUN_LENGTHS = 8
_FEWEST_RUNS = 16


def choose_split(
    X: ArrayLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    order: ArrayLike | None = None,
    shuffle: bool = False,
) -> Split:
    """How to hold out rows so that they are new. Copies of a row always stay on one side.

    Without more said, it holds out the latest rows where the table has a time column, runs of rows
    where neighbours resemble each other, and else random rows.

    Args:
        X: The inputs.
        y: The target. Of several, the first counts.
        groups: A label for each row: hold out whole groups, such as patients.
        order: A number or a date for each row: hold out the highest.
        shuffle: Hold out random rows, whatever their order.
    """
    if (groups is not None) + (order is not None) + shuffle > 1:
        raise InputError("choose one of --groups, --order and --shuffle")
    frame, y = typed_frame(X), first_target(y)
    copies = dependence.find_copies(frame, y)
    if groups is not None:
        codes = pd.factorize(_for_each_row(groups, "group", len(frame)))[0]
        check_range("the number of groups", codes.max() + 1, 3)
        return Grouped(codes, copies, f"whole groups{_of(groups)}")
    if order is not None:
        return _by_time(typed_frame(_for_each_row(order, "time", len(frame)).to_frame()), copies)
    if not shuffle and (split := _by_sequence(frame, y, copies)):
        return split
    if copies.max() + 1 == len(frame):
        return Shuffled(len(frame))
    return Grouped(copies, copies, "random rows, each with its copies")


def part_rows(split: Split, y: ArrayLike, seed: int, share: float, task: Task | None) -> Fold:
    """The numbers of the training rows and of the test rows, each in the table's order."""
    y = as_target(y)
    check_range("the number of rows", len(y), MIN_ROWS)
    classify = (task or guess_task(y)) == "classification"
    labels = np.unique(y, return_inverse=True)[1] if classify else None
    order = split.arrange(labels, np.random.default_rng([seed, *b"test"]))
    training, test = split.split_off(order, share)
    if labels is not None and labels.max() > 0 and np.ptp(labels[training]) == 0:
        raise InputError(f"holding out {split.description} leaves one class; see --shuffle")
    return np.sort(training), np.sort(test)


def hold_out(
    X: ArrayLike,
    y: ArrayLike,
    seed: int = 0,
    share: float = 0.25,
    task: Task | None = None,
    split: Split | None = None,
) -> tuple[Any, Any, np.ndarray, np.ndarray]:
    """``X_train, X_test, y_train, y_test``, parted by ``split``, by default ``choose_split``'s.

    Random rows have the classes in proportion. Unlike scikit-learn's stratified split, it accepts
    a class of one row, and trains on it.
    """
    frame, y = as_frame(X), as_target(y)
    training, test = part_rows(split or choose_split(frame, y), y, seed, share, task)
    return frame.iloc[training], frame.iloc[test], y[training], y[test]


def _by_sequence(frame: pd.DataFrame, y: np.ndarray, copies: np.ndarray) -> Split | None:
    if (time := dependence.find_time(frame)) is not None:
        return _by_time(time.to_frame(), copies)
    originals = np.unique(copies, return_index=True)[1]
    length = dependence.resemblance_length(frame.iloc[originals], y[originals])
    if not length:
        return None
    cause, rows = "since neighbouring rows resemble each other", _RUN_LENGTHS * length
    if dependence.is_sorted(pd.Series(y)):  # the end of the table would be one class
        rows = min(rows, len(originals) // _FEWEST_RUNS)
    elif len(originals) < _FEWEST_RUNS * rows:
        return Ordered(copies, copies, f"the last rows, {cause}")
    return Grouped(copies // rows, copies, f"runs of {rows} rows, {cause}")


def _by_time(time: pd.DataFrame, copies: np.ndarray) -> Split:
    ((_, column),) = time.items()
    if column.dtype.kind not in "biufM":
        raise InputError(f"the order{_of(column)} needs numbers or dates")
    times = pd.factorize(column, sort=True)[0]  # a row without a time comes first, and trains
    check_range(f"the number of different times{_of(column)}", times.max() + 1, 3)
    return Ordered(times, copies, f"the latest rows{_of(column, 'by')}")


def _for_each_row(values: Any, what: str, rows: int) -> pd.Series:
    column = pd.Series(values)
    if len(column) != rows:
        raise InputError(f"{len(column)} {what}s do not go with {rows} rows")
    if missing := column.isna().sum():
        raise InputError(f"{missing} row(s) have no {what}{_of(column, 'in')}")
    return column


def _of(column: Any, word: str = "of") -> str:
    name = getattr(column, "name", None)
    return f" {word} {name!r}" if isinstance(name, str) else ""

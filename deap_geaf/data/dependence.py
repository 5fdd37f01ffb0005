"""How the rows of a table depend on each other: as copies, in time, or as neighbours."""

import re

import numpy as np
import pandas as pd

_TIME_NAME = re.compile(
    r"((unix|event|sample|elapsed|fiscal|calendar) )?"
    r"(time|timestamp|datetime|date|epoch|year|month|week|day|hour|step)"
    r"( (s|sec|seconds|ms|min|h|days|utc|step|stamp|index))?"
)
_STAMP_WORDS = {"time", "timestamp", "datetime", "date", "day", "epoch", "unix", "ts", "at"}
_BIRTH_WORDS = {"birth", "birthday", "birthdate", "born", "dob"}
# Dates as numbers: a spreadsheet's days, 20240131, and Unix times from seconds to nanoseconds.
_STAMP_RANGES = [
    (25_569, 60_000),
    (19e6, 21e6),
    *((3e8 * 1000**k, 4e9 * 1000**k) for k in range(4)),
]
_FEWEST_TIMES, _FEWEST_ROWS, _FEWEST_PAIRS = 4, 30, 10
_FEW_VALUES = 20
# Neighbours resemble each other where their squared distance is below a share of what chance gives:
# the first in a quarter of the columns, or the second in any. They are correlations of .75 and .9.
_CLOSE, _VERY_CLOSE = 0.25, 0.1
_SHORT_LAG = 8
_MOST_ROWS, _MOST_COLUMNS = 50_000, 200


def is_named_as_time(name: object) -> bool:
    return name == "t" or bool(_TIME_NAME.fullmatch(" ".join(_words(name))))


def is_in_blocks(column: pd.Series) -> bool:
    """Whether a few values each stand in one stretch of rows."""
    codes = pd.factorize(column.dropna())[0]
    return bool((np.diff(codes) >= 0).all() and 4 * codes.max() < len(codes))


def is_sorted(column: pd.Series) -> bool:
    return is_in_blocks(column) or _is_monotonic(column.dropna())


def find_copies(X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
    """A number for each row, which the rows with its inputs share, unless repeats are natural."""
    rows = pd.factorize(pd.util.hash_pandas_object(X, index=False))[0]
    repeats = rows.max() + 1 < len(rows)
    return np.arange(len(rows)) if repeats and _are_natural(X, y, rows) else rows


def find_time(X: pd.DataFrame) -> pd.Series | None:
    """The column that tells the rows' times, best one that the table is sorted by."""
    found = [column for _, column in X.items() if _is_time(column)]
    return max(found, key=lambda column: _is_monotonic(column.dropna()), default=None)


def resemblance_length(X: pd.DataFrame, y: np.ndarray) -> int:
    """Over how many rows neighbours stay alike, in their inputs and target; 0 if they do not.

    That a table is sorted by some columns, or by its target, is no resemblance.
    """
    if len(X) < _FEWEST_ROWS:
        return 0
    target = _ranks(y[:_MOST_ROWS])
    if _distance(target, 1) > (1 - _CLOSE) * 2 * target.var():
        return 0  # a neighbour's target gives nothing away
    inputs = [_ranks(column) for _, column in X.iloc[:_MOST_ROWS, :_MOST_COLUMNS].items()]
    ranks = np.column_stack([*inputs, target])
    keys = _sort_keys(ranks)
    free, far = ranks[:, :-1][:, ~keys[:-1]], len(target) // 4
    # Along a finely sorted column, all that goes with it drifts. So look only a few rows on.
    drifting = any(4 * len(np.unique(key)) > len(key) for key in ranks[:, keys].T)
    by_lag = _distance(free, _SHORT_LAG if drifting else far)
    chance = np.minimum(by_lag, _distance_at_one_target(free, target))
    # A column with a few rare values can look smooth by luck.
    varied = (free != np.median(free, axis=0)).sum(axis=0) >= _FEWEST_ROWS / 2
    near = _distance(free, 1)
    alike, very = (varied & (near < share * chance) for share in (_CLOSE, _VERY_CLOSE))
    if not very.any() and 4 * alike.sum() <= varied.sum():
        return 0
    return min(_memory(free[:, alike], far), _memory(target[:, None], far))


def _are_natural(X: pd.DataFrame, y: np.ndarray, rows: np.ndarray) -> bool:
    counts, target = np.bincount(rows), _ranks(y)
    unexplained = target - (np.bincount(rows, target) / counts)[rows]
    if 5 * len(counts) <= len(rows) and unexplained.var() > 0.1 * target.var():
        return True  # a few cases, each seen often and with different outcomes
    combinations, pairs_by_chance = 1.0, len(rows) * (len(rows) - 1) / 2
    for _, column in X.items():
        shares = column.value_counts(normalize=True, dropna=False)
        if len(shares) > _FEW_VALUES and _is_measured(column, len(shares)):
            return False
        combinations *= len(shares)
        pairs_by_chance *= np.sum(shares**2)
    pairs = np.sum(counts * (counts - 1) / 2)
    return bool(combinations <= len(rows) or pairs <= 2 * pairs_by_chance)


def _is_measured(column: pd.Series, values: int) -> bool:
    """Fractions, or whole numbers too far apart to repeat by chance."""
    if column.dtype.kind not in "iuf":
        return False
    return bool((column % 1 > 0).any() or float(column.max()) - float(column.min()) > 5 * values)


def _words(name: object) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", str(name))]


def _is_time(column: pd.Series) -> bool:
    words, numeric = {*_words(column.name)}, column.dtype.kind in "iuf"
    named = words & _STAMP_WORDS or is_named_as_time(column.name)
    if words & _BIRTH_WORDS or not (column.dtype.kind == "M" or (numeric and named)):
        return False
    known = column.dropna()
    if 2 * len(known) < len(column) or known.nunique() < _FEWEST_TIMES:
        return False
    if not numeric:  # times of day alone all lie on the first day of 1970
        return known.dt.normalize().nunique() > 1 or known.dt.year.max() != 1970
    stamps = any(known.between(*limits).all() for limits in _STAMP_RANGES)
    return stamps or (is_named_as_time(column.name) and _is_monotonic(known))


def _is_monotonic(column: pd.Series) -> bool:
    return column.is_monotonic_increasing or column.is_monotonic_decreasing


def _ranks(column: pd.Series | np.ndarray) -> np.ndarray:
    """Ranks, which no outlier sways. Missing values come first."""
    return pd.Series(pd.factorize(column, sort=True)[0]).rank().to_numpy()


def _distance(values: np.ndarray, lag: int) -> np.ndarray:
    return np.mean((values[lag:] - values[:-lag]) ** 2, axis=0)


def _distance_at_one_target(values: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Between rows with like targets, best those that stand apart in the table."""
    order = np.lexsort((np.random.default_rng(0).random(len(target)), target))
    steps = np.diff(values[order], axis=0)
    apart = np.abs(np.diff(order)) > len(target) / 10
    return np.mean((steps[apart] if apart.sum() >= _FEWEST_PAIRS else steps) ** 2, axis=0)


def _memory(columns: np.ndarray, most: int) -> int:
    """The lag, as a power of 2, at which each column's correlation with itself is below 0.2."""
    lag = 1
    while lag < most and (_distance(columns, lag) < 0.8 * 2 * columns.var(axis=0)).any():
        lag *= 2
    return lag


def _sort_keys(ranks: np.ndarray) -> np.ndarray:
    """Which columns the rows are sorted by: the first key, the one within its ties, and so on."""
    steps, keys = np.diff(ranks, axis=0), np.zeros(ranks.shape[1], bool)
    while 2 * len(steps) >= len(ranks):
        new = ~keys & ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0))
        if not new.any():
            break
        keys |= new
        steps = steps[(steps[:, new] == 0).all(axis=1)]
    return keys

"""How the rows of a table depend on each other: as copies, in time, or as neighbours."""

import re

import numpy as np
import pandas as pd

_TIME = re.compile(
    r"(?i)t|(.*[\s_.-])?(time|timestamp|datetime|date|epoch|year|month|week|day|hour|step)"
    r"|(time|timestamp|date)[\s_.(\[-].*"
)
_STAMP = re.compile(r"(?i)time|date|epoch|^ts$|_(at|ts)$")
_BIRTH = re.compile(r"(?i)birth|born|\bdob\b")
_DAY = re.compile(r"(?i)date|^day$")
_SMALLEST_STAMP = 19_000_000
_SPREADSHEET_DAYS = 25_569, 60_000  # from 1970 to 2064
_FEWEST_TIMES, _FEWEST_ROWS = 4, 40
_FEW_VALUES = 20
# Neighbours resemble each other where their squared distance is below this share of what chance
# gives. It stands for a correlation of 0.75 between one row and the next.
_CLOSE = 0.25
_MOST_ROWS, _MOST_COLUMNS = 50_000, 200


def is_named_as_time(name: str) -> bool:
    return bool(_TIME.fullmatch(name))


def is_sorted(column: pd.Series) -> bool:
    """Whether values only rise or only fall, or each stands in one block."""
    codes = pd.factorize(column.dropna())[0]
    in_blocks = (np.diff(codes) >= 0).all() and 2 * codes.max() < len(codes)
    return bool(in_blocks) or _is_monotonic(column.dropna())


def find_copies(X: pd.DataFrame) -> np.ndarray:
    """A number for each row, which its copies share. Natural repeats are not copies."""
    rows = pd.factorize(pd.util.hash_pandas_object(X, index=False))[0]
    counts = np.bincount(rows)
    if len(counts) == len(rows):
        return rows
    combinations, chance = 1.0, len(rows) * (len(rows) - 1) / 2
    for _, column in X.items():
        shares = column.value_counts(normalize=True, dropna=False)
        if column.dtype.kind == "f" and len(shares) > _FEW_VALUES and (column % 1 > 0).any():
            return rows  # measurements do not repeat by chance
        combinations, chance = combinations * len(shares), chance * np.sum(shares**2)
    pairs = np.sum(counts * (counts - 1) / 2)
    natural = combinations <= len(rows) or pairs <= 2 * chance or len(counts) <= len(rows) / 20
    return np.arange(len(rows)) if natural else rows


def find_time(X: pd.DataFrame) -> pd.Series | None:
    """The column that tells the rows' times, best one that the table is sorted by."""
    found = []
    for name, column in X.items():
        known = column.dropna()
        if _BIRTH.search(str(name)) or 2 * len(known) < len(column):
            continue
        if column.dtype.kind == "M":
            is_time = known.dt.normalize().nunique() > 1 or known.dt.year.max() != 1970
        elif column.dtype.kind in "iuf":
            is_time = _are_stamps(str(name), known) or (is_named_as_time(str(name)) and _is_monotonic(known))
        else:
            continue
        if is_time and known.nunique() >= _FEWEST_TIMES:
            found.append(column)
    return max(found, key=lambda column: _is_monotonic(column.dropna()), default=None)


def resemblance_length(X: pd.DataFrame, y: np.ndarray) -> int:
    """Over how many rows neighbours stay alike, in their inputs and target; 0 if they do not.

    That a table is sorted by some columns, or by its target, is no resemblance.
    """
    if len(X) < _FEWEST_ROWS:
        return 0
    target = _ranks(pd.Series(y[:_MOST_ROWS]))
    if _distance(target, 1) > (1 - _CLOSE) * 2 * target.var():
        return 0  # a neighbour's target gives nothing away
    inputs = [_ranks(column) for _, column in X.iloc[:_MOST_ROWS, :_MOST_COLUMNS].items()]
    ranks = np.column_stack([*inputs, target])
    free = ranks[:, :-1][:, _unsorted(ranks)[:-1]]
    by_target = np.lexsort((np.random.default_rng(0).random(len(target)), target))
    far = len(target) // 8
    chance = np.minimum(_distance(free[by_target], 1), _distance(free, far))
    # A column with a few rare values can look smooth by luck.
    varied = (free != np.median(free, axis=0)).sum(axis=0) >= _FEWEST_ROWS / 2
    alike = free[:, varied & (_distance(free, 1) < _CLOSE * chance)]
    return min(_memory(alike, far), _memory(target[:, None], far)) if alike.size else 0


def _memory(columns: np.ndarray, most: int) -> int:
    """The lag, as a power of 2, at which each column's correlation with itself is below 0.2."""
    lag = 1
    while lag < most and (_distance(columns, lag) < 0.8 * 2 * columns.var(axis=0)).any():
        lag *= 2
    return lag


def _are_stamps(name: str, numbers: pd.Series) -> bool:
    """Dates as numbers: a spreadsheet's days, 20240131, or Unix times in any unit."""
    serial = _DAY.search(name) and numbers.between(*_SPREADSHEET_DAYS).all()
    return bool(serial or (_STAMP.search(name) and numbers.min() >= _SMALLEST_STAMP))


def _is_monotonic(column: pd.Series) -> bool:
    return column.is_monotonic_increasing or column.is_monotonic_decreasing


def _ranks(column: pd.Series) -> np.ndarray:
    """Ranks, which no outlier sways. Missing values come first."""
    return pd.Series(pd.factorize(column, sort=True)[0]).rank().to_numpy()


def _distance(values: np.ndarray, lag: int) -> np.ndarray:
    return np.mean((values[lag:] - values[:-lag]) ** 2, axis=0)


def _unsorted(ranks: np.ndarray) -> np.ndarray:
    """Which columns are no key of the rows' order: the first key, the one within its ties, ..."""
    steps = np.diff(ranks, axis=0)
    free = np.ones(ranks.shape[1], bool)
    while 2 * len(steps) >= len(ranks):
        keys = free & ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0))
        if not keys.any():
            break
        free &= ~keys
        steps = steps[(steps[:, keys] == 0).all(axis=1)]
    return free

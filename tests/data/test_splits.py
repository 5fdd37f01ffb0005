import numpy as np
import pandas as pd
import pytest

from deap_geaf.activations import PRESETS, Dataset, Evaluator
from deap_geaf.data import choose_split, hold_out, load_table
from deap_geaf.data.splits import Grouped, Ordered, Shuffled
from deap_geaf.errors import InputError

ROWS = 240
GROUPS = np.random.default_rng(0).integers(0, 25, ROWS)
COPIES = np.arange(ROWS) % 220
SPLITS = [Shuffled(ROWS), Grouped(GROUPS, COPIES), Ordered(GROUPS, COPIES)]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize("split", SPLITS, ids=lambda split: type(split).__name__)
@pytest.mark.parametrize("rows", [ROWS, 60])
def test_the_contract_of_a_split(split, rows, rng):
    order = split.arrange(np.arange(ROWS) % 2, rng)
    assert sorted(order) == [*range(ROWS)]
    folds = split.folds(order, 4, rows)
    assert len(folds) == 4
    assert len(np.concatenate([held for _, held in folds])) <= rows
    assert 45 <= len(split.split_off(order, 0.25)[1]) <= 75
    for training, held in [split.split_off(order, 0.25), *folds]:
        assert min(len(training), len(held)) > 0
        for shared in (np.arange(ROWS), *(getattr(split, n, None) for n in ("groups", "copies"))):
            assert shared is None or not {*shared[training]} & {*shared[held]}
    assert sorted(split.take(order[:50]).arrange(None, rng)) == [*range(50)]


def test_in_time_only_the_past_trains(rng):
    split = Ordered(GROUPS, COPIES)
    order = split.arrange(None, rng)
    for training, held in [split.split_off(order, 0.25), *split.folds(order, 4, ROWS)]:
        assert GROUPS[training].max() < GROUPS[held].min()


@pytest.mark.parametrize(
    "values",
    [
        lambda r: r.normal(size=(80, 1)),
        lambda r: r.integers(0, 3, (80, 9)),
        lambda r: r.integers(0, 10**5, (80, 1)),
    ],
)
@pytest.mark.parametrize("preset", ["default", "paper"])  # signal holds out no rows
def test_copies_stay_on_one_side_of_every_split(values, preset, rng):
    rows = rng.permutation(np.arange(320) % 80)
    X, y = values(rng)[rows], rng.integers(0, 2, 80)[rows]
    X, X_test, y, _ = hold_out(X, y)
    assert len(X_test) == 80
    assert not {*rows[X.index]} & {*rows[X_test.index]}
    replicates = Evaluator(Dataset(X, y), PRESETS[preset]).protocol.replicates
    for training, held in zip(replicates.train_rows, replicates.score_rows, strict=True):
        assert not {*rows[X.index][training]} & {*rows[X.index][held]}


def test_natural_repeats_are_no_copies(rng):
    town = rng.integers(0, 30, 900)
    tables = [rng.integers(0, 2, (900, 8)), np.eye(30)[town], np.c_[town, town**2, town % 7]]
    for X in tables:
        assert choose_split(X, rng.integers(0, 2, 900)).description == "random rows"


@pytest.mark.parametrize("seed", range(5))
def test_a_table_that_is_merely_sorted_is_split_at_random(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(600, 1)) + 0.3 * rng.normal(size=(600, 4))
    for y in (X[:, 0] > 0, X.sum(axis=1), X[:, 0] ** 3):
        for order in (np.argsort(y, kind="stable"), np.argsort(-1 * y), np.argsort(X[:, 1])):
            assert choose_split(X[order], y[order]).description == "random rows"
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 12)] * 3), -1).reshape(-1, 3)
    assert choose_split(grid, np.sin(grid).sum(axis=1)).description == "random rows"


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("shape", [(200, 1), (3000, 5)])
def test_random_walks_hold_out_their_end(seed, shape):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=shape).cumsum(axis=0), rng.normal(size=shape[0]).cumsum()
    assert hold_out(X, y)[1].index.tolist() == [*range(shape[0] * 3 // 4, shape[0])]


@pytest.mark.parametrize("in_order", [False, True])
def test_repeated_measurements_are_held_out_in_runs(in_order, rng):
    subject, labels = np.arange(4000) // 5, rng.integers(0, 2, 800)
    X = rng.normal(size=(800, 6))[subject] + 0.2 * rng.normal(size=(4000, 6))
    y = (np.sort(labels) if in_order else labels)[subject]
    X_train, X_test, _, y_test = hold_out(X, y)
    assert np.isin(subject[X_test.index], subject[X_train.index]).mean() < 0.1
    assert 0.35 < y_test.mean() < 0.65


def test_subjects_with_a_number_each_are_not_split_at_random(rng):
    subject = np.arange(400) // 10
    X = rng.normal(size=(40, 6))[subject] + 0.1 * rng.normal(size=(400, 6))
    assert "resemble" in choose_split(X, rng.normal(size=40)[subject]).description


def test_columns_that_go_with_the_sorted_one_are_no_resemblance():
    table = load_table("wbcd")
    order = np.argsort(table.X.iloc[:, 0])
    assert choose_split(table.X.iloc[order], table.y.iloc[order]).description == "random rows"


def test_a_time_column_is_found_and_a_duration_or_birthday_is_not(rng):
    days, y = rng.permutation(100), rng.normal(size=100)
    dates = pd.Timestamp("2020") + pd.to_timedelta(days, "D")
    times = {"when": dates, "sold": dates.astype(str), "timestamp": 1.7e9 + days}
    times["date"] = 45_000 + days
    for name, column in times.items():
        assert sorted(days[hold_out(pd.DataFrame({name: column}), y)[1].index]) == [*range(75, 100)]
    assert "by 'year'" in choose_split(pd.DataFrame({"year": range(100)}), y).description
    others = {"patient_dob": dates, "time": days / 7, "year": days, "T": range(100)}
    others |= {"lifetime_revenue": 1e9 + days, "cook_time": range(100)}
    for name, column in others.items():
        assert choose_split(pd.DataFrame({name: column}), y).description == "random rows"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"groups": [1, 2] * 5}, "number of groups must be at least 3"),
        ({"groups": [None, *range(9)]}, r"1 row\(s\) have no group"),
        ({"order": [*"abcdefghij"]}, "needs numbers or dates"),
        ({"order": range(9)}, "9 times do not go with 10 rows"),
        ({"order": range(10), "shuffle": True}, "choose one"),
    ],
)
def test_what_cannot_part_the_rows_is_refused(options, cause, rng):
    with pytest.raises(InputError, match=cause):
        choose_split(rng.normal(size=(10, 2)), np.arange(10) % 2, **options)

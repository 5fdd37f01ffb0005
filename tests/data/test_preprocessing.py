import datetime

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from deap_geaf.data.columns.dates import Date
from deap_geaf.data.encoding import DAY, WEEK, YEAR
from deap_geaf.data.preprocessing import Preprocessor
from deap_geaf.errors import InputError
from tests.data.models import trained

STAMPS = pd.Series(pd.date_range("2021-03-13 05:30", periods=400, freq="31h"))


def inputs(column):
    frame = pd.DataFrame({"a": column})
    return Preprocessor.fit(frame).transform(frame)


def test_without_outliers_the_scale_is_scikit_learn_s():
    X = np.random.default_rng(0).normal(5, 3, (200, 4))
    X[::9, 1] = np.nan
    scaler, own = StandardScaler().fit(SimpleImputer().fit_transform(X)), Preprocessor.fit(X)
    np.testing.assert_allclose([own.mean, own.scale], [scaler.mean_, scaler.scale_])


@pytest.mark.parametrize("outliers", [[99999] * 2, [-999] * 30, 10.0 ** np.arange(3, 13), [1e300]])
def test_outliers_do_not_erase_a_column(outliers):
    x = np.random.default_rng(0).normal(size=(400, 1))
    y, dirty = x[:, 0] > 0, x[:200].copy()
    dirty[: len(outliers), 0] = outliers
    assert trained(dirty, y[:200]).assess(x[200:], y[200:])["accuracy"] > 0.95


def test_outliers_do_not_erase_a_column_of_few_values():
    for few in ([0, 1], [-1, 0, 1]):
        column = inputs([99999, -88888, *np.resize(few, 198)])
        assert np.ptp(column[2:]) > 1.5


def test_a_large_part_of_a_column_is_no_outliers():
    for far in ([50, 100, 150] * 30, [90, 180] * 10):
        column = inputs([*np.linspace(0, 9, 100), *far])
        assert np.ptp(column[100:]) > 0.5


def test_rare_values_and_small_units_are_no_outliers():
    for column in ([0] * 197 + [1] * 3, [0] * 190 + [*range(50, 60)], np.arange(200) * 1e-200):
        assert np.ptp(inputs(column)) > 2


@pytest.mark.parametrize(
    "convert",
    [
        lambda s: s.astype("datetime64[s]"),
        lambda s: s.astype("timestamp[ms][pyarrow]"),
        lambda s: s.astype(object),
        lambda s: s.astype(str),
        lambda s: s.dt.to_period("min"),
        lambda s: s.dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin"),
        lambda s: s.dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin").astype(str),
        lambda s: s.dt.strftime("%m/%d/%Y %I:%M %p"),
        lambda s: s.dt.strftime("%d.%m.%y %H:%M:%S"),
        lambda s: s.dt.strftime("%d-%b-%Y %H:%M +0000"),
    ],
)
def test_dates_of_every_kind_give_the_same_inputs(convert):
    np.testing.assert_array_equal(inputs(convert(STAMPS)), inputs(STAMPS))


@pytest.mark.parametrize(
    ("column", "periods"),
    [
        (STAMPS, [DAY, WEEK, YEAR]),
        (STAMPS.dt.date, [WEEK, YEAR]),
        (STAMPS[:20], [DAY, WEEK]),
        (STAMPS.dt.time, [DAY]),
        (pd.date_range("2020", periods=100, freq="W"), [YEAR]),
    ],
)
def test_a_date_gets_the_cycles_in_which_it_varies(column, periods):
    own = Preprocessor.fit(pd.DataFrame({"a": column}))
    assert (own.types, [period for _, period in own.cycles]) == ([Date()], periods)


def test_cycles_carry_over_to_later_dates():
    X = pd.DataFrame({"when": pd.date_range("2020", periods=1500, freq="7h")})
    for y in (X["when"].dt.day_of_week >= 5, X["when"].dt.hour.between(8, 17)):
        assert trained(X[:1200], y[:1200]).assess(X[1200:], y[1200:])["accuracy"] > 0.95


def test_durations_are_seconds():
    seconds = np.arange(30.0)
    for column in (pd.to_timedelta(seconds, "s"), [datetime.timedelta(0, s) for s in seconds]):
        np.testing.assert_array_equal(inputs(pd.Series(column, dtype=object)), inputs(seconds))
        np.testing.assert_array_equal(inputs(column), inputs(seconds))
    written = pd.to_timedelta(5000 * seconds - 9000, "s").astype(str)
    np.testing.assert_allclose(inputs(written), inputs(seconds), atol=1e-6)


def test_short_years_quarters_and_sas_dates():
    cells = {"03/14/50": "1950-03-14", "14JAN2010": "2010-01-14", "2000Q3": "2000-07-01"}
    assert [*map(Date().read, cells)] == [pd.Timestamp(day).timestamp() for day in cells.values()]


@pytest.mark.parametrize("empty", [None, np.nan, pd.NA, pd.NaT])
def test_an_empty_column_has_no_say(empty):
    X = pd.DataFrame({"a": [1.0, 2, 3, 4], "b": empty})
    own = Preprocessor.fit(X)
    assert own.n_inputs == 1
    np.testing.assert_array_equal(own.transform(X.assign(b=[9, "x", 1e9, 0])), own.transform(X))


def test_a_frame_s_slip_is_named_as_a_file_s_is():
    column = [*map(str, np.arange(40) / 4), "3.O"]
    with pytest.raises(InputError, match=r"row 40, column 'a': '3\.O' is not a number"):
        inputs(column)
    with pytest.raises(InputError, match=r"row 1, column 'a'.*infinite"):
        inputs([1, np.inf])
    assert inputs(pd.Categorical(column)).shape == (41, 41)

"""Random tables in random dialects, and as DataFrames, against the same tables when clean."""

import csv
import io
import random
import re
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_geaf.errors import InputError
from tests.data.models import predicted, trained, trained_on_file

SEEDS = range(60)
WORDS = ["Average", "New York, NY", "Köln", "O'Hare", '12" pipe', "#2", "a; b", "Aa", "aa", "none"]
NAMES = ["größe", "unit price", "NO", "rate (%)", "kind", "shade", "tilt", "sold"]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y/%m/%d", "%B %d, %Y"]
# What a file that is sound but unclear may be refused with.
UNCLEAR = r"line \d+.*pass --(decimal|day-first|header)|--delimiter"


def random_column(rng, rows):
    digits, size, levels = rng.randint(1, 4), 10 ** rng.randint(0, 5), rng.sample(WORDS, 3)
    start, minutes = datetime(2019, 1, 1), rng.choice([1, 1440])
    draw = rng.choice(
        [
            lambda: round(rng.gauss(0, size), digits),
            lambda: round(rng.gauss(0, size), digits),
            lambda: rng.randrange(2 + size),
            lambda: rng.choice(levels),
            lambda: rng.random() < 0.5,
            lambda: start + timedelta(minutes=minutes * rng.randrange(10**6 // minutes)),
        ]
    )
    gaps = rng.choice([0, 0, 0.15])
    return [None if rng.random() < gaps else draw() for _ in range(rows)]


def random_table(rng):
    rows = rng.randint(30, 70)
    columns = {name: random_column(rng, rows) for name in rng.sample(NAMES, rng.randint(1, 5))}
    labels = rng.choice([["yes", "no"], ["a", "A", "b"], [0, 1], None])
    target = [rng.choice(labels) if labels else round(rng.gauss(0, 9), 2) for _ in range(rows)]
    return columns, target


class Dialect:
    def __init__(self, rng):
        self.delimiter = rng.choice(",,;\t| ")
        self.decimal = rng.choice(".,") if self.delimiter in ";\t" else rng.choice("...,")
        self.thousands, self.header = rng.random() < 0.25, rng.random() < 0.7
        self.missing = rng.choice(["?", "NA", "N/A"] + ["", ""] * (self.delimiter != " "))
        self.date, self.truths = rng.choice(DATES), rng.choice([str.upper, str.title])
        self.quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        self.padding = " " * (rng.random() < 0.2)
        self.newline = rng.choice(["\n", "\n", "\r\n", "\r"])
        self.encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"])
        self.title = rng.choice(
            ["", "", "Survey\n\n", "# written by the bench program in May of 2020\n"]
        )

    def cell(self, value):
        if value is None or isinstance(value, str):
            return value or self.missing
        if isinstance(value, bool):
            return self.truths(str(value))
        if isinstance(value, datetime):
            return value.strftime(self.date + " %H:%M" * bool(value.hour or value.minute))
        text = f"{value:,}" if self.thousands else str(value)
        return text.translate(str.maketrans(".,", ",.")) if self.decimal == "," else text

    def write(self, path, rows, title=""):
        def quoted(cell):
            out = io.StringIO()
            csv.writer(out, delimiter=self.delimiter, quoting=self.quoting).writerow([cell, "x"])
            return out.getvalue().rpartition(self.delimiter)[0]

        between = self.delimiter + self.padding
        lines = (between.join(quoted(self.cell(value)) for value in row) or '""' for row in rows)
        text = title + "".join(f"{line}\n" for line in lines)
        Path(path).write_text(text, encoding=self.encoding, newline=self.newline)
        return path


def clean_frame(columns):
    return pd.DataFrame(columns).infer_objects()


def assert_same(model, clean):
    assert model.target == clean.target
    for own, expected in zip(model.members[0].weights, clean.members[0].weights, strict=True):
        np.testing.assert_array_equal(own, expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_file_gives_the_clean_model_and_any_slice_the_same_lines(seed):
    rng = random.Random(seed)
    (columns, target), dialect = random_table(rng), Dialect(rng)
    rows, names = [*zip(*columns.values(), target, strict=True)], [*columns, "label"]
    dialect.write("t.csv", [names] * dialect.header + rows, dialect.title)
    try:
        model = trained_on_file("t.csv")
    except InputError as error:
        cause = str(error)
    else:
        cause = None
    if cause:  # the option that it names must settle it
        assert re.search(UNCLEAR, cause)
        hints = {"header": dialect.header, "decimal": dialect.decimal}
        hints["delimiter"] = dialect.delimiter
        model = trained_on_file("t.csv", day_first=dialect.date.startswith("%d"), **hints)
    clean = trained(clean_frame(columns), target)
    assert_same(model, clean)

    whole = predicted("t.csv", probabilities=True)
    said = [line.split(",")[0] for line in whole]
    expected = clean.predict(clean_frame(columns))
    assert (np.array(said).astype(expected.dtype) == expected).all()
    # To a model of unnamed text, a header looks like a row of new categories. It asks.
    can_be_named = dialect.header or bool(model.preprocessor.numeric)
    for _ in range(8):
        start, count = rng.randrange(len(rows) - 5), rng.randint(1, 5)
        width, header = len(names) - rng.randint(0, 1), can_be_named and rng.random() < 0.5
        part = [row[:width] for row in [names] * header + rows[start : start + count]]
        lines = predicted(dialect.write("part.csv", part), probabilities=True)
        assert lines == whole[start : start + count]


@pytest.mark.parametrize("seed", SEEDS[:30])
def test_a_frame_in_any_dtypes_gives_the_clean_model(seed):
    rng = random.Random(seed)
    columns, target = random_table(rng)
    clean = clean_frame(columns)

    def retyped(name):
        column, cells = clean[name], columns[name]
        kind = type(next(cell for cell in cells if cell is not None))
        ways = [column, pd.Series(cells, dtype=object), column.convert_dtypes()]
        ways.append(column.convert_dtypes(dtype_backend="pyarrow"))
        if kind is str:
            return rng.choice([*ways, column.astype("category")])
        ways.append(pd.Series(["?" if cell is None else str(cell) for cell in cells]))
        ways.append(pd.Series(["?" if cell is None else cell for cell in cells], dtype=object))
        convert = {float: lambda v: Decimal(str(v)), int: np.int32, bool: np.bool_}
        convert[datetime] = np.datetime64
        ways.append(pd.Series([v if v is None else convert[kind](v) for v in cells], dtype=object))
        return rng.choice(ways)

    frame = pd.DataFrame({name: retyped(name) for name in columns})
    model, reference = trained(frame, target), trained(clean, target)
    assert_same(model, reference)
    other = pd.DataFrame({name: retyped(name) for name in columns})
    np.testing.assert_array_equal(model.outputs(other), reference.outputs(clean))

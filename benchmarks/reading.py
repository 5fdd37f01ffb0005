"""Reading tables: the time beside pandas, and which library finds the dialect of messy files."""

import csv
import re
import tempfile
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from common import best_seconds, print_machine, print_table

from deap_geaf.data import read_table
from deap_geaf.data.files.delimited import find_dialect

rng = np.random.default_rng(0)


def numbers(rows, columns):
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("c")


def mixed(rows, columns):
    """A fifth each of text, of whole numbers and of numbers with gaps; and one date."""
    frame = dict(numbers(rows, columns).round(3).items())
    for i in range(0, columns, 5):
        frame[f"c{i}"] = rng.choice(["north", "south", "New York"], rows)
        frame[f"c{i + 1}"] = rng.integers(0, 500, rows)
        frame[f"c{i + 2}"] = frame[f"c{i + 2}"].mask(rng.random(rows) < 0.1)
    return pd.DataFrame(frame | {"c3": pd.date_range("2020", periods=rows, freq="min")})


def timings(path):
    kinds = {
        "17 digits": (numbers, {}, {}),
        "3 decimals": (numbers, {}, {"float_format": "%.3f"}),
        "mixed": (mixed, {}, {"na_rep": "NA"}),
        "mixed, decimal commas": (mixed, {"sep": ";", "decimal": ","}, {}),
    }
    for shape, kind in product([(1_000_000, 20), (200, 5_000)], kinds):
        make, dialect, style = kinds[kind]
        make(*shape).to_csv(path, index=False, **dialect, **style)
        theirs = best_seconds(partial(pd.read_csv, path, **dialect), 3)
        ours = best_seconds(partial(read_table, path), 3)
        seconds = (f"{value:.2f}" for value in (theirs, ours, 2 * theirs + 1))
        yield f"{shape[0]:,} × {shape[1]:,}", kind, *seconds


def messy_files():
    """Each with its delimiter."""
    words = mixed(60, 5).assign(c0=rng.choice(["Rome, NY", "O'Hare", '12" pipe', "a; b"], 60))
    dialects = [",.", ";.", ";,", "\t.", "\t,", "|.", " ."]
    tables = [numbers(60, 2).round(2), numbers(60, 12), mixed(60, 10), words]
    for table, (sep, decimal), header, rows in product(tables, dialects, (True, False), (3, 60)):
        options = {"sep": sep, "decimal": decimal, "header": header, "na_rep": "?"}
        write = partial(table.head(rows).to_csv, index=False, **options)
        titled, noted = f"Survey, May 2020\n\n{write()}", f"{write()}\nSource: the town hall\n"
        for text in (write(), titled, noted, write().replace(sep, f"{sep} "), write(quoting=1)):
            # Our reader takes the padding away before it asks, so each library gets that help.
            yield re.sub(" *([,;\t| ]) *", r"\1", text), sep


def dialects(path):
    ask_duckdb = "select Delimiter from sniff_csv(?, ignore_errors = true)"
    finders = {
        "CleverCSV": lambda text: find_dialect(text.encode(), None)[0],
        "DuckDB": lambda _: duckdb.execute(ask_duckdb, [str(path)]).fetchone()[0],
        "pandas, through `csv.Sniffer`": lambda text: csv.Sniffer().sniff(text, ",;\t| ").delimiter,
    }
    files = list(messy_files())
    for name, find in finders.items():
        right = 0
        for text, delimiter in files:
            path.write_text(text)
            with suppress(csv.Error, duckdb.Error, ValueError):
                right += find(text) == delimiter
        yield name, f"{right} of {len(files)}"


if __name__ == "__main__":
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        print_table(("Library", "Delimiter right"), dialects(Path(folder, "t.csv")))
        header = ("Shape", "Cells", "`read_csv`, s", "Ours, s", "Target, s")
        print_table(header, timings(Path(folder, "t.csv")))

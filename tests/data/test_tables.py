from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_geaf.data import read_inputs, read_table
from deap_geaf.errors import InputError

FRAME = pd.DataFrame(
    {
        "größe": [1.5, 2.25, np.nan, -4.75] * 3,
        "income": [1200.5, 30.0, 45000.25, 7.0] * 3,
        "city": ["New York", "Köln", "New York", "Oslo"] * 3,
        "label": ["yes", "no", "no", "yes"] * 3,
    }
)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
TEXTS = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "no final newline": CLEAN.strip(),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "spaces": FRAME.to_csv(index=False, sep=" ", na_rep="?"),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "padded": CLEAN.replace(",", " , "),
    "title and footnote": f"Survey of 2020\n\n{CLEAN}\nSource: the town hall\n",
    "totals": f"{CLEAN}Total,138713.25,,\nMean:,11559.44,,no\n",
    "empty rows": CLEAN.replace("yes\n", "yes\n,,,\n\n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "missing marks": FRAME.to_csv(index=False, na_rep="N/A"),
    "thousands": CLEAN.replace("45000.25", '"45,000.25"'),
    "a stray label": CLEAN.replace(",yes", ", YES ", 1),
    "an index": FRAME.to_csv(),
    "an ID and a constant": FRAME.assign(ID=range(40, 52), year=2020)[
        ["ID", "year", *FRAME]
    ].to_csv(index=False),
}


def assert_clean(table):
    pd.testing.assert_frame_equal(table.X.assign(label=table.y), FRAME)


@pytest.mark.parametrize("name", TEXTS)
def test_a_file_as_people_save_it_equals_the_clean_one(name):
    Path("t.csv").write_text(TEXTS[name], encoding="utf-8", newline="")
    assert_clean(read_table("t.csv"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    Path("t.csv").write_text(CLEAN, encoding=encoding)
    assert_clean(read_table("t.csv"))


def test_workbooks_and_parquet():
    FRAME.to_excel("t.xlsx", index=False, startrow=2, startcol=1)
    FRAME.to_parquet("t.parquet")
    assert_clean(read_table("t.xlsx"))
    assert_clean(read_table("t.parquet"))


def test_a_file_without_a_header_keeps_its_first_row_and_predicts_by_position():
    FRAME.to_csv("t.csv", index=False, header=False)
    table = read_table("t.csv", "3")
    assert (table.n_rows, table.y[0], table.X.iloc[0, 0]) == (12, "New York", 1.5)
    inputs = read_inputs("t.csv", [*table.X], ["column_4"], table.schema)
    pd.testing.assert_frame_equal(inputs, table.X)


def test_what_was_left_out_is_said():
    Path("t.csv").write_text(TEXTS["an ID and a constant"].replace(",no", ",?", 1), "utf-8")
    assert read_table("t.csv").notes == [
        "left out 1 row(s) without a target",
        "dropped 'ID' (an identifier)",
        "dropped 'year' (constant)",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,a,b\n1,2,3\n4,5,6\n", "two columns are named 'a'"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3 has 2 cells"),
        ("a;b\n1,234;x\n2,345;y\n", "decimal or thousands"),
        ("a,b\n" + "".join(f"{n}.5,1\n" for n in range(30)) + "3.O,0\n", "line 32.*not a number"),
        ("a,b\n1,0\ninf,1\n", "line 3.*infinite"),
    ],
)
def test_what_is_broken_or_ambiguous_is_named(text, cause):
    Path("t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_table("t.csv")

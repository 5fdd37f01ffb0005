import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from deap_geaf.data import read_inputs, read_table
from deap_geaf.errors import InputError
from tests.data.models import frame_of, write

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
    "commas on some rows": CLEAN.replace("no\n", "no,,\n", 2),
    "comments": f"# by hand\n# at 9, 10, 11, 12\n{CLEAN.replace('no', 'no@', 1)}".replace(
        "@", "\n# ok"
    ),
    "joined files": CLEAN.replace("yes\n1.5", f"yes\n{CLEAN.split()[0]}\n1.5", 1),
    "aligned columns": FRAME.to_csv(index=False, sep=" ", na_rep="?").replace(" 4", " \t  4"),
    "a full stop": CLEAN.replace("Oslo", "Oslo.", 1),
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
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3 has 2 cells"),
        ("a;b\n1,234;x\n2,345;y\n", "decimal or thousands"),
        ("a,b\n" + "".join(f"{n}.5,1\n" for n in range(30)) + "3.O,0\n", "line 32.*not a number"),
        ("a,b\n1,0\ninf,1\n", "line 3.*infinite"),
        ('a,b\n"x\ny",0\n\nz,1\nz\nz,0\n', "line 6 has 1 cells"),
        ("a,b,c\n1,2,3,4\n5,6,7,8\n", "line 1 has 3 cells"),
        ("a,b\n950,x\n1.200,y\n45.000,x\n", "line 3.*'1.200'.*--decimal"),
        ("a,b,c\n950,0.5,x\n1.200,0.25,y\n", "line 3.*'1.200'.*--decimal"),
        ("a,b\n" + "950,x\n" * 2000 + "1.200,y\n", "line 2002.*--decimal"),
        ("a;b\n1,5;x\n2.5;y\n1,250;x\n", "line 4.*--decimal"),
        ("a,b\n5%,x\n7,y\n", "line 3.*no % sign"),
        ("a,b\n01/02/2024,x\n03/04/2024,y\n", "line 2.*--day-first"),
        ("a,b\n31/01/2024,x\n01/31/2024,y\n", "line 3.*not a date"),
        ("a,b\n2024-01-31 10:00Z,x\n2024-01-31 11:00,y\n", "line 3.*no time zone"),
        ("a,b\n" + "1,Europe\n2,NA\n3,Asia\n" * 4, "line 3.*--na class"),
        ("a,b\n" + "".join(f"{n % 3},w{n}\n" for n in range(20)), "different text"),
    ],
    ids=lambda text: text[:40],
)
def test_what_is_broken_or_ambiguous_is_named(text, cause):
    Path("t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_table("t.csv")


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_compressed_files(suffix):
    FRAME.to_csv(f"t.csv.{suffix}", index=False)
    assert_clean(read_table(f"t.csv.{suffix}"))
    Path(f"cut.csv.{suffix}").write_bytes(Path(f"t.csv.{suffix}").read_bytes()[:-30])
    with pytest.raises(InputError, match="cannot unpack"):
        read_table(f"cut.csv.{suffix}")


def test_an_archive_of_two_tables_is_refused():
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr("a.csv", CLEAN)
        archive.writestr("b.csv", CLEAN)
    with pytest.raises(InputError, match="holds 2 files"):
        read_table("t.zip")


def test_arff_with_its_quotes_codes_and_dates():
    text = """% Seeds, measured in May
@RELATION seeds
@attribute 'dry mass' REAL
@attribute town {Köln, 'New York', 'O\\'Hare'}
@attribute grade{1,2}
@attribute day date yyyy-MM-dd
@attribute kind {flat,Flat}

@DATA
1.542, Köln, 1, 2024-01-31, flat
% a remark, with, four, more, commas
?, 'New York', 2, "2024-02-01", Flat
3.5, 'O\\'Hare', ?, ?, flat % checked
"""
    expected = pd.DataFrame(
        {
            "dry mass": [1.542, np.nan, 3.5],
            "town": ["Köln", "New York", "O'Hare"],
            "grade": ["1", "2", np.nan],
            "day": pd.to_datetime(["2024-01-31", "2024-02-01", None]).as_unit("us"),
            "kind": ["flat", "Flat", "flat"],
        }
    )
    pd.testing.assert_frame_equal(frame_of(read_table(write(text, "t.arff"))), expected)
    with pytest.raises(InputError, match="line 14 has 2 cells"):
        read_table(write(f"{text}1, 2\n", "t.arff"))


@pytest.mark.parametrize("closing", ['12" pipe', 'pipe 12"', "pipe"])
@pytest.mark.parametrize("layout", ["{0},{1},{2}", "{0},{2},{1}"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_stray_quote_takes_no_rows(layout, closing, end):
    words = ["small"] * 20 + ['"big'] + ["small"] * 79 + [closing] + ["small"] * 19
    write("".join(layout.format(n / 4, word, n % 2) + end for n, word in enumerate(words)))
    with pytest.raises(InputError, match=r"line 21.*--no-quotes"):
        read_table("t.csv")
    assert read_table("t.csv", quotes=False).n_rows == 120


def test_a_cell_of_two_lines_is_one_cell():
    table = read_table(write(CLEAN.replace("New York", '"New\nYork"')))
    assert_clean(table)


def test_the_decimal_mark_settles_thousands():
    write("a,b\n950,x\n1.200,y\n45.000,x\n")
    assert read_table("t.csv", decimal=",").X["a"].tolist() == [950, 1200, 45000]
    assert read_table("t.csv", decimal=".").X["a"].tolist() == [950, 1.2, 45]
    write("a;b;c\n950;0,5;x\n1.200;0,25;y\n")
    assert read_table("t.csv").X["a"].tolist() == [950, 1200]


def test_a_workbook_s_numbers_errors_percentages_and_hidden_sheets():
    book = openpyxl.Workbook()
    book.active.append(["scratch", "notes"])
    book.active.sheet_state = "hidden"
    sheet = book.create_sheet()
    rows = [[1.542, 0.05, 1], ["#DIV/0!", 1.5, 0], ["#N/A", 0.01234, 1], ["1,250", 0.07, 0]]
    for row in [["a", "share", "y"], *rows]:
        sheet.append(row)
        sheet.cell(sheet.max_row, 2).number_format = "0%"
    book.active = sheet
    book.save("t.xlsx")
    X = read_table("t.xlsx", decimal=",").X
    np.testing.assert_equal(X["a"].to_numpy(), [1.542, np.nan, np.nan, 1.25])
    assert X["share"].tolist() == pytest.approx([0.05, 1.5, 0.01234, 0.07])


def test_parquet_s_named_index_bytes_and_lists():
    frame = FRAME.assign(blob=[b"\xff\x00", b"ab"] * 6, tags=[[1, 2], [3]] * 6)
    frame.set_index("city").to_parquet("t.parquet")
    table = read_table("t.parquet", "label")
    assert table.X["city"].tolist() == FRAME["city"].tolist()
    assert table.X[["blob", "tags"]].nunique().tolist() == [2, 2]


def test_repeated_names_and_numpy_s_header():
    assert [*read_table(write("a,a,a.1,b\n1,2,3,4\n5,6,7,8\n")).X] == ["a", "a.2", "a.1"]
    for delimiter in " ,":
        names = delimiter.join(["x0", "x1", "y"])
        np.savetxt(
            "t.txt", np.arange(9.5, 21).reshape(4, 3), "%g", delimiter, header=f"May\n{names}"
        )
        assert [*read_table("t.txt", "y").X] == ["x0", "x1"]


def test_every_line_is_used_or_counted():
    body = CLEAN.replace("no\n", "no\n,,,\n", 7).replace(",yes", ",", 1)
    table = read_table(write(f"Survey\n{body}{CLEAN}Total,1,,\nSource: us\n"))
    assert (table.n_rows, len(table.X)) == (24, 23)
    assert table.notes == [
        "skipped 3 line(s) that are no part of the table: 1, 34, 35",
        "skipped 1 repeated header(s): 21",
        "skipped 6 empty row(s): 5, 7, 11, 13, 17, ...",
        "left out 1 row(s) without a target",
    ]


def inputs_of(**columns):
    pd.DataFrame(columns).to_csv("t.csv", index=False)
    return [*read_table("t.csv").X]


def test_identifiers_are_told_from_inputs():
    rng, count = np.random.default_rng(0), np.arange(40)
    noise, mixed, in_order = rng.normal(size=40), count % 2, count // 20
    assert inputs_of(NO=noise, grid_id=noise**2, y=mixed) == ["NO", "grid_id"]
    assert inputs_of(n=count, y=noise) == ["n"]
    assert inputs_of(a=noise, dose=count + 5, year=count + 1950, y=mixed) == ["a", "dose", "year"]
    assert inputs_of(a=noise, reynolds_number=1000 * count, y=mixed) == ["a", "reynolds_number"]
    assert inputs_of(a=noise, customer_number=1001 + count, y=in_order) == ["a"]
    assert inputs_of(a=noise, parcel=1001 + 2 * count, y=in_order) == ["a"]
    assert inputs_of(**{"": count**2}, a=noise, y=mixed) == ["a"]
    assert inputs_of(age=count, a=noise, y=count + noise) == ["age", "a"]
    assert inputs_of(a=noise, dose=count + 20, y=count**2) == ["a", "dose"]
    assert inputs_of(a=noise, OrderNo=rng.permutation(3 * count), y=mixed) == ["a"]


def test_dropping_the_last_column_moves_the_target():
    table = read_table(write(CLEAN), drop=["label"])
    assert (table.y.name, [*table.X]) == ("city", ["größe", "income"])
    with pytest.raises(InputError, match="'label' cannot be dropped"):
        read_table("t.csv", "label", drop=["4"])


def as_read(values, role):
    rows = [f"{n / 8},{value}" for n, value in enumerate(values * 3)]
    table = read_table(write("\n".join(["x,v", *rows])), "v" if role == "target" else "x")
    return frame_of(table)["v"].tolist()[: len(values)], table.notes


@pytest.mark.parametrize("role", ["input", "target"])
@pytest.mark.parametrize(
    "values",
    [
        ["AA", "Aa", "aa"],
        ["mW", "MW"],
        ["mPa", "MPa"],
        ["a", "A"],
        ["AABB", "AaBb", "aabb"],
        ["RRYY", "rryy"],
        ["mbar", "Mbar"],
        ["3.1", "3.10", "3.9"],
        ["00501", "10001"],
        ["EU", "NA", "APAC"],
    ],
)
def test_different_values_stay_apart(values, role):
    assert as_read(values, role) == (values, [])


def test_labels_that_are_equal_as_numbers_stay_apart():
    assert as_read(["1.1", "1.10", "1.2"], "target")[0] == ["1.1", "1.10", "1.2"]
    assert as_read(["1", "1.0", "0"], "target")[0] == [1, 1, 0]
    assert read_table(write("x,v\n1,1.1\n2,1.10\n"), task="regression").y.tolist() == [1.1, 1.1]


@pytest.mark.parametrize("role", ["input", "target"])
def test_a_word_s_spellings_are_one_value_with_a_note(role):
    values, notes = as_read(["yes", "Yes", "YES", "yes", "no", "NO", "no"], role)
    assert values == ["yes"] * 4 + ["no"] * 3
    assert notes == ["in 'v', read 'NO' as 'no', 'YES' as 'yes', 'Yes' as 'yes'"]


def test_na_is_a_class_or_missing_as_the_user_says():
    write("a,b\n" + "1,Europe\n2,NA\n3,Asia\n" * 4)
    assert {*read_table("t.csv", na="class").y} == {"Europe", "NA", "Asia"}
    assert {*read_table("t.csv", na="missing").y} == {"Europe", "Asia"}
    assert {*read_table(write("a,b\n3,NA\n" + "1,LOW\n2,HIGH\n" * 9)).y} == {"LOW", "HIGH"}


@pytest.mark.parametrize(
    ("first", "header"),
    [
        ("0,1,target", True),
        ("400.5,401.0,class", True),
        ("2019,2020,class", True),
        ("1,5,rare", False),
        ("?,NA,u", False),
    ],
)
def test_numbers_in_the_first_row_may_be_names(first, header):
    assert read_table(write(f"{first}\n" + "0.5,7.25,u\n2.5,1.5,v\n" * 5)).schema.header == header


def test_r_s_row_numbers_without_a_name():
    rows = "".join(f'"{n}" {n % 5 / 2} {n % 2}\n' for n in range(1, 20))
    table = read_table(write(f'"a" "b"\n{rows}'))
    assert ([*table.X], table.y.name) == (["a"], "b")


@pytest.mark.parametrize("dialect", [",.", ";,", "\t,"])
def test_a_wide_table_whose_names_have_spaces_and_commas(dialect):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 1500)).round(4))
    frame = frame.add_prefix("band at ").add_suffix(" nm" if dialect[0] == "," else " nm, raw")
    frame.to_csv("t.csv", index=False, sep=dialect[0], decimal=dialect[1])
    pd.testing.assert_frame_equal(frame_of(read_table("t.csv")), frame)

"""A file to predict for is read by what the model stored, with a line of output for each row."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from deap_geaf.data import read_like, read_table
from deap_geaf.errors import InputError
from tests.data.models import predicted, trained, trained_on_file, write

NAMES = ["quality", "rooms", "area", "age"]
HEADER = ",".join(NAMES) + "\n"


@pytest.fixture
def houses():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"quality": rng.choice(["Good", "Average", "#2"], 90)})
    frame[NAMES[1:]] = rng.uniform(1, (6, 200, 40), (90, 3)).round(2)
    return frame.assign(price=frame["area"] + 30 * (frame["quality"] == "Good") + frame["rooms"])


def numbers(text, **hints):
    return [float(line) for line in predicted(write(text, "new.csv"), **hints)]


@pytest.mark.parametrize("header", [HEADER, ""])
@pytest.mark.parametrize(
    "rows",
    [
        ["Good,3,100,10", "Average,4,120,5"],
        ["Average,4,120,5"],
        ["Good,3,100,10", "Good,,,"],
        ["Good,,,", "Good,3,100,10"],
        ["#2,3,100,10", "Good,3,100,10", "#2,1,50,2"],
        ["Good,3,100,10", ",,,", "Average,4,120,5", ",,,"],
        ["Good,,100,10"],
        ["Unheard of,3,100,10"],
    ],
)
def test_every_row_is_answered(houses, header, rows):
    houses.to_csv("t.csv", index=False)
    model = trained_on_file("t.csv")
    expected = model.predict([row.split(",") for row in rows]).tolist()
    assert numbers(header + "\n".join(rows)) == expected
    assert numbers(header.replace("\n", ",price\n") + ",270.5\n".join([*rows, ""])) == expected


@pytest.mark.parametrize("count", [1, 2, 3])
def test_rows_of_text_without_a_header_are_no_header(count):
    rows = ["red,round,yes", "green,flat,no", "red,flat,no"]
    trained_on_file(write("\n".join(rows * 10)))
    new = "\n".join(row.rpartition(",")[0] for row in rows[:count])
    assert predicted(write(new, "new.csv")) == ["yes", "no", "no"][:count]
    with pytest.raises(InputError, match=r"line 1.*--header"):
        predicted(write(f"colour,shape\n{new}", "new.csv"))
    assert len(predicted("new.csv", header=True)) == count


def test_the_number_format_is_the_training_file_s_unless_the_cells_show_another(houses):
    houses.to_csv("t.csv", index=False, sep=";", decimal=",")
    model = trained_on_file("t.csv")
    small, large = (model.predict([["Good", 3, area, 10]]).tolist() for area in (1.25, 1250))
    assert numbers('Good,3,"1,250",10') == numbers("Good;3;1,250;10") == small
    assert model.predict([["Good", 3, "1,250", 10]]).tolist() == small
    assert numbers('Good,3.0,"1,250",10') == numbers("Good;3;1.250;10", decimal=",") == large
    with pytest.raises(InputError, match=r"line 1.*'1.250'.*--decimal"):
        numbers("Good;3;1.250;10")


def test_a_percentage_has_one_meaning(houses):
    book = openpyxl.Workbook()
    for row in [["share", "y"], *((n / 100, n) for n in range(1, 150, 3))]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 1).number_format = "0.0%"
    book.save("t.xlsx")
    model = trained_on_file("t.xlsx")
    assert numbers("share\n5%\n120%\n") == model.predict([[0.05], [1.2]]).tolist()
    with pytest.raises(InputError, match="no % sign"):
        numbers("share\n5\n")
    houses.to_csv("t.csv", index=False)
    trained_on_file("t.csv")
    with pytest.raises(InputError, match="is a percentage"):
        numbers("Good,3,100,5%")


def test_the_order_of_day_and_month_is_the_training_file_s():
    days = pd.date_range("2024-01-01", periods=90)
    pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "y": range(90)}).to_csv("t.csv", index=False)
    model = trained_on_file("t.csv")
    assert numbers("01/02/2024") == model.predict(pd.DataFrame({"day": days[31:32]})).tolist()
    with pytest.raises(InputError, match="not a date like"):
        numbers("02/13/2024")


@pytest.mark.parametrize(
    "labels", [["00501", "501"], ["1.0", "2.0"], ["+1", "-1"], ["TRUE", "FALSE"], ["0.50", "1.50"]]
)
def test_labels_come_back_as_written(labels):
    trained_on_file(write("x,y\n" + f"0.5,{labels[0]}\n7.5,{labels[1]}\n" * 20))
    assert predicted(write("x\n0.5\n7.5\n", "new.csv")) == labels


def test_a_file_s_spellings_stay_with_the_model_and_a_frame_s_are_never_folded():
    model = trained_on_file(write("word,y\n" + "yes,1\nYES,1\nyes,1\nno,0\n" * 10))
    spelled = pd.DataFrame({"word": ["yes", "YES", " Yes", "other"]})
    assert model.preprocessor.transform(spelled)[:, 1].tolist() == [1, 1, 1, 0]
    model = trained(pd.DataFrame({"word": ["yes", "YES"] * 20}), [0, 1] * 20)
    assert model.preprocessor.transform(spelled).tolist() == [[0, 1], [1, 0], [0, 0], [0, 0]]


def test_pandas_s_reading_of_the_training_file_gives_the_same_answers():
    model = trained_on_file(write("a, zip,pool,y\n" + "1,00501,None,1\n2,10001,big,2.5\n" * 9))
    said = [*map(str, model.predict(pd.read_csv("t.csv")))]
    assert said == predicted("t.csv")


def test_a_header_of_one_cell_is_no_title():
    trained_on_file(write("x,y\n" + "0.5,1\n7.5,0\n" * 10))
    with pytest.raises(InputError, match=r"line 1 has 1 cells.*--delimiter"):
        predicted(write("x\n1,5\n2,5\n", "new.csv"))


def test_a_blank_line_is_a_row_only_where_there_is_one_column():
    trained_on_file(write("x,y\n" + "0.5,1\n7.5,0\n" * 10))
    assert len(predicted(write("x\n0.5\n\n7.5\n", "new.csv"))) == 3
    assert len(predicted(write("x,y\n0.5,1\n\n7.5,0\n\n", "new.csv"))) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{HEADER}Good,3,100,10\nGood,3\n", "line 3 has 2 cells"),
        (f"{HEADER}Good,3,100,10\n#2\n", "line 3 has 1 cells"),
        (f"{HEADER}Good,3,100,10\nTotal,3,100,10\n", "line 3.*totals"),
        (f"{HEADER}Good,three,100,10\n", "line 2, column 'rooms'"),
        ("quality,rooms,size,age\nGood,3,100,10\n", r"needs the column\(s\) 'area'"),
        ("Good,3,100\n", "found 3 columns"),
        (HEADER, "no rows"),
    ],
)
def test_what_cannot_be_answered_is_named(houses, text, cause):
    houses.to_csv("t.csv", index=False)
    trained_on_file("t.csv")
    with pytest.raises(InputError, match=cause):
        numbers(text)


def test_a_test_file_is_read_like_the_training_file():
    table = read_table(write("a;b;y\n" + "1,5;01;Yes\n2,5;02;No\n" * 5))
    test = read_like(table, write("Y;B;A\nYES;01;1,250\n;02;3\nmaybe;02;4\n", "test.csv"))
    assert (test.X["a"].tolist(), test.y.tolist()) == ([1.25, 4], ["Yes", "maybe"])
    assert test.notes == ["left out 1 row(s) without a target"]

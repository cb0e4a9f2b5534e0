"""Rows under the header that are no data never become a class or a level."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore:Left out")
RNG = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "age": RNG.integers(20, 50, 60),
        "mass": RNG.normal(70, 9, 60).round(1),
        "smokes": RNG.choice(["Yes", "No"], 60),
        "grade": RNG.choice(["c", "d"], 60),
        "y": RNG.choice(["ill", "well"], 60),
    }
)
QUESTIONS = ["How old are you?", "Your mass", "Do you smoke?", "Your grade", "Are you well?"]
UNDER = {
    "SurveyMonkey": [["", "Open-Ended Response", "Response", "Response", "Response"]],
    "Qualtrics": [QUESTIONS, [f'{{"ImportId":"QID{i}"}}' for i in range(5)]],
    "questions": [QUESTIONS],
    "units": [["(years)", "kg", "", "", ""]],
    "questions and units": [QUESTIONS, ["", "kg", "", "", ""]],
    "Orange": [["c", "c", "Yes No", "d", "d"], ["", "", "", "", "class"]],
    "types": [["int", "float", "factor", "factor", "factor"]],
}


def saved(*rows, table=CLEAN):
    text = io.StringIO()
    csv.writer(text).writerows([*rows, *table.to_numpy()])
    return text.getvalue()


@pytest.mark.parametrize("rows", UNDER.values(), ids=UNDER)
@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_they_are_left_out_with_a_note(read, rows, name):
    def workbook(path):
        pd.DataFrame([*rows, *CLEAN.to_numpy()], columns=CLEAN.columns).to_excel(path, index=False)

    content = saved(CLEAN.columns, *rows) if name == "t.csv" else workbook
    table = read(content, name, target="y")
    pd.testing.assert_frame_equal(table, CLEAN)
    assert "as part of the header" in table.attrs["notes"][0]


@pytest.mark.parametrize("target", ["y", None])
def test_an_unnamed_column_takes_its_name_from_them(read, target):
    top = ["RespondentID", "Seen", "", "", "Liked", "", "", "", "", "y"]
    under = ["", "Alien", "Brazil", "Casino", "Alien", "Brazil", "Dune", "Elf", "Fargo", "Response"]
    answers = pd.DataFrame(RNG.choice(["Yes", "No"], (60, 10)))
    answers[0] = range(60)
    table = read(saved(top, under, table=answers), target=target)
    assert len(table) == 60
    assert list(table)[:6] == ["Seen", "Brazil (Seen)", "Casino", "Liked", "Brazil (Liked)", "Dune"]


def test_a_doubtful_row_stops_and_the_option_settles_it(read):
    content = saved(
        ["Survey"], ["smokes", "y"], ["Smoker", "Outcome"], table=CLEAN[["smokes", "y"]]
    )
    content = content.replace("Survey", "Survey,")
    with pytest.raises(ValueError, match=r"Row 3 is unlike.*--header-rows 2.*--header-rows 1"):
        read(content, target="y")
    assert set(read(content, target="y", header_rows=2).y) == {"ill", "well"}
    assert set(read(content, target="y", header_rows=1).y) == {"ill", "well", "Outcome"}


@pytest.mark.parametrize(
    "first",
    [
        [31, 70.5, "Rarely", "e", "dead"],
        ["", "", "", "", "ill"],
        ["NA", "?", "Rarely", "c", "ill"],
        ["", 70.5, "Yes", "c", "Response"],
    ],
)
def test_an_odd_first_row_of_data_is_kept(read, first):
    assert read(saved(CLEAN.columns, first), target="y").y[0] == first[-1]


@pytest.mark.parametrize("row", [0, 30])
def test_an_error_about_many_columns_is_short(read, row):
    names = [
        f"Please say, on a scale, how much you agree with this: {'so ' * 40}{j}" for j in range(30)
    ]
    table = pd.DataFrame(RNG.normal(size=(60, 30)), columns=names).astype(object)
    table.iloc[row] = ["I would rather not say, " * 9] * 29 + [1.5]
    with pytest.raises(ValueError, match="would rather") as error:
        read(table.to_csv(index=False))
    assert len(str(error.value)) < 450
    assert ("--header-rows 2" in str(error.value)) == (row == 0)


@pytest.mark.parametrize("options", [{"header_rows": 0}, {"header_rows": 2, "header": False}])
def test_a_senseless_number_of_rows_is_refused(read, options):
    with pytest.raises(ValueError, match="--header-rows"):
        read(saved(CLEAN.columns), **options)

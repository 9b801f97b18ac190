import datetime
import zipfile

import openpyxl
import pandas as pd
import pytest

import briskmetrics as bm
from briskmetrics._io.scan import Role, column_names

ROLES = {"y": Role.LABEL, "s": Role.NUMBER}
TABLE = [["y", "s"], [1, 0.9], [0, 0.1 + 0.7], [1, 0.25]]


@pytest.fixture
def workbook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def workbook(name="a.xlsx", **sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(name)
        return name

    return workbook


@pytest.mark.parametrize("name", ["a.xlsx", "no suffix"])
def test_a_workbook_is_scored(name, workbook):
    report = bm.evaluate(workbook(name, Data=TABLE), ["auc"], y_true="y", y_score="s")
    assert report["auc"] == 0.5


def test_cells_read_as_they_are_shown(workbook, read):
    rows = [
        [],
        [None, "Results, May"],
        [],
        [None, "ID", "day", "y", "s", 2024],
        [None, 123456789012345, datetime.date(2024, 5, 1), True, 1e-7, 'a "b",\nc'],
        [],
        [None, "007", datetime.datetime(2024, 5, 1, 8, 30), "no", "82.5%", 1.5],
    ]
    path = workbook(Data=rows)
    assert column_names(path) == ["ID", "day", "y", "s", "2024"]
    assert read(path, ROLES | {"id": Role.ID, "day": Role.GROUP, "2024": Role.KEY}) == {
        "y": [True, False],
        "s": [1e-7, 0.825],
        "id": ["123456789012345", "007"],
        "day": ["2024-05-01", "2024-05-01 08:30:00"],
        "2024": ['a "b",\nc', "1.5"],
    }


def test_a_merged_cell_counts_for_each_of_its_rows(tmp_path, read):
    frame = pd.DataFrame({"g": ["a", "a", "b"], "n": [1, 2, 1], "s": [0.5, 0.25, 1]})
    frame.set_index(["g", "n"]).to_excel(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx", {"g": Role.GROUP}) == {"g": ["a", "a", "b"]}


def test_the_one_sheet_with_the_columns_is_read(workbook, read):
    path = workbook(Notes=[["y", "the truth"], ["s", "the score"]], Data=TABLE)
    assert read(path, ROLES) == {"y": [1, 0, 1], "s": [0.9, 0.1 + 0.7, 0.25]}


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"A": TABLE, "B": TABLE}, " has these columns in each of the sheets 'A', 'B'"),
        ({"A": [["x"]], "B": [["y", "p"]]}, ", sheet 'B' has no column 's'"),
        ({"A": [["a\nb"], [], *TABLE, [1, "high"]]}, ", sheet 'A', row 7, column 's': 'high' is"),
        ({"A": [*TABLE, [1, "#DIV/0!"]]}, ", sheet 'A', row 5, column 's': the value is missing"),
        ({"A": [*TABLE, ["Total", 2]]}, ", sheet 'A', row 5: .* totals"),
        ({"A": [*TABLE, [10**18 + 1, 1]]}, ", sheet 'A', row 5, column 'y': .* loses digits"),
        ({}, " is empty"),
    ],
)
def test_faults_name_the_sheet_and_row(sheets, message, workbook, read):
    with pytest.raises(ValueError, match=f"^a.xlsx{message}"):
        read(workbook(**sheets), ROLES)


def test_other_archives_are_refused(tmp_path, read):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "y,s\n1,0.5\n")
    with pytest.raises(ValueError, match=r"a.zip cannot be read as a workbook.*unpack"):
        read(tmp_path / "a.zip", ROLES)

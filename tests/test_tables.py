"""Files as people save them give the same table as a clean one."""

import datetime

import numpy as np
import openpyxl
import pytest

from gridbid.errors import InputError
from gridbid.readers.tables import files
from gridbid.readers.tables.numbers import read_numbers
from gridbid.readers.tables.table import read_table
from gridbid.readers.time.series import read_series

FLEET = "name,capacity,cost\nG1,1200,18.5\nG2,50,20\n"


def saved(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode(encoding))
    return path


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize(
    "text",
    [
        FLEET,
        "\ufeff" + FLEET.replace("\n", "\r\n"),
        FLEET.replace("\n", "\r"),
        FLEET.replace(",", "\t"),
        FLEET.replace(",", " | "),
        FLEET.replace(",", "   "),
        FLEET.replace("\n", ",\n,,,\n\n"),
        FLEET.upper(),
        "sep=;\nname;capacity;cost\nG1;1.200;18,5\nG2;50;20\n",
        '"name","capacity","cost"\n"G1","1,200","$18.50"\n"G2","50","$20.00"',
        "Fleet, north; draft\nYear,2024\nSource:,survey,\n\n" + FLEET,
        FLEET + "Total,1250,\n\nSource: survey of 2024\n",
        FLEET.replace("G1", ",MW,EUR/MWh\nG1"),
        FLEET.replace("G1", "-,-,-\nG1"),
        FLEET.replace("G2", "name,capacity,cost\nG2"),
        ",Technical,Economic\n" + FLEET,
    ],
)
def test_saved_forms_of_one_table(tmp_path, text):
    table = read_table(saved(tmp_path, text))
    assert table.cells[table.find("name")].tolist() == ["G1", "G2"]
    assert read_numbers(table, table.find("capacity")).tolist() == [1200, 50]
    assert read_numbers(table, table.find("cost")).tolist() == [18.5, 20]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234", "5,5"], [1234, 5.5]),
        (["1.234", "5.5"], [1.234, 5.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["1.230", "987"], [1230, 987]),
        (["1\xa0234,567", "−2"], [1234.567, -2]),
        (["1'234.5", "(3.5)", "1e3", "９５．５"], [1234.5, -3.5, 1000, 95.5]),
        (["-", "n/a", "", "4"], [np.nan, np.nan, np.nan, 4]),
    ],
)
def test_the_whole_column_settles_the_decimal_mark(tmp_path, cells, expected):
    table = read_table(saved(tmp_path, "name;x\n" + "".join(f"G;{cell}\n" for cell in cells)))
    np.testing.assert_array_equal(read_numbers(table, "x"), expected)


def test_an_unsettled_mark_is_refused(tmp_path):
    table = read_table(saved(tmp_path, "Title\n\nname;x\nG1;1.234\nG2;2.345"))
    with pytest.raises(InputError, match=r"row 4, column 'x'.*--decimal"):
        read_numbers(table, "x")
    assert read_numbers(table, "x", decimal=",").tolist() == [1234, 2345]
    assert read_numbers(table, "x", decimal=".").tolist() == [1.234, 2.345]


def test_a_single_column(tmp_path):
    np.testing.assert_array_equal(
        read_series(saved(tmp_path, "load\nn/a\n1,5\n2,25\n3")).values, [np.nan, 1.5, 2.25, 3]
    )


@pytest.mark.parametrize(
    ("text", "row"),
    [("x\n12o\n1\n2", 2), ("x\n#REF!\n1\n2", 2), ("x\n1\n2\n12o", 4), ("name,x,y\nG1,2OO,1\nG2,1,1\nG3,1,1", 2)],
)
def test_a_mistyped_first_or_last_row_is_no_title_or_footer(tmp_path, text, row):
    with pytest.raises(InputError, match=f"row {row}, column 'x'"):
        read_numbers(read_table(saved(tmp_path, text)), "x")


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_other_encodings_are_named_not_guessed(tmp_path, encoding):
    path = saved(tmp_path, "机组,容量\n甲,1", encoding)
    with pytest.raises(InputError, match=r"--encoding.*gbk, cp1252 or utf-16"):
        read_table(path)
    assert read_table(path, encoding=encoding).columns == ["机组", "容量"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ('a,b\n"G1,1\nG2,2', "row 2: a quote"),
        ("PK\x03\x04", "XLSX"),
        ("PAR1", "Parquet"),
    ],
)
def test_broken_files_are_refused(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read_table(saved(tmp_path, text))


def test_absent_and_oversize_files_are_refused(tmp_path, monkeypatch):
    path = saved(tmp_path, FLEET)
    with pytest.raises(InputError, match=r"Did you mean 'table\.csv'"):
        read_table(tmp_path / "tabel.csv")
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="the limit is"):
        read_table(path)


def test_workbook_dates_and_times(tmp_path):
    day = datetime.datetime(2024, 3, 13)
    rows = [["Report"], [], [None, "Date", "Time", "Load"]]
    rows += [[None, day, datetime.time(23, 30), 1.234], [None, day, datetime.time(23, 45), "2.5"]]
    rows += [[None, day, datetime.timedelta(days=1), 3]]
    series = read_series(workbook(tmp_path, Notes=[["Read me"]], Data=rows))
    assert (series.summary()["start"], series.values.tolist()) == ("2024-03-13T23:15:00", [1.234, 2.5, 3])


def test_several_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path, North=[["x"], [1], [2]], South=[["x"], [3], [4]])
    with pytest.raises(InputError, match=r"--sheet.*North, South"):
        read_table(path)
    assert read_numbers(read_table(path, sheet="south"), "x").tolist() == [3, 4]

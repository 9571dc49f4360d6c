"""A refusal names the file, the place and the fix."""

import pytest
from test_series_layouts import read

from gridbid.errors import InputError

DAY = "t,MW\n" + "".join(f"2024-03-13 {hour:02}:00,1\n" for hour in range(12))
BERLIN = {"timezone": "Europe/Berlin"}


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("t,Wind,Solar\n2024-03-13,1,2", {}, ["--column", "'Wind', 'Solar'"]),
        (DAY, {"column": ["MWW"]}, ["`column`", "Did you mean 'MW'"]),
        (DAY, {"column": ["MW", "mw"]}, ["twice"]),
        ("t,a,a\n2024-03-13,1,2", {"column": ["a"]}, ["'a (1)', 'a (2)'"]),
        ("t,a,b\n2024-03-13,1,-", {"column": ["a", "b"]}, ["column 'b'", "no numbers"]),
        ("t,zone,MW\n2024-03-13,N,1\n2024-03-13,S,2", {}, ["row 3", "--where", "zone is 'N', 'S'"]),
        ("Hour,zone,MW\n1,N,1\n2,N,1\n1,S,2\n2,S,2", {}, ["row 4", "--where", "zone is 'N', 'S'"]),
        ("t,zone,MW\n2024-03-13,North,1", {"where": {"zone": "Norht"}}, ["Did you mean 'North'"]),
        (DAY + "2024-03-13 02:00,1", {}, ["row 14", "row 4", "--timezone"]),
        ("t,MW\n2024-03-31 01:00,1\n2024-03-31 02:00,1", BERLIN, ["row 3", "skip that time", "--timezone"]),
        ("Date,Hour,MW\n2024-10-27,24,1\n2024-10-27,25,1", {}, ["row 3", "24-hour day", "--timezone"]),
        ("Date,Period,MW\n2024-10-27,1,1\n2024-10-27,2,1", {}, ["'Period'", "whole days"]),
        ("t,MW\n01/02/2024 00:00,1\n01/02/2024 01:00,1", {}, ["row 2", "--date-format", "%d/%m/%Y", "%m/%d/%Y"]),
        ("t,MW\n01/01/2024,1\n01/02/2024,1\n01/03/2024,1", {}, ["row 3", "--date-format"]),
        ("t,MW\n13/02/2024,1\n14/02/2024,1\n02/15/2024,1", {}, ["row 4", "'02/15/2024'"]),
        (DAY + "2024-02-30 12:00,1", {}, ["row 14", "'2024-02-30 12:00'"]),
        (DAY + "2024-03-13 25:00,1", {}, ["row 14", "'2024-03-13 25:00'"]),
        (DAY + ",1\n2024-03-13 13:00,1", {}, ["row 14", "column 't'"]),
        (DAY + ",1", {}, ["row 14", "column 't'"]),
        (DAY + "2024-03-13 12:20,1", {}, ["row 14", "60-minute step"]),
        (DAY + "2042-03-13 12:00,1", {}, ["row 14", "Correct the date"]),
        (DAY + "9024-03-13 12:00,1", BERLIN, ["row 14", "2,000,000"]),
        (DAY + "0224-03-13 12:00,1", BERLIN, ["row 14", "2,000,000"]),
        (DAY + "2024-03-13 12:00,12o", {}, ["row 14", "'12o' is not a number"]),
        (DAY + "2024-03-13 12:00,1,5", {}, ["row 14", "more cells than the header"]),
        ("Date,00:00,12:00\n2024-03-13,1,2\n2024-03-14,3,x", {}, ["row 3, column '12:00'"]),
        ("a,b,MW\n2024-03-13,2024-04-13,1\n2024-03-14,2024-04-14,1", {}, ["--time-column", "'a', 'b'"]),
        ("Date,MW\nweek 1 of 2024,1\nweek 2 of 2024,1", {}, ["row 2", "--date-format"]),
        (DAY.replace("MW", "MWh") + "".join(f"2024-03-13 {h}:00,2\n" for h in range(12, 24, 2)), {}, ["one step"]),
        (DAY, {"timezone": "Berlin"}, ["Did you mean 'Europe/Berlin'"]),
        (DAY, {"unit": "hp"}, ["`unit`", "MWh"]),
        (DAY, {"stamp": "middle"}, ["'start' or 'end'"]),
        (DAY, {"date_format": "%Q"}, ["`date_format`"]),
    ],
)
def test_refusal(tmp_path, text, options, words):
    with pytest.raises(InputError) as refusal:
        read(tmp_path, text, **options)
    for word in ["load.csv", *words]:
        assert word in str(refusal.value)


@pytest.mark.parametrize(
    ("date_format", "day"), [("%d/%m/%Y", "02-01"), ("%m/%d/%Y %H:%M", "01-02"), ("DD/MM/YYYY", "02-01")]
)
def test_date_format_settles_the_order(tmp_path, date_format, day):
    series = read(tmp_path, "t,MW\n01/02/2024 00:00,1\n01/02/2024 01:00,1", date_format=date_format)
    assert series.summary()["start"] == f"2024-{day}T00:00:00"


def test_time_column_settles_which_time(tmp_path):
    series = read(tmp_path, "a,b,MW\n2024-03-13,2024-04-13,1\n2024-03-14,2024-04-14,1", time_column="B")
    assert series.summary()["start"] == "2024-04-13T00:00:00"

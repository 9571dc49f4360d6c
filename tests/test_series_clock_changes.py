"""Time zones and the nights on which clocks change. Berlin's are 31 March and 27 October 2024."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_series_layouts import assert_series, read

from gridbid.readers.time.series import read_series

BERLIN = {"timezone": "europe/berlin"}


def table(header, day, times):
    return "\n".join([f"{header},MW", *(f"{day}{time},{load}" for load, time in enumerate(times, 1))])


@pytest.mark.parametrize(
    ("header", "day", "times"),
    [
        ("Time", "2024-10-27 ", ["01:00", "02:00", "02:00", "03:00"]),
        ("Time", "2024-10-27 ", ["01:00 (CEST)", "02:00 (CEST)", "02:00 (CET)", "03:00 (CET)"]),
        ("Time", "2024-10-27T", ["01:00+02:00", "02:00+02:00", "02:00+01:00", "03:00+01:00"]),
        ("Hour Ending", "2024-10-27 ", ["02:00", "03:00", "03:00 DST", "04:00"]),
        ("Hour Ending", "2024-10-27 ", ["02:00", "02:00", "03:00", "04:00"]),
        ("Time (UTC)", "2024-10-", ["26 23:00", "27 00:00", "27 01:00", "27 02:00"]),
        ("Time (UTC+1)", "2024-10-27 ", ["00:00", "01:00", "02:00", "03:00"]),
        ("timestamp", "", [1729983600, 1729987200, 1729990800, 1729994400]),
        ("Date,Hour", "2024-10-27,", [2, 3, 4, 5]),
        ("Date,Hour", "2024-10-27,", [2, 3, "3X", 4]),
        (
            "HourDK,HourUTC",
            "2024-10-27 0",
            ["1:00,2024-10-26 23:00", *(f"{max(2, h + 1)}:00,2024-10-27 0{h}:00" for h in range(3))],
        ),
    ],
)
def test_the_repeated_hour_is_kept_twice(tmp_path, header, day, times):
    series = read(tmp_path, table(header, day, times), **BERLIN)
    assert_series(series, "2024-10-27T01:00:00+02:00", 60, [1, 2, 3, 4])
    assert series.hours.tolist() == [1, 2, 2, 3]


@pytest.mark.parametrize(
    ("header", "day", "times"),
    [
        ("Time", "2024-03-31 ", ["00:00", "01:00", "03:00", "04:00"]),
        ("Hour Ending", "2024-03-31 ", ["01:00", "02:00", "04:00", "05:00"]),
        ("Hour Ending", "2024-03-31 ", ["01:00", "03:00", "04:00", "05:00"]),
        ("Date,Hour", "2024-03-31,", [1, 2, 3, 4]),
    ],
)
def test_the_skipped_hour_is_no_gap(tmp_path, header, day, times):
    assert_series(read(tmp_path, table(header, day, times), **BERLIN), "2024-03-31T00:00:00+01:00", 60, [1, 2, 3, 4])


@pytest.mark.parametrize("blank", [3, 24])
def test_a_blank_row_for_the_skipped_hour_is_dropped(tmp_path, blank):
    rows = [f"2024-03-31,{hour},{'' if hour == blank else 5}" for hour in range(1, 25)]
    series = read(tmp_path, "\n".join(["Date,Hour,MW", *rows, "2024-04-01,1,6"]), **BERLIN)
    assert_series(series, "2024-03-31T00:00:00+01:00", 60, [5] * 23 + [6])


def test_offsets_give_the_local_hour_without_a_zone(tmp_path):
    series = read(tmp_path, table("t", "2024-11-03T", ["00:00-04:00", "01:00-04:00", "01:00-05:00", "02:00-05:00"]))
    assert_series(series, "2024-11-03T00:00:00-04:00", 60, [1, 2, 3, 4])
    assert series.hours.tolist() == [0, 1, 1, 2]


def test_a_fixed_offset_has_the_usual_sign(tmp_path):
    series = read(tmp_path, table("t", "2024-03-31 ", ["01:00", "02:00"]), timezone="UTC+8")
    assert series.summary()["start"] == "2024-03-31T01:00:00+08:00"


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(
    night=st.sampled_from(
        [
            ("Europe/Berlin", "2024-03-30"), ("Europe/London", "2024-10-26"), ("America/Chicago", "2024-11-02"),
            ("Australia/Sydney", "2024-04-06"), ("America/Santiago", "2024-09-07"), ("Asia/Shanghai", "2024-02-28"),
        ]
    ),
    step=st.sampled_from([15, 30, 60]),
    spelling=st.sampled_from(["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%Y-%m-%dT%H:%M:%S%z"]),
    marks=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), (",", ",")]),
    stamp=st.sampled_from(["start", "end"]),
    newest_first=st.booleans(),
    seed=st.integers(0, 1000),
)  # fmt: skip
def test_what_pandas_writes_is_read_back(tmp_path_factory, night, step, spelling, marks, stamp, newest_first, seed):
    zone, day = night
    starts = pd.date_range(day, periods=3 * 1440 // step, freq=f"{step}min", tz=zone)
    random = np.random.default_rng(seed)
    energy = random.uniform(-50, 5000, len(starts)).round(2)
    energy[random.integers(len(starts), size=3)] = np.nan
    stamps = starts + pd.Timedelta(minutes=step if stamp == "end" else 0)
    frame = pd.DataFrame({"Time": stamps.strftime(spelling), "Load [MWh]": energy})[:: -1 if newest_first else 1]
    path = tmp_path_factory.mktemp("series") / "load.csv"
    frame.to_csv(path, index=False, sep=marks[0], decimal=marks[1])

    series = read_series(path, timezone=zone, stamp=stamp)
    assert series.values.index.tolist() == starts.tolist()
    np.testing.assert_allclose(series.values, energy * 60 / step)
    np.testing.assert_allclose(series.hours, starts.hour + starts.minute / 60)

"""Each kind of layout, read from a few typed rows."""

import numpy as np
import pandas as pd
import pytest

from gridbid.readers.time.series import read_series

NAN = float("nan")


def read(tmp_path, text, **options):
    path = tmp_path / "load.csv"
    path.write_text(text, encoding="utf-8")
    return read_series(path, **options)


def assert_series(series, start, step, values):
    assert (series.summary()["start"], series.step_minutes) == (start, step)
    np.testing.assert_allclose(series.values, values)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.000", "%Y/%m/%d %H:%M:%S", "%d.%m.%Y %H:%M", "%d.%m.%y %H.%M",
        "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%m/%d/%y %I %p", "%b %d, %Y %I:%M %p", "%d-%b-%y %H:%M",
        "%A, %d %B %Y %H:%M", "%a %m/%d/%Y %H:%M", "%d%b%Y:%H:%M:%S", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%dT%H%M",
        "%Y-%m-%dT%H", "%Y年%m月%d日 %H时", "%Y年%m月%d日%H:%M", "%Y-%m-%d;%H:%M", "%d/%m/%Y;%H", "%Y%m%d;%H%M",
    ],
)  # fmt: skip
def test_dates_in_any_spelling(tmp_path, spelling):
    times = pd.date_range("2024-02-01", periods=26, freq="h")
    header = "Date;Time;Load" if ";" in spelling else "Time;Load"
    rows = [f"{time.to_pydatetime().strftime(spelling)};{load}" for load, time in enumerate(times)]
    assert_series(read(tmp_path, "\n".join([header, *rows])), "2024-02-01T00:00:00", 60, range(26))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("t,MW\n2024-03-13 00:00,1\n2024-03-13 00:30,2\n2024-03-13 01:00,3", {}),
        ("t,MW\n2024-03-13 01:00,3\n2024-03-13 00:00,1\n2024-03-13 00:30,2", {}),
        ("2024-03-13 00:00,1\n2024-03-13 00:30,2\n2024-03-13 01:00,3", {}),
        ("t,MW\n2024-03-13,1\n2024-03-13 00:30,2\n2024-03-13 01:00,3", {}),
        (",t,MW\n0,2024-03-13 00:00,1\n1,2024-03-13 00:30,2\n2,2024-03-13 01:00,3", {}),
        ("t,MW\n2024-03-12 24:00,1\n2024-03-13 00:30,2\n2024-03-13 01:00,3", {}),
        ("t,MW\n2024-03-13 00:30,1\n2024-03-13 01:00,2\n2024-03-13 01:30,3", {"stamp": "END"}),
        ("Interval Ending,MW\n2024-03-13 00:30,1\n2024-03-13 01:00,2\n2024-03-13 01:30,3", {}),
        ("Day,To,From,MW\n13.3.2024,0:30,0:00,1\n13.3.2024,1:00,0:30,2\n13.3.2024,1:30,1:00,3", {}),
        ("Date,Time,MW\n13.3.24,00:00-00:30,1\n13.3.24,00:30-01:00,2\n13.3.24,01:00-01:30,3", {}),
        ("t,MW\n13.3.24 00:00-00:30,1\n13.3.24 00:30-01:00,2\n13.3.24 01:00-01:30,3", {}),
        ("t,MW\n13/3/24 0:00 - 13/3/24 0:30,1\n13/3/24 0:30 - 13/3/24 1:00,2\n13/3/24 1:00 - 13/3/24 1:30,3", {}),
        ("Year,Month,Day,Hour,Minute,MW\n2024,3,13,0,0,1\n2024,3,13,0,30,2\n2024,3,13,1,0,3", {}),
        ("Date,Hour,Interval,MW\n2024-03-13,1,1,1\n2024-03-13,1,2,2\n2024-03-13,2,1,3", {}),
        ("Date,Hour,MW\n2024-03-13,0,1\n2024-03-13,0.5,2\n2024-03-13,1,3", {}),
        ("Date,00:00,00:30,01:00,Total\n2024-03-13,1,2,3,6", {}),
        ("Date,00:00,00:30,01:00\n20240313.0,1,2,3", {}),
        ("Time,MW\n45364,1\n45364.02083,2\n45364.04167,3", {}),
        ("t,MW\n13_03_2024 0000,1\n13_03_2024 0030,2\n13_03_2024 0100,3", {"date_format": "%d_%m_%Y %H%M"}),
        ("t,MW\n13. März 2024 00:00,1\n13. März 2024 00:30,2\n13. März 2024 01:00,3", {}),
        ("t,MWh\n2024-03-13 00:00,0.5\n2024-03-13 00:30,1\n2024-03-13 01:00,1.5", {}),
        ("t,Load\n,kWh\n2024-03-13 00:00,500\n2024-03-13 00:30,1000\n2024-03-13 01:00,1500", {}),
        ("t,v,Unit\n2024-03-13 00:00,.001,GW\n2024-03-13 00:30,.002,GW\n2024-03-13 01:00,.003,GW", {}),
        ("时间,负荷（万千瓦）\n2024/3/13 0:00,0.1\n2024/3/13 0:30,0.2\n2024/3/13 1:00,0.3", {}),
        ("t,Load (10⁴ kW)\n2024/3/13 0:00,0.1\n2024/3/13 0:30,0.2\n2024/3/13 1:00,0.3", {}),
        ("H,t,MW\nD,2024/3/13 0:00,1\nD,2024/3/13 0:30,2\nD,2024/3/13 1:00,3\nT,3 lines", {}),
        (
            "t,Load,Price\n,Power (GW),EUR\n2024/3/13 0:00,.001\n2024/3/13 0:30,.002\n2024/3/13 1:00,.003,9",
            {"column": ["load"]},
        ),
        ("单位：万kW\n时间,负荷\n2024/3/13 0:00,0.1\n2024/3/13 0:30,0.2\n2024/3/13 1:00,0.3", {}),
        ("t,MWh\n2024-03-13 00:00,1\n2024-03-13 00:30,2\n2024-03-13 01:00,3", {"unit": "mw"}),
        ("t,Gas [MWh]\n2024-03-13 00:00,1\n2024-03-13 00:30,2\n2024-03-13 01:00,3", {"power": False}),
        ("t,EUR/MWh\n2024-03-13 00:00,1\n2024-03-13 00:30,2\n2024-03-13 01:00,3", {}),
        (
            "t,a [MW],b [kW],c\n2024-03-13 00:00,1,0,9\n2024-03-13 00:30,1,1000,9\n2024-03-13 01:00,1,2000,9",
            {"column": ["A", "b"]},
        ),
        (
            "t,bus,MW\n2024-03-13 00:00,7,1\n2024-03-13 00:00,8,9\n2024-03-13 00:30,7,2\n2024-03-13 01:00,7,3",
            {"where": {"BUS": 7}},
        ),
    ],
)
def test_layouts_of_the_same_three_half_hours(tmp_path, text, options):
    assert_series(read(tmp_path, text, **options), "2024-03-13T00:00:00", 30, [1, 2, 3])


@pytest.mark.parametrize(
    "headers",
    [
        [f"T{hour:02}00" for hour in range(24)],
        [f"{hour}:00" for hour in range(24)],
        [f"{hour}:00" for hour in range(1, 25)],
        [f"{hour % 24}:00" for hour in range(1, 25)],
        [f"{hour:02}:00-{hour + 1:02}:00" for hour in range(24)],
        [f"{hour}" for hour in range(24)],
        [f"{hour}" for hour in range(1, 25)],
        [f"HE{hour:02}" for hour in range(1, 25)],
        [f"{hour}时" for hour in range(1, 25)],
    ],
    ids=lambda headers: headers[-1],
)
def test_one_row_a_day_or_one_column_a_day(tmp_path, headers):
    days = pd.DataFrame(np.arange(48).reshape(2, 24), ["2024-03-13", "2024-03-14"], headers)
    assert_series(read(tmp_path, days.to_csv(index_label="Date")), "2024-03-13T00:00:00", 60, range(48))
    assert_series(read(tmp_path, days.T.to_csv(index_label="Hour")), "2024-03-13T00:00:00", 60, range(48))


def test_numbered_columns_beside_a_clock_are_buses(tmp_path):
    buses = pd.DataFrame(1.0, pd.date_range("2024-03-13", periods=3, freq="h"), range(1, 25))
    assert_series(read(tmp_path, buses.to_csv(), column=["1", "24"]), "2024-03-13T00:00:00", 60, [2, 2, 2])


def test_periods_take_their_length_from_the_day(tmp_path):
    rows = [f"2024-03-13,{period},{period}" for period in range(1, 97)]
    assert_series(read(tmp_path, "\n".join(["日期,时段,负荷", *rows])), "2024-03-13T00:00:00", 15, range(1, 97))


@pytest.mark.parametrize(
    ("text", "step", "hours"),
    [
        ("5\n6\n7", 60, [0, 1, 2]),
        ("load\n5\n6\n7", 60, [0, 1, 2]),
        ("Hour,load\n1,5\n2,6\n3,7", 60, [0, 1, 2]),
        ("Hour,load\n2,7\n1,6\n0,5", 60, [0, 1, 2]),
        ("Hour,load\n23,5\n24,6\n1,7", 60, [22, 23, 0]),
        ("Time (min),load\n0,5\n15,6\n30,7", 15, [0, 0.25, 0.5]),
        ("Hour,load\n0,5\n3,6\n6,7", 180, [0, 3, 6]),
        ("Time,load\n23:30,5\n23:45,6\n00:00,7", 15, [23.5, 23.75, 0]),
    ],
)
def test_tables_without_dates(tmp_path, text, step, hours):
    series = read(tmp_path, text)
    assert_series(series, None, step, [5, 6, 7])
    assert isinstance(series.values.index, pd.RangeIndex)
    assert series.hours.tolist() == hours


def test_blank_cells_and_absent_rows_are_gaps(tmp_path):
    series = read(tmp_path, "t,MW\n2024-03-13 00:00,1\n2024-03-13 01:00,N/A\n2024-03-13 02:00,3\n2024-03-13 04:00,8")
    assert_series(series, "2024-03-13T00:00:00", 60, [1, NAN, 3, NAN, 8])
    summary = series.summary()
    assert [summary[key] for key in ("intervals", "missing", "mean_mw", "min_mw", "max_mw")] == [5, 2, 4, 1, 8]


def test_daily_energy(tmp_path):
    series = read(tmp_path, "Date,GWh\n2024-03-30,24\n2024-03-31,48\n2024-04-01,72", timezone="Europe/Berlin")
    assert_series(series, "2024-03-30T00:00:00", 1440, [1000, 2000, 3000])


def test_an_hour_beside_one_row_a_day_is_data(tmp_path):
    series = read(tmp_path, "Date,Peak hour,MW\n2024-03-13,17,1\n2024-03-14,18,2\n2024-03-15,17,3", column=["MW"])
    assert_series(series, "2024-03-13T00:00:00", 1440, [1, 2, 3])


def test_pandas_objects_and_parquet_keep_their_zone(tmp_path):
    load = pd.Series([1, 2, 3, 4], pd.date_range("2024-10-27 01:00", periods=4, freq="h", tz="Europe/Berlin"))
    load.to_frame("load").to_parquet(tmp_path / "load.parquet")
    for source in (load, load.to_frame(), load.rename_axis("when").reset_index(), tmp_path / "load.parquet"):
        series = read_series(source)
        assert_series(series, "2024-10-27T01:00:00+02:00", 60, [1, 2, 3, 4])
        assert series.hours.tolist() == [1, 2, 2, 3]
    assert_series(read_series(pd.Series([1.5, None, 3])), None, 60, [1.5, NAN, 3])

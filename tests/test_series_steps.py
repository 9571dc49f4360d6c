"""Filling gaps and changing the step."""

import pandas as pd
import pytest
from test_series_layouts import NAN, assert_series

from gridbid.errors import InputError
from gridbid.readers.time.series import read_series

START = "2024-03-13T00:00:00"


def half_hours(values, start=START, zone=None):
    return read_series(pd.Series(values, pd.date_range(start, periods=len(values), freq="30min", tz=zone)))


def test_gaps_are_refused_or_filled():
    series = half_hours([NAN, 1, NAN, NAN, 7, NAN])
    assert_series(series.filled("interpolate"), START, 30, [1, 1, 3, 5, 7, 7])
    assert_series(series.filled("previous"), START, 30, [1, 1, 1, 1, 7, 7])
    with pytest.raises(InputError, match=r"1 of 3 intervals.*2024-03-13T00:30:00.*`fill`"):
        half_hours([1, NAN, 3]).filled(None)


def test_resampling_keeps_energy():
    assert_series(half_hours([1, 3, 5, NAN]).resampled(60), START, 60, [2, NAN])
    finer = half_hours([1, 3]).resampled(15)
    assert_series(finer, START, 15, [1, 1, 3, 3])
    assert finer.hours.tolist() == [0, 0.25, 0.5, 0.75]
    assert finer.values.index[-1] == pd.Timestamp("2024-03-13 00:45")


def test_resampling_through_a_clock_change():
    hourly = half_hours([1, 1, 2, 2, 3, 5], "2024-10-27 01:00", "Europe/Berlin").resampled(60)
    assert (hourly.values.tolist(), hourly.hours.tolist()) == ([1, 2, 4], [1, 2, 2])


@pytest.mark.parametrize(
    ("start", "count", "minutes", "words"),
    [
        (START, 4, 45, "whole multiple"),
        (START, 4, 0, "whole multiple"),
        (START, 3, 60, "ends part of the way"),
        ("2024-03-13 00:30", 4, 60, "`stamp`"),
        (START, 4, 1e-5, "2,000,000"),
    ],
)
def test_steps_that_do_not_divide_are_refused(start, count, minutes, words):
    with pytest.raises(InputError, match=words):
        half_hours([1] * count, start).resampled(minutes)

"""The arithmetic behind the figures, against values worked out on paper."""

import numpy as np
import pandas as pd
import pytest

from gridbid.reports.figures.bands import band
from gridbid.reports.figures.graph_layout import bus_places, island_heads
from gridbid.reports.figures.lettering import inches, shortened
from gridbid.reports.figures.load_levels import by_level
from gridbid.reports.figures.merit_order import offer_curve
from gridbid.reports.figures.sheet import PlainNumbers


def test_a_seed_that_stops_early_keeps_its_last_value_in_the_band():
    rows = [(0, 0, 8.0), (0, 50, np.nan), (0, 100, 2.0), (1, 0, 6.0), (1, 100, 4.0), (1, 200, 1.0)]
    training = pd.DataFrame(rows, columns=["seed", "episode", "gap"]).set_index(["seed", "episode"])
    found = band(training, [0, 1], ["gap"])
    assert found.episodes.tolist() == [0, 100, 200]
    assert [values[:, 0].tolist() for values in found[1:]] == [[6, 2, 1], [7, 3, 1.5], [8, 4, 2]]
    assert band(training, [0, 1], ["q"]) is None


def test_flat_and_sloped_offers_add_up_side_by_side():
    low, high, price, slope = np.array([[0, 10], [50, 100], [25, 20], [0, 0.1]])
    power, prices = offer_curve(low, high, price, slope)
    assert np.column_stack([power, prices])[1:-1] == pytest.approx(np.array([[10, 21], [50, 25], [100, 25], [150, 30]]))


def test_load_levels_skip_periods_whose_gap_was_not_sampled():
    loads, means = by_level(np.array([100.0, 100, 100, 150, 200]), np.array([1, 3, np.nan, np.nan, 7]))
    assert (loads.tolist(), means.tolist()) == ([100, 200], [2, 7])


@pytest.mark.parametrize("count", [2, 3, 30, 300, 600])
def test_joined_buses_lie_close_and_none_coincide(count):
    edges = [(bus, (bus - 1) // 2) for bus in range(1, count)]
    places = bus_places(count, edges)
    distances = np.linalg.norm(places[:, None] - places, axis=2)[np.triu_indices(count, 1)]
    lengths = [np.linalg.norm(places[start] - places[end]) for start, end in edges]
    assert distances.min() > 0 and np.mean(lengths) <= distances.mean() + 1e-9


def test_islands_are_found_and_laid_out():
    edges = [(0, 2), (3, 1)]
    assert island_heads(5, edges).tolist() == [0, 1, 0, 1, 4]
    assert np.isfinite(bus_places(5, edges)).all()


def test_long_names_keep_both_ends():
    short = shortened("华能国际电力股份有限公司玉环电厂\n超超临界机组12")
    assert short.startswith("华能") and short.endswith("12") and inches(short) <= 1.7 and "\n" not in short


def test_ticks_are_plain_numbers():
    assert PlainNumbers().format_ticks([-0.5, 1e-17, 0.5]) == ["−0.5", "0", "0.5"]
    assert PlainNumbers().format_ticks([1000.0, 1000.25]) == ["1,000", "1,000.25"]

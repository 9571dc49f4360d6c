"""Small networks whose answers can be worked out on paper."""

import subprocess
import sys

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from gridbid.errors import InputError
from gridbid.market.clearing import network
from gridbid.market.clearing.grid import Lines, Links, make_grid, solver_sizes
from gridbid.market.offers.auction import Auction, Offers

pytestmark = pytest.mark.usefixtures("unoptimised")

NO_LINKS = Links(*np.zeros((6, 0)))
clear = jax.jit(network.clear)


def three_buses(lines, links=NO_LINKS):
    """`lines` are (start, end, reactance, limit, shift). Each bus has one offer."""
    start, end, reactance, limit, shift = np.array(lines, float).reshape(-1, 5).T
    return make_grid(3, Lines(start, end, reactance, -limit, limit, shift), links, *[np.arange(3)] * 3)


def triangle(limit=1e4, other_limits=1e4, shift=0):
    return three_buses([(0, 1, 1, other_limits, 0), (1, 2, 1, other_limits, 0), (0, 2, 1, limit, shift)])


def chain(first_limit, second_limit=1e4):
    """Two equal circuits join buses 1 and 2."""
    return three_buses([(0, 1, 1, first_limit, 0), *[(1, 2, 1, second_limit / 2, 0)] * 2])


def cleared(grid, price, high, load, low=(0, 0, 0), basis=None):
    offers = Offers(*np.array([low, high, price, (0, 0, 0)], float))
    auction = Auction(offers, np.array(load, float), np.float64(3000), np.float64(-500))
    return jax.device_get(clear(auction, grid, basis or network.cold_start(grid, solver_sizes(grid)[-1]))[0])


def assert_result(result, **expected):
    assert result.ok
    for name, values in expected.items():
        assert_allclose(getattr(result, name), values, rtol=1e-6, atol=1e-5, err_msg=name)


def test_a_loop_flow_lifts_a_price_above_every_offer():
    # Line 0-2 carries 2/3 of bus 0's output and 1/3 of bus 1's, so one more MW at bus 2 costs 2 * 30 - 10.
    result = cleared(triangle(50), price=[10, 30, 0], high=[200, 200, 0], load=[0, 0, 120])
    assert_result(result, accepted=[30, 90, 0], price=[10, 30, 50], flow=[-20, 70, 50])


def test_a_phase_shifter_drives_a_loop_flow():
    result = cleared(triangle(shift=30), price=[10, 30, 0], high=[200, 200, 0], load=[0, 0, 120])
    assert_result(result, price=[10, 10, 10], flow=[30, 30, 90])


def test_load_behind_a_full_line_is_shed_after_offers_at_the_cap():
    result = cleared(chain(40), price=[10, 3000, 0], high=[200, 15, 0], load=[0, 25, 75])
    assert_result(result, accepted=[40, 15, 0], price=[10, 3000, 3000], unserved=[0, 11.25, 33.75])


def test_must_run_output_behind_a_full_line_is_curtailed():
    result = cleared(chain(40), price=[10, 20, 30], low=[70, 0, 0], high=[90, 100, 0], load=[-5, 0, 100])
    assert_result(result, accepted=[70, 60, 0], price=[-500, 20, 20], curtailed=[35, 0, 0])


def test_a_unit_that_exactly_fills_its_line_gets_the_lowest_price():
    result = cleared(chain(40), price=[10, 20, 30], high=[40, 0, 100], load=[0, 0, 100])
    assert_result(result, accepted=[40, 0, 60], price=[10, 30, 30])


def test_load_that_exactly_fills_its_line_pays_the_lowest_price():
    result = cleared(chain(1e4, 100), price=[10, 20, 30], high=[200, 0, 100], load=[0, 0, 100])
    assert_result(result, accepted=[100, 0, 0], price=[10, 10, 10])


def test_a_tie_is_shared_by_volume_as_far_as_lines_allow():
    result = cleared(chain(10), price=[20, 20, 20], high=[100, 100, 300], load=[0, 0, 210])
    assert_result(result, accepted=[10, 50, 150], price=[20, 20, 20])


@pytest.mark.parametrize("price", [0.01, 20, 2999])
def test_a_tiny_undercut_wins_outright(price):
    result = cleared(triangle(), price=[price, price * (1 - 1e-7), 1.5 * price], high=[100] * 3, load=[0, 0, 120])
    assert_result(result, accepted=[20, 100, 0])


def test_a_line_with_a_limit_of_zero_carries_nothing():
    result = cleared(chain(0), price=[10, 20, 30], high=[100] * 3, load=[5, 0, 50])
    assert_result(result, accepted=[5, 50, 0], price=[10, 20, 20], flow=[0, 25, 25])


def test_each_island_clears_alone():
    result = cleared(three_buses([]), price=[10, 20, 30], high=[100, 100, 0], load=[50, 0, 7])
    assert_result(result, accepted=[50, 0, 0], price=[10, 20, 3000], unserved=[0, 0, 7])


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        (np.inf, {"accepted": [65, 0, 0], "price": [10, 12.5, 12.5], "flow": [50, 65]}),
        (40, {"accepted": [40, 0, 20], "price": [10, 30, 30], "flow": [30, 40]}),
    ],
)
def test_a_dc_line_loses_power_on_the_way(limit, expected):
    grid = three_buses([(1, 2, 1, np.inf, 0)], Links([0], [1], [0], [limit], [2], [0.2]))
    assert_result(cleared(grid, price=[10, 0, 30], high=[100, 0, 100], load=[0, 0, 50]), **expected)


def test_too_few_slots_are_reported():
    grid, market = chain(10, 30), {"price": [10, 20, 30], "high": [100] * 3, "load": [0, 0, 100]}
    assert not cleared(grid, **market, basis=network.cold_start(grid, 1)).ok
    assert_result(cleared(grid, **market), accepted=[10, 20, 70], price=[10, 20, 30])


def test_an_impossible_market_is_reported():
    assert not cleared(triangle(1, 1, shift=30), price=[10, 20, 30], high=[100] * 3, load=[0, 0, 100]).ok
    assert not cleared(triangle(), price=[10, np.nan, 30], high=[100] * 3, load=[0, 0, 100]).ok


def test_a_useless_warm_start_is_replaced():
    grid = triangle(50)
    basis = network.cold_start(grid, solver_sizes(grid)[-1])
    basis = basis._replace(active=basis.active._replace(dual=basis.active.dual * np.nan))
    assert_result(cleared(grid, [10, 30, 0], [200, 200, 0], [0, 0, 120], basis=basis), price=[10, 30, 50])


@pytest.mark.parametrize("reactance", [-1, -1 - 1e-13, 0])
def test_a_singular_network_is_refused(reactance):
    with pytest.raises(InputError, match="reactance"):
        three_buses([(0, 1, 1, 10, 0), (0, 1, reactance, 10, 0), (1, 2, 1, 10, 0)])


def test_reading_a_case_and_making_a_grid_need_no_jax():
    code = "import sys, gridbid.market.clearing.grid, gridbid.readers.matpower.case; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

"""Clearing one node, against cases worked out on paper and against HiGHS."""

import jax
import numpy as np
import pytest
from highs_oracle import Oracle
from hypothesis import given
from hypothesis import strategies as st

from gridbid.market.clearing import one_node
from gridbid.market.clearing.grid import Lines, Links
from gridbid.market.offers.auction import Auction, Offers

pytestmark = pytest.mark.usefixtures("unoptimised")

CAP, FLOOR = 500.0, -100.0
_clear = jax.jit(one_node.clear)


def auction(rows, load, order=None):
    """A row is (low, high, price, slope)."""
    return Auction(Offers(*np.array(rows, float).T), np.array([load], float), np.float64(CAP), np.float64(FLOOR), order)


def clear(market):
    return jax.tree.map(np.asarray, _clear(market))


BLOCKS = [(0, 100, 20, 0), (0, 50, 30, 0), (0, 150, 30, 0)]


@pytest.mark.parametrize(
    ("rows", "load", "price", "accepted", "unserved", "curtailed"),
    [
        (BLOCKS, 60, 20, [60, 0, 0], 0, 0),
        (BLOCKS, 100, 20, [100, 0, 0], 0, 0),
        (BLOCKS, 200, 30, [100, 25, 75], 0, 0),
        (BLOCKS, 0, 20, [0, 0, 0], 0, 0),
        (BLOCKS, 320, CAP, [100, 50, 150], 20, 0),
        ([(0, 0.1, 1, 0), (0, 0.2, 2, 0), (0, 5, 3, 0)], 0.1 + 0.2, 2, [0.1, 0.2, 0], 0, 0),
        ([(0, 100, 1.1 * 20, 0), (0, 100, 22, 0), (0, 0, 1, 0)], 50, 22, [25, 25, 0], 0, 0),
        ([(0, 100, CAP, 0), (0, 100, CAP + 1, 0), (0, 0, 1, 0)], 150, CAP, [100, 0, 0], 50, 0),
        ([(80, 100, 20, 0), (0, 100, 10, 0), (0, 0, 1, 0)], 50, FLOOR, [80, 0, 0], 0, 30),
        ([(0, 1000, 20, 0.1), (0, 1000, 30, 0.1), (-1000, 0, 100, 0.1)], 0, 50, [300, 200, -500], 0, 0),
        ([(0, 100, 20, 0), (0, 100, 95, 0), (-1000, 0, 100, 0.1)], 0, 90, [100, 0, -100], 0, 0),
        ([(0, 100, 60, 0), (0, 100, 70, 0), (-100, 0, 50, 0.5)], 0, 50, [0, 0, 0], 0, 0),
    ],
)
def test_cases_worked_on_paper(rows, load, price, accepted, unserved, curtailed):
    cleared = clear(auction(rows, load))
    assert cleared.price == pytest.approx([price])
    assert cleared.accepted == pytest.approx(accepted, abs=1e-9)
    assert (cleared.unserved[0], cleared.curtailed[0]) == pytest.approx((unserved, curtailed), abs=1e-9)


def test_ties_fill_in_the_drawn_order():
    assert clear(auction(BLOCKS, 260, np.array([2.0, 1, 0]))).accepted == pytest.approx([100, 10, 150])


def random_auction(seed, segments):
    """Round numbers make ties and loads on an edge common."""
    rng = np.random.default_rng(seed)
    size = rng.integers(0, 6, segments) * 10.0
    low = np.where(rng.random(segments) < 0.15, size / 2, 0)
    rows = np.c_[low, size, rng.integers(-1, 8, segments) * 10.0, rng.choice([0, 0, 0.25, 1], segments)]
    rows[0] = -100 * rng.integers(2), 0, 100, 1
    return auction(rows, rng.integers(0, size.sum() / 8 + 2) * 10.0), rng


@pytest.mark.parametrize("segments", [7, 260])  # few enough to try all corners, and enough to search
@given(seed=st.integers(0, 10**6))
def test_clearing_is_optimal_and_its_price_is_the_lowest_that_clears(segments, seed):
    market, _ = random_auction(seed, segments)
    (low, high, price, slope), cleared = market.offers, clear(market)
    accepted, level = cleared.accepted, cleared.price[0]
    assert (accepted >= low - 1e-9).all() and (accepted <= high + 1e-9).all()
    assert accepted.sum() + cleared.unserved[0] - cleared.curtailed[0] == pytest.approx(market.load[0], abs=1e-7)

    asked, can_fall = price + slope * accepted, accepted > low + 1e-7
    assert (asked[can_fall] <= level + 1e-7).all() and (asked[accepted < high - 1e-7] >= level - 1e-7).all()
    if can_fall.any() and not cleared.unserved[0]:
        assert level == pytest.approx(asked[can_fall].max())

    if segments < 100:  # HiGHS's quadratic solver is slow on more
        none = np.zeros(0, int)
        optimum = Oracle(
            market, Lines(*[none] * 6), Links(none, none, *[np.zeros(0)] * 4), np.zeros(segments, int)
        ).solve()
        cost = ((price + slope * accepted / 2) * accepted).sum() + CAP * cleared.unserved - FLOOR * cleared.curtailed
        assert cost[0] == pytest.approx(optimum.cost, rel=1e-6, abs=1e-3)


@given(seed=st.integers(0, 10**6))
def test_the_order_of_offers_does_not_matter(seed):
    market, rng = random_auction(seed, 7)
    order = rng.permutation(7)
    shuffled = clear(market._replace(offers=Offers(*(values[order] for values in market.offers))))
    assert shuffled.price == pytest.approx(clear(market).price)
    assert shuffled.accepted == pytest.approx(clear(market).accepted[order], abs=1e-9)

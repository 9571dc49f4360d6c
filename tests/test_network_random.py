"""Random networks against HiGHS and against the optimality conditions."""

import jax
import numpy as np
import pytest
from highs_oracle import Oracle, at_buses, declared_cost, relief_sizes
from scipy.optimize import nnls

from gridbid.market.clearing import network, one_node
from gridbid.market.clearing.grid import Lines, Links, make_grid
from gridbid.market.offers.auction import Auction, Offers

BUSES, LINES, SEGMENTS, SLOTS = 9, 13, 12, 9
EVERY_BUS = np.arange(BUSES)
clear, clear_one_node = jax.jit(network.clear), jax.jit(one_node.clear)


def random_network(rng, *, islands=1, links=0, round_numbers=False, mw=1.0, limit=60):
    """Every draw has the same shapes, so one compilation serves them all."""
    members = np.array_split(rng.permutation(BUSES), islands)
    ends = [(part[i], part[rng.integers(i)]) for part in members for i in range(1, len(part))]
    while len(ends) < LINES:
        ends.append(rng.choice(members[rng.integers(islands)], 2, replace=False))
    start, end = np.array(ends).T
    if round_numbers:
        reactance, rating, shift = np.full(LINES, 0.1), limit / 6 * rng.integers(1, 7, LINES), np.zeros(LINES)
    else:
        reactance, rating = 10 ** rng.uniform(-2.5, 0, LINES), limit * rng.uniform(0.1, 1, LINES)
        shift = rng.uniform(-2, 2, LINES) * (rng.random(LINES) < 0.1)
    lines = Lines(start, end, reactance, -rating * mw, rating * mw, shift * mw)
    link_start, link_end = rng.choice(members[0], links), rng.choice(members[-1], links)
    link_rating = 10.0 * mw * rng.integers(1, 4, links)
    loss_share = rng.choice([0, 0.03], links)
    return lines, Links(link_start, link_end, -link_rating, link_rating, np.zeros(links), loss_share)


def random_auction(rng, *, round_numbers=False, sloped=0.0, load=1.0, must_run=0.0, mw=1.0, money=1.0, ordered=False):
    def draw(low, high, count):
        values = rng.uniform(low, high, count)
        return np.round(values, -1) if round_numbers else values

    size, price = draw(0, 70, SEGMENTS) * (rng.random(SEGMENTS) < 0.9), draw(-5, 55, SEGMENTS)
    price[rng.random(SEGMENTS) < 0.05] = 3000
    price[rng.random(SEGMENTS) < 0.03] = -500
    slope = 10 ** rng.uniform(-3, 0, SEGMENTS) * (rng.random(SEGMENTS) < sloped) * (abs(price) < 500)
    low = np.where(rng.random(SEGMENTS) < 0.15, -size, draw(0, 50, SEGMENTS) * (rng.random(SEGMENTS) < must_run))
    offers = Offers(low * mw, (low + size) * mw, price * money, slope * money / mw)
    demand = draw(-8, 50, BUSES) * (rng.random(BUSES) < 0.7) * load * mw
    order = rng.permutation(SEGMENTS).astype(float) if ordered else None
    return Auction(offers, demand, np.float64(3000 * money), np.float64(-500 * money), order)


def assert_optimal(auction, lines, links, offer_bus, cleared, mw=1.0, money=1.0):
    """Feasibility and complementary prices, which together prove an optimum."""
    low, high, offer_price, slope = auction.offers
    accepted, price, unserved, curtailed, flow, ok = cleared
    flow, link_flow = flow[:LINES], flow[LINES:]
    near, cheap = 1e-5 * mw, 1e-6 * (abs(price).max() + 50 * money)
    assert ok

    def assert_best_response(quantity, least, most, gain):
        assert ((quantity >= least - near) & (quantity <= most + near)).all()
        assert (gain[quantity < most - near] <= cheap).all()
        assert (gain[quantity > least + near] >= -cheap).all()

    sheddable, curtailable = relief_sizes(auction, offer_bus)
    kept = 1 - links.loss_share
    assert_best_response(accepted, low, high, price[offer_bus] - offer_price - slope * accepted)
    assert_best_response(unserved, 0, sheddable, price - auction.price_cap)
    assert_best_response(curtailed, 0, curtailable, auction.price_floor - price)
    assert_best_response(link_flow, links.flow_min, links.flow_max, kept * price[links.end] - price[links.start])
    assert ((flow >= lines.flow_min - near) & (flow <= lines.flow_max + near)).all()

    leaving = (at_buses(lines.start, BUSES) - at_buses(lines.end, BUSES)).toarray()
    linked = np.bincount(links.end, kept * link_flow - links.loss_fixed, BUSES)
    linked = linked - np.bincount(links.start, link_flow, BUSES)
    injection = np.bincount(offer_bus, accepted, BUSES) + unserved - curtailed - auction.load + linked
    np.testing.assert_allclose(leaving @ flow, injection, atol=near)
    drop = (flow - lines.shift) * lines.reactance
    np.testing.assert_allclose(leaving.T @ np.linalg.lstsq(leaving.T, drop)[0], drop, atol=near)

    # Only lines at a limit may separate prices, each in its own direction.
    at_limit = np.c_[np.diag(flow >= lines.flow_max - near) * 1.0, np.diag(flow <= lines.flow_min + near) * -1.0]
    weighted = np.linalg.pinv(leaving / lines.reactance @ leaving.T) @ (leaving / lines.reactance)
    assert nnls(weighted @ at_limit, -weighted @ leaving.T @ price)[1] <= 3 * cheap


KINDS = {
    "flat": ({}, {}),
    "sloped": ({}, {"sloped": 1.0}),
    "mixed": ({}, {"sloped": 0.5, "must_run": 0.2}),
    "degenerate": ({"round_numbers": True}, {"round_numbers": True}),
    "degenerate and sloped": ({"round_numbers": True}, {"round_numbers": True, "sloped": 0.3, "must_run": 0.2}),
    "ordered ties": ({"round_numbers": True}, {"round_numbers": True, "ordered": True}),
    "shortage": ({}, {"load": 4.0, "sloped": 0.3}),
    "oversupply": ({}, {"load": 0.5, "must_run": 0.8, "sloped": 0.3}),
    "islands and links": ({"islands": 3, "links": 2}, {"sloped": 0.3, "must_run": 0.1}),
    "degenerate islands": ({"islands": 3, "links": 2, "round_numbers": True}, {"round_numbers": True}),
}


def clearings(seed, network_options, auction_options, networks=12, auctions=8):
    """Each auction with its warm-started and its cold result."""
    rng = np.random.default_rng(seed)
    for _ in range(networks):
        lines, links = random_network(rng, **network_options)
        offer_bus = rng.integers(BUSES, size=SEGMENTS)
        grid = make_grid(BUSES, lines, links, offer_bus, EVERY_BUS, offer_bus[:0])
        basis = cold = network.cold_start(grid, SLOTS)
        for _ in range(auctions):
            auction = random_auction(rng, **auction_options)
            warm, basis = clear(auction, grid, basis)
            yield (auction, lines, links, offer_bus), *jax.device_get((warm, clear(auction, grid, cold)[0]))


@pytest.mark.parametrize("kind", KINDS)
def test_clearing_is_optimal_whatever_the_start(kind):
    compared = 0
    for market, warm, cold in clearings(0, *KINDS[kind]):
        assert_optimal(*market, warm)
        np.testing.assert_allclose(warm.price, cold.price, rtol=1e-6, atol=1e-4)
        # Rounding in prices near the cap can move the shares of offers tied at a price near 0.
        np.testing.assert_allclose(
            warm.accepted, cold.accepted, atol=0.5 if "round_numbers" in KINDS[kind][1] else 1e-3
        )
        # HiGHS's quadratic solver gives up on a few markets; the conditions above cover those.
        if optimum := Oracle(*market).solve():
            assert declared_cost(market[0], warm) == pytest.approx(optimum.cost, rel=1e-6, abs=1e-2)
            compared += 1
    assert compared >= 72


@pytest.mark.parametrize("mw", [0.005, 500.0])
@pytest.mark.parametrize("money", [3e-4, 3e3])
def test_units_do_not_matter(mw, money):
    options = {"round_numbers": True, "mw": mw}
    for market, warm, _ in clearings(1, options, {**options, "money": money, "sloped": 0.3}, networks=6):
        assert_optimal(*market, warm, mw, money)


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(("load", "must_run"), [(1, 0), (0, 0), (4, 0.1), (1, 0.8)])
def test_without_binding_limits_a_network_is_one_node(load, must_run, ordered):
    options = {"round_numbers": True, "sloped": 0.2, "load": load, "must_run": must_run, "ordered": ordered}
    for (auction, *_), warm, _ in clearings(2, {"limit": 1e6}, options, networks=4, auctions=25):
        expected = jax.device_get(clear_one_node(auction._replace(load=auction.load.sum(keepdims=True))))
        np.testing.assert_allclose(warm.price, expected.price[0], rtol=1e-6, atol=1e-5)
        np.testing.assert_allclose(warm.accepted, expected.accepted, atol=2e-3)
        assert warm.unserved.sum() == pytest.approx(expected.unserved[0], abs=1e-5)
        assert warm.curtailed.sum() == pytest.approx(expected.curtailed[0], abs=1e-5)

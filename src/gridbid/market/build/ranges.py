"""The default price cap, each generator's range of bids, and how a wide range is graded."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from gridbid.errors import InputError
from gridbid.market.model import Fleet, Pieces, Scenario
from gridbid.rules.forms import BID_FORMS, BidForm, Cost
from gridbid.study.market import Bidding, Market
from gridbid.study.units import Generator

USUAL_PRICE_CAP = 3000.0
LEAST_PRICE = 0.1  # of ordinary prices
KNOTS = 45
WIDE = 4  # times the span of usual bids
BELOW, ABOVE = 0.04, 0.15  # how finely bids outside that span are graded, beside 1 within it
FIRST_SHARE = 0.01  # of a unit's capacity: as much as must reach the cap, if its very first MW cannot


class CostSpan(NamedTuple):
    """Each generator's cost curve at its cheapest and at its dearest."""

    least: Cost
    most: Cost
    capacity: Float[np.ndarray, "generator"]

    @classmethod
    def of(cls, fleet: Fleet, pieces: Pieces, scenario: Scenario) -> "CostSpan":
        capacity = fleet.capacity
        within = np.clip(capacity[pieces.generator] - pieces.start, 0, pieces.end - pieces.start)
        added = np.bincount(pieces.generator, pieces.rise * within * (1 if pieces.share is None else pieces.share))
        mean_rise, top_rise = added / np.where(capacity > 0, capacity, 1), np.zeros(len(capacity))
        np.maximum.at(top_rise, pieces.generator, pieces.rise)
        linear, quadratic = scenario.cost_linear, scenario.cost_quadratic
        return cls(
            Cost(
                linear.least, 0 * top_rise, 2 * quadratic.least, linear.least + mean_rise + quadratic.least * capacity
            ),
            Cost(linear.most, top_rise, 2 * quadratic.most, linear.most + mean_rise + quadratic.most * capacity),
            capacity,
        )

    def line(self, form: BidForm, cost: Cost, share: float) -> tuple[np.ndarray, np.ndarray]:
        """At this share of its capacity, a unit's offer is the first of these plus its bid times the second."""
        offers = (form.offer(np.full(len(self.capacity), bid), cost) for bid in (0.0, 1.0))
        at_zero, at_one = (price + slope * share * self.capacity for price, slope in offers)
        return at_zero, at_one - at_zero

    @property
    def highest(self) -> float:
        return float((self.most.first + self.most.rise + self.most.slope * self.capacity).max())

    def level(self, cap: float) -> float:
        """The size of ordinary prices."""
        mean = np.abs(self.most.average) @ self.capacity / (self.capacity.sum() or 1)
        return float(mean or cap / 100)

    def least_price(self, cap: float) -> float:
        """What a price near 0 counts as. The median keeps out a backstop, such as shed load written as a generator."""
        costs = np.unique(np.abs(self.most.average[self.most.average != 0]))
        return LEAST_PRICE * min(self.level(cap), 3 * float(costs[(len(costs) - 1) // 2]) if len(costs) else cap)


class PriceRanges(NamedTuple):
    floor: float
    cap: float
    level: float
    least_price: float
    price_knots: Float[np.ndarray, "knot"]
    knots: Float[np.ndarray, "generator knot"]
    widest: Float[np.ndarray, "generator knot"]
    wide: Bool[np.ndarray, "generator"]
    responsive: Bool[np.ndarray, "generator"]  # whether a bid can change its offer


def price_ranges(
    given: Market, generators: Sequence[Generator], fleet: Fleet, pieces: Pieces, scenario: Scenario
) -> PriceRanges:
    form, costs = BID_FORMS[given.bidding.form], CostSpan.of(fleet, pieces, scenario)
    most_paid, bids = float(scenario.intercept.most.max(initial=0)), fleet.strategic
    cap = given.price_cap or default_price_cap(costs, most_paid)
    floor = -cap if given.price_floor is None else given.price_floor
    if floor >= cap:
        raise InputError(f"market.price_floor {floor:g} is not below the price cap {cap:g}. Lower it.")
    widest = widest_ranges(form, costs, floor, cap)
    ranges = bid_ranges(generators, given.bidding, widest, costs, bids)
    ends = ranges.T if scenario.fixed_bid is None else np.where(fleet.follows, scenario.fixed_bid.least, ranges.T)
    offers = np.min([form.offer(end, cost._replace(rise=0))[0] for end in ends for cost in costs[:2]], axis=0)
    by_number = bids | (fleet.follows & ~np.array([callable(generator.fixed_bid) for generator in generators]))
    if (lowest := np.where(by_number, offers, costs.least.first).min()) < floor - 1e-12 * abs(floor):
        raise InputError(f"an offer can be as low as {lowest:g}, below market.price_floor {floor:g}. Lower the floor.")
    usual, level = usual_prices(costs, most_paid, cap), costs.level(cap)
    (knots, wide), (widest, _) = (graded_bids(form, costs, ends, usual, level) for ends in (ranges, widest))
    prices = graded(np.array([[floor, cap]]), np.array([usual]), level)[0][0]
    return PriceRanges(
        floor, cap, level, costs.least_price(cap), prices, knots, widest, wide, costs.line(form, costs.most, 1)[1] != 0
    )


def default_price_cap(costs: CostSpan, most_paid: float) -> float:
    """The usual cap, unless the study's currency takes costs, or what buyers would pay, near or past it."""
    needed = max(2 * costs.highest, most_paid)
    return USUAL_PRICE_CAP if needed <= USUAL_PRICE_CAP else float(10 ** np.ceil(np.log10(needed)))


def widest_ranges(form: BidForm, costs: CostSpan, floor: float, cap: float) -> Float[np.ndarray, "generator 2"]:
    """The bids whose offers come nearest to the floor without passing it, and reach the cap in every period."""
    if not form.multiplier:
        # A unit that costs more than the cap can stay out of the market.
        return np.c_[np.full(len(costs.capacity), floor), np.maximum(cap, form.truthful(costs.most))]
    at_zero, cheapest = costs.line(form, costs.least, 0)
    dearest, whole = costs.line(form, costs.most, 0)[1], costs.line(form, costs.most, 1)[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        low = np.where(cheapest > 0, floor / (dearest if floor < 0 else cheapest), 0.0)
        high = (cap - at_zero) / np.maximum(cheapest, FIRST_SHARE * whole)
        high = np.where(cheapest < 0, np.fmin(floor / cheapest, np.where(whole > 0, high, np.inf)), high)
        low = np.where(dearest < 0, cap / dearest, low)
    return np.c_[np.clip(low, -np.inf if form.flat else 0, 1), np.where(np.isfinite(high), np.maximum(high, 1), 2)]


def bid_ranges(
    generators: Sequence[Generator], bidding: Bidding, widest: np.ndarray, costs: CostSpan, bids: np.ndarray
) -> Float[np.ndarray, "generator 2"]:
    """`bids` marks the generators whose range is one of bids."""
    form = BID_FORMS[bidding.form]
    ranges = np.array([g.bid_range or bidding.range or own for g, own in zip(generators, widest, strict=True)], float)
    if not form.flat and form.multiplier and (ranges[bids] < 0).any():
        raise InputError(
            f"market.bidding.range: a {bidding.form} bid below 0 makes an offer fall. Start at 0 or above."
        )
    if not form.multiplier and bids.any() and (top := ranges[bids, 1].max()) < costs.most.first[bids].max() / 4:
        priced = bids & (costs.most.first > 0)
        if "form" not in bidding.model_fields_set or (ranges[:, 1] < costs.most.first / 4)[priced].all():
            raise InputError(
                f"market.bidding.range: a bid of form {bidding.form} is a price, but the range ends at {top:g}, "
                "far below the costs. For multiples of cost, set market.bidding.form to markup; or leave the range out."
            )
    return ranges


def usual_prices(costs: CostSpan, most_paid: float, cap: float) -> tuple[float, float]:
    """Where prices lie while nobody can name their own."""
    return min(0, costs.least.first.min()), max(2 * costs.most.average.max(), most_paid, costs.level(cap))


def graded_bids(form: BidForm, costs: CostSpan, ranges: np.ndarray, usual: tuple[float, float], level: float) -> tuple:
    """Each generator's knots, and whether its range is wide."""
    if not form.multiplier:
        return graded(ranges, np.broadcast_to(usual, ranges.shape), level)
    at_zero, per_bid = costs.line(form, costs.most, 0.5)
    top = np.maximum((usual[1] - at_zero) / np.where(per_bid > 0, per_bid, np.inf), 3)
    return graded(ranges, np.c_[0 * top, top], 1)


def graded(ranges: np.ndarray, usual: np.ndarray, level: float) -> tuple[Float[np.ndarray, "item knot"], np.ndarray]:
    """Points from each range's low end to its high end, and whether it is wide.

    They are evenly spaced, unless it is. Then most lie among the usual bids, and the rest grow in equal ratios.
    """
    shares, wide = np.linspace(0, 1, KNOTS), np.ptp(ranges, axis=1) > WIDE * np.ptp(usual, axis=1)
    knots = ranges[:, :1] * (1 - shares) + ranges[:, 1:] * shares
    for item in np.flatnonzero(wide):
        ends = np.arcsinh(np.r_[ranges[item, 0], np.clip(usual[item], *ranges[item]), ranges[item, 1]] / level)
        reached = np.cumsum(np.r_[0, np.diff(ends) * (BELOW, 1, ABOVE)])
        knots[item, 1:-1] = level * np.sinh(np.interp(shares[1:-1] * reached[-1], reached, ends))
    return knots, wide

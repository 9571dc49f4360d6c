"""The bids that are worth trying, for learners that cannot search from floor to cap.

Rare rewards at the cap swamp a critic, and a few bid levels spread that far are too coarse. The gap is still measured
over the whole range, so it shows if a better bid was left out.
"""

import numpy as np
from jaxtyping import Bool, Float

from gridbid.market.build.ranges import KNOTS, CostSpan, PriceRanges
from gridbid.market.model import Buyers, Fleet, Scenario
from gridbid.rules.forms import BidForm

AROUND_COST = 0.5  # of a unit's cost, on either side
PAST_RIVALS = 1.25  # times the highest price that its firm can set


def explored_knots(
    form: BidForm,
    costs: CostSpan,
    prices: PriceRanges,
    fleet: Fleet,
    scenario: Scenario,
    buyers: Buyers,
    left_out: Bool[np.ndarray, "generator"],
    on_network: bool,
) -> Float[np.ndarray, "generator knot"]:
    """A unit keeps its whole range if the study set it, if its firm is pivotal, or if that has a contract."""
    own, top = costs.most.average, PAST_RIVALS * _highest_prices(costs, fleet, scenario, buyers)
    # A line can shut the cheaper rivals out.
    top = np.maximum(top, PAST_RIVALS * costs.highest if on_network else prices.level)
    contracted = np.isin(fleet.firm, fleet.firm[(fleet.contract_share > 0) | (fleet.contract_volume > 0)])
    narrowed = left_out & prices.wide & np.isfinite(top) & ~contracted
    top = np.maximum(np.where(narrowed, top, 0), own + AROUND_COST * np.abs(own))
    ends = np.c_[costs.least.first - AROUND_COST * np.abs(costs.least.first), top]
    if form.multiplier:
        at_zero, per_bid = costs.line(form, costs.most, 0.5)
        highest = np.maximum((top - at_zero) / np.where(per_bid > 0, per_bid, np.inf), 1 + AROUND_COST)
        ends = np.c_[np.full(len(top), 1 - AROUND_COST), highest]
    ends = np.clip(ends, prices.knots[:, :1], prices.knots[:, -1:])
    return np.where(narrowed[:, None], np.linspace(ends[:, 0], ends[:, 1], KNOTS, axis=1), prices.knots)


def _highest_prices(
    costs: CostSpan, fleet: Fleet, scenario: Scenario, buyers: Buyers
) -> Float[np.ndarray, "generator"]:
    """The price at which the rivals of its firm, at their dearest and scarcest, meet the peak demand without it."""
    load = scenario.load.most @ np.where(buyers.follows_profile, scenario.profile.most[0], 1)
    dearest = costs.most.first + costs.most.rise + costs.most.slope * fleet.capacity
    points = np.r_[dearest, scenario.intercept.most]
    order, nobody = np.argsort(points), np.zeros(len(buyers.slope))
    demand = load + (np.maximum(scenario.intercept.most - points[order, None], 0) / buyers.slope).sum(axis=1)
    mw, firm = np.r_[fleet.capacity * scenario.availability.least, nobody][order], np.r_[fleet.firm, nobody][order]
    by_firm = np.zeros(fleet.firm.max() + 1)
    for one in np.unique(fleet.firm[fleet.strategic]):
        by_firm[one] = points[order].min(where=np.cumsum(mw * (firm != one)) >= demand, initial=np.inf)
    return by_firm[fleet.firm]

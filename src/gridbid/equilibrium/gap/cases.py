"""Firms in periods, laid out for the search."""

from typing import Literal

import jax
import numpy as np

from gridbid.equilibrium.gap import search
from gridbid.market.game import MarketGame
from gridbid.scoring.books import Period

# A firm's own range; the widest range of the market's form; or flat offers at any price from floor to cap.
Reach = Literal["range", "widest", "flat"]


def reaches_beyond(game: MarketGame) -> list[Reach]:
    """Where to look for offers that the market's form or ranges rule out."""
    slots, form = jax.tree.map(np.asarray, game.market.slots), game.rules.form
    if not slots.bids.any():
        return []
    narrow = ((slots.low > slots.widest[..., 0]) | (slots.high < slots.widest[..., -1])).any()
    wanted: dict[Reach, bool] = {"widest": narrow and not form.flat, "flat": narrow or not form.is_price}
    return [reach for reach, needed in wanted.items() if needed]


def make_cases(
    game: MarketGame,
    periods: Period,
    period: np.ndarray,
    agent: np.ndarray,
    undercut: float = search.UNDERCUT,
    reach: Reach = "range",
) -> search.Cases:
    market, offers, bids = game.market, periods.offers, periods.actions[period, agent]
    fleet, slots = jax.tree.map(np.asarray, (market.fleet, market.slots))
    # A store's flow belongs to its schedule, and stays as it is here.
    block, mask, at = slots.block[agent], slots.bids[agent], period[:, None]
    unit, price_grid = np.asarray(market.blocks.generator)[block], np.tile(market.price_knots, (len(period), 1))
    grid, (at_zero, per_bid) = (
        (slots.knots if reach == "range" else slots.widest)[agent],
        periods.price_line[at, :, block].transpose(2, 0, 1),
    )
    if reach == "flat":
        asked = offers.price[at, block] + offers.slope[at, block] * periods.books.dispatch[at, unit]
        bids, grid = np.where(mask, np.minimum(asked, market.price_cap), bids), price_grid[:, None]
        at_zero, per_bid = np.zeros(mask.shape), 1.0 * mask
    flat = np.where((offers.slope == 0) & (offers.high > offers.low), offers.price, np.inf)
    limits = [market.price_floor, market.price_cap, *([] if market.offer_cap is None else [market.offer_cap])]
    cliffs = np.c_[flat[period], np.tile(limits, (len(period), 1)), periods.books.bus_prices[at, fleet.bus[unit]]]
    first, slope = periods.marginal_cost[at, :, block].transpose(2, 0, 1)
    cost, share = first + slope * offers.high[at, block] / 2, fleet.contract_share[unit]
    grid = np.where(mask[..., None], grid, bids[..., None])
    return search.Cases(
        bids, grid, mask, cliffs, price_grid, at_zero, per_bid, 1 - share, cost - share * fleet.strike[unit], undercut
    )

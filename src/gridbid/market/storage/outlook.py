"""What a store is told of the hours ahead: how this period's forecast price stands among theirs."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from gridbid.market.clearing import one_node
from gridbid.market.conditions import Moment, conditions
from gridbid.market.model import Market, Rules
from gridbid.market.offers.auction import Auction
from gridbid.market.offers.bidding import make_offers

SIGNS = ("share_dearer", "above_lowest", "below_highest", "next_rise", "level")
TIE_BREAK = 1e-3  # of the prices' size: where cost is flat, tighter hours still count as dearer


def price_outlook(market: Market, rules: Rules, moment: Moment) -> Float[np.ndarray, "period sign"]:
    """Over the next day, or the rest of the episode. Each sign lies from -1 to 1."""
    prices, spare = map(np.asarray, _forecast(market._replace(grid=None), rules, moment))
    size = np.abs(prices).mean() or 1.0
    prices = prices - TIE_BREAK * size * spare / (np.abs(spare).max() or 1)
    hours, here = market.scenario.hours, np.arange(len(prices))[:, None]
    one_day = round(24 / ((hours[1] - hours[0]) % 24 or 24)) if len(hours) > 1 else 1
    later = here + np.arange(max(min(one_day, rules.periods), 2))
    counts = (later < len(prices)) & (later // rules.periods == here // rules.periods)
    rises = np.where(counts, prices[np.minimum(later, len(prices) - 1)] - prices[here], 0)
    # Losses go with the price, so what pays is a rise relative to it.
    relative = np.tanh(2 * rises / (np.abs(prices[here]) + size / 10))
    dearer = (rises > 0).sum(axis=1) / np.maximum(counts.sum(axis=1) - 1, 1)
    above, below = np.sqrt(-relative.min(axis=1)), np.sqrt(relative.max(axis=1))
    next_rise = np.sign(relative[:, 1]) * np.sqrt(np.abs(relative[:, 1]))
    return np.c_[2 * dearer - 1, 2 * above - 1, 2 * below - 1, next_rise, np.tanh(prices / size / 2)]


@functools.partial(jax.jit, static_argnames="rules")
def _forecast(market: Market, rules: Rules, moment: Moment) -> tuple[Array, Array]:
    """The price and spare MW on one node, with everyone at marginal cost and every draw at its middle."""

    def one_period(period: Array) -> tuple[Array, Array]:
        now, nobody = (
            conditions(market, rules, moment._replace(period=period, load_period=period)),
            0 * market.blocks.slot,
        )
        offers = make_offers(market, rules, now, 1.0 * nobody, nobody > 0)
        auction = Auction(offers, now.loads.sum()[None], market.price_cap, market.price_floor)
        return one_node.clear(auction).price[0], now.available.sum() - now.loads.sum()

    return lax.map(one_period, jnp.arange(len(market.scenario.hours)))

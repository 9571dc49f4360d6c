"""What a firm can read off its residual demand, if it takes its rivals to offer their costs and no line to bind."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from gridbid.market.model import Market, Rules
from gridbid.market.observe.view import View
from gridbid.market.offers.bidding import in_slots
from gridbid.market.replies.reply_bids import wishes
from gridbid.market.storage.advice import advised_flows

SUGGESTING = "residual_demand"
SIGNALS = ("wanted_rise", "highest_wanted_rise", "wants_most")
SUGGESTIONS = ("cost_bid", "reply_bid")
SMALL_RISE = 0.05  # of ordinary prices; larger rises are seen by their logarithm


def are_useful(market: Market, rules: Rules) -> bool:
    """Where a network's own output would have to find one price in thousands, or many prices at once."""
    known = market.scenario.public.all() and not rules.hide_load
    slots = market.slots
    to_the_cap = (slots.high >= slots.widest[..., -1])[slots.bids].any()
    hard = rules.wide_ranges or to_the_cap or slots.bids.sum(axis=1).max(initial=0) > 1
    return bool(rules.form.flat and known and hard)


def suggested(view: View) -> Float[Array, "agent feature"]:
    """The signals, and then the bids at cost and those that set the price that the firm wants."""
    market, seen = view.market, view.forecast
    wished = wishes(market, view.rules, seen._replace(bus_load=seen.bus_load.sum()[None]))
    rise = jnp.arcsinh((wished.price - wished.competitive_price) / (SMALL_RISE * market.price_level))
    wants_most = jnp.arange(len(rise)) == wished.leader
    signals = jnp.stack([rise, jnp.full_like(rise, rise.max()), wants_most], axis=1)
    actions = in_slots(market, jnp.stack([wished.resting, wished.replying]))
    if (stores := market.stores) is not None:
        actions = actions.at[:, stores.firm, stores.slot].set(advised_flows(market, view.moment))
    return jnp.concatenate([signals, *actions], axis=1)


def suggested_span(market: Market) -> list[np.ndarray]:
    most, slots = np.arcsinh(market.price_cap / (SMALL_RISE * market.price_level)), market.slots
    return [
        np.c_[np.tile(signals, (len(bids), 1)), bids, bids]
        for signals, bids in (((0, 0, 0), slots.low), ((most, most, 1), slots.high))
    ]

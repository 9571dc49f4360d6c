"""What a firm can read off its residual demand, if it takes its rivals to offer their costs."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from gridbid.market.model import Market, Rules
from gridbid.market.observe.view import View
from gridbid.market.offers.forms import BID_FORMS
from gridbid.market.replies.reply_bids import wishes

SUGGESTING = "residual_demand"
SIGNALS = ("wanted_rise", "highest_wanted_rise", "wants_most")
SUGGESTIONS = ("cost_bid", "reply_bid")
SMALL_RISE = 0.05  # of ordinary prices; larger rises are seen by their logarithm


def are_useful(market: Market, rules: Rules) -> bool:
    """Where a network's own output would have to find one price in thousands, or many prices at once."""
    known = market.scenario.public.all() and not rules.hide_load
    slots = market.slots
    to_the_cap = (slots.high >= slots.widest[..., -1])[
        slots.mask & ~market.is_store(len(market.blocks.slot))[slots.block]
    ]
    hard = rules.wide_ranges or to_the_cap.any() or (len(to_the_cap) > len(slots.mask))
    return bool(market.grid is None and BID_FORMS[rules.form].flat and known and hard)


def suggested(view: View) -> Float[Array, "agent feature"]:
    """The signals, and then the bids at cost and those that set the price that the firm wants."""
    market, (block, _, _, mask, _, _) = view.market, view.market.slots
    seen = view.forecast
    wished = wishes(market, view.rules, seen._replace(bus_load=seen.bus_load.sum()[None]))
    rise = jnp.arcsinh((wished.price - wished.competitive_price) / (SMALL_RISE * market.price_level))
    wants_most = jnp.arange(len(rise)) == wished.leader
    signals = jnp.stack([rise, jnp.full_like(rise, rise.max()), wants_most], axis=1)
    return jnp.concatenate([signals, wished.resting[block] * mask, wished.replying[block] * mask], axis=1)


def suggested_span(market: Market) -> list[np.ndarray]:
    most, slots = np.arcsinh(market.price_cap / (SMALL_RISE * market.price_level)), market.slots
    return [
        np.c_[np.tile(signals, (len(bids), 1)), bids, bids]
        for signals, bids in (((0, 0, 0), slots.low), ((most, most, 1), slots.high))
    ]

"""A period as each firm faces it on one node, and the bids that carry out its best reply."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from gridbid.market.clearing import one_node
from gridbid.market.conditions import Conditions, add_up
from gridbid.market.model import Market, Rules
from gridbid.market.offers.auction import Auction
from gridbid.market.offers.bidding import (
    block_ranges,
    break_even_bids,
    capped,
    make_offers,
    piece_costs,
    price_line,
    truthful_bids,
    variable_cost,
)
from gridbid.market.offers.mitigation import offer_limits
from gridbid.market.replies.residual_demand import Owners, Reply, best_replies, price_takers_profit

UNDERCUT = 5e-7  # of the price: it survives the float32 of an exported policy
ABOVE = 1e-5  # of ordinary prices: by this much an idle unit stays over the price
WORTH_MOVING = 1e-9  # of the money that changes hands


class Situation(NamedTuple):
    auction: Auction
    owners: Owners
    at_zero: Float[Array, "block"]  # a bid x offers the price at_zero + x * per_bid
    per_bid: Float[Array, "block"]


class Wishes(NamedTuple):
    """What each firm would do if all the others offered their cost."""

    situation: Situation
    competitive_price: Float[Array, ""]
    profit: Float[Array, "firm"]
    price: Float[Array, "firm"]  # the competitive price, if it gains nothing by another
    gain: Float[Array, "firm"]
    resting: Float[Array, "block"]  # bids
    replying: Float[Array, "block"]

    @property
    def leader(self) -> Int[Array, ""]:
        """The firm that wants the highest price, or -1 if all are content."""
        return jnp.where((self.gain > 0).any(), jnp.where(self.gain > 0, self.price, -jnp.inf).argmax(), -1)


def situation(market: Market, rules: Rules, now: Conditions, bids: Array, whole_range: Any = False) -> Situation:
    """With `whole_range`, a firm may reply with any price from floor to cap."""
    fleet, blocks, pieces, firms = market.fleet, market.blocks, market.pieces, len(market.slots.mask)
    count, cost, unit = len(bids), piece_costs(market, now), blocks.generator
    offers = make_offers(market, rules, now, bids, blocks.bids)
    at_zero, per_bid = price_line(market, rules, cost)
    true_price = at_zero + truthful_bids(market, rules, now) * per_bid
    first_cost, cost_slope = cost.first[:count] + cost.slope[:count] * offers.low[:count], cost.slope[:count]
    if len(pieces.block) > len(fleet.firm):
        # A block's pieces are offered at one price, so they count as one, at their mean cost.
        sizes = (offers.high - offers.low)[: len(pieces.block)]
        whole = jnp.pad(add_up(sizes, pieces.block, count), (0, len(sizes) - count))
        sizes = jnp.where(blocks.bids[pieces.block], whole, sizes)
        offers = offers._replace(high=offers.high.at[: len(sizes)].set(offers.low[: len(sizes)] + sizes))
        first_cost, cost_slope = jnp.where(blocks.strategic, true_price, first_cost), 0 * cost_slope

    low, high = block_ranges(market)
    lowest, highest = at_zero + low * per_bid, at_zero + capped(market, rules, now, high) * per_bid
    top = jnp.minimum(market.price_cap, offer_limits(market, rules, now, true_price))
    lowest = jnp.where(whole_range, market.price_floor, lowest)
    highest = jnp.where(whole_range, jnp.maximum(top, true_price), highest)
    # A unit that is paid its strike whatever the price takes no part in choosing one.
    exposed = (fleet.contract_share == 0) & (fleet.firm < firms)
    counts = exposed[unit] & (blocks.strategic | (~blocks.bids & (cost_slope == 0)))
    owner = jnp.where(exposed, fleet.firm, firms)
    fixed_profit = now.contract_value - variable_cost(market, now, now.least) - fleet.cost_constant
    owners = Owners(
        firm=jnp.where(counts, blocks.firm, firms),
        moves=blocks.strategic & counts,
        cost=first_cost,
        cost_slope=cost_slope,
        lowest=lowest,
        highest=highest,
        position=add_up(now.least - now.contract_volume, owner, firms + 1)[:firms],
        fixed_profit=add_up(fixed_profit, owner, firms + 1)[:firms],
    )
    return Situation(Auction(offers, now.bus_load, market.price_cap, market.price_floor), owners, at_zero, per_bid)


def reply_bids(
    market: Market, rules: Rules, faced: Situation, reply: Reply, before: Array, resting: Array
) -> Float[Array, "block"]:
    """The last block to run sets the price. Cheaper blocks go under it, and spare ones over it."""
    owners, (low, high, _, _) = faced.owners, faced.auction.offers
    own = Reply(*(jnp.append(values, values[0])[owners.firm] for values in reply))
    size = (high - low)[: len(before)]
    rounding = one_node.ROUNDING * 100 * (own.output + size)
    runs, last = before < own.output - rounding, before + size >= own.output - rounding
    margin = UNDERCUT * jnp.maximum(jnp.abs(own.price), market.price_level / 100)
    setting, usual = own.price + jnp.where(own.undercuts, -margin, margin), faced.at_zero + resting * faced.per_bid
    under = jnp.minimum(usual, setting - margin) if rules.pricing.marginal else setting - margin
    price = jnp.where(runs, jnp.where(last, setting, under), jnp.maximum(usual, own.price + 2 * margin))
    bids = (price - faced.at_zero) / jnp.where(faced.per_bid != 0, faced.per_bid, 1)
    movable = owners.moves & (faced.per_bid != 0) & jnp.isfinite(own.profit)
    return jnp.where(movable, jnp.clip(bids, *block_ranges(market)), resting)


def _with_entry_bids(market: Market, rules: Rules, now: Conditions, at_cost: Array) -> Float[Array, "block"]:
    """Where cost rises with output, an idle unit can undercut its full-load cost, since it would sell only a part.

    It offers its average cost at what the marginal unit sells, which is what it would sell in that one's place.
    """
    offers, count = make_offers(market, rules, now, at_cost, market.blocks.bids), len(at_cost)
    auction = Auction(offers, now.bus_load, market.price_cap, market.price_floor)
    cleared, cost = one_node.clear(auction, sloped=rules.sloped_offers), piece_costs(market, now)
    sold, size = (cleared.accepted - offers.low)[:count], (offers.high - offers.low)[:count]
    last_sold = jnp.where(offers.price[:count] >= offers.price[:count].max(where=sold > 0, initial=-jnp.inf), sold, 0)
    entry = cost.first + cost.slope * (offers.low[:count] + jnp.minimum(last_sold.sum(), size) / 2)
    at_zero, per_bid = price_line(market, rules, cost)
    lowered = (jnp.maximum(entry, cleared.price[0] + ABOVE * market.price_level) - at_zero) / per_bid
    return jnp.where(
        (sold <= 0) & (per_bid > 0) & market.blocks.strategic,
        jnp.clip(lowered, block_ranges(market)[0], at_cost),
        at_cost,
    )


def _as_one(owners: Owners, merged: Array) -> Owners:
    """If `merged`, the first firm owns all that any firm does."""
    first = jnp.arange(len(owners.position)) == 0
    position, fixed_profit = (jnp.where(merged, first * part.sum(), part) for part in owners[-2:])
    firm = jnp.where(merged & (owners.firm < len(first)), 0, owners.firm)
    return owners._replace(firm=firm, position=position, fixed_profit=fixed_profit)


def wishes(market: Market, rules: Rules, now: Conditions, merged: Any = None) -> Wishes:
    resting = jnp.clip(break_even_bids(market, rules, now), *block_ranges(market))
    if now.fixed_bids is not None:
        resting = jnp.where(market.blocks.strategic, resting, now.fixed_bids[market.blocks.generator])
    if rules.sloped and len(market.pieces.block) == len(market.fleet.firm):
        resting = _with_entry_bids(market, rules, now, resting)
    faced = situation(market, rules, now, resting)
    faced = faced if merged is None else faced._replace(owners=_as_one(faced.owners, merged))
    price = one_node.clear(faced.auction, sloped=rules.sloped_offers).price[0]
    reply, before = best_replies(faced.auction, faced.owners, sloped=rules.sloped_offers)
    taking = price_takers_profit(faced.auction, faced.owners, price)
    stakes = (jnp.abs(price) + market.price_level) * jnp.abs(faced.auction.offers.high).sum()
    gains: Bool[Array, "firm"] = reply.profit > taking + WORTH_MOVING * stakes
    # Paid as bid, a firm that is content with the price must still ask for it.
    worthwhile = jnp.where(gains | (not rules.pricing.marginal), reply.profit, -jnp.inf)
    replying = reply_bids(market, rules, faced, reply._replace(profit=worthwhile), before, resting)
    profit = jnp.where(gains, reply.profit, taking)
    return Wishes(faced, price, profit, jnp.where(gains, reply.price, price), profit - taking, resting, replying)

"""From costs and bids to the period's auction."""

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from gridbid.market.conditions import Conditions, add_up
from gridbid.market.model import Market, Rules
from gridbid.market.offers.auction import Offers
from gridbid.market.offers.mitigation import by_own_rule, offer_limits
from gridbid.rules.forms import Cost


def by_piece(market: Market, values: Float[Array, "generator"]) -> Float[Array, "piece"]:
    return values if len(values) == len(market.pieces.generator) else values[market.pieces.generator]


def blocks_by_piece(market: Market, values: Float[Array, "block"]) -> Float[Array, "piece"]:
    return values if len(values) == len(market.pieces.block) else values[market.pieces.block]


def in_blocks(market: Market, mw: Float[Array, "piece"]) -> Float[Array, "piece"]:
    """A generator's steps are equal shares of its whole curve, so it is the same to the market which bid is whose."""
    return mw if market.pieces.share is None else mw * market.pieces.share


def by_generator(market: Market, values: Float[Array, "piece"]) -> Float[Array, "generator"]:
    count = len(market.fleet.capacity)
    return values if len(values) == count else add_up(values, market.pieces.generator, count)


def variable_cost(market: Market, now: Conditions, output: Float[Array, "generator"]) -> Float[Array, "generator"]:
    """Per hour."""
    pieces = market.pieces
    cost = (now.cost_linear + now.cost_quadratic * output) * output
    if len(pieces.generator) > len(output):
        within = jnp.clip(by_piece(market, output) - pieces.start, 0, pieces.end - pieces.start)
        cost += by_generator(market, pieces.rise * in_blocks(market, within))
    return cost


def piece_costs(market: Market, now: Conditions) -> Cost:
    capacity, pieces = market.fleet.capacity, market.pieces
    average = now.cost_linear + now.cost_quadratic * capacity
    if len(pieces.generator) > len(capacity):
        average = jnp.where(
            capacity > 0, variable_cost(market, now, capacity) / jnp.where(capacity > 0, capacity, 1), average
        )
    return Cost(
        by_piece(market, now.cost_linear),
        pieces.rise,
        2 * by_piece(market, now.cost_quadratic) / (1 if pieces.share is None else pieces.share),
        by_piece(market, average),
    )


def capped(market: Market, rules: Rules, now: Conditions, bids: Float[Array, "block"]) -> Float[Array, "block"]:
    """The bids as the market's mitigation leaves them."""
    truthful = truthful_bids(market, rules, now)
    bids = by_own_rule(market, rules, now, bids, truthful)
    if market.offer_cap is None and market.pivotal_cap is None:
        return bids
    pieces, cost = market.pieces, piece_costs(market, now)
    limit = blocks_by_piece(market, offer_limits(market, rules, now, truthful))
    top = jnp.minimum(by_piece(market, now.available), pieces.end) - pieces.start
    offers = (rules.form.offer(jnp.full_like(top, bid), cost) for bid in (0.0, 1.0))
    at_zero, at_one = (price + slope * top for price, slope in offers)
    most = jnp.where((at_one > at_zero) & (top > 0), (limit - at_zero) / (at_one - at_zero), jnp.inf)
    most = jnp.full_like(bids, jnp.inf).at[pieces.block].min(most)
    return jnp.minimum(bids, jnp.maximum(most, truthful))


def make_offers(
    market: Market,
    rules: Rules,
    now: Conditions,
    bids: Float[Array, "block"],
    bidding: Bool[Array, "block"],
    flat: Bool[Array, "block"] | None = None,
) -> Offers:
    """The generators' pieces, then the elastic buyers. A generator that is not `bidding` offers its marginal cost.

    The bid of a `flat` block is one price for all its MW, whatever the market's form.
    """
    pieces, cost = market.pieces, piece_costs(market, now)
    price, slope = rules.form.offer(blocks_by_piece(market, capped(market, rules, now, bids)), cost)
    if flat is not None:
        asked, flat = blocks_by_piece(market, bids), blocks_by_piece(market, flat)
        if market.offer_cap is not None:
            asked = jnp.minimum(asked, jnp.maximum(market.offer_cap, cost.average))
        price, slope = jnp.where(flat, asked, price), jnp.where(flat, 0, slope)
    bidding = blocks_by_piece(market, bidding)
    price, slope = jnp.where(bidding, price, cost.first + cost.rise), jnp.where(bidding, slope, cost.slope)
    bottom = jnp.where(jnp.arange(len(price)) < len(bids), -jnp.inf, 0.0)
    low, high = (
        in_blocks(market, jnp.clip(by_piece(market, output) - pieces.start, bottom, pieces.end - pieces.start))
        for output in (now.least, now.available)
    )
    sellers = Offers(low, high, jnp.where(price < market.price_floor, market.price_floor, price), slope)
    if not len(now.intercept):
        return sellers
    wanted = now.intercept / market.buyers.slope
    buyers = Offers(-wanted, 0 * wanted, now.intercept, market.buyers.slope)
    return sellers.join(buyers)


def price_line(market: Market, rules: Rules, cost: Cost) -> tuple[Float[Array, "block"], Float[Array, "block"]]:
    """A bid x offers a block's first MW at the first of these plus x times the second."""
    at_zero, at_one = (rules.form.offer(jnp.full_like(cost.first, bid), cost)[0] for bid in (0.0, 1.0))
    count = len(market.blocks.slot)
    return at_zero[:count], (at_one - at_zero)[:count]


def neighbouring_bids(market: Market, rules: Rules, now: Conditions, bids: Array) -> Float[Array, "2 block"]:
    """The bids at which a block's offer meets the next rival's below it, and the next above it."""
    blocks, count, pieces = market.blocks, len(bids), len(market.pieces.generator)
    low, high, price, _ = (values[:pieces] for values in make_offers(market, rules, now, bids, blocks.bids))
    rival, own = (blocks_by_piece(market, blocks.firm) != blocks.firm[:, None]) & (high > low), price[:count, None]
    below = jnp.where(rival & (price <= own), price, -jnp.inf).max(axis=1)
    above = jnp.where(rival & (price > own), price, jnp.inf).min(axis=1)
    at_zero, per_bid = price_line(market, rules, piece_costs(market, now))
    return jnp.where(per_bid > 0, (jnp.stack([below, above]) - at_zero) / per_bid, bids)


def truthful_bids(market: Market, rules: Rules, now: Conditions) -> Float[Array, "block"]:
    """A step is at true cost if it asks what its own MW cost on average."""
    blocks, cost = market.blocks, piece_costs(market, now)
    bids = rules.form.truthful(cost)[: len(blocks.slot)]
    if rules.steps > 1:
        size = market.fleet.capacity / rules.steps
        totals = jnp.stack([variable_cost(market, now, size * step) for step in range(rules.steps + 1)])
        by_step = jnp.diff(totals, axis=0) / jnp.where(size > 0, size, 1)
        bids = jnp.where(size > 0, by_step, now.cost_linear)[blocks.step, blocks.generator]
    return bids


def break_even_bids(market: Market, rules: Rules, now: Conditions) -> Float[Array, "block"]:
    """True cost; but a unit that is paid its strike for all its output should run at any price, or at none."""
    bids = truthful_bids(market, rules, now)
    if not rules.contracts:
        return bids
    fleet, unit, (low, high) = market.fleet, market.blocks.generator, block_ranges(market)
    pays = fleet.strike[unit] > piece_costs(market, now).average[: len(bids)]
    return jnp.where((fleet.contract_share[unit] > 0) & rules.pricing.marginal, jnp.where(pays, low, high), bids)


def by_block(market: Market, values: Float[Array, "agent slot"]) -> Float[Array, "block"]:
    blocks = market.blocks
    return values[blocks.firm * blocks.strategic, blocks.slot] if len(values) else jnp.zeros(len(blocks.firm))


def in_slots(market: Market, values: Float[Array, "*batch block"]) -> Float[Array, "*batch agent slot"]:
    """With 0 in a slot that is no block's."""
    return jnp.where(market.slots.bids, values[..., market.slots.block], 0)


def block_ranges(market: Market) -> tuple[Float[Array, "block"], Float[Array, "block"]]:
    return by_block(market, market.slots.low), by_block(market, market.slots.high)

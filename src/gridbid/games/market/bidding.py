"""From costs and bids to the period's auction."""

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from gridbid.games.market.bid_forms import BID_FORMS, Cost
from gridbid.games.market.conditions import Conditions, add_up
from gridbid.games.market.model import Market, Rules
from gridbid.games.market.offers import Auction, Offers


def by_piece(market: Market, values: Float[Array, "generator"]) -> Float[Array, "piece"]:
    return values if len(values) == len(market.pieces.generator) else values[market.pieces.generator]


def by_generator(market: Market, values: Float[Array, "piece"]) -> Float[Array, "generator"]:
    count = len(market.fleet.capacity)
    return values if len(values) == count else add_up(values, market.pieces.generator, count)


def variable_cost(market: Market, now: Conditions, output: Float[Array, "generator"]) -> Float[Array, "generator"]:
    """Per hour."""
    pieces = market.pieces
    cost = (now.cost_linear + now.cost_quadratic * output) * output
    if len(pieces.generator) > len(output):
        cost += by_generator(
            market, pieces.rise * jnp.clip(by_piece(market, output) - pieces.start, 0, pieces.end - pieces.start)
        )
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
        2 * by_piece(market, now.cost_quadratic),
        by_piece(market, average),
    )


def capped(market: Market, rules: Rules, now: Conditions, bids: Float[Array, "generator"]) -> Float[Array, "generator"]:
    """The bids as the offer cap leaves them."""
    if market.offer_cap is None:
        return bids
    pieces, cost = market.pieces, piece_costs(market, now)
    top = jnp.minimum(by_piece(market, now.available), pieces.end) - pieces.start
    offers = (BID_FORMS[rules.form].offer(jnp.full_like(top, bid), cost) for bid in (0.0, 1.0))
    at_zero, at_one = (price + slope * top for price, slope in offers)
    most = jnp.where((at_one > at_zero) & (top > 0), (market.offer_cap - at_zero) / (at_one - at_zero), jnp.inf)
    most = jnp.full_like(bids, jnp.inf).at[pieces.generator].min(most)
    return jnp.minimum(bids, jnp.maximum(most, truthful_bids(market, rules, now)))


def make_offers(
    market: Market, rules: Rules, now: Conditions, bids: Float[Array, "generator"], bidding: Bool[Array, "generator"]
) -> Offers:
    """The generators' pieces, then the elastic buyers. A generator that is not `bidding` offers its marginal cost."""
    pieces, cost = market.pieces, piece_costs(market, now)
    price, slope = BID_FORMS[rules.form].offer(by_piece(market, capped(market, rules, now, bids)), cost)
    bidding = by_piece(market, bidding)
    price, slope = jnp.where(bidding, price, cost.first + cost.rise), jnp.where(bidding, slope, cost.slope)
    bottom = jnp.where(jnp.arange(len(price)) < len(bids), -jnp.inf, 0.0)
    low, high = (
        jnp.clip(by_piece(market, output) - pieces.start, bottom, pieces.end - pieces.start)
        for output in (now.least, now.available)
    )
    sellers = Offers(low, high, price, slope)
    if not len(now.intercept):
        return sellers
    wanted = now.intercept / market.buyers.slope
    buyers = Offers(-wanted, 0 * wanted, now.intercept, market.buyers.slope)
    return Offers(*map(jnp.concatenate, zip(sellers, buyers, strict=True)))


def make_auction(market: Market, now: Conditions, offers: Offers, tie_chance: Float[Array, "segment"]) -> Auction:
    order = tie_chance if len(tie_chance) else None
    if order is not None and market.grid is not None:
        order = (order[None, :] < order[:, None]).sum(axis=1).astype(float)
    return Auction(offers, now.bus_load, market.price_cap, market.price_floor, order)


def price_line(rules: Rules, cost: Cost) -> tuple[Float[Array, "piece"], Float[Array, "piece"]]:
    """A bid x offers a piece's first MW at the first of these plus x times the second."""
    at_zero, at_one = (BID_FORMS[rules.form].offer(jnp.full_like(cost.first, bid), cost)[0] for bid in (0.0, 1.0))
    return at_zero, at_one - at_zero


def neighbouring_bids(market: Market, rules: Rules, now: Conditions, bids: Array) -> Float[Array, "2 generator"]:
    """The bids at which a generator's offer meets the next rival's below it, and the next above it."""
    fleet, count, pieces = market.fleet, len(bids), len(market.pieces.generator)
    low, high, price, _ = (values[:pieces] for values in make_offers(market, rules, now, bids, fleet.strategic))
    rival, own = (by_piece(market, fleet.firm) != fleet.firm[:, None]) & (high > low), price[:count, None]
    below = jnp.where(rival & (price <= own), price, -jnp.inf).max(axis=1)
    above = jnp.where(rival & (price > own), price, jnp.inf).min(axis=1)
    at_zero, per_bid = (values[:count] for values in price_line(rules, piece_costs(market, now)))
    return jnp.where(per_bid > 0, (jnp.stack([below, above]) - at_zero) / per_bid, bids)


def truthful_bids(market: Market, rules: Rules, now: Conditions) -> Float[Array, "generator"]:
    return BID_FORMS[rules.form].truthful(piece_costs(market, now))[: len(now.available)]

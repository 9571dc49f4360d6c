"""One auction, from the firms' orders to the books."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from gridbid.market.conditions import Conditions
from gridbid.market.model import Market, Rules
from gridbid.market.offers.auction import Auction, Cleared, Offers
from gridbid.market.offers.bidding import by_block, make_offers
from gridbid.market.settlement import Ledger, offered_cost, settle
from gridbid.market.storage.charge import store_offers


class Orders(NamedTuple):
    bids: Float[Array, "block"]
    flows: Float[Array, "store"] | None  # MW to sell

    @classmethod
    def of(cls, market: Market, now: Conditions, actions: Float[Array, "agent slot"]) -> "Orders":
        blocks, stores, bids = market.blocks, market.stores, by_block(market, actions)
        if now.fixed_bids is not None:
            bids = jnp.where(blocks.strategic, bids, now.fixed_bids[blocks.generator])
        return cls(bids, None if stores is None else actions[stores.firm, stores.slot])


class Round(NamedTuple):
    offers: Offers  # the generators' pieces, the elastic buyers, and the stores
    cleared: Cleared
    ledger: Ledger
    basis: Any


class Variation(NamedTuple):
    """How an auction departs from the market's own. What is None is left out of the compiled program."""

    competitive: Any = None  # whether every generator offers marginal cost, under uniform pricing
    flat: Any = None  # the blocks whose bid is one price for all their MW, whatever the bid form
    prices: Any = None  # where a range of bus prices fits the dispatch, those that are not NaN hold
    only_firm: Any = None  # the one firm whose payments are wanted


AS_IT_IS = Variation()


def hold_auction(
    market: Market, rules: Rules, now: Conditions, basis: Any, orders: Orders, variation: Variation = AS_IT_IS
) -> Round:
    strategic = True if variation.competitive is None else ~variation.competitive
    offers = make_offers(market, rules, now, orders.bids, market.blocks.bids & strategic, variation.flat)
    if market.stores is not None:
        offers = offers.join(
            store_offers(market.stores, now.charge, orders.flows, market.price_floor, market.price_cap)
        )
    ties = now.tie_chance if len(now.tie_chance) else None
    auction = Auction(offers, now.bus_load, market.price_cap, market.price_floor, ties)
    sloped = rules.sloped_offers if variation.competitive is None else rules.sloped
    cleared, basis = rules.spot.mechanism.clear(auction, market.grid, basis, sloped)
    if variation.prices is not None:
        cleared = cleared._replace(price=jnp.where(jnp.isnan(variation.prices), cleared.price, variation.prices))

    def saved_by(firm: Array) -> Array:
        gone = jnp.pad(
            market.fleet.firm[market.pieces.generator] == firm, (0, len(offers.low) - len(market.pieces.block))
        )
        rest = offers._replace(low=offers.low * ~gone, high=offers.high * ~gone)
        without, _ = rules.spot.mechanism.clear(auction._replace(offers=rest), market.grid, basis, sloped)
        return jnp.where(
            without.ok, offered_cost(market, rest, without) - offered_cost(market, offers, cleared), jnp.nan
        )

    def saving() -> Float[Array, "generator"]:
        if variation.only_firm is not None:
            return jnp.where(market.fleet.firm == variation.only_firm, saved_by(variation.only_firm), 0)
        return lax.map(saved_by, jnp.arange(rules.firms))[market.fleet.firm]

    ledger = settle(market, rules, now, offers, cleared, strategic, saving)
    if rules.own_rules or not rules.pricing.marginal:
        cleared = cleared._replace(ok=cleared.ok & jnp.isfinite(ledger.revenue.sum() + offers.price.sum()))
    if market.hedge and market.grid is not None:
        cleared = cleared._replace(ok=cleared.ok & jnp.isfinite(now.contract_volume.sum()))
    return Round(offers, cleared, ledger, basis)

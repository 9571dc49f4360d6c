"""Each firm as a small market of its own, so that a trial bid is offered and settled without the rest of the fleet."""

from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from gridbid.market.build.fleet import places_in_firm
from gridbid.market.clearing.rivals import AgainstRivals, Levels, Rivals, Totals, sort_offers
from gridbid.market.conditions import Conditions
from gridbid.market.model import Market, Rules
from gridbid.market.offers.auction import Auction, Offers
from gridbid.market.offers.bidding import make_offers
from gridbid.market.offers.mitigation import pivotal_firms
from gridbid.market.round import Orders

BY_GENERATOR = "cost_linear", "cost_quadratic", "least", "available", "contract_volume", "contract_value"
NOWHERE = -1e300  # MW: a piece that starts and ends here is empty, even of negative output
FEWEST_OFFERS = 48  # a smaller market is cleared whole in less time than the search takes to compile
SORT_SIZE = 32  # sorting an offer takes as long as clearing this many
SEARCH_SIZE = 8  # a trial's search and the rivals' stand-ins take as long as this many more offers


class Portfolios(NamedTuple):
    """Where each bidding firm's parts are in the whole market. They keep its order, and -1 pads them to one width."""

    generator: Int[np.ndarray, "firm generator"]
    block: Int[np.ndarray, "firm block"]
    piece: Int[np.ndarray, "firm piece"]
    generator_place: Int[np.ndarray, "generator"]  # in its firm's row
    block_place: Int[np.ndarray, "block"]

    @property
    def trial_size(self) -> int:
        """A trial takes as long as clearing a whole market of this many offers."""
        return 2 * self.piece.shape[1] + SEARCH_SIZE


class SortedPeriod(NamedTuple):
    """What all the trials in a period share."""

    now: Conditions
    bids: Float[Array, "block"]
    offers: Offers
    pivotal: Bool[Array, "firm"]
    levels: Levels
    totals: Totals


def make_portfolios(market: Market, rules: Rules) -> Portfolios | None:
    """None if a trial needs the whole market, or would be as quick with it."""
    apart = rules.pricing.separable and not (rules.own_rules or rules.random_ties) and market.stores is None
    firms = len((market.all_slots or market.slots).mask)
    if not (apart and rules.spot.mechanism.has_one_price and firms):
        return None

    def table(firm: np.ndarray, first: int) -> np.ndarray:
        """Each firm's items, from the `first` on."""
        items = first + np.flatnonzero(firm[first:] < firms)
        place = places_in_firm(firm[items])
        found = np.full((firms, place.max(initial=-1) + 1), -1)
        found[firm[items], place] = items
        return found

    def places(rows: np.ndarray, count: int) -> np.ndarray:
        found = np.zeros(count, int)
        found[rows[rows >= 0]] = np.nonzero(rows >= 0)[1]
        return found

    fleet, blocks = market.fleet, market.blocks
    generator = table(fleet.firm, 0)
    block = np.c_[generator, table(blocks.firm, len(fleet.firm))]
    piece = np.c_[block, table(fleet.firm[market.pieces.generator], len(blocks.firm))]
    found = Portfolios(generator, block, piece, places(generator, len(fleet.firm)), places(block, len(blocks.firm)))
    return found if len(market.offer_bus) >= max(found.trial_size, FEWEST_OFFERS) else None


def sort_period(market: Market, rules: Rules, now: Conditions, orders: Orders) -> SortedPeriod:
    offers = make_offers(market, rules, now, orders.bids, market.blocks.bids)
    auction = Auction(offers, now.bus_load, market.price_cap, market.price_floor)
    pivotal = pivotal_firms(market, rules, now, now.loads.sum())
    return SortedPeriod(now, orders.bids, offers, pivotal, *sort_offers(auction, rules.sloped_offers))


def rules_alone(rules: Rules) -> Rules:
    return replace(rules, stages=(replace(rules.spot, mechanism=AgainstRivals()),), firms=1)


def firm_alone(
    market: Market, portfolios: Portfolios, periods: SortedPeriod, period: Int[Array, ""], firm: Int[Array, ""]
) -> tuple[Market, Conditions, Orders]:
    """The market in which this firm is firm 0 and the only seller, in one of the `periods`. Padding has no MW."""
    generator, block, piece = (rows[firm] for rows in portfolios[:3])

    def own(parts: Any, items: Array) -> Any:
        return jax.tree.map(lambda values: values[items], parts)

    def own_now(values: Array, items: Array) -> Array:
        return jnp.where(items >= 0, values[period, items], 0)

    def owner(items: Array) -> Array:
        return jnp.where(items >= 0, 0, -1)

    blocks, pieces = own(market.blocks, block), own(market.pieces, piece)
    present = Offers(*(own_now(values, piece) for values in periods.offers))
    alone = market._replace(
        fleet=own(market.fleet, generator)._replace(firm=0 * generator),
        sellers=own(market.sellers, generator)._replace(firm=owner(generator)),
        blocks=blocks._replace(generator=portfolios.generator_place[blocks.generator], firm=owner(block)),
        pieces=pieces._replace(
            generator=portfolios.generator_place[pieces.generator],
            block=portfolios.block_place[pieces.block],
            start=jnp.where(piece >= 0, pieces.start, NOWHERE),
            end=jnp.where(piece >= 0, pieces.end, NOWHERE),
        ),
        buyers=jax.tree.map(lambda values: values[:0], market.buyers),
        offer_bus=0 * piece,
        grid=Rivals(periods.levels, period, own(periods.totals, period), present),  # type: ignore[arg-type]
    )
    now = own(periods.now._replace(**dict.fromkeys(BY_GENERATOR), fixed_bids=None), period)._replace(
        **{name: own_now(getattr(periods.now, name), generator) for name in BY_GENERATOR},
        loads=1.0 * periods.pivotal[period, firm][None],  # alone, it is pivotal for any load at all
        intercept=jnp.zeros(0),
        bus_load=jnp.zeros(1),
    )
    return alone, now, Orders(own_now(periods.bids, block), None)

"""What is written down of one period of play."""

import operator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from gridbid.market.conditions import Moment, pick
from gridbid.market.game import MarketGame, MarketState
from gridbid.market.observe.view import Memory
from gridbid.market.offers.auction import Offers
from gridbid.market.offers.bidding import by_piece, capped, piece_costs, price_line
from gridbid.market.round import Orders, Round
from gridbid.scoring.monitor import SAME_PRICE, Watch, watch


class Books(NamedTuple):
    """What is averaged over periods."""

    bids: Float[Array, "generator"]  # the mean of its steps
    steps: Float[Array, "generator step"] | None  # rising
    bought: Float[Array, "store"] | None  # MW
    dispatch: Float[Array, "seller"]
    won: Float[Array, "seller"]  # 1 if it ran above its least output
    sets_price: Float[Array, "seller"]
    spot_profit: Float[Array, "seller"]
    contract: Float[Array, "seller"]
    bus_prices: Float[Array, "bus"]
    flows: Float[Array, "line"]
    load: Float[Array, ""]
    served: Float[Array, ""]
    load_served: Float[Array, ""]
    unserved: Float[Array, ""]
    curtailed: Float[Array, ""]
    cost: Float[Array, ""]
    payments: Float[Array, ""]
    revenue: Float[Array, ""]
    value: Float[Array, ""]
    watch: Watch


class Period(NamedTuple):
    moment: Moment
    last: Memory
    actions: Float[Array, "agent slot"]
    offers: Offers
    price_line: Float[Array, "2 block"]  # a bid x offers its first MW at price_line[0] + x * price_line[1]
    marginal_cost: Float[Array, "2 piece"]  # at each piece's start, and its slope
    books: Books
    ok: Bool[Array, ""]


def record(game: MarketGame, state: MarketState, actions: Array, played: Round) -> Period:
    market, now, (offers, cleared, ledger, _) = game.market, game.conditions(state), played
    fleet, generators = market.fleet, len(market.fleet.bus)
    bids, cost = Orders.of(market, now, actions).bids, piece_costs(market, now)

    pieces = len(cost.first)
    asked = (offers.price + offers.slope * cleared.accepted)[:pieces]
    price = by_piece(market, pick(cleared.price, fleet.bus))
    running = (cleared.accepted > offers.low + 1e-6 * (offers.high - offers.low))[:pieces]
    setting = running & (jnp.abs(asked - price) <= SAME_PRICE * jnp.abs(price))
    won, sets_price = (jnp.zeros(generators, bool).at[market.pieces.generator].max(flag) for flag in (running, setting))
    blocks, allowed, steps = market.blocks, capped(market, game.rules, now, bids), None
    if game.rules.steps > 1:
        steps = jnp.zeros((generators, game.rules.steps)).at[blocks.generator, blocks.step].set(allowed).sort(axis=1)
    books = Books(
        bids=allowed if steps is None else jnp.where(fleet.strategic, steps.mean(axis=1), allowed[:generators]),
        steps=steps,
        bought=None if market.stores is None else jnp.maximum(-market.of_stores(ledger.dispatch), 0),
        dispatch=ledger.dispatch,
        won=jnp.append(won, market.of_stores(ledger.dispatch) > 0) * 1.0,
        sets_price=market.by_seller(sets_price * 1.0),
        spot_profit=ledger.revenue - ledger.cost,
        contract=ledger.contract,
        bus_prices=cleared.price,
        flows=cleared.flow,
        load=now.loads.sum(),
        served=ledger.served,
        unserved=cleared.unserved.sum(),
        curtailed=cleared.curtailed.sum(),
        cost=ledger.cost.sum(),
        payments=ledger.payments,
        revenue=ledger.revenue.sum() + ledger.injections,
        load_served=ledger.load_served,
        value=ledger.value,
        watch=watch(game, now, cost, played),
    )
    line = jnp.stack(price_line(market, game.rules, cost))
    return Period(
        state.moment,
        state.last,
        actions,
        offers,
        line,
        jnp.stack([cost.first + cost.rise, cost.slope]),
        books,
        cleared.ok,
    )


def for_table(periods: Period) -> Period:
    """Without what is large and is in no table."""
    absent: Any = None
    books = periods.books._replace(won=absent, sets_price=absent, watch=absent)
    return Period(
        periods.moment, absent, absent, absent, absent, periods.marginal_cost[:, :1].copy(), books, periods.ok
    )


class Peak:
    """Watches for the period in which most is served. In a shortage no bid matters, so such a period comes last."""

    def __init__(self) -> None:
        self.rank, self.step = (False, -np.inf), 0
        self.period: Any = None

    def see(self, chunk: Period, first: int) -> None:
        books = chunk.books
        for row in np.lexsort((-books.served, books.unserved > 0))[:1]:
            if (rank := (not books.unserved[row] > 0, books.served[row])) > self.rank or self.period is None:
                self.rank, self.step, self.period = (
                    rank,
                    first + int(row),
                    jax.tree.map(operator.itemgetter([row]), chunk),
                )

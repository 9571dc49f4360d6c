"""Playing a market with frozen strategies, and keeping the books."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float

from gridbid.analysis.monitor import SAME_PRICE, Watch, watch
from gridbid.errors import ClearingError
from gridbid.games.market.bidding import by_piece, capped, piece_costs, price_line
from gridbid.games.market.conditions import Moment, pick
from gridbid.games.market.game import MarketGame, MarketState, Round
from gridbid.games.market.observation import Memory
from gridbid.games.market.offers import Offers
from gridbid.learning.loop import key_at
from gridbid.learning.policy import Policy

CHUNK = 240  # periods in one compiled call
SETTLING_PERIODS = 96  # played unscored first, if the firms remember the period before
RANGE_EDGE = 0.01  # a bid within this share of its range from an end is at the edge


class Schedule(eqx.Module):
    """Bids fixed beforehand: one row for each period, or one for all."""

    bids: Float[Array, "period agent slot"]


class Strategy(NamedTuple):
    """The two flags set the policy aside; as arrays, they let one compiled program serve all three."""

    policy: Policy | Schedule
    truthful: Any = np.False_
    competitive: Any = np.False_  # everyone offers marginal cost

    def __call__(self, game: MarketGame, state: MarketState) -> Float[Array, "agent slot"]:
        def chosen() -> Array:
            if isinstance(self.policy, Schedule):
                return self.policy.bids[state.moment.period % len(self.policy.bids)]
            return self.policy(game.observe(state))

        return lax.cond(self.truthful | self.competitive, lambda: game.resting(state), chosen)


class Books(NamedTuple):
    """What is averaged over periods."""

    bids: Float[Array, "generator"]
    dispatch: Float[Array, "generator"]
    won: Float[Array, "generator"]  # 1 if it ran above its least output
    sets_price: Float[Array, "generator"]
    spot_profit: Float[Array, "generator"]
    contract: Float[Array, "generator"]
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
    bid_bound: Float[Array, ""]
    watch: Watch


class Period(NamedTuple):
    moment: Moment
    last: Memory
    actions: Float[Array, "agent slot"]
    offers: Offers
    price_line: Float[Array, "2 generator"]  # a bid x offers its first MW at price_line[0] + x * price_line[1]
    marginal_cost: Float[Array, "2 piece"]  # at each piece's start, and its slope
    books: Books
    ok: Bool[Array, ""]


class Play(NamedTuple):
    mean: Books
    periods: int
    kept: Period  # stacked
    kept_at: np.ndarray  # their places among the periods


def play(game: MarketGame, strategy: Strategy, key_data: np.ndarray, periods: int, keep: np.ndarray) -> Play:
    """Play the scenario from its start, over and over. Too few periods for that are spread over all of it."""
    sums, kept, done = [], [], 0
    for chunk in _chunks(game, strategy, key_data, periods):
        if not chunk.ok[np.isfinite(chunk.actions).all(axis=(1, 2))].all():
            raise ClearingError("The network did not clear.")
        sums.append(jax.tree.map(lambda entry: entry.sum(axis=0), chunk.books))
        rows = keep[(keep >= done) & (keep < done + len(chunk.ok))] - done
        kept.append(take(chunk, rows))
        done += len(chunk.ok)
    mean = jax.tree.map(lambda *entries: np.sum(entries, axis=0) / periods, *sums)
    return Play(mean, periods, jax.tree.map(lambda *parts: np.concatenate(parts), *kept), keep)


def take(stacked: Any, rows: Any) -> Any:
    return jax.tree.map(lambda leaf: leaf[rows], stacked)


def remembers(game: MarketGame) -> bool:
    return any(feature.startswith("last_") for feature in game.features)


def _chunks(game: MarketGame, strategy: Strategy, key_data: np.ndarray, periods: int) -> Iterator[Period]:
    settling = SETTLING_PERIODS if remembers(game) else 0
    # One period more, whose only use is to draw the chance of the next.
    start, state, length = -settling - 1, game.opening, len(game.market.scenario.hours)
    stride = 1 if settling else _stride(length, periods)
    state = state._replace(moment=state.moment._replace(period=np.int64(start * stride % length)))
    for first in range(start, periods, CHUNK):
        count = min(CHUNK, periods - first)
        state, chunk = _play_chunk(game, strategy, state, key_data, first - start, count, stride)
        yield take(jax.tree.map(np.asarray, chunk), slice(max(-first, 0), count))


def _stride(length: int, periods: int) -> int:
    """Near the golden section of the length, so that the periods visited favour no hour or season."""
    if periods >= length:
        return 1
    return next(stride for stride in itertools.count(int(length * 0.618)) if math.gcd(stride, length) == 1)


@jax.jit
def _play_chunk(
    game: MarketGame, strategy: Strategy, state: MarketState, key_data: Array, first: Array, count: Array, stride: Array
) -> tuple[MarketState, Period]:
    def one_period(state: MarketState, index: Array) -> tuple[MarketState, Period]:
        actions = strategy(game, state)
        played = game.auction(state, game.bids(actions), strategy.competitive)
        following = (state.moment.period + stride) % len(game.market.scenario.hours)
        new_episode = (following % game.periods == 0) | (stride > 1)
        after = game.after(state, actions, played, key_at(key_data, first + index), new_episode)
        return game.move(after, after.moment, following), _record(game, state, actions, played)

    def write(index: Array, carried: tuple[MarketState, Period]) -> tuple[MarketState, Period]:
        state, period = one_period(carried[0], index)
        return state, jax.tree.map(
            lambda rows, row: lax.dynamic_update_index_in_dim(rows, row, index, 0), carried[1], period
        )

    one_period = jax.jit(one_period)  # traced once, though used twice
    shapes = jax.eval_shape(one_period, state, count)[1]
    blank = jax.tree.map(lambda leaf: jnp.zeros((CHUNK, *leaf.shape), leaf.dtype), shapes)
    return lax.fori_loop(0, count, write, (state, blank))


def _record(game: MarketGame, state: MarketState, actions: Array, played: Round) -> Period:
    market, now, (offers, cleared, ledger, _) = game.market, game.conditions(state), played
    fleet, generators = market.fleet, len(market.fleet.bus)
    bids, cost = game.bids(actions), piece_costs(market, now)

    pieces = len(cost.first)
    asked = (offers.price + offers.slope * cleared.accepted)[:pieces]
    price = by_piece(market, pick(cleared.price, fleet.bus))
    running = (cleared.accepted > offers.low + 1e-6 * (offers.high - offers.low))[:pieces]
    setting = running & (jnp.abs(asked - price) <= SAME_PRICE * jnp.abs(price))
    won, sets_price = (jnp.zeros(generators, bool).at[market.pieces.generator].max(flag) for flag in (running, setting))
    low, high = game.bids(game.spaces.action_low), game.bids(game.spaces.action_high)
    at_edge = fleet.strategic & (
        jnp.minimum(bids - low, high - capped(market, game.rules, now, bids)) <= RANGE_EDGE * (high - low)
    )
    at_edge |= fleet.strategic & ~fleet.responsive
    books = Books(
        bids=capped(market, game.rules, now, bids),
        dispatch=ledger.dispatch,
        won=won * 1.0,
        sets_price=sets_price * 1.0,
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
        bid_bound=(sets_price & at_edge).any() * 1.0,
        watch=watch(game, now, cost, played),
    )
    line = jnp.stack(price_line(game.rules, cost))[:, :generators]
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

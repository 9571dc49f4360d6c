"""A firm's best bids on a network of flat offers: the moves of the grid search, each followed from kink to kink."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float

from gridbid.equilibrium.gap.budget import spend
from gridbid.equilibrium.gap.lines import Found, Line, Trial, follow
from gridbid.equilibrium.gap.payoffs import Worlds
from gridbid.equilibrium.gap.search import GRID, Best, Cases, Response
from gridbid.errors import ClearingError
from gridbid.market.conditions import Moment, pick
from gridbid.market.game import MarketGame, MarketState
from gridbid.market.offers.bidding import make_offers
from gridbid.market.round import Orders, Variation, hold_auction
from gridbid.market.settlement import offered_cost
from gridbid.scoring.play import take

CASES_AT_ONCE = 16
SWEEPS = 4
WORTH_A_SWEEP = 1e-5  # of the payoff
# The moves are each slot alone, and then these.
STAY, DEFEND, DUMP, RAISE, LOWER, SHIFT = range(-6, 0)
# Sweeping slots one at a time can stall, so it starts from the present bids, and anew after each of these.
OPENINGS = (), (DEFEND, DUMP, RAISE, LOWER, SHIFT), (SHIFT,)


class _Firm(NamedTuple):
    """A firm in a period. A bid of origin + p * direction offers the price p."""

    moment: Moment
    actions: Float[Array, "agent slot"]
    agent: Array
    low: Float[Array, "slot"]
    high: Float[Array, "slot"]
    usual: Float[Array, "slot"]  # the width of the range, or of the finely graded part of a wide one
    origin: Float[Array, "slot"]
    direction: Float[Array, "slot"]
    break_even: Float[Array, "slot"]  # as a bid
    rank: Float[Array, "slot"]  # rising to 0 with the price at which a unit starts to pay


def best_response(game: MarketGame, world: Worlds, agent: np.ndarray, cases: Cases, flat: bool) -> Response:
    """Each case has one world. If `flat`, the bids are prices for whole blocks, whatever the market's bid form."""
    firms, as_prices = _firms(world, agent, cases), None if game.rules.form.is_price else np.bool_(flat)

    def improve(best: Best, rows: np.ndarray, each_slot: bool, *joint: int) -> None:
        moves = np.c_[cases.mask & each_slot, np.tile(np.isin(range(STAY, 0), joint), (len(agent), 1))]
        for first in range(0, len(rows), CASES_AT_ONCE):
            part = rows[first : first + CASES_AT_ONCE]
            given = take((firms, best, moves), np.resize(part, CASES_AT_ONCE))
            bids, payoff, trials = map(np.asarray, _improved(game, *given, len(part), as_prices))
            best.bids[part], best.payoff[part] = bids[: len(part)], payoff[: len(part)]
            spend(int(trials) * game.size)
            if np.isnan(payoff).any():
                raise ClearingError("The network did not clear.")

    def gained(payoff: np.ndarray, before: np.ndarray) -> np.ndarray:
        return payoff > before + WORTH_A_SWEEP * np.abs(before)

    count, present = cases.mask.sum(axis=1), Best(cases.bids.copy(), np.full(len(agent), -np.inf))
    improve(present, np.arange(len(agent)), False, STAY)
    best, several = Best(*map(np.copy, present)), np.flatnonzero(count > 1)
    improve(best, np.flatnonzero(count == 1), True)
    for opening in OPENINGS:
        start, rows = Best(*map(np.copy, present)), several
        if opening:
            improve(start, rows, False, *opening)
            rows = rows[gained(start.payoff[rows], present.payoff[rows])]
        for _ in range(SWEEPS):
            before = start.payoff[rows]
            improve(start, rows, True, RAISE, LOWER, SHIFT)
            rows = rows[gained(start.payoff[rows], before)]
        better = start.payoff > best.payoff
        best.bids[better], best.payoff[better] = start.bids[better], start.payoff[better]
    return Response(*best, best.payoff - present.payoff)


def _firms(world: Worlds, agent: np.ndarray, cases: Cases) -> Any:
    direction = 1 / np.where(cases.mask & (cases.price_per_bid != 0), cases.price_per_bid, np.inf)
    origin, low, high = -cases.price_at_zero * direction, cases.grid[..., 0], cases.grid[..., -1]
    pays_from = cases.cost / np.maximum(cases.exposure, 1e-9)
    rank = -np.argsort(np.argsort(np.where(cases.mask, -pays_from, np.inf), axis=1), axis=1)
    usual, break_even = (GRID - 1) * np.median(np.diff(cases.grid), axis=-1), origin + pays_from * direction
    moments, actions = take(world[:2], np.s_[:, 0])
    return _Firm(moments, actions, agent, low, high, usual, origin, direction, break_even.clip(low, high), 1.0 * rank)


def _line(firm: _Firm, bids: Array, move: Array, price_level: Array) -> Line:
    """To defend a price, the units that pay at it offer it and the others stay out. To dump, all offer it."""
    alone = jnp.arange(len(bids)) == move
    to_price = (move >= DEFEND) & (move <= LOWER)
    moves = jnp.where(to_price, firm.direction != 0, alone | (move == SHIFT))
    low = jnp.where(move == DEFEND, firm.break_even, jnp.where(move == RAISE, bids, firm.low))
    high = jnp.where(move == LOWER, bids, firm.high)
    return Line(
        origin=jnp.where(to_price, firm.origin, bids * ~alone),
        direction=jnp.where(to_price, firm.direction, firm.usual),
        low=jnp.where(moves, jnp.clip(low, firm.low, firm.high), bids),
        high=jnp.where(moves, jnp.clip(high, firm.low, firm.high), bids),
        rank=firm.rank * to_price,
        scale=jnp.where(to_price, price_level, 1),
    )


@jax.jit
def _improved(
    game: MarketGame, firms: _Firm, best: Any, moves: Bool[Array, "case move"], count: Array, flat: Any
) -> tuple[Array, Array, Array]:
    """The first `count` cases after their moves, and the trials that it took. Each clearing starts from the last."""
    market, rules, slots = game.market, game.rules, best.bids.shape[1]

    def one_case(case: Array, state: tuple[Array, Array, Array, Any]) -> tuple[Array, Array, Array, Any]:
        firm, (bids, payoff, trials, warm) = jax.tree.map(lambda leaf: leaf[case], firms), state
        now = game.conditions(MarketState(firm.moment, None, None))
        others = Orders.of(market, now, firm.actions).bids
        own = (market.blocks.firm == firm.agent) & market.blocks.deviates
        variation = Variation(flat=None if flat is None else flat & own, only_firm=firm.agent)

        def with_own(trial: Array) -> Array:
            return jnp.where(own, pick(trial, market.blocks.slot), others)

        def clear(warm: Any, trial: Array) -> tuple[Any, Trial]:
            played = hold_auction(market, rules, now, warm, Orders(with_own(trial), None), variation)

            def asked(trial: Array) -> Array:
                offers = make_offers(market, rules, now, with_own(trial), market.blocks.bids, variation.flat)
                return offers.area(played.cleared.accepted).sum()

            cost = offered_cost(market, played.offers, played.cleared)
            return played.basis, Trial(game.rewards(played)[firm.agent], cost, jax.grad(asked)(trial))

        def one_move(index: Array, found: Found) -> Found:
            move = jnp.where(index < slots, index, index - moves.shape[1])
            return follow(clear, _line(firm, found.bids, move, market.price_level), found, moves[case, index])

        found = lax.fori_loop(0, moves.shape[1], one_move, Found(bids[case], payoff[case], trials, warm))
        return bids.at[case].set(found.bids), payoff.at[case].set(found.payoff), found.trials, found.warm

    return lax.fori_loop(0, count, one_case, (*best, jnp.array(0), game.opening.basis))[:3]

"""The market as a game: each step is one auction."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from gridbid.games.chance import uniform
from gridbid.games.game import Spaces, Step, WhatIfGame
from gridbid.market.clearing import network, one_node
from gridbid.market.conditions import Conditions, Moment, add_up, conditions, pick
from gridbid.market.model import Market, Rules
from gridbid.market.observe.observation import observe
from gridbid.market.observe.view import Memory, View
from gridbid.market.offers.auction import Cleared, Offers
from gridbid.market.offers.bidding import (
    break_even_bids,
    by_block,
    make_auction,
    make_offers,
    neighbouring_bids,
    truthful_bids,
)
from gridbid.market.pricing.settlement import Ledger, settle
from gridbid.market.replies.exactness import suggestions_suffice


class MarketState(NamedTuple):
    moment: Moment
    last: Any  # a Memory; None where only payoffs are wanted
    basis: Any  # the network solver's warm start


class Round(NamedTuple):
    """One auction, cleared and settled."""

    offers: Offers
    cleared: Cleared
    ledger: Ledger
    basis: Any


def hold_auction(
    market: Market,
    rules: Rules,
    now: Conditions,
    tie_chance: Array,
    basis: Any,
    bids: Array,
    competitive: Any = None,
    *,
    flat: Any = None,
    prices: Any = None,
) -> Round:
    strategic = True if competitive is None else ~competitive
    bidding, as_bid = market.blocks.strategic & strategic, (rules.pricing == "pay_as_bid") & strategic
    offers = make_offers(market, rules, now, bids, bidding, flat)
    auction = make_auction(market, now, offers, tie_chance)
    if market.grid is None:
        cleared = one_node.clear(auction, sloped=rules.sloped_offers if competitive is None else rules.sloped)
    else:
        cleared, basis = network.clear(auction, market.grid, basis)
    if prices is not None:
        cleared = cleared._replace(price=jnp.where(jnp.isnan(prices), cleared.price, prices))
    return Round(offers, cleared, settle(market, rules, now, offers, cleared, as_bid), basis)


class MarketGame(WhatIfGame):
    ends_early: ClassVar[bool] = False

    market: Market
    spaces: Spaces
    opening: MarketState  # what is remembered before the first period
    rules: Rules = eqx.field(static=True)
    features: tuple[str, ...] = eqx.field(static=True)
    periods: int = eqx.field(static=True)
    hides_payoffs: bool = eqx.field(static=True)
    varies: bool = eqx.field(static=True)
    size: int = eqx.field(static=True)
    suggestions: int = eqx.field(static=True)

    @property
    def episodes(self) -> int:
        """How many it takes to cover the scenario."""
        return -(-len(self.market.scenario.hours) // self.periods)

    def reset(self, key: PRNGKeyArray) -> MarketState:
        return self.restart(self.opening, key)

    def restart(self, state: MarketState, key: PRNGKeyArray) -> MarketState:
        position, moment = self.draw(key, ())
        return self.move(state, moment, (position * self.episodes).astype(int) * self.periods)

    def sample(self, key: PRNGKeyArray, count: int, policy: Callable[[Array], Array]) -> MarketState:
        position, moments = self.draw(key, (count,))
        periods = ((jnp.arange(count) + position) / count * len(self.market.scenario.hours)).astype(int)
        return jax.vmap(self.move, (None, 0, 0))(self.opening, moments, periods)

    def draw(self, key: PRNGKeyArray, shape: tuple[int, ...]) -> tuple[Array, Moment]:
        """A spare uniform number, and a moment with fresh chance."""
        moment = self.opening.moment
        draws, size = len(moment.chance), len(moment.chance) + len(moment.tie_chance)
        if size == 1 and len(self.market.scenario.hours) == 1:
            chance = jnp.full((*shape, 1), 0.5)
        else:
            chance = uniform(key, (*shape, size))
        nowhere = jnp.zeros(shape, int)
        charge = None if moment.charge is None else jnp.broadcast_to(moment.charge, (*shape, len(moment.charge)))
        return chance[..., 0], Moment(nowhere, nowhere, chance[..., :draws], chance[..., draws:], charge)

    def is_last(self, period: Int[Array, "*batch"]) -> Bool[Array, "*batch"]:
        """Of its episode. The scenario's last episode may be short."""
        return (period + 1) % len(self.market.scenario.hours) % self.periods == 0

    def move(self, state: MarketState, moment: Moment, period: Int[Array, ""]) -> MarketState:
        period = period % len(self.market.scenario.hours)
        return state._replace(moment=moment._replace(period=period, load_period=period))

    def conditions(self, state: MarketState) -> Conditions:
        return conditions(self.market, self.rules, state.moment)

    def observe(self, state: MarketState) -> Float[Array, "agent feature"]:
        parts = observe(View(self.market, self.rules, state.moment, self.conditions(state), state.last), self.features)
        return jnp.concatenate([jnp.zeros((len(self.spaces.action_mask), 0)), *parts], axis=1)

    def action_knots(self) -> Float[Array, "agent slot knot"] | None:
        return self.market.slots.knots if self.rules.wide_ranges else None

    def suggestions_suffice(self) -> bool:
        return suggestions_suffice(self.market, self.rules)

    def resting(self, state: MarketState) -> Float[Array, "agent slot"]:
        return break_even_bids(self.market, self.rules, self.conditions(state))[self.market.slots.block]

    def stakes(self, state: MarketState) -> Float[Array, "agent"]:
        market = self.market
        capacity = add_up(market.fleet.capacity * market.fleet.strategic, market.fleet.firm, self.rules.firms)
        return capacity[: len(self.spaces.action_mask)] * market.price_level

    def truthful(self, state: MarketState) -> Float[Array, "agent slot"]:
        """True cost, whether or not it lies in the range."""
        return truthful_bids(self.market, self.rules, self.conditions(state))[self.market.slots.block]

    def cliffs(self, state: MarketState, actions: Float[Array, "agent slot"]) -> Float[Array, "agent 2 slot"]:
        bids = neighbouring_bids(self.market, self.rules, self.conditions(state), self.bids(actions))
        return bids[:, self.market.slots.block].swapaxes(0, 1)

    def bids(self, actions: Float[Array, "agent slot"]) -> Float[Array, "block"]:
        return by_block(self.market, actions)

    def auction(
        self, state: MarketState, bids: Float[Array, "block"], competitive: Any = None, prices: Any = None
    ) -> Round:
        """Clear and settle. If `competitive`, every generator offers marginal cost under uniform pricing.

        Where a range of bus prices fits the dispatch, `prices` that are not NaN say which hold.
        """
        now, ties = self.conditions(state), state.moment.tie_chance
        return hold_auction(self.market, self.rules, now, ties, state.basis, bids, competitive, prices=prices)

    def rewards(self, played: Round) -> Float[Array, "agent"]:
        profits = add_up(played.ledger.profit, self.market.fleet.firm, self.rules.firms)
        return jnp.where(played.cleared.ok, profits[: len(self.spaces.action_mask)], jnp.nan)

    def payoffs(self, state: MarketState, actions: Float[Array, "agent slot"]) -> Float[Array, "agent"]:
        return self.rewards(self.auction(state, self.bids(actions)))

    def step(self, state: MarketState, actions: Float[Array, "agent slot"], key: PRNGKeyArray) -> Step:
        played = self.auction(state, self.bids(actions))
        over = self.is_last(state.moment.period)
        return Step(self.after(state, actions, played, key), self.rewards(played), jnp.zeros_like(over), over)

    def after(
        self, state: MarketState, actions: Array, played: Round, key: PRNGKeyArray, new_episode: Array | bool = False
    ) -> MarketState:
        """The state of the period that follows."""
        moment = state.moment
        if len(moment.chance) + len(moment.tie_chance) > 1:
            _, fresh = self.draw(key, ())
            kept = self.market.scenario.per_episode & jnp.logical_not(new_episode)
            moment = fresh._replace(chance=jnp.where(kept, moment.chance, fresh.chance))
        last = Memory(played.cleared.price, played.ledger.dispatch, actions, played.cleared.flow)
        return self.move(MarketState(moment, last, played.basis), moment, state.moment.period + 1)

    def planned_profit(self, played: Round) -> Float[Array, "generator"]:
        return played.ledger.profit

    def what_if(self, states: MarketState, actions: Array, deviators: Array, trials: Array, flat: Any = None) -> Array:
        """If `flat`, the trials are prices for whole blocks, whatever the market's bid form."""
        market, (count, each) = self.market, deviators.shape

        def payoff(basis: Any, given: tuple, agent: Array, trial: Array) -> tuple[Any, Array]:
            now, tie_chance, bids = given
            deviates = market.blocks.firm == agent
            bids = jnp.where(deviates, pick(trial, market.blocks.slot), bids)
            whole = None if flat is None else flat & deviates
            played = hold_auction(market, self.rules, now, tie_chance, basis, bids, flat=whole)
            profit = jnp.where(market.fleet.firm == agent, self.planned_profit(played), 0).sum()
            return played.basis, jnp.where(played.cleared.ok, profit, jnp.nan)

        given = jax.vmap(self.conditions)(states), states.moment.tie_chance, jax.vmap(self.bids)(actions)
        if self.market.grid is None:
            # A loop over trials keeps XLA from working out the conditions again inside every comparison of offers.
            given = jax.tree.map(lambda leaf: jnp.repeat(leaf, each, axis=0), given)
            by_trial = trials.reshape(count * each, *trials.shape[2:]).swapaxes(0, 1)
            side_by_side = jax.vmap(payoff, (None, 0, 0, 0))
            payoffs = lax.map(lambda trial: side_by_side(None, given, deviators.ravel(), trial)[1], by_trial)
            return payoffs.T.reshape(trials.shape[:3])

        # On a network each clearing starts from the one before, which beats clearing them side by side.
        def one_state(basis: Any, row: tuple) -> tuple[Any, Array]:
            given, deviators, trials = row
            listed = jnp.repeat(deviators, trials.shape[1]), trials.reshape(-1, trials.shape[2])
            basis, payoffs = lax.scan(lambda basis, trial: payoff(basis, given, *trial), basis, listed)
            return basis, payoffs.reshape(trials.shape[:2])

        return lax.scan(one_state, self.opening.basis, (given, deviators, trials))[1]

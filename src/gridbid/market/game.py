"""The market as a game: each step is one auction."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from gridbid.games.chance import uniform
from gridbid.games.game import Spaces, Step, WhatIfGame
from gridbid.market.conditions import Conditions, Moment, add_up, conditions, pick
from gridbid.market.hedge import with_forward_sales
from gridbid.market.model import Market, Rules
from gridbid.market.observe.observation import observe
from gridbid.market.observe.view import Memory, View
from gridbid.market.offers.bidding import break_even_bids, in_slots, neighbouring_bids, truthful_bids
from gridbid.market.portfolios import Portfolios, SortedPeriod, firm_alone, rules_alone, sort_period
from gridbid.market.replies.exactness import suggestions_suffice
from gridbid.market.round import AS_IT_IS, Orders, Round, Variation, hold_auction


class MarketState(NamedTuple):
    moment: Moment
    last: Any  # a Memory; None where only payoffs are wanted
    basis: Any  # the network solver's warm start


class MarketGame(WhatIfGame):
    ends_early: ClassVar[bool] = False

    market: Market
    portfolios: Portfolios | None  # where a firm's trials can be cleared apart from its rivals' offers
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
        now = conditions(self.market, self.rules, state.moment)
        return with_forward_sales(self.market, self.rules, state.moment, self.opening.basis, now)

    def observe(self, state: MarketState) -> Float[Array, "agent feature"]:
        parts = observe(View(self.market, self.rules, state.moment, self.conditions(state), state.last), self.features)
        return jnp.concatenate([jnp.zeros((len(self.spaces.action_mask), 0)), *parts], axis=1)

    def explored_knots(self) -> Float[Array, "agent slot knot"] | None:
        return self.market.explored

    def action_knots(self) -> Float[Array, "agent slot knot"] | None:
        return self.market.slots.knots if self.rules.wide_ranges else None

    def suggestions_suffice(self) -> bool:
        return suggestions_suffice(self.market, self.rules)

    def resting(self, state: MarketState) -> Float[Array, "agent slot"]:
        return in_slots(self.market, break_even_bids(self.market, self.rules, self.conditions(state)))

    def stakes(self, state: MarketState) -> Float[Array, "agent"]:
        sellers = self.market.sellers
        return self.by_agent(sellers.capacity * sellers.strategic) * self.market.price_level

    def by_agent(self, values: Float[Array, "seller"]) -> Float[Array, "agent"]:
        return add_up(values, self.market.sellers.firm, self.rules.firms)[: len(self.spaces.action_mask)]

    def truthful(self, state: MarketState) -> Float[Array, "agent slot"]:
        """True cost, whether or not it lies in the range."""
        return in_slots(self.market, truthful_bids(self.market, self.rules, self.conditions(state)))

    def cliffs(self, state: MarketState, actions: Float[Array, "agent slot"]) -> Float[Array, "agent 2 slot"]:
        now, slots = self.conditions(state), self.market.slots
        bids = neighbouring_bids(self.market, self.rules, now, Orders.of(self.market, now, actions).bids)
        return jnp.where(slots.bids, bids[:, slots.block], actions).swapaxes(0, 1)

    def auction(
        self, state: MarketState, actions: Float[Array, "agent slot"], variation: Variation = AS_IT_IS
    ) -> Round:
        now = self.conditions(state)
        return hold_auction(self.market, self.rules, now, state.basis, Orders.of(self.market, now, actions), variation)

    def rewards(self, played: Round) -> Float[Array, "agent"]:
        return jnp.where(played.cleared.ok, self.by_agent(played.ledger.profit), jnp.nan)

    def payoffs(self, state: MarketState, actions: Float[Array, "agent slot"]) -> Float[Array, "agent"]:
        return self.rewards(self.auction(state, actions))

    def step(self, state: MarketState, actions: Float[Array, "agent slot"], key: PRNGKeyArray) -> Step:
        (played, following), over = self.advance(state, actions, key), self.is_last(state.moment.period)
        return Step(following, self.rewards(played), jnp.zeros_like(over), over)

    def advance(
        self, state: MarketState, actions: Array, key: PRNGKeyArray, to: Any = None, variation: Variation = AS_IT_IS
    ) -> tuple[Round, MarketState]:
        """Play a period, and go on to the next or `to` another. Training, scoring and environments all do so here."""
        played, moment, following = self.auction(state, actions, variation), state.moment, state.moment.period + 1
        if len(moment.chance) + len(moment.tie_chance) > 1:
            same_episode = ~self.is_last(moment.period) & (to is None or to == following)
            _, fresh = self.draw(key, ())
            kept = self.market.scenario.per_episode & same_episode
            moment = fresh._replace(chance=jnp.where(kept, moment.chance, fresh.chance))
        moment = moment._replace(charge=self.charge_after(state, self.market.of_stores(played.ledger.dispatch)))
        last = Memory(played.cleared.price, played.ledger.dispatch, actions, played.cleared.flow)
        return played, self.move(MarketState(moment, last, played.basis), moment, following if to is None else to)

    def charge_after(self, state: MarketState, flows: Float[Array, "store"]) -> Float[Array, "store"] | None:
        return None

    def planned_profit(self, played: Round) -> Float[Array, "seller"]:
        return played.ledger.profit

    @property
    def sorts_once(self) -> bool:
        """Whether trials are answered from one sort of each period."""
        return self.portfolios is not None

    @property
    def trial_size(self) -> int:
        """What one trial costs, in the units of `size`."""
        return self.portfolios.trial_size if self.portfolios else self.size

    def what_if(self, states: MarketState, actions: Array, deviators: Array, trials: Array, flat: Any = None) -> Array:
        """If `flat`, the trials are prices for whole blocks, whatever the market's bid form."""
        if self.sorts_once:
            period, listed = jnp.indices(deviators.shape)[0].ravel(), trials.reshape(-1, *trials.shape[2:])
            payoffs = self.what_if_sorted(self.sorted(states, actions), period, deviators.ravel(), listed, flat)
            return payoffs.reshape(trials.shape[:3])

        def payoff(basis: Any, given: tuple[Conditions, Orders], firm: Array, trial: Array) -> tuple[Any, Array]:
            return self._trial(self.market, self.rules, *given, basis, firm, trial, flat)

        periods = jax.vmap(self._as_bid)(states, actions)
        return self.rules.spot.mechanism.deviations(payoff, self.opening.basis, periods, deviators, trials)

    def sorted(self, states: MarketState, actions: Float[Array, "state agent slot"]) -> SortedPeriod:
        return jax.vmap(lambda *given: sort_period(self.market, self.rules, *self._as_bid(*given)))(states, actions)

    def what_if_sorted(
        self, periods: SortedPeriod, period: Int[Array, "row"], firm: Int[Array, "row"], trials: Array, flat: Any = None
    ) -> Float[Array, "row trial"]:
        """Each row has one firm's trials in one of the `periods`."""
        rules, portfolios = rules_alone(self.rules), self.portfolios
        assert portfolios is not None

        def row(period: Array, firm: Array, trials: Array) -> Array:
            market, now, orders = firm_alone(self.market, portfolios, periods, period, firm)
            return jax.lax.map(lambda trial: self._trial(market, rules, now, orders, None, 0, trial, flat)[1], trials)

        return jax.vmap(row)(period, firm, trials)

    def _as_bid(self, state: MarketState, actions: Float[Array, "agent slot"]) -> tuple[Conditions, Orders]:
        now = self.conditions(state)
        return now, Orders.of(self.market, now, actions)

    def _trial(
        self,
        market: Market,
        rules: Rules,
        now: Conditions,
        given: Orders,
        basis: Any,
        firm: Any,
        trial: Array,
        flat: Any,
    ) -> tuple[Any, Float[Array, ""]]:
        """The next warm start, and what the firm earns if its orders are the trial's."""
        (bids, flows), stores, own = given, market.stores, (market.blocks.firm == firm) & market.blocks.deviates
        flows = None if stores is None else jnp.where(stores.firm == firm, pick(trial, stores.slot), flows)  # type: ignore[arg-type]
        orders = Orders(jnp.where(own, pick(trial, market.blocks.slot), bids), flows)
        variation = Variation(flat=None if flat is None else flat & own, only_firm=firm)
        played = hold_auction(market, rules, now, basis, orders, variation)
        profit = jnp.where(market.sellers.firm == firm, self.planned_profit(played), 0).sum()
        return played.basis, jnp.where(played.cleared.ok, profit, jnp.nan)

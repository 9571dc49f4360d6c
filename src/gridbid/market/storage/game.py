"""A market with storage, in which what a firm does now changes what it can earn later."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from gridbid.games.chance import uniform
from gridbid.games.game import Step
from gridbid.market.conditions import Moment, pick
from gridbid.market.game import MarketGame, MarketState
from gridbid.market.round import Round
from gridbid.market.storage.advice import advised_flows
from gridbid.market.storage.charge import (
    FLOW_LEVELS,
    charge_after,
    charge_grid,
    feasible,
    flow_levels,
    later_worth,
    takings,
    worth_of,
)

CHARGE_LEVELS = 41
NOISY_WORLDS = 4  # plays of each sampled episode, which differ only in their noise
AT_EACH_END = 0.15  # the share of varied charges that are empty, and that are full


class StorageGame(MarketGame):
    """The charge carries through the scenario. An episode from the middle of it starts at a random charge."""

    @property
    def stores(self) -> Any:
        return self.market.stores

    @property
    def places(self) -> tuple[Array, Array]:
        """Each store's agent and slot."""
        return self.stores.firm, self.stores.slot

    @property
    def worlds(self) -> int:
        return NOISY_WORLDS if self.rules.noisy else 1

    def is_end(self, period: Any) -> Any:
        """Of the scenario. What is left then is worth nothing."""
        return period == len(self.market.scenario.hours) - 1

    def _first_charge(self, key: PRNGKeyArray, period: Array) -> Float[Array, "*batch store"]:
        stores = self.stores
        chance = uniform(jax.random.fold_in(key, 1), (*period.shape, len(stores.power)))
        share = jnp.clip((chance - AT_EACH_END) / (1 - 2 * AT_EACH_END), 0, 1)
        reach = stores.within(period[..., None], stores.initial)
        return reach.lowest + share * (reach.highest - reach.lowest)

    def restart(self, state: MarketState, key: PRNGKeyArray) -> MarketState:
        state = super().restart(state, key)
        return _charged(state, self._first_charge(key, state.moment.period))

    def truthful(self, state: MarketState) -> Float[Array, "agent slot"]:
        """Stores do what is best for price takers at the forecast prices."""
        return super().truthful(state).at[self.places].set(advised_flows(self.market, state.moment))

    def step(self, state: MarketState, actions: Float[Array, "agent slot"], key: PRNGKeyArray) -> Step:
        step, ended = super().step(state, actions, key), self.is_end(state.moment.period)
        return step._replace(terminated=ended, truncated=step.truncated & ~ended)

    def charge_after(self, state: MarketState, flows: Float[Array, "store"]) -> Float[Array, "store"]:
        charge = charge_after(self.stores, state.moment.charge, flows)
        return jnp.where(self.is_end(state.moment.period), self.stores.initial, charge)

    def planned_profit(self, played: Round) -> Float[Array, "seller"]:
        """A plan counts on the energy that it asks for, so it pays for it even where a shortage denies it."""
        offers, cleared, ledger, _ = played
        unfilled = self.market.by_kind(offers.low + offers.high - cleared.accepted)[2]
        return ledger.profit.at[-len(unfilled) :].add(pick(cleared.price, self.stores.bus) * unfilled)

    def sample_size(self, wanted: int) -> int:
        each = self.worlds * self.periods
        return each * max(1, round(wanted / each))

    def sample(self, key: PRNGKeyArray, count: int, policy: Callable[[Array], Array]) -> MarketState:
        """Stretches as long as an episode, flattened from [period, stretch, world].

        They start at any time of day, so that an error in the worth of the charge at their end favours no hour.
        """
        episodes = count // (self.periods * self.worlds)
        position, moments = self.draw(key, (self.periods, episodes, self.worlds))
        length = len(self.market.scenario.hours)
        middles = ((jnp.arange(episodes) + position[0, :, 0]) / episodes * length).astype(int)
        starts = jnp.clip(middles - self.periods // 2, 0, length - self.periods)
        periods = jnp.arange(self.periods)[:, None] + jnp.repeat(starts, self.worlds)
        chance = jnp.where(self.market.scenario.per_episode, moments.chance[:1, :, :1], moments.chance)
        moments = jax.tree.map(
            lambda leaf: leaf.reshape(*periods.shape, *leaf.shape[3:]), moments._replace(chance=chance)
        )

        def one_period(charge: Array, moment: Moment, period: Array) -> tuple[Array, MarketState]:
            state = self.move(self.opening, moment._replace(charge=charge), period)
            flow = feasible(self.stores, charge, policy(self.observe(state))[self.places])
            return self.charge_after(state, flow), state

        first = jnp.repeat(self._first_charge(key, starts), self.worlds, axis=0)
        states = lax.scan(lambda charge, row: jax.vmap(one_period)(charge, *row), first, (moments, periods))[1]
        return jax.tree.map(lambda leaf: leaf.reshape(count, *leaf.shape[2:]), states)

    def prospects(self, states: MarketState, actions: Array, trials: Float[Array, "state agent trial slot"]) -> Array:
        """The worth of the charge that each trial leaves, to a store that follows its best schedule from then on."""
        stores, (agent, slot), charge = self.stores, self.places, states.moment.charge
        flows = feasible(stores, charge, actions[:, agent, slot])
        actions = actions.at[:, agent, slot].set(flows)
        levels = flow_levels(stores, FLOW_LEVELS)
        tried = jnp.where(
            (jnp.arange(actions.shape[2]) == slot[:, None])[:, None], levels[..., None], actions[:, agent, None]
        )
        unlimited = states._replace(moment=states.moment._replace(charge=jnp.full_like(flows, jnp.nan)))
        payoffs = self.what_if(unlimited, actions, jnp.broadcast_to(agent, flows.shape), tried)
        forecast: Any = self.market.forecast

        def by_stretch(values: Any) -> Array:
            return jnp.moveaxis(values.reshape(self.periods, -1, self.worlds, *values.shape[1:]), 1, 0)

        periods = by_stretch(states.moment.period)[..., 0]

        def of_store(store: Any, index: Array, payoffs: Array, charge: Array, flows: Array) -> Array:
            expected = forecast.prices[periods, index], forecast.worth[periods[:, -1], index]
            more_follows = ~self.is_end(periods[:, -1])
            gains = jax.vmap(_stretch_prospects, (None, 0, 0, 0, 0, 0, 0))(
                store, by_stretch(payoffs), by_stretch(charge), by_stretch(flows), *expected, more_follows
            )
            return jnp.moveaxis(gains, 0, 1).reshape(flows.shape)

        tried = jax.vmap(lambda agent, slot: trials[:, agent, :, slot])(agent, slot)
        gains = jax.vmap(of_store, (0, 0, 1, 1, 0), 1)(stores, jnp.arange(len(agent)), payoffs, charge, tried)
        return jnp.zeros(trials.shape[:3]).at[:, agent].add(gains)


def _charged(state: MarketState, charge: Array) -> MarketState:
    return state._replace(moment=state.moment._replace(charge=charge))


def _stretch_prospects(
    store: Any,
    payoffs: Float[Array, "period world level"],
    charge: Float[Array, "period world"],
    flows: Float[Array, "period world trial"],
    forecast_prices: Float[Array, "period flow"],
    forecast_worth: Float[Array, "charge"],
    more_follows: Array,
) -> Float[Array, "period world trial"]:
    near = store.within(len(payoffs), charge[0, 0])
    charges = charge_grid(near, CHARGE_LEVELS)
    # Firms may hold prices far from the forecast, which would make the store empty or fill at every stretch's end.
    expected = jax.vmap(takings, (None, 0))(store, forecast_prices)
    surprise = (payoffs[..., -1] - payoffs[..., 0]).mean() - (expected[:, -1] - expected[:, 0]).mean()
    per_mwh = surprise / (store.power * store.drain + store.charge_power * store.gain)
    final = more_follows * (worth_of(store, forecast_worth.astype(float), charges) + per_mwh * charges)
    worth = later_worth(near, payoffs, jnp.arange(len(payoffs)) == len(payoffs) - 1, final)
    left = charge_after(store, charge[..., None], feasible(store, charge[..., None], flows))
    values = jax.vmap(worth_of, (None, 0, 0))(near, worth, left)
    return values - values[..., :1]  # only differences count

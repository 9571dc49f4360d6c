"""A market with storage, in which what a firm does now changes what it can earn later."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from gridbid.market.conditions import Moment, pick
from gridbid.market.game import MarketGame, MarketState, Round
from gridbid.market.storage.charge import charge_after, feasible, flow_levels, later_worth, worth_of

FLOW_LEVELS, CHARGE_LEVELS = 17, 41
NOISY_WORLDS = 4  # plays of each sampled episode, which differ only in their noise


class StorageGame(MarketGame):
    @property
    def stores(self) -> Any:
        return self.market.stores._replace(outlook=None)  # type: ignore[union-attr]

    @property
    def places(self) -> tuple[Array, Array]:
        """Each store's agent and slot."""
        blocks, rows = self.market.blocks, self.market.store_rows
        return blocks.firm[rows], blocks.slot[rows]

    @property
    def worlds(self) -> int:
        return NOISY_WORLDS if self.rules.noisy else 1

    def planned_profit(self, played: Round) -> Float[Array, "generator"]:
        """A plan counts on the energy that it asks for, so it pays for it even where a shortage denies it."""
        rows, (offers, cleared, ledger, _) = self.market.store_rows, played
        unfilled = (offers.low + offers.high - cleared.accepted)[rows]
        return ledger.profit.at[rows].add(pick(cleared.price, self.market.fleet.bus[rows]) * unfilled)

    def sample_size(self, wanted: int) -> int:
        each = self.worlds * self.periods
        return each * max(1, round(wanted / each))

    def sample(self, key: PRNGKeyArray, count: int, policy: Callable[[Array], Array]) -> MarketState:
        """Whole episodes, flattened from [period, episode, world]."""
        episodes = count // (self.periods * self.worlds)
        position, moments = self.draw(key, (self.periods, episodes, self.worlds))
        starts = ((jnp.arange(episodes) + position[0, :, 0]) / episodes * self.episodes).astype(int) * self.periods
        periods = jnp.arange(self.periods)[:, None] + jnp.repeat(starts, self.worlds)
        chance = jnp.where(self.market.scenario.per_episode, moments.chance[:1, :, :1], moments.chance)
        moments = jax.tree.map(
            lambda leaf: leaf.reshape(*periods.shape, *leaf.shape[3:]), moments._replace(chance=chance)
        )

        def one_period(charge: Array, moment: Moment, period: Array) -> tuple[Array, MarketState]:
            state = self.move(self.opening, moment._replace(charge=charge), period)
            flow = feasible(self.stores, charge, policy(self.observe(state))[self.places])
            return jnp.where(self.is_last(period), self.stores.initial, charge_after(self.stores, charge, flow)), state

        assert moments.charge is not None
        states = lax.scan(
            lambda charge, row: jax.vmap(one_period)(charge, *row), moments.charge[0], (moments, periods)
        )[1]
        return jax.tree.map(lambda leaf: leaf.reshape(count, *leaf.shape[2:]), states)

    def prospects(self, states: MarketState, actions: Array, trials: Float[Array, "state agent trial slot"]) -> Array:
        """The worth of the charge that each trial leaves, to a store that follows its best schedule from then on."""
        stores, (agent, slot), charge = self.stores, self.places, states.moment.charge
        flows = feasible(stores, charge, actions[:, agent, slot])
        actions = actions.at[:, agent, slot].set(flows)
        levels = jax.vmap(flow_levels, (0, None))(stores, FLOW_LEVELS)
        tried = jnp.where(
            (jnp.arange(actions.shape[2]) == slot[:, None])[:, None], levels[..., None], actions[:, agent, None]
        )
        unlimited = states._replace(moment=states.moment._replace(charge=jnp.full_like(flows, jnp.nan)))
        payoffs = self.what_if(unlimited, actions, jnp.broadcast_to(agent, flows.shape), tried)
        is_last = self.is_last(states.moment.period).reshape(self.periods, -1, self.worlds)[..., 0]

        def of_store(store: Any, payoffs: Array, charge: Array, flows: Array) -> Array:
            payoffs = payoffs.reshape(*is_last.shape, self.worlds, FLOW_LEVELS)
            worth = jax.vmap(lambda table, ends: later_worth(store, table, ends, CHARGE_LEVELS), 1, 1)(payoffs, is_last)
            worth = jnp.repeat(worth.reshape(-1, CHARGE_LEVELS), self.worlds, axis=0)
            left = charge_after(store, charge[:, None], feasible(store, charge[:, None], flows))
            values = jax.vmap(worth_of, (None, 0, 0))(store, worth, left)
            return values - values[:, :1]  # only differences count

        tried = jax.vmap(lambda agent, slot: trials[:, agent, :, slot])(agent, slot)
        gains = jax.vmap(of_store, (0, 1, 1, 0), 1)(stores, payoffs, charge, tried)
        return jnp.zeros(trials.shape[:3]).at[:, agent].add(gains)

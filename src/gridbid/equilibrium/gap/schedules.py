"""A firm's gain from running its stores otherwise, over whole episodes and with the effect on prices."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from gridbid.equilibrium.gap.payoffs import Deviations, Worlds, acted, expected_payoffs
from gridbid.games.chance import spread_over
from gridbid.market.game import MarketGame, MarketState
from gridbid.market.storage.charge import charge_after, flow_levels, later_worth, options
from gridbid.scoring.books import Period
from gridbid.scoring.play import Strategy, take

FLOW_LEVELS, CHARGE_LEVELS = 129, 201
FUTURES = 8  # draws of each later period's noise


def schedule_trials(game: MarketGame) -> int:
    """For one period."""
    return len(np.r_[game.market.store_rows]) * (1 + FUTURES * game.rules.noisy) * FLOW_LEVELS * CHARGE_LEVELS // 8


def sample_for_stores(game: MarketGame, periods: int, count: int) -> np.ndarray:
    """About `count` of the periods, in whole episodes."""
    episode = np.cumsum(np.arange(periods) % len(game.market.scenario.hours) % game.periods == 0) - 1
    return np.flatnonzero(np.isin(episode, spread_over(episode[-1] + 1, -(-count // game.periods))))


def as_flowed(game: MarketGame, periods: Period) -> Period:
    """The periods with what the stores did in place of what they asked for."""
    blocks, rows, actions = jax.tree.map(np.asarray, game.market.blocks), game.market.store_rows, periods.actions.copy()
    actions[:, blocks.firm[rows], blocks.slot[rows]] = periods.books.dispatch[:, rows]
    return periods._replace(actions=actions)


def with_best_schedules(
    game: MarketGame,
    strategy: Strategy,
    periods: Period,
    found: Deviations,
    worlds: tuple[Worlds, Worlds],
    rng: np.random.Generator,
) -> Deviations:
    """`found` has each period's best bids, and `worlds` those to choose and to score on.

    A firm's stores are planned in turn. An episode's gain is spread evenly over its periods.
    """
    (blocks, stores), rows = jax.tree.map(np.asarray, (game.market.blocks, game.market.stores)), game.market.store_rows
    gains, bids, every = found.gains.copy(), found.bids.copy(), np.arange(len(found.gains))
    is_last = np.asarray(game.is_last(periods.moment.period))
    episode = np.cumsum(is_last) - is_last
    futures = _futures(game, strategy, periods, rng) if game.rules.noisy else None
    for agent in np.unique(blocks.firm[rows]):
        own = blocks.firm[rows] == agent

        def payoffs(worlds: Worlds, trials: np.ndarray, own: np.ndarray = own, agent: int = agent) -> np.ndarray:
            unlimited = worlds._replace(
                moments=worlds.moments._replace(charge=np.where(own, np.nan, np.asarray(worlds.moments.charge)))
            )
            return expected_payoffs(game, unlimited, np.arange(len(trials)), np.full(len(trials), agent), trials)

        for index in np.flatnonzero(own):
            store, slot = take(stores._replace(outlook=None), index), blocks.slot[rows][index]
            moved, levels = np.arange(bids.shape[2]) == slot, np.asarray(flow_levels(store, FLOW_LEVELS))[:, None]
            now = later = payoffs(worlds[0], np.where(moved, levels, bids[:, agent, None]))
            if futures is not None:
                is_store = np.isin(np.arange(bids.shape[2]), blocks.slot[rows][own])
                usual = np.where(is_store, np.repeat(bids[:, agent], FUTURES, axis=0), futures.actions[:, 0, agent])
                later = payoffs(futures, np.where(moved, levels, usual[:, None]))
            bids[:, agent, slot] = _best_flows(store, now, later.reshape(len(every), -1, FLOW_LEVELS), is_last)
        deviating, staying = payoffs(worlds[1], np.stack([bids[:, agent], periods.actions[:, agent]], axis=1)).T
        ways = np.array(
            [np.bincount(episode, way) / np.bincount(episode) for way in (deviating - staying, gains[:, agent])]
        )
        # Under chance, choosing the better way episode by episode would be hindsight.
        by_chance = game.rules.noisy or worlds[0] is not worlds[1]
        gains[:, agent] = (ways[ways.sum(axis=1).argmax()] if by_chance else ways.max(axis=0))[episode]
    return Deviations(gains, bids)


def _futures(game: MarketGame, strategy: Strategy, periods: Period, rng: np.random.Generator) -> Worlds:
    """Each period FUTURES times over, with fresh noise."""
    moments, last = take((periods.moment, periods.last), np.repeat(np.arange(len(periods.ok)), FUTURES))
    noise = rng.uniform(1e-12, 1, moments.chance.shape)
    moments = moments._replace(chance=np.where(np.asarray(game.market.scenario.per_episode), moments.chance, noise))
    return Worlds.known(moments, acted(game, strategy, MarketState(moments, last, None)))


@jax.jit
def _best_flows(
    store: Any, now: Float[Array, "period level"], later: Float[Array, "period world level"], is_last: Array
) -> Array:
    def forward(charge: Array, given: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        flows, values = options(store, given[0], given[1], charge[None])
        flow = flows[values.argmax()]
        return jnp.where(given[2], store.initial, charge_after(store, charge, flow)), flow

    return lax.scan(forward, store.initial, (now, later_worth(store, later, is_last, CHARGE_LEVELS), is_last))[1]

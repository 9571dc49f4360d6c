"""A firm's gain from running its stores otherwise, over its whole horizon and with the effect on prices."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int

from gridbid.equilibrium.gap.payoffs import Deviations, Worlds, acted, expected_payoffs
from gridbid.games.chance import spread_over
from gridbid.market.game import MarketGame, MarketState
from gridbid.market.storage.charge import charge_after, charge_grid, charge_levels, flow_levels, later_worth, options
from gridbid.market.storage.horizon import window_length
from gridbid.scoring.books import Period
from gridbid.scoring.play import Strategy, take

FLOW_LEVELS, FEWEST_CHARGES, MOST_CHARGES = 129, 201, 801
FUTURES = 8  # draws of each later period's noise


class Ends(NamedTuple):
    start: Float[np.ndarray, "period store"]  # the charge at a window's first period, and NaN at the others
    target: Float[np.ndarray, "period store"]  # the charge at the end of the period's window; NaN if any will do
    left: Int[np.ndarray, "period store"]  # periods that follow in the window


def schedule_trials(game: MarketGame) -> int:
    """For one period."""
    if (stores := game.market.stores) is None:
        return 0
    return len(stores.power) * (1 + FUTURES * game.rules.noisy) * FLOW_LEVELS * _charge_levels(stores) // 8


def _charge_levels(stores: Any) -> int:
    return charge_levels(stores, 4, FEWEST_CHARGES, MOST_CHARGES)


def sample_for_stores(game: MarketGame, periods: int, count: int) -> np.ndarray:
    """About `count` of the periods, in long windows. A series' last window takes in what is left of it."""
    length, whole = window_length(game, periods), len(game.market.scenario.hours)
    place = np.arange(periods) % whole
    window = np.cumsum((place % length == 0) & (place + length <= whole)) - 1
    return np.flatnonzero(np.isin(window, spread_over(window[-1] + 1, min(-(-count // length), window[-1] + 1))))


def as_flowed(game: MarketGame, periods: Period) -> Period:
    """The periods with what the stores did in place of what they asked for."""
    stores: Any = game.market.stores
    actions = periods.actions.copy()
    actions[:, stores.firm, stores.slot] = game.market.of_stores(periods.books.dispatch)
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

    A firm's stores are planned in turn. A window's gain is spread evenly over its periods. A schedule starts from
    the charge as played, and unless the scenario ends there, ends at the charge as played too.
    """
    stores = jax.tree.map(np.asarray, game.market.stores)
    gains, bids, every = found.gains.copy(), found.bids.copy(), np.arange(len(found.gains))
    window, ends = _windows(game, stores, periods)
    futures = _futures(game, strategy, periods, rng) if game.rules.noisy else None
    for agent in np.unique(stores.firm):
        own = stores.firm == agent

        def payoffs(worlds: Worlds, trials: np.ndarray, own: np.ndarray = own, agent: int = agent) -> np.ndarray:
            unlimited = worlds._replace(
                moments=worlds.moments._replace(charge=np.where(own, np.nan, np.asarray(worlds.moments.charge)))
            )
            return expected_payoffs(game, unlimited, np.arange(len(trials)), np.full(len(trials), agent), trials)

        for index in np.flatnonzero(own):
            store, slot = take(stores, index), stores.slot[index]
            moved, levels = np.arange(bids.shape[2]) == slot, np.asarray(flow_levels(store, FLOW_LEVELS))[:, None]
            now = later = payoffs(worlds[0], np.where(moved, levels, bids[:, agent, None]))
            if futures is not None:
                is_store = np.isin(np.arange(bids.shape[2]), stores.slot[own])
                usual = np.where(is_store, np.repeat(bids[:, agent], FUTURES, axis=0), futures.actions[:, 0, agent])
                later = payoffs(futures, np.where(moved, levels, usual[:, None]))
            later = later.reshape(len(every), -1, FLOW_LEVELS)
            bids[:, agent, slot] = _best_flows(store, now, later, take(ends, np.s_[:, index]), _charge_levels(stores))
        deviating, staying = payoffs(worlds[1], np.stack([bids[:, agent], periods.actions[:, agent]], axis=1)).T
        if worlds[0] is worlds[1]:
            # A price-taking store may have set the price, which a clearing of its flow alone would not show.
            profits = periods.books.spot_profit + periods.books.contract
            staying = profits[:, np.asarray(game.market.sellers.firm) == agent].sum(axis=1)
        ways = np.array(
            [np.bincount(window, way) / np.bincount(window) for way in (deviating - staying, gains[:, agent])]
        )
        # Under chance, choosing the better way window by window would be hindsight.
        by_chance = game.rules.noisy or worlds[0] is not worlds[1]
        gains[:, agent] = (ways[ways.sum(axis=1).argmax()] if by_chance else ways.max(axis=0))[window]
    return found._replace(gains=gains, bids=bids)


def _windows(game: MarketGame, stores: Any, periods: Period) -> tuple[np.ndarray, Ends]:
    """The window of each period. One ends wherever play does not run on into the next row."""
    period, before = periods.moment.period, np.asarray(periods.moment.charge)
    after = np.asarray(charge_after(stores, before, game.market.of_stores(periods.books.dispatch)))
    is_last = np.r_[(np.diff(period) != 1) | ~np.isclose(after[:-1], before[1:]).all(axis=1), True]
    window = np.cumsum(is_last) - is_last
    last = np.flatnonzero(is_last)[window]
    target = np.where(period[last, None] == len(game.market.scenario.hours) - 1, np.nan, after[last])
    left = np.broadcast_to((last - np.arange(len(last)))[:, None], before.shape)
    return window, Ends(np.where(np.roll(is_last, 1)[:, None], before, np.nan), target, left)


def _futures(game: MarketGame, strategy: Strategy, periods: Period, rng: np.random.Generator) -> Worlds:
    """Each period FUTURES times over, with fresh noise."""
    moments, last = take((periods.moment, periods.last), np.repeat(np.arange(len(periods.ok)), FUTURES))
    noise = rng.uniform(1e-12, 1, moments.chance.shape)
    moments = moments._replace(chance=np.where(np.asarray(game.market.scenario.per_episode), moments.chance, noise))
    return Worlds.known(moments, acted(game, strategy, MarketState(moments, last, None)))


@jax.jit(static_argnames="levels")
def _best_flows(
    store: Any, now: Float[Array, "period level"], later: Float[Array, "period world level"], ends: Ends, levels: int
) -> Array:
    most_stored, most_drawn = store.charge_power * store.gain, store.power * store.drain
    # Missing the target costs more than energy usually does, so the plan heads for it in good time.
    dear = 2 * jnp.quantile(jnp.ptp(now, axis=1), 0.95) / jnp.minimum(most_stored, most_drawn)
    final = -dear * jnp.nan_to_num(jnp.abs(charge_grid(store, levels) - ends.target[:, None]))

    def forward(charge: Array, given: tuple[Array, Array, Ends]) -> tuple[Array, Array]:
        payoffs, worth, (start, target, left) = given
        charge = jnp.where(jnp.isnan(start), charge, start)
        flows, values = options(store, payoffs, worth, charge[None])
        after = charge_after(store, charge, flows[values.argmax()])
        after = jnp.fmin(jnp.fmax(after, target - left * most_stored), target + left * most_drawn)
        return after, (charge - after) / jnp.where(after < charge, store.drain, store.gain)

    return lax.scan(forward, store.initial, (now, later_worth(store, later, ends.left == 0, final), ends))[1]

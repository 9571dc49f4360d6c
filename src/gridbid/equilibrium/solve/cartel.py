"""The bids that earn the strategic firms most in all."""

import dataclasses

import jax
import numpy as np

from gridbid.equilibrium.gap.effort import ZOOMS
from gridbid.equilibrium.solve.periods import Bids, PeriodGames
from gridbid.market.model import Slots

POPULATION = 48
GENERATIONS = 120


def cartel_bids(games: PeriodGames, rng: np.random.Generator) -> Bids:
    """Line searches for one merged firm, and then differential evolution, which follows the ridges where they stall."""
    mask = np.asarray(games.game.spaces.action_mask)
    merged = _merged(games, mask)
    best = merged.reply(merged.truthful, 0, ZOOMS).bids
    (low, high), rows, payoffs = merged.ranges, np.arange(len(best)), merged.payoffs(merged.truthful, 0)
    flock = merged.at_share(rng.random((len(best), POPULATION, best.shape[1])))
    flock[:, 0] = best
    values = payoffs(rows, flock)
    for _ in range(GENERATIONS if best.shape[1] > 1 else 0):
        leader = flock[rows, values.argmax(axis=1), None]
        one, other = flock[:, rng.permutation(POPULATION)], flock[:, rng.permutation(POPULATION)]
        pull, jump = rng.uniform([0, 0.4], [0.7, 0.9], (POPULATION, 1, 2)).transpose(2, 0, 1)
        trials = np.clip(flock + pull * (leader - flock) + jump * (one - other), low, high)
        tried = payoffs(rows, trials)
        better = tried > values + 1e-12 * np.abs(values)
        flock[better], values[better] = trials[better], tried[better]
    bids = games.truthful
    bids[:, mask] = flock[rows, values.argmax(axis=1)]
    return bids


def _merged(games: PeriodGames, mask: np.ndarray) -> PeriodGames:
    game, market = games.game, jax.tree.map(np.asarray, games.game.market)
    slots, slot = Slots(*(array[mask][None] for array in market.slots)), np.zeros_like(market.blocks.slot)
    slot[slots.block[0]] = np.arange(mask.sum())
    fleet = market.fleet._replace(firm=np.where(market.fleet.firm < len(mask), 0, market.fleet.firm))
    blocks = market.blocks._replace(firm=fleet.firm[market.blocks.generator], slot=slot)
    spaces = game.spaces._replace(action_low=slots.low, action_high=slots.high, action_mask=slots.mask)
    sellers = market.sellers._replace(firm=fleet.firm)
    game = dataclasses.replace(
        game,
        market=market._replace(sellers=sellers, fleet=fleet, blocks=blocks, slots=slots),
        spaces=spaces,
        portfolios=None,
    )
    return PeriodGames(jax.device_put(game), games.periods._replace(actions=games.periods.actions[:, mask][:, None]))

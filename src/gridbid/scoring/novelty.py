"""How much of a scenario lies outside what training saw."""

from typing import Any

import jax
import numpy as np
from jaxtyping import Bool, Float

from gridbid.learning.policies.policy import Scaling
from gridbid.market.game import MarketGame, MarketState
from gridbid.scoring.books import Period

NEAR = 0.1  # on the networks' scale, where a feature's usual span is 2
USUAL = 0.99  # of training's own periods count as inside it
MOST_SEEN = 2000
MARGIN = 0.01  # of a condition's size


def seen_in(
    game: MarketGame, periods: Period
) -> tuple[Float[np.ndarray, "period agent feature"], dict[str, np.ndarray]]:
    """The observations of these periods, and their conditions whether observed or not."""
    observations, now = jax.tree.map(np.asarray, _look(game, MarketState(periods.moment, periods.last, None)))
    return observations, {
        "demand": np.c_[now.loads.sum(axis=1), now.intercept.sum(axis=1)],
        "costs": np.c_[now.cost_linear, now.cost_quadratic],
        "availability": now.available,
    }


@jax.jit
def _look(game: MarketGame, states: MarketState) -> Any:
    return jax.vmap(game.observe)(states), jax.vmap(game.conditions)(states)


def unfamiliar(trained: np.ndarray, new: np.ndarray, scaling: Scaling) -> Bool[np.ndarray, "period"]:
    """Whether some agent's observation is far from all that it met. A familiar load at a new hour counts."""
    from scipy.spatial import KDTree

    far = np.zeros(len(new), bool)
    centre, width = map(np.asarray, scaling)
    for agent in range(trained.shape[1] if trained.shape[2] else 0):
        known, met = ((values[:, agent] - centre[agent]) / width[agent] for values in (trained, new))
        tree = KDTree(np.unique(known, axis=0))
        spacing = tree.query(known[:: 1 + len(known) // MOST_SEEN], k=2, p=np.inf)[0][:, 1]
        # A few periods met over and over are no cloud with gaps of its own.
        reach = max(np.quantile(spacing, USUAL), NEAR) if 2 * tree.n > len(known) > 200 else NEAR
        far |= np.isinf(tree.query(met, p=np.inf, distance_upper_bound=reach)[0])
    return far


def out_of_range(trained: np.ndarray, new: np.ndarray) -> Bool[np.ndarray, "period"]:
    if trained.shape[1] != new.shape[1]:
        return np.ones(len(new), bool)
    margin = MARGIN * np.abs(trained).max(axis=0)
    return ((new < trained.min(axis=0) - margin) | (new > trained.max(axis=0) + margin)).any(axis=1)


def same_rules(one: MarketGame, other: MarketGame) -> bool:
    """Pricing, ties, caps, contracts, the stores' sizes and the network."""

    def rules_of(game: MarketGame) -> list:
        market, fleet, grid = game.market, game.market.fleet, game.market.grid
        caps = market.price_cap, market.price_floor, market.offer_cap, market.pivotal_cap, market.priority_share
        contracts = fleet.contract_volume, fleet.contract_share, fleet.strike
        network = grid and (grid.by_bus, grid.unlimited_by_bus, grid.lower, grid.upper, grid.links)
        stores = market.stores and market.stores.within(0, market.stores.initial)
        return jax.tree.leaves(
            (
                game.rules.pricing.name,
                [rule.digest for rule in game.rules.own_rules],
                game.rules.random_ties,
                caps,
                contracts,
                network,
                stores,
            )
        )

    before, after = rules_of(one), rules_of(other)
    return len(before) == len(after) and all(map(np.array_equal, before, after))

"""What each charge is worth in each period, if everyone offers marginal cost and every draw is at its middle."""

import jax
import numpy as np
from jaxtyping import Float

from gridbid.market.clearing.grid import solver_sizes
from gridbid.market.conditions import Moment
from gridbid.market.model import Forecast, Market, Rules, Stores
from gridbid.market.storage.charge import charge_levels, flow_levels, later_worth, takings
from gridbid.market.storage.response import Auctions

CLEARED_FLOWS = 5
FEWEST_CHARGES, MOST_CHARGES = 41, 161


def make_forecast(market: Market, rules: Rules, moment: Moment) -> Forecast:
    assert market.stores is not None
    prices = _prices(market, rules, moment, market.stores)
    if rules.hide_load:
        # The load of one day is not known, so each period stands for that time of any day.
        time = np.arange(len(prices)) % rules.periods
        prices = np.stack([prices[time == each].mean(axis=0) for each in range(rules.periods)])[time]
    worth = _worth(market.stores, prices, charge_levels(market.stores, 2, FEWEST_CHARGES, MOST_CHARGES))
    return Forecast(prices, np.asarray(worth, np.float32))


def _prices(market: Market, rules: Rules, moment: Moment, stores: Stores) -> Float[np.ndarray, "period store flow"]:
    """All stores move together, since all meet much the same prices."""
    every, grid = np.arange(len(market.scenario.hours)), market.grid
    moments = jax.tree.map(lambda leaf: np.broadcast_to(leaf, (len(every), *np.shape(leaf))), moment)
    moments, actions = (
        moments._replace(period=every, load_period=every),
        np.zeros((len(every), *market.slots.low.shape)),
    )
    flows = np.tile(np.asarray(flow_levels(stores, CLEARED_FLOWS)).T, (len(every), 1))
    for size in (0,) if grid is None else solver_sizes(grid):
        basis = rules.spot.mechanism.cold_start(grid, size)
        auctions = Auctions(jax.device_put(market), rules, basis, moments, actions, np.True_)
        if (response := auctions.respond(np.repeat(every, CLEARED_FLOWS), flows)).ok.all():
            break
    prices = np.where(response.ok[:, None], response.price[:, auctions.store_buses], market.price_level)
    return prices.reshape(len(every), CLEARED_FLOWS, -1).swapaxes(1, 2)


@jax.jit(static_argnames="levels")
def _worth(stores: Stores, prices: jax.Array, levels: int) -> Float[jax.Array, "period store charge"]:
    def of_store(store: Stores, prices: jax.Array) -> jax.Array:
        payoffs = jax.vmap(takings, (None, 0))(store, prices)
        return later_worth(store, payoffs[:, None], np.arange(len(prices)) == len(prices) - 1, np.zeros(levels))

    return jax.vmap(of_store, (0, 1), 1)(stores, prices)

"""What the forecast says that each store should do with its present charge."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from gridbid.market.conditions import Moment
from gridbid.market.model import Market, Stores
from gridbid.market.storage.charge import options, takings, worth_of

ADVICE = ("best_flow", "selling_pays", "buying_pays")
WEAR = 1e-4  # of the price, on each MWh moved: a store that is indifferent stays idle


def advice(market: Market, moment: Moment) -> Float[Array, "store sign"]:
    """A price taker's best flow as a share of power, and the price beside the worth of what it would sell or buy.

    Each lies from -1 to 1.
    """
    assert market.forecast is not None

    def of_store(store: Stores, prices: Array, worth: Array, charge: Array) -> Array:
        price, worth = prices[len(prices) // 2], worth.astype(float)
        size = jnp.abs(price) + market.price_level / 10
        flows, values = options(store, takings(store, prices), worth, charge[None])
        best = flows[(values - WEAR * size * jnp.abs(flows)).argmax()]
        step = (store.highest - store.lowest) / (len(worth) - 1) / 2
        around = jnp.clip(charge + step * jnp.array([-2, 0, 0, 2]), store.lowest + step * jnp.array([0, 1, 0, 1]), None)
        around = jnp.minimum(around, store.highest - step * jnp.array([1, 0, 1, 0]))
        last, following = jnp.diff(worth_of(store, worth, around))[::2] / jnp.diff(around)[::2]
        margins = jnp.stack([price - last * store.drain, following * store.gain - price])
        share = best / jnp.where(best > 0, store.power, store.charge_power)
        return jnp.append(share, jnp.tanh(4 * margins / size))

    prices, worth = (table[moment.period] for table in market.forecast[:2])
    return jax.vmap(of_store)(market.stores, prices, worth, moment.charge)  # type: ignore[arg-type]


def advised_flows(market: Any, moment: Moment) -> Float[Array, "store"]:
    share = advice(market, moment)[:, 0]
    return share * jnp.where(share > 0, market.stores.power, market.stores.charge_power)

"""A market monitor's figures."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from gridbid.market.conditions import Conditions, add_up, pick
from gridbid.market.game import MarketGame
from gridbid.market.offers.bidding import by_generator, by_piece
from gridbid.market.offers.mitigation import pivotal_firms
from gridbid.market.round import Round
from gridbid.rules.forms import Cost

SAME_PRICE = 1e-6


class Watch(NamedTuple):
    """One period's figures."""

    available: Float[Array, "firm"]  # MW
    pivotal: Float[Array, "firm"]  # 1 if the others cannot meet demand without it
    any_pivotal: Float[Array, ""]
    residual_supply: Float[Array, ""]  # MW left without the largest firm
    demand: Float[Array, ""]
    withheld: Float[Array, ""]  # MW offered above the price, though their cost is below it


def watch(game: MarketGame, now: Conditions, cost: Cost, played: Round) -> Watch:
    fleet, (offers, cleared, ledger, _) = game.market.fleet, played
    available = add_up(now.available, fleet.firm, game.rules.firms)
    demand = ledger.served + cleared.unserved.sum()
    pivotal = pivotal_firms(game.market, game.rules, now, demand)
    price, pieces = by_piece(game.market, pick(cleared.price, fleet.bus)), len(cost.first)
    low, high, margin = offers.low[:pieces], offers.high[:pieces], SAME_PRICE * jnp.abs(price)

    def up_to(limit: Array, first: Array, slope: Array) -> Array:
        flat = jnp.where(first <= limit, high, low)
        return jnp.where(slope > 0, jnp.clip((price - first) / jnp.where(slope > 0, slope, 1), low, high), flat)

    cheap = up_to(price - margin, cost.first + cost.rise, cost.slope)
    offered = up_to(price + margin, offers.price[:pieces], offers.slope[:pieces])
    withheld = jnp.where(now.available > 0, jnp.maximum(by_generator(game.market, cheap - offered), 0), 0).sum()
    return Watch(available, pivotal * 1.0, pivotal.any() * 1.0, available.sum() - available.max(), demand, withheld)


def monitor(mean: Watch, outcome: dict[str, Any], competitive: dict[str, Any]) -> dict[str, Any]:
    price, benchmark, capacity = outcome["price"], competitive["price"], mean.available.sum()
    return {
        "lerner_index": (price - benchmark) / price if price and price > 0 and benchmark is not None else None,
        "hhi": float(np.square(100 * mean.available / capacity).sum()) if capacity > 0 else None,
        "residual_supply_index": float(mean.residual_supply / mean.demand) if mean.demand > 0 else None,
        "pivotal_share": float(mean.any_pivotal),
        "pivotal_shares": dict(zip(outcome["profits"], mean.pivotal.tolist(), strict=True)),
        "withheld_mw": float(mean.withheld),
        "buyers_extra_cost": competitive["consumer_surplus"] - outcome["consumer_surplus"],
        "welfare_lost": competitive["welfare"] - outcome["welfare"],
        "congestion_rent": outcome["congestion_rent"],
    }

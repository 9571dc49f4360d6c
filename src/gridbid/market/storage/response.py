"""How the market responds to given flows of the stores, by its real clearing and whatever their charge."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float

from gridbid.market.conditions import Moment, conditions
from gridbid.market.model import Market, Rules
from gridbid.market.round import Orders, Variation, hold_auction
from gridbid.market.settlement import offered_cost

AT_ONCE = 128  # periods in one compiled call


class Response(NamedTuple):
    cost: Float[np.ndarray, "period"]  # as offered; its slope in a store's flow is minus the price at its bus
    price: Float[np.ndarray, "period bus"]
    flowed: Float[np.ndarray, "period store"]  # a shortage or an oversupply can cut a flow
    on_a_slope: Bool[np.ndarray, "period"]  # whether a sloped offer is marginal
    ok: Bool[np.ndarray, "period"]


class Auctions(NamedTuple):
    """A run of periods in which all is settled but the stores' flows."""

    market: Market
    rules: Rules
    basis: Any
    moments: Moment  # [period]
    actions: Float[np.ndarray, "period agent slot"]
    competitive: np.bool_

    @property
    def store_buses(self) -> np.ndarray:
        return np.asarray(self.market.of_stores(self.market.sellers.bus))

    def respond(self, periods: np.ndarray, flows: Float[np.ndarray, "period store"]) -> Response:
        parts = []
        for first in range(0, len(periods), AT_ONCE):
            rows = np.minimum(np.arange(first, first + AT_ONCE), len(periods) - 1)
            moments, actions = jax.tree.map(functools.partial(np.take, indices=periods[rows], axis=0), self[3:5])
            moments = moments._replace(charge=np.full_like(flows[rows], np.nan))
            parts.append(
                _respond(self.market, self.rules, self.basis, (moments, actions, flows[rows]), self.competitive)
            )
        return jax.tree.map(lambda *leaves: np.concatenate(leaves)[: len(periods)], *parts)


@functools.partial(jax.jit, static_argnames="rules")
def _respond(market: Market, rules: Rules, basis: Any, periods: tuple, competitive: Array) -> Response:
    def one_period(basis: Any, given: tuple[Moment, Array, Array]) -> tuple[Any, Response]:
        moment, actions, flows = given
        now = conditions(market, rules, moment)
        orders = Orders.of(market, now, actions)._replace(flows=flows)
        offers, cleared, _, basis = hold_auction(market, rules, now, basis, orders, Variation(competitive))
        taken, cost = cleared.accepted, offered_cost(market, offers, cleared) - market.by_kind(offers.price)[2] @ flows
        on_a_slope: Any = jnp.any((offers.slope > 0) & (taken > offers.low) & (taken < offers.high))
        return basis, Response(cost, cleared.price, market.by_kind(taken)[2], on_a_slope, cleared.ok)

    return lax.scan(one_period, basis, periods)[1]

"""What firms have sold forward: a share of their competitive output, at the competitive price."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from gridbid.market.conditions import Conditions, Moment, conditions, pick
from gridbid.market.model import Forward, Market, Rules
from gridbid.market.round import Orders, Variation, hold_auction
from gridbid.market.storage.price_takers import plan_stores
from gridbid.market.storage.response import Auctions

# Of what is hidden: for an expectation that is worked out once a period, and for one that is worked out in play.
MOST_WORLDS, FEWEST_WORLDS = 1024, 32
WORLD_OFFERS = 20_000_000  # cleared for all the periods' expectations


def with_forward_sales(market: Market, rules: Rules, moment: Moment, basis: Any, now: Conditions) -> Conditions:
    """A network that fails to clear leaves NaN."""
    if (hedge := market.hedge) is None:
        return now
    if hedge.by_period is None:
        output, prices = _competitive(market, rules, moment, basis)
    else:
        output, prices = (table[moment.period] for table in hedge.by_period)
    volume = hedge.share * output
    value = now.contract_value + volume * pick(prices, market.fleet.bus)
    return now._replace(contract_volume=now.contract_volume + volume, contract_value=value)


def prepared(market: Market, rules: Rules, first: Moment, basis: Any, hides_payoffs: bool) -> Market:
    """With the worlds to average over, the stores' competitive schedule, and if it saves work, all the results."""
    if (hedge := market.hedge) is None:
        return market
    scenario, periods = market.scenario, np.arange(len(market.scenario.hours))
    moments = jax.tree.map(lambda leaf: np.broadcast_to(leaf, (len(periods), *np.shape(leaf))), first)
    moments, by_period_alone = moments._replace(period=periods, load_period=periods), not scenario.public[1:].any()
    if hides_payoffs:
        affordable = (
            by_period_alone
            * WORLD_OFFERS
            // (len(periods) * rules.spot.mechanism.size(market.grid, len(market.offer_bus)))
        )
        count = int(np.clip(affordable, FEWEST_WORLDS, MOST_WORLDS))
        ranks = np.random.default_rng(0).random((count, len(scenario.public))).argsort(axis=0)
        hedge = hedge._replace(worlds=(ranks + 0.5) / count)
    if market.stores is not None:
        idle, bare = np.zeros((len(periods), *market.slots.mask.shape)), market._replace(forecast=None, hedge=None)
        flows, prices = plan_stores(Auctions(bare, rules, basis, moments._replace(charge=None), idle, np.True_))
        hedge = hedge._replace(flows=flows, prices=prices if len(scenario.public) == 1 else None)
    if by_period_alone and (hides_payoffs or market.grid is not None):
        hedge = hedge._replace(by_period=_in_each(market._replace(hedge=hedge), rules, moments, basis))
    return market._replace(hedge=hedge)


@jax.jit(static_argnames="rules")
def _in_each(market: Market, rules: Rules, moments: Moment, basis: Any) -> Forward:
    return lax.map(lambda moment: _competitive(market, rules, moment, basis), moments)


def _competitive(market: Market, rules: Rules, moment: Moment, basis: Any) -> Forward:
    """As it is expected, given what all can see."""
    hedge, scenario = market.hedge, market.scenario
    assert hedge is not None
    charge = None if moment.charge is None else jnp.nan * moment.charge
    moment = moment._replace(tie_chance=moment.tie_chance[:0], charge=charge)

    def cleared(basis: Any, moment: Moment) -> tuple[Any, Forward]:
        flows, prices = (None if table is None else table[moment.load_period] for table in (hedge.flows, hedge.prices))
        orders, now = Orders(jnp.zeros(len(market.blocks.firm)), flows), conditions(market, rules, moment)
        played = hold_auction(market, rules, now, basis, orders, Variation(np.True_, prices=prices))
        output = jnp.where(played.cleared.ok, played.ledger.dispatch[: len(hedge.share)], jnp.nan)
        return played.basis, Forward(output, played.cleared.price)

    def imagined(basis: Any, chance: Any) -> tuple[Any, Forward]:
        load_period = scenario.on_any_day(moment.period, rules.periods, chance[0]) if rules.hide_load else moment.period
        chance = jnp.where(scenario.public, moment.chance, chance)
        return cleared(basis, moment._replace(chance=chance, load_period=load_period))

    if hedge.worlds is None:
        return cleared(basis, moment)[1]
    return jax.tree.map(lambda by_world: by_world.mean(axis=0), lax.scan(imagined, basis, hedge.worlds)[1])

"""Making a MarketGame from a market's arrays."""

from typing import Any

import jax
import numpy as np

from gridbid.games.game import Spaces
from gridbid.market import hedge
from gridbid.market.conditions import Moment, conditions
from gridbid.market.game import MarketGame, MarketState
from gridbid.market.model import Market, MarketModel, Quantities, Rules
from gridbid.market.observe.features import FEATURES
from gridbid.market.observe.neighbourhood import neighbourhoods
from gridbid.market.observe.observation import changes, in_order, observe
from gridbid.market.observe.suggestions import SUGGESTING, SUGGESTIONS
from gridbid.market.observe.view import Memory, View, price_span
from gridbid.market.portfolios import make_portfolios
from gridbid.market.storage.forecast import make_forecast
from gridbid.market.storage.game import StorageGame
from gridbid.market.storage.outlook import price_outlook


def make_game(model: MarketModel, features: tuple[str, ...], solver_size: int = 0) -> MarketGame:
    """`solver_size` is how many lines the network solver can hold at their limits."""
    market, rules, features = model.market, model.rules, in_order(features)
    scenario = market.scenario
    segments = len(market.offer_bus)
    first = np.int64(0)
    moment = Moment(first, first, np.full(len(scenario.public), 0.5), np.full(segments * rules.random_ties, 0.5))
    if market.stores is not None:
        moment = moment._replace(charge=market.stores.initial)
        market = market._replace(stores=market.stores.within(len(scenario.hours), market.stores.initial))
        outlook = price_outlook(market, rules, moment) if "price_outlook" in features else None
        market = market._replace(forecast=make_forecast(market, rules, moment)._replace(outlook=outlook))
    if any(name.endswith("neighbourhood") for name in features):
        market = market._replace(neighbourhoods=neighbourhoods(model))
    last = Memory(
        np.full(rules.buses, sum(price_span(market)) / 2),
        market.sellers.capacity / 2,
        (market.slots.low + market.slots.high) / 2,
        np.zeros(len(market.line_limits)),
    )
    basis = rules.spot.mechanism.cold_start(market.grid, solver_size)
    market = hedge.prepared(market, rules, moment, basis, model.hides_payoffs)
    game = (MarketGame if market.stores is None else StorageGame)(
        market=market,
        portfolios=make_portfolios(market, rules),
        spaces=Spaces(*market.slots[1:4], *_observation_span(market, rules, moment, last, features)),
        opening=MarketState(moment, last, basis),
        rules=rules,
        features=features,
        periods=rules.periods,
        hides_payoffs=model.hides_payoffs,
        varies=market.stores is not None
        or bool(changes(*(part for part in scenario if isinstance(part, Quantities))).any()),
        size=rules.spot.mechanism.size(market.grid, segments),
        suggestions=len(SUGGESTIONS) * (SUGGESTING in features),
    )
    return jax.device_put(game)


def _observation_span(
    market: Market, rules: Rules, moment: Moment, last: Memory, features: tuple[str, ...]
) -> list[np.ndarray]:
    def look(market: Market, moment: Moment, last: Memory) -> Any:
        return observe(View(market, rules, moment, conditions(market, rules, moment), last), features)

    ends = [[np.zeros((len(market.slots.mask), 0))] for _ in range(2)]
    for name, shaped in zip(features, jax.eval_shape(look, market, moment, last), strict=True):
        for parts, end in zip(ends, FEATURES[name].span(market), strict=True):
            parts.append(np.broadcast_to(end, shaped.shape))
    return [np.concatenate(parts, axis=1) for parts in ends]

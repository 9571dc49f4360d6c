"""Making a MarketGame from a market's arrays."""

from typing import Any

import jax
import numpy as np

from gridbid.games.game import Spaces
from gridbid.market.clearing import network
from gridbid.market.conditions import Moment, conditions
from gridbid.market.game import MarketGame, MarketState
from gridbid.market.model import Market, MarketModel, Quantities, Rules
from gridbid.market.observe.features import FEATURES
from gridbid.market.observe.neighbourhood import neighbourhoods
from gridbid.market.observe.observation import changes, observe
from gridbid.market.observe.view import Memory, View, price_span
from gridbid.market.offers.forms import BID_FORMS
from gridbid.market.storage.game import StorageGame
from gridbid.market.storage.outlook import price_outlook


def make_game(model: MarketModel, features: tuple[str, ...], slots: int = 0) -> MarketGame:
    """`slots` is the network solver's room for binding lines."""
    market, rules = model.market, model.rules
    scenario = market.scenario
    segments = len(market.pieces.generator) + len(market.buyers.slope)
    first = np.int64(0)
    moment = Moment(first, first, np.full(len(scenario.public), 0.5), np.full(segments * rules.random_ties, 0.5))
    if market.stores is not None:
        outlook = price_outlook(market, rules, moment) if "price_outlook" in features else None
        moment = moment._replace(charge=market.stores.initial)
        market = market._replace(stores=market.stores._replace(outlook=outlook))
    if any(name.endswith("neighbourhood") for name in features):
        market = market._replace(neighbourhoods=neighbourhoods(model))
    last = Memory(
        np.full(rules.buses, sum(price_span(market)) / 2),
        market.fleet.capacity / 2,
        (market.slots.low + market.slots.high) / 2,
        np.zeros(len(market.line_limits)),
    )
    basis = None if market.grid is None else network.cold_start(market.grid, slots)
    sloped = _has_sloped_offers(market, rules)
    game = (MarketGame if market.stores is None else StorageGame)(
        market=market,
        spaces=Spaces(*market.slots[1:], *_observation_span(market, rules, moment, last, features)),
        opening=MarketState(moment, last, basis),
        rules=rules,
        features=features,
        periods=rules.periods,
        hides_payoffs=model.hides_payoffs,
        varies=market.stores is not None
        or bool(changes(*(part for part in scenario if isinstance(part, Quantities))).any()),
        payoff_cost=_payoff_cost(market, segments, sloped, rules.random_ties),
        sloped_offers=sloped,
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


def _has_sloped_offers(market: Market, rules: Rules) -> bool:
    curved = market.scenario.cost_quadratic.most > 0
    offered = curved & ~market.fleet.strategic if BID_FORMS[rules.form].flat else curved
    return bool(offered.any()) or len(market.buyers.slope) > 0


def _payoff_cost(market: Market, segments: int, sloped: bool, random_ties: bool) -> float:
    """From the shapes alone, so that batch sizes, and with them results, do not depend on the machine."""
    if market.grid is None:
        return (10 + 2 * segments + segments * min(segments, 400) / 12) * (1 + 2 * sloped + 3 * random_ties)
    return 2_000 + 60 * segments + 100 * int(np.isfinite(market.line_limits).sum())

"""Which features the firms see, and the name and unit of every value that they see or choose."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from gridbid.games.game import Layout
from gridbid.market.model import Market, MarketModel, Quantities, Rules
from gridbid.market.observe.features import FEATURES, PRICE
from gridbid.market.observe.layout import MarketLayout
from gridbid.market.observe.suggestions import SUGGESTING, are_useful
from gridbid.market.observe.view import View
from gridbid.study.learner import ActorCriticSettings, LearnerSettings, WhatIfSettings

FEW_UNITS = 12  # each one's outages are shown; in a larger fleet only their sum
SHORT_EPISODE = 48  # periods that a store can tell apart by their number alone


def observe(view: View, features: tuple[str, ...]) -> list[Float[Array, "agent feature"]]:
    agents = len(view.market.slots.mask)
    values = [FEATURES[name].value(view) for name in features]
    return [jnp.broadcast_to(value, (agents, value.shape[-1])) for value in values]


def in_order(features: tuple[str, ...]) -> tuple[str, ...]:
    """Policies look for suggested bids at the end."""
    return tuple(sorted(features, key=lambda name: name == SUGGESTING))


def changes(*quantities: Quantities) -> np.ndarray:
    return np.concatenate([q.most > q.least for q in quantities])


def chosen_features(learner: LearnerSettings, market: Market, rules: Rules) -> tuple[str, ...]:
    if not isinstance(learner, WhatIfSettings | ActorCriticSettings):
        return ("last_mean_price",) if learner.algorithm == "q_learning" else ()
    critic = isinstance(learner, ActorCriticSettings)
    graph = ("last_neighbourhood" if critic else "neighbourhood",) * (learner.network == "graph")
    if learner.observation is not None:
        return (*graph, *dict.fromkeys(learner.observation))
    patient = getattr(learner, "discount", 0) > 0 and market.stores is None
    tells_apart = learner.actors in ("shared", "trunk") and not rules.hide_load
    further = {"own_standing": tells_apart, "last_price": patient, SUGGESTING: not critic and are_useful(market, rules)}
    return graph + what_varies(market, rules) + tuple(name for name, useful in further.items() if useful)


def what_varies(market: Market, rules: Rules) -> tuple[str, ...]:
    """The features that tell a firm what it may know about the period's payoffs."""
    scenario, strategic, stores = market.scenario, market.fleet.strategic, market.stores is not None

    def known_to_vary(*quantities: Quantities) -> bool:
        return any(q.column.any() or (scenario.public[q.draw] & (q.draw > 0) & ~strategic).any() for q in quantities)

    one_episode, seen = len(scenario.hours) == rules.periods, not rules.hide_load
    timed_cost = scenario.cost_linear.column.any() or scenario.cost_quadratic.column.any()
    timed_demand = any(q.column.any() for q in (scenario.load, scenario.profile, scenario.intercept))
    separate_demands = changes(scenario.load).sum() * (rules.buses > 1) + changes(scenario.profile).sum() > 1
    outages = np.zeros_like(strategic) if scenario.health is None else changes(scenario.health)
    supply = known_to_vary(scenario.availability) or outages.any()
    by_heart = one_episode and rules.periods <= SHORT_EPISODE
    wanted = {
        "own_cost": (changes(scenario.cost_linear) | changes(scenario.cost_quadratic))[strategic].any(),
        "own_availability": (changes(scenario.availability) | outages)[strategic].any(),
        "own_charge": stores,
        "charge_worth": stores and not by_heart,
        "load": seen and changes(scenario.load, scenario.profile).any(),
        "loads": seen and (changes(scenario.intercept).any() or separate_demands),
        "spare_capacity": seen and supply,
        "available_capacity": not seen and supply,
        "availabilities": outages.any() and len(outages) <= FEW_UNITS,
        "mean_cost": known_to_vary(scenario.cost_linear),
        "price_outlook": stores and not by_heart and (seen or one_episode),
        "time_of_day": not seen and timed_demand and not one_episode,
        "period": one_episode and not stores and (timed_cost or (not seen and timed_demand)),
        "periods_left": stores,
    }
    return tuple(name for name, useful in wanted.items() if useful)


def market_layout(model: MarketModel, features: tuple[str, ...]) -> Layout:
    market, rules, names, _ = model
    held, sellers, outputs = market.holdings, np.array(names.sellers), model.slot_names
    loads = len(market.buyers.load_bus)
    things = {
        "own": np.where(held.mask, sellers[held.seller], ""),
        "own store": np.where(held.mask & (held.seller >= len(names.generators)), sellers[held.seller], ""),
        "own slot": outputs,
        "generator": sellers,
        "slot": outputs.ravel(),
        "line": np.array(names.lines, str),
        "load": np.array(names.demands[:loads], str),
        "elastic": np.array(names.demands[loads:], str),
    }
    inputs, units = [np.zeros((len(outputs), 0), str)], []
    for part in (part for name in in_order(features) for part in FEATURES[name].parts):
        labels = np.array([part.name])
        if part.over:
            labels = np.where(things[part.over] == "", "", np.char.add(f"{part.name}.", things[part.over]))
        inputs.append(np.broadcast_to(labels, (len(outputs), labels.shape[-1])))
        units += [part.unit] * labels.shape[-1]
    bid_unit = f"{rules.form.name}: {'a multiplier' if rules.form.multiplier else PRICE}"
    return MarketLayout(
        agents=np.array(names.firms[: len(outputs)]),
        inputs=np.concatenate(inputs, axis=1),
        input_units=np.array(units, str),
        outputs=outputs,
        output_units=np.where(market.slots.mask & ~market.slots.bids, "MW sold", bid_unit),
    )

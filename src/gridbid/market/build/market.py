"""From a validated study to a market's arrays."""

from typing import Any

import numpy as np

from gridbid.errors import InputError
from gridbid.market.build.fleet import (
    bid_ranges,
    firm_names,
    highest_costs,
    make_blocks,
    make_fleet,
    make_holdings,
    make_pieces,
    make_slots,
    make_stores,
)
from gridbid.market.build.fuels import fuel_terms
from gridbid.market.build.scenario import EVERYONE, NOBODY, Item, Timeline
from gridbid.market.build.topology import Topology
from gridbid.market.model import Buyers, Fleet, Market, MarketModel, Names, Rules, Scenario
from gridbid.market.offers.forms import BID_FORMS, Cost
from gridbid.study import market as settings
from gridbid.study.quantities import Uniform
from gridbid.study.study import Study
from gridbid.study.units import Generator

USUAL_PRICE_CAP = 3000.0


def build_market(study: Study, *, calm: bool = False) -> MarketModel:
    """With `calm` there is no noise, and a uniform range stands at its middle."""
    try:
        return _build(study.market, calm)
    except InputError as error:
        raise InputError(f"{study.source}: {error}") from None


def _build(given: settings.Market, calm: bool) -> MarketModel:
    topology = Topology(given)
    generators = given.fleet
    stores = [store for store in given.storage if store.in_service]
    is_store = np.arange(len(generators)) >= len(generators) - len(stores)
    places = [
        f"market.{'storage' if store else 'generators'}.{g.name}" for g, store in zip(generators, is_store, strict=True)
    ]
    fleet = make_fleet(generators, [topology.bus(g.bus, place) for g, place in zip(generators, places, strict=True)])
    steps = given.bidding.steps if given.bidding.form == "steps" else 1
    blocks = make_blocks(fleet, steps, len(stores))
    pieces = make_pieces(generators, blocks)
    demand = {f"market.demand.{entry.name or index}": entry for index, entry in enumerate(given.demand)}
    loads = {place: entry for place, entry in demand.items() if entry.load is not None}
    elastic = {place: entry for place, entry in demand.items() if entry.load is None}
    buyers = Buyers(
        load_bus=np.array([topology.bus(entry.bus, place) for place, entry in loads.items()], int),
        follows_profile=np.array([entry.follows_profile for entry in loads.values()], bool),
        elastic_bus=np.array([topology.bus(entry.bus, place) for place, entry in elastic.items()], int),
        slope=np.array([entry.slope for entry in elastic.values()], float),
    )
    scenario, timeline = _scenario(given, generators, fleet, loads, elastic, calm)
    cost = highest_costs(fleet, pieces, scenario)
    ranges = bid_ranges(generators, given.bidding, cost, len(stores))
    at_zero, at_one = (BID_FORMS[given.bidding.form].offer(np.full(len(generators), bid), cost) for bid in (0.0, 1.0))
    moves = (np.array(at_zero) != np.array(at_one)).any(axis=0) | (cost.rise > 0) | is_store
    fleet = fleet._replace(responsive=fleet.strategic & moves)
    if (peak := scenario.profile.most[0]) > 10 and peak * scenario.load.most.sum() > 10 * fleet.capacity.sum():
        raise InputError(
            f"market.load_profile multiplies every load by up to {peak:,.0f}. For a series, add `peak: 1`."
        )
    cap = given.price_cap or _price_cap(given.bidding.form, fleet, cost, ranges * ~is_store[:, None], scenario)
    floor = -cap if given.price_floor is None else given.price_floor
    if floor >= cap:
        raise InputError(f"market.price_floor {floor:g} is not below the price cap {cap:g}. Lower it.")
    cheapest = cost._replace(first=scenario.cost_linear.least, rise=0, average=scenario.cost_linear.least)
    offers = np.minimum(*(BID_FORMS[given.bidding.form].offer(end, cheapest)[0] for end in ranges.T))
    if (lowest := np.where(fleet.strategic & ~is_store, offers, cheapest.first).min()) < floor:
        raise InputError(f"an offer can be as low as {lowest:g}, below market.price_floor {floor:g}. Lower the floor.")
    for place, most in zip(elastic, scenario.intercept.most, strict=True):
        if most > cap:
            raise InputError(f"{place}.intercept reaches {most:g}, above market.price_cap {cap:g}. Raise the cap.")

    must_run = (fleet.min_output > 0) | (given.priority_share > 0)
    offer_bus = np.r_[fleet.bus[pieces.generator], buyers.elastic_bus]
    grid = topology.grid(offer_bus, buyers.load_bus, fleet.bus[must_run])
    slots = make_slots(blocks, ranges)
    offer_cap = None if given.bidding.offer_cap is None else np.float64(given.bidding.offer_cap)
    limits = np.float64(cap), np.float64(floor), np.float64(given.priority_share), offer_cap
    firms = firm_names(generators)
    rules = Rules(
        form=given.bidding.form,
        pricing=given.pricing,
        random_ties=given.ties == "random",
        hide_load=given.hide_load,
        periods=timeline.periods,
        buses=len(topology.index),
        firms=len(firms),
        sloped=bool(elastic) or bool(cost.slope.any()),
        must_run=bool(must_run.any() or (scenario.load.least < 0).any()),
        contracts=any(generator.contract for generator in generators),
        steps=steps,
        noisy=not scenario.per_episode.all(),
    )
    names = Names(
        generators=tuple(generator.name for generator in generators),
        firms=firms,
        buses=tuple(topology.index),
        demands=tuple(place.removeprefix("market.demand.") for place in (*loads, *elastic)),
        lines=topology.branch_names(),
        line_ends=topology.branch_ends(),
        times=timeline.times,
    )
    sellers = fleet, blocks, pieces, make_stores(stores, timeline.step_minutes / 60, timeline.periods)
    market = Market(scenario, *sellers, buyers, slots, make_holdings(fleet), grid, topology.limits(), *limits)
    return MarketModel(market, rules, names, timeline.is_calmed)


def _scenario(
    given: settings.Market,
    generators: list[Generator],
    fleet: Fleet,
    loads: dict[str, settings.Demand],
    elastic: dict[str, settings.Demand],
    calm: bool,
) -> tuple[Scenario, Timeline]:
    def of_generators(key: str, allowed: tuple[float, float]) -> list[Item]:
        values = [(g.piece_costs or [0.0])[0] if getattr(g, key) is None else getattr(g, key) for g in generators]
        return [
            Item(f"market.generators.{generator.name}.{key}", value, int(firm), allowed=allowed)
            for generator, value, firm in zip(generators, values, fleet.firm, strict=True)
        ]

    watchers, not_negative = NOBODY if given.hide_load else EVERYONE, (0, np.inf)
    groups = {
        "load": [Item(f"{place}.load", entry.load, watchers, is_power=True) for place, entry in loads.items()],
        "profile": [Item("market.load_profile", given.load_profile, watchers, allowed=not_negative)],
        "intercept": [
            Item(f"{place}.intercept", entry.intercept, watchers, allowed=not_negative)
            for place, entry in elastic.items()
        ],
        "cost_linear": [
            item._replace(plus=terms)
            for item, terms in zip(
                of_generators("cost_linear", (-np.inf, np.inf)), fuel_terms(given, generators), strict=True
            )
        ],
        "cost_quadratic": of_generators("cost_quadratic", not_negative),
        "availability": of_generators("availability", (0, 1)),
    }
    if any(g.outage_rate for g in generators):
        groups["health"] = [
            Item(
                f"{g.name}.outage_rate",
                Uniform(uniform=(-g.outage_rate, 1 - g.outage_rate)) if g.outage_rate and not calm else 1,
                EVERYONE,
            )
            for g in generators
        ]
    timeline = Timeline([item for items in groups.values() for item in items], given.periods, calm)
    timeline.is_calmed = calm and "health" in groups
    quantities: dict[str, Any] = {"health": None} | {name: timeline.add(items) for name, items in groups.items()}
    seen_by = np.array(timeline.seen_by)
    agents = set(fleet.firm[fleet.strategic])
    # A lone bidder's own costs are hidden from nobody.
    public = (seen_by == EVERYONE) | ((seen_by == 0) & (agents == {0}))
    scenario = Scenario(
        table=timeline.table,
        hours=timeline.hours,
        per_episode=np.array(timeline.per_episode),
        public=public,
        seen_by=np.maximum(seen_by, NOBODY),
        **quantities,
    )
    return scenario, timeline


def _price_cap(form: str, fleet: Fleet, cost: Cost, ranges: np.ndarray, scenario: Scenario) -> float:
    """The usual cap, unless the study's currency or ranges reach past it: a cap that nobody set cuts no offer."""
    price, slope = BID_FORMS[form].offer(ranges[:, 1], cost)
    offers = np.where(fleet.strategic, price + slope * fleet.capacity, 0)
    highest = np.r_[offers, cost.first + cost.rise + cost.slope * fleet.capacity, scenario.intercept.most].max()
    return USUAL_PRICE_CAP if highest <= USUAL_PRICE_CAP else float(10 ** np.ceil(np.log10(2 * highest)))

"""From a validated study to a market's arrays."""

from typing import Any

import numpy as np

from gridbid.errors import InputError
from gridbid.market.build.fleet import (
    firm_names,
    make_blocks,
    make_fleet,
    make_holdings,
    make_pieces,
    make_slots,
)
from gridbid.market.build.fuels import fuel_terms
from gridbid.market.build.ranges import (
    CostSpan,
    bid_ranges,
    default_price_cap,
    graded,
    graded_bids,
    usual_prices,
    widest_ranges,
)
from gridbid.market.build.scenario import EVERYONE, NOBODY, Item, Timeline
from gridbid.market.build.stores import make_stores
from gridbid.market.build.topology import Topology
from gridbid.market.model import Buyers, Fleet, Market, MarketModel, Names, Rules, Scenario
from gridbid.market.offers.forms import BID_FORMS
from gridbid.study import market as settings
from gridbid.study.quantities import Uniform
from gridbid.study.study import Study
from gridbid.study.units import Generator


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
    form, costs, most_paid = BID_FORMS[given.bidding.form], CostSpan.of(fleet, pieces, scenario), _most_paid(scenario)
    cost, cap = costs.most, given.price_cap or default_price_cap(costs, most_paid)
    floor = -cap if given.price_floor is None else given.price_floor
    if floor >= cap:
        raise InputError(f"market.price_floor {floor:g} is not below the price cap {cap:g}. Lower it.")
    bids, widest = fleet.strategic & ~is_store, widest_ranges(form, costs, floor, cap)
    ranges = bid_ranges(generators, given.bidding, widest, costs, bids)
    widest = np.where(bids[:, None], widest, ranges)
    usual, level = usual_prices(costs, most_paid, cap), costs.level(cap)
    (knots, wide), (widest_knots, _) = (graded_bids(form, costs, ends, usual, level) for ends in (ranges, widest))
    knots[is_store], wide = np.linspace(ranges[:, 0], ranges[:, 1], knots.shape[1], axis=1)[is_store], wide & bids
    at_zero, at_one = (form.offer(np.full(len(generators), bid), cost) for bid in (0.0, 1.0))
    moves = (np.array(at_zero) != np.array(at_one)).any(axis=0) | (cost.rise > 0) | is_store
    fleet = fleet._replace(responsive=fleet.strategic & moves)
    if (peak := scenario.profile.most[0]) > 10 and peak * scenario.load.most.sum() > 10 * fleet.capacity.sum():
        raise InputError(
            f"market.load_profile multiplies every load by up to {peak:,.0f}. For a series, add `peak: 1`."
        )
    offers = [form.offer(end, cost._replace(rise=0))[0] for end in ranges.T for cost in costs[:2]]
    if (lowest := np.where(bids, np.min(offers, axis=0), costs.least.first).min()) < floor - 1e-12 * abs(floor):
        raise InputError(f"an offer can be as low as {lowest:g}, below market.price_floor {floor:g}. Lower the floor.")
    for place, most in zip(elastic, scenario.intercept.most, strict=True):
        if most > cap:
            raise InputError(f"{place}.intercept reaches {most:g}, above market.price_cap {cap:g}. Raise the cap.")

    must_run = (fleet.min_output > 0) | (given.priority_share > 0)
    offer_bus = np.r_[fleet.bus[pieces.generator], buyers.elastic_bus]
    grid = topology.grid(offer_bus, buyers.load_bus, fleet.bus[must_run])
    slots = make_slots(blocks, knots, widest_knots)
    offer_cap = None if given.bidding.offer_cap is None else np.float64(given.bidding.offer_cap)
    limits = np.float64(cap), np.float64(floor), np.float64(given.priority_share), offer_cap
    prices = np.float64(level), graded(np.array([[floor, cap]]), np.array([usual]), level)[0][0]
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
        sloped_offers=bool(elastic) or bool(cost.slope[~fleet.strategic if form.flat else ...].any()),
        wide_ranges=bool(wide.any()),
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
    market = Market(scenario, *sellers, buyers, slots, make_holdings(fleet), grid, topology.limits(), *limits, *prices)
    return MarketModel(market, rules, names, timeline.is_calmed)


def _most_paid(scenario: Scenario) -> float:
    return float(scenario.intercept.most.max(initial=0))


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

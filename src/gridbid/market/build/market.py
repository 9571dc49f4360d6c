"""From a validated study to a market's arrays."""

from typing import Any

import numpy as np

from gridbid.errors import InputError, suggest
from gridbid.market.build.explored import explored_knots
from gridbid.market.build.fleet import (
    firm_names,
    make_blocks,
    make_fleet,
    make_holdings,
    make_pieces,
    make_sellers,
    make_slots,
    make_stores,
)
from gridbid.market.build.fuels import fuel_terms
from gridbid.market.build.ranges import CostSpan, price_ranges
from gridbid.market.build.scenario import EVERYONE, NOBODY, Item, Timeline
from gridbid.market.build.topology import Topology
from gridbid.market.model import Buyers, Fleet, Hedge, Market, MarketModel, Names, Rules, Scenario
from gridbid.market.stage import DcNetwork, OneNode, Stage
from gridbid.rules.forms import BID_FORMS
from gridbid.rules.own import OwnRule
from gridbid.rules.pricing import pricing_of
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
    topology, generators, storage, form = Topology(given), given.fleet, given.stores, BID_FORMS[given.bidding.form]
    firms = {name: index for index, name in enumerate(firm_names(generators, storage))}

    def placed(units: list, section: str) -> tuple[list[int], list[int]]:
        buses = [topology.bus(unit.bus, f"market.{section}.{unit.name}") for unit in units]
        return [firms[unit.owner or unit.name] for unit in units], buses

    fleet, steps = make_fleet(generators, *placed(generators, "generators")), given.bidding.steps if form.stepped else 1
    agents = len(firm_names([generator for generator in generators if generator.learns], storage))
    blocks = make_blocks(fleet, steps, agents)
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
    scenario, timeline = _scenario(given, generators, fleet, agents, loads, elastic, calm)
    if (peak := scenario.profile.most[0]) > 10 and peak * scenario.load.most.sum() > 10 * fleet.capacity.sum():
        raise InputError(
            f"market.load_profile multiplies every load by up to {peak:,.0f}. For a series, add `peak: 1`."
        )
    prices = price_ranges(given, generators, fleet, pieces, scenario)
    for place, most in zip(elastic, scenario.intercept.most, strict=True):
        if most > prices.cap:
            raise InputError(
                f"{place}.intercept reaches {most:g}, above market.price_cap {prices.cap:g}. Raise the cap."
            )

    fleet = fleet._replace(responsive=fleet.strategic & prices.responsive)
    stores = make_stores(storage, *placed(storage, "storage"), blocks, timeline.step_minutes / 60) if storage else None
    sellers, must_run = make_sellers(fleet, stores), (fleet.min_output > 0) | (given.priority_share > 0)
    offer_bus = np.r_[fleet.bus[pieces.generator], buyers.elastic_bus, sellers.bus[len(generators) :]]
    bidding = max(agents, fleet.firm[fleet.follows].max(initial=-1) + 1)
    left_out = np.array([not (generator.bid_range or given.bidding.range) for generator in generators])
    explored = None
    if (left_out & prices.wide & fleet.strategic).any():
        costs = CostSpan.of(fleet, pieces, scenario)
        knots = explored_knots(form, costs, prices, fleet, scenario, buyers, left_out, len(topology.index) > 1)
        explored = make_slots(blocks, stores, agents, knots, knots).knots
    market = Market(
        scenario=scenario,
        fleet=fleet,
        blocks=blocks,
        pieces=pieces,
        stores=stores,
        sellers=sellers,
        buyers=buyers,
        slots=make_slots(blocks, stores, agents, prices.knots, prices.widest),
        all_slots=make_slots(blocks, stores, bidding, prices.knots, prices.widest) if bidding > agents else None,
        holdings=make_holdings(sellers),
        offer_bus=offer_bus,
        grid=topology.grid(offer_bus, buyers.load_bus, fleet.bus[must_run]),
        line_limits=topology.limits(),
        price_cap=np.float64(prices.cap),
        price_floor=np.float64(prices.floor),
        priority_share=np.float64(given.priority_share),
        offer_cap=_optional(given.bidding.offer_cap),
        pivotal_cap=_optional(given.bidding.pivotal_cap),
        price_level=np.float64(prices.level),
        least_price=np.float64(prices.least_price),
        price_knots=prices.price_knots,
        explored=explored,
        hedge=_hedge(given.hedge, fleet, list(firms)[:bidding]),
    )
    curved = scenario.cost_quadratic.most > 0
    mechanism = OneNode() if market.grid is None else DcNetwork()
    pricing = pricing_of(_present(given.pricing, "market.pricing"))
    places = ((index, f"market.generators.{g.name}.fixed_bid", g.fixed_bid) for index, g in enumerate(generators))
    rules = Rules(
        stages=(Stage(form, mechanism, pricing, "scenario" if storage else "period"),),
        mitigation=_present(given.bidding.mitigation, "market.bidding.mitigation"),
        bidding_rules=tuple((index, key, bid.require(key)) for index, key, bid in places if isinstance(bid, OwnRule)),
        random_ties=given.ties == "random",
        hide_load=given.hide_load,
        periods=timeline.periods,
        buses=len(topology.index),
        firms=len(firms),
        sloped=bool(elastic) or bool(curved.any()),
        sloped_offers=bool(elastic) or bool(curved[~(fleet.strategic | fleet.follows) if form.flat else ...].any()),
        wide_ranges=bool(prices.wide[fleet.strategic].any()),
        must_run=bool(must_run.any() or (scenario.load.least < 0).any()),
        contracts=any(generator.contract for generator in generators),
        steps=steps,
        noisy=not scenario.per_episode.all(),
    )
    names = Names(
        generators=tuple(generator.name for generator in generators),
        stores=tuple(store.name for store in storage),
        firms=tuple(firms),
        buses=tuple(topology.index),
        demands=tuple(place.removeprefix("market.demand.") for place in (*loads, *elastic)),
        lines=topology.branch_names(),
        line_ends=topology.branch_ends(),
        times=timeline.times,
    )
    return MarketModel(market, rules, names, timeline.is_calmed)


def _hedge(given: float | dict[str, float], fleet: Fleet, bidders: list[str]) -> Hedge | None:
    shares = given if isinstance(given, dict) else dict.fromkeys(bidders, given)
    for name in (name for name in shares if name not in bidders):
        raise InputError(f"market.hedge names '{name}', which is no strategic firm. {suggest(name, bidders)}")
    share = hedged_shares(fleet, [shares.get(name, 0.0) for name in bidders])
    return Hedge(share) if share.any() else None


def hedged_shares(fleet: Fleet, by_firm: list[float]) -> np.ndarray:
    """A generator whose whole output has a contract has none left to sell forward."""
    return np.array([*by_firm, 0.0])[np.minimum(fleet.firm, len(by_firm))] * (1 - fleet.contract_share)


def _optional(value: float | None) -> np.float64 | None:
    return None if value is None else np.float64(value)


def _present(setting: Any, place: str) -> Any:
    return setting.require(place) if isinstance(setting, OwnRule) else setting


def _scenario(
    given: settings.Market,
    generators: list[Generator],
    fleet: Fleet,
    agents: int,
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
    if fleet.follows.any():
        groups["fixed_bid"] = [
            Item(
                f"market.generators.{g.name}.fixed_bid", 0.0 if callable(g.fixed_bid) else g.fixed_bid or 0.0, int(firm)
            )
            for g, firm in zip(generators, fleet.firm, strict=True)
        ]
    timeline = Timeline([item for items in groups.values() for item in items], given.periods, calm)
    timeline.is_calmed = calm and "health" in groups
    quantities: dict[str, Any] = {"health": None, "fixed_bid": None} | {
        name: timeline.add(items) for name, items in groups.items()
    }
    seen_by = np.array(timeline.seen_by)
    # A lone bidder's own costs are hidden from nobody.
    public = (seen_by == EVERYONE) | ((seen_by == 0) & (agents == 1))
    scenario = Scenario(
        table=timeline.table,
        hours=timeline.hours,
        per_episode=np.array(timeline.per_episode),
        public=public,
        seen_by=np.maximum(seen_by, NOBODY),
        **quantities,
    )
    return scenario, timeline

"""A market as plain arrays. Nothing here needs JAX, so a study is checked without waiting for it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from gridbid.market.clearing.grid import Grid
from gridbid.market.stage import Stage
from gridbid.rules.forms import BidForm
from gridbid.rules.own import OwnRule
from gridbid.rules.sale import Pricing


class Quantities(NamedTuple):
    """One value an item: table[period, column] * factor + spread * draws[draw]. Draw 0 is always 0."""

    column: Int[np.ndarray, "item"]
    factor: Float[np.ndarray, "item"]
    draw: Int[np.ndarray, "item"]
    spread: Float[np.ndarray, "item"]
    least: Float[np.ndarray, "item"]  # the span of values, with noise at 3 standard deviations
    most: Float[np.ndarray, "item"]


class Scenario(NamedTuple):
    """All that can differ between periods."""

    table: Float[np.ndarray, "period column"]  # column 0 is all ones
    hours: Float[np.ndarray, "period"]  # the clock at each period's start
    cost_linear: Quantities  # by generator
    cost_quadratic: Quantities
    availability: Quantities
    load: Quantities  # by load
    profile: Quantities  # one item
    intercept: Quantities  # by elastic buyer
    health: Quantities | None  # by generator; below 0 in an outage
    fixed_bid: Quantities | None  # by generator
    per_episode: Bool[np.ndarray, "draw"]  # uniform on [-1, 1]; the others are standard normal, each period
    public: Bool[np.ndarray, "draw"]
    seen_by: Int[np.ndarray, "draw"]  # the one firm that sees a draw that is not public, or -1

    def on_any_day(self, period: Any, periods: int, chance: Any) -> Any:
        """The same time in the episode that a uniform number picks, among those that have it."""
        offset = period % periods
        days = -(-(len(self.hours) - offset) // periods)
        return offset + periods * (chance * days).astype(int)

    def deviates(self, chance: Any, normal: Callable[[Any], Any]) -> Any:
        """The draws that uniform numbers stand for. `normal` is the inverse of the normal distribution function."""
        return self.per_episode * (2 * chance - 1) + ~self.per_episode * normal(chance)


class Fleet(NamedTuple):
    """The generators."""

    capacity: Float[np.ndarray, "generator"]
    min_output: Float[np.ndarray, "generator"]
    cost_constant: Float[np.ndarray, "generator"]
    bus: Int[np.ndarray, "generator"]
    firm: Int[np.ndarray, "generator"]  # those that learn come first, so an agent's index is its firm's
    strategic: Bool[np.ndarray, "generator"]  # whether its bid is an agent's action
    follows: Bool[np.ndarray, "generator"]  # whether it has a fixed bid
    responsive: Bool[np.ndarray, "generator"]  # strategic, and with an offer that its bid can change
    contract_volume: Float[np.ndarray, "generator"]  # MW
    contract_share: Float[np.ndarray, "generator"]  # of output
    strike: Float[np.ndarray, "generator"]


class Sellers(NamedTuple):
    """The generators and then the stores, as the books list them."""

    firm: Int[np.ndarray, "seller"]
    bus: Int[np.ndarray, "seller"]
    capacity: Float[np.ndarray, "seller"]  # MW
    strategic: Bool[np.ndarray, "seller"]


class Blocks(NamedTuple):
    """What one bid is for: first each generator, then the further blocks of those that bid in steps."""

    generator: Int[np.ndarray, "block"]
    firm: Int[np.ndarray, "block"]
    slot: Int[np.ndarray, "block"]
    step: Int[np.ndarray, "block"]  # counted from 0 in each generator
    strategic: Bool[np.ndarray, "block"]
    bids: Bool[np.ndarray, "block"]  # strategic, or with a fixed bid
    deviates: Bool[np.ndarray, "block"]  # with its firm; a fixed bid does so only if the firm learns nothing


class Pieces(NamedTuple):
    """The pieces of the cost curves: first one for each block, then any further ones."""

    generator: Int[np.ndarray, "piece"]
    block: Int[np.ndarray, "piece"]
    start: Float[np.ndarray, "piece"]  # MW; 0 for a first piece
    end: Float[np.ndarray, "piece"]  # MW; infinite for a last piece
    rise: Float[np.ndarray, "piece"]  # marginal cost above the first piece's
    share: Float[np.ndarray, "piece"] | None  # of the piece's MW that is in its block; None without steps


class Stores(NamedTuple):
    firm: Int[np.ndarray, "store"]
    slot: Int[np.ndarray, "store"]  # of its flow among its firm's actions
    bus: Int[np.ndarray, "store"]
    power: Float[np.ndarray, "store"]  # MW sold at most
    charge_power: Float[np.ndarray, "store"]  # MW bought at most
    energy: Float[np.ndarray, "store"]  # MWh
    initial: Float[np.ndarray, "store"]
    lowest: Float[np.ndarray, "store"]  # the charges that the scenario can reach
    highest: Float[np.ndarray, "store"]
    gain: Float[np.ndarray, "store"]  # MWh stored by buying 1 MW for a period
    drain: Float[np.ndarray, "store"]  # MWh drawn by selling 1 MW for a period

    def within(self, periods: int, charge: Any) -> "Stores":
        """With the charges that so many periods can reach from `charge`."""
        lowest = (charge - periods * self.power * self.drain).clip(0, None)
        highest = (charge + periods * self.charge_power * self.gain).clip(None, self.energy)
        return self._replace(lowest=lowest, highest=highest)


class Forecast(NamedTuple):
    """What the stores can expect if everyone offers marginal cost."""

    prices: Float[np.ndarray, "period store flow"]  # at its bus, from all stores buying flat out to all selling
    worth: Float[np.ndarray, "period store charge"]  # of what is left at the period's end, from `lowest` to `highest`
    outlook: Float[np.ndarray, "period sign"] | None = None  # see storage/outlook.py


class Buyers(NamedTuple):
    load_bus: Int[np.ndarray, "load"]
    follows_profile: Bool[np.ndarray, "load"]
    elastic_bus: Int[np.ndarray, "elastic"]
    slope: Float[np.ndarray, "elastic"]


class Slots(NamedTuple):
    """Each agent's actions: its blocks' bids, and then its stores' flows."""

    block: Int[np.ndarray, "agent slot"]
    low: Float[np.ndarray, "agent slot"]
    high: Float[np.ndarray, "agent slot"]
    mask: Bool[np.ndarray, "agent slot"]
    knots: Float[np.ndarray, "agent slot knot"]  # from `low` to `high`, and in a wide range closest among usual bids
    widest: Float[np.ndarray, "agent slot knot"]  # the same, as near to the price floor and cap as the form can go
    bids: Bool[np.ndarray, "agent slot"]  # whether it is a block's


class Holdings(NamedTuple):
    """Each agent's strategic generators and stores."""

    seller: Int[np.ndarray, "agent unit"]
    mask: Bool[np.ndarray, "agent unit"]


class Neighbourhoods(NamedTuple):
    """The buses nearest to each agent."""

    bus: Int[np.ndarray, "agent node"]
    present: Float[np.ndarray, "agent node"]  # 0 where there are too few buses
    line: Int[np.ndarray, "agent node node"]
    sign: Float[np.ndarray, "agent node node"]  # of a flow from the first node to the second; 0 without a line


class Forward(NamedTuple):
    """The competitive outcome that a hedge refers to."""

    output: Any  # MW by generator
    prices: Any  # by bus


class Hedge(NamedTuple):
    share: Float[np.ndarray, "generator"]
    worlds: Float[np.ndarray, "world draw"] | None = None  # chances for what is hidden
    flows: Float[np.ndarray, "period store"] | None = None  # the stores' competitive schedule
    prices: Float[np.ndarray, "period bus"] | None = None  # those that it settles, or NaN
    by_period: Forward | None = None


class Market(NamedTuple):
    scenario: Scenario
    fleet: Fleet
    blocks: Blocks
    pieces: Pieces
    stores: Stores | None
    sellers: Sellers
    buyers: Buyers
    slots: Slots
    all_slots: Slots | None  # also for the firms that only follow fixed bids, if there are any
    holdings: Holdings
    offer_bus: Int[np.ndarray, "segment"]
    grid: Grid | None
    line_limits: Float[np.ndarray, "line"]  # MW; infinite if none
    price_cap: np.float64
    price_floor: np.float64
    priority_share: np.float64
    offer_cap: np.float64 | None
    pivotal_cap: np.float64 | None
    price_level: np.float64  # the size of ordinary prices
    least_price: np.float64  # in a tolerance, a price nearer to 0 counts as this
    price_knots: Float[np.ndarray, "knot"]  # from floor to cap
    explored: Float[np.ndarray, "agent slot knot"] | None = None  # if a wide range is narrowed for some learners
    hedge: Hedge | None = None
    neighbourhoods: Neighbourhoods | None = None  # only for graph networks
    forecast: Forecast | None = None  # only with stores

    def by_kind(self, segments: Any) -> tuple[Any, Any, Any]:
        """Values for an auction's segments, parted into the generators' pieces, the elastic buyers and the stores."""
        pieces, buyers = len(self.pieces.block), len(self.buyers.slope)
        return segments[:pieces], segments[pieces : pieces + buyers], segments[pieces + buyers :]

    def by_seller(self, by_generator: Any) -> Any:
        """With 0 for each store."""
        if not (stores := len(self.sellers.bus) - len(by_generator)):
            return by_generator
        xp = by_generator.__array_namespace__()
        return xp.concatenate([by_generator, xp.zeros(stores, by_generator.dtype)])

    def of_stores(self, by_seller: Any) -> Any:
        """The stores' part of the last axis."""
        return by_seller[..., len(self.fleet.bus) :]


@dataclass(frozen=True)
class Rules:
    """The forms and counts that are fixed at compile time."""

    stages: tuple[Stage, ...]  # in the order of play
    mitigation: OwnRule | None
    bidding_rules: tuple[tuple[int, str, OwnRule], ...]  # a generator, its setting, and the function for its bid
    random_ties: bool
    hide_load: bool
    periods: int  # per episode
    buses: int
    firms: int
    sloped: bool  # whether any cost or demand curve has a slope
    sloped_offers: bool  # whether any offer has one while the firms bid
    wide_ranges: bool  # whether any range reaches far beyond the usual bids
    must_run: bool  # whether any output can be curtailed
    contracts: bool
    steps: int  # blocks that a strategic generator offers
    noisy: bool  # whether anything is drawn anew each period

    @property
    def spot(self) -> Stage:
        """The stage in which energy is dispatched."""
        return self.stages[-1]

    @property
    def form(self) -> BidForm:
        return self.spot.form

    @property
    def pricing(self) -> Pricing:
        return self.spot.pricing

    @property
    def own_rules(self) -> list[OwnRule]:
        return [rule for rule in (self.pricing.own, self.mitigation, *(own[2] for own in self.bidding_rules)) if rule]


@dataclass(frozen=True)
class Names:
    generators: tuple[str, ...]
    stores: tuple[str, ...]
    firms: tuple[str, ...]
    buses: tuple[str, ...]
    demands: tuple[str, ...]  # the loads, then the elastic buyers
    lines: tuple[str, ...]
    line_ends: tuple[tuple[int, int], ...]
    times: tuple[str, ...]  # of a series' periods; empty without one

    @property
    def sellers(self) -> tuple[str, ...]:
        return self.generators + self.stores


class MarketModel(NamedTuple):
    market: Market
    rules: Rules
    names: Names
    is_calmed: bool = False  # whether draws were replaced by their middle

    def only(self, periods: Bool[np.ndarray, "period"]) -> "MarketModel":
        """The market in some of its episodes."""
        scenario, times = self.market.scenario, np.array(self.names.times)
        scenario = scenario._replace(table=scenario.table[periods], hours=scenario.hours[periods])
        names = replace(self.names, times=tuple(times[periods].tolist()) if len(times) else ())
        return self._replace(market=self.market._replace(scenario=scenario), names=names)

    @property
    def block_names(self) -> list[str]:
        """A step is its generator's name and its number, as in G1.2."""
        blocks = self.market.blocks
        stepped = np.bincount(blocks.generator)[blocks.generator] > 1
        return [
            self.names.generators[unit] + f".{step + 1}" * bool(odd)
            for unit, step, odd in zip(blocks.generator, blocks.step, stepped, strict=True)
        ]

    @property
    def slot_names(self) -> np.ndarray:
        """[agent, slot]; empty where an agent has no such slot."""
        slots, stores = self.market.slots, self.market.stores
        names = np.where(slots.bids, np.array(self.block_names, object)[slots.block], "")
        if stores is not None:
            names[stores.firm, stores.slot] = self.names.stores
        return names.astype(str)

    @property
    def has_draws(self) -> bool:
        return len(self.market.scenario.public) > 1

    @property
    def hides_payoffs(self) -> bool:
        """Whether a firm bids without knowing all costs, capacities and demand."""
        scenario = self.market.scenario
        timed = any(quantities.column.any() for quantities in (scenario.load, scenario.profile, scenario.intercept))
        unknown_day = self.rules.hide_load and timed and len(scenario.hours) > self.rules.periods
        return bool(unknown_day or not scenario.public.all())

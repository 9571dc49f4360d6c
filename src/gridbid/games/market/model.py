"""A market as plain arrays. Nothing here needs JAX, so a study is checked without waiting for it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from gridbid.games.market.grid import Grid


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
    per_episode: Bool[np.ndarray, "draw"]  # uniform on [-1, 1]; the others are standard normal, each period
    public: Bool[np.ndarray, "draw"]
    seen_by: Int[np.ndarray, "draw"]  # the one firm that sees a draw that is not public, or -1


class Fleet(NamedTuple):
    capacity: Float[np.ndarray, "generator"]
    min_output: Float[np.ndarray, "generator"]
    cost_constant: Float[np.ndarray, "generator"]
    bus: Int[np.ndarray, "generator"]
    firm: Int[np.ndarray, "generator"]  # strategic firms come first, so an agent's index is its firm's
    strategic: Bool[np.ndarray, "generator"]
    responsive: Bool[np.ndarray, "generator"]  # strategic, and with an offer that its bid can change
    slot: Int[np.ndarray, "generator"]
    contract_volume: Float[np.ndarray, "generator"]  # MW
    contract_share: Float[np.ndarray, "generator"]  # of output
    strike: Float[np.ndarray, "generator"]


class Pieces(NamedTuple):
    """The pieces of the cost curves: first one for each generator, then any further ones."""

    generator: Int[np.ndarray, "piece"]
    start: Float[np.ndarray, "piece"]  # MW; 0 for a first piece
    end: Float[np.ndarray, "piece"]  # MW; infinite for a last piece
    rise: Float[np.ndarray, "piece"]  # marginal cost above the first piece's


class Buyers(NamedTuple):
    load_bus: Int[np.ndarray, "load"]
    follows_profile: Bool[np.ndarray, "load"]
    elastic_bus: Int[np.ndarray, "elastic"]
    slope: Float[np.ndarray, "elastic"]


class Slots(NamedTuple):
    generator: Int[np.ndarray, "agent slot"]
    low: Float[np.ndarray, "agent slot"]
    high: Float[np.ndarray, "agent slot"]
    mask: Bool[np.ndarray, "agent slot"]


class Market(NamedTuple):
    scenario: Scenario
    fleet: Fleet
    pieces: Pieces
    buyers: Buyers
    slots: Slots
    grid: Grid | None
    line_limits: Float[np.ndarray, "line"]  # MW; infinite if none
    price_cap: np.float64
    price_floor: np.float64
    priority_share: np.float64
    offer_cap: np.float64 | None


@dataclass(frozen=True)
class Rules:
    """The forms and counts that are fixed at compile time."""

    form: str
    pricing: str
    random_ties: bool
    hide_load: bool
    periods: int  # per episode
    buses: int
    firms: int
    sloped: bool  # whether any cost or demand curve has a slope
    must_run: bool  # whether any output can be curtailed
    contracts: bool


@dataclass(frozen=True)
class Names:
    generators: tuple[str, ...]
    firms: tuple[str, ...]
    buses: tuple[str, ...]
    lines: tuple[str, ...]
    line_ends: tuple[tuple[int, int], ...]
    times: tuple[str, ...]  # of a series' periods; empty without one


class MarketModel(NamedTuple):
    market: Market
    rules: Rules
    names: Names
    is_calmed: bool = False  # whether draws were replaced by their middle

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

"""The `market` section of a study."""

from collections import Counter
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gridbid.errors import suggest
from gridbid.study.base import Count, Name, NonNegative, Number, Positive, Settings, Share
from gridbid.study.network import DcLine, Line
from gridbid.study.quantities import MOST_PERIODS, Quantity, Range

MOST_GENERATORS = 5_000
MOST_BUSES = 5_000


class Bidding(Settings):
    form: Literal["markup", "price", "curve_markup", "intercept", "slope"] = "markup"
    """How a bid becomes an offer."""
    range: Range | None = None
    """[lowest, highest] bid. Left out, it follows from the form and the costs."""
    offer_cap: Number | None = None
    """A bid is lowered until none of its offer is above this price, but never below its true cost."""


class Contract(Settings):
    """A contract for differences: it pays (strike - own bus's price) * volume."""

    volume: NonNegative | Literal["output"]
    """MW, or `output` for whatever the generator produces."""
    strike: Number
    """Per MWh."""


class Generator(Settings):
    name: Name
    """Unique among the generators."""
    capacity: NonNegative
    """MW."""
    cost_linear: Quantity | None = None
    """a in the cost per hour, a q + b q^2 + c."""
    cost_quadratic: Quantity = 0
    """b."""
    cost_constant: Number = 0
    """c, paid whether or not the generator runs."""
    cost_points: Annotated[list[tuple[Number, Number]], Field(min_length=2, max_length=100)] | None = None
    """A convex piecewise-linear cost, as [MW, cost per hour] pairs, in place of a and b."""
    min_output: Number = 0
    """MW; may be negative."""
    availability: Quantity = 1
    """The share of capacity that can run, from 0 to 1."""
    bus: Name | None = None
    """Needed on a network."""
    owner: Name | None = None
    """The firm; generators with one owner bid together. Left out, the generator is its own firm."""
    strategic: bool = True
    """If false, it offers its marginal cost curve."""
    bid_range: Range | None = None
    """In place of `bidding.range`."""
    contract: Contract | None = None
    """A contract for differences."""
    in_service: bool = True
    """If false, it is left out."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_output > self.capacity:
            raise ValueError(f"min_output {self.min_output:g} is above capacity {self.capacity:g}; lower it")
        if (self.cost_linear is None) == (self.cost_points is None):
            raise ValueError("give its cost as either cost_linear (0 if it runs for free) or cost_points")
        if self.cost_points:
            if self.cost_quadratic != 0:
                raise ValueError("cost_points is the whole cost; remove cost_quadratic")
            if any(right[0] <= left[0] for left, right in pairwise(self.cost_points)):
                raise ValueError("the MW of cost_points must rise from point to point")
            if any(right < left - 1e-9 * abs(left) for left, right in pairwise(self.piece_costs)):
                raise ValueError("cost_points must be convex: no piece may cost less per MWh than the one before")
        return self

    @property
    def piece_costs(self) -> list[float]:
        """The marginal cost between neighbouring cost points."""
        return [(c1 - c0) / (q1 - q0) for (q0, c0), (q1, c1) in pairwise(self.cost_points or [])]


class Demand(Settings):
    """Either a `load` that must be served, or a buyer who pays up to `intercept - slope * MW`."""

    name: Name | None = None
    """For `--set`."""
    bus: Name | None = None
    """Needed on a network."""
    load: Quantity | None = None
    """MW; negative load is an injection."""
    intercept: Quantity | None = None
    """The most that an elastic buyer pays, per MWh."""
    slope: Positive | None = None
    """The fall in that price per MW bought."""
    follows_profile: bool = True
    """Whether `load_profile` scales this load."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = [key for key in ("load", "intercept", "slope") if getattr(self, key) is not None]
        if given not in (["load"], ["intercept", "slope"]):
            raise ValueError("give either load, or both intercept and slope; two kinds of demand are two entries")
        return self


class Market(Settings):
    pricing: Literal["uniform", "pay_as_bid"] = "uniform"
    """Each bus's marginal price, or the area under each accepted offer."""
    price_cap: Positive | None = None
    """Also the price of unserved load. Left out: 3,000, or if a cost or bid can pass that, a power of ten above it."""
    price_floor: Number | None = None
    """The price when must-run output exceeds demand. Left out: minus the cap."""
    ties: Literal["pro_rata", "random"] = "pro_rata"
    """By offered volume, or in a fresh fair order each period."""
    periods: Annotated[Count, Field(le=MOST_PERIODS)] | None = None
    """Per episode. Left out: the length of the lists, or else one day."""
    hide_load: bool = False
    """If true, firms bid before they see the period's load."""
    priority_share: Share = 0
    """The share of each generator's available capacity that runs whatever it bids. This changes the game."""
    tolerance: Positive = 1
    """The gain, in percent of its spot profit, below which a firm counts as in equilibrium."""
    cost_tolerance: NonNegative = 0.1
    """The same in percent of the market's production cost; the larger of the two holds."""
    bidding: Bidding = Bidding()
    """The form and range of bids."""
    generators: Annotated[list[Generator], Field(min_length=1, max_length=MOST_GENERATORS)]
    """The sellers."""
    owners: dict[Name, list[Name]] = {}
    """Firms, each with the generators or firms that it takes over, such as `{AB: [G1, G2]}`."""
    demand: Annotated[list[Demand], Field(min_length=1, max_length=4 * MOST_BUSES)]
    """The buyers."""
    load_profile: Quantity = 1
    """Multiplies every load."""
    buses: Annotated[list[Name], Field(max_length=MOST_BUSES)] = []
    """All buses, to fix their order or keep one that no line reaches. Left out: the ends of the lines."""
    lines: Annotated[list[Line], Field(max_length=4 * MOST_BUSES)] = []
    """Left out, the market is one node."""
    dc_lines: Annotated[list[DcLine], Field(max_length=200)] = []
    """Lines whose flow the market chooses."""

    @property
    def fleet(self) -> list[Generator]:
        """The generators in service, under their final owners."""
        taken = {name: firm for firm, names in self.owners.items() for name in names}
        running = [(g, taken.get(g.name) or taken.get(g.owner or "")) for g in self.generators if g.in_service]
        return [generator.model_copy(update={"owner": firm}) if firm else generator for generator, firm in running]

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        for section in ("generators", "demand", "lines", "dc_lines"):
            for name, count in Counter(item.name for item in getattr(self, section) if item.name).items():
                if count > 1:
                    raise ValueError(f"{count} {section} are named '{name}'; give each its own name")
        known = {name for generator in self.generators for name in (generator.name, generator.owner) if name}
        for name, count in Counter(name for names in self.owners.values() for name in names).items():
            if name not in known:
                raise ValueError(
                    f"owners names '{name}', which is no generator or firm. {suggest(name, sorted(known))}"
                )
            if count > 1:
                raise ValueError(f"owners names '{name}' {count} times; give it one owner")
        if not any(generator.in_service for generator in self.generators):
            raise ValueError("no generator is in service")
        return self

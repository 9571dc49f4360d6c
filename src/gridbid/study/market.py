"""The `market` section of a study."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias, TypeVar

from pydantic import Discriminator, Field, Tag, model_validator

from gridbid.errors import suggest
from gridbid.rules.forms import BID_FORMS
from gridbid.rules.pricing import PRICINGS
from gridbid.study.base import Count, Name, NonNegative, Number, Positive, Settings, Share
from gridbid.study.network import DcLine, Line
from gridbid.study.own_rules import NOTHING_ELSE, or_function
from gridbid.study.quantities import MOST_PERIODS, Quantity, Range, Time
from gridbid.study.units import Generator, Storage

Unit = TypeVar("Unit", Generator, Storage)
MOST_GENERATORS = 5_000
MOST_BUSES = 5_000
if TYPE_CHECKING:
    FormName: TypeAlias = str
    PricingName: TypeAlias = Any
    OnlyFunction: TypeAlias = Any
else:
    FormName, PricingName = Literal[*BID_FORMS], or_function(Literal[*PRICINGS])
    OnlyFunction = or_function(NOTHING_ELSE)

Hedge = Annotated[
    Annotated[Share, Tag("<share>")] | Annotated[dict[Name, Share], Tag("<by firm>")],
    Discriminator(lambda given: "<by firm>" if isinstance(given, Mapping) else "<share>"),
]


class Bidding(Settings):
    form: FormName = "price"
    """How a bid becomes an offer."""
    steps: Annotated[Count, Field(ge=2, le=10)] = 3
    """With the form `steps`, how many equal blocks each generator prices."""
    range: Range | None = None
    """[lowest, highest] bid. Left out, it reaches as near the price floor and cap as the form can."""
    offer_cap: Number | None = None
    """A bid is lowered until none of its offer is above this price, but never below its true cost."""
    pivotal_cap: Annotated[Number, Field(ge=1)] | None = None
    """In periods when load cannot be met without a firm, its offers are cut to this multiple of cost."""
    mitigation: OnlyFunction = None
    """From Python, a function that returns the offers' prices as the market is to take them."""

    @model_validator(mode="after")
    def _mitigates_prices(self) -> Self:
        for key in "pivotal_cap", "mitigation":
            if getattr(self, key) is not None and not BID_FORMS[self.form].is_price:
                raise ValueError(f"{key} needs the form price or steps, not {self.form}; change the form")
        return self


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
    pricing: PricingName = "uniform"
    """How generators are paid. From Python it may also be a function."""
    price_cap: Positive | None = None
    """Also the price of unserved load. Left out: 3,000, or a power of ten above twice the highest cost."""
    price_floor: Number | None = None
    """The price when must-run output exceeds demand. Left out: minus the cap."""
    ties: Literal["pro_rata", "random"] = "pro_rata"
    """By offered volume, or in a fresh fair order each period."""
    periods: Annotated[Count, Field(le=MOST_PERIODS)] | None = None
    """Per episode. Left out: the length of the lists, or else one day."""
    hold_out: Annotated[Share, Field(lt=1)] | list[Time] = 0
    """Episodes of a series that training never sees: a share of them, or their dates or months."""
    hide_load: bool = False
    """If true, firms bid before they see the period's load."""
    hedge: Hedge = 0
    """The share of its competitive output that each strategic firm has sold forward; or by firm, such as `{A: 0.8}`."""
    priority_share: Share = 0
    """The share of each generator's available capacity that runs whatever it bids. This changes the game."""
    tolerance: Positive = 1
    """The gain that a firm may leave unused in a period, in percent of its profit there."""
    cost_tolerance: NonNegative = 0.1
    """The same in percent of its capacity times the price; the larger of the two holds."""
    bidding: Bidding = Bidding()
    """The form and range of bids."""
    generators: Annotated[list[Generator], Field(min_length=1, max_length=MOST_GENERATORS)]
    """The sellers, or a table of them."""
    storage: Annotated[list[Storage], Field(max_length=200)] = []
    """Stores, which learn when to buy and sell."""
    fuel_prices: dict[Name, Quantity] = {}
    """By fuel, per unit of it, such as `{gas: 26}`."""
    co2_price: Quantity | None = None
    """Per unit of emissions."""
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
        return self._running(self.generators)

    @property
    def stores(self) -> list[Storage]:
        return self._running(self.storage)

    def _running(self, units: list[Unit]) -> list[Unit]:
        taken = {name: firm for firm, names in self.owners.items() for name in names}
        running = [(g, taken.get(g.name) or taken.get(g.owner or "")) for g in units if g.in_service]
        return [generator.model_copy(update={"owner": firm}) if firm else generator for generator, firm in running]

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        units: list[Generator | Storage] = [*self.generators, *self.storage]
        sections: dict[str, list] = {
            "generators": units,
            "demand": self.demand,
            "lines": self.lines,
            "dc_lines": self.dc_lines,
        }
        for section, items in sections.items():
            for name, count in Counter(item.name for item in items if item.name).items():
                if count > 1:
                    raise ValueError(f"{count} {section} are named '{name}'; give each its own name")
        known = {name for unit in units for name in (unit.name, unit.owner) if name}
        for name, count in Counter(name for names in self.owners.values() for name in names).items():
            if name not in known:
                raise ValueError(
                    f"owners names '{name}', which is no generator or firm. {suggest(name, sorted(known))}"
                )
            if count > 1:
                raise ValueError(f"owners names '{name}' {count} times; give it one owner")
        if self.bidding.pivotal_cap is not None and any(entry.load is None for entry in self.demand):
            raise ValueError("bidding.pivotal_cap needs a fixed load, but a buyer is elastic; remove one of them")
        if not any(generator.in_service for generator in self.generators):
            raise ValueError("no generator is in service")
        return self

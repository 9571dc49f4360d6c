"""The generators and stores of a study."""

from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from gridbid.study.base import Name, NonNegative, Number, Positive, Settings, Share
from gridbid.study.own_rules import or_function
from gridbid.study.quantities import Quantity, Range

if TYPE_CHECKING:
    FixedBid = Any
else:
    FixedBid = or_function(Quantity | None)
Efficiency = Annotated[Share, Field(gt=0)]
MOST_HEAT_RATE = 100  # above it, the fuel is surely per kWh or in too small a unit for its price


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
    """a in the cost per hour, a q + b q^2 + c. The cost of any fuel and emissions is added to it."""
    cost_quadratic: Quantity = 0
    """b."""
    cost_constant: Number = 0
    """c, paid whether or not the generator runs."""
    cost_points: Annotated[list[tuple[Number, Number]], Field(min_length=2, max_length=100)] | None = None
    """A convex piecewise-linear cost, as [MW, cost per hour] pairs, in place of a and b."""
    fuel: Name | None = None
    """Its name in `market.fuel_prices`."""
    fuel_price: Number | None = None
    """Its own price for the fuel, used unless `market.fuel_prices` has one."""
    efficiency: Efficiency | None = None
    """MWh produced from one MWh of fuel."""
    heat_rate: NonNegative | None = None
    """In place of `efficiency`: units of fuel for one MWh, such as 7.2 MMBtu."""
    emission_factor: NonNegative = 0
    """Emissions from one unit of fuel, priced at `market.co2_price`."""
    min_output: Number = 0
    """MW; may be negative."""
    availability: Quantity = 1
    """The share of capacity that can run, from 0 to 1."""
    outage_rate: Annotated[Share, Field(lt=1)] = 0
    """The chance that it is out for a whole episode. Every firm knows of an outage."""
    bus: Name | None = None
    """Needed on a network."""
    owner: Name | None = None
    """The firm; generators with one owner bid together. Left out, the generator is its own firm."""
    strategic: bool = True
    """If false, it offers its marginal cost curve."""
    bid_range: Range | None = None
    """In place of `bidding.range`."""
    fixed_bid: FixedBid = None
    """It bids this and does not learn: a number, a series or, from Python, a function of what it sees."""
    contract: Contract | None = None
    """A contract for differences."""
    in_service: bool = True
    """If false, it is left out."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_output > self.capacity:
            raise ValueError(f"min_output {self.min_output:g} is above capacity {self.capacity:g}; lower it")
        if self.fixed_bid is not None and not self.strategic:
            raise ValueError("with strategic false it offers its cost; remove either that or fixed_bid")
        if self.efficiency is not None and self.heat_rate is not None:
            raise ValueError("give efficiency or heat_rate, not both")
        if (self.heat_rate or 0) > MOST_HEAT_RATE:
            raise ValueError(
                f"heat_rate {self.heat_rate:g} is not fuel for one MWh. For BTU, kJ or grams per kWh, divide by 1,000; "
                "a fleet table takes `scale: {heat_rate: 0.001}`"
            )
        if self.fuel_use is not None and self.fuel is None and self.fuel_price is None:
            raise ValueError("an efficiency or heat_rate needs a fuel or a fuel_price")
        linear = self.cost_linear is not None or self.fuel_use is not None
        if (linear and self.cost_points) or not (
            linear or self.cost_points or self.fuel or self.fuel_price is not None
        ):
            raise ValueError(
                "give its cost as either cost_linear (0 if it runs for free), a fuel with its efficiency, "
                "or cost_points"
            )
        if self.cost_points:
            if self.cost_quadratic != 0:
                raise ValueError("cost_points is the whole cost; remove cost_quadratic")
            if any(right[0] <= left[0] for left, right in pairwise(self.cost_points)):
                raise ValueError("the MW of cost_points must rise from point to point")
            if any(right < left - 1e-9 * abs(left) for left, right in pairwise(self.piece_costs)):
                raise ValueError("cost_points must be convex: no piece may cost less per MWh than the one before")
        return self

    @property
    def learns(self) -> bool:
        return self.strategic and self.fixed_bid is None

    @property
    def fuel_use(self) -> float | None:
        """For one MWh."""
        return self.heat_rate if self.efficiency is None else 1 / self.efficiency

    @property
    def piece_costs(self) -> list[float]:
        """The marginal cost between neighbouring cost points."""
        return [(c1 - c0) / (q1 - q0) for (q0, c0), (q1, c1) in pairwise(self.cost_points or [])]


class Storage(Settings):
    name: Name
    """Unique among the generators and stores."""
    power: Positive
    """MW at the grid."""
    charge_power: Positive | None = None
    """MW when buying, if that differs."""
    energy: Positive
    """MWh that it holds when full."""
    charge_efficiency: Efficiency = 1
    """The share of what is bought that is stored."""
    discharge_efficiency: Efficiency = 1
    """The share of what is drawn that is sold."""
    initial: NonNegative = 0
    """MWh at the start of the series, or without one, of each episode. What is left at the end is worth nothing."""
    bus: Name | None = None
    """Needed on a network."""
    owner: Name | None = None
    """The firm, which may own generators too. Left out, the store is its own firm."""
    in_service: bool = True
    """If false, it is left out."""

    @model_validator(mode="after")
    def _holds_its_charge(self) -> Self:
        if self.initial > self.energy:
            raise ValueError(f"initial {self.initial:g} MWh is above energy {self.energy:g}; lower it")
        return self

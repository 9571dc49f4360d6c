"""What fuel and emissions add to each generator's cost: (fuel price + CO2 price x emission factor) x fuel use."""

from collections.abc import Sequence

from gridbid.errors import InputError, suggest
from gridbid.market.build.scenario import EVERYONE, Item
from gridbid.study.market import Market
from gridbid.study.units import Generator

Terms = list[tuple[float, Item]]


def fuel_terms(market: Market, generators: Sequence[Generator]) -> list[Terms]:
    """In a study that works out no cost from a fuel, a fuel is only a label."""
    prices = {
        fuel.casefold(): Item(f"market.fuel_prices.{fuel}", price, EVERYONE)
        for fuel, price in market.fuel_prices.items()
    }
    if len(prices) < len(market.fuel_prices):
        raise InputError("market.fuel_prices has a fuel twice, in different letter case. Keep one spelling.")
    labels_only = not prices and all(g.fuel_use is None and g.fuel_price is None for g in generators)
    terms = [_terms(generator, prices, market, labels_only) for generator in generators]
    burnt = {generator.fuel.casefold(): generator.fuel for generator in market.generators if generator.fuel}
    for fuel in market.fuel_prices:
        if fuel.casefold() not in burnt:
            hint = suggest(fuel, burnt.values()) if burnt else "Give the generators a `fuel`."
            raise InputError(f"market.fuel_prices names '{fuel}', which no generator burns. {hint}")
    if market.co2_price and not any(generator.emission_factor for generator in market.generators):
        raise InputError("market.co2_price changes nothing, since no generator has an emission_factor.")
    return terms


def _terms(generator: Generator, prices: dict[str, Item], market: Market, labels_only: bool) -> Terms:
    place, use = f"market.generators.{generator.name}", generator.fuel_use
    price = prices.get((generator.fuel or "").casefold())
    if price is None and generator.fuel_price is not None:
        price = Item(f"{place}.fuel_price", generator.fuel_price, EVERYONE)
    has_cost = generator.cost_linear is not None or generator.cost_points
    if price is None and generator.fuel and not (labels_only and has_cost):
        raise InputError(
            f"{place}: its fuel '{generator.fuel}' has no price. Add it to market.fuel_prices, as 0 if it is free."
            + f" Priced are: {', '.join(market.fuel_prices)}." * bool(prices)
        )
    if not use and ((price and price.given) or generator.emission_factor):
        raise InputError(
            f"{place} has a fuel price or emission_factor, but no efficiency or heat_rate. "
            "Add one, or in a table name its column in `columns`."
        )
    if not use or price is None:
        return []
    if not generator.emission_factor:
        return [(use, price)]
    if market.co2_price is None:
        raise InputError(
            f"{place} has an emission_factor, but market.co2_price is missing. Set it, as 0 if there is none."
        )
    return [(use, price), (use * generator.emission_factor, Item("market.co2_price", market.co2_price, EVERYONE))]

"""The numbers of an outcome, from the books of its play."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gridbid.market.game import MarketGame
from gridbid.market.model import Names
from gridbid.scoring.books import Books

Outcome = dict[str, Any]


def describe(game: MarketGame, names: Names, mean: Books, periods: int) -> Outcome:
    bidding = bidders(game)
    bidding_names = [names.generators[index] for index in bidding]
    profits = by_firm(game, mean.spot_profit + mean.contract)
    particular: Outcome = {}
    if mean.steps is not None:
        stepped = np.flatnonzero(game.market.fleet.strategic)
        particular["steps"] = named((names.generators[index] for index in stepped), mean.steps[stepped])
    if mean.bought is not None:
        flows = zip(
            names.stores,
            mean.bought.tolist(),
            (game.market.of_stores(mean.dispatch) + mean.bought).tolist(),
            strict=True,
        )
        particular["storage"] = {name: {"bought": bought, "sold": sold} for name, bought, sold in flows}
    return {
        "price": ratio(mean.payments, mean.served, least=1e-9),
        "bus_prices": named(names.buses, mean.bus_prices),
        "dispatch": named(names.sellers, mean.dispatch),
        "bids": named(bidding_names, mean.bids[bidding]),
        **particular,
        "win_rates": named(names.sellers, mean.won),
        "price_setting_shares": named(names.sellers, mean.sets_price),
        "flows": named(names.lines, mean.flows),
        "profits": named(names.firms, profits),
        "profit": float(profits[: len(game.spaces.action_mask)].sum()),
        "cost": float(mean.cost),
        "served": float(mean.served),
        "load_served": float(mean.load_served),
        "unserved": float(mean.unserved),
        "curtailed": float(mean.curtailed),
        "periods": periods,
        "buyers_bill": float(mean.payments + mean.contract.sum()),
        "consumer_surplus": float(mean.value - mean.payments),
        "congestion_rent": float(mean.payments - mean.revenue) if len(names.buses) > 1 else 0.0,
        "welfare": float(mean.value - mean.cost),
        "bid_bound_share": None,
    }


def bidders(game: MarketGame) -> np.ndarray:
    """The generators that make a bid, whether learned or fixed."""
    return np.flatnonzero(np.asarray(game.market.fleet.strategic) | np.asarray(game.market.fleet.follows))


def by_firm(game: MarketGame, values: np.ndarray) -> np.ndarray:
    """Sum the last axis, of sellers, into firms."""
    firm = np.asarray(game.market.sellers.firm)
    order = np.argsort(firm, kind="stable")
    return np.add.reduceat(values[..., order], np.searchsorted(firm[order], np.arange(game.rules.firms)), axis=-1)


def prices_paid(books: Books) -> np.ndarray:
    return books.payments / np.where(books.served > 1e-9, books.served, np.nan)


def ratio(top: Any, bottom: Any, least: float = 0) -> float | None:
    return float(top / bottom) if bottom > least else None


def named(names: Iterable[str], values: np.ndarray) -> dict[str, Any]:
    return dict(zip(names, (values + 0.0).tolist(), strict=True))

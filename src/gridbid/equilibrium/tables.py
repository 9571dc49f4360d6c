"""Play laid out for the run folder, period by period."""

from typing import Any

import numpy as np

from gridbid.equilibrium.outcome import Scored, Scorer
from gridbid.scoring.outcome import prices_paid


def period_table(scorer: Scorer, scored: Scored, competitive: Scored) -> dict[str, Any]:
    """The first rows of play. `gain` is empty where the gap was not sampled."""
    names, kept, at = scorer.names, scored.played.kept, scored.played.kept_at
    books, period = kept.books, kept.moment.period
    table: dict[str, Any] = {"step": at, "period": period}
    if names.times:
        table["time"] = np.array(names.times)[period]
    table |= {
        "hour": np.asarray(scorer.game.market.scenario.hours)[period],
        "load": books.load,
        "served": books.served,
        "unserved": books.unserved,
        "price": prices_paid(books),
        "competitive_price": prices_paid(competitive.played.kept.books),
        "cost": books.cost,
        "congestion_rent": (books.payments - books.revenue) * (len(names.buses) > 1),
    }
    strategic, stores = scorer.bidders, names.stores
    bidders = [names.generators[index] for index in strategic]
    steps = () if books.steps is None else np.moveaxis(books.steps[:, strategic], -1, 0)
    for key, labels, values in (
        ("bid", bidders, books.bids[:, strategic]),
        ("true_bid", bidders, competitive.played.kept.books.bids[:, strategic]),
        ("cost", bidders, kept.marginal_cost[:, 0, strategic]),
        *((f"step{number}", bidders, prices) for number, prices in enumerate(steps, 1)),
        *([("charge", stores, np.asarray(kept.moment.charge))] if stores else []),
        ("dispatch", names.sellers, books.dispatch),
        ("profit", names.firms, scorer.by_firm(books.spot_profit + books.contract)),
        ("gain", names.firms[: scored.gains.shape[1]], scored.gains),
        ("bus_price", names.buses, books.bus_prices),
        ("flow", names.lines, books.flows),
    ):
        table |= {f"{key}.{label}": column for label, column in zip(labels, values.T, strict=True)}
    return table

"""From each firm's gains in each period to a verdict."""

from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float

from gridbid.equilibrium.gap.payoffs import Deviations
from gridbid.market.game import MarketGame
from gridbid.market.model import Names
from gridbid.market.replies.exactness import may_miss_a_peak
from gridbid.market.storage.horizon import window_length
from gridbid.scoring.books import Period
from gridbid.scoring.outcome import by_firm, named, ratio

Table = Float[np.ndarray, "period agent"]


class Tolerance(NamedTuple):
    """A firm may leave unused the larger of these shares: of its profit, and of its capacity times the price."""

    profit: float
    capacity: float


class Gains(NamedTuple):
    """What each firm could gain in each period, in money and as a share of its tolerance there."""

    money: Table
    allowed: Table
    used: Table
    beyond: Table  # what offers outside its range would add
    used_beyond: Table


def measured(game: MarketGame, tolerance: Tolerance, periods: Period, found: Deviations) -> Gains:
    market, books, agents = game.market, periods.books, found.gains.shape[1]
    sellers, least_price = jax.tree.map(np.asarray, (market.sellers, market.least_price))
    price = np.maximum(np.abs(books.bus_prices[:, sellers.bus]), least_price)
    worth = by_firm(game, price * sellers.capacity * sellers.strategic)[:, :agents]
    # A strike or a fixed cost can make profit as large as one likes without any bid mattering more.
    profits = [
        books.spot_profit + books.contract,
        books.spot_profit + market.by_seller(np.asarray(market.fleet.cost_constant)),
    ]
    profits = [by_firm(game, part)[:, :agents] for part in profits] if found.expected is None else [found.expected]
    # A firm with a store is judged over its whole horizon, since one period's loss pays for another's gain.
    stores = np.isin(np.arange(agents), market.of_stores(sellers.firm))
    worth, *profits = (np.where(stores, table.mean(axis=0), table) for table in (worth, *profits))
    allowed = np.maximum(tolerance.profit * np.abs(profits).min(axis=0), max(tolerance.capacity, 1e-9) * worth)
    allowed, beyond = np.maximum(allowed, 1e-300), 0 * worth if found.beyond is None else found.beyond
    if found.expected is None:
        beyond = np.maximum(beyond, 0)
    return Gains(found.gains, allowed, found.gains / allowed, beyond, beyond / allowed)


def describe_gap(
    game: MarketGame, names: Names, outcome: dict[str, Any], gains: Gains, sampled: np.ndarray, is_random: bool
) -> dict[str, Any]:
    """`sampled` has the place in the scenario of each row of `gains`."""
    count, agents = gains.money.shape
    firms, mean = names.firms[:agents], Gains(*(np.maximum(table.mean(axis=0, dtype=float), 0) for table in gains))
    total, rounding = float(mean.money.sum()), 1e-9 * abs(outcome["buyers_bill"])
    unsampled = 1.0 if is_random or game.hides_payoffs else 1 - count / outcome["periods"]
    independent = count if game.rules.spot.horizon == "period" else count / window_length(game, count)
    spread = gains.money.sum(axis=1, dtype=float).std(ddof=1) if unsampled and independent > 1 else None
    inexact = may_miss_a_peak(game.market, game.rules, game.hides_payoffs)
    worst = int(mean.used.argmax()) if total > 0 else None
    period = None if worst is None else int(sampled[gains.used[:, worst].argmax()])
    return {
        "gains": named(firms, mean.money),
        "tolerances": named(firms, mean.allowed),
        "tolerance_used": named(firms, mean.used),
        "nash_gap": total,
        "nash_gap_percent": ratio(100 * total, outcome["profit"], least=rounding),
        "nash_gap_per_mwh": ratio(total, outcome["served"], least=1e-9),
        "nash_gap_error": None if spread is None else float(spread * (unsampled / independent) ** 0.5),
        "nash_gap_kind": "lower_bound" if inexact else "estimated" if unsampled else "exact",
        "nash_gap_periods": count,
        "equilibrium": bool((mean.used <= 1).all()),
        "worst_firm": None if worst is None else firms[worst],
        "worst_period": period,
        "worst_hour": None if period is None else float(np.asarray(game.market.scenario.hours)[period]),
    }


def describe_range(game: MarketGame, names: Names, gains: Gains) -> dict[str, Any]:
    """A range binds a firm that it keeps within tolerance, or that it costs a further tolerance."""
    slots, mean = (
        jax.tree.map(np.asarray, game.market.slots),
        Gains(*(table.mean(axis=0, dtype=float) for table in gains)),
    )
    firms = np.array(names.firms[: len(slots.mask)], str)
    bound = (mean.used_beyond > 1) | ((mean.used <= 1) & (mean.used + mean.used_beyond > 1))
    fleet, unit = jax.tree.map(np.asarray, (game.market.fleet, game.market.blocks.generator))
    has_choice = ((slots.high > slots.low) & (~slots.bids | fleet.responsive[unit[slots.block]])).any(axis=1)
    return {
        "range_binds": bool(bound.any()),
        "gains_outside_range": named(firms[bound].tolist(), (mean.money + mean.beyond)[bound]),
        "bid_bound_share": float((gains.used_beyond[:, bound] > 1).any(axis=1).mean()),
        "pinned": firms[~has_choice].tolist(),
    }

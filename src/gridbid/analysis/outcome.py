"""Scoring a strategy: the numbers of an outcome, with its Nash gap."""

from typing import Any, NamedTuple

import numpy as np

from gridbid.analysis import gap
from gridbid.analysis.play import Books, Play, Strategy, play, remembers, take
from gridbid.games.market.game import MarketGame
from gridbid.games.market.model import Names
from gridbid.learning.loop import seeded_key

FRESH_EPISODES = 1000
MOST_RANDOM_PERIODS = 500_000
TABLED_RANDOM_PERIODS = 1200
Outcome = dict[str, Any]


class Tolerance(NamedTuple):
    """Shares of a firm's spot profit and of the market's production cost."""

    profit: float
    cost: float


class Scored(NamedTuple):
    outcome: Outcome
    played: Play
    gains: np.ndarray  # [kept period, agent]; NaN where the gap was not measured


class Scorer(NamedTuple):
    game: MarketGame
    names: Names
    tolerance: Tolerance

    @property
    def is_random(self) -> bool:
        return len(self.game.market.scenario.public) > 1 or self.game.rules.random_ties

    @property
    def all_periods(self) -> int:
        """Every period once, or as often as it takes for 1,000 episodes of a random study."""
        length = len(self.game.market.scenario.hours)
        if self.is_random:
            return length * -(-min(FRESH_EPISODES * self.game.periods, MOST_RANDOM_PERIODS) // length)
        # Firms that remember may alternate, which one period would not show.
        return length * -(-24 // length) if remembers(self.game) else length

    def score(self, strategy: Strategy, stream: tuple[int, ...], periods: int, effort: gap.Effort | None) -> Scored:
        """Strategies scored on the same `stream` meet the same draws. Without `effort` there is no gap."""
        sample = gap.sample_periods(self.game, periods, effort) if effort else np.zeros(0, int)
        tabled = min(periods, max(TABLED_RANDOM_PERIODS, len(self.game.market.scenario.hours)))
        keep = np.union1d(np.arange(tabled), sample)
        played = play(self.game, strategy, seeded_key(*stream), periods, keep)
        outcome = self.describe(played.mean, periods)
        gains = np.full((len(keep), len(self.game.spaces.action_mask)), np.nan)
        if effort and np.isfinite(played.mean.bids).all():
            rows = np.searchsorted(keep, sample)
            if gains.size:
                rng = np.random.default_rng(stream)
                gains[rows] = gap.deviations(self.game, strategy, take(played.kept, rows), effort, rng).gains
            outcome |= self.describe_gap(played.mean, gains[rows], sample, periods)
        return Scored(outcome, played, gains)

    def by_firm(self, values: np.ndarray) -> np.ndarray:
        """Sum the last axis, of generators, into firms."""
        total = np.zeros((len(self.names.firms), *values.shape[:-1]))
        np.add.at(total, np.asarray(self.game.market.fleet.firm), np.moveaxis(values, -1, 0))
        return np.moveaxis(total, 0, -1)

    def describe(self, mean: Books, periods: int) -> Outcome:
        names, strategic = self.names, np.asarray(self.game.market.fleet.strategic)
        profits = self.by_firm(mean.spot_profit + mean.contract)
        bidders = [name for name, bids in zip(names.generators, strategic, strict=True) if bids]
        return {
            "price": ratio(mean.payments, mean.served, least=1e-9),
            "bus_prices": _named(names.buses, mean.bus_prices),
            "dispatch": _named(names.generators, mean.dispatch),
            "bids": _named(bidders, mean.bids[strategic]),
            "win_rates": _named(names.generators, mean.won),
            "price_setting_shares": _named(names.generators, mean.sets_price),
            "flows": _named(names.lines, mean.flows),
            "profits": _named(names.firms, profits),
            "profit": float(profits[: len(self.game.spaces.action_mask)].sum()),
            "cost": float(mean.cost),
            "served": float(mean.served),
            "unserved": float(mean.unserved),
            "curtailed": float(mean.curtailed),
            "periods": periods,
            "consumer_surplus": float(mean.value - mean.payments),
            "congestion_rent": float(mean.payments - mean.revenue) if len(names.buses) > 1 else 0.0,
            "welfare": float(mean.value - mean.cost),
            "bid_bound_share": float(mean.bid_bound),
        }

    def describe_gap(self, mean: Books, gains: np.ndarray, sample: np.ndarray, periods: int) -> Outcome:
        count, agents = gains.shape
        by_firm = np.maximum(gains.mean(axis=0), 0)
        total, spot = float(by_firm.sum()), self.by_firm(mean.spot_profit)[:agents]
        allowed = np.maximum(self.tolerance.profit * spot, self.tolerance.cost * abs(mean.cost))
        profit = self.by_firm(mean.spot_profit + mean.contract)[:agents].sum()
        unsampled = 1.0 if len(self.game.market.scenario.public) > 1 or gap.hides_something(self.game) else 1 - count / periods
        error = gains.sum(axis=1).std(ddof=1) * (unsampled / count) ** 0.5 if unsampled and count > 1 else None
        exact_search = gap.search_is_exact(self.game) or self.game.hides_payoffs and gains.shape[1] == self.game.spaces.action_mask.sum()
        worst = int((by_firm / np.maximum(allowed, 1e-300)).argmax()) if total > 0 else None
        period = None if worst is None else int(sample[gains[:, worst].argmax()] % len(self.game.market.scenario.hours))
        return {
            "gains": _named(self.names.firms[:agents], by_firm),
            "tolerances": _named(self.names.firms[:agents], allowed),
            "nash_gap": total,
            "nash_gap_percent": ratio(100 * total, profit, least=1e-9 * abs(mean.cost)),
            "nash_gap_per_mwh": ratio(total, mean.served, least=1e-9),
            "nash_gap_error": None if error is None else float(error),
            "nash_gap_kind": "lower_bound" if not exact_search else "estimated" if unsampled else "exact",
            "nash_gap_periods": count,
            "equilibrium": bool((by_firm <= allowed).all()),
            "worst_firm": None if worst is None else self.names.firms[worst],
            "worst_period": period,
            "worst_hour": None if period is None else float(np.asarray(self.game.market.scenario.hours)[period]),
        }

    def competitive(self, strategy: Strategy, stream: tuple[int, ...], periods: int) -> Scored:
        """Everyone at marginal cost under uniform pricing, on the same draws."""
        return self.score(strategy._replace(competitive=np.True_), stream, periods, None)


def ratio(top: Any, bottom: Any, least: float = 0) -> float | None:
    return float(top / bottom) if bottom > least else None


def _named(names: Any, values: np.ndarray) -> dict[str, float]:
    return dict(zip(names, (values + 0.0).tolist(), strict=True))

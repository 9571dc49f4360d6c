"""Scoring strategies: the numbers of an outcome, with its Nash gap."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from gridbid.equilibrium.gap import deviations as gap
from gridbid.learning.loop import seeded_key
from gridbid.market.game import MarketGame
from gridbid.market.model import Names
from gridbid.scoring.books import Books
from gridbid.scoring.monitor import monitor
from gridbid.scoring.play import Play, Strategy, play, playable, remembers, take

FRESH_EPISODES = 1000
MOST_RANDOM_PERIODS = 500_000
TABLED_PERIODS = 1200  # of a random study
Outcome = dict[str, Any]


class Tolerance(NamedTuple):
    """Shares of a firm's spot profit and of the market's production cost."""

    profit: float
    cost: float


class Scored(NamedTuple):
    outcome: Outcome
    played: Play
    gains: np.ndarray  # [kept period, agent]; NaN where the gap was not sampled


class Scorer(NamedTuple):
    game: MarketGame
    names: Names
    tolerance: Tolerance

    @property
    def scenario_length(self) -> int:
        return len(self.game.market.scenario.hours)

    @property
    def is_random(self) -> bool:
        return len(self.game.market.scenario.public) > 1 or self.game.rules.random_ties

    @property
    def all_periods(self) -> int:
        """Every period once, or as often as it takes for 1,000 episodes of a random study."""
        # Firms that remember may alternate, which one period would not show.
        fewest = 24 if remembers(self.game) else 1
        fewest = min(FRESH_EPISODES * self.game.periods, MOST_RANDOM_PERIODS) if self.is_random else fewest
        return self.scenario_length * -(-fewest // self.scenario_length)

    @property
    def owners(self) -> dict[str, str]:
        firms = np.asarray(self.game.market.fleet.firm)
        return {name: self.names.firms[firm] for name, firm in zip(self.names.generators, firms, strict=True)}

    @property
    def bid_ranges(self) -> dict[str, tuple[float, float]]:
        """By strategic generator."""
        blocks, slots = jax.tree.map(np.asarray, (self.game.market.blocks, self.game.market.slots))
        places = {self.names.generators[index]: (blocks.firm[index], blocks.slot[index]) for index in self.bidders}
        return {name: (float(slots.low[place]), float(slots.high[place])) for name, place in places.items()}

    @property
    def bidders(self) -> np.ndarray:
        """The strategic generators, without the stores."""
        market = self.game.market
        return np.flatnonzero(np.asarray(market.fleet.strategic)[: market.store_rows.start])

    def score(
        self,
        strategies: Sequence[Strategy],
        stream: tuple[int, ...],
        effort: gap.Effort | None,
        most_periods: int | None = None,
        keep: np.ndarray | None = None,
    ) -> Scored:
        """Several strategies are averaged. The same `stream` gives the same draws. Without `effort` there is no gap."""
        periods, agents = playable(self.game, most_periods or self.all_periods), len(self.game.spaces.action_mask)
        periods = min(self.all_periods, periods)
        sample = gap.sample_periods(self.game, periods, effort.shared(len(strategies))) if effort else np.zeros(0, int)
        if keep is None:
            keep = np.union1d(np.arange(min(periods, max(TABLED_PERIODS, self.scenario_length))), sample)
        rows, rng = np.searchsorted(keep, sample), np.random.default_rng(stream)
        means, gains = [], np.full((len(keep), agents), np.nan)
        gains[rows] = 0
        for strategy in reversed(strategies):
            played = play(self.game, strategy, seeded_key(*stream), periods, keep)
            means.append(played.mean)
            if effort and agents:
                found = gap.deviations(
                    self.game, strategy, take(played.kept, rows), effort.shared(len(strategies)), rng
                )
                gains[rows] += found.gains / len(strategies)
        mean = jax.tree.map(lambda *entries: np.mean(entries, axis=0), *means)
        outcome = self.describe(mean, periods)
        if effort:
            outcome |= self.describe_gap(mean, gains[rows], played.kept.moment.period[rows], periods)
        return Scored(outcome, played._replace(mean=mean), gains)

    def score_beside_competition(
        self,
        strategies: Sequence[Strategy],
        stream: tuple[int, ...],
        effort: gap.Effort | None,
        most_periods: int | None = None,
    ) -> tuple[Scored, Scored]:
        scored = self.score(strategies, stream, effort, most_periods)
        everyone_at_cost = [strategies[0]._replace(competitive=np.True_)]
        competitive = self.score(everyone_at_cost, stream, None, most_periods, scored.played.kept_at)
        scored.outcome["competitive_price"] = competitive.outcome["price"]
        scored.outcome["competitive_profits"] = competitive.outcome["profits"]
        scored.outcome["monitor"] = monitor(scored.played.mean.watch, scored.outcome, competitive.outcome)
        return scored, competitive

    def by_firm(self, values: np.ndarray) -> np.ndarray:
        """Sum the last axis, of generators, into firms."""
        total = np.zeros((len(self.names.firms), *values.shape[:-1]))
        np.add.at(total, np.asarray(self.game.market.fleet.firm), np.moveaxis(values, -1, 0))
        return np.moveaxis(total, 0, -1)

    def describe(self, mean: Books, periods: int) -> Outcome:
        names, bidders, rows = self.names, self.bidders, self.game.market.store_rows
        profits = self.by_firm(mean.spot_profit + mean.contract)
        particular: Outcome = {}
        if mean.steps is not None:
            particular["steps"] = _named(self.bid_ranges, mean.steps[bidders])
        if mean.bought is not None:
            flows = zip(
                names.generators[rows], mean.bought.tolist(), (mean.dispatch[rows] + mean.bought).tolist(), strict=True
            )
            particular["storage"] = {name: {"bought": bought, "sold": sold} for name, bought, sold in flows}
        return {
            "price": ratio(mean.payments, mean.served, least=1e-9),
            "bus_prices": _named(names.buses, mean.bus_prices),
            "dispatch": _named(names.generators, mean.dispatch),
            "bids": _named(self.bid_ranges, mean.bids[bidders]),
            **particular,
            "win_rates": _named(names.generators, mean.won),
            "price_setting_shares": _named(names.generators, mean.sets_price),
            "flows": _named(names.lines, mean.flows),
            "profits": _named(names.firms, profits),
            "profit": float(profits[: len(self.game.spaces.action_mask)].sum()),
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
            "bid_bound_share": 0.0,
        }

    def describe_gap(self, mean: Books, gains: np.ndarray, sampled_periods: np.ndarray, periods: int) -> Outcome:
        count, agents = gains.shape
        firms, by_firm = self.names.firms[:agents], np.maximum(gains.mean(axis=0), 0)
        total, spot = float(by_firm.sum()), self.by_firm(mean.spot_profit)[:agents]
        rounding = 1e-9 * abs(mean.payments)
        # A store is so small beside a market that a share of the market's cost would pass any schedule.
        generates = np.isin(np.arange(agents), np.asarray(self.game.market.fleet.firm)[self.bidders])
        least = self.tolerance.cost * np.where(generates, abs(mean.cost), self._store_stakes(mean)[:agents])
        allowed = np.maximum(self.tolerance.profit * spot, np.maximum(least, rounding))
        profit = self.by_firm(mean.spot_profit + mean.contract)[:agents].sum()
        unsampled = 1.0 if self.is_random or self.game.hides_payoffs else 1 - count / periods
        independent = count if self.game.market.stores is None else count / self.game.periods
        error = (
            gains.sum(axis=1).std(ddof=1) * (unsampled / independent) ** 0.5 if unsampled and independent > 1 else None
        )
        kind = "lower_bound" if gap.may_miss_a_peak(self.game) else "estimated" if unsampled else "exact"
        worst = int((by_firm / np.maximum(allowed, 1e-300)).argmax()) if total > 0 else None
        period = None if worst is None else int(sampled_periods[gains[:, worst].argmax()])
        return {
            "gains": _named(firms, by_firm),
            "tolerances": _named(firms, allowed),
            "nash_gap": total,
            "nash_gap_percent": ratio(100 * total, profit, least=rounding),
            "nash_gap_per_mwh": ratio(total, mean.served, least=1e-9),
            "nash_gap_error": None if error is None else float(error),
            "nash_gap_kind": kind,
            "nash_gap_periods": count,
            "equilibrium": bool((by_firm <= allowed).all()),
            "worst_firm": None if worst is None else firms[worst],
            "worst_period": period,
            "worst_hour": None if period is None else float(np.asarray(self.game.market.scenario.hours)[period]),
        }

    def _store_stakes(self, mean: Books) -> np.ndarray:
        """By firm, what its stores' power would fetch at their buses' mean prices."""
        fleet = jax.tree.map(np.asarray, self.game.market.fleet)
        return self.by_firm(
            self.game.market.is_store(len(fleet.bus)) * fleet.capacity * np.abs(mean.bus_prices[fleet.bus])
        )


def ratio(top: Any, bottom: Any, least: float = 0) -> float | None:
    return float(top / bottom) if bottom > least else None


def _named(names: Iterable[str], values: np.ndarray) -> dict[str, Any]:
    return dict(zip(names, (values + 0.0).tolist(), strict=True))

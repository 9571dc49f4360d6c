"""Scoring strategies: the numbers of an outcome, with its Nash gap."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from gridbid.equilibrium.gap.deviations import deviations
from gridbid.equilibrium.gap.doubling import describe_doubling
from gridbid.equilibrium.gap.effort import Effort, sample_periods
from gridbid.equilibrium.gap.followers import followers_gains
from gridbid.equilibrium.gap.tolerance import Gains, Tolerance, describe_gap, describe_range, measured
from gridbid.learning.loop import seeded_key
from gridbid.market.game import MarketGame
from gridbid.market.model import Names
from gridbid.scoring.monitor import monitor
from gridbid.scoring.outcome import Outcome, bidders, by_firm, describe
from gridbid.scoring.play import Play, Strategy, play, playable, remembers, take

FRESH_EPISODES = 1000
MOST_RANDOM_PERIODS = 500_000
TABLED_PERIODS = 1200  # of a random study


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
        firms = np.asarray(self.game.market.sellers.firm)
        return {name: self.names.firms[firm] for name, firm in zip(self.names.sellers, firms, strict=True)}

    @property
    def bid_ranges(self) -> dict[str, tuple[float, float]]:
        """By generator that learns."""
        blocks, slots = jax.tree.map(np.asarray, (self.game.market.blocks, self.game.market.slots))
        learning = np.flatnonzero(self.game.market.fleet.strategic)
        places = {self.names.generators[index]: (blocks.firm[index], blocks.slot[index]) for index in learning}
        return {name: (float(slots.low[place]), float(slots.high[place])) for name, place in places.items()}

    @property
    def bidders(self) -> np.ndarray:
        return bidders(self.game)

    def score(
        self,
        strategies: Sequence[Strategy],
        stream: tuple[int, ...],
        effort: Effort | None,
        most_periods: int | None = None,
        keep: np.ndarray | None = None,
    ) -> Scored:
        """Several strategies are averaged. The same `stream` gives the same draws. Without `effort` there is no gap."""
        periods, agents = playable(self.game, most_periods or self.all_periods), len(self.game.spaces.action_mask)
        periods = min(self.all_periods, periods)
        effort = effort and effort.shared(len(strategies))
        sample = sample_periods(self.game, periods, effort) if effort else np.zeros(0, int)
        if keep is None:
            keep = np.union1d(np.arange(min(periods, max(TABLED_PERIODS, self.scenario_length))), sample)
        rows, rng = np.searchsorted(keep, sample), np.random.default_rng(stream)
        means, tables, gains = [], [], np.full((len(keep), agents), np.nan)
        for strategy in reversed(strategies):
            played = play(self.game, strategy, seeded_key(*stream), periods, keep)
            means.append(played.mean)
            if effort:
                sampled = played.kept if len(rows) == len(keep) else take(played.kept, rows)
                found = deviations(self.game, strategy, sampled, effort, rng)
                tables.append(measured(self.game, self.tolerance, sampled, found))
        outcome = describe(self.game, self.names, mean := _averaged(means), periods)
        if effort:
            gains[rows] = (table := _averaged(tables)).money
            outcome = self.with_gap(outcome, table, sampled.moment.period, effort.thorough)
        if effort and effort.thorough:
            outcome |= describe_doubling(self.game, self.names, sampled, found)
            outcome["gains"] |= followers_gains(self.game, self.names, strategy, sampled, effort, rng)
        return Scored(outcome, played._replace(mean=mean), gains)

    def score_beside_competition(
        self,
        strategies: Sequence[Strategy],
        stream: tuple[int, ...],
        effort: Effort | None,
        most_periods: int | None = None,
    ) -> tuple[Scored, Scored]:
        scored = self.score(strategies, stream, effort, most_periods)
        everyone_at_cost = [strategies[0]._replace(competitive=np.True_)]
        competitive = self.score(everyone_at_cost, stream, None, most_periods, scored.played.kept_at)
        scored.outcome["competitive_price"] = competitive.outcome["price"]
        scored.outcome["competitive_profits"] = competitive.outcome["profits"]
        scored.outcome["monitor"] = monitor(scored.played.mean.watch, scored.outcome, competitive.outcome)
        return scored, competitive

    def with_gap(self, outcome: Outcome, gains: Gains, sampled: np.ndarray, thorough: bool) -> Outcome:
        """`sampled` has the place in the scenario of each row of `gains`."""
        outcome = outcome | describe_gap(self.game, self.names, outcome, gains, sampled, self.is_random)
        return outcome | describe_range(self.game, self.names, gains) if thorough else outcome

    def by_firm(self, values: np.ndarray) -> np.ndarray:
        return by_firm(self.game, values)


def _averaged(trees: list[Any]) -> Any:
    return trees[0] if len(trees) == 1 else jax.tree.map(lambda *entries: np.mean(entries, axis=0), *trees)

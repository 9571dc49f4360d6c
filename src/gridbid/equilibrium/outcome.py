"""Scoring strategies: the numbers of an outcome, with its Nash gap."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from gridbid.equilibrium.gap.effort import Effort, sample_periods
from gridbid.equilibrium.gap.meter import Meter
from gridbid.equilibrium.gap.tolerance import Gains, Tolerance, describe_gap, describe_range
from gridbid.learning.loop import seeded_key
from gridbid.market.game import MarketGame
from gridbid.market.model import Names
from gridbid.scoring.books import Peak, for_table
from gridbid.scoring.monitor import monitor
from gridbid.scoring.outcome import Outcome, bidders, by_firm, describe
from gridbid.scoring.play import Play, Strategy, Watcher, play, playable, remembers

FRESH_EPISODES = 1000
MOST_RANDOM_PERIODS = 500_000
TABLED_PERIODS = 1200  # of a random study
NO_ROWS = np.zeros(0, int)


class Scored(NamedTuple):
    outcome: Outcome
    played: Play
    gains: np.ndarray  # [kept period, agent]; NaN where the gap was not sampled
    peak: Peak


class Scorer(NamedTuple):
    game: MarketGame
    names: Names
    tolerance: Tolerance
    tables: bool = True  # whether to keep each period's figures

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
        sample = sample_periods(self.game, periods, effort) if effort else NO_ROWS
        if not self.tables:
            keep = NO_ROWS
        elif keep is None:
            keep = np.union1d(np.arange(min(periods, max(TABLED_PERIODS, self.scenario_length))), sample)
        means, meters, rng = [], [], np.random.default_rng(stream)
        for strategy in reversed(strategies):
            watchers: list[Watcher] = [(peak := Peak()).see]
            if effort:
                meters.append(Meter(self.game, self.tolerance, strategy, effort, sample, rng))
                watchers.append(meters[-1].see)
            played = play(self.game, strategy, seeded_key(*stream), periods, keep, watchers, for_table)
            means.append(played.mean)
        outcome = describe(self.game, self.names, mean := _averaged(means), periods)
        gains = np.full((len(keep), agents), np.nan)
        if effort:
            table = _averaged([meter.gains for meter in meters])
            gains[np.isin(keep, sample)] = table.money[np.isin(sample, keep)]
            outcome = self.with_gap(outcome, table, meters[-1].places, effort.thorough)
            outcome |= meters[-1].remarks(self.names, outcome["gains"]) if effort.thorough else {}
        return Scored(outcome, played._replace(mean=mean), gains, peak)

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
        set_beside(scored, competitive.outcome)
        return scored, competitive

    def with_gap(self, outcome: Outcome, gains: Gains, sampled: np.ndarray, thorough: bool) -> Outcome:
        """`sampled` has the place in the scenario of each row of `gains`."""
        outcome = outcome | describe_gap(self.game, self.names, outcome, gains, sampled, self.is_random)
        return outcome | describe_range(self.game, self.names, gains) if thorough else outcome

    def by_firm(self, values: np.ndarray) -> np.ndarray:
        return by_firm(self.game, values)


def set_beside(scored: Scored, competitive: Outcome) -> None:
    scored.outcome["competitive_price"] = competitive["price"]
    scored.outcome["competitive_profits"] = competitive["profits"]
    scored.outcome["monitor"] = monitor(scored.played.mean.watch, scored.outcome, competitive)


def _averaged(trees: list[Any]) -> Any:
    return trees[0] if len(trees) == 1 else jax.tree.map(lambda *entries: np.mean(entries, axis=0), *trees)

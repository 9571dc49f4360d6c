"""Measuring the gap as play goes by, so that few periods are in memory at once."""

from typing import Any

import jax
import numpy as np

from gridbid.equilibrium.gap.deviations import deviations
from gridbid.equilibrium.gap.doubling import Doubling, describe_doubling, doublings
from gridbid.equilibrium.gap.effort import Effort
from gridbid.equilibrium.gap.followers import followers_gains
from gridbid.equilibrium.gap.tolerance import Gains, Tolerance, measured
from gridbid.market.game import MarketGame
from gridbid.market.model import Names
from gridbid.scoring.books import Period
from gridbid.scoring.outcome import named
from gridbid.scoring.play import Strategy, joined, rows_among

BYTES_AT_ONCE = 40_000_000
MANY_GAINS = 2_000_000  # more are kept in single precision


class Meter:
    def __init__(
        self,
        game: MarketGame,
        tolerance: Tolerance,
        strategy: Strategy,
        effort: Effort,
        sample: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.game, self.tolerance, self.strategy, self.effort = game, tolerance, strategy, effort
        self.sample, self.rng, self.count = sample, rng, 0
        shape = len(sample), len(game.spaces.action_mask)
        self.gains = Gains(*(np.zeros(shape, "f4" if np.prod(shape) > MANY_GAINS else "f8") for _ in Gains._fields))
        self.places = np.zeros(len(sample), int)  # in the scenario
        self._waiting: list[Period] = []
        self._doublings: list[Doubling] = []
        self._followers: list[np.ndarray] = []

    def see(self, chunk: Period, first: int) -> None:
        """A store's deviation spans periods, so with stores all are measured together."""
        self._waiting.append(rows_among(chunk, first, self.sample))
        complete = self.count + sum(len(part.ok) for part in self._waiting) == len(self.sample) > self.count
        full = sum(leaf.nbytes for leaf in jax.tree.leaves(self._waiting)) > BYTES_AT_ONCE
        if complete or (full and self.game.rules.spot.horizon == "period"):
            periods, self._waiting = joined(self._waiting), []
            self._measure(periods)

    def _measure(self, periods: Period) -> None:
        game, rows = self.game, slice(self.count, self.count + len(periods.ok))
        found = deviations(game, self.strategy, periods, self.effort, self.rng)
        for table, part in zip(self.gains, measured(game, self.tolerance, periods, found), strict=True):
            if part.any():  # memory that is never written takes no room
                table[rows] = part
        self.places[rows], self.count = periods.moment.period, rows.stop
        if self.effort.thorough:
            self._doublings += doublings(game, periods, found)
            self._followers.append(followers_gains(game, self.strategy, periods, self.effort, self.rng))

    def remarks(self, names: Names, gains: dict[str, float]) -> dict[str, Any]:
        """What only a thorough effort finds."""
        followers = np.maximum(np.concatenate(self._followers).mean(axis=0), 0)
        others = named(names.firms[len(gains) : len(gains) + len(followers)], followers)
        return describe_doubling(names, self._doublings) | {"gains": gains | others}

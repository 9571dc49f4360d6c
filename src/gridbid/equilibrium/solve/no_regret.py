"""Mixed equilibria, as the average of no-regret play (optimistic Hedge) on a grid of bids."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from gridbid.equilibrium.gap.deviations import best_deviations
from gridbid.equilibrium.gap.payoffs import Deviations, Worlds, even_points, expected_payoffs
from gridbid.equilibrium.solve.periods import PeriodGames
from gridbid.market.game import MarketGame
from gridbid.scoring.play import take

LEVELS = 96
ROUNDS = 600
GAP_WORLDS = 512
OWN_DRAWS = 64
OPTIMISM = 10
FORGETTING = 0.008  # a bid that earns this share less than another is drawn e times less often
LEAST_SCALE = 1e-3  # of the stakes


class Mixture(NamedTuple):
    """Each firm draws a level, which puts all its units at one share of their ranges."""

    games: PeriodGames
    chances: Float[np.ndarray, "game agent level"]

    def draw(self, count: int, rng: np.random.Generator) -> Float[np.ndarray, "game draw agent slot"]:
        """Bids spread across their level's width, so that two firms tie only at the ends of a range."""
        games, agents, _ = self.chances.shape
        dice = even_points(rng, games, count, agents)[..., None]
        below = np.cumsum(self.chances, axis=-1) - self.chances
        level = np.clip((dice - below[:, None]) / np.maximum(self.chances[:, None], 1e-300), 0, 1).sum(axis=-1)
        return self.games.at_share(np.clip((level[..., None] - 0.5) / (LEVELS - 1), 0, 1))

    def worlds(self, count: int, rng: np.random.Generator) -> Worlds:
        moment = self.games.periods.moment
        repeated = take(take(moment, np.s_[:, None]), np.s_[:, np.zeros(count, int)])
        return Worlds(repeated, self.draw(count, rng), moment.chance)

    def deviations(self, rng: np.random.Generator) -> Deviations:
        """The best pure bids against the mixture, chosen on one sample of rivals' bids and scored on another."""
        game, own = self.games.game, self.draw(OWN_DRAWS, rng)
        chosen = best_deviations(game, self.games.at(own[:, 0]), self.worlds(GAP_WORLDS, rng)).bids
        period, agent = np.indices(chosen.shape[:2]).reshape(2, -1)
        trials = np.concatenate([chosen[period, agent, None], own[period, :, agent]], axis=1)
        payoffs = expected_payoffs(game, self.worlds(GAP_WORLDS, rng), period, agent, trials)
        best, staying = (part.reshape(chosen.shape[:2]) for part in (payoffs[:, 0], payoffs[:, 1:].mean(axis=1)))
        return Deviations(best - staying, chosen, staying)


def worlds_per_round(game: MarketGame) -> int:
    """Draws of the rivals' bids. In a large market there are fewer, and the mixture is rougher."""
    return 8 if game.size < 64 else 2


def average_play(games: PeriodGames, rng: np.random.Generator) -> Mixture:
    shape = len(games.stakes), len(games.ranges[0]), LEVELS
    period, agent = np.indices(shape[:2]).reshape(2, -1)
    levels = games.at_share(np.linspace(0, 1, LEVELS)[:, None, None]).swapaxes(0, 1)[agent]
    scores, recent, average = np.zeros(shape), np.zeros(shape), np.zeros(shape)
    for number in range(ROUNDS):
        # Leaning on recent payoffs damps the price cycles that plain Hedge would follow for ever.
        outlook = scores + OPTIMISM * recent
        weights = np.exp(outlook - outlook.max(axis=-1, keepdims=True))
        mixture = Mixture(games, weights / weights.sum(axis=-1, keepdims=True))
        payoffs = expected_payoffs(
            games.game, mixture.worlds(worlds_per_round(games.game), rng), period, agent, levels
        ).reshape(shape)
        best = np.maximum(np.abs(payoffs.max(axis=-1, keepdims=True)), LEAST_SCALE * games.stakes[:, None, None])
        scale: np.ndarray = scale + (best - scale) / 50 if number else best
        recent += (payoffs / scale - recent) * 0.3
        scores += payoffs / scale - FORGETTING * scores
        average += mixture.chances * (number >= ROUNDS // 3)
    return Mixture(games, average / average.sum(axis=-1, keepdims=True))

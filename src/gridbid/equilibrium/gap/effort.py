"""How many periods, and how many draws of what is hidden, a gap is searched in."""

from typing import NamedTuple

import numpy as np

from gridbid.equilibrium.gap import search
from gridbid.equilibrium.gap.schedules import sample_for_stores, schedule_trials
from gridbid.games.chance import spread_over
from gridbid.market.game import MarketGame
from gridbid.market.portfolios import SORT_SIZE
from gridbid.market.replies.exactness import replies_are_exact, search_is_exact

OFFERS_A_REPLY = 8  # for each offer: the work of all the firms' exact replies, counted as clearing
ZOOMS = 5  # from a grid step down to under a millionth of the range
NOISY_ZOOMS = 1  # on an average over worlds, finer steps only fit the sample


class Effort(NamedTuple):
    """Effort sets how many periods and worlds are sampled, never how finely bids are searched."""

    offers: int  # cleared in all: the trials times the market's size
    fewest_periods: int
    most_worlds: int
    thorough: bool = False  # whether to look outside the range too, and for replies that double the price
    by_kinks: int = 1  # a search that follows kinks is cheap, and lines seldom bind: it has this many times the fewest

    def shared(self, among: int) -> "Effort":
        return self._replace(offers=self.offers // among, fewest_periods=max(self.fewest_periods // among, 4))


FINAL = Effort(250_000_000, 24, 512, thorough=True, by_kinks=7)
BESIDE = Effort(40_000_000, 24, 128, by_kinks=3)  # for the gaps that a result is set beside
CHECK = Effort(4_000_000, 4, 32)


def hides_something(game: MarketGame) -> bool:
    return game.hides_payoffs or game.rules.random_ties


def needs_no_search(game: MarketGame) -> bool:
    return not hides_something(game) and replies_are_exact(game.market, game.rules)


def follows_kinks(game: MarketGame) -> bool:
    """Whether it is a network on which profit is linear in the bids for as long as the dispatch stays the same."""
    market, rules = game.market, game.rules
    capped = rules.mitigation is not None or market.offer_cap is not None or market.pivotal_cap is not None
    linear = rules.pricing.piecewise_linear and not (rules.sloped_offers or capped or hides_something(game))
    return linear and not rules.spot.mechanism.has_one_price and rules.spot.horizon == "period"


def zooms(game: MarketGame) -> int:
    return NOISY_ZOOMS if game.hides_payoffs else 0 if search_is_exact(game.market, game.rules) else ZOOMS


def offers_per_period(game: MarketGame) -> int:
    return OFFERS_A_REPLY * game.size if needs_no_search(game) else offers_per_search(game)


def offers_per_search(game: MarketGame) -> int:
    """What a search for every firm's best reply in one period clears."""
    units = np.asarray(game.spaces.action_mask).sum(axis=1)
    lines = np.where(units > 1, 4 * (units + 5), 1)
    trials = search.GRID + 2 * len(game.market.pieces.generator) + 10 * search.ZOOM_POINTS * (zooms(game) > 0)
    # Each step along a line sorts the period once, for all the firms that see it alike.
    sorts = (lines.sum() if game.hides_payoffs else lines.max(initial=0)) * (1 + zooms(game)) * game.sorts_once
    offers = lines.sum() * trials * game.trial_size + sorts * SORT_SIZE * game.size
    return max(int(offers + 8 * schedule_trials(game)), 1)


def world_count(game: MarketGame, effort: Effort) -> int:
    if not hides_something(game):
        return 1
    affordable = effort.offers // (4 * effort.fewest_periods * offers_per_period(game))
    return int(np.clip(affordable, 16, effort.most_worlds if game.hides_payoffs else min(effort.most_worlds, 64)))


def sample_periods(game: MarketGame, periods: int, effort: Effort) -> np.ndarray:
    """All periods if the effort allows, or else a spread of them that favours no hour."""
    fewest = effort.fewest_periods * (effort.by_kinks if follows_kinks(game) else 1)
    count = max(effort.offers // (offers_per_period(game) * world_count(game, effort)), fewest)
    if count >= periods or (effort.thorough and needs_no_search(game) and periods == len(game.market.scenario.hours)):
        return np.arange(periods)
    return (
        spread_over(periods, count) if game.rules.spot.horizon == "period" else sample_for_stores(game, periods, count)
    )

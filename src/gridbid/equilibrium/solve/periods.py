"""Periods as separate one-shot games, with bids that can be moved by hand."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from gridbid.equilibrium.gap import search
from gridbid.equilibrium.gap.cases import make_cases
from gridbid.equilibrium.gap.deviations import best_deviations
from gridbid.equilibrium.gap.payoffs import Worlds, expected_payoffs
from gridbid.market.game import MarketGame
from gridbid.scoring.books import Period
from gridbid.scoring.play import take

Bids = Float[np.ndarray, "game agent slot"]


class PeriodGames(NamedTuple):
    game: MarketGame
    periods: Period  # as played at true cost

    @property
    def ranges(self) -> tuple[np.ndarray, np.ndarray]:
        return np.asarray(self.game.spaces.action_low), np.asarray(self.game.spaces.action_high)

    def at_share(self, shares: Float[np.ndarray, "*batch agent slot"]) -> Float[np.ndarray, "*batch agent slot"]:
        """The bids this far along their ranges, as those are graded."""
        knots = np.asarray(self.game.market.slots.knots)
        passed = np.clip(shares[..., None] * (knots.shape[-1] - 1) - np.arange(knots.shape[-1] - 1), 0, 1)
        return np.minimum(knots[..., 0] + (passed * np.diff(knots)).sum(axis=-1), knots[..., -1])

    @property
    def truthful(self) -> Bids:
        """As near to true cost as the ranges allow."""
        return np.clip(self.periods.actions, *self.ranges)

    @property
    def stakes(self) -> Float[np.ndarray, "game"]:
        """The money that changes hands, to tell a gain from rounding."""
        return np.abs(self.periods.books.payments) + np.abs(self.periods.books.cost) + 1e-300

    def take(self, rows: np.ndarray) -> "PeriodGames":
        return PeriodGames(self.game, take(self.periods, rows))

    def at(self, bids: Bids) -> Period:
        """The periods with these bids, and the offers that follow from them."""
        block, _, _, mask = map(np.asarray, self.game.market.slots[:4])
        bidders, line, price = block[mask], self.periods.price_line, self.periods.offers.price.copy()
        price[:, bidders] = line[:, 0, bidders] + bids[:, mask] * line[:, 1, bidders]
        return self.periods._replace(actions=bids, offers=self.periods.offers._replace(price=price))

    def payoffs(self, bids: Bids, agent: int) -> search.Payoffs:
        worlds = Worlds.known(self.periods.moment, bids)
        return lambda rows, trials: expected_payoffs(self.game, worlds, rows, np.full(len(rows), agent), trials)

    def reply(self, bids: Bids, agent: int, zooms: int, undercut: float = search.UNDERCUT) -> search.Response:
        rows = np.arange(len(bids))
        cases = make_cases(self.game, self.at(bids), rows, np.full(len(rows), agent), undercut)
        return search.best_response(self.payoffs(bids, agent), cases, zooms)

    def gains(self, bids: Bids) -> Float[np.ndarray, "game agent"]:
        return best_deviations(self.game, self.at(bids), Worlds.known(self.periods.moment, bids)).gains

"""Which periods are played or searched when there is no time for the whole of a series."""

import numpy as np

from gridbid.market.game import MarketGame
from gridbid.market.storage.charge import cycle_periods

FEWEST_EPISODES = 4


def window_length(game: MarketGame, most: int) -> int:
    """Whole episodes, in which the slowest store can fill and empty twice, if `most` periods allow that."""
    assert game.market.stores is not None
    wanted = max(FEWEST_EPISODES, int(np.ceil(2 * cycle_periods(game.market.stores) / game.periods)))
    return min(game.periods * min(wanted, -(-most // game.periods)), len(game.market.scenario.hours))

"""Pure equilibria, by letting the firms take turns at their best reply."""

import numpy as np

from gridbid.equilibrium.gap import effort, search
from gridbid.equilibrium.solve.periods import Bids, PeriodGames

# Sweeps for each size of undercut. A price war runs its length at the coarsest, and is only refined after that.
SWEEPS = (60, 14, 14, 14, 14, 8)
WORTH_MOVING = 1e-11  # of the stakes


def take_turns(games: PeriodGames, bids: Bids, first_mover: np.ndarray) -> Bids:
    """Where the turns never settle, the bids that come back are no equilibrium; the caller checks."""
    bids, truthful, agents = bids.copy(), games.truthful, bids.shape[1]
    exact = not effort.zooms(games.game)
    for zooms, sweeps in enumerate(SWEEPS):
        undercut = max((2 / (search.ZOOM_POINTS + 1)) ** zooms / (search.GRID - 1), search.UNDERCUT)
        moving = np.arange(len(bids))
        for sweep in range(sweeps):
            part, moved = games.take(moving), np.zeros(len(moving), bool)
            for agent in range(agents):
                reply = part.reply(bids[moving], agent, 0 if exact else zooms, undercut)
                waits = (first_mover[moving] > agent) & (zooms == sweep == 0)
                gains = (reply.gain > WORTH_MOVING * part.stakes) & ~waits
                # Among equally good replies, true cost is the one that a firm cannot come to regret.
                pair = np.stack([truthful[moving, agent], reply.bids], axis=1)
                at_cost, best = part.payoffs(bids[moving], agent)(np.arange(len(moving)), pair).T
                chosen = np.where((at_cost >= best - WORTH_MOVING * part.stakes / 2)[:, None], pair[:, 0], pair[:, 1])
                bids[moving[gains], agent] = chosen[gains]
                moved |= gains | waits
            moving = moving[moved]
            if not len(moving):
                break
    return bids

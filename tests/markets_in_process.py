"""Markets built in the test's own process, for tests of their parts."""

import jax
import numpy as np

from gridbid.equilibrium.outcome import Scorer, Tolerance
from gridbid.market.build.market import build_market
from gridbid.market.setup import make_game
from gridbid.scoring.play import Schedule, Strategy
from gridbid.study.loading import load_study

QUIET = {"progress": False, "report": False}


def scorer_of(study, changes=None, features=()):
    model = build_market(load_study(study, changes))
    return Scorer(make_game(model, features, solver_size=3), model.names, Tolerance(0.01, 0.001))


def fixed(bids):
    """`bids` has a row, or a number, for each firm."""
    bids = np.array(bids, float)
    return Strategy(Schedule(bids.reshape(1, len(bids), -1)))


_round = jax.jit(lambda game, actions: game.auction(game.opening, actions))


def first_round(game, bids):
    return jax.tree.map(np.asarray, _round(game, fixed(bids).policy.bids[0]))

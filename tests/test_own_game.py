"""Games written by users, with the slips that they make."""

import json
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
from markets_in_process import QUIET

import gridbid
from gridbid.games.checking import checked
from gridbid.rules.digest import digest

pytestmark = pytest.mark.usefixtures("unoptimised")


class Walk(gridbid.Game):
    """Each step of the walk earns minus its distance from 0, and it ends once it is near."""

    spaces: gridbid.Spaces
    periods: int
    stride: float

    def __init__(self, stride=1.0):
        self.spaces, self.periods, self.stride = gridbid.Spaces([[-1]], [[1]], [[True]], [[-3]], [[3]]), 10, stride

    def reset(self, key):
        return jnp.float32(2.5)

    def observe(self, state):
        return state[None, None]

    def step(self, state, actions, key):
        moved = state + self.stride * actions[0, 0]
        return moved, -jnp.abs(moved)[None], jnp.abs(moved) < 0.7, False


@pytest.mark.usefixtures("optimised")
def test_a_game_that_ends_early_is_learned_though_it_has_lists_and_float32():
    changes = {"learner.episodes": 500}
    (outcome,) = gridbid.train(Walk(), "run", seeds=1, set=changes, **QUIET).summary["seeds"]
    assert outcome["mean_return"] == pytest.approx(-1.5 - 0.5, abs=0.15)

    # A run of format 1 is told by its stored study, which only names the game.
    manifest = Path("run/manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 1}))
    assert gridbid.train(Walk(), "run", set=changes, resume=True, **QUIET).summary["seeds"] == [outcome]
    for game, changed in (Walk(0.5), changes), (Walk(), {}):
        with pytest.raises(gridbid.InputError, match="another study"):
            gridbid.train(game, "run", set=changed, resume=True, **QUIET)


class FlatView(Walk):
    def observe(self, state):
        return state[None]


class WholeSteps(Walk):
    def reset(self, key):
        return 3


class Branching(Walk):
    def observe(self, state):
        return np.ones((1, 1)) if state > 0 else np.zeros((1, 1))


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (FlatView, r"FlatView.observe should give .* \(1, 1\), not \(1,\)"),
        (WholeSteps, "int64.*float64"),
        (Branching, "Branching.observe fails"),
    ],
)
def test_a_slip_is_named_by_its_method(game, message):
    with pytest.raises(gridbid.InputError, match=message):
        checked(game())


def test_games_are_told_apart_by_their_values_and_their_code():
    digests = [digest(game) for game in (Walk(), Walk(), Walk(0.5), FlatView(), Branching())]
    assert digests[0] == digests[1] and len(set(digests)) == 4

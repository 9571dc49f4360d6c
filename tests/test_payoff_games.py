"""Games that users give by their payoffs, against closed forms."""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import onnxruntime
import pytest
from markets_in_process import QUIET

import gridbid
from gridbid.equilibrium.payoff_judge import PayoffJudge
from gridbid.games.checking import checked
from gridbid.learning.policies.policy import Policy

pytestmark = pytest.mark.usefixtures("unoptimised")
SMALL = {"learner.hidden": [16], "learner.batch_size": 32, "learner.episodes": 1000}
COSTS = np.array([10.0, 20, 30])


class Cournot(gridbid.PayoffGame):
    spaces = gridbid.Spaces.alike(3, action=(0, 60), observation=(100, 140))
    tax: float = 0

    def reset(self, key):
        return jax.random.uniform(key, minval=100, maxval=140)

    def observe(self, state):
        return jnp.full((3, 1), state)

    def payoffs(self, state, actions):
        return (state - actions.sum() - COSTS - self.tax) * actions[:, 0]


class Contest(gridbid.PayoffGame):
    """Two Tullock contests at once, for prizes of 4 and 12. Each agent spends a quarter of each prize."""

    spaces = gridbid.Spaces.alike(2, action=([0.01, 0.01], 8))

    def payoffs(self, state, actions):
        return (np.array([4, 12]) * actions / actions.sum(axis=0) - actions).sum(axis=1)


class Auction(gridbid.PayoffGame):
    """First price, with private values. Each bids half its value."""

    spaces = gridbid.Spaces.alike(2, action=(0, 1), observation=(0, 1))

    def reset(self, key):
        return jax.random.uniform(key, (2,))

    def observe(self, state):
        return state[:, None]

    def payoffs(self, state, actions):
        return (state - actions[:, 0]) * (actions[:, 0] > actions[::-1, 0])

    def redraw(self, state, agent, key):
        return jnp.where(jnp.arange(2) == agent, state, self.reset(key))


class Line(Policy):
    level: np.ndarray
    slope: float = 0.0

    def __call__(self, observation):
        return self.level + self.slope * observation.sum(axis=1, keepdims=True)


def gap_of(game, level, slope=0.0):
    return PayoffJudge(game, 0)._gap(Line(np.array(level, float), np.float64(slope)), 0, 4)


@pytest.mark.usefixtures("optimised")
def test_cournot_is_learned_reported_exported_and_evaluated():
    run = gridbid.train(Cournot(), "run", seeds=1, set=SMALL, progress=False)
    (outcome,) = run.summary["seeds"]
    assert (run.summary["algorithm"], outcome["verdict"]) == ("what_if", "equilibrium")
    assert outcome["nash_gap"] < 1 < outcome["untrained"]["nash_gap"]
    assert "Play is an equilibrium" in Path("run/report.html").read_text(encoding="utf-8")
    demand = np.array([[105], [135]], np.float32)
    for file, cost in zip(gridbid.export(run, "onnx")["files"].values(), COSTS, strict=True):
        (output,) = onnxruntime.InferenceSession(file).run(None, {"observation": demand})
        assert output == pytest.approx((demand + COSTS.sum()) / 4 - cost, abs=1)

    # A tax of 8 moves each best reply by 4, which gains 16.
    (taxed,) = gridbid.evaluate(run, set={"game": Cournot(8)}, **QUIET).summary["seeds"]
    assert list(taxed["gains"].values()) == pytest.approx([16] * 3, rel=0.1) and "frozen" in taxed["advice"]
    with pytest.raises(gridbid.InputError, match="holds no code"):
        gridbid.evaluate(run, **QUIET)


def test_two_slots_an_agent_are_learned():
    (outcome,) = gridbid.train(Contest(), seeds=1, set=SMALL, **QUIET).summary["seeds"]
    assert outcome["equilibrium"] and list(outcome["actions"].values()) == [pytest.approx([1, 3], rel=0.02)] * 2


def test_the_gap_of_a_contest():
    """Against x the best reply is sqrt(prize * x) - x, which earns (sqrt(prize) - sqrt(x)) squared."""
    gap = gap_of(checked(Contest()), [[2, 2]] * 2)
    best = (2 - 2**0.5) ** 2 + (12**0.5 - 2**0.5) ** 2
    assert gap["gains"] == pytest.approx({"A1": best - 4, "A2": best - 4}) and not gap["equilibrium"]


def test_each_agent_is_judged_by_its_own_size_whatever_it_is_sure_of():
    class Unequal(gridbid.PayoffGame):
        spaces = gridbid.Spaces(np.zeros((3, 2)), np.full((3, 2), 2), [[False, True]] * 3, *np.zeros((2, 3, 0)))

        def payoffs(self, state, actions):
            return np.array([1e6, 1e-3, 1]) * actions[:, 1] * (2 - actions[:, 1]) + np.array([0, 0, 1e6])

    used = gap_of(checked(Unequal()), [[0, 0.8]] * 3)["tolerance_used"]
    assert list(used.values()) == pytest.approx([4 / 0.96, 4 / 0.96, 4], rel=0.01)


@pytest.mark.usefixtures("optimised")
def test_a_deviation_has_no_hindsight():
    """Against a rival who bids its value, half of one's own value v earns v * v / 4, which is 1 / 12 on average."""
    game = checked(Auction())
    settled, truthful = gap_of(game, [[0]] * 2, 0.5), gap_of(game, [[0]] * 2, 1)
    assert settled["equilibrium"] and settled["nash_gap"] < 0.002
    assert truthful["nash_gap"] == pytest.approx(2 / 12, abs=3 * truthful["nash_gap_error"])


def changed(base, **members):
    return type("Slip", (base,), members)


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (changed(Contest, payoffs=lambda _, state, actions: actions)(), r"payoffs should give the shape \(2,\)"),
        (changed(Contest, payoffs=lambda _, state, actions: max(actions[0]))(), "Slip.payoffs fails"),
        (changed(Contest, spaces=gridbid.Spaces.alike(2, ([0, 0], 8)))(), r"no finite number .*\[\[0.0, 0.0\]"),
        (changed(Contest, spaces=gridbid.Spaces.alike(2, (8, 0)))(), "lowest before the highest"),
        (changed(Contest, periods=5)(), "played once"),
        (changed(Contest, hides_payoffs=True)(), "Write redraw"),
        (changed(Auction, redraw=lambda game, state, agent, key: game.reset(key))(), "changes what A1 sees"),
        (changed(Cournot, observe=lambda _, state: jnp.zeros((3, 1)))(), "something that A1 cannot see"),
        (Contest, r"pass Contest\(\)"),
    ],
)
def test_a_slip_is_named_before_anything_is_written(game, message):
    with pytest.raises(gridbid.InputError, match=message):
        gridbid.train(game, "run", **QUIET)
    assert not Path("run").exists()

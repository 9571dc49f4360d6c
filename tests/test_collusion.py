"""The collusion test, on policies written by hand."""

import jax.numpy as jnp
import numpy as np
import pytest
from markets_in_process import QUIET, scorer_of

import gridbid
from gridbid.equilibrium.collusion.impulse import impulse_responses
from gridbid.equilibrium.collusion.verdict import collusion_verdict, judge_deviations, profit_index
from gridbid.learning.policies.policy import Policy
from gridbid.scoring.play import Strategy

pytestmark = pytest.mark.usefixtures("unoptimised", "small_gaps")
NASH, CARTEL = 340 / 13, 380 / 7


class Trigger(Policy):
    """Bid `usual`; answer an undercut with Nash bids; and from there climb back by `climb` a period."""

    usual: float
    climb: float

    def __call__(self, last_bids):
        lowest, highest = last_bids.min(axis=1, keepdims=True), last_bids.max(axis=1, keepdims=True)
        return jnp.where(highest - lowest > 0.5, NASH, jnp.minimum(lowest + self.climb, self.usual))


class Constant(Policy):
    bid: float

    def __call__(self, last_bids):
        return jnp.full((3, 1), self.bid)


def judged(policy, discount=0.95):
    scorer = scorer_of("supply-functions", {"market.bidding.range": [0, 2 * CARTEL]}, ("last_bids",))
    paths = impulse_responses(scorer, Strategy(policy), 0)
    return judge_deviations(["G1", "G2", "G3"], *paths, dict.fromkeys(["G1", "G2", "G3"], 30), discount)


@pytest.mark.parametrize(
    ("policy", "discount", "verdict"),
    [
        (Trigger(CARTEL, 3.0), 0.95, "collusion"),
        (Constant(NASH), 0.95, "market_power"),
        (Constant(CARTEL), 0.95, "failed_learning"),
        (Trigger(CARTEL, 0.0), 0.95, "inconclusive"),  # it punishes for ever
        (Trigger(CARTEL, 3.0), 0.0, "failed_learning"),  # nobody minds the punishment
    ],
)
def test_verdicts(policy, discount, verdict):
    assert collusion_verdict(judged(policy, discount), None) == verdict


def test_the_impulse_response():
    """Against cartel bids the residual demand is 2085.7 - 30 p, on which the best profit is 7,360."""
    deviation = judged(Trigger(CARTEL, 3.0))["G1"]
    best = (1000 + 20 * CARTEL) / 30 - 20
    assert deviation["gain"] == pytest.approx(best**2 / (4 * (1 / 30 + 0.05)) - 32_000 / 7)
    assert deviation["price"][1] == pytest.approx(580 / 13) and deviation["price"][-1] == pytest.approx(460 / 7)
    assert np.argmin(deviation["rival_bid_change"]) == 1


def test_the_profit_index_starts_from_the_richest_equilibrium():
    assert profit_index(70, {"equilibria": [{"profit": 20}, {"profit": 60}], "cartel": {"profit": 100}}) == 0.25
    assert profit_index(70, {"equilibria": [{"profit": 100}], "cartel": {"profit": 100}}) is None


@pytest.mark.usefixtures("optimised")
def test_a_run_is_examined_with_both_controls():
    changes = {"learner": {"algorithm": "q_learning", "discount": 0.9, "episodes": 100}}
    run = gridbid.train("supply-functions", "run", seeds=2, set=changes, **QUIET)
    found = gridbid.collusion("run", progress=False)
    nash, cartel = 3 * (320 / 13 * 2400 / 13 - 0.05 * (2400 / 13) ** 2), 96_000 / 7
    expected = (run.seeds["profit"] - nash) / (cartel - nash)
    assert [seed["profit_index"] for seed in found["seeds"]] == pytest.approx(expected.tolist(), abs=1e-3)
    assert gridbid.open_run("run/collusion/no_patience").summary["seeds"][0]["episodes"] == 100
    assert "discount: 0.0" in (run.folder / "collusion/no_patience/study.yaml").read_text()
    assert not any(control["is_the_run_itself"] for control in found["controls"].values())
    assert list((run.folder / "collusion/figures").glob("impulse_response_*.pdf"))

"""Seeds and variants in one program, as on a GPU."""

from pathlib import Path

import pytest
from markets_in_process import QUIET

import gridbid
from gridbid.runs.plan import make_plan
from gridbid.runs.scheduler import Entry, in_batches
from gridbid.study.loading import load_study
from gridbid.workers import tasks
from gridbid.workers.processes import Workers

pytestmark = pytest.mark.usefixtures("unoptimised", "without_benchmarks", "small_gaps")


def test_batches_fit_the_memory():
    entries = [Entry(Path(), None, 1e9)] * 10
    sizes = [
        [len(batch) for batch in in_batches(entries, *limits)]
        for limits in ((None, None), (4, None), (None, 13e9), (2, 13e9))
    ]
    assert sizes == [[1] * 10, [4, 4, 2], [3, 3, 3, 1], [2] * 5]


@pytest.mark.usefixtures("optimised")
def test_batched_variants_stop_apart_and_reach_their_own_equilibria():
    vary = {"market.generators.G2.cost_linear": [30, 36]}
    done = gridbid.compare("bertrand", vary, seeds=2, batch=4, **QUIET)
    seeds = [seed for variant in done.summary["variants"] for seed in variant["seeds"]]
    assert [seed["price"] for seed in seeds] == pytest.approx([30, 30, 36, 36], rel=0.01)
    assert all(seed["equilibrium"] for seed in seeds)


def test_a_batched_actor_critic_agrees_with_single_ones_and_a_seed_that_blows_up_stops_alone():
    changes = {
        "learner": {"algorithm": "ddpg", "episodes": 50, "hidden": [8, 8], "batch_size": 16, "replay": "prioritized"}
    }
    plan, wild = (
        make_plan(load_study("bertrand", changes | more))
        for more in ({}, {"learner.actor_rate": 1e15, "learner.critic_rate": 1e15})
    )
    jobs, workers = [plan.job(0), wild.job(0), plan.job(1)], Workers(1)
    together = [result.outcome for result in workers.run(tasks.train, jobs)]
    for job, outcome in zip(jobs[::2], together[::2], strict=True):
        (alone,) = workers.run(tasks.train, [job])
        assert (
            outcome["bids"] == pytest.approx(alone.outcome["bids"], rel=0.02)
            and outcome["updates"] == alone.outcome["updates"]
        )
    assert together[1]["diagnoses"][0]["name"] == "non_finite" and together[0]["bids"] != together[2]["bids"]

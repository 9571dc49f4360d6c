"""In a worker: from a seed's job to its result."""

import time
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from gridbid.errors import InputError
from gridbid.games.game import Game, Layout
from gridbid.learning.make import make_learner
from gridbid.learning.policies.policy import Policy, Within, as_arrays, from_arrays
from gridbid.learning.policies.transplant import transplanted
from gridbid.learning.record import Record
from gridbid.problems.problem import Problem
from gridbid.study.learner import ActorCriticSettings
from gridbid.workers.batches import advance_together
from gridbid.workers.jobs import Result, SeedJob, WarmStart
from gridbid.workers.progress import report_progress
from gridbid.workers.training import Training, solver_size_in


def train_together(jobs: Sequence[SeedJob]) -> list[Result | bytes]:
    """Train seeds to their end, or hand back checkpoints once the jobs' time is up."""
    if evaluations := [_evaluated(job, s, s.trained_in) for job in jobs if (s := job.warm_start) and s.trained_in]:
        return [*evaluations]
    deadline, trainings = time.monotonic() + jobs[0].seconds, [_prepared(job) for job in jobs]
    while not all(training.finished for training in trainings):
        trainings[0].advance() if len(jobs) == 1 else advance_together(trainings)
        for training in trainings:
            report_progress(training.job.label, training.share_done)
        if time.monotonic() > deadline:
            break
    return [_result(training) if training.finished else training.checkpoint() for training in trainings]


def check_warm_start(job: SeedJob) -> None:
    """Raises whatever would stop the job's stored policy from being used."""
    if job.warm_start and job.warm_start.trained_in:
        transplanted(job.warm_start.policy, job.problem.layout(job.warm_start.features))
    else:
        _prepared(job)


def _prepared(job: SeedJob) -> Training:
    problem, start = job.problem, job.warm_start
    features = tuple(dict.fromkeys((start.features if start else ()) + problem.features_for(job.learner)))
    least = solver_size_in(job.checkpoint, problem.solver_sizes) if job.checkpoint is not None else 0
    training = problem.with_enough_solver(lambda size: Training(job, features, size), least)
    if start:
        layout = problem.layout(features)
        policy = transplanted(start.policy, layout, as_arrays(training.untrained))
        learns = ~np.isin(layout.agents, start.frozen)
        _check_frozen(start.policy, policy, training.game, layout, learns)
        training.take_over(from_arrays(policy), learns)
    if job.checkpoint is not None:
        training.restore(job.checkpoint)
    return training


def _result(training: Training) -> Result:
    job, record, final = training.job, training.record, training.final()
    counts = _counts(job, record.episode, training.updates, training.learner.parameters(training.state))
    policy = job.problem.policy_labels(training.features) | as_arrays(record.policy)
    return Result(counts | final.outcome, final.periods, final.documents, record.rows, policy)


def _evaluated(job: SeedJob, start: WarmStart, trained_in: Problem) -> Result:
    problem, features, settings = job.problem, start.features, job.learner
    if isinstance(settings, ActorCriticSettings):
        settings = settings.model_copy(update={"buffer_size": 1})  # only its untrained policy is wanted

    def scored(solver_size: int) -> Result:
        game = problem.game(features, solver_size)
        learner, policy = make_learner(settings, game), frozen_policy(start.policy, game, problem.layout(features))
        state = learner.start(game, np.random.default_rng(job.seed))
        judge = problem.judge(game, solver_size, job.seed, job.learner, start.frozen)
        final = judge.final(Record(policy), learner.policy(game, state))
        final = problem.beside_training(final, trained_in, start.policy, policy, solver_size, job.seed)
        outcome = _counts(job, 0, 0, learner.parameters(state)) | final.outcome | {"in_training": start.outcome}
        return Result(outcome, final.periods, final.documents, [{"episode": 0}], start.policy)

    return problem.with_enough_solver(scored)


def _counts(job: SeedJob, episodes: int, updates: int, parameters: int) -> dict[str, Any]:
    return {"seed": job.seed, "episodes": episodes, "updates": updates, "parameters": parameters}


def frozen_policy(
    arrays: dict[str, np.ndarray], game: Game, layout: Layout, unneeded: Collection[str] | None = None
) -> Policy:
    return Within(
        from_arrays(transplanted(arrays, layout, unneeded=unneeded)), game.spaces.action_low, game.spaces.action_high
    )


def _check_frozen(
    old: dict[str, np.ndarray], new: dict[str, np.ndarray], game: Game, layout: Layout, learns: np.ndarray
) -> None:
    for place in map(tuple, np.argwhere((layout.outputs != "") & ~learns[:, None])):
        name, ends = layout.outputs[place], [float(new[end][place]) for end in ("low", "high")]
        if name not in old["outputs"][old["agents"] == layout.agents[place[0]]]:
            raise InputError(f"{layout.agents[place[0]]} is frozen, but has no policy for {name}. Let it learn.")
        if not np.allclose(ends, [np.asarray(end)[place] for end in game.spaces[:2]]):
            raise InputError(
                f"{name} is frozen, so it needs the range that it learned in. Set its bid_range to {ends}."
            )

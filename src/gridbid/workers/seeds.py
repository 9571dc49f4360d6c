"""In a worker: from a seed's job to its result."""

import time
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from gridbid.equilibrium.judge import MarketJudge
from gridbid.equilibrium.team_judge import TeamJudge
from gridbid.errors import InputError
from gridbid.games.game import Game, Layout
from gridbid.games.navigation import NavigationGame
from gridbid.games.own_game import checked
from gridbid.learning.policies.policy import Policy, Within, as_arrays, from_arrays
from gridbid.learning.policies.transplant import transplanted
from gridbid.learning.record import Judge, Record
from gridbid.market.observe.observation import chosen_features, market_layout
from gridbid.study.navigation import Navigation
from gridbid.workers.batches import advance_together
from gridbid.workers.jobs import Result, SeedJob, Setting
from gridbid.workers.processes import report_progress
from gridbid.workers.solver_capacity import scorer_of, with_enough_room
from gridbid.workers.training import Training, room_of
from gridbid.workers.transfer import beside_training


class Seed(NamedTuple):
    job: SeedJob
    training: Training
    features: tuple[str, ...]
    layout: Layout


def team_game(setting: Any) -> Game:
    return jax.device_put(NavigationGame(setting)) if isinstance(setting, Navigation) else checked(setting)


def prepared(job: SeedJob, room: int) -> Seed:
    setting, start = job.setting, job.start
    features: tuple[str, ...] = tuple(start.policy["features"].tolist()) if start else ()
    if isinstance(setting, Setting):
        if not (start and start.only_scored):
            features = tuple(dict.fromkeys(features + chosen_features(job.learner, *setting.model[:2])))
        parts = [scorer_of(part, features, room) for part in setting.parts]
        judge: Judge = MarketJudge(parts[0], job.seed, job.learner, start.frozen if start else (), *parts[1:])
        game: Game = parts[0].game
        layout = market_layout(setting.model, features)
    else:
        game = team_game(setting)
        judge, layout = TeamJudge(game, job.seed), game.layout()
    training = Training(game, job.learner, judge, job.seed, room)
    if start and start.only_scored:
        training.record, training.finished = Record(frozen_policy(start.policy, game, layout)), True
    elif start:
        policy = transplanted(start.policy, layout, as_arrays(training.untrained))
        learns = ~np.isin(layout.agents, start.frozen)
        _check_frozen(start.policy, policy, game, layout, learns)
        training.take_over(from_arrays(policy), learns)
    return Seed(job, training, features, layout)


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


def train_together(jobs: Sequence[SeedJob]) -> list[Result | bytes]:
    """Train seeds to their end, or hand back checkpoints once the jobs' time is up."""
    deadline = time.monotonic() + jobs[0].seconds

    def in_room(room: int) -> list[Result | bytes]:
        seeds = [prepared(job, room) for job in jobs]
        # A seed that needs more room starts again, so that its result does not depend on when it was stopped.
        for job, training, *_ in seeds:
            if job.checkpoint is not None and room_of(job.checkpoint) == room:
                training.restore(job.checkpoint)
        trainings = [seed.training for seed in seeds]
        while not all(training.finished for training in trainings):
            trainings[0].advance() if len(seeds) == 1 else advance_together(trainings)
            for job, training, *_ in seeds:
                report_progress(job.label, training.share_done)
            if time.monotonic() > deadline:
                break
        return [_result(seed, room) if seed.training.finished else seed.training.checkpoint() for seed in seeds]

    models = [job.setting.model for job in jobs if isinstance(job.setting, Setting)]
    return with_enough_room(models, in_room, max(room_of(job.checkpoint) if job.checkpoint else 0 for job in jobs))


def _result(seed: Seed, room: int) -> Result:
    (job, training, features, layout), record = seed, seed.training.record
    final = training.judge.final(record, training.untrained)
    counts = {
        "episodes": record.episode,
        "updates": training.updates,
        "parameters": training.learner.parameters(training.state),
    }
    outcome = {"seed": job.seed, **counts, **final.outcome}
    if not (job.start and job.start.only_scored):
        policy = {"features": np.array(features, str), **layout._asdict(), **as_arrays(record.policy)}
        if (near := getattr(getattr(training.game, "market", None), "neighbourhoods", None)) is not None:
            policy["nodes"] = np.where(near.present, np.array(job.setting.model.names.buses)[near.bus], "")
        return Result(outcome, final.periods, final.documents, record.rows, policy)
    if job.start.trained is not None:
        assert isinstance(training.judge, MarketJudge)
        trained = scorer_of(job.start.trained.parts[0], features, room)
        outcome["outside_training"], final.documents["trained"] = beside_training(
            trained, training.judge.scorer, job.start.policy, record.policy, layout, job.seed
        )
    outcome["in_training"] = job.start.outcome
    return Result(outcome, final.periods, final.documents, [{"episode": 0}], job.start.policy)

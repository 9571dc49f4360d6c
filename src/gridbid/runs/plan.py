"""What is to be trained: a study, checked and made ready for the workers."""

from typing import Any, NamedTuple

from gridbid.problems.kinds import problem_of
from gridbid.problems.problem import Problem
from gridbid.runs.warm_starts import read_warm_starts
from gridbid.study.notices import idle_in_learner, sentences
from gridbid.study.study import AnyStudy
from gridbid.workers.jobs import SeedJob, WarmStart


class Plan(NamedTuple):
    study: AnyStudy
    problem: Problem
    game: dict[str, Any]  # game.json
    memory: float  # bytes for one seed, roughly
    warm_starts: tuple[WarmStart, ...]

    def job(self, seed: int, **options: Any) -> SeedJob:
        warm_start = self.warm_starts[seed % len(self.warm_starts)] if self.warm_starts else None
        return SeedJob(self.problem, self.study.learner, seed, warm_start=warm_start, **options)


def make_plan(study: AnyStudy) -> Plan:
    problem = problem_of(study)
    study = problem.settled(study)
    memory, warm_starts = problem.check_trainable(study), read_warm_starts(study, problem.agents)
    for first in warm_starts[:1]:
        problem.check_features(f"{study.source}: the observation of start_from.run", first.features)
    notices = sentences([*problem.idle_settings(study), *idle_in_learner(study.learner)])
    return Plan(study, problem, problem.describe(study) | {"notices": notices}, memory, warm_starts)

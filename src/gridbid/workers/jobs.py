"""What is sent to a worker and what comes back: plain data, so that only workers need JAX."""

from typing import Any, NamedTuple

import numpy as np

from gridbid.errors import GridbidError
from gridbid.problems.problem import Problem
from gridbid.study.learner import LearnerSettings

Table = dict[str, Any]  # columns of equal length


class StaleCheckpointError(GridbidError):
    """A checkpoint does not fit this program, so its seed must start anew."""


class WarmStart(NamedTuple):
    """A stored policy for a seed to start from."""

    policy: dict[str, np.ndarray]
    frozen: tuple[str, ...]
    # An evaluation trains nothing, and has the problem and the outcome of the policy's training.
    trained_in: Problem | None = None
    outcome: dict[str, Any] | None = None

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(self.policy["features"].tolist())


class SeedJob(NamedTuple):
    problem: Problem
    learner: LearnerSettings
    seed: int
    label: str = ""  # for its reports of progress
    checkpoint: bytes | None = None
    seconds: float = 60  # after this long the worker hands back a checkpoint, and the job is sent again
    warm_start: WarmStart | None = None


class ExportSample(NamedTuple):
    """One agent's policy, and the actions that it should give."""

    policy: dict[str, np.ndarray]
    observations: np.ndarray
    actions: np.ndarray
    ranges: np.ndarray


class Device(NamedTuple):
    kind: str
    memory: int | None  # bytes of an accelerator
    matmul_precision: str


class Result(NamedTuple):
    outcome: dict[str, Any]
    periods: Table | None
    documents: dict[str, Any] | None = None
    training: list[dict[str, float]] | None = None
    policy: dict[str, np.ndarray] | None = None

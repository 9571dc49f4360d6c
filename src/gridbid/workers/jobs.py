"""What is sent to a worker and what comes back: plain data, so that only workers need JAX."""

from typing import Any, NamedTuple

import numpy as np

from gridbid.errors import GridbidError
from gridbid.market.model import MarketModel
from gridbid.study.learner import LearnerSettings
from gridbid.study.study import Study

Table = dict[str, Any]  # columns of equal length


class StaleCheckpointError(GridbidError):
    """A checkpoint does not fit this program, so its seed must start anew."""


class Setting(NamedTuple):
    """A market, and what counts as an equilibrium in it."""

    model: MarketModel
    tolerance: tuple[float, float]  # shares of a firm's spot profit and of the market's production cost
    held_out: np.ndarray | None = None  # by period

    @classmethod
    def of(cls, study: Study, model: MarketModel, held_out: np.ndarray | None = None) -> "Setting":
        return cls(model, (study.market.tolerance / 100, study.market.cost_tolerance / 100), held_out)

    @property
    def parts(self) -> list["Setting"]:
        """What is trained on; then, if anything is held out, the whole and what is held out."""
        if self.held_out is None:
            return [self]
        return [
            Setting(model, self.tolerance)
            for model in (self.model.only(~self.held_out), self.model, self.model.only(self.held_out))
        ]


class Start(NamedTuple):
    """A stored policy for a seed to start from."""

    policy: dict[str, np.ndarray]
    frozen: tuple[str, ...]
    only_scored: bool = False  # as in an evaluation, which also has the market and outcome of its training
    trained: Setting | None = None
    outcome: dict[str, Any] | None = None


class SeedJob(NamedTuple):
    setting: Any  # a Setting, Navigation settings, or a Game of the user's
    learner: LearnerSettings
    seed: int
    label: str = ""  # for its reports of progress
    checkpoint: bytes | None = None
    seconds: float = 60  # after this long the worker hands back a checkpoint, and the job is sent again
    start: Start | None = None


class Specimen(NamedTuple):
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

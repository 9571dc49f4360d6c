"""What is sent to a worker and what comes back: plain data, so that only workers need JAX."""

from typing import Any, NamedTuple

import numpy as np

from gridbid.games.market.model import MarketModel
from gridbid.study.learner import LearnerSettings
from gridbid.study.study import Study

Table = dict[str, Any]  # columns of equal length


class Setting(NamedTuple):
    """A market, and what counts as an equilibrium in it."""

    model: MarketModel
    tolerance: tuple[float, float]  # shares of a firm's spot profit and of the market's production cost

    @classmethod
    def of(cls, study: Study, model: MarketModel) -> "Setting":
        return cls(model, (study.market.tolerance / 100, study.market.cost_tolerance / 100))


class SeedJob(NamedTuple):
    setting: Any  # a Setting, Navigation settings, or a Game of the user's
    learner: LearnerSettings
    seed: int
    label: str = ""  # for its reports of progress
    checkpoint: bytes | None = None
    seconds: float = 60  # after this long the worker hands back a checkpoint, and the job is sent again


class Result(NamedTuple):
    outcome: dict[str, Any]
    periods: Table | None
    documents: dict[str, Any] | None = None
    training: list[dict[str, float]] | None = None
    policy: dict[str, np.ndarray] | None = None

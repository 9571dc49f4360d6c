"""What training, evaluation and the environments may know of a market, navigation or a user's game.

A Problem is plain data that travels to the workers. The methods that need JAX load it when they are called, so the
caller's process never does.
"""

from __future__ import annotations

import abc
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, Self, TypeVar

import numpy as np

from gridbid.errors import ClearingError
from gridbid.study.learner import LearnerSettings
from gridbid.study.notices import Idle
from gridbid.study.study import BaseStudy

if TYPE_CHECKING:
    from gridbid.games.game import Game, Layout
    from gridbid.learning.policies.policy import Policy
    from gridbid.learning.record import Final, Judge
    from gridbid.problems.market import MarketProblem

S = TypeVar("S", bound=BaseStudy)
T = TypeVar("T")
Features = tuple[str, ...]


class Rivals(Protocol):
    def __call__(self, game: Any, state: Any) -> Any:
        """Everyone's actions."""


class Problem(abc.ABC, Generic[S]):
    seed_files: ClassVar[tuple[str, ...]]  # beside the outcome, log and policy that every seed has
    training_only: ClassVar[dict[str, Any]] = {}  # the changes that take such settings out of an evaluation

    @classmethod
    @abc.abstractmethod
    def of(cls, study: S) -> Self: ...

    # In the caller's process.

    @property
    @abc.abstractmethod
    def no_reward(self) -> str:
        """What to say if a step has none."""

    @property
    def has_own_code(self) -> bool:
        """Whether a user's functions are part of it, which are then tried before anything is trained."""
        return False

    def settled(self, study: S) -> S:
        """The study with the learner's defaults that depend on the problem worked out."""
        return study

    @abc.abstractmethod
    def check_trainable(self, study: S) -> float:
        """Returns the bytes that a seed will need."""

    @abc.abstractmethod
    def describe(self, study: S) -> dict[str, Any]:
        """For game.json."""

    def idle_settings(self, study: S) -> Iterable[Idle]:
        return ()

    @property
    def agents(self) -> list[str] | None:
        """None if only the game itself knows their names."""
        return None

    def check_features(self, place: str, features: Sequence[str]) -> None:
        """Refuse what agents cannot see here."""

    def solvable(self) -> MarketProblem | None:
        """What `solve` should work on to give benchmarks; None if there are none of this kind."""
        return None

    def summarise(self, outcomes: Sequence[dict[str, Any]]) -> dict[str, Any]:
        return {"seeds": list(outcomes)}

    @property
    def solver_sizes(self) -> tuple[int, ...]:
        """How many lines the network solver can hold at their limits, in the order to try; (0,) without a network."""
        return (0,)

    def with_enough_solver(self, task: Callable[[int], T], least: int = 0) -> T:
        """Do a task with the smallest solver, from the size `least` up, in which no clearing fails."""
        for size in self.solver_sizes:
            try:
                if size >= least:
                    return task(size)
            except ClearingError:
                continue
        raise ClearingError(self.no_reward)

    # With JAX.

    def check_own_code(self) -> None:
        """Raises an InputError for a slip in it."""

    def features_for(self, learner: LearnerSettings, at_least_one: bool = False) -> Features:
        """What the agents see, where that is a choice."""
        return ()

    @abc.abstractmethod
    def layout(self, features: Features) -> Layout: ...

    @abc.abstractmethod
    def game(self, features: Features, solver_size: int) -> Game:
        """As it is trained on."""

    @abc.abstractmethod
    def judge(self, game: Game, solver_size: int, seed: int, learner: LearnerSettings, frozen: Features) -> Judge: ...

    def carried_over(self, state: T, game: Game) -> T:
        """Anything that holds states of this problem's game, made fit for the same game with a larger solver."""
        return state

    def policy_labels(self, features: Features) -> dict[str, np.ndarray]:
        """The names that are stored with a policy."""
        return {"features": np.array(features, str), **self.layout(features)._asdict()}

    def beside_training(
        self, final: Final, trained: Self, stored: dict[str, np.ndarray], policy: Policy, solver_size: int, seed: int
    ) -> Final:
        """An evaluation's findings, with how this problem differs from the one that the policy was `trained` in."""
        return final

    @abc.abstractmethod
    def following(self, policy: Policy) -> Rivals: ...

    @abc.abstractmethod
    def without_policy(self, bids: Any, players: Collection[int]) -> Rivals | None:
        """How the agents other than the `players` act, given fixed `bids` or "truthful"."""

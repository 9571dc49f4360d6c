"""Navigation and a user's game as Problems."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from gridbid.errors import InputError
from gridbid.problems import team_limits
from gridbid.problems.problem import Features, Problem, Rivals, S
from gridbid.study.learner import LearnerSettings
from gridbid.study.navigation import Navigation
from gridbid.study.study import GameStudy, NavigationStudy

if TYPE_CHECKING:
    from gridbid.games.game import Game, Layout
    from gridbid.learning.policies.policy import Policy
    from gridbid.learning.record import Judge


class Following(NamedTuple):
    policy: Policy

    def __call__(self, game: Game, state: Any) -> Any:
        return self.policy(game.observe(state))


class TeamProblem(Problem[S]):
    seed_files = ("episodes.json",)

    @property
    def no_reward(self) -> str:
        return "The game gave a reward of NaN for finite actions. Check its `step` or `payoffs`."

    def describe(self, study: S) -> dict[str, Any]:
        return {"description": study.description, "learner": study.learner.model_dump()}

    def layout(self, features: Features) -> Layout:
        return self.game(features, 0).layout()

    def judge(self, game: Game, solver_size: int, seed: int, learner: LearnerSettings, frozen: Features) -> Judge:
        from gridbid.equilibrium.team_judge import TeamJudge

        return TeamJudge(game, seed)

    def following(self, policy: Policy) -> Rivals:
        return Following(policy)

    def without_policy(self, bids: Any, players: Collection[int]) -> None:
        if len(players) < len(self.layout(()).agents):
            raise InputError("This study is no market, so its other agents need policies. Pass a run as `rivals`.")


@dataclass(frozen=True)
class NavigationProblem(TeamProblem[NavigationStudy]):
    settings: Navigation

    @classmethod
    def of(cls, study: NavigationStudy) -> Self:
        return cls(study.navigation)

    def check_trainable(self, study: NavigationStudy) -> float:
        return team_limits.check_navigation_trainable(study)

    def describe(self, study: NavigationStudy) -> dict[str, Any]:
        return super().describe(study) | self.settings.model_dump()

    def game(self, features: Features, solver_size: int) -> Game:
        import jax

        from gridbid.games.navigation import NavigationGame

        return jax.device_put(NavigationGame(self.settings))


@dataclass(frozen=True)
class OwnProblem(TeamProblem[GameStudy]):
    given: Game

    @classmethod
    def of(cls, study: GameStudy) -> Self:
        return cls(study.game)

    def check_trainable(self, study: GameStudy) -> float:
        return team_limits.check_game_trainable(study)

    def describe(self, study: GameStudy) -> dict[str, Any]:
        return super().describe(study) | {"agents": len(self.given.spaces[2]), "steps": self.given.periods}

    @property
    def has_own_code(self) -> bool:
        return True

    def check_own_code(self) -> None:
        self.game((), 0)

    @cached_property
    def _checked(self) -> Game:
        from gridbid.games.checking import checked

        return checked(self.given)

    def game(self, features: Features, solver_size: int) -> Game:
        return self._checked

    def judge(self, game: Any, solver_size: int, seed: int, learner: LearnerSettings, frozen: Features) -> Judge:
        from gridbid.equilibrium.payoff_judge import PayoffJudge

        if game.knows_payoffs:
            return PayoffJudge(game, seed, frozen)
        return super().judge(game, solver_size, seed, learner, frozen)

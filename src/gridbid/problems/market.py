"""A market as a Problem."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from gridbid.equilibrium.seeds.summary import summarise
from gridbid.errors import InputError
from gridbid.market.build.given_bids import placed_bids
from gridbid.market.build.hold_out import held_out_periods
from gridbid.market.build.market import build_market, hedged_shares
from gridbid.market.build.sampling import as_sample
from gridbid.market.clearing.grid import solver_sizes
from gridbid.market.model import Hedge, MarketModel
from gridbid.problems import limits
from gridbid.problems.market_description import describe_market
from gridbid.problems.problem import Features, Problem, Rivals, T
from gridbid.study.learner import LearnerSettings
from gridbid.study.notices import Idle, idle_in_market
from gridbid.study.study import Study

if TYPE_CHECKING:
    from gridbid.equilibrium.outcome import Scorer
    from gridbid.games.game import Game, Layout
    from gridbid.learning.policies.policy import Policy
    from gridbid.learning.record import Final, Judge
    from gridbid.market.game import MarketGame

MANY_FIRMS = 20


@dataclass(frozen=True)
class MarketProblem(Problem[Study]):
    model: MarketModel
    tolerance: tuple[float, float]  # `tolerance` and `cost_tolerance`, as shares
    held_out: np.ndarray | None = None  # by period
    is_sample: bool = False  # of a random market's draws

    seed_files = ("periods.csv", "peak.json")
    training_only = {"market.hold_out": 0}

    @property
    def no_reward(self) -> str:
        causes = [f"The function {rule.name} may have returned NaN or infinity." for rule in self.model.rules.own_rules]
        network = (
            "The network has no dispatch within its limits, even with load shed and output curtailed. "
            "Check `flow_range`, `shift` and `limit` of its lines, and any DC line that must carry power."
        )
        return " ".join(causes + [network] * (self.model.market.grid is not None or not causes))

    @property
    def has_own_code(self) -> bool:
        return bool(self.model.rules.own_rules)

    def check_own_code(self) -> None:
        from gridbid.market.own_rules import check_own_rules

        check_own_rules(self.scorer((), self.solver_sizes[-1]).game, self.model.names)

    @classmethod
    def of(cls, study: Study, calm: bool = False) -> Self:
        model, market = build_market(study, calm=calm), study.market
        return cls(model, (market.tolerance / 100, market.cost_tolerance / 100), held_out_periods(study, model))

    def settled(self, study: Study) -> Study:
        if study.learner.algorithm != "what_if" or study.learner.actors:
            return study
        market = self.model.market
        alike = market.grid is None and market.stores is None and not self.model.rules.hide_load
        shared = alike and len(market.slots.mask) >= MANY_FIRMS and not study.start_from
        learner = study.learner.model_copy(update={"actors": "shared" if shared else "separate"})
        return study.model_copy(update={"learner": learner})

    def check_trainable(self, study: Study) -> float:
        return limits.check_market_trainable(study, self.model)

    def describe(self, study: Study) -> dict[str, Any]:
        return describe_market(study, self.model)

    def idle_settings(self, study: Study) -> Iterable[Idle]:
        return idle_in_market(study)

    @property
    def agents(self) -> list[str]:
        return list(self.model.names.firms[: len(self.model.market.slots.mask)])

    def check_features(self, place: str, features: Sequence[str]) -> None:
        limits.check_observation(place, features, self.model)

    def solvable(self) -> MarketProblem:
        """The market, or a sample of its periods if it is random, provided that nothing in it is hidden."""
        model = self.model
        if not model.market.slots.mask.any():
            raise InputError("no generator is strategic, so there is nothing to solve. Use `gridbid clear`.")
        if model.market.stores is not None:
            raise InputError("`solve` takes each period alone, but storage links them. Use `gridbid train`.")
        if model.hides_payoffs:
            hidden = (
                "market.hide_load is on" if model.rules.hide_load else "generators have random costs or availability"
            )
            raise InputError(
                f"`solve` needs every firm to know the period's costs and load, but {hidden}. Use `gridbid train`."
            )
        return MarketProblem(as_sample(model) if model.has_draws else model, self.tolerance, is_sample=model.has_draws)

    @property
    def fully_hedged(self) -> MarketProblem:
        market = self.model.market
        hedge = Hedge(hedged_shares(market.fleet, [1.0] * len((market.all_slots or market.slots).mask)))
        return replace(self, model=self.model._replace(market=market._replace(hedge=hedge)))

    def summarise(self, outcomes: Sequence[dict[str, Any]]) -> dict[str, Any]:
        return summarise(outcomes)

    @property
    def solver_sizes(self) -> tuple[int, ...]:
        return (0,) if self.model.market.grid is None else solver_sizes(self.model.market.grid)

    @property
    def trained_on(self) -> MarketProblem:
        return self if self.held_out is None else self._only(~self.held_out)

    def _only(self, periods: np.ndarray) -> MarketProblem:
        return replace(self, model=self.model.only(periods), held_out=None)

    def features_for(self, learner: LearnerSettings, at_least_one: bool = False) -> Features:
        from gridbid.market.observe.observation import chosen_features

        return chosen_features(learner, self.model.market, self.model.rules) or ("last_price",) * at_least_one

    def layout(self, features: Features) -> Layout:
        from gridbid.market.observe.observation import market_layout

        return market_layout(self.model, features)

    def scorer(self, features: Features, solver_size: int) -> Scorer:
        """Of all periods, whether held out or not."""
        from gridbid.market.setup import make_game

        return self._scorer_of(make_game(self.model, features, solver_size))

    def _scorer_of(self, game: MarketGame) -> Scorer:
        from gridbid.equilibrium.outcome import Scorer, Tolerance

        return Scorer(game, self.model.names, Tolerance(*self.tolerance))

    def with_scorer(self, features: Features, task: Callable[[Scorer], T]) -> T:
        if self.has_own_code:
            self.check_own_code()
        return self.with_enough_solver(lambda size: task(self.scorer(features, size)))

    def game(self, features: Features, solver_size: int) -> Game:
        return self.trained_on.scorer(features, solver_size).game

    def judge(self, game: Game, solver_size: int, seed: int, learner: LearnerSettings, frozen: Features) -> Judge:
        from gridbid.equilibrium.judge import MarketJudge

        scorer = self.trained_on._scorer_of(cast("MarketGame", game))
        parts = () if self.held_out is None else (self, self._only(self.held_out))
        others = [part.scorer(scorer.game.features, solver_size) for part in parts]
        return MarketJudge(scorer, seed, learner, frozen, *others)

    def carried_over(self, state: T, game: Game) -> T:
        from gridbid.market.clearing.network import with_start

        return with_start(state, cast("MarketGame", game).opening.basis)

    def policy_labels(self, features: Features) -> dict[str, np.ndarray]:
        from gridbid.market.observe.neighbourhood import neighbourhoods

        labels = super().policy_labels(features)
        if any(name.endswith("neighbourhood") for name in features):
            near = neighbourhoods(self.model)
            labels["nodes"] = np.where(near.present, np.array(self.model.names.buses)[near.bus], "")
        return labels

    def beside_training(
        self, final: Final, trained: Self, stored: dict[str, np.ndarray], policy: Policy, solver_size: int, seed: int
    ) -> Final:
        from gridbid.problems.transfer import beside_training

        features = tuple(stored["features"].tolist())
        now, layout = self.trained_on.scorer(features, solver_size), self.layout(features)
        shares, table = trained.trained_on.with_scorer(
            features, lambda then: beside_training(then, now, stored, policy, layout, seed)
        )
        outcome, documents = final.outcome | {"outside_training": shares}, final.documents | {"trained": table}
        return final._replace(outcome=outcome, documents=documents)

    def following(self, policy: Policy) -> Rivals:
        from gridbid.scoring.play import Strategy

        return Strategy(policy)

    def without_policy(self, bids: Any, players: Collection[int]) -> Rivals:
        from gridbid.scoring.play import Schedule, Strategy

        truthful = isinstance(bids, str)
        fixed = 0 * self.model.market.slots.low if truthful else placed_bids(bids, self.model, "rivals", players)
        return Strategy(Schedule(fixed[None]), truthful=np.bool_(truthful))

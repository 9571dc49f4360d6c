"""Judging bidders during training and at its end."""

from typing import Any, NamedTuple

import numpy as np

from gridbid.equilibrium.gap.effort import BESIDE, CHECK, FINAL, Effort
from gridbid.equilibrium.outcome import Outcome, Scorer
from gridbid.equilibrium.peak import peak_picture
from gridbid.equilibrium.tables import period_table
from gridbid.equilibrium.verdict import diagnose, is_cycling, verdict
from gridbid.learning.policies.policy import Policy
from gridbid.learning.record import AT_THE_END, DURING_TRAINING, Distance, Final, Record
from gridbid.scoring.play import CHUNK, Strategy
from gridbid.study.learner import LearnerSettings

BESIDE_KEYS = ("price", "profit", "nash_gap", "nash_gap_percent", "nash_gap_per_mwh", "nash_gap_error", "gains")


class MarketJudge(NamedTuple):
    scorer: Scorer
    seed: int
    learner: LearnerSettings
    frozen: tuple[str, ...] = ()
    # With episodes held out, `scorer` has those of training alone.
    whole: Scorer | None = None
    held_out: Scorer | None = None

    @property
    def agents(self) -> tuple[str, ...]:
        return self.scorer.names.firms[: len(self.scorer.game.spaces.action_mask)]

    def _outcome(self, policy: Policy, most_periods: int, effort: Effort | None) -> Outcome:
        return (
            self.scorer._replace(tables=False)
            .score([Strategy(policy)], (self.seed, DURING_TRAINING), effort, most_periods)
            .outcome
        )

    def evaluate(self, policy: Policy, with_gap: bool) -> dict[str, float]:
        outcome = self._outcome(policy, CHUNK // 2, CHECK if with_gap else None)
        row: dict[str, Any] = {
            key: outcome[key] for key in ("price", "profit", "nash_gap", "nash_gap_percent") if key in outcome
        }
        row |= {f"bid.{name}": bid for name, bid in outcome["bids"].items()}
        row |= {f"win_rate.{name}": outcome["win_rates"][name] for name in outcome["bids"]}
        row |= {f"profit.{name}": outcome["profits"][name] for name in self.agents}
        return {key: np.nan if value is None else value for key, value in row.items()}

    def evaluated(self, row: dict[str, float]) -> bool:
        return "price" in row

    def shift(self, before: dict[str, float], after: dict[str, float]) -> float:
        ranges = self.scorer.bid_ranges.items()
        moves = (abs(after[f"bid.{name}"] - before[f"bid.{name}"]) / (high - low or 1) for name, (low, high) in ranges)
        return max(moves, default=0)

    def distance(self, policy: Policy) -> Distance:
        """The gap is in percent of profit, or where there is little profit, of a tenth of the production cost."""
        outcome = self._outcome(policy, max(20 * CHUNK, self.scorer.scenario_length), BESIDE)
        learning = [firm for firm in self.agents if firm not in self.frozen]
        stakes = max(outcome["profit"], abs(outcome["cost"]) / 10 * bool(outcome["bids"]), 1e-300)
        used = max(outcome["tolerance_used"][firm] for firm in learning)
        return Distance(used, 100 * sum(outcome["gains"][firm] for firm in learning) / stakes)

    def final(self, record: Record, untrained: Policy) -> Final:
        """Every seed meets the same draws here, so seeds differ by their policies alone."""
        learner = self.learner
        scorer, stream, strategy = self.whole or self.scorer, (AT_THE_END,), Strategy(record.policy)
        scored, competitive = scorer.score_beside_competition([strategy], stream, FINAL)
        cycling = not scored.outcome["equilibrium"] and not record.non_finite and is_cycling(record)
        strategies = [Strategy(policy) for policy in record.snapshots] if cycling else [strategy]
        if cycling:
            scored, competitive = scorer.score_beside_competition(strategies, stream, FINAL)
        outcome = scored.outcome
        for name, other in ("truthful", strategy._replace(truthful=np.True_)), ("untrained", Strategy(untrained)):
            beside = (
                scorer._replace(tables=False)
                .score([other], stream, BESIDE, max(20 * CHUNK, scorer.scenario_length))
                .outcome
            )
            outcome[name] = {key: beside[key] for key in BESIDE_KEYS}
        for name, part in (("trained_on", self.scorer), ("held_out", self.held_out)) if self.held_out else ():
            apart = part.score(strategies, stream, FINAL._replace(thorough=False)).outcome
            outcome[name] = {key: apart[key] for key in (*BESIDE_KEYS, "equilibrium", "periods")}
        outcome |= {"frozen": list(self.frozen)} if self.frozen else {}
        outcome["diagnoses"] = (
            diagnose(outcome, record, scorer.bid_ranges, scorer.owners, learner) if record.episode else []
        )
        outcome |= verdict(outcome, record, cycling, learner)
        peak = peak_picture(scorer, Strategy(record.snapshots[0]) if cycling else strategy, scored)
        return Final(outcome, {"peak": peak}, period_table(scorer, scored, competitive))

"""What is known of one seed's training so far, and who judges it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Protocol

from gridbid.learning.policies.policy import Policy

# Streams of chance. The reported outcome meets draws that played no part in training or in choosing a policy.
DURING_TRAINING, AT_THE_END = 1, 2
NEGLIGIBLE = 0.02  # of the tolerance
GOOD_ENOUGH, LONG = 0.8, 3  # of the tolerance, and the rounds after which that will do
FAR_OFF = 3  # percent; nearer than this, a policy says more than the average of a cycle would
STILL_FALLING = 0.8  # a round must bring the distance below this share of the best before it


class Distance(NamedTuple):
    """From an equilibrium."""

    tolerances: float  # the gain of the agent that is worst off, as a share of what is tolerated
    percent: float  # all agents' gains, of all their payoffs


class Final(NamedTuple):
    outcome: dict[str, Any]
    documents: dict[str, Any]  # further JSON files, by name
    periods: dict[str, Any] | None


class Judge(Protocol):
    @property
    def agents(self) -> Sequence[str]: ...

    def evaluate(self, policy: Policy, with_gap: bool) -> dict[str, float]:
        """Columns for the training log, from play without exploration."""

    def evaluated(self, row: dict[str, float]) -> bool: ...

    def shift(self, before: dict[str, float], after: dict[str, float]) -> float:
        """The most that a mean action moved between two evaluations, as a share of its range."""

    def distance(self, policy: Policy) -> Distance: ...

    def final(self, record: "Record", untrained: Policy) -> Final: ...


@dataclass
class Record:
    policy: Policy  # the one to report
    snapshots: list[Policy] = field(default_factory=list)  # spread over late training
    snapshot_episodes: list[int] = field(default_factory=list)
    rows: list[dict[str, float]] = field(default_factory=list)
    distances: list[float] = field(default_factory=list)  # at each round's end, in tolerances
    episode: int = 0
    round_start: int = 0
    updates: int = 0  # for each critic
    settled: bool = False  # whether `policy` was within tolerance at its round's end
    least_percent: float = 1e300  # the smallest gap at a round's end
    free: bool = False  # whether the last round let play cycle
    non_finite: bool = False

    def notes(self) -> dict[str, Any]:
        """All but the policies."""
        return {entry.name: getattr(self, entry.name) for entry in fields(self)[2:]}

    @property
    def late_from(self) -> float:
        """The episode after which training counts as late."""
        return self.round_start if self.free else self.episode / 2

    def keep_snapshot(self, policy: Policy, about: int) -> None:
        if not self.snapshots or self.episode - self.snapshot_episodes[-1] >= (self.episode - self.late_from) / (
            1.5 * about
        ):
            self.snapshots.append(policy)
            self.snapshot_episodes.append(self.episode)
        while self.snapshot_episodes[0] <= self.late_from:
            del self.snapshots[0], self.snapshot_episodes[0]

    @property
    def is_far_off(self) -> bool:
        return not self.settled and self.least_percent > FAR_OFF

    def end_round(self, policy: Policy, tolerances: float, percent: float) -> None:
        if not self.distances or tolerances < min(self.distances):
            self.policy, self.settled = policy, tolerances <= 1
        self.distances.append(tolerances)
        self.least_percent = min(self.least_percent, percent)

    @property
    def worth_another_round(self) -> bool:
        """While the distance falls. Outside the tolerance, training goes on if it is near, and else one round more."""
        if self.settled and min(self.distances) <= (NEGLIGIBLE if len(self.distances) < LONG else GOOD_ENOUGH):
            return False
        patience = 1 if self.settled else 2
        earlier, latest = self.distances[:-patience], min(self.distances[-patience:])
        comfortable = min(self.distances) <= GOOD_ENOUGH
        return not (comfortable or self.is_far_off) or not earlier or latest < STILL_FALLING * min(earlier)

"""One seed's training: blocks of compiled episodes, with evaluations between them. It can stop after any block."""

import contextlib
import copy
import io
import json
import zipfile
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from gridbid.errors import ClearingError, InputError
from gridbid.learning.loop import Learner, Log, advance, seeded_key
from gridbid.learning.make import make_learner
from gridbid.learning.policies.policy import Policy
from gridbid.learning.record import Final, Record
from gridbid.workers.jobs import SeedJob, StaleCheckpointError

BLOCK = 50  # episodes in a compiled call and a row of the log; every second row has an evaluation
MOST_BLOCKS = 200  # in a round; beyond it blocks grow
CHECKS = 10  # evaluations with a gap, in a round
SNAPSHOTS = 24
LAYOUT = 1  # of a checkpoint


class Training:
    def __init__(self, job: SeedJob, features: tuple[str, ...], solver_size: int) -> None:
        self.job, self.features, self.key = job, features, seeded_key(job.seed)
        self._set_up(solver_size)
        self.learner = make_learner(job.learner, self.game)
        self.state = self.learner.start(self.game, np.random.default_rng(job.seed))
        self.untrained = self._policy()
        self.record = Record(self.untrained)
        self.finished = False

    def _set_up(self, solver_size: int) -> None:
        job, frozen = self.job, self.job.warm_start.frozen if self.job.warm_start else ()
        self.solver_size, self.game = solver_size, job.problem.game(self.features, solver_size)
        self.judge = job.problem.judge(self.game, solver_size, job.seed, job.learner, frozen)

    def take_over(self, policy: Policy, learns: np.ndarray) -> None:
        self.learner, self.state = jax.device_put(self.learner.taking_over(self.state, policy, learns))
        self.record = Record(self._policy())

    @property
    def updates(self) -> int:
        return self.record.updates * self.learner.critic_count(self.game)

    @property
    def share_done(self) -> float:
        """Each further round, which may not be needed, takes half of what is left."""
        record = self.record
        within = (record.episode - record.round_start) / max(int(self.learner.episodes) - record.round_start, 1)
        return within if not self.learner.has_rounds else 1 - (2 - within) / 2 ** (len(record.distances) + 1)

    def advance(self) -> None:
        with self.trying_a_block():
            self.finish_block(*advance(self.learner, self.game, self.state, self.key, *self.next_block()))

    @contextlib.contextmanager
    def trying_a_block(self) -> Iterator[None]:
        """A block in which a clearing fails is undone, and the next one plays it again with a larger solver.

        Only the seed's own play decides when that happens, so its result does not depend on where it was stopped.
        """
        problem = self.job.problem
        larger = [size for size in problem.solver_sizes if size > self.solver_size]
        if larger:
            learner, state = self.learner, jax.tree.map(np.array, self.state)
            record = Record(self.record.policy, [*self.record.snapshots], **_copied(self.record.notes()))
        try:
            yield
        except ClearingError:
            if not larger:
                raise ClearingError(problem.no_reward) from None
            self._set_up(larger[0])
            self.learner, self.record, self.finished = learner, record, False
            self.state = jax.device_put(problem.carried_over(state, self.game))

    def final(self) -> Final:
        def scored(solver_size: int) -> Final:
            if solver_size != self.solver_size:
                self._set_up(solver_size)
            return self.judge.final(self.record, self.untrained)

        return self.job.problem.with_enough_solver(scored, self.solver_size)

    @property
    def _block(self) -> int:
        return BLOCK * -(-(int(self.learner.episodes) - self.record.round_start) // (BLOCK * MOST_BLOCKS))

    def next_block(self) -> tuple[int, int]:
        return self.record.episode, min(self.record.episode + self._block, int(self.learner.episodes))

    def finish_block(self, state: Any, log: Log) -> None:
        record, end, block, (first, last) = self.record, int(self.learner.episodes), self._block, self.next_block()
        if not record.rows:
            record.rows.append({"episode": 0, **self.judge.evaluate(record.policy, with_gap=True)})
        self.state, log, length = state, jax.tree.map(np.asarray, log), end - record.round_start
        if log.failures:
            raise ClearingError("The network did not clear.")
        record.episode, record.updates = last, record.updates + int(log.updates)
        row = {"episode": last, **self._logged(log, last - first)}
        record.rows.append(row)

        def passes(parts: int) -> bool:
            return (last - record.round_start) * parts // length > (first - record.round_start) * parts // length

        if (last - record.round_start) % (2 * block) == 0 or passes(CHECKS) or not np.isfinite(log.reward).all():
            self._evaluate(row, with_gap=passes(CHECKS), ends_round=last == end)

    def _logged(self, log: Log, episodes: int) -> dict[str, float]:
        columns = {"reward": log.reward / episodes}
        if log.updates:
            columns |= {"q": log.q / log.updates, "critic_loss": log.critic_loss / log.updates}
        agents = self.judge.agents
        return {
            f"{key}.{agent}": float(value) for key in columns for agent, value in zip(agents, columns[key], strict=True)
        }

    def _evaluate(self, row: dict[str, float], with_gap: bool, ends_round: bool) -> None:
        record, policy = self.record, self._policy()
        if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(policy)):
            record.non_finite = self.finished = True
            return
        before = next(earlier for earlier in reversed(record.rows[:-1]) if self.judge.evaluated(earlier))
        row |= self.judge.evaluate(policy, with_gap)
        self.state = self.learner.after_evaluation(self.state, self.judge.shift(before, row))
        record.keep_snapshot(policy, SNAPSHOTS)
        if not self.learner.has_rounds:
            record.policy, self.finished = policy, ends_round
        elif ends_round:
            following = None if record.free else self._following(policy)
            self.finished = following is None
            if following is not None:
                self.learner, record.round_start = jax.device_put(following), record.episode

    def _following(self, policy: Policy) -> Learner | None:
        self.record.end_round(policy, *self.judge.distance(policy))
        if self.record.worth_another_round:
            return self.learner.next_round()
        free = self.learner.free_round() if self.record.is_far_off else None
        self.record.free = free is not None
        return free

    def _policy(self) -> Policy:
        """A copy, since the next block overwrites the state in place."""
        return jax.device_put(jax.tree.map(np.array, self.learner.policy(self.game, self.state)))

    def checkpoint(self) -> bytes:
        arrays = jax.tree.leaves((self.learner, self.state, self.record.policy, self.record.snapshots))
        doublings = self.job.problem.solver_sizes.index(self.solver_size)
        notes = json.dumps({"layout": LAYOUT, "room": doublings, **self.record.notes()})
        stored = io.BytesIO()
        np.savez(stored, *arrays, notes=np.frombuffer(notes.encode(), np.uint8))
        return stored.getvalue()

    def restore(self, checkpoint: bytes) -> None:
        with _opened(checkpoint) as (notes, stored):
            arrays: list[Any] = [stored[f"arr_{index}"] for index in range(len(stored.files) - 1)]
        if notes.pop("layout") != LAYOUT:
            raise StaleCheckpointError
        del notes["room"]
        snapshots = [self.untrained] * len(notes["snapshot_episodes"])
        fresh, structure = jax.tree.flatten((self.learner, self.state, self.untrained, snapshots))
        if [(leaf.shape, leaf.dtype) for leaf in fresh] != [(array.shape, array.dtype) for array in arrays]:
            raise StaleCheckpointError
        self.learner, self.state, policy, snapshots = jax.device_put(jax.tree.unflatten(structure, arrays))
        self.record = Record(policy, snapshots, **notes)


def _copied(notes: dict[str, Any]) -> dict[str, Any]:
    return {key: copy.copy(value) for key, value in notes.items()}


def solver_size_in(checkpoint: bytes, sizes: tuple[int, ...]) -> int:
    with _opened(checkpoint) as (notes, _):
        return sizes[min(int(notes["room"]), len(sizes) - 1)]


@contextlib.contextmanager
def _opened(checkpoint: bytes) -> Iterator[tuple[dict[str, Any], Any]]:
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(checkpoint)) as stored:
            yield json.loads(stored["notes"].tobytes()), stored
    except (ValueError, KeyError, OSError, EOFError, NotImplementedError, zipfile.BadZipFile):
        raise InputError("its checkpoint is damaged. Delete it, and that seed starts again.") from None

"""The Nash gap and verdict of a game that a user gives by its payoffs."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from gridbid.equilibrium.gap import search
from gridbid.equilibrium.gap.effort import NOISY_ZOOMS, ZOOMS
from gridbid.equilibrium.team_judge import TeamJudge
from gridbid.games.own_payoffs import OwnPayoffGame
from gridbid.learning.loop import key_at, seeded_key
from gridbid.learning.policies.policy import Policy
from gridbid.learning.record import AT_THE_END, DURING_TRAINING, Distance, Final, Record

OF_PAYOFF, OF_STAKES = 0.01, 0.001  # an agent may leave unused the larger of these shares
STATES = 16  # in a batch
CHECK, ROUND_END, FINAL = 1, 4, 16  # batches
ACTIONS_IMAGINED = 2**18  # in a batch; this sets how often what is hidden is drawn again
PAYOFFS_AT_ONCE = 2**12


class Worlds(NamedTuple):
    """A case is an agent in a state. Its worlds are states that it cannot tell from that one."""

    states: Any  # [case, world, ...]
    actions: Float[Array, "case world agent slot"]
    agent: Int[Array, "case"]


class Gains(NamedTuple):
    money: Float[np.ndarray, "state agent"]
    payoff: Float[np.ndarray, "state agent"]
    stakes: Float[np.ndarray, "state agent"]
    actions: Float[np.ndarray, "state agent slot"]

    @property
    def allowed(self) -> Float[np.ndarray, "state agent"]:
        """A constant can make a payoff as large as one likes, so no more of it counts than the stakes."""
        return np.maximum(OF_PAYOFF * np.minimum(np.abs(self.payoff), self.stakes), OF_STAKES * self.stakes) + 1e-300


@dataclass(frozen=True)
class PayoffJudge(TeamJudge):
    game: OwnPayoffGame
    frozen: tuple[str, ...] = ()

    def _gap(self, policy: Policy, stream: int, batches: int) -> dict[str, Any]:
        key, agents = seeded_key(self.seed, stream, 1), self.agents
        parts = [_gains(self.game, policy, key, batch) for batch in range(batches if self.game.varies else 1)]
        found = Gains(*map(np.concatenate, zip(*parts, strict=True)))
        gains, used = (np.maximum(table.mean(axis=0), 0) for table in (found.money, found.money / found.allowed))
        size = np.maximum(np.abs(found.payoff), found.stakes / 10).mean(axis=0).sum()
        by_agent = {"gains": gains, "tolerances": found.allowed.mean(axis=0), "tolerance_used": used}
        actions, mask, count = found.actions.mean(axis=0), np.asarray(self.game.spaces.action_mask), len(found.money)
        return {name: dict(zip(agents, values.tolist(), strict=True)) for name, values in by_agent.items()} | {
            "actions": {name: actions[index, mask[index]].tolist() for index, name in enumerate(agents)},
            "nash_gap": float(gains.sum()),
            "nash_gap_percent": float(100 * gains.sum() / max(size, 1e-300)),
            "nash_gap_error": float(found.money.sum(axis=1).std(ddof=1) / count**0.5) if count > 1 else None,
            "nash_gap_kind": "lower_bound",  # any search can miss a narrow peak of a function that it cannot read
            "nash_gap_periods": count,
            "equilibrium": bool((used <= 1).all()),
        }

    def evaluate(self, policy: Policy, with_gap: bool) -> dict[str, float]:
        row = super().evaluate(policy, with_gap)
        return row | {"nash_gap": self._gap(policy, DURING_TRAINING, CHECK)["nash_gap"]} if with_gap else row

    def distance(self, policy: Policy) -> Distance:
        gap = self._gap(policy, DURING_TRAINING, ROUND_END)
        learning = [agent for agent in self.agents if agent not in self.frozen]
        share = sum(gap["gains"][agent] for agent in learning) / (gap["nash_gap"] or 1)
        return Distance(max(gap["tolerance_used"][agent] for agent in learning), share * gap["nash_gap_percent"])

    def final(self, record: Record, untrained: Policy) -> Final:
        final, gap = super().final(record, untrained), self._gap(record.policy, AT_THE_END, FINAL)
        final.outcome["untrained"]["nash_gap"] = self._gap(untrained, AT_THE_END, CHECK)["nash_gap"]
        return final._replace(outcome=final.outcome | gap | self._verdict(gap, record))

    def _verdict(self, gap: dict[str, Any], record: Record) -> dict[str, Any]:
        if gap["equilibrium"]:
            cause = "No better reply was found that gains more than the tolerance."
            return {"verdict": "equilibrium", "cause": cause, "advice": None}
        used = gap["tolerance_used"]
        worst = max(used, key=used.__getitem__)
        cause = f"{worst} could gain {gap['gains'][worst]:.4g}, {used[worst]:,.3g} times its tolerance."
        if worst in self.frozen:
            advice = "Its policy is frozen. To let it adapt, train this game with start_from, and do not freeze it."
        elif record.free:
            advice = "The gap had stopped falling. The game may have no pure equilibrium, or it may need `redraw`."
        else:
            advice = f"Raise learner.episodes above {record.episode}, or learner.batch_size."
        return {"verdict": "not_converged", "cause": cause, "advice": advice}


def _gains(game: OwnPayoffGame, policy: Policy, key_data: np.ndarray, batch: int) -> Gains:
    """Where something is hidden, each deviation is chosen on one sample of worlds and scored on another."""
    choosing, actions, stakes = _imagined(game, policy, key_data, batch, 0)
    scoring = _imagined(game, policy, key_data, batch, 1)[0] if game.hides_payoffs else choosing
    actions, stakes = np.asarray(actions), np.asarray(stakes)
    cases, zooms = _cases(game, actions), NOISY_ZOOMS if game.hides_payoffs else ZOOMS
    best = search.best_response(functools.partial(_expected, game, choosing), cases, zooms)
    staying, deviating = _expected(game, scoring, np.arange(stakes.size), np.stack([cases.bids, best.bids], axis=1)).T
    return Gains((deviating - staying).reshape(stakes.shape), staying.reshape(stakes.shape), stakes, actions)


@jax.jit
def _imagined(
    game: OwnPayoffGame, policy: Policy, key_data: Array, batch: Array, sample: Array
) -> tuple[Worlds, Array, Array]:
    """The worlds of each agent in a batch of states, and the actions and stakes in those states."""
    agents, count = len(game.spaces.action_mask), STATES if game.varies else 1
    worlds = max(ACTIONS_IMAGINED // (count * agents**2), 64) if game.hides_payoffs else 1
    keys = jax.random.split(key_at(key_data, batch), 3)
    states, (row, agent) = game.sample(keys[2], count), np.indices((count, agents)).reshape(2, -1)
    imagined = jax.vmap(jax.vmap(game.redraw, (None, None, 0)))(
        jax.tree.map(lambda leaf: leaf[row], states), agent, jax.random.split(keys[sample], (len(row), worlds))
    )
    act = jax.vmap(lambda state: policy(game.observe(state)).astype(float))
    played = jax.vmap(act)(imagined)
    own = played[np.arange(len(row)), 0, agent].reshape(count, agents, -1)
    return Worlds(imagined, played, jnp.asarray(agent)), own, jax.vmap(game.stakes)(states)


def _cases(game: OwnPayoffGame, actions: Float[np.ndarray, "state agent slot"]) -> search.Cases:
    """The search takes each action for its own price, and looks for a cliff beside every agent's action."""
    count, agents, slots = actions.shape
    low, high, mask = (np.tile(part, (count, 1)) for part in game.spaces[:3])
    bids = actions.reshape(-1, slots)
    grid = np.linspace(np.where(mask, low, bids), np.where(mask, high, bids), search.GRID, axis=-1)
    return search.Cases(
        bids=bids,
        grid=grid,
        mask=np.logical_or.accumulate(mask[:, ::-1], axis=1)[:, ::-1],  # the search expects the first slots in use
        cliffs=np.repeat(actions.reshape(count, -1), agents, axis=0),
        price_grid=np.linspace(grid.min(axis=(1, 2)), grid.max(axis=(1, 2)), search.GRID, axis=-1),
        price_at_zero=0 * bids,
        price_per_bid=1.0 * mask,
        exposure=0 * bids,
        cost=0 * bids,
        undercut=search.UNDERCUT,
    )


def _expected(game: OwnPayoffGame, worlds: Worlds, rows: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """Mean payoffs as [case, trial]. Trials go in chunks of one size, so that one compiled program serves all."""
    cases, flat = np.repeat(rows, trials.shape[1]), trials.reshape(-1, trials.shape[2])
    at_once = max(PAYOFFS_AT_ONCE // worlds.actions.shape[1], 32)
    chunks = np.resize(np.arange(len(cases)), (-(-len(cases) // at_once), at_once))
    values = np.concatenate([_mean_payoffs(game, worlds, cases[chunk], flat[chunk]) for chunk in chunks])
    return values[: len(cases)].reshape(trials.shape[:2])


@jax.jit
def _mean_payoffs(game: OwnPayoffGame, worlds: Worlds, cases: Array, trials: Array) -> Array:
    states, actions, agent = jax.tree.map(lambda leaf: leaf[cases], worlds)
    return jax.vmap(jax.vmap(game.deviating, (0, 0, None, None)))(states, actions, agent, trials).mean(axis=1)

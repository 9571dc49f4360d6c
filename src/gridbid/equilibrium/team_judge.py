"""Judging agents in a game that is not a market: returns, success and the game's own measures."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, PRNGKeyArray

from gridbid.games.game import Game
from gridbid.learning.loop import key_at, seeded_key
from gridbid.learning.policies.policy import Policy
from gridbid.learning.record import AT_THE_END, DURING_TRAINING, Distance, Final, Record

AT_ONCE = 250  # episodes; also the size of an evaluation during training
FRESH_EPISODES = 1000
SHOWN_EPISODES = 6


@dataclass(frozen=True)
class TeamJudge:
    game: Game
    seed: int

    @property
    def agents(self) -> tuple[str, ...]:
        return tuple(self.game.layout().agents.tolist())

    def _outcome(self, policy: Policy, stream: int, episodes: int) -> tuple[dict[str, Any], Any]:
        parts = [_play(self.game, policy, seeded_key(self.seed, stream), part) for part in range(episodes // AT_ONCE)]
        means = jax.tree.map(lambda *values: np.mean(values, axis=0), *(means for means, _ in parts))
        named = {
            key: dict(zip(self.agents, mean.tolist(), strict=True)) if mean.ndim else float(mean)
            for key, mean in means.items()
        }
        return named, parts[0][1]

    def evaluate(self, policy: Policy, with_gap: bool) -> dict[str, float]:
        row: dict[str, float] = {}
        for key, value in self._outcome(policy, DURING_TRAINING, AT_ONCE)[0].items():
            row |= {f"{key}.{agent}": own for agent, own in value.items()} if isinstance(value, dict) else {key: value}
        return row

    def evaluated(self, row: dict[str, float]) -> bool:
        return "mean_return" in row

    def shift(self, before: dict[str, float], after: dict[str, float]) -> float:
        return 0.0

    def distance(self, policy: Policy) -> Distance:
        raise NotImplementedError("Only games with a Nash gap are trained in rounds.")

    def final(self, record: Record, untrained: Policy) -> Final:
        outcome, states = self._outcome(record.policy, AT_THE_END, FRESH_EPISODES)
        outcome |= {
            "untrained": self._outcome(untrained, AT_THE_END, FRESH_EPISODES)[0],
            "non_finite": record.non_finite,
        }
        leaves = jax.tree.leaves_with_path(states)
        shown = {
            jax.tree_util.keystr(path, simple=True, separator=".") or "state": np.asarray(leaf).tolist()
            for path, leaf in leaves
        }
        return Final(outcome, {"episodes": shown}, None)


@jax.jit
def _play(game: Game, policy: Policy, key_data: Array, part: Array) -> tuple[dict[str, Array], Any]:
    """Means over episodes without exploration, and the states of the first few, as [episode, step, ...]."""

    def step(carried: tuple[Any, Array], key: PRNGKeyArray) -> tuple[Any, tuple]:
        state, alive = carried
        stepped = game.step(state, policy(game.observe(state)), key)
        at_goal = game.at_goal(stepped.state)
        at_goal = None if at_goal is None else at_goal & alive
        seen = alive, stepped.rewards * alive, at_goal, game.measures(stepped.state), stepped.state
        return (stepped.state, alive & ~jnp.asarray(stepped.terminated | stepped.truncated)), seen

    def episode(key: PRNGKeyArray) -> tuple[dict[str, Array], Any]:
        keys = jax.random.split(key, game.periods + 1)
        first = game.reset(keys[0])
        alive, rewards, at_goal, measures, states = lax.scan(step, (first, jnp.array(True)), keys[1:])[1]
        totals = {"mean_return": rewards.sum(axis=0).mean(), "returns": rewards.sum(axis=0)}
        if at_goal is not None:
            totals |= {"success_rate": at_goal.any(), "steps_at_goal": at_goal.sum()}
        totals |= {name: alive.astype(float) @ values.astype(float) / alive.sum() for name, values in measures.items()}
        return totals, jax.tree.map(
            lambda start, rest: jnp.concatenate([jnp.asarray(start)[None], rest]), first, states
        )

    totals, states = jax.vmap(episode)(jax.random.split(key_at(key_data, part), AT_ONCE))
    return jax.tree.map(lambda leaf: leaf.astype(float).mean(axis=0), totals), jax.tree.map(
        lambda leaf: leaf[:SHOWN_EPISODES], states
    )

"""Hindsight goals (Andrychowicz et al., 2017): replay a step as if the goal had been what the team later achieved."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from gridbid.games.game import GoalGame
from gridbid.learning.actor_critic.replay import Replay, Transition


def relabelled(
    game: GoalGame,
    replay: Replay,
    rows: Int[Array, "sample"],
    like: Any,
    share: Array,
    chance: Float[Array, "sample draw"],
) -> Transition:
    """The rows hold states, for one team of all, and whole episodes. `chance` has 2 draws, and 1 for each agent."""
    left = game.periods - rows % game.periods
    stored = replay.read(rows, 0, like)
    later = replay.read(rows + (chance[:, 0] * left).astype(int), 0, like).next_observation

    def one(step: Transition, later: Any, chance: Array) -> Transition:
        def moved(state: Any) -> Any:
            pairs = game.relabel(state, later, chance[2:]), state
            return jax.tree.map(lambda new, old: jnp.where(chance[1] < share, new, old), *pairs)

        before, after = moved(step.observation), moved(step.next_observation)
        # Whatever else the step earned or cost stays as it was.
        reward = step.reward + (game.rewards(after) - game.rewards(step.next_observation))
        return step._replace(observation=game.observe(before), reward=reward, next_observation=game.observe(after))

    return jax.vmap(one)(stored, later, chance)

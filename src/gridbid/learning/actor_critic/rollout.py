"""Playing one episode with exploration."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from gridbid.games.chance import normal
from gridbid.games.game import Game
from gridbid.learning import schedules
from gridbid.learning.actor_critic.replay import Transition
from gridbid.learning.policies.policy import NeuralPolicy


class Exploration(eqx.Module):
    """The standard deviation of Gaussian noise on [-1, 1]."""

    first: Float[Array, ""]
    last: Float[Array, ""]
    hold: Float[Array, ""]
    decay: Float[Array, ""]
    geometric: bool = eqx.field(static=True)

    def __call__(self, progress: Float[Array, ""]) -> Float[Array, ""]:
        shape = schedules.geometric if self.geometric else schedules.linear
        return shape(self.first, self.last, schedules.ramp(progress, self.hold, self.decay))


class Episode(NamedTuple):
    steps: Transition  # [period, agent, ...]
    states: Any  # before and after each step; XLA drops them unless hindsight stores them
    next_states: Any


def play_episode(
    game: Game, policy: NeuralPolicy, world: Any, spread: Array, keys: PRNGKeyArray
) -> tuple[Any, Episode]:
    """Needs `game.periods + 2` keys. A game that ends early starts again, so that every episode has the same length."""
    mask = game.spaces.action_mask

    def period(carried: tuple[Any, Array], given: tuple[Array, PRNGKeyArray]) -> tuple[Any, Episode]:
        (world, observation), (noise, key) = carried, given
        action = jnp.clip(jnp.tanh(policy.output(observation)) + noise, -1, 1) * mask
        step = game.step(world, policy.scale.from_unit(action), key)
        following = step.state, game.observe(step.state)
        played = Transition(observation, action, step.rewards, 1 - jnp.float32(step.terminated), following[1])
        if game.ends_early:
            following = lax.cond(
                step.terminated | step.truncated,
                lambda: start(step.state, jax.random.fold_in(key, 1)),
                lambda: following,
            )
        return following, Episode(played, world, step.state)

    def start(world: Any, key: PRNGKeyArray) -> tuple[Any, Array]:
        world = game.restart(world, key)
        return world, game.observe(world)

    noise = spread * normal(keys[0], (game.periods, *mask.shape))
    (world, _), episode = lax.scan(period, start(world, keys[1]), (noise, keys[2:]))
    return world, episode

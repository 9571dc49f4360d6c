"""The one actor-critic update, for a team whose critics see all its members.

DDPG (Lillicrap et al., 2016) is a team of one. MADDPG (Lowe et al., 2017) is a team of all. TD3's changes
(Fujimoto et al., 2018) are a second critic, a policy delay and target noise.
"""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import lax
from jaxtyping import Array, Bool, Float

from gridbid.learning.actor_critic.replay import Transition
from gridbid.learning.policies.affine import apart
from gridbid.learning.policies.networks import Network, forward

ADAM = optax.scale_by_adam()


class Trained(NamedTuple):
    """Weights, the slow copy that targets come from, and Adam's state."""

    weights: Any
    slow: Any  # None without a discount, when no target needs it
    adam: Any

    @classmethod
    def new(cls, weights: Any, copies: tuple[int, ...], *, with_slow: bool) -> "Trained":
        zeros = jax.tree.map(np.zeros_like, weights)
        adam = optax.ScaleByAdamState(np.zeros(copies, np.int32), zeros, zeros)
        return jax.tree.map(
            lambda leaf: jax.device_put(leaf.copy()), cls(weights, weights if with_slow else None, adam)
        )


class Team(NamedTuple):
    actors: Trained
    critics: Trained  # a tuple of one, or of twins


class Batch(NamedTuple):
    steps: Transition
    weights: Float[Array, "batch"] | None = None  # of importance
    target_noise: Float[Array, "batch member slot"] | None = None


class Learned(NamedTuple):
    q: Float[Array, "critic"]
    loss: Float[Array, "critic"]
    errors: Float[Array, "batch"]  # absolute, and averaged over the members' critics


class Update(eqx.Module):
    discount: Float[Array, ""]
    actor_rate: Float[Array, ""]
    critic_rate: Float[Array, ""]
    soft_update: Float[Array, ""]
    gradient_clip: Float[Array, ""] | None = None
    saturation_penalty: Float[Array, ""] | None = None
    policy_delay: int = eqx.field(static=True, default=1)
    critic_each: bool = eqx.field(static=True, default=False)  # whether critics are stacked, one for each member

    def __call__(
        self,
        team: Team,
        batch: Batch,
        mask: Bool[Array, "member slot"],
        rate: Any = 1,
        returns: tuple | None = None,
        learns: Bool[Array, "member"] | None = None,
    ) -> tuple[Team, Learned]:
        """`rate` scales both step sizes; `returns` are the least and most that a value can be."""
        target = self.target(team, batch, mask)
        target = target if returns is None else jnp.clip(target, *returns)
        slopes, learned = jax.grad(self.critic_loss, has_aux=True)(team.critics.weights, batch, target)
        team = Team(team.actors, self.descend(team.critics, slopes, rate * self.critic_rate))

        def improve_actors(team: Team) -> Team:
            slopes = jax.grad(self.actor_loss)(team.actors.weights, team.critics.weights[0], batch.steps, mask, learns)
            return Team(
                self.follow(self.descend(team.actors, slopes, rate * self.actor_rate)), self.follow(team.critics)
            )

        if self.policy_delay == 1:
            return improve_actors(team), learned
        due = team.critics.adam.count % self.policy_delay == 0
        return lax.cond(due, improve_actors, lambda team: team, team), learned

    def values(self, critic: Any, observation: Array, action: Array) -> Float[Array, "batch critic"]:
        if self.critic_each:
            return jax.vmap(lambda own: own(observation, action), out_axes=1)(critic)
        return critic(observation, action)[:, None]

    def target(self, team: Team, batch: Batch, mask: Array) -> Float[Array, "batch critic"]:
        steps = batch.steps
        reward = steps.reward if self.critic_each else steps.reward[:, :1]
        if team.actors.slow is None:
            return reward
        action = jnp.tanh(forward(team.actors.slow, steps.next_observation))
        if batch.target_noise is not None:
            action = jnp.clip(action + batch.target_noise, -1, 1)
        following = jnp.stack(
            [self.values(critic, steps.next_observation, action * mask) for critic in team.critics.slow]
        )
        return reward + self.discount * steps.continues[:, None] * following.min(axis=0)

    def critic_loss(self, critics: tuple, batch: Batch, target: Float[Array, "batch critic"]) -> tuple[Array, Learned]:
        values = jnp.stack([self.values(critic, batch.steps.observation, batch.steps.action) for critic in critics])
        squares = jnp.square(values - target)
        losses = (squares if batch.weights is None else squares * batch.weights[:, None]).mean(axis=1)
        return losses.sum(), Learned(values[0].mean(axis=0), losses[0], jnp.abs(values[0] - target).mean(axis=1))

    def actor_loss(
        self, actors: Network, critic: Any, steps: Transition, mask: Array, learns: Array | None = None
    ) -> Float[Array, ""]:
        output = forward(actors, steps.observation)
        if learns is not None:
            output = jnp.where(learns[:, None], output, lax.stop_gradient(output))
        action = jnp.tanh(output) * mask

        def own_value(own: Any, member: Array) -> Array:
            """The others act as they did."""
            return own(steps.observation, jnp.where(member[:, None], action, steps.action)).mean()

        if self.critic_each:
            value = jax.vmap(own_value)(critic, np.eye(len(mask), dtype=bool)).sum()
        else:
            value = critic(steps.observation, action).mean()
        return (
            -value if self.saturation_penalty is None else self.saturation_penalty * jnp.square(output).mean() - value
        )

    def descend(self, trained: Trained, slopes: Any, rate: Float[Array, ""]) -> Trained:
        if self.gradient_clip is not None:
            slopes = optax.tree.scale(jnp.minimum(1, self.gradient_clip / _norm(slopes)), slopes)
        steps, adam = ADAM.update(slopes, trained.adam)
        return Trained(optax.tree.add_scale(trained.weights, -rate, steps), trained.slow, adam)

    def follow(self, trained: Trained) -> Trained:
        if trained.slow is None:
            return trained
        return trained._replace(slow=optax.incremental_update(trained.weights, trained.slow, self.soft_update))


def _norm(slopes: Any) -> Float[Array, ""]:
    """Columns first: XLA vectorises that sum, and not one over a whole matrix."""
    columns = (jnp.square(leaf).reshape(-1, leaf.shape[-1]).sum(axis=0) for leaf in jax.tree.leaves(slopes))
    return jnp.sqrt(sum(apart(sums).sum() for sums in columns))

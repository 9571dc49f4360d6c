"""One actor-critic update: DDPG (Lillicrap et al., 2016), with TD3's changes (Fujimoto et al., 2018) as settings."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import lax
from jaxtyping import Array, Bool, Float

from gridbid.learning.networks import Critic, Network, forward, value
from gridbid.learning.replay import Transition

ADAM = optax.scale_by_adam()


class Trained(NamedTuple):
    """Weights, the slow copy that targets come from, and Adam's state."""

    weights: Any
    slow: Any  # None without a discount, when no target needs it
    adam: Any


class Agent(NamedTuple):
    actor: Trained
    critics: Trained  # a tuple of networks


class Update(eqx.Module):
    discount: Float[Array, ""]
    actor_rate: Float[Array, ""]
    critic_rate: Float[Array, ""]
    soft_update: Float[Array, ""]
    gradient_clip: Float[Array, ""] | None
    saturation_penalty: Float[Array, ""] | None
    policy_delay: int = eqx.field(static=True)

    def __call__(
        self,
        agent: Agent,
        batch: Transition,
        mask: Bool[Array, "slot"],
        rate: Float[Array, ""],
        target_noise: Float[Array, "batch slot"] | None = None,
    ) -> tuple[Agent, tuple[Array, Array]]:
        """Also returns the batch's mean Q and critic loss. `rate` scales both step sizes."""
        target = batch.reward
        if agent.actor.slow is not None:
            target += self.discount * batch.continues * next_value(agent, batch, mask, target_noise)
        (loss, q), slopes = jax.value_and_grad(critic_loss, has_aux=True)(agent.critics.weights, batch, target)
        critics = self.descend(agent.critics, slopes, rate * self.critic_rate)

        def improve_actor(agent: Agent) -> Agent:
            slopes = jax.grad(self.actor_loss)(agent.actor.weights, agent.critics.weights[0], batch, mask)
            return Agent(
                self.follow(self.descend(agent.actor, slopes, rate * self.actor_rate)), self.follow(agent.critics)
            )

        agent = Agent(agent.actor, critics)
        if self.policy_delay == 1:
            return improve_actor(agent), (q, loss)
        due = critics.adam.count % self.policy_delay == 0
        return lax.cond(due, improve_actor, lambda agent: agent, agent), (q, loss)

    def actor_loss(self, actor: Network, critic: Critic, batch: Transition, mask: Array) -> Float[Array, ""]:
        output = forward(actor, batch.observation)
        loss = -value(critic, batch.observation, jnp.tanh(output) * mask).mean()
        return loss if self.saturation_penalty is None else loss + self.saturation_penalty * jnp.square(output).mean()

    def descend(self, trained: Trained, slopes: Any, rate: Float[Array, ""]) -> Trained:
        if self.gradient_clip is not None:
            shrink = jnp.minimum(1, self.gradient_clip / optax.tree.norm(slopes))
            slopes = optax.tree.scale(shrink, slopes)
        steps, adam = ADAM.update(slopes, trained.adam)
        return Trained(optax.tree.add_scale(trained.weights, -rate, steps), trained.slow, adam)

    def follow(self, trained: Trained) -> Trained:
        if trained.slow is None:
            return trained
        return trained._replace(slow=optax.incremental_update(trained.weights, trained.slow, self.soft_update))


def next_value(agent: Agent, batch: Transition, mask: Array, noise: Array | None) -> Float[Array, "batch"]:
    action = jnp.tanh(forward(agent.actor.slow, batch.next_observation))
    if noise is not None:
        action = jnp.clip(action + noise, -1, 1)
    return jnp.stack([value(critic, batch.next_observation, action * mask) for critic in agent.critics.slow]).min(
        axis=0
    )


def critic_loss(critics: tuple[Critic, ...], batch: Transition, target: Float[Array, "batch"]) -> tuple[Array, Array]:
    values = [value(critic, batch.observation, batch.action) for critic in critics]
    return sum(jnp.square(q - target).mean() for q in values), values[0].mean()  # type: ignore[return-value]


def untrained(weights: Any, copies: int, *, with_slow: bool) -> Trained:
    """For `copies` stacked networks."""
    zeros = jax.tree.map(np.zeros_like, weights)
    adam = optax.ScaleByAdamState(np.zeros(copies, np.int32), zeros, zeros)
    return jax.tree.map(
        lambda leaf: jax.device_put(leaf.copy()), Trained(weights, weights if with_slow else None, adam)
    )

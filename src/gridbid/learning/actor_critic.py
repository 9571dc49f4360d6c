"""Independent actor-critic learners: play an episode with noise, store it, then update every agent."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from gridbid.games.chance import normal
from gridbid.games.game import Game
from gridbid.learning import schedules
from gridbid.learning.loop import Learner, Log
from gridbid.learning.moments import Moments
from gridbid.learning.networks import new_critic, new_network
from gridbid.learning.policy import NeuralPolicy, Scaling, in_own_units
from gridbid.learning.replay import Replay, Transition
from gridbid.learning.update import Agent, Update, untrained

# A feature that has hardly varied yet is not blown up past this many times its usual scale.
MOST_MAGNIFICATION = 20
# TD3 cuts its target noise at this many standard deviations.
TARGET_NOISE_CUT = 2.5


class State(NamedTuple):
    world: Any
    agents: Agent  # stacked
    replay: Replay
    observations: Moments
    rewards: Moments  # until learning starts
    scaling: Scaling


class Exploration(eqx.Module):
    """Gaussian noise on [-1, 1]."""

    first: Float[Array, ""]
    last: Float[Array, ""]
    hold: Float[Array, ""]
    decay: Float[Array, ""]
    geometric: bool = eqx.field(static=True)

    def __call__(self, progress: Float[Array, ""]) -> Float[Array, ""]:
        shape = schedules.geometric if self.geometric else schedules.linear
        return shape(self.first, self.last, schedules.ramp(progress, self.hold, self.decay))


class ActorCritic(Learner):
    update: Update
    exploration: Exploration
    episodes: Int[Array, ""]
    first_update: Int[Array, ""]  # episode numbers
    last_update: Int[Array, ""]
    final_rate: Float[Array, ""]
    reward_scale: Float[Array, ""] | None
    standardise_every: Int[Array, ""] | None
    target_noise: Float[Array, ""] | None
    forget_on_shift: float | None = eqx.field(static=True)
    hidden: tuple[int, ...] = eqx.field(static=True)
    critics: int = eqx.field(static=True)
    bootstraps: bool = eqx.field(static=True)
    capacity: int = eqx.field(static=True)
    batch_size: int = eqx.field(static=True)
    updates_per_episode: int = eqx.field(static=True)

    def start(self, game: Game, rng: np.random.Generator) -> State:
        (agents, slots), features = game.spaces.action_mask.shape, game.spaces.observation_low.shape[1]
        actors = new_network(rng, (agents,), (features, *self.hidden, slots))
        critics = tuple(new_critic(rng, (agents,), features, slots, self.hidden) for _ in range(self.critics))
        return State(
            world=jax.jit(type(game).reset)(game, jax.random.key(rng.integers(2**31))),
            agents=Agent(*(untrained(weights, agents, with_slow=self.bootstraps) for weights in (actors, critics))),
            replay=Replay.empty(self.capacity, agents, features, slots),
            observations=Moments.empty((agents, features)),
            rewards=Moments.empty((agents,)),
            scaling=Scaling.onto_unit_range(game.spaces),
        )

    def policy(self, game: Game, state: State) -> NeuralPolicy:
        low, high = game.spaces.action_low, game.spaces.action_high
        return NeuralPolicy(state.agents.actor.weights, state.scaling, low, high, steps=0, tanh=True)

    def episode(self, game: Game, state: State, number: Int[Array, ""], key: PRNGKeyArray) -> tuple[State, Log]:
        keys = jax.random.split(key, game.periods + 4)
        progress = (number / self.episodes).astype(jnp.float32)
        world, played = self.play(game, state, self.exploration(progress), keys[2:])
        state = self.remember(game, state._replace(world=world), played, number)
        log = Log.of(played.reward, jnp.isnan(played.reward).any() & jnp.isfinite(played.action).all())

        # A loop of no turns skips the updates without the copies that a `cond` makes.
        learning = (number >= self.first_update) & (number < self.last_update)
        learners = jnp.where(learning, len(game.spaces.action_mask), 0)
        agents, q, loss = self.learn(game, state, learners, schedules.cosine(self.final_rate, progress), keys[:2])
        log = log._replace(q=q, critic_loss=loss, updates=jnp.where(learning, self.updates_per_episode, log.updates))
        return state._replace(agents=agents), log

    def play(self, game: Game, state: State, spread: Array, keys: PRNGKeyArray) -> tuple[Any, Transition]:
        policy, mask = self.policy(game, state), game.spaces.action_mask
        noise = spread * normal(keys[0], (game.periods, *mask.shape))

        def period(carried: tuple[Any, Array], given: tuple[Array, PRNGKeyArray]) -> tuple[Any, Transition]:
            (world, observation), (noise, key) = carried, given
            action = jnp.clip(jnp.tanh(policy.output(observation)) + noise, -1, 1) * mask
            step = game.step(world, in_own_units(action, policy.low, policy.high), key)
            following = game.observe(step.state)
            continues = jnp.broadcast_to(~step.terminated, step.rewards.shape)
            return (step.state, following), Transition(observation, action, step.rewards, continues, following)

        world = game.restart(state.world, keys[1])
        (world, _), played = lax.scan(period, (world, game.observe(world)), (noise, keys[2:]))
        return world, played

    def remember(self, game: Game, state: State, played: Transition, number: Array) -> State:
        state = state._replace(replay=state.replay.add(played))
        if self.reward_scale is None:
            rewards = _choose(number <= self.first_update, state.rewards.add(played.reward), state.rewards)
            state = state._replace(rewards=rewards)
        if self.standardise_every is None:
            return state
        seen = state.observations.add(played.observation)
        due = seen.samples // self.standardise_every > state.observations.samples // self.standardise_every
        span = game.spaces.observation_high - game.spaces.observation_low
        least = jnp.where(span > 0, span / MOST_MAGNIFICATION, state.scaling.width)
        fresh = Scaling(seen.mean, jnp.maximum(jnp.sqrt(seen.variance), least))
        return state._replace(observations=seen, scaling=_choose(due, fresh, state.scaling))

    def reward_scales(self, rewards: Moments) -> Float[Array, "agent"]:
        if self.reward_scale is not None:
            return jnp.full(rewards.mean.shape, self.reward_scale)
        # An agent that has earned nothing yet borrows its scale from the others.
        spread = jnp.maximum(jnp.sqrt(rewards.variance), jnp.abs(rewards.mean) / 20)
        return jnp.where(spread.max() > 0, jnp.maximum(spread, spread.max() / 100), 1).astype(jnp.float32)

    def learn(
        self, game: Game, state: State, learners: Array, rate: Array, keys: PRNGKeyArray
    ) -> tuple[Agent, Array, Array]:
        """One agent's burst of updates after another, which keeps its weights in the processor's cache."""
        masks, features = game.spaces.action_mask, game.spaces.observation_low.shape[1]
        shape = len(masks), self.updates_per_episode, self.batch_size
        rows, scales, noise = state.replay.draw(keys[0], shape), self.reward_scales(state.rewards), None
        if self.target_noise is not None:
            noise = normal(keys[1], (*shape, masks.shape[1]))
            noise = self.target_noise * jnp.clip(noise, -TARGET_NOISE_CUT, TARGET_NOISE_CUT)

        def burst(index: Array, carried: tuple[Agent, Array, Array]) -> tuple[Agent, Array, Array]:
            agents, q, loss = carried
            agent, scaling, own_noise = jax.tree.map(lambda leaf: leaf[index], (agents, state.scaling, noise))
            stored = state.replay.read(rows[index], index, features)
            batches = stored._replace(
                observation=scaling(stored.observation),
                reward=stored.reward / scales[index],
                next_observation=scaling(stored.next_observation),
            )
            agent, (own_q, own_loss) = lax.scan(
                lambda agent, given: self.update(agent, given[0], masks[index], rate, given[1]),
                agent,
                (batches, own_noise),
            )
            agents = jax.tree.map(lambda stacked, leaf: stacked.at[index].set(leaf), agents, agent)
            return agents, q.at[index].set(own_q.sum()), loss.at[index].set(own_loss.sum())

        return lax.fori_loop(0, learners, burst, (state.agents, jnp.zeros(len(masks)), jnp.zeros(len(masks))))

    def critic_count(self, game: Game) -> int:
        return self.critics * len(game.spaces.action_mask)

    def after_evaluation(self, state: State, shift: float) -> State:
        if self.forget_on_shift is None or shift < self.forget_on_shift:
            return state
        return state._replace(replay=state.replay.newest_half())


def _choose(condition: Array, if_true: Any, if_false: Any) -> Any:
    return jax.tree.map(lambda one, other: jnp.where(condition, one, other), if_true, if_false)

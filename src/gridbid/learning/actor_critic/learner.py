"""Actor-critic learners: play an episode with noise, store it, then update every team."""

import dataclasses
from typing import Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from gridbid.games.chance import normal, uniform
from gridbid.games.game import Game
from gridbid.learning import schedules
from gridbid.learning.actor_critic.hindsight import relabelled
from gridbid.learning.actor_critic.normaliser import Normaliser
from gridbid.learning.actor_critic.priorities import importance_weights
from gridbid.learning.actor_critic.replay import Replay, Transition
from gridbid.learning.actor_critic.rollout import Episode, Exploration, play_episode
from gridbid.learning.actor_critic.teams import Teams
from gridbid.learning.actor_critic.update import Batch, Team, Trained, Update
from gridbid.learning.loop import Learner, Log, first_state
from gridbid.learning.policies.action_scale import ActionScale
from gridbid.learning.policies.policy import NeuralPolicy

TARGET_NOISE_CUT = 2.5  # standard deviations
LEAST_ERROR = 1e-3  # added to each TD error, so that no step is never sampled


class State(NamedTuple):
    world: Any
    teams: Team  # stacked
    replay: Replay
    normaliser: Normaliser
    scale: ActionScale


class ActorCritic(Learner):
    """A setting that is None is left out of the compiled program."""

    update: Update
    exploration: Exploration
    episodes: Int[Array, ""]
    first_update: Int[Array, ""]  # episode numbers
    last_update: Int[Array, ""]
    final_rate: Float[Array, ""]
    reward_scale: Float[Array, ""] | None
    standardise_every: Int[Array, ""] | None
    target_noise: Float[Array, ""] | None
    priority_exponents: Float[Array, "2"] | None  # of priority, and at first of importance
    hindsight: Float[Array, ""] | None
    teams: Teams = eqx.field(static=True)
    forget_on_shift: float | None = eqx.field(static=True)
    bootstraps: bool = eqx.field(static=True)
    capacity: int = eqx.field(static=True)
    batch_size: int = eqx.field(static=True)
    updates_per_episode: int = eqx.field(static=True)
    learns: Bool[Array, "agent"] | None = None

    def start(self, game: Game, rng: np.random.Generator) -> State:
        world = first_state(game, rng)
        replay = Replay.empty(
            self.capacity, self.teams.count, self.row(game, world), self.priority_exponents is not None
        )
        teams = self.teams.new(rng, game.spaces, with_slow=self.bootstraps)
        return State(world, teams, replay, Normaliser.new(game.spaces), ActionScale.explored(game).copy())

    def taking_over(self, state: State, policy: NeuralPolicy, learns: np.ndarray) -> tuple[Self, State]:
        """The critics start anew. The observations keep their scaling, on which the actors depend."""
        stacked = jax.tree.map(lambda own, new: np.reshape(new, own.shape), state.teams.actors.weights, policy.actors)
        actors = Trained.new(stacked, (self.teams.count,), with_slow=self.bootstraps)
        normaliser = state.normaliser._replace(scaling=policy.scaling)
        scale = state.scale.keeping(policy.scale, ~learns)
        state = state._replace(teams=state.teams._replace(actors=actors), normaliser=normaliser, scale=scale)
        return dataclasses.replace(self, learns=learns, standardise_every=None), state

    def row(self, game: Game, world: Any) -> Transition:
        """The shapes of one team's one stored step."""
        members, spaces = self.teams.members, game.spaces
        seen = np.zeros((members, spaces.observation_low.shape[1])) if self.hindsight is None else world
        return Transition(seen, np.zeros((members, spaces.action_mask.shape[1])), np.zeros(members), np.zeros(()), seen)

    def policy(self, game: Game, state: State) -> NeuralPolicy:
        return NeuralPolicy(
            self.teams.actors_by_agent(state.teams), state.normaliser.scaling, state.scale, steps=0, tanh=True
        )

    def episode(self, game: Game, state: State, number: Int[Array, ""], key: PRNGKeyArray) -> tuple[State, Log]:
        keys = jax.random.split(key, game.periods + 4)
        progress = (number / self.episodes).astype(jnp.float32)
        spread = (
            self.exploration(progress) if self.learns is None else self.exploration(progress) * self.learns[:, None]
        )
        world, played = play_episode(game, self.policy(game, state), state.world, spread, keys[2:])
        state = self.remember(game, state._replace(world=world), played, number)
        steps = played.steps
        log = Log.of(steps.reward, jnp.isnan(steps.reward).any() & jnp.isfinite(steps.action).all())
        learning = (number >= self.first_update) & (number < self.last_update)
        log = log._replace(updates=jnp.where(learning, self.updates_per_episode, log.updates))

        shape = self.teams.count, self.updates_per_episode, self.batch_size
        chance = uniform(keys[0], (*shape, 1 if self.hindsight is None else 3 + self.teams.agents))
        noise = None
        if self.target_noise is not None:
            noise = normal(keys[1], (*shape, self.teams.members, game.spaces.action_mask.shape[1]))
            noise = self.target_noise * jnp.clip(noise, -TARGET_NOISE_CUT, TARGET_NOISE_CUT)

        def burst(team: Array, carried: tuple[State, Log]) -> tuple[State, Log]:
            return self.learn(game, *carried, team, progress, chance[team], None if noise is None else noise[team])

        # One team's burst after another keeps its weights in the processor's cache.
        # A loop of no turns skips the updates without the copies that a `cond` makes.
        return lax.fori_loop(0, jnp.where(learning, self.teams.count, 0), burst, (state, log))

    def remember(self, game: Game, state: State, played: Episode, number: Array) -> State:
        steps, normaliser = played.steps, state.normaliser
        if self.reward_scale is None:
            normaliser = normaliser.with_rewards(steps.reward, number <= self.first_update)
        if self.standardise_every is not None:
            normaliser = normaliser.with_observations(steps.observation, game.spaces, self.standardise_every)
        continues = jnp.repeat(steps.continues[:, None], self.teams.count, axis=1)
        rows = self.teams.split(steps._replace(continues=None), axis=1)._replace(continues=continues)
        if self.hindsight is not None:
            before, after = jax.tree.map(lambda leaf: leaf[:, None], (played.states, played.next_states))
            rows = rows._replace(observation=before, next_observation=after)
        return state._replace(replay=state.replay.add(rows), normaliser=normaliser)

    def learn(
        self, game: Any, state: State, log: Log, team: Array, progress: Array, chance: Array, noise: Array | None
    ) -> tuple[State, Log]:
        """One team's updates for this episode."""
        scales = (
            state.normaliser.reward_scales
            if self.reward_scale is None
            else jnp.full(self.teams.agents, self.reward_scale)
        )
        by_agent = state.normaliser.scaling, scales, game.spaces.action_mask, self.learns
        own, (scaling, scale, mask, learns) = jax.tree.map(
            lambda leaf: leaf[team], (state.teams, self.teams.split(by_agent))
        )
        replay, like = state.replay, self.row(game, state.world)
        rows, priorities = replay.draw(chance[..., 0], team)
        if self.hindsight is None:
            steps = replay.read(rows, team, like)
        else:
            flat = relabelled(game, replay, rows.ravel(), like, self.hindsight, chance.reshape(rows.size, -1)[:, 1:])
            steps = jax.tree.map(lambda leaf: leaf.reshape(*rows.shape, *leaf.shape[1:]), flat)
        steps = steps._replace(
            observation=scaling(steps.observation),
            reward=steps.reward.astype(jnp.float32) / scale,
            next_observation=scaling(steps.next_observation),
        )
        weights, returns, rate = None, None, schedules.cosine(self.final_rate, progress)
        if priorities is not None and self.priority_exponents is not None:
            weights = importance_weights(priorities, schedules.linear(self.priority_exponents[1], 1, progress))
        if (bounds := game.reward_bounds()) is not None:
            returns = tuple(
                end / scale[: None if self.update.critic_each else 1] / (1 - self.update.discount)
                for end in (min(bounds[0], 0), max(bounds[1], 0))
            )

        own, learned = lax.scan(
            lambda own, batch: self.update(own, batch, mask, rate, returns, learns), own, Batch(steps, weights, noise)
        )
        if replay.priorities is not None and self.priority_exponents is not None:
            fresh = (learned.errors.ravel() + LEAST_ERROR) ** self.priority_exponents[0]
            replay = replay._replace(priorities=replay.priorities.set(rows.ravel(), fresh, (team,)))
        teams = jax.tree.map(lambda stacked, leaf: stacked.at[team].set(leaf), state.teams, own)
        q, loss = (
            self.teams.split(total).at[team].set(part.sum(axis=0)).ravel()
            for total, part in ((log.q, learned.q), (log.critic_loss, learned.loss))
        )
        return state._replace(teams=teams, replay=replay), log._replace(q=q, critic_loss=loss)

    def critic_count(self, game: Game) -> int:
        return self.teams.critic_count

    def parameters(self, state: State) -> int:
        return sum(leaf.size for trained in state.teams for leaf in jax.tree.leaves(trained.weights))

    def after_evaluation(self, state: State, shift: float) -> State:
        if self.forget_on_shift is None or shift < self.forget_on_shift:
            return state
        return state._replace(replay=state.replay.newest_half())

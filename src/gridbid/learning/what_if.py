"""What-if learning: move each actor toward the actions that would have earned more against the others' actions."""

import dataclasses
import os
from typing import Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from gridbid.games.chance import uniform
from gridbid.games.game import Game, WhatIfGame
from gridbid.learning import schedules
from gridbid.learning.loop import Learner, Log
from gridbid.learning.networks import Network, new_network
from gridbid.learning.policy import NeuralPolicy, Scaling, in_own_units, soft_steps

X = lambda k, d: type(d)(os.environ.get(k, d))
STEPS = X("STEPS", 16)
PAIRS = X("PAIRS", 4)
LEAPS = X("LEAPS", 4)
ADAM = optax.scale_by_adam(b1=X("B1", 0.9), b2=X("B2", 0.999))


class State(NamedTuple):
    actors: Network
    adam: Any
    scaling: Scaling


class WhatIf(Learner):
    first_episode: Int[Array, ""]
    episodes: Int[Array, ""]
    most_episodes: Int[Array, ""]
    rate: Float[Array, ""]
    first_spread: Float[Array, ""]
    last_spread: Float[Array, ""]
    hidden: tuple[int, ...] = eqx.field(static=True)
    batch_size: int = eqx.field(static=True)

    def start(self, game: Game, rng: np.random.Generator) -> State:
        (agents, slots), features = game.spaces.action_mask.shape, game.spaces.observation_low.shape[1]
        actors = new_network(rng, (agents,), (features * STEPS, *self.hidden, slots))
        adam = optax.ScaleByAdamState(np.int32(0), *(jax.tree.map(np.zeros_like, actors) for _ in range(2)))
        return jax.device_put(State(actors, adam, Scaling.onto_unit_range(game.spaces)))

    def policy(self, game: Game, state: State) -> NeuralPolicy:
        return NeuralPolicy(state.actors, state.scaling, game.spaces.action_low, game.spaces.action_high, STEPS, False)

    @property
    def has_rounds(self) -> bool:
        return True

    def next_round(self) -> Self | None:
        done, length = int(self.episodes), int(self.episodes - self.first_episode)
        if done + length > self.most_episodes:
            return None
        return dataclasses.replace(
            self,
            first_episode=np.int64(done),
            episodes=np.int64(min(done + 2 * length, int(self.most_episodes))),
            rate=np.float32(self.rate * X("RR", 0.7)),
            first_spread=np.float32(self.first_spread * X("RS", 0.3)),
            last_spread=np.float32(self.last_spread * X("RL", 0.5)),
        )

    def episode(self, game: Any, state: State, number: Int[Array, ""], key: PRNGKeyArray) -> tuple[State, Log]:
        sample_key, trial_key = jax.random.split(key)
        progress = ((number - self.first_episode) / (self.episodes - self.first_episode)).astype(jnp.float32)
        spread = schedules.geometric(self.first_spread, self.last_spread, progress)
        states = game.sample(sample_key, self.batch_size)
        observations = jax.vmap(game.observe)(states)
        if not game.varies:
            observations = observations[:1]
        output, backward = jax.vjp(
            lambda a: self.policy(game, state._replace(actors=a)).output(observations), state.actors
        )
        direction, rewards = self.direction(game, states, output, spread, trial_key)
        if not game.varies:
            direction = direction.mean(axis=0, keepdims=True)
        (slopes,) = backward(direction / len(direction))
        steps, adam = ADAM.update(slopes, state.adam)
        warm = jnp.minimum(1, progress * X("WARM", 50.0) + 0.01)
        actors = optax.tree.add_scale(state.actors, self.rate * warm * schedules.cosine(0.0, progress), steps)
        failed = jnp.isnan(direction).any() & jnp.isfinite(output).all()
        return State(actors, adam, state.scaling), Log.of(rewards, failed)

    def direction(self, game: Any, states: Any, output: Array, spread: Array, key: PRNGKeyArray) -> tuple[Array, Array]:
        spaces = game.spaces
        agents, slots = spaces.action_mask.shape
        leaps = 0 if game.hides_payoffs and not X("HL", 0) else LEAPS
        dice = (2 * uniform(key, (self.batch_size, agents, 1 + PAIRS + leaps, slots)) - 1).astype(jnp.float32)
        normal = np.float32(2**0.5) * jax.lax.erf_inv(dice[:, :, : 1 + PAIRS] * (1 - 1e-6))
        action = jnp.clip(output, -1, 1)
        played = jnp.clip(action + spread * X("JIT", 0.5) * normal[:, :, 0], -1, 1)
        nudges = normal[:, :, 1:]
        centre = jnp.broadcast_to(action, played.shape)[:, :, None]
        far = dice[:, :, 1 + PAIRS :]
        if slots > 1 and leaps:
            kind = (np.arange(leaps) % 4)[:, None]
            one = jnp.abs(normal[:, :, 1:2]) >= jnp.where(
                spaces.action_mask[:, None], jnp.abs(normal[:, :, 1:2]), 0
            ).max(-1, keepdims=True)
            far = jnp.where(
                kind == 0,
                far[..., :1],
                jnp.where(kind == 1, jnp.maximum(centre, far[..., :1]), jnp.where(one, far, centre)),
            )
        far = jnp.clip(far * 1.1, -1, 1) if slots == 1 else far
        trials = jnp.clip(jnp.concatenate([centre + spread * nudges, centre - spread * nudges, far], axis=2), -1, 1)
        low, high = spaces.action_low, spaces.action_high
        everyone = jnp.broadcast_to(jnp.arange(agents), played.shape[:2])
        payoffs = game.what_if(
            states, in_own_units(played, low, high), everyone, in_own_units(trials, low[:, None], high[:, None])
        )
        near = payoffs[..., : 2 * PAIRS]
        mean = near.mean(axis=-1, keepdims=True)
        size = jnp.abs(payoffs).mean(axis=(0, 2), keepdims=True)
        size = jnp.maximum(size, size.mean() * 0.01) + 1e-100
        advantage = ((payoffs - mean) / size).astype(jnp.float32)
        up, down, gain = (
            advantage[..., :PAIRS],
            advantage[..., PAIRS : 2 * PAIRS],
            jnp.maximum(advantage[..., 2 * PAIRS :], 0),
        )
        variance = jnp.square(advantage[..., : 2 * PAIRS]).mean(axis=-1, keepdims=True)
        batch_var = variance.mean(axis=0)
        own = 0.0 if game.hides_payoffs else X("OWN", 1.0)
        floor = X("FLOOR", 0.01) * spread
        scale = jnp.sqrt(own * variance + (1 - own) * batch_var) + floor
        climb = ((up - down)[..., None] * nudges).mean(axis=2) / 2 / scale
        direction = climb
        if leaps:
            weight = gain / (gain + X("GS", 0.05) + X("GV", 1.0) * jnp.sqrt(variance))
            toward = far - centre
            toward = toward / (jnp.abs(toward).max(-1, keepdims=True) + X("TN", 0.1))
            direction += X("PULL", 1.0) * (weight[..., None] * toward).sum(axis=2)
        rest = 2 * (jax.vmap(game.resting)(states) - low) / jnp.where(high > low, high - low, 1) - 1
        toward = jnp.clip(rest, -1, 1).astype(jnp.float32) - action
        indifferent = floor / scale
        direction += X("REST", 0.1) * indifferent * toward / (jnp.abs(toward) + X("RN", 0.1))
        direction -= X("PEN", 10.0) * (output - action)
        return direction * spaces.action_mask, mean[..., 0]

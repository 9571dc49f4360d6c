"""What-if learning: move each actor toward the actions that would have earned more against the others' actions."""

import dataclasses
from typing import Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from gridbid.games.game import Game, WhatIfGame
from gridbid.games.inputs import GRAPH_SIZE
from gridbid.learning import schedules
from gridbid.learning.actor_critic.update import ADAM
from gridbid.learning.loop import Learner, Log
from gridbid.learning.policies.networks import Network, new_network
from gridbid.learning.policies.policy import NeuralPolicy, Scaling, in_own_units, in_unit_range
from gridbid.learning.what_if.trials import draw_trials, improvement

SOFT_STEPS = 16
WARM_UP = 0.02  # of a round, so that it does not begin by throwing away what the last one found
# Free steps are large enough for a leap to arrive before undercutting drags it back; smaller ones stall a price cycle.
FREE_EPISODES, FREE_SPREAD, FREE_RATE = 3000, 0.03, 2e-2
WALL = 10  # pushes an output back into [-1, 1], where it has a gradient


class State(NamedTuple):
    actors: Network
    adam: Any
    scaling: Scaling


class WhatIf(Learner):
    """In a round, the spread of trials shrinks and the step size falls to 0. Each round is twice the one before."""

    first_episode: Int[Array, ""]
    episodes: Int[Array, ""]
    most_episodes: Int[Array, ""]
    rate: Float[Array, ""]
    first_spread: Float[Array, ""]
    last_spread: Float[Array, ""]
    sharpening: Float[Array, ""]  # what a round does to `last_spread`
    final_rate: Float[Array, ""]  # the share of `rate` left at a round's end
    hidden: tuple[int, ...] = eqx.field(static=True)
    batch_size: int = eqx.field(static=True)
    shared: bool = eqx.field(static=True)
    graph: bool = eqx.field(static=True)
    learns: Bool[Array, "agent"] | None = None

    def start(self, game: Game, rng: np.random.Generator) -> State:
        (agents, slots), features = game.spaces.action_mask.shape, game.spaces.observation_low.shape[1]
        inputs = features * SOFT_STEPS - self.graph * GRAPH_SIZE * (SOFT_STEPS - 1)
        actors = new_network(rng, () if self.shared else (agents,), (inputs, *self.hidden, slots), self.graph)
        adam = optax.ScaleByAdamState(np.int32(0), *(jax.tree.map(np.zeros_like, actors) for _ in range(2)))
        return jax.device_put(State(actors, adam, Scaling.onto_unit_range(game.spaces)))

    def policy(self, game: Game, state: State) -> NeuralPolicy:
        low, high = game.spaces.action_low, game.spaces.action_high
        return NeuralPolicy(state.actors, state.scaling, low, high, steps=SOFT_STEPS, tanh=False)

    def taking_over(self, state: State, policy: NeuralPolicy, learns: np.ndarray) -> tuple[Self, State]:
        return dataclasses.replace(self, learns=learns), state._replace(actors=policy.actors, scaling=policy.scaling)

    def parameters(self, state: State) -> int:
        return sum(leaf.size for leaf in jax.tree.leaves(state.actors))

    @property
    def has_rounds(self) -> bool:
        return True

    def next_round(self) -> Self | None:
        now = jax.tree.map(np.asarray, self)
        length, left = 2 * (now.episodes - now.first_episode), now.most_episodes - now.episodes
        if not left:
            return None
        return dataclasses.replace(
            now,
            first_episode=now.episodes,
            episodes=now.episodes + (length if left >= 2 * length else left),
            rate=now.rate * np.float32(0.7),
            first_spread=now.first_spread * np.float32(0.6),
            last_spread=now.last_spread * now.sharpening,
        )

    def free_round(self) -> Self | None:
        now = jax.tree.map(np.asarray, self)
        if now.episodes + FREE_EPISODES > now.most_episodes:
            return None
        steady = dict.fromkeys(("first_spread", "last_spread"), np.float32(FREE_SPREAD))
        span = {"first_episode": now.episodes, "episodes": now.episodes + FREE_EPISODES}
        return dataclasses.replace(now, rate=np.float32(FREE_RATE), final_rate=np.float32(1), **steady, **span)

    def episode(self, game: Any, state: State, number: Int[Array, ""], key: PRNGKeyArray) -> tuple[State, Log]:
        sample_key, trial_key = jax.random.split(key)
        progress = ((number - self.first_episode) / (self.episodes - self.first_episode)).astype(jnp.float32)
        states = game.sample(sample_key, self.batch_size, self.policy(game, state))
        # Where nothing that the agents see varies, one pass of the networks serves the whole batch.
        observations = jax.vmap(game.observe)(states)[: None if game.spaces.observation_low.size else 1]

        def outputs(actors: Network) -> Array:
            return self.policy(game, state._replace(actors=actors)).output(observations)

        output, backward = jax.vjp(outputs, state.actors)
        spread = schedules.geometric(self.first_spread, self.last_spread, progress)
        direction, payoffs = self.direction(game, states, output, spread, trial_key)
        (slopes,) = backward(direction.reshape(len(output), -1, *output.shape[1:]).sum(axis=1) / self.batch_size)
        steps, adam = ADAM.update(slopes, state.adam)
        rate = self.rate * jnp.minimum(1, progress / WARM_UP + 0.01) * schedules.cosine(self.final_rate, progress)
        failed = jnp.isnan(payoffs).any() & jnp.isfinite(output).all()
        return State(optax.tree.add_scale(state.actors, rate, steps), adam, state.scaling), Log.of(
            payoffs[..., 0], failed
        )

    def direction(
        self, game: WhatIfGame, states: Any, output: Array, spread: Array, key: PRNGKeyArray
    ) -> tuple[Array, Array]:
        low, high, mask, _, _ = game.spaces
        action = jnp.broadcast_to(jnp.clip(output, -1, 1), (self.batch_size, *mask.shape))

        def cliffs(played: Array) -> Array:
            found = jax.vmap(game.cliffs)(states, in_own_units(played, low, high))
            return in_unit_range(found, low[:, None], high[:, None])

        # A far action that gains against one draw of what is hidden shows only hindsight.
        trials = draw_trials(action, mask, spread, key, None if game.hides_payoffs else cliffs)
        everyone = jnp.broadcast_to(jnp.arange(len(mask)), action.shape[:2])
        played, tried = (
            in_own_units(trials.played, low, high),
            in_own_units(trials.actions, low[:, None], high[:, None]),
        )
        payoffs = game.what_if(states, played, everyone, tried)
        resting = jnp.clip(in_unit_range(jax.vmap(game.resting)(states), low, high), -1, 1)
        worth = payoffs + game.prospects(states, played, tried)
        direction = improvement(trials, worth, action, resting, spread, game.hides_payoffs) - WALL * (output - action)
        return direction * (mask if self.learns is None else mask & self.learns[:, None]), payoffs

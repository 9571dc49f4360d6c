"""What-if learning: move each actor toward the actions that would have earned more against the others' actions."""

import dataclasses
from typing import Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from gridbid.games.game import WhatIfGame
from gridbid.games.inputs import GRAPH_SIZE
from gridbid.learning import schedules
from gridbid.learning.actor_critic.update import ADAM
from gridbid.learning.loop import Learner, Log
from gridbid.learning.policies.action_scale import ActionScale
from gridbid.learning.policies.networks import Network, new_network
from gridbid.learning.policies.policy import NeuralPolicy, Scaling
from gridbid.learning.what_if.choices import better_scores
from gridbid.learning.what_if.trials import draw_trials, improvement

SOFT_STEPS = 16
WARM_UP = 0.02  # of a round, so that it does not begin by throwing away what the last one found
# Free steps are large enough for a leap to arrive before undercutting drags it back; smaller ones stall a price cycle.
FREE_EPISODES, FREE_SPREAD, FREE_RATE = 3000, 0.03, 2e-2
COOLING, NARROWING = 0.7, 0.3  # what a round does to the step size, and to the spread that it starts with
WALL = 10  # pushes an output back into [-1, 1], where it has a gradient


class State(NamedTuple):
    actors: Network
    adam: Any
    scaling: Scaling
    scale: ActionScale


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
    only_chooses: bool = eqx.field(static=True)  # whether the game's suggestions are all that is tried
    learns: Bool[Array, "agent"] | None = None

    def start(self, game: Any, rng: np.random.Generator) -> State:
        (agents, slots), features = game.spaces.action_mask.shape, game.spaces.observation_low.shape[1]
        inputs = (features - game.suggestions * slots) * SOFT_STEPS - self.graph * GRAPH_SIZE * (SOFT_STEPS - 1)
        outputs = slots + game.suggestions + (game.suggestions > 0)
        actors = new_network(rng, () if self.shared else (agents,), (inputs, *self.hidden, outputs), self.graph)
        adam = optax.ScaleByAdamState(np.int32(0), *(jax.tree.map(np.zeros_like, actors) for _ in range(2)))
        return jax.device_put(State(actors, adam, Scaling.onto_unit_range(game.spaces), ActionScale.of(game).copy()))

    def policy(self, game: Any, state: State) -> NeuralPolicy:
        return NeuralPolicy(state.actors, state.scaling, state.scale, SOFT_STEPS, False, game.suggestions)

    def taking_over(self, state: State, policy: NeuralPolicy, learns: np.ndarray) -> tuple[Self, State]:
        return dataclasses.replace(self, learns=learns), state._replace(
            actors=policy.actors, scaling=policy.scaling, scale=state.scale.keeping(policy.scale, ~learns)
        )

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
            rate=now.rate * np.float32(COOLING),
            first_spread=np.maximum(now.first_spread * np.float32(NARROWING), 2 * now.last_spread),
            last_spread=now.last_spread * now.sharpening,
        )

    def free_round(self) -> Self | None:
        now = jax.tree.map(np.asarray, self)
        if self.only_chooses or now.episodes + FREE_EPISODES > now.most_episodes:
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
        direction, payoffs = self.direction(
            game, self.policy(game, state), states, observations, output, spread, trial_key
        )
        if self.learns is not None:
            direction *= self.learns[:, None]
        (slopes,) = backward(direction.reshape(len(output), -1, *output.shape[1:]).sum(axis=1) / self.batch_size)
        steps, adam = ADAM.update(slopes, state.adam)
        rate = self.rate * jnp.minimum(1, progress / WARM_UP + 0.01) * schedules.cosine(self.final_rate, progress)
        failed = jnp.isnan(payoffs).any() & jnp.isfinite(output).all()
        return state._replace(actors=optax.tree.add_scale(state.actors, rate, steps), adam=adam), Log.of(
            payoffs[..., 0], failed
        )

    def direction(
        self,
        game: WhatIfGame,
        policy: NeuralPolicy,
        states: Any,
        seen: Array,
        output: Array,
        spread: Array,
        key: PRNGKeyArray,
    ) -> tuple[Array, Array]:
        """Which way to move each output, and the payoffs of the trials."""
        mask, scale = game.spaces.action_mask, policy.scale
        output, scores = jnp.split(jnp.broadcast_to(output, (self.batch_size, *output.shape[1:])), [mask.shape[1]], -1)
        action, suggested, stakes = jnp.clip(output, -1, 1), policy.suggested(seen), jax.vmap(game.stakes)(states)
        everyone = jnp.broadcast_to(jnp.arange(len(mask)), action.shape[:2])

        def as_played(action: Array) -> Array:
            return policy.chosen(seen, scores, scale.from_unit(action))

        def cliffs(played: Array) -> Array:
            return scale.for_several.to_unit(jax.vmap(game.cliffs)(states, as_played(played)))

        if self.only_chooses:
            payoffs = game.what_if(states, as_played(action), everyone, suggested)
            unwanted = jnp.pad(payoffs, ((0, 0), (0, 0), (0, 1)), constant_values=-jnp.inf)
            return jnp.concatenate([0 * action, better_scores(scores, unwanted, stakes)], axis=-1), payoffs

        # A far action that gains against one draw of what is hidden shows only hindsight.
        trials = draw_trials(action, mask, spread, key, None if game.hides_payoffs else cliffs)
        played, tried = as_played(trials.played), scale.for_several.from_unit(trials.actions)
        if game.suggestions:
            tried = jnp.concatenate([tried, suggested, scale.from_unit(action)[:, :, None]], axis=2)
        payoffs = game.what_if(states, played, everyone, tried)
        worth, of_choices = jnp.split(payoffs + game.prospects(states, played, tried), [trials.actions.shape[2]], -1)
        resting = jnp.clip(scale.to_unit(jax.vmap(game.resting)(states)), -1, 1)
        direction = improvement(trials, worth, action, resting, stakes, spread, game.hides_payoffs)
        direction = (direction - WALL * (output - action)) * mask
        if game.suggestions:
            direction = jnp.concatenate([direction, better_scores(scores, of_choices, stakes)], axis=-1)
        return direction, payoffs

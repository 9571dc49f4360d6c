"""Trained policies: from raw observations to actions in their own units."""

import abc
from collections.abc import Mapping
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from gridbid.games.game import Spaces
from gridbid.games.inputs import GRAPH_SIZE, MOST_DEVIATIONS
from gridbid.learning.policies.action_scale import ActionScale
from gridbid.learning.policies.networks import GraphLayer, Layer, Network, forward


class Scaling(NamedTuple):
    """A network's input is (observation - centre) / width."""

    centre: Float[Array, "agent feature"]
    width: Float[Array, "agent feature"]

    @classmethod
    def onto_unit_range(cls, spaces: Spaces) -> "Scaling":
        """The usual span becomes [-1, 1]."""
        low, high = np.asarray(spaces.observation_low), np.asarray(spaces.observation_high)
        width = np.where(high > low, (high - low) / 2, np.maximum(np.abs(high), 1))
        return cls(jax.device_put((low + high) / 2), jax.device_put(width))

    def __call__(self, observation: Float[Array, "*batch agent feature"]) -> Float[Array, "*batch agent feature"]:
        scaled = (observation - self.centre) / self.width
        return jnp.clip(scaled, -MOST_DEVIATIONS, MOST_DEVIATIONS).astype(jnp.float32)


def soft_steps(inputs: Float[Array, "*batch feature"], steps: int) -> Float[Array, "*batch encoded"]:
    """Each input as ramps from -1 to 1, side by side across [-1, 1]. A network can then bend sharply anywhere."""
    if not steps:
        return inputs
    middles = (2 * np.arange(steps, dtype=np.float32) + 1) / steps - 1
    ramps = jnp.clip((inputs[..., None] - middles) * steps, -1, 1)
    return ramps.reshape(*inputs.shape[:-1], inputs.shape[-1] * steps)


class Policy(eqx.Module):
    @abc.abstractmethod
    def __call__(self, observation: Float[Array, "agent feature"]) -> Float[Array, "agent slot"]:
        """Each agent's action, from its own observation alone and without exploration."""


class NeuralPolicy(Policy):
    """With suggestions, its last outputs score each of them and then its own action, and the best scored is taken."""

    actors: Network  # each layer is stacked by agent, or shared
    scaling: Scaling
    scale: ActionScale
    steps: int = eqx.field(static=True)  # soft steps for each input; 0 for none
    tanh: bool = eqx.field(static=True)  # or else the output is clipped
    suggestions: int = eqx.field(static=True, default=0)  # whole actions at the observation's end

    def output(self, observation: Float[Array, "*batch agent feature"]) -> Float[Array, "*batch agent output"]:
        """Before it is brought into [-1, 1]."""
        inputs = self.scaling(observation)[..., : observation.shape[-1] - self.suggestions * self.scale.low.shape[1]]
        if not (self.steps and isinstance(self.actors[0], GraphLayer)):
            return forward(self.actors, soft_steps(inputs, self.steps))
        graph, rest = jnp.split(inputs, [GRAPH_SIZE], axis=-1)
        return forward(self.actors, jnp.concatenate([graph, soft_steps(rest, self.steps)], axis=-1))

    def suggested(self, observation: Array) -> Float[Array, "*batch agent suggestion slot"]:
        slots = self.scale.low.shape[1]
        last = observation[..., observation.shape[-1] - self.suggestions * slots :]
        return last.reshape(*last.shape[:-1], self.suggestions, slots)

    def chosen(self, observation: Array, scores: Array, own: Float[Array, "*batch agent slot"]) -> Array:
        best, suggested = scores.argmax(axis=-1)[..., None] if self.suggestions else 0, self.suggested(observation)
        for index in range(self.suggestions):
            own = jnp.where(best == index, suggested[..., index, :], own)
        return own

    def __call__(self, observation: Float[Array, "agent feature"]) -> Float[Array, "agent slot"]:
        output, scores = jnp.split(self.output(observation), [self.scale.low.shape[1]], axis=-1)
        own = self.scale.from_unit(jnp.tanh(output) if self.tanh else jnp.clip(output, -1, 1))
        return self.chosen(observation, scores, own)


class TablePolicy(Policy):
    """One action for each band of the first feature, or one in all if there is no feature."""

    actions: Float[Array, "agent band slot"]
    band_width: Float[Array, ""]

    def band(self, observation: Float[Array, "agent feature"]) -> Int[Array, "agent"]:
        return jnp.clip(observation[:, :1].sum(axis=1) // self.band_width, 0, self.actions.shape[1] - 1).astype(int)

    def __call__(self, observation: Float[Array, "agent feature"]) -> Float[Array, "agent slot"]:
        return self.actions[jnp.arange(len(self.actions)), self.band(observation)]


class Within(Policy):
    """A policy held to a range other than its own."""

    policy: Policy
    low: Float[Array, "agent slot"]
    high: Float[Array, "agent slot"]

    def __call__(self, observation: Float[Array, "agent feature"]) -> Float[Array, "agent slot"]:
        return jnp.clip(self.policy(observation), self.low, self.high)


def as_arrays(policy: Policy) -> dict[str, np.ndarray]:
    """The policy as it is stored; docs/run-folder.md gives the formula."""
    if isinstance(policy, TablePolicy):
        arrays = {"kind": "table", "actions": policy.actions, "band_width": policy.band_width}
    else:
        assert isinstance(policy, NeuralPolicy)
        arrays = {"kind": "network", "steps": policy.steps, "tanh": policy.tanh}
        arrays |= {key: array for key, array in policy.scale._asdict().items() if array is not None}
        arrays |= {"suggestions": policy.suggestions} if policy.suggestions else {}
        arrays |= policy.scaling._asdict()
        for prefix, layers in ("", policy.actors), ("graph_", getattr(policy.actors[0], "rounds", ())):
            for index, layer in enumerate(layers):
                arrays |= {f"{prefix}weight_{index}": layer.weight, f"{prefix}bias_{index}": layer.bias}
    return {key: np.asarray(array) for key, array in arrays.items()}


def from_arrays(arrays: Mapping[str, np.ndarray]) -> Policy:
    if arrays["kind"] == "table":
        return jax.device_put(TablePolicy(arrays["actions"], arrays["band_width"]))

    def layers(prefix: str) -> tuple[Layer, ...]:
        count = sum(key.startswith(f"{prefix}weight_") for key in arrays)
        return tuple(
            Layer(arrays[f"{prefix}weight_{index}"], arrays[f"{prefix}bias_{index}"]) for index in range(count)
        )

    first, *rest = layers("")
    actors = GraphLayer(*first, layers("graph_")) if layers("graph_") else first, *rest
    scaling = Scaling(arrays["centre"], arrays["width"])
    scale = ActionScale(arrays["low"], arrays["high"], arrays.get("knots"))
    forms = int(arrays["steps"]), bool(arrays["tanh"]), int(arrays.get("suggestions", 0))
    return jax.device_put(NeuralPolicy(actors, scaling, scale, *forms))

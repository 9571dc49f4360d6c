"""Multilayer perceptrons as plain lists of arrays, in float32."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float

from gridbid.games.inputs import GRAPH_SIZE
from gridbid.learning.policies.affine import affine
from gridbid.learning.policies.graph_network import ROUNDS, SUMMARY, summarised


class Layer(NamedTuple):
    weight: Float[Array, "inputs outputs"]
    bias: Float[Array, "outputs"]


class GraphLayer(NamedTuple):
    """A first layer that sees a summary of the graph in its inputs."""

    weight: Float[Array, "inputs outputs"]
    bias: Float[Array, "outputs"]
    rounds: tuple[Layer, ...]


Network = tuple[Layer | GraphLayer, ...]


class Critic(NamedTuple):
    """The team's observations pass one layer; the second sees that beside the team's actions."""

    layers: Network
    action_weight: Float[Array, "slot outputs"]  # apart, so that the actor's gradient skips the rest of the layer

    def __call__(
        self, observation: Float[Array, "batch member feature"], action: Float[Array, "batch member slot"]
    ) -> Array:
        first, second, *rest = self.layers
        observation, action = (part.reshape(len(part), part.shape[1] * part.shape[2]) for part in (observation, action))
        joined = _affine(second, jax.nn.relu(_affine(first, observation))) + affine(action, self.action_weight, None)
        return forward(tuple(rest), jax.nn.relu(joined))[:, 0]


class SymmetricCritic(NamedTuple):
    """One network encodes each member's observation and action, and the head sees their mean."""

    encoder: Network
    action_weight: Float[Array, "slot outputs"]
    head: Network

    def __call__(
        self, observation: Float[Array, "batch member feature"], action: Float[Array, "batch member slot"]
    ) -> Array:
        encoded = jax.nn.relu(_affine(self.encoder[0], observation) + affine(action, self.action_weight, None))
        for layer in self.encoder[1:]:
            encoded = jax.nn.relu(_affine(layer, encoded))
        return forward(self.head, encoded.mean(axis=1))[:, 0]


def new_network(
    rng: np.random.Generator, copies: tuple[int, ...], widths: Sequence[int], graph: bool = False
) -> Network:
    """Independent networks, stacked along `copies`. NumPy draws them, which needs no compiling."""
    if graph:
        first, *rest = new_network(rng, copies, (widths[0] - GRAPH_SIZE + SUMMARY, *widths[1:]))
        rounds = tuple(Layer(*new_network(rng, copies, sizes)[0][:2]) for sizes in ROUNDS)
        return GraphLayer(first.weight, first.bias, rounds), *rest
    return tuple(
        Layer(_draw(rng, (*copies, inputs, outputs), inputs), _draw(rng, (*copies, outputs), inputs))
        for inputs, outputs in pairwise(widths)
    )


def new_critic(
    rng: np.random.Generator,
    copies: tuple[int, ...],
    features: int,
    slots: int,
    hidden: Sequence[int],
    graph: bool = False,
) -> Critic:
    # With one hidden layer alone, the value would be linear in the action.
    hidden = hidden if len(hidden) > 1 else (*hidden, *hidden)
    layers = new_network(rng, copies, (features, *hidden, 1), graph)
    return Critic(layers, _draw(rng, (*copies, slots, hidden[1]), slots))


def new_symmetric_critic(
    rng: np.random.Generator, copies: tuple[int, ...], features: int, slots: int, hidden: Sequence[int]
) -> SymmetricCritic:
    encoder = new_network(rng, copies, (features, *hidden))
    head = new_network(rng, copies, (hidden[-1], hidden[-1], 1))
    return SymmetricCritic(encoder, _draw(rng, (*copies, slots, hidden[0]), features + slots), head)


def _draw(rng: np.random.Generator, shape: tuple[int, ...], inputs: int) -> Any:
    """Uniform within 1 / sqrt(inputs), as in PyTorch."""
    return (rng.uniform(-1, 1, shape) / max(inputs, 1) ** 0.5).astype(np.float32)


def forward(network: Network, inputs: Float[Array, "*batch inputs"]) -> Float[Array, "*batch outputs"]:
    """ReLU layers, then a linear one."""
    for layer in network[:-1]:
        inputs = jax.nn.relu(_affine(layer, inputs))
    return _affine(network[-1], inputs)


def _affine(layer: Layer | GraphLayer, inputs: Array) -> Array:
    """A stacked layer has one copy for each agent, along the inputs' last axis but one."""
    if layer.weight.ndim > 2:
        return jax.vmap(_affine, (0, -2), -2)(layer, inputs)
    return affine(
        summarised(layer.rounds, inputs) if isinstance(layer, GraphLayer) else inputs, layer.weight, layer.bias
    )

"""Multilayer perceptrons as plain lists of arrays, in float32."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float


class Layer(NamedTuple):
    weight: Float[Array, "inputs outputs"]
    bias: Float[Array, "outputs"]


Network = tuple[Layer, ...]


def new_network(rng: np.random.Generator, copies: tuple[int, ...], widths: Sequence[int], joined: int = 0) -> Network:
    """Independent networks, stacked along `copies`. `joined` more inputs enter at the second layer.

    Weights are uniform within 1 / sqrt(inputs), as in PyTorch. NumPy draws them, which needs no compiling.
    """
    layers = []
    for index, (inputs, outputs) in enumerate(pairwise(widths)):
        inputs += joined * (index == 1)
        bound = max(inputs, 1) ** -0.5
        shapes = (*copies, inputs, outputs), (*copies, outputs)
        layers.append(Layer(*(rng.uniform(-bound, bound, shape).astype(np.float32) for shape in shapes)))
    return tuple(layers)


def forward(network: Network, inputs: Float[Array, "*batch inputs"]) -> Float[Array, "*batch outputs"]:
    """ReLU layers, then a linear one."""
    for layer in network[:-1]:
        inputs = jax.nn.relu(_affine(layer, inputs))
    return _affine(network[-1], inputs)


def value(
    critic: Network, observation: Float[Array, "*batch feature"], action: Float[Array, "*batch slot"]
) -> Float[Array, "*batch"]:
    """The observation passes one layer, and is then joined with the action."""
    encoded = jax.nn.relu(_affine(critic[0], observation))
    return forward(critic[1:], jnp.concatenate([encoded, action], axis=-1))[..., 0]


def _affine(layer: Layer, inputs: Array) -> Array:
    return inputs @ layer.weight + layer.bias

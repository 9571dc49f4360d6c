"""Message passing over the graph that begins an observation."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from gridbid.games.inputs import NODE_FEATURES, split_graph
from gridbid.learning.policies.affine import affine

WIDTH = 16
ROUNDS = ((3 * NODE_FEATURES, WIDTH), (3 * WIDTH, WIDTH))  # each round's inputs and outputs
SUMMARY = 2 * WIDTH


def summarised(rounds: tuple, inputs: Float[Array, "*batch feature"]) -> Float[Array, "*batch summarised"]:
    """The first node's final state and the mean of all, in place of the graph.

    In each round a node sees itself, the mean of its neighbours, and their sum weighted by the links' values.
    """
    nodes, links, values, rest = split_graph(inputs)
    means = links / jnp.maximum(links.sum(axis=-1, keepdims=True), 1)
    for layer in rounds:
        messages = [(weights[..., None] * nodes[..., None, :, :]).sum(axis=-2) for weights in (means, values)]
        nodes = jax.nn.relu(affine(jnp.concatenate([nodes, *messages], axis=-1), *layer))
    return jnp.concatenate([nodes[..., 0, :], nodes.mean(axis=-2), rest], axis=-1)

"""inputs @ weight + bias, with its gradient written as the plain matrix products that XLA runs fastest on a CPU."""

import math

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array

# XLA folds a transpose into its product, which then runs at a third of the speed, unless a barrier keeps them apart.
apart = lax.optimization_barrier


@jax.custom_vjp
def affine(inputs: Array, weight: Array, bias: Array | None) -> Array:
    return inputs @ weight if bias is None else inputs @ weight + bias


def _backward(given: tuple[Array, Array, Array | None], slope: Array) -> tuple[Array, Array, Array | None]:
    (inputs, weight, bias), count = given, math.prod(slope.shape[:-1])
    rows, slopes = inputs.reshape(count, len(weight)), slope.reshape(count, -1)
    # Whichever is smaller is transposed: the weight or the batch.
    if count < len(weight):
        by_input, by_weight, by_bias = apart(apart(weight @ apart(slopes.T)).T), apart(rows.T) @ slopes, slopes.sum(0)
    else:
        # Long columns are summed several times faster as a product with rows of ones.
        by_bias = apart(apart(jnp.ones((2, count), slope.dtype)) @ slopes)[0]
        by_input, by_weight = slopes @ apart(weight.T), rows.T @ slopes
    return by_input.reshape(inputs.shape), by_weight, None if bias is None else by_bias


affine.defvjp(lambda *given: (affine(*given), given), _backward)

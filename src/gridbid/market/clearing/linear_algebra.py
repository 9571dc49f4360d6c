"""Linear algebra on the few held rows, in the forms that XLA runs fastest on a CPU."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, UInt

# A pivot below this share of its row's diagonal is rounding: the row depends on the others.
SINGULAR = 1e-13
# Up to this size a product fused with its neighbours beats a call to the matrix library.
FEW_ENTRIES = 400


class Inverse(NamedTuple):
    table: Float[Array, "held held"]  # the block of the independent rows is minus its inverse
    independent: Bool[Array, "held"]


def times(rows: Float[Array, "held column"], columns: Float[Array, "column"]) -> Float[Array, "held"]:
    return (rows * columns).sum(axis=1) if rows.size <= FEW_ENTRIES else rows @ columns


def combine(weights: Float[Array, "held"], rows: Float[Array, "held column"]) -> Float[Array, "column"]:
    return (weights[:, None] * rows).sum(axis=0) if rows.size <= FEW_ENTRIES else weights @ rows


def largest(values: Float[Array, "item"]) -> tuple[Float[Array, ""], UInt[Array, ""]]:
    """The maximum and its first position, in one pass."""

    def larger(a: tuple[Array, Array], b: tuple[Array, Array]) -> tuple[Array, Array]:
        first = (a[0] > b[0]) | ((a[0] == b[0]) & (a[1] < b[1]))
        return jnp.where(first, a[0], b[0]), jnp.where(first, a[1], b[1])

    return lax.reduce((values, jnp.arange(len(values), dtype=jnp.uint32)), (-jnp.inf, jnp.uint32(0)), larger, (0,))


def invert(rows: Float[Array, "held column"], sign: Float[Array, "held"], gain: Float[Array, "column"]) -> Inverse:
    """Apply the sweep operator to (signed rows) diag(gain) (signed rows)', least dependent row first.

    Sweeping in the rows' own order stalls the solver on degenerate networks.
    """
    hessian = (rows[:, None] * rows * gain).sum(axis=-1) if rows.size <= FEW_ENTRIES else (rows * gain) @ rows.T
    hessian *= sign * sign[:, None]
    place = jnp.arange(len(rows), dtype=jnp.uint32)

    def sweep(state: tuple[Array, ...]) -> tuple[Array, ...]:
        table, weight, _, k = state
        is_pivot = place == k
        column = jnp.where(is_pivot, -1, table[k])
        table = jnp.where(is_pivot | is_pivot[:, None], 0, table) - column * column[:, None] / table[k, k]
        weight = jnp.where(is_pivot, 0, weight)
        return table, weight, *largest(table[place, place] * weight)

    diagonal = hessian[place, place]
    weight = jnp.where(diagonal > 0, 1 / diagonal, 1.0)
    start = hessian, weight, *largest(diagonal * weight)
    table, weight, _, _ = lax.while_loop(lambda state: state[2] > SINGULAR, sweep, start)
    return Inverse(table, weight == 0)


def directions(
    inverse: Inverse, residual: Float[Array, "held"]
) -> tuple[Float[Array, "held"], Float[Array, "held"], Float[Array, ""]]:
    """The Newton step, the dual simplex ray that moves no marginal column, and the MW that only the ray removes.

    A ridge in place of the ray stalls.
    """
    table, independent = inverse
    product = times(table, jnp.where(independent, residual, 0))
    left = jnp.where(independent, 0, residual - product)
    return jnp.where(independent, -product, 0), jnp.where(independent, -times(table, left), left), abs(left).max()

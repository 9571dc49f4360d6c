"""One step in prices: which way to move them, and how far."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

# A pivot below this share of its row's diagonal is rounding: the row depends on the others.
SINGULAR = 1e-13


def directions(
    rows: Float[Array, "slot column"], gain: Float[Array, "column"], residual: Float[Array, "slot"]
) -> tuple[Float[Array, "slot"], Float[Array, "slot"], Float[Array, ""]]:
    """Gauss-Jordan on (rows diag(gain) rows') step = residual, least dependent row first.

    Returns the Newton step on the independent rows, the dual simplex ray that moves no marginal offer,
    and the MW that only the ray can remove. A ridge in place of the ray stalls, and so does slot order.
    """
    hessian = (rows * gain) @ rows.T
    slot = jnp.arange(len(residual))
    diagonal = hessian[slot, slot]
    weight = jnp.where(diagonal > 0, 1 / diagonal, 0.0)

    def eliminate(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        table, solved, pivots = state
        k = jnp.argmax(pivots)
        pivot_row = table[k] / table[k, k]
        table = jnp.where(slot[:, None] == k, pivot_row, table - table[:, k, None] * pivot_row)
        solved |= slot == k
        return table, solved, jnp.where(solved, 0, table[slot, slot] * weight)

    start = jnp.c_[hessian, residual], slot < 0, diagonal * weight
    table, solved, _ = lax.while_loop(lambda state: state[2].max() > SINGULAR, eliminate, start)
    left = jnp.where(solved, 0, table[:, -1])
    return jnp.where(solved, table[:, -1], 0), jnp.where(solved, -table[:, :-1] @ left, left), abs(left).max()


def step_length(
    margin: Float[Array, "column"],
    rate: Float[Array, "column"],
    width: Float[Array, "column"],
    gain: Float[Array, "column"],
    slope: Float[Array, ""],
    longest: Float[Array, ""],
) -> Float[Array, ""]:
    """Walk the ramps' ends in order until the dual's piecewise-linear slope falls to zero."""
    speed = abs(rate)
    passed = jnp.where(rate > 0, margin, width - margin)
    moves = (speed * gain > 0) & (passed < width)
    enter = jnp.where(moves, jnp.maximum(-passed, 0) / speed, jnp.inf)
    leave = jnp.where(moves, (width - passed) / speed, jnp.inf)
    # Whole ramps are counted by their size, because `leave - enter` keeps few digits of a narrow one.
    whole = gain * speed * (width - jnp.maximum(passed, 0))
    curvature = gain * speed**2

    def advance(bracket: tuple[Array, ...]) -> tuple[Array, ...]:
        _, _, t, slope_at_t = bracket
        following = jnp.minimum(jnp.where(enter > t, enter, jnp.where(leave > t, leave, longest)).min(), longest)
        used = jnp.where(following >= leave, whole, curvature * jnp.maximum(following - enter, 0))
        return t, slope_at_t, following, slope - used.sum()

    zero = jnp.zeros(())
    t0, s0, t1, s1 = lax.while_loop(lambda b: (b[3] > 0) & (b[2] < longest), advance, (zero, slope, zero, slope))
    return jnp.where((s1 < 0) & (s0 > 0), t0 + (t1 - t0) * s0 / (s0 - s1), t1)

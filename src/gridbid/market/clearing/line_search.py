"""How far to move prices in a given direction."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float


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

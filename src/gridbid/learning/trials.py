"""The actions that what-if learning tries, and what their payoffs say. Actions are on [-1, 1]."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from gridbid.games.chance import uniform

PAIRS = 4  # mirrored, near the action: they feel the slope
LEAPS = 2  # anywhere in the range
HOPS = 2  # at any scale between the spread and the range
JITTER = 0.5  # of the rivals, in spreads

# A far trial that gains GAIN_SCALE of a usual payoff pulls with half of PULL. A better peak is seldom hit, so the
# pull must outweigh many steps of local climbing, whose force is at most 1.
PULL = 24
GAIN_SCALE = 0.5
FLAT = 0.01  # a slope below this, in usual payoffs across half the range, counts as none
REST = 0.02  # the pull toward the resting action where the payoff is flat


class Trials(NamedTuple):
    played: Float[Array, "state agent slot"]  # what the others meet
    nudges: Float[Array, "state agent pair slot"]  # standard normal
    actions: Float[Array, "state agent trial slot"]  # the pairs' upper halves, their lower halves, and the far ones


def draw_trials(
    action: Float[Array, "state agent slot"],
    mask: Bool[Array, "agent slot"],
    spread: Array,
    far: bool,
    key: PRNGKeyArray,
) -> Trials:
    slots = mask.shape[1]
    shape = *action.shape[:2], 1 + PAIRS + far * (LEAPS + HOPS), slots + (slots > 1)
    dice = (2 * uniform(key, shape) - 1).astype(jnp.float32)
    normal = np.float32(2**0.5) * lax.erf_inv(dice[:, :, : 1 + PAIRS, :slots] * (1 - 1e-6))
    centre, nudges = action[:, :, None], normal[:, :, 1:]
    tried = [centre + spread * nudges, centre - spread * nudges]
    if far:
        tried.append(_far_actions(centre, mask, spread, dice[:, :, 1 + PAIRS :]))
    played = action + JITTER * spread * normal[:, :, 0]
    return Trials(jnp.clip(played, -1, 1), nudges, jnp.clip(jnp.concatenate(tried, axis=2), -1, 1))


def _far_actions(centre: Array, mask: Array, spread: Array, dice: Array) -> Float[Array, "state agent far slot"]:
    die = dice[..., -1:]
    hop = centre + jnp.sign(die) * (2 * spread) ** jnp.abs(die)
    # Leaps overshoot a little, so that the very ends of the range are tried too.
    moved = jnp.where((np.arange(LEAPS + HOPS) < LEAPS)[:, None], 1.1 * die, hop)
    if mask.shape[1] == 1:
        return moved
    # Anything from one of an agent's slots to all of them moves, and they move alike.
    lots = jnp.where(mask[:, None], dice[..., :-1], 2)
    return jnp.where(lots <= jnp.maximum(lots.min(axis=-1, keepdims=True), 2 * jnp.roll(die, 1, axis=2)), moved, centre)


def improvement(
    trials: Trials,
    payoffs: Float[Array, "state agent trial"],
    action: Array,
    resting: Array,
    spread: Array,
    hidden: bool,
) -> Float[Array, "state agent slot"]:
    """Which way to move each action. Payoffs count only relative to their usual size, so currency and MW drop out."""
    usual = jnp.abs(payoffs).mean(axis=(0, 2), keepdims=True)
    usual = jnp.maximum(usual, usual.mean() / 100) + 1e-100
    gains = ((payoffs - payoffs[..., : 2 * PAIRS].mean(axis=-1, keepdims=True)) / usual).astype(jnp.float32)
    up, down, far = jnp.split(gains, [PAIRS, 2 * PAIRS], axis=-1)
    scatter = jnp.sqrt(jnp.square(gains[..., : 2 * PAIRS]).mean(axis=-1, keepdims=True))
    # Each state counts alike, whatever is at stake in it. But where the state is partly hidden, the agent's payoff
    # is a mean over states, and any scale that depends on them would bias its slope.
    scale = spread if hidden else scatter + FLAT * spread
    climb = ((up - down)[..., None] * trials.nudges).mean(axis=2) / (2 * scale)

    better = jnp.maximum(far, 0)
    weight = better / (better + GAIN_SCALE + scatter)
    leap = (weight[..., None] * _toward(trials.actions[:, :, 2 * PAIRS :], action[:, :, None], 0.01)).sum(axis=2)
    settle = FLAT * spread / scale * _toward(resting[..., None], action[..., None], 0.1)[..., 0]
    return climb + PULL * leap + REST * settle


def _toward(target: Array, action: Array, near: float) -> Array:
    """Of about unit length, until it is `near`."""
    return (target - action) / (jnp.abs(target - action).max(axis=-1, keepdims=True) + near)

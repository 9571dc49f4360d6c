"""The actions that what-if learning tries, and what their payoffs say. Actions are on [-1, 1]."""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from gridbid.games.chance import uniform

PAIRS = 4  # mirrored, near the action: they feel the slope
FAR = 4  # two anywhere in the range, and two just short of the cliffs on either side
MARGIN = 3  # from a cliff, in spreads
JITTER = 0.5  # of the rivals, in spreads

# A far trial that gains GAIN_SCALE of a usual payoff pulls with half of PULL. That drags an action down from a
# lesser peak against local climbing, whose force is at most 1.
PULL = 25
GAIN_SCALE = 0.5
FLAT = 0.01  # a slope below this, in usual payoffs across half the range, counts as none
LEAST_PAYOFF = 0.1  # of the stakes
SLIGHT = 0.003  # of a usual payoff. Gains below it pull less, so that idle rivals do not keep a cliff on the move.
REST = 0.02  # the pull toward the resting action where the payoff is flat


class Trials(NamedTuple):
    played: Float[Array, "state agent slot"]  # what the others meet
    nudges: Float[Array, "state agent pair slot"]  # standard normal
    actions: Float[Array, "state agent trial slot"]  # the pairs' upper halves, their lower halves, and the far ones


def draw_trials(
    action: Float[Array, "state agent slot"],
    mask: Bool[Array, "agent slot"],
    spread: Array,
    key: PRNGKeyArray,
    cliffs: Callable[[Array], Float[Array, "state agent 2 slot"]] | None,
) -> Trials:
    """Without `cliffs`, there are no far trials."""
    slots = mask.shape[1]
    shape = *action.shape[:2], 1 + PAIRS + FAR * (cliffs is not None), slots + (slots > 1)
    dice = (2 * uniform(key, shape) - 1).astype(jnp.float32)
    normal = np.float32(2**0.5) * lax.erf_inv(dice[:, :, : 1 + PAIRS, :slots] * (1 - 1e-6))
    played, nudges = jnp.clip(action + JITTER * spread * normal[:, :, 0], -1, 1), normal[:, :, 1:]
    centre = action[:, :, None]
    tried = [centre + spread * nudges, centre - spread * nudges]
    if cliffs is not None:
        ledges = cliffs(played)
        ledges = jnp.where(ledges < -1, centre, ledges - MARGIN * spread)
        tried.append(_far_actions(centre, mask, ledges, dice[:, :, 1 + PAIRS :]))
    return Trials(played, nudges, jnp.clip(jnp.concatenate(tried, axis=2), -1, 1))


def _far_actions(centre: Array, mask: Array, ledges: Array, dice: Array) -> Float[Array, "state agent far slot"]:
    die = dice[..., -1:]
    # Leaps overshoot a little, so that the very ends of the range are tried too.
    moved = jnp.concatenate([jnp.broadcast_to(1.1 * die[:, :, :2], ledges.shape), ledges], axis=2)
    if mask.shape[1] == 1:
        return moved
    # Anything from one of an agent's slots to all of them moves.
    lots = jnp.where(mask[:, None], dice[..., :-1], 2)
    moves = lots <= jnp.maximum(lots.min(axis=-1, keepdims=True), 2 * jnp.roll(die, 1, axis=2))
    return jnp.where(moves, moved, centre)


def improvement(
    trials: Trials,
    payoffs: Float[Array, "state agent trial"],
    action: Array,
    resting: Array,
    stakes: Float[Array, "state agent"],
    spread: Array,
    hidden: bool,
) -> Float[Array, "state agent slot"]:
    """Which way to move each action. Payoffs count only relative to their usual size, so currency and MW drop out."""
    usual = usual_payoff(payoffs, stakes)
    if hidden:
        usual = jnp.abs(payoffs).mean(axis=(0, 2), keepdims=True)
        usual = jnp.maximum(usual, usual.mean() / 100) + 1e-100
    gains = ((payoffs - payoffs[..., : 2 * PAIRS].mean(axis=-1, keepdims=True)) / usual).astype(jnp.float32)
    up, down, far = jnp.split(gains, [PAIRS, 2 * PAIRS], axis=-1)
    scatter = jnp.sqrt(jnp.square(gains[..., : 2 * PAIRS]).mean(axis=-1, keepdims=True))
    # Each state counts alike, whatever is at stake in it. But where the state is partly hidden, the agent's payoff
    # is a mean over states, and any scale that depends on them would bias its slope.
    scale = spread if hidden else scatter + FLAT * spread + SLIGHT
    climb = ((up - down)[..., None] * trials.nudges).mean(axis=2) / (2 * scale)

    # Only the best pulls: a sum of pulls would hold an action in the valley between two peaks.
    better = jnp.where(far >= far.max(axis=-1, keepdims=True, initial=0), far, 0)
    weight = better / (better + GAIN_SCALE + scatter)
    leap = (weight[..., None] * _toward(trials.actions[:, :, 2 * PAIRS :], action[:, :, None], spread)).sum(axis=2)
    settle = FLAT * spread / scale * _toward(resting[..., None], action[..., None], 0.1)[..., 0]
    return climb + PULL * leap + REST * settle


def usual_payoff(payoffs: Float[Array, "state agent trial"], stakes: Array) -> Float[Array, "state agent 1"]:
    """Each state has its own, so that a few rich ones do not drown the rest."""
    return jnp.maximum(jnp.abs(payoffs.max(axis=-1)), LEAST_PAYOFF * stakes)[..., None] + 1e-100


def _toward(target: Array, action: Array, near: Array | float) -> Array:
    """Of about unit length, until it is `near`."""
    return (target - action) / (jnp.abs(target - action).max(axis=-1, keepdims=True) + near)

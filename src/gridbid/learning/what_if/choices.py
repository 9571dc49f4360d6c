"""Learning which of a few whole actions to take: those that the game suggests, or the network's own."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from gridbid.learning.what_if.trials import usual_payoff

NOTICEABLE = 0.01  # of a usual payoff
PREFERENCE = 0.01  # of what is noticeable: by this much a later choice must beat an earlier one
MOST_REGRET = 30  # in noticeable gains; one freak state should not undo all the others
FORCE = 0.1  # beside that on the network's own action, with which the scores share their layers
LEAST_REGRET = 0.05  # an agent that is indifferent drifts to its first choice


def better_scores(
    scores: Float[Array, "state agent choice"], payoffs: Float[Array, "state agent choice"], stakes: Array
) -> Float[Array, "state agent choice"]:
    """Which way to move the scores, until the best choice leads each other by 1. A greater regret pushes harder."""
    merit = payoffs / (NOTICEABLE * usual_payoff(payoffs, stakes)) - PREFERENCE * jnp.arange(scores.shape[-1])
    best = jax.nn.one_hot(merit.argmax(axis=-1), scores.shape[-1], dtype=scores.dtype)
    regret = jnp.clip(merit.max(axis=-1, keepdims=True) - merit, LEAST_REGRET, MOST_REGRET).astype(scores.dtype)
    push = (1 - best) * regret * jnp.clip(scores - (best * scores).sum(axis=-1, keepdims=True) + 1, 0, 1)
    return FORCE * (best * push.sum(axis=-1, keepdims=True) - push)

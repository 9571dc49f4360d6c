"""The best point on a line of bids, found by visiting the places where the dispatch changes.

With flat offers, clearing is a linear program. As a firm's bids move along a straight line, the dispatch changes only
at kinks, and between them profit is linear. The offered cost of the market is concave along the line, so its tangents
at two points cross at the kink between them, or else at a dispatch not yet seen (Eisner and Severance, 1976).
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from gridbid.equilibrium.gap.search import APART, UNDERCUT

DEEPEST = 48  # points that wait for the stretch before them to be searched
SAME = 1e-8  # of the firm's output: a smaller change in dispatch is rounding


class Line(NamedTuple):
    """At t the bids are origin + t * direction, held within their ends. So the line bends where one meets an end."""

    origin: Float[Array, "slot"]
    direction: Float[Array, "slot"]
    low: Float[Array, "slot"]
    high: Float[Array, "slot"]
    rank: Float[Array, "slot"]  # small steps in t that keep equal offers in order
    scale: Float[Array, ""]  # a t nearer to 0 counts as this large

    def size(self, t: Array) -> Array:
        return jnp.maximum(abs(t), self.scale)

    def at(self, t: Array) -> Float[Array, "slot"]:
        return jnp.clip(self.origin + (t + APART * self.size(t) * self.rank) * self.direction, self.low, self.high)

    def bends(self) -> Float[Array, "2 slot"]:
        moves = (self.high > self.low) & (self.direction != 0)
        return jnp.where(moves, (jnp.stack([self.low, self.high]) - self.origin) / self.direction, jnp.inf)


class Trial(NamedTuple):
    payoff: Float[Array, ""]
    offered_cost: Float[Array, ""]  # of the whole market
    weight: Float[Array, "slot"]  # how fast that rises with each bid, at this dispatch


class Found(NamedTuple):
    bids: Float[Array, "slot"]
    payoff: Float[Array, ""]  # NaN once a clearing has failed
    trials: Int[Array, ""]
    warm: Any  # what the last clearing leaves to the next


def follow(clear: Callable[[Any, Array], tuple[Any, Trial]], line: Line, found: Found, wanted: Array) -> Found:
    """Walk from the first bend to the last, and try both sides of every kink. Nothing is tried unless `wanted`."""
    bends = line.bends()

    def between(left: Array, right: Array) -> Array:
        """The next t to try between two points; infinite if profit is linear from one to the other."""
        (start, start_cost, start_weight), (end, end_cost, end_weight) = ((p[0], p[1], p[2:]) for p in (left, right))
        move = line.at(end) - line.at(start)
        fall = (move * (start_weight - end_weight)).sum()
        kink = start + (end - start) * (end_cost - start_cost - (move * end_weight).sum()) / fall
        margin = UNDERCUT * line.size(kink)
        t = jnp.where(kink - margin > start + margin / 2, kink - margin, kink + margin)
        changes = fall > SAME * (abs(move) * (abs(start_weight) + abs(end_weight))).sum()
        return jnp.where(changes & (t > start + margin / 2) & (t < end - margin / 2), t, jnp.inf)

    def visit(state: tuple[Found, Array, Array, Array, Array]) -> tuple[Found, Array, Array, Array, Array]:
        found, t, left, waiting, count = state
        warm, trial = clear(found.warm, bids := line.at(t))
        best = jnp.where(trial.payoff > found.payoff, bids, found.bids), jnp.maximum(trial.payoff, found.payoff)
        point = jnp.concatenate([jnp.stack([t, trial.offered_cost]), trial.weight])
        waiting = lax.dynamic_update_index_in_dim(waiting, point, count, 0)

        def pass_on(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            left, count = waiting[state[1] - 1], state[1] - 1
            return left, count, between(left, waiting[jnp.maximum(count - 1, 0)])

        inside = jnp.where(count + 1 < DEEPEST, between(left, point), jnp.inf)
        left, count, inside = lax.while_loop(lambda s: (s[1] > 0) & jnp.isinf(s[2]), pass_on, (left, count + 1, inside))
        following = jnp.where(count > 0, inside, jnp.where(bends > left[0], bends, jnp.inf).min())
        return Found(*best, found.trials + 1, warm), following, left, waiting, count

    first = jnp.where(wanted, jnp.where(jnp.isinf(bends.min()), 0, bends.min()), jnp.inf)
    waiting = jnp.zeros((DEEPEST, len(line.origin) + 2))
    start = found, first, waiting[0].at[0].set(first), waiting, jnp.array(0)
    return lax.while_loop(lambda state: jnp.isfinite(state[1]) & ~jnp.isnan(state[0].payoff), visit, start)[0]

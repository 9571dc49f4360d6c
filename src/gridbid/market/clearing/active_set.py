"""A dual active-set Newton method for ramps under a few binding rows.

Only prices are iterated on: one for each island's balance and one for each line held at a limit.
Given those, every column's output is a clipped ramp, so the dual is concave and piecewise quadratic.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from gridbid.market.clearing.line_search import step_length
from gridbid.market.clearing.linear_algebra import combine, directions, invert, largest, times
from gridbid.market.clearing.ramps import Ramps


class Problem(NamedTuple):
    """Find the cheapest outputs whose row values lie from `lower` to `upper`."""

    ramps: Ramps
    lower: Float[Array, "row"]
    upper: Float[Array, "row"]
    coefficients: Callable[[Int[Array, "*held"]], Float[Array, "*held column"]]
    row_values: Callable[[Float[Array, "column"]], Float[Array, "row"]]
    balances: int  # the first rows are equalities, and are always held
    tolerance: Float[Array, ""]  # MW
    most_steps: Int[Array, ""] | int
    farthest: Float[Array, ""]  # a price that moves this far in one step is chasing an infeasible problem


class ActiveSet(NamedTuple):
    """Each place holds a row at the lower bound (sign 1) or the upper (-1), or is empty (0)."""

    row: Int[Array, "held"]
    sign: Float[Array, "held"]
    dual: Float[Array, "held"]
    fill: Float[Array, "column"]  # output over size


class _HeldRows(NamedTuple):
    row: Int[Array, "held"]
    coefficients: Float[Array, "held column"]
    bound: Float[Array, "held"]


class _Point(NamedTuple):
    sign: Float[Array, "held"]
    dual: Float[Array, "held"]
    margin: Float[Array, "column"]  # price above `first`; updated, never recomputed, to keep narrow ramps' digits
    residual: Float[Array, "held"]  # MW by which the row misses its bound
    steps: Int[Array, ""]


def empty_set(balances: int, lines: int, columns: int) -> ActiveSet:
    place = jnp.arange(balances + lines)
    is_balance = place < balances
    return ActiveSet(place * is_balance, is_balance.astype(float), jnp.zeros(len(place)), jnp.zeros(columns))


def solve(problem: Problem, start: ActiveSet) -> tuple[ActiveSet, Bool[Array, ""]]:
    """Settle the held rows, add the most violated row, and repeat until there is none."""
    tolerance, ramps = problem.tolerance, problem.ramps

    def bound(row: Array, sign: Array) -> Array:
        return jnp.where(sign > 0, problem.lower[row], jnp.where(sign < 0, problem.upper[row], 0))

    def unsettled(point: _Point) -> Array:
        return (abs(point.residual).max() > tolerance) & (point.steps < problem.most_steps)

    def settle_then_add(state: tuple[_HeldRows, _Point, Array, Array]) -> tuple[_HeldRows, _Point, Array, Array]:
        held, point, _, _ = state
        point = lax.while_loop(unsettled, partial(_ascend, problem, held), point)
        value = problem.row_values(ramps.output(point.margin))
        excess, worst = largest(jnp.maximum(problem.lower - value, value - problem.upper))
        settled = abs(point.residual).max() <= tolerance
        again = settled & (excess > 2 * tolerance) & (point.sign == 0).any()

        def add() -> tuple[_HeldRows, _Point]:
            sign = jnp.where(value[worst] < problem.lower[worst], 1.0, -1.0)
            put = jnp.arange(len(held.row)) == jnp.argmin(abs(point.sign))
            rows = jnp.where(put[:, None], problem.coefficients(worst), held.coefficients)
            filled = _HeldRows(jnp.where(put, worst, held.row), rows, jnp.where(put, bound(worst, sign), held.bound))
            signs, residual = jnp.where(put, sign, point.sign), jnp.where(put, excess, point.residual)
            return filled, point._replace(sign=signs, residual=residual)

        return *lax.cond(again, add, lambda: (held, point)), again, settled & (excess <= 2 * tolerance)

    held = _HeldRows(start.row, problem.coefficients(start.row), bound(start.row, start.sign))
    begin = held, _reprice(problem, held, start), jnp.array(True), jnp.array(False)
    held, point, _, ok = lax.while_loop(lambda state: state[2], settle_then_add, begin)
    return ActiveSet(held.row, point.sign, point.dual, jnp.clip(point.margin / ramps.width, 0, 1)), ok


def _residual(held: _HeldRows, sign: Array, output: Array) -> Array:
    return sign * (held.bound - times(held.coefficients, output))


def _reprice(problem: Problem, held: _HeldRows, start: ActiveSet) -> _Point:
    """The prices at which the columns that were marginal still are. Lines that then have no price are dropped."""
    ramps, rows = problem.ramps, held.coefficients
    _, sign, dual, fill = start
    marginal = (fill > 0) & (fill < 1)
    inverse = invert(rows, sign, ramps.gain * marginal)
    margin = combine(dual * sign, rows) - ramps.first
    # The second pass removes the rounding of the first, which would otherwise cost a whole step.
    for _ in range(2):
        unclipped = ramps.gain * jnp.where(marginal, margin, fill * ramps.width)
        step, _, _ = directions(inverse, _residual(held, sign, unclipped))
        dual, margin = dual + step, margin + combine(step * sign, rows)
    keep = (jnp.arange(len(sign)) < problem.balances) | (dual > 0)
    margin -= combine(jnp.where(keep, 0, dual * sign), rows)
    return _Point(sign * keep, dual * keep, margin, _residual(held, sign * keep, ramps.output(margin)), jnp.array(0))


def _ascend(problem: Problem, held: _HeldRows, point: _Point) -> _Point:
    """One Newton or ray step. A line whose price falls to zero ends the step and is let go."""
    ramps, rows = problem.ramps, held.coefficients
    sign, dual, margin, residual, steps = point
    marginal = (margin >= 0) & (margin <= ramps.width)
    newton, ray, left = directions(invert(rows, sign, ramps.gain * marginal), residual)
    along_ray = left > jnp.maximum(problem.tolerance / 2, 1e-6 * abs(residual).max())
    step = jnp.where(along_ray, ray, newton)
    rate = combine(step * sign, rows)
    to_zero = jnp.where((jnp.arange(len(sign)) >= problem.balances) & (step < 0), -dual / step, jnp.inf)
    runaway = problem.farthest / abs(step).max()
    # Past the full Newton step the dual may still rise, but at the cost of the marginal columns found so far.
    longest = jnp.minimum(jnp.minimum(to_zero.min(), runaway), jnp.where(along_ray, jnp.inf, 1.0))
    length = step_length(margin, rate, ramps.width, ramps.gain, (step * residual).sum(), longest)
    keep, margin = to_zero > length, margin + length * rate
    steps = jnp.where(length < runaway, steps + 1, problem.most_steps)
    residual = _residual(held, sign * keep, ramps.output(margin))
    return _Point(sign * keep, (dual + length * step) * keep, margin, residual, steps)

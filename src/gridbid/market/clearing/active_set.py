"""A dual active-set Newton method for ramps under a few binding rows.

Only prices are iterated on: one for each island's balance and one for each line held in a slot.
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
    coefficients: Callable[[Int[Array, "*slot"]], Float[Array, "*slot column"]]
    row_values: Callable[[Float[Array, "column"]], Float[Array, "row"]]
    balances: int  # the first rows are equalities, and never leave their slots
    tolerance: Float[Array, ""]  # MW
    most_steps: Int[Array, ""] | int
    farthest: Float[Array, ""]  # a price that moves this far in one step is chasing an infeasible problem


class ActiveSet(NamedTuple):
    """A slot holds its row at the lower bound (sign 1) or the upper (-1), or is empty (0)."""

    row: Int[Array, "slot"]
    sign: Float[Array, "slot"]
    dual: Float[Array, "slot"]
    fill: Float[Array, "column"]  # output over size


class _Slots(NamedTuple):
    row: Int[Array, "slot"]
    coefficients: Float[Array, "slot column"]
    bound: Float[Array, "slot"]


class _Point(NamedTuple):
    sign: Float[Array, "slot"]
    dual: Float[Array, "slot"]
    margin: Float[Array, "column"]  # price above `first`; updated, never recomputed, to keep narrow ramps' digits
    residual: Float[Array, "slot"]  # MW by which the row misses its bound
    steps: Int[Array, ""]


def empty_set(balances: int, slots: int, columns: int) -> ActiveSet:
    slot = jnp.arange(balances + slots)
    is_balance = slot < balances
    return ActiveSet(slot * is_balance, is_balance.astype(float), jnp.zeros(len(slot)), jnp.zeros(columns))


def solve(problem: Problem, start: ActiveSet) -> tuple[ActiveSet, Bool[Array, ""]]:
    """Settle the rows in slots, add the most violated row, and repeat until there is none."""
    tolerance, ramps = problem.tolerance, problem.ramps

    def bound(row: Array, sign: Array) -> Array:
        return jnp.where(sign > 0, problem.lower[row], jnp.where(sign < 0, problem.upper[row], 0))

    def unsettled(point: _Point) -> Array:
        return (abs(point.residual).max() > tolerance) & (point.steps < problem.most_steps)

    def settle_then_add(state: tuple[_Slots, _Point, Array, Array]) -> tuple[_Slots, _Point, Array, Array]:
        slots, point, _, _ = state
        point = lax.while_loop(unsettled, partial(_ascend, problem, slots), point)
        value = problem.row_values(ramps.output(point.margin))
        excess, worst = largest(jnp.maximum(problem.lower - value, value - problem.upper))
        settled = abs(point.residual).max() <= tolerance
        again = settled & (excess > 2 * tolerance) & (point.sign == 0).any()

        def add() -> tuple[_Slots, _Point]:
            sign = jnp.where(value[worst] < problem.lower[worst], 1.0, -1.0)
            put = jnp.arange(len(slots.row)) == jnp.argmin(abs(point.sign))
            rows = jnp.where(put[:, None], problem.coefficients(worst), slots.coefficients)
            filled = _Slots(jnp.where(put, worst, slots.row), rows, jnp.where(put, bound(worst, sign), slots.bound))
            signs, residual = jnp.where(put, sign, point.sign), jnp.where(put, excess, point.residual)
            return filled, point._replace(sign=signs, residual=residual)

        return *lax.cond(again, add, lambda: (slots, point)), again, settled & (excess <= 2 * tolerance)

    slots = _Slots(start.row, problem.coefficients(start.row), bound(start.row, start.sign))
    begin = slots, _reprice(problem, slots, start), jnp.array(True), jnp.array(False)
    slots, point, _, ok = lax.while_loop(lambda state: state[2], settle_then_add, begin)
    return ActiveSet(slots.row, point.sign, point.dual, jnp.clip(point.margin / ramps.width, 0, 1)), ok


def _residual(slots: _Slots, sign: Array, output: Array) -> Array:
    return sign * (slots.bound - times(slots.coefficients, output))


def _reprice(problem: Problem, slots: _Slots, start: ActiveSet) -> _Point:
    """The prices at which the columns that were marginal still are. Lines that then have no price are dropped."""
    ramps, rows = problem.ramps, slots.coefficients
    _, sign, dual, fill = start
    marginal = (fill > 0) & (fill < 1)
    inverse = invert(rows, sign, ramps.gain * marginal)
    margin = combine(dual * sign, rows) - ramps.first
    # The second pass removes the rounding of the first, which would otherwise cost a whole step.
    for _ in range(2):
        unclipped = ramps.gain * jnp.where(marginal, margin, fill * ramps.width)
        step, _, _ = directions(inverse, _residual(slots, sign, unclipped))
        dual, margin = dual + step, margin + combine(step * sign, rows)
    keep = (jnp.arange(len(sign)) < problem.balances) | (dual > 0)
    margin -= combine(jnp.where(keep, 0, dual * sign), rows)
    return _Point(sign * keep, dual * keep, margin, _residual(slots, sign * keep, ramps.output(margin)), jnp.array(0))


def _ascend(problem: Problem, slots: _Slots, point: _Point) -> _Point:
    """One Newton or ray step. A line whose price falls to zero ends the step and leaves its slot."""
    ramps, rows = problem.ramps, slots.coefficients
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
    residual = _residual(slots, sign * keep, ramps.output(margin))
    return _Point(sign * keep, (dual + length * step) * keep, margin, residual, steps)

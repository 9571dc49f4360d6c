"""A dual active-set Newton method for ramps under a few binding rows.

Only prices are iterated on: one for each island's balance and one for each line held in a slot.
Given those, every column's output is a clipped ramp, so the dual is concave and piecewise quadratic.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from gridbid.games.market.price_step import directions, step_length

STEPS_PER_SLOT = 100
# Prices that move this many times the dearest column's in one step are chasing an infeasible problem.
RUNAWAY = 1e7


class Problem(NamedTuple):
    """A column's output rises from 0 to `size` as its price rises from `first` by `width`."""

    first: Float[Array, "column"]
    width: Float[Array, "column"]
    size: Float[Array, "column"]
    lower: Float[Array, "row"]
    upper: Float[Array, "row"]
    coefficients: Callable[[Int[Array, "*slot"]], Float[Array, "*slot column"]]
    row_values: Callable[[Float[Array, "column"]], Float[Array, "row"]]
    balances: int  # the first rows are equalities, and never leave their slots
    tolerance: Float[Array, ""]  # MW


class ActiveSet(NamedTuple):
    """A slot holds its row at the lower bound (sign 1) or the upper (-1), or is empty (0)."""

    row: Int[Array, "slot"]
    sign: Float[Array, "slot"]
    dual: Float[Array, "slot"]
    fill: Float[Array, "column"]  # output over size


class _Work(NamedTuple):
    row: Array
    sign: Array
    dual: Array
    rows: Array  # the slots' constraints are rows @ output >= target
    target: Array
    margin: Array  # price above `first`; updated, never recomputed, which keeps the digits of narrow ramps
    residual: Array
    steps: Array


def empty_set(balances: int, slots: int, columns: int) -> ActiveSet:
    slot = jnp.arange(balances + slots)
    is_balance = slot < balances
    return ActiveSet(slot * is_balance, is_balance.astype(float), jnp.zeros(len(slot)), jnp.zeros(columns))


def solve(problem: Problem, start: ActiveSet) -> tuple[ActiveSet, Bool[Array, ""]]:
    """Solve from `start`, and if that fails, once more from nothing."""
    empty = empty_set(problem.balances, len(start.row) - problem.balances, len(start.fill))

    def attempt(state: tuple[ActiveSet, Array, Array]) -> tuple[ActiveSet, Array, Array]:
        found, ok = _solve_from(problem, state[0])
        return ActiveSet(*(jnp.where(ok, a, b) for a, b in zip(found, empty, strict=True))), ok, state[2] + 1

    first = start, jnp.array(False), jnp.array(0)
    return lax.while_loop(lambda state: ~state[1] & (state[2] < 2), attempt, first)[:2]


def _solve_from(problem: Problem, start: ActiveSet) -> tuple[ActiveSet, Array]:
    first, width, size, lower, upper, coefficients, row_values, balances, tolerance = problem
    gain = size / width
    slot = jnp.arange(len(start.row))
    is_line = slot >= balances
    most_steps = STEPS_PER_SLOT * len(slot)

    def output(margin: Array) -> Array:
        return gain * jnp.clip(margin, 0, width)

    def constraint(row: Array, sign: Array) -> tuple[Array, Array]:
        target = jnp.where(sign > 0, lower[row], jnp.where(sign < 0, -upper[row], 0))
        return sign[..., None] * coefficients(row), target

    def restart() -> _Work:
        """Reprice so that the columns that were marginal still are; drop the lines that then have no price."""
        row, sign, dual, fill = start
        rows, target = constraint(row, sign)
        marginal = (fill > 0) & (fill < 1)
        unclipped = jnp.where(marginal, gain * (dual @ rows - first), fill * size)
        dual += directions(rows, gain * marginal, target - rows @ unclipped)[0]
        keep = ~is_line | (dual > 0)
        dual, rows, target = dual * keep, rows * keep[:, None], target * keep
        margin = dual @ rows - first
        return _Work(row, sign * keep, dual, rows, target, margin, target - rows @ output(margin), jnp.array(0))

    def ascend(w: _Work) -> _Work:
        """One Newton or ray step. A line whose price falls to zero ends the step and leaves its slot."""
        marginal = (w.margin >= 0) & (w.margin <= width)
        newton, ray, left = directions(w.rows, gain * marginal, w.residual)
        step = jnp.where(left > jnp.maximum(tolerance / 2, 1e-6 * abs(w.residual).max()), ray, newton)
        rate = step @ w.rows
        to_zero = jnp.where(is_line & (step < 0), -w.dual / step, jnp.inf)
        runaway = RUNAWAY * abs(first).max() / abs(step).max()
        t = step_length(w.margin, rate, width, gain, step @ w.residual, jnp.minimum(to_zero.min(), runaway))
        keep = to_zero > t
        margin, rows, target = w.margin + t * rate, w.rows * keep[:, None], w.target * keep
        dual, residual = (w.dual + t * step) * keep, target - rows @ output(margin)
        steps = jnp.where(t < runaway, w.steps + 1, most_steps)
        return _Work(w.row, w.sign * keep, dual, rows, target, margin, residual, steps)

    def solve_then_add_line(state: tuple[_Work, Array, Array]) -> tuple[_Work, Array, Array]:
        w = lax.while_loop(lambda w: (abs(w.residual).max() > tolerance) & (w.steps < most_steps), ascend, state[0])
        value = row_values(output(w.margin))
        excess = jnp.maximum(lower - value, value - upper)
        worst, vacant = jnp.argmax(excess), jnp.argmin(abs(w.sign))
        ok = (excess[worst] <= 2 * tolerance) & (w.steps < most_steps)
        again = (excess[worst] > 2 * tolerance) & (w.sign[vacant] == 0) & (w.steps < most_steps)
        sign, put = jnp.where(value[worst] < lower[worst], 1.0, -1.0), again & (slot == vacant)
        new_row, new_target = constraint(worst, sign)
        w = w._replace(
            row=jnp.where(put, worst, w.row),
            sign=jnp.where(put, sign, w.sign),
            rows=jnp.where(put[:, None], new_row, w.rows),
            target=jnp.where(put, new_target, w.target),
            residual=jnp.where(put, excess[worst], w.residual),
        )
        return w, again, ok

    begin = restart(), jnp.array(True), jnp.array(False)
    w, _, ok = lax.while_loop(lambda state: state[1], solve_then_add_line, begin)
    return ActiveSet(w.row, w.sign, w.dual, jnp.clip(w.margin / width, 0, 1)), ok

"""Nodal clearing on a DC network, with the rules of one node for ties, shortage and oversupply."""

from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from gridbid.market.clearing.active_set import ActiveSet, Problem, empty_set, solve
from gridbid.market.clearing.baseline import Baseline, baseline, relief_limits
from gridbid.market.clearing.grid import Grid
from gridbid.market.clearing.linear_algebra import combine, times
from gridbid.market.clearing.ramps import flat_width, relief_ramps, trade_ramps
from gridbid.market.offers.auction import Auction, Cleared

T = TypeVar("T")
STEPS_PER_ROW = 100
# How far one step may move a price, in distances from floor to cap: without relief, and with it.
FARTHEST_TRADING, FARTHEST_RELIEVED = 100, 1e7


class Basis(NamedTuple):
    """What one clearing hands to the next on the same grid, to save it work."""

    active: ActiveSet  # with the trades' fill only
    relief_fill: Float[Array, "relief"]
    strained: Bool[Array, ""]  # whether a price reached the cap or the floor
    baseline: Baseline


class _Solution(NamedTuple):
    active: ActiveSet
    relief_fill: Float[Array, "relief"]
    price: Float[Array, "bus"]
    unserved: Float[Array, "bus"]
    curtailed: Float[Array, "bus"]
    strained: Bool[Array, ""]
    ok: Bool[Array, ""]


def cold_start(grid: Grid, slots: int) -> Basis:
    """A start that knows nothing, with room for `slots` binding lines."""
    shapes = jax.eval_shape(baseline, grid, jnp.zeros(len(grid.nudge)), jnp.zeros(len(grid.offer_bus)))
    blank = jax.tree.map(lambda leaf: jnp.zeros(leaf.shape), shapes)
    active = empty_set(len(grid.reference_bus), slots, grid.by_trade.shape[1])
    return Basis(active, jnp.zeros(len(grid.shed_bus) + len(grid.curtail_bus)), jnp.array(False), blank)


def with_start(tree: T, start: Basis) -> T:
    """Any tree of arrays, with a copy of `start` in place of each Basis in it."""

    def is_basis(node: object) -> bool:
        return isinstance(node, Basis)

    def replaced(node: Any) -> Any:
        if not is_basis(node):
            return node
        return jax.tree.map(lambda leaf: np.array(np.broadcast_to(leaf, node.strained.shape + leaf.shape)), start)

    return jax.tree.map(replaced, tree, is_leaf=is_basis)


def clear(auction: Auction, grid: Grid, basis: Basis) -> tuple[Cleared, Basis]:
    """Clear the network. `ok` is false if too many lines bind, or no dispatch meets the limits. Needs float64."""
    auction, grid, basis = jax.tree.map(jnp.asarray, (auction, grid, basis))
    load, (low, high, _, _), kept = auction.load, auction.offers, basis.baseline
    stale = (kept.load != load).any() | (kept.low != low).any() | (kept.tolerance == 0)
    # Loops that seldom run, here and below, leave their state in place where a `cond` would copy it.
    base, _ = lax.while_loop(lambda state: state[1], lambda _: (baseline(grid, load, low), False), (kept, stale))
    problem = Problem(
        ramps=trade_ramps(auction, base),
        lower=base.lower,
        upper=base.upper,
        coefficients=lambda row: grid.by_trade[row],
        row_values=lambda output: times(grid.by_trade, output),
        balances=len(grid.reference_bus),
        tolerance=base.tolerance,
        most_steps=STEPS_PER_ROW * len(basis.active.row),
        farthest=auction.price_cap - auction.price_floor,
    )

    def with_relief(state: tuple[_Solution, Array]) -> tuple[_Solution, Array]:
        """First from the warm start, then from nothing."""
        warm = basis.active._replace(fill=jnp.concatenate([basis.active.fill, basis.relief_fill]))
        cold = empty_set(problem.balances, len(warm.row) - problem.balances, len(warm.fill))
        start = jax.tree.map(lambda a, b: jnp.where(state[1] == 0, a, b), warm, cold)
        return _solve_with_relief(auction, grid, base, problem, start), state[1] + 1

    # Relief makes up most columns, and is idle while all prices lie between floor and cap.
    first = _solve_trades(auction, grid, problem, basis), jnp.array(0)
    found, _ = lax.while_loop(lambda state: ~state[0].ok & (state[1] < 2), with_relief, first)

    offer_fill, link_fill = jnp.split(found.active.fill, [len(low)])
    accepted, link_flow = low + offer_fill * (high - low), base.link_low + link_fill * (base.link_high - base.link_low)
    flow = _flows(grid, (found.unserved - found.curtailed - load).at[grid.offer_bus].add(accepted), link_flow)
    cleared = Cleared(accepted, found.price, found.unserved, found.curtailed, flow, found.ok)
    return cleared, Basis(found.active, found.relief_fill, found.strained, base)


def _prices(auction: Auction, grid: Grid, active: ActiveSet) -> tuple[Float[Array, "bus"], Bool[Array, ""]]:
    """Each bus's price, and whether any calls for relief."""
    price, cap = combine(active.dual * active.sign, grid.by_bus[active.row]), auction.price_cap
    return price, ~((price >= auction.price_floor) & (price <= cap + flat_width(auction, cap))).all()


def _solve_trades(auction: Auction, grid: Grid, problem: Problem, basis: Basis) -> _Solution:
    most_steps = jnp.where(basis.strained, 0, problem.most_steps)
    active, ok = solve(
        problem._replace(most_steps=most_steps, farthest=FARTHEST_TRADING * problem.farthest), basis.active
    )
    price, strained = _prices(auction, grid, active)
    price, nothing = jnp.minimum(price, auction.price_cap), jnp.zeros_like(price)
    return _Solution(active, jnp.zeros_like(basis.relief_fill), price, nothing, nothing, strained, ok & ~strained)


def _solve_with_relief(auction: Auction, grid: Grid, base: Baseline, problem: Problem, start: ActiveSet) -> _Solution:
    trades, relief = grid.by_trade.shape[1], relief_ramps(auction, grid, base)
    relief_bus = jnp.concatenate([grid.shed_bus, grid.curtail_bus])
    direction = jnp.where(jnp.arange(len(relief_bus)) < len(grid.shed_bus), 1.0, -1.0)

    def by_bus(mw: Float[Array, "relief"]) -> Float[Array, "bus"]:
        return jnp.zeros_like(base.load).at[relief_bus].add(direction * mw)

    def coefficients(row: Int[Array, "*held"]) -> Float[Array, "*held column"]:
        return jnp.concatenate([grid.by_trade[row], grid.by_bus[row][..., relief_bus] * direction], axis=-1)

    problem = problem._replace(
        ramps=problem.ramps.join(relief),
        coefficients=coefficients,
        row_values=lambda output: grid.by_trade @ output[:trades] + grid.by_bus @ by_bus(output[trades:]),
        farthest=FARTHEST_RELIEVED * problem.farthest,
    )
    active, ok = solve(problem, start)
    price, strained = _prices(auction, grid, active)
    for bound in auction.price_cap, auction.price_floor:
        price = jnp.where(abs(price - bound) <= 3 * flat_width(auction, bound), bound, price)
    trade_fill, relief_fill = jnp.split(active.fill, [trades])
    net, (sheddable, curtailable, room) = by_bus(relief.output(relief_fill * relief.width)), relief_limits(grid, base)
    unserved = jnp.where(net > room, jnp.minimum(net, sheddable), 0)
    curtailed = jnp.where(-net > room, jnp.minimum(-net, curtailable), 0)
    return _Solution(active._replace(fill=trade_fill), relief_fill, price, unserved, curtailed, strained, ok)


def _flows(grid: Grid, injection: Float[Array, "bus"], link_flow: Float[Array, "link"]) -> Float[Array, "line"]:
    links = grid.links
    delivered = (1 - links.loss_share) * link_flow - links.loss_fixed
    injection = injection.at[links.start].add(-link_flow).at[links.end].add(delivered)
    rows = jnp.concatenate([grid.by_bus @ injection, grid.unlimited_by_bus @ injection])
    return jnp.concatenate([rows[grid.line_row] + grid.idle_flow, link_flow])

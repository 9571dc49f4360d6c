"""Nodal clearing on a DC network, with the rules of one node for ties, shortage and oversupply."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from gridbid.games.market.active_set import ActiveSet, Problem, empty_set, solve
from gridbid.games.market.grid import Grid
from gridbid.games.market.offers import Auction, Cleared
from gridbid.games.market.ramps import NUDGE, RAMP, Baseline, baseline, ramps


class Basis(NamedTuple):
    """What one clearing hands to the next on the same grid, to save it work."""

    active: ActiveSet
    baseline: Baseline


def cold_start(grid: Grid, slots: int) -> Basis:
    """A start that knows nothing, with room for `slots` binding lines."""
    shapes = jax.eval_shape(baseline, grid, jnp.zeros(len(grid.nudge)), jnp.zeros(len(grid.offer_bus)))
    blank = jax.tree.map(lambda leaf: jnp.zeros(leaf.shape, leaf.dtype), shapes)
    return Basis(empty_set(len(grid.reference_bus), slots, len(grid.offer_bus) + len(blank.size)), blank)


def clear(auction: Auction, grid: Grid, basis: Basis) -> tuple[Cleared, Basis]:
    """Clear the network. `ok` is false if the slots overflow or no dispatch meets the limits. Needs float64."""
    grid = jax.tree.map(jnp.asarray, grid)
    load, low, kept = auction.load, auction.offers.low, basis.baseline
    unchanged = (kept.load == load).all() & (kept.low == low).all() & (kept.tolerance > 0)
    base = lax.cond(unchanged, lambda: kept, lambda: baseline(grid, load, low))
    first, width, size = ramps(auction, grid, base)
    segments, trades = len(low), grid.by_trade.shape[1]

    def relief(output: Float[Array, "column"]) -> tuple[Array, Array]:
        """MW shed and curtailed at each bus."""
        shed, curtailed = jnp.split(output[trades:], [len(grid.shed_bus)])
        return jnp.zeros_like(load).at[grid.shed_bus].set(shed), jnp.zeros_like(load).at[grid.curtail_bus].set(
            curtailed
        )

    def coefficients(row: Int[Array, "*slot"]) -> Float[Array, "*slot column"]:
        by_bus = grid.by_bus[row]
        return jnp.concatenate([grid.by_trade[row], by_bus[..., grid.shed_bus], -by_bus[..., grid.curtail_bus]], -1)

    def row_values(output: Float[Array, "column"]) -> Float[Array, "row"]:
        traded = grid.by_trade @ output[:trades]
        relieved = (output[trades:] > 0).any()
        return lax.cond(relieved, lambda: traded + grid.by_bus @ jnp.subtract(*relief(output)), lambda: traded)

    islands = len(grid.reference_bus)
    problem = Problem(first, width, size, base.lower, base.upper, coefficients, row_values, islands, base.tolerance)
    active, ok = solve(problem, basis.active)

    output = active.fill * size
    accepted, link_flow = low + output[:segments], base.link_low + output[segments:trades]
    price = (active.dual * active.sign) @ grid.by_bus[active.row]
    for bound in auction.price_cap, auction.price_floor:
        price = jnp.where(abs(price - bound) <= 3 * RAMP * abs(bound), bound, price)
    shed, curtailed = relief(output)
    room = NUDGE * base.tolerance * grid.nudge_room
    unserved = jnp.where(shed > room, jnp.minimum(shed, base.sheddable), 0)
    curtailed = jnp.where(curtailed > room, jnp.minimum(curtailed, base.curtailable), 0)
    flow = _flows(grid, (unserved - curtailed - load).at[grid.offer_bus].add(accepted), link_flow)
    return Cleared(accepted, price, unserved, curtailed, flow, ok), Basis(active, base)


def _flows(grid: Grid, injection: Float[Array, "bus"], link_flow: Float[Array, "link"]) -> Float[Array, "line"]:
    links = grid.links
    delivered = (1 - links.loss_share) * link_flow - links.loss_fixed
    injection = jnp.asarray(injection).at[links.start].add(-link_flow).at[links.end].add(delivered)
    rows = jnp.concatenate([grid.by_bus @ injection, grid.unlimited_by_bus @ injection])
    return jnp.concatenate([rows[grid.line_row] + grid.idle_flow, link_flow])

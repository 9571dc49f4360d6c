"""The network with every column at zero output. No bid changes it, so it is kept between clearings."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float

from gridbid.market.clearing.grid import Grid

TOLERANCE = 2e-13  # of the market's volume
NUDGE = 100  # tolerances of extra injection, once to twice at each bus, which select the lowest prices
LONGEST_LINK = 100  # market volumes; a looser limit would drown the rest in rounding


class Baseline(NamedTuple):
    load: Float[Array, "bus"]
    low: Float[Array, "segment"]
    lower: Float[Array, "row"]  # the rows' bounds, less what the baseline already puts on them
    upper: Float[Array, "row"]
    link_low: Float[Array, "link"]
    link_high: Float[Array, "link"]
    tolerance: Float[Array, ""]  # MW


def baseline(grid: Grid, load: Float[Array, "bus"], low: Float[Array, "segment"]) -> Baseline:
    links = grid.links
    volume = abs(load).sum() + abs(low).sum() + abs(links.loss_fixed).sum()
    volume = jnp.where(volume > 0, volume, 1.0)
    tolerance = TOLERANCE * volume
    link_low = jnp.maximum(links.flow_min, -LONGEST_LINK * volume)
    link_high = jnp.minimum(links.flow_max, LONGEST_LINK * volume)
    surplus = (-load).at[grid.offer_bus].add(low).at[links.end].add(-links.loss_fixed)

    # An area that needs nothing has no lowest price; a nudge the other way finds its lowest offer.
    nudge = NUDGE * tolerance * grid.nudge
    area_surplus, area_nudge = jnp.zeros((2, len(load))).at[:, grid.area].add(jnp.stack([surplus, nudge]))[:, grid.area]
    surplus += jnp.where(abs(area_surplus + area_nudge / 2) <= 0.6 * area_nudge, -nudge, nudge)
    surplus = surplus.at[links.start].add(-link_low).at[links.end].add((1 - links.loss_share) * link_low)
    value = grid.by_bus @ surplus
    return Baseline(load, low, grid.lower - value, grid.upper - value, link_low, link_high, tolerance)


def relief_limits(grid: Grid, base: Baseline) -> tuple[Float[Array, "bus"], Float[Array, "bus"], Float[Array, "bus"]]:
    """MW that each bus can shed, that it can curtail, and that it gets on top of both for the nudges."""
    curtailable = jnp.maximum(-base.load, 0).at[grid.offer_bus].add(jnp.maximum(base.low, 0))
    return jnp.maximum(base.load, 0), curtailable, NUDGE * base.tolerance * grid.nudge_relief

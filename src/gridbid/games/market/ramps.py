"""Everything that can move in a network clearing, as ramps: output that rises with a price.

The columns are the segments, the links, load shedding and curtailment, in that order. A flat offer is
a very narrow ramp, which makes the dispatch unique and shares ties by volume.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from gridbid.games.market.grid import Grid
from gridbid.games.market.offers import Auction
from gridbid.games.market.one_node import ROUNDING

RAMP = 5e-8  # a flat offer's width, as a share of its price
# A price near zero has no scale of its own, so it counts as this share of the mean offer, or of the cap.
LEAST_OF_MEAN, LEAST_OF_CAP = 0.02, 1e-6
TOLERANCE = 2e-13  # of the market's volume
NUDGE = 100  # tolerances of extra injection, once to twice at each bus, which select the lowest prices
LONGEST_LINK = 100  # market volumes; stands in for a link's missing limit


class Baseline(NamedTuple):
    """The network with every column at zero output. No bid changes it, so it is kept between clearings."""

    load: Float[Array, "bus"]
    low: Float[Array, "segment"]
    lower: Float[Array, "row"]  # the rows' bounds, less what the baseline already puts on them
    upper: Float[Array, "row"]
    link_low: Float[Array, "link"]
    sheddable: Float[Array, "bus"]
    curtailable: Float[Array, "bus"]
    size: Float[Array, "other_column"]  # of the columns after the segments
    tolerance: Float[Array, ""]  # MW


def baseline(grid: Grid, load: Float[Array, "bus"], low: Float[Array, "segment"]) -> Baseline:
    links, nothing = grid.links, jnp.zeros_like(load)
    volume = abs(load).sum() + abs(low).sum() + abs(links.loss_fixed).sum()
    volume = jnp.where(volume > 0, volume, 1.0)
    tolerance = TOLERANCE * volume
    link_low = jnp.maximum(links.flow_min, -LONGEST_LINK * volume)
    link_high = jnp.minimum(links.flow_max, LONGEST_LINK * volume)
    surplus = (-load).at[grid.offer_bus].add(low).at[links.end].add(-links.loss_fixed)

    # An area that needs nothing has no lowest price; a nudge the other way finds its lowest offer.
    nudge = NUDGE * tolerance * grid.nudge
    area_surplus, area_nudge = (nothing.at[grid.area].add(mw)[grid.area] for mw in (surplus, nudge))
    surplus += jnp.where(abs(area_surplus + area_nudge / 2) <= 0.6 * area_nudge, -nudge, nudge)
    surplus = surplus.at[links.start].add(-link_low).at[links.end].add((1 - links.loss_share) * link_low)

    sheddable = jnp.maximum(load, 0)
    curtailable = jnp.maximum(-load, 0).at[grid.offer_bus].add(jnp.maximum(low, 0))
    room = NUDGE * tolerance * grid.nudge_room
    size = [link_high - link_low, (sheddable + room)[grid.shed_bus], (curtailable + room)[grid.curtail_bus]]
    value = grid.by_bus @ surplus
    lower, upper = grid.lower - value, grid.upper - value
    return Baseline(load, low, lower, upper, link_low, sheddable, curtailable, jnp.concatenate(size), tolerance)


def ramps(auction: Auction, grid: Grid, base: Baseline) -> tuple[Array, Array, Array]:
    """Each column's first price, width in price, and size in MW."""
    low, high, price, slope = auction.offers
    cap, floor = auction.price_cap, auction.price_floor
    size, first = high - low, price + slope * low
    rise = slope * size
    mean = jnp.where(size > 0, abs(first) + rise / 2, 0).sum() / max(len(size), 1)
    least = jnp.maximum(LEAST_OF_MEAN * mean, LEAST_OF_CAP * jnp.maximum(abs(cap), abs(floor)))

    def narrow(price: Array) -> Array:
        return RAMP * jnp.maximum(abs(price), least)

    width = jnp.maximum(rise, narrow(first))
    if auction.tie_order is not None:
        first, width = _queue(first, width, (rise <= 0) & (size > 0), auction.tie_order)
    links, shed, curtail = len(base.link_low), len(grid.shed_bus), len(grid.curtail_bus)
    link_width = jnp.full(links, narrow(mean))
    link_first = link_width * base.link_low / jnp.maximum(base.size[:links], base.tolerance)
    # Shedding starts where an offer at the cap ends. Curtailment takes power out, so it earns minus the price.
    firsts = [first, link_first, jnp.full(shed, cap + narrow(cap)), jnp.full(curtail, -floor)]
    widths = [width, link_width, jnp.full(shed, narrow(cap)), jnp.full(curtail, narrow(floor))]
    return jnp.concatenate(firsts), jnp.concatenate(widths), jnp.concatenate([size, base.size])


def _queue(first: Array, width: Array, flat: Bool[Array, "segment"], order: Array) -> tuple[Array, Array]:
    """Give tied offers consecutive parts of the ramp that they would otherwise share."""
    tied = flat & flat[:, None] & (abs(first - first[:, None]) <= ROUNDING * abs(first))
    width = width / jnp.maximum(tied.sum(axis=1), 1)
    return first + width * (tied & (order < order[:, None])).sum(axis=1), width

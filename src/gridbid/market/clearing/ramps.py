"""Everything that can move in a network clearing, as ramps: output that rises with a price.

The columns are the trades (segments, then links) and the relief (load shedding, then curtailment).
A flat offer is a very narrow ramp, which makes the dispatch unique and shares ties by volume.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from gridbid.market.clearing.baseline import Baseline, relief_limits
from gridbid.market.clearing.grid import Grid
from gridbid.market.clearing.one_node import ROUNDING
from gridbid.market.offers.auction import Auction

RAMP = 5e-8  # a flat offer's width, as a share of its price
# A price near zero has no scale of its own, so it counts as this share of the mean offer, or of the cap.
LEAST_OF_MEAN, LEAST_OF_CAP = 0.02, 1e-6


class Ramps(NamedTuple):
    """Output rises from 0 by `gain` MW for each unit of price above `first`, for `width` such units."""

    first: Float[Array, "column"]
    width: Float[Array, "column"]
    gain: Float[Array, "column"]

    def output(self, margin: Float[Array, "column"]) -> Float[Array, "column"]:
        return self.gain * jnp.clip(margin, 0, self.width)

    def join(self, other: "Ramps") -> "Ramps":
        return Ramps(*map(jnp.concatenate, zip(self, other, strict=True)))


def flat_width(auction: Auction, price: Float[Array, "*column"]) -> Float[Array, "*column"]:
    low, high, offer_price, slope = auction.offers
    bound = jnp.maximum(abs(auction.price_cap), abs(auction.price_floor))
    middle = jnp.minimum(abs(offer_price + slope * (low + high) / 2), bound)
    mean = jnp.where(high > low, middle, 0).sum() / max(len(low), 1)
    return RAMP * jnp.maximum(abs(price), jnp.maximum(LEAST_OF_MEAN * mean, LEAST_OF_CAP * bound))


def trade_ramps(auction: Auction, base: Baseline) -> Ramps:
    low, high, price, slope = auction.offers
    size, first = high - low, price + slope * low
    width = jnp.maximum(slope * size, flat_width(auction, first))
    if auction.tie_order is not None:
        first, width = _queue(first, width, (slope <= 0) & (size > 0), auction.tie_order)
    # A link's ramp passes through no flow at equal prices.
    link_size = base.link_high - base.link_low
    link_width = jnp.full_like(link_size, flat_width(auction, jnp.zeros(())))
    link_first = link_width * base.link_low / jnp.maximum(link_size, base.tolerance)
    return Ramps(first, width, size / width).join(Ramps(link_first, link_width, link_size / link_width))


def relief_ramps(auction: Auction, grid: Grid, base: Baseline) -> Ramps:
    """Shedding starts where an offer at the cap ends. Curtailment takes power out, so it earns minus the price."""

    def flat(first: Array, size: Array) -> Ramps:
        width = flat_width(auction, first)
        return Ramps(jnp.full_like(size, first), jnp.full_like(size, width), size / width)

    sheddable, curtailable, room = relief_limits(grid, base)
    shedding = flat(auction.price_cap + flat_width(auction, auction.price_cap), (sheddable + room)[grid.shed_bus])
    return shedding.join(flat(-auction.price_floor, (curtailable + room)[grid.curtail_bus]))


def _queue(first: Array, width: Array, flat: Bool[Array, "segment"], order: Array) -> tuple[Array, Array]:
    """Give tied offers consecutive parts of the ramp that they would otherwise share."""
    tied = flat & flat[:, None] & (abs(first - first[:, None]) <= ROUNDING * abs(first))
    width = width / jnp.maximum(tied.sum(axis=1), 1)
    return first + width * (tied & (order < order[:, None])).sum(axis=1), width

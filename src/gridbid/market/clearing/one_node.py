"""Exact clearing of one node: the lowest price at which supply covers demand."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from gridbid.market.offers.auction import Auction, Cleared, Offers

# Prices or volumes this close, relatively, are equal: 1.1 * 20 ties with 22, and 0.1 + 0.2 MW ends at 0.3.
ROUNDING = 1e-12
# Up to this many segments, sloped or flat, trying all corners of the supply curve at once beats a search.
FEW_SEGMENTS = 256


class Supply(NamedTuple):
    """Each segment's MW above its `low`, and the prices of the first and the last of them."""

    size: Float[Array, "segment"]
    first: Float[Array, "segment"]
    last: Float[Array, "segment"]
    rate: Float[Array, "segment"]  # MW for each unit of price in between; 0 if flat

    @classmethod
    def of(cls, offers: Offers, limits: tuple[Array, ...] = ()) -> "Supply":
        """A price that ties with one of the `limits` is moved onto it."""
        low, high, price, slope = offers
        ends = [price + slope * low, price + slope * high]
        for limit in limits:
            ends = [jnp.where(ties(end, limit), limit, end) for end in ends]
        width = ends[1] - ends[0]
        return cls(high - low, ends[0], ends[1], jnp.where(width > 0, (high - low) / jnp.where(width > 0, width, 1), 0))

    def at(self, price: Float[Array, ""], sloped: bool, *, whole: bool = True) -> Float[Array, "segment"]:
        """Flat offers at this very price are taken `whole`, or else not at all."""
        partly = jnp.maximum(price - self.first, 0) * self.rate if sloped else 0.0
        return jnp.where(price >= self.last if whole else price > self.last, self.size, partly)


def ties(one: Array, other: Array) -> Array:
    return jnp.abs(one - other) <= ROUNDING * jnp.abs(other)


def slack_in(auction: Auction) -> Float[Array, ""]:
    """Supply that is short by no more than these MW covers the load."""
    return ROUNDING * (jnp.abs(auction.load[0]) + jnp.abs(auction.offers.low).sum())


def clear(auction: Auction, *, sloped: bool = True) -> Cleared:
    """Clear one node. `sloped=False` promises that every slope is 0, which halves the work."""
    low, cap, floor, load = auction.offers.low, auction.price_cap, auction.price_floor, auction.load[0]
    size, first, last, mw_per_price = offered = Supply.of(auction.offers)
    needed, slack = load - low.sum(), slack_in(auction)

    def supply(price: Float[Array, ""]) -> Float[Array, "segment"]:
        return offered.at(price, sloped)

    corners = jnp.where(size > 0, jnp.stack([first, last] if sloped else [first]), cap)
    corners = jnp.clip(corners, floor, cap)
    below, price = _bracket(corners, lambda price: supply(price).sum() >= needed - slack, floor, cap)

    def at_price(price: Float[Array, ""]) -> tuple[Array, Array]:
        """MW that each segment surely sells, and MW that it is indifferent about."""
        tied = (last <= first) & ties(first, price)
        return jnp.where(tied, 0.0, supply(price)), jnp.where(tied, size, 0.0)

    if sloped:
        # Between two corners supply is a straight line, so the price may lie short of the upper one.
        rising = jnp.where((first <= below) & (last >= price), mw_per_price, 0.0).sum()
        crossing = below + (needed - supply(below).sum()) / jnp.where(rising > 0, rising, 1.0)
        price = jnp.where(rising > 0, jnp.clip(crossing, below, price), price)
    price = jnp.where(needed < -slack, floor, price)

    sure, tied = at_price(price)
    accepted = low + sure + _share(tied, needed - sure.sum(), auction.tie_order)
    short = load - accepted.sum()
    unserved = jnp.where((price >= cap) & (short > slack), short, 0.0)
    curtailed = jnp.where((price <= floor) & (short < -slack), -short, 0.0)
    return Cleared(accepted, price[None], unserved[None], curtailed[None], jnp.zeros(0), jnp.array(True))


def _bracket(corners: Array, covers: Callable[[Array], Array], floor: Array, cap: Array) -> tuple[Array, Array]:
    """The highest corner at which supply falls short, and the lowest at which it does not."""
    segments, corners = corners.shape[1], corners.ravel()
    if segments <= FEW_SEGMENTS:
        covered = jax.vmap(covers)(corners)
        return jnp.where(covered, floor, corners).max(), jnp.where(covered, corners, cap).min()

    def undecided(short: Array, enough: Array) -> Array:
        return (corners > short) & (corners < enough)

    def halve(bracket: tuple[Array, Array]) -> tuple[Array, Array]:
        inside = undecided(*bracket)
        mean = jnp.where(inside, corners, 0).sum() / inside.sum()
        pivot = corners[jnp.argmin(jnp.where(inside, jnp.abs(corners - mean), jnp.inf))]
        covered = covers(pivot)
        return jnp.where(covered, bracket[0], pivot), jnp.where(covered, pivot, bracket[1])

    short, enough = lax.while_loop(lambda bracket: undecided(*bracket).any(), halve, (floor - jnp.inf, cap))
    return jnp.maximum(short, floor), enough


def _share(tied: Float[Array, "segment"], left: Float[Array, ""], order: Array | None) -> Float[Array, "segment"]:
    """Divide what is left among the offers at the clearing price."""
    if order is None:
        total = tied.sum()
        return tied * jnp.clip(left / jnp.where(total > 0, total, 1.0), 0, 1)
    one, other = order[:, None], order[None, :]
    ahead = jnp.where((other < one) | ((other == one) & jnp.tri(len(order), k=-1, dtype=bool)), tied, 0.0).sum(axis=1)
    return jnp.clip(left - ahead, 0, tied)

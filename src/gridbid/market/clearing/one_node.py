"""Exact clearing of one node: the lowest price at which supply covers demand."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from gridbid.market.offers.auction import Auction, Cleared

# Prices or volumes this close, relatively, are equal: 1.1 * 20 ties with 22, and 0.1 + 0.2 MW ends at 0.3.
ROUNDING = 1e-12
# Up to this many corners of the supply curve, trying all at once beats a search.
FEW_CORNERS = 400


def clear(auction: Auction, *, sloped: bool = True) -> Cleared:
    """Clear one node. `sloped=False` promises that every slope is 0, which halves the work."""
    low, high, offer_price, slope = auction.offers
    cap, floor, load = auction.price_cap, auction.price_floor, auction.load[0]
    size = high - low
    first, last = offer_price + slope * low, offer_price + slope * high
    flat = last <= first
    mw_per_price = jnp.where(flat, 0.0, 1 / jnp.where(flat, 1.0, slope))
    needed = load - low.sum()
    slack = ROUNDING * (jnp.abs(load) + jnp.abs(low).sum())

    def supply(price: Float[Array, ""]) -> Float[Array, "segment"]:
        """MW above `low`, with flat offers at this very price taken whole."""
        partly = jnp.maximum(price - first, 0) * mw_per_price if sloped else 0.0
        return jnp.where(price >= last, size, partly)

    corners = jnp.where(size > 0, jnp.stack([first, last] if sloped else [first]), cap).ravel()
    corners = jnp.clip(corners, floor, cap)
    below, price = _bracket(corners, lambda price: supply(price).sum() >= needed - slack, floor, cap)

    def at_price(price: Float[Array, ""]) -> tuple[Array, Array]:
        """MW that each segment surely sells, and MW that it is indifferent about."""
        tied = flat & (jnp.abs(first - price) <= ROUNDING * jnp.abs(price))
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
    if len(corners) <= FEW_CORNERS:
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

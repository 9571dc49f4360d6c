"""What goes into a clearing and what comes out, on one node or a network."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float


class Offers(NamedTuple):
    """Each segment takes any q from `low` to `high` MW and asks `price + slope * q` for the last MW.

    Sellers have positive q and elastic buyers negative q. A slope of 0 is a flat block.
    """

    low: Float[Array, "segment"]
    high: Float[Array, "segment"]
    price: Float[Array, "segment"]
    slope: Float[Array, "segment"]

    def area(self, accepted: Float[Array, "segment"]) -> Float[Array, "segment"]:
        """Under each offer, per hour."""
        return (self.price + self.slope * accepted / 2) * accepted

    def join(self, other: "Offers") -> "Offers":
        return Offers(*map(jnp.concatenate, zip(self, other, strict=True)))


class Auction(NamedTuple):
    """One period's market."""

    offers: Offers
    load: Float[Array, "bus"]  # MW, inelastic; negative load is an injection
    price_cap: Float[Array, ""]  # load is shed at this price, after offers at the same price
    price_floor: Float[Array, ""]  # must-run output is curtailed at this price
    # Tied flat offers fill in rising order of these, which on a network are 0, 1, ...; None shares them by volume.
    tie_order: Float[Array, "segment"] | None = None


class Cleared(NamedTuple):
    """Accepted offers + unserved - curtailed = load, over each island."""

    accepted: Float[Array, "segment"]  # MW, before any curtailment
    price: Float[Array, "bus"]
    unserved: Float[Array, "bus"]  # MW, at most the bus's positive load
    curtailed: Float[Array, "bus"]  # MW, at most the bus's positive `low`s plus its negative load
    flow: Float[Array, "line"]  # MW, positive from `from` to `to`
    ok: Bool[Array, ""]  # if false, nothing above means anything

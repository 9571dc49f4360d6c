"""One node's offers, added up in order of price."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from gridbid.market.clearing.one_node import Supply
from gridbid.market.offers.auction import Auction
from gridbid.market.sorting import rising_order


class Curve(NamedTuple):
    """All supply from the price floor to the cap: a rise to each price, and then a flat step at it."""

    price: Float[Array, "step"]
    price_before: Float[Array, "step"]
    rise: Float[Array, "step"]  # MW that sloped offers add on the way
    step: Float[Array, "step"]  # MW
    total: Float[Array, "step"]  # MW by the step's end
    segment: Int[Array, "step"]


def merit_order(auction: Auction, sloped: bool, *, sheds: bool) -> tuple[Curve, Float[Array, ""]]:
    """Also the MW that sloped offers supply by the floor, where the curve starts.

    The curve has a step at the cap, after the offers there. If it `sheds`, that step covers any load.
    """
    floor, cap = auction.price_floor, auction.price_cap
    size, first, last, rate = Supply.of(auction.offers, (floor, cap))
    flat, by_floor = last <= first, (rate * (jnp.clip(floor, first, last) - first)).sum()
    shed = sheds * (2 * jnp.abs(auction.load[0] - auction.offers.low.sum() - by_floor) + 1)
    # What cannot be taken goes behind the shed load.
    counts = (size > 0) & (first <= cap)
    prices = jnp.concatenate([jnp.where(counts, jnp.maximum(first, floor), jnp.inf), cap[None]])
    steps, rates = jnp.append(jnp.where(flat & counts, size, 0), shed), jnp.append(rate * counts, 0)
    if sloped:
        prices = jnp.append(prices, jnp.where(counts & ~flat, jnp.maximum(last, floor), jnp.inf))
        steps, rates = jnp.append(steps, jnp.zeros_like(size)), jnp.append(rates, -rate * counts)
    # A nearly flat offer supplies all its MW within the last digits of a price.
    segment = jnp.argsort(prices) if sloped else rising_order(prices)
    prices, steps = jnp.minimum(prices[segment], cap), steps[segment]
    before = jnp.append(floor, prices[:-1])
    rises = _rates_before(rates[segment]) * (prices - before) if sloped else jnp.zeros_like(prices)
    return Curve(prices, before, rises, steps, jnp.cumsum(rises + steps), segment), by_floor


def _rates_before(changes: Float[Array, "step"]) -> Float[Array, "step"]:
    """A running sum in which a nearly flat offer's huge rate, added and taken away again, leaves no error behind."""
    grain = jnp.ldexp(1.0, jnp.frexp(jnp.abs(changes).sum())[1] - 50)
    coarse = jnp.round(changes / grain) * grain  # these add up exactly
    rates = jnp.append(0, (jnp.cumsum(coarse) + jnp.cumsum(changes - coarse))[:-1])
    return jnp.where(rates > 1e-9 * grain, rates, 0)

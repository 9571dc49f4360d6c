"""Clearing one firm's offers against its rivals', in a time that grows with the logarithm of their number.

A period's offers are sorted once. The rivals supply the whole curve less the firm's present offers. A binary search
finds the two prices between which the market clears, and between those the rivals are no more than three segments.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from gridbid.market.clearing import one_node
from gridbid.market.clearing.merit_order import merit_order
from gridbid.market.clearing.one_node import ROUNDING, Supply, slack_in, ties
from gridbid.market.offers.auction import Auction, Cleared, Offers
from gridbid.market.stage import OneNode


class Levels(NamedTuple):
    """The supply curve at the floor, the cap and each price where it bends. Prices that tie are one level."""

    lowest: Float[Array, "*period level"]  # of the prices that tie; infinite in the spare levels at the end
    highest: Float[Array, "*period level"]
    before: Float[Array, "*period level"]  # MW above the offers' `low`, without the flat offers at this level
    through: Float[Array, "*period level"]  # and with them


class Totals(NamedTuple):
    """In MW."""

    load: Float[Array, "*period"]
    low: Float[Array, "*period"]
    must_run: Float[Array, "*period"]  # with negative load
    slack: Float[Array, "*period"]


class Rivals(NamedTuple):
    levels: Levels  # of all periods, since a copy of its own for each firm would cost more than the search
    period: Int[Array, ""]
    totals: Totals  # of the whole market
    present: Offers  # the firm's own part of both


def sort_offers(auction: Auction, sloped: bool) -> tuple[Levels, Totals]:
    floor, load, low = auction.price_floor, auction.load[0], auction.offers.low
    curve, by_floor = merit_order(auction, sloped, sheds=False)
    under_floor = Supply.of(auction.offers, (floor,)).at(floor, sloped, whole=False).sum()
    level, count = jnp.cumsum(~ties(curve.price_before, curve.price)), len(curve.price) + 1
    through = by_floor + curve.total
    lowest, before = (jax.ops.segment_min(values, level, count) for values in (curve.price, through - curve.step))
    highest, through = (jax.ops.segment_max(values, level, count) for values in (curve.price, through))
    levels = Levels(
        lowest.at[0].set(floor),
        jnp.where(jnp.arange(count) > level[-1], jnp.inf, highest.at[0].max(floor)),
        before.at[0].set(under_floor),
        through.at[0].max(under_floor),
    )
    return levels, Totals(load, low.sum(), jnp.maximum(low, 0).sum() + jnp.maximum(-load, 0), slack_in(auction))


@dataclass(frozen=True)
class AgainstRivals(OneNode):
    """One node whose auction holds one firm's offers. Its `system` is the `Rivals`, who bring the load with them."""

    def clear(self, auction: Auction, system: Any, warm: Any, sloped: bool) -> tuple[Cleared, Any]:
        own, (_, _, totals, present) = auction.offers, system
        stand_ins, top = _stand_ins(auction, system, sloped)
        cleared = one_node.clear(
            Auction(own.join(stand_ins), totals.load[None], top, auction.price_floor), sloped=sloped
        )
        share = jnp.maximum(present.low, 0).sum() / jnp.where(totals.must_run > 0, totals.must_run, 1)
        return cleared._replace(
            accepted=cleared.accepted[: len(own.low)], unserved=jnp.zeros(1), curtailed=share * cleared.curtailed
        ), None


def _stand_ins(auction: Auction, rivals: Rivals, sloped: bool) -> tuple[Offers, Float[Array, ""]]:
    """The rivals' steps at the levels on either side of the price, and their rise in between. Also the upper level."""
    (levels, period, totals, _), cap = rivals, auction.price_cap
    tried, present = Supply.of(auction.offers), Supply.of(rivals.present, (auction.price_floor, cap))
    needed, count = totals.load - totals.low, levels.lowest.shape[1]

    def halve(_: Array, span: tuple[Array, Array]) -> tuple[Array, Array]:
        middle = (span[0] + span[1]) // 2
        price, total = levels.highest[period, middle], levels.through[period, middle]
        supply = total + (tried.at(price, sloped) - present.at(price, sloped)).sum()
        # Even where nothing is needed, the price is that of an offer.
        covers = (price >= cap) | ((supply >= needed - totals.slack) & (supply > ROUNDING * total))
        return jnp.where(covers, span[0], middle + 1), jnp.where(covers, middle, span[1])

    upper = lax.fori_loop(0, (count - 1).bit_length(), halve, (jnp.int32(0), jnp.int32(count - 1)))[1]

    def of_rivals(level: Array) -> tuple[Array, Array, Array, Array]:
        lowest, highest, before, through = (values[period, level] for values in levels)
        before -= present.at(lowest, sloped, whole=False).sum()
        return lowest, before, through - present.at(highest, sloped).sum(), ROUNDING * through

    (bottom, start, passed, _), (top, reached, end, residue) = of_rivals(jnp.maximum(upper - 1, 0)), of_rivals(upper)
    sizes = (passed - start) * (upper > 0), end - reached, reached - passed
    lower_step, upper_step, rise = (jnp.where(size > residue, size, 0) for size in sizes)
    low = totals.low - rivals.present.low.sum()
    segments = [(start, start + lower_step, bottom, 0.0), (low, low + upper_step, top, 0.0)]
    if sloped:
        segments.append((0.0, rise, bottom, (top - bottom) / jnp.where(rise > 0, rise, jnp.inf)))
    return Offers(*map(jnp.array, zip(*segments, strict=True))), top

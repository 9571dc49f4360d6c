"""Every firm's best reply on one node, for flat offers under a uniform price.

The others' offers leave a firm a residual demand curve. By its own offers it can pick any point on that curve, and
it serves that output with its cheapest blocks. So each block in turn is taken as the last one to run, and walks the
short stretch of the curve on which that is so. One sort of the offers serves all firms.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from gridbid.market.clearing.merit_order import Curve, merit_order
from gridbid.market.clearing.one_node import slack_in
from gridbid.market.conditions import add_up
from gridbid.market.offers.auction import Auction
from gridbid.market.sorting import order_of, rising_order


class Owners(NamedTuple):
    """Who is behind an auction's first segments. The others belong to no firm that replies."""

    firm: Int[Array, "block"]  # `len(position)` for none
    moves: Bool[Array, "block"]  # whether its firm chooses its offer; if not, it is offered at cost
    cost: Float[Array, "block"]  # of its first MW above `low`
    cost_slope: Float[Array, "block"]
    lowest: Float[Array, "block"]  # the prices that it may offer
    highest: Float[Array, "block"]
    position: Float[Array, "firm"]  # MW that the firm sells whatever it offers, less what it has sold forward
    fixed_profit: Float[Array, "firm"]  # what depends on neither the price nor its offers


class Reply(NamedTuple):
    profit: Float[Array, "firm"]  # minus infinity if no offer of the firm's changes anything
    price: Float[Array, "firm"]
    output: Float[Array, "firm"]  # MW from the blocks that it moves
    undercuts: Bool[Array, "firm"]  # whether it offers just under that price, or just over it


class _Walk(NamedTuple):
    at: Int[Array, "block"]
    left: Float[Array, "block"]  # MW of demand that the others leave at the start of the rise
    position: Float[Array, "block"]  # with the firm's passive units that run at this price
    spent: Float[Array, "block"]  # on those units, and on the cheaper blocks
    best: Reply  # by block


def best_replies(auction: Auction, owners: Owners, *, sloped: bool) -> tuple[Reply, Float[Array, "block"]]:
    """Also the MW of its own firm's cheaper blocks that runs before each block."""
    count, firms = len(owners.firm), len(owners.position)
    curve, by_floor = merit_order(auction, sloped, sheds=True)
    demand, slack = auction.load[0] - auction.offers.low.sum() - by_floor, slack_in(auction)
    size = (auction.offers.high - auction.offers.low)[:count] * owners.moves
    mean_cost = owners.cost + owners.cost_slope * size / 2
    before, spent = _ahead_in_firm(owners.firm, mean_cost, jnp.stack([size, size * mean_cost], axis=1)).T
    at, own, passive, passive_cost = _first_step(curve, owners, demand - before - size - slack)
    step_firm = jnp.append(owners.firm, firms)[jnp.minimum(curve.segment, count)]
    step_moves = jnp.append(owners.moves, False)[jnp.minimum(curve.segment, count)]
    # A run of a firm's own offers is no part of its residual demand, so a walk passes it in one stride.
    mover, steps = jnp.where(step_moves, step_firm, -1), len(step_firm)
    run_end = lax.cummin(jnp.where(mover != jnp.append(mover[1:], -2), jnp.arange(steps), steps), reverse=True)
    risen = jnp.cumsum(curve.rise)

    def along(walk: _Walk, price: Array, rise: Array, mw: Array, is_step: bool) -> _Walk:
        """The best point on one straight part of the curve, whose price rises while demand falls."""
        share = walk.left - before
        first = jnp.maximum(_reach(share - size - slack, mw, -1), _reach(owners.lowest - price, rise, -1))
        last = jnp.minimum(_reach(share, mw, 1), _reach(owners.highest - price, rise, 1))
        first, last = jnp.maximum(first, 0), jnp.minimum(last, 1)
        gradient = rise * (walk.left + walk.position) + mw * (owners.cost + owners.cost_slope * share - price)
        bend = mw * (2 * rise + owners.cost_slope * mw)
        # A step is taken whole or not at all, since sharing it needs an exact tie.
        peak = jnp.where(gradient > bend * (first + last) / 2, last, first)
        along = peak if is_step else jnp.where(bend > 0, jnp.clip(gradient / bend, first, last), peak)
        reached, used = price + along * rise, jnp.minimum(share - along * mw, size)
        profit = reached * (before + used + walk.position) - (owners.cost + owners.cost_slope * used / 2) * used
        possible = (first <= last) & (share > slack) & (price + rise > owners.lowest) & (size > 0) & (mw + rise > 0)
        found = Reply(profit - walk.spent, reached, before + used, (along < 1) if is_step else (along > 0) | (mw > 0))
        better = possible & (found.profit > walk.best.profit)
        best = jax.tree.map(lambda new, old: jnp.where(better, new, old), found, walk.best)
        return walk._replace(left=walk.left - mw, best=best)

    def one_step(walk: _Walk) -> _Walk:
        is_own, moves = step_firm[walk.at] == owners.firm, step_moves[walk.at]
        end = jnp.where(is_own & moves, run_end[walk.at], walk.at)
        price, price_before, step = curve.price[end], curve.price_before[walk.at], curve.step[walk.at]
        rise = curve.rise[walk.at] + (risen[end] - risen[walk.at]) if sloped else 0 * price
        walk = along(walk, price_before, price - price_before, rise, is_step=False)
        walk = along(walk, price, 0 * price, jnp.where(is_own & moves, 0, step), is_step=True)
        passed = jnp.where(is_own & ~moves, step, 0)
        return walk._replace(at=end + 1, position=walk.position + passed, spent=walk.spent + passed * price)

    nothing = Reply(jnp.full(count, -jnp.inf), jnp.zeros(count), jnp.zeros(count), jnp.zeros(count, bool))
    left = demand + own - (curve.total - curve.step - curve.rise)[at]
    start = _Walk(
        at.astype(int), left, jnp.append(owners.position, 0)[owners.firm] + passive, spent + passive_cost, nothing
    )
    best = lax.while_loop(lambda walk: ((walk.left > before + slack) & (size > 0)).any(), one_step, start).best

    most = jax.ops.segment_max(best.profit, owners.firm, firms + 1)
    is_best = best.profit >= most[owners.firm]
    chosen = jax.ops.segment_min(jnp.where(is_best, jnp.arange(count), count), owners.firm, firms)
    reply = jax.tree.map(lambda leaf: leaf[jnp.minimum(chosen, count - 1)], best)
    return reply._replace(profit=most[:firms] + owners.fixed_profit), before


def price_takers_profit(auction: Auction, owners: Owners, price: Float[Array, ""]) -> Float[Array, "firm"]:
    """What each firm earns if every block that covers its cost at this price runs."""
    size = (auction.offers.high - auction.offers.low)[: len(owners.firm)]
    surplus = size * jnp.maximum(price - owners.cost - owners.cost_slope * size / 2, 0)
    by_firm = add_up(surplus, owners.firm, len(owners.position) + 1)[:-1]
    return by_firm + price * owners.position + owners.fixed_profit


def _ahead_in_firm(firm: Array, key: Array, values: Float[Array, "block value"]) -> Float[Array, "block value"]:
    """For each block, the sums over its own firm's blocks that have a lower key."""
    by_key = rising_order(key)
    order = by_key[order_of(firm[by_key])]
    sorted_firm = firm[order]
    ahead = jnp.cumsum(values[order], axis=0) - values[order]
    return jnp.zeros_like(values).at[order].set(ahead - ahead[jnp.searchsorted(sorted_firm, sorted_firm)])


def _first_step(curve: Curve, owners: Owners, target: Float[Array, "block"]) -> tuple[Array, Array, Array, Array]:
    """For each block, the step in which the offers that its firm does not move reach `target` MW.

    Also what of the firm's own lies before that step: the MW that it moves, its passive MW, and their cost.
    """
    count = len(owners.firm)
    place = jnp.zeros_like(curve.segment).at[curve.segment].set(jnp.arange(len(curve.segment)))[:count]
    order = order_of(owners.firm * len(curve.segment) + place)
    firm, place = owners.firm[order], place[order]
    step, moves = curve.step[place], owners.moves[order]
    parts = jnp.stack([step * moves, step * ~moves, step * ~moves * curve.price[place]], axis=1)
    sums = jnp.concatenate([jnp.zeros((1, 3)), jnp.cumsum(parts, axis=0)])
    first, end = (jnp.searchsorted(firm, owners.firm, side=side) for side in ("left", "right"))
    others_through = curve.total[place] - (sums[1:, 0] - sums[jnp.searchsorted(firm, firm), 0])
    own, passive, passive_cost = (sums[_first_not_below(others_through, target, first, end)] - sums[first]).T
    return jnp.minimum(jnp.searchsorted(curve.total, target + own), len(curve.total) - 1), own, passive, passive_cost


def _first_not_below(values: Array, target: Array, first: Array, end: Array) -> Array:
    """A binary search of `values[first:end]` for each target."""

    def halve(span: tuple[Array, Array]) -> tuple[Array, Array]:
        middle = (span[0] + span[1]) // 2
        below = (values[jnp.minimum(middle, len(values) - 1)] < target) & (span[0] < span[1])
        return jnp.where(below, middle + 1, span[0]), jnp.where(below, span[1], middle)

    return lax.while_loop(lambda span: (span[0] < span[1]).any(), halve, (first, end))[0]


def _reach(distance: Array, length: Array, side: int) -> Array:
    """The share of `length` that covers `distance`. Without length, that is no limit on this side, or a total one."""
    return jnp.where(length > 0, distance / length, jnp.where(side * distance >= 0, side, -side) * jnp.inf)

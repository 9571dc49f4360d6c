"""The markets in which a best reply is found for certain."""

import jax
import numpy as np

from gridbid.market.model import Market, Rules


def _is_linear(market: Market) -> bool:
    """Whether every generator that bids has one marginal cost."""
    bids = np.asarray(market.fleet.strategic) | np.asarray(market.fleet.follows)
    curved = np.asarray(market.scenario.cost_quadratic.most) > 0
    return not (curved[bids].any() or np.asarray(market.pieces.rise)[bids[market.pieces.generator]].any())


def _is_plain(rules: Rules) -> bool:
    """A user's own rule could put a peak of profit anywhere."""
    return rules.pricing.piecewise_linear and rules.mitigation is None


def search_is_exact(market: Market, rules: Rules) -> bool:
    """On one node of flat offers, profit is linear between the others' offers, so trying beside each misses nothing.

    That holds for a single unit at any cost, and for several units at linear costs.
    """
    one_piece_each = len(market.pieces.generator) == len(market.fleet.bus) or rules.form.flat
    single = market.slots.mask.shape[1] == 1
    flat = rules.spot.mechanism.has_one_price and not rules.sloped_offers and _is_plain(rules)
    # Must-run output that is paid by its bid makes the order of a firm's own offers matter.
    interchangeable = rules.form.flat and _is_linear(market) and (rules.pricing.marginal or not rules.must_run)
    return flat and ((single and one_piece_each) or interchangeable)


def may_miss_a_peak(market: Market, rules: Rules, hides_payoffs: bool) -> bool:
    """Matching a rival's offer exactly is not tried. It beats both sides only if a tie is shared and cost is convex."""
    if rules.spot.horizon != "period" or (hides_payoffs and market.slots.mask.shape[1] > 1):
        return True
    if replies_are_exact(market, rules) and not (hides_payoffs or rules.random_ties):
        return False
    return not search_is_exact(market, rules) or not (_is_linear(market) or rules.random_ties)


def replies_are_exact(market: Market, rules: Rules) -> bool:
    """Whether `best_replies` allows for all that a firm can do and earn."""
    form = rules.form
    stage = rules.spot
    if not (stage.mechanism.has_one_price and stage.horizon == "period" and stage.pricing.marginal and form.flat):
        return False
    fleet, slots, pieces, scenario = jax.tree.map(
        np.asarray, (market.fleet, market.slots, market.pieces, market.scenario)
    )
    owned = fleet.firm < len(slots.mask)
    curved = (scenario.cost_quadratic.most > 0) | (np.bincount(pieces.generator, pieces.rise) > 0)
    if (
        not (slots.mask.any() and _is_plain(rules))
        or (owned & (curved | fleet.follows | (fleet.contract_share > 0))).any()
    ):
        return False
    # A dearer block's range must never end below a cheaper one's, and each must hold its own cost.
    unit = np.asarray(market.blocks.generator)[slots.block]
    least, most = scenario.cost_linear.least[unit], scenario.cost_linear.most[unit]
    if form.multiplier:
        holds_cost = (slots.low <= 1) & (slots.high >= 1) & (least > 0)
    else:
        holds_cost = (slots.low <= least) & (slots.high >= most)
    open_ended = (slots.low <= slots.widest[..., 0]) & (slots.high >= slots.widest[..., -1])
    alike = (slots.low == slots.low[:, :1]) & (slots.high == slots.high[:, :1])
    in_order = (alike | ~slots.mask).all(axis=1) | (open_ended | ~slots.mask).all(axis=1)
    return bool(in_order.all() and (holds_cost & (slots.low < slots.high))[slots.mask].all())


def suggestions_suffice(market: Market, rules: Rules) -> bool:
    """Whether there is an equilibrium in which one firm replies to its rivals' costs, and they offer them.

    A firm that has sold more than it would make wants a lower price, and that need not hold.
    """
    return replies_are_exact(market, rules) and not rules.contracts

"""Bids that a user gives, put in the agents' slots."""

from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np

from gridbid.errors import InputError
from gridbid.market.model import MarketModel


def placed_bids(bids: Any, model: MarketModel, option: str, but_for: Collection[int] = ()) -> np.ndarray:
    """A generator that bids in steps takes a bid for each. `but_for` agents need none.

    Stores get NaN, which makes them price takers.
    """
    blocks, slots = model.market.blocks, model.market.slots
    order = np.lexsort((blocks.step, blocks.generator))
    bidding = order[blocks.strategic[order]]
    bidders = {
        model.block_names[block]: (blocks.firm[block], blocks.slot[block])
        for block in bidding
        if blocks.firm[block] not in but_for
    }
    by_name = hasattr(bids, "keys") and all(name in bids for name in bidders)
    labelled = hasattr(bids, "keys") and any(isinstance(label, str) for label in bids.keys())  # noqa: SIM118
    if (
        isinstance(bids, str)
        or not hasattr(bids, "__len__")
        or not all(isinstance(bids[key] if labelled else key, Real) for key in (bids.keys() if labelled else bids))
    ):
        raise InputError(f"{option} should be numbers, in a list or by generator, not {bids!r:.60}.")
    if (len(bids) != len(bidders) and not (by_name and but_for)) or (labelled and not by_name):
        raise InputError(
            f"{option} has {len(bids)} bids, but needs one for each of {len(bidders)} "
            f"{'steps' if model.rules.steps > 1 else 'strategic generators'}, in order: "
            f"{', '.join(list(bidders)[:20])}{', ...' * (len(bidders) > 20)}"
        )
    placed = np.where(slots.mask & ~slots.bids, np.nan, 0)
    for (name, slot), bid in zip(bidders.items(), [bids[name] for name in bidders] if by_name else bids, strict=True):
        if not slots.low[slot] <= bid <= slots.high[slot]:
            raise InputError(
                f"{option}: {bid:g} for {name} is outside its range of {model.rules.form.name} bids, "
                f"{slots.low[slot]:g} to {slots.high[slot]:g}. Change the bid, or market.bidding.range."
            )
        placed[slot] = bid
    return placed

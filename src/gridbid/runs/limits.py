"""Refusing what cannot be trained, before any memory is spent."""

from itertools import pairwise

from gridbid.errors import InputError
from gridbid.games.market.model import MarketModel
from gridbid.study.learner import ActorCriticSettings, WhatIfSettings
from gridbid.study.study import Study

MOST_BIDDERS = 1_000
MOST_BYTES = 4e9  # for one seed's networks, batches and replay


def check_trainable(study: Study, model: MarketModel) -> None:
    slots, learner = model.market.slots, study.learner
    if not slots.mask.any():
        raise InputError(
            f"{study.source}: no generator is strategic, so there is nothing to learn. Use `gridbid clear`."
        )
    if slots.mask.sum() > MOST_BIDDERS:
        raise InputError(
            f"{study.source}: {slots.mask.sum():,} generators are strategic; the limit is {MOST_BIDDERS:,}. "
            "Set `strategic: false` on the small ones."
        )
    if not isinstance(learner, WhatIfSettings | ActorCriticSettings):
        return
    if model.rules.hide_load and (seen := {"load", "loads"} & set(learner.observation or ())):
        raise InputError(
            f"{study.source}: learner.observation has '{seen.pop()}', which market.hide_load hides. Remove one."
        )
    if (needed := _bytes(learner, model)) > MOST_BYTES:
        raise InputError(
            f"{study.source}: a seed would need about {needed / 1e9:,.0f} GB; the limit is {MOST_BYTES / 1e9:.0f}. "
            "Lower learner.hidden, batch_size, updates_per_episode or buffer_size."
        )


def _bytes(learner: WhatIfSettings | ActorCriticSettings, model: MarketModel) -> float:
    agents, slots = model.market.slots.mask.shape
    wide = {
        "last_bids": agents * slots,
        "last_prices": len(model.names.generators),
        "last_line_loading": len(model.names.lines),
    }
    features = sum(wide.get(name, 2 * slots) for name in learner.observation or ["load", "own_cost"])
    weights = sum(inputs * outputs for inputs, outputs in pairwise([features, *learner.hidden, slots]))
    # A batch's activations and slopes, and the weights with Adam's state, targets and snapshots.
    values = 4 * (learner.batch_size or 256) * sum(learner.hidden) + 40 * weights
    if isinstance(learner, ActorCriticSettings):
        periods = model.rules.periods
        rows = min(learner.buffer_size, (learner.episodes or 48_000 // periods + 1) * periods)
        values += (
            rows * (2 * features + slots + 2) + 4 * (learner.updates_per_episode or periods // 4) * learner.batch_size
        )
    return 4.0 * agents * values

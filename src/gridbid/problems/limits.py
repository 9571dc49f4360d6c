"""Refusing what cannot be trained, before any memory is spent."""

from collections.abc import Sequence
from itertools import pairwise

from gridbid.errors import InputError
from gridbid.games.inputs import GRAPH_SIZE
from gridbid.market.model import MarketModel
from gridbid.study.learner import ActorCriticSettings, WhatIfSettings
from gridbid.study.study import GameStudy, Study

MOST_BIDDERS = 1_000
MOST_BYTES = 4e9  # for one seed's networks, batches and replay
BYTES_A_CELL = 40  # with the competitive outcome's, and the copies made on the way


def check_market_trainable(study: Study, model: MarketModel) -> float:
    """Returns the bytes that a seed will need."""
    slots, learner = model.market.slots, study.learner
    if not slots.mask.any():
        raise InputError(
            f"{study.source}: no generator is strategic, so there is nothing to learn. Use `gridbid clear`."
        )
    if not model.market.fleet.responsive.any() and model.market.stores is None:
        raise InputError(
            f"{study.source}: no bid of form {model.rules.form.name} can change an offer: it multiplies costs of 0. "
            "Use market.bidding.form price or intercept."
        )
    if slots.mask.sum() > MOST_BIDDERS:
        raise InputError(
            f"{study.source}: {slots.mask.sum():,} generators are strategic; the limit is {MOST_BIDDERS:,}. "
            "Set `strategic: false` on the small ones."
        )
    table = check_table_fits(study.source, model)
    if not isinstance(learner, WhatIfSettings | ActorCriticSettings):
        if model.market.stores is not None:
            raise InputError(
                f"{study.source}: {learner.algorithm} cannot see a store's charge. Use what_if, ddpg or td3."
            )
        return table + 1e6
    check_observation(f"{study.source}: learner.observation", learner.observation or [], model)
    if learner.network == "graph" and not model.names.lines:
        raise InputError(f"{study.source}: learner.network graph needs market.lines. Add them, or use plain.")
    check_sharing(study, shares_rewards=len(slots.mask) == 1, relabels=False)
    agents, most = slots.mask.shape
    wide = {
        "last_bids": agents * most,
        "last_prices": len(model.names.generators),
        "last_line_loading": len(model.names.lines),
    }
    features = sum(wide.get(name, 2 * most) for name in learner.observation or ["load", "own_cost"])
    features += GRAPH_SIZE * (learner.network == "graph")
    needed = bytes_needed(learner, agents, most, features, model.rules.periods)
    if model.market.stores is not None and isinstance(learner, WhatIfSettings):
        # An update plays whole episodes, and each trial holds an offer for every piece.
        needed += 8 * 4 * model.rules.periods * agents * (20 * len(model.market.pieces.block) + 1000)
    return max(within_memory(study.source, needed), table)


def table_cells(model: MarketModel) -> int:
    """Of the table with a row for each period."""
    market, rules = model.market, model.rules
    bidders = int((market.fleet.strategic | market.fleet.follows).sum())
    columns = (
        bidders * (3 + rules.steps) + len(market.sellers.bus) + 2 * rules.firms + rules.buses + len(market.line_limits)
    )
    return len(market.scenario.hours) * columns


def check_table_fits(source: str, model: MarketModel) -> float:
    """Returns the bytes that making it takes."""
    if (needed := BYTES_A_CELL * table_cells(model)) > MOST_BYTES:
        raise InputError(
            f"{source}: the table of {len(model.market.scenario.hours):,} periods would need about "
            f"{needed / 1e9:,.1f} GB; the limit is {MOST_BYTES / 1e9:.0f}. "
            "Shorten the series with `start` and `end`, or coarsen it with `resample`."
        )
    return needed


def check_observation(place: str, features: Sequence[str], model: MarketModel) -> None:
    for name in features:
        if model.rules.hide_load and name in ("load", "loads", "spare_capacity", "own_standing", "residual_demand"):
            raise InputError(f"{place} has '{name}', which market.hide_load hides. Remove one.")
        if model.market.stores is None and name in ("own_charge", "price_outlook", "charge_worth"):
            raise InputError(f"{place} has '{name}', which needs market.storage. Remove it, or add a store.")
        if name == "residual_demand" and not model.rules.form.flat:
            raise InputError(f"{place} has '{name}', which needs flat offers. Remove it, or use the form price.")
        if name.endswith("neighbourhood") and not model.names.lines:
            raise InputError(f"{place} is of a graph network, which needs market.lines. Keep at least one.")


def check_sharing(study: Study | GameStudy, shares_rewards: bool, relabels: bool) -> None:
    if (critic := getattr(study.learner, "critic", None)) in ("team", "symmetric") and not shares_rewards:
        raise InputError(
            f"{study.source}: learner.critic {critic} needs one reward for all, but here each agent has its own. "
            "Use per_agent."
        )
    if getattr(study.learner, "hindsight", 0) and not relabels:
        raise InputError(f"{study.source}: learner.hindsight needs a game with a goal to relabel. Set it to 0.")


def within_memory(source: str, needed: float) -> float:
    if needed > MOST_BYTES:
        raise InputError(
            f"{source}: a seed would need about {needed / 1e9:,.0f} GB; the limit is {MOST_BYTES / 1e9:.0f}. "
            "Lower learner.hidden, batch_size, updates_per_episode or buffer_size, or market.periods."
        )
    return needed


def bytes_needed(
    learner: WhatIfSettings | ActorCriticSettings, agents: int, slots: int, features: int, periods: int
) -> float:
    def network(inputs: int, hidden: list[int]) -> int:
        """A batch's activations and slopes, and the weights with Adam's state, targets and snapshots."""
        weights = sum(left * right for left, right in pairwise([inputs, *hidden, slots]))
        return 4 * (learner.batch_size or 256) * (inputs + sum(hidden)) + 30 * weights

    values: float = network(features, learner.hidden)
    if isinstance(learner, ActorCriticSettings):
        values += network(features * (agents if learner.is_central else 1), learner.critic_hidden or learner.hidden)
        updates = learner.updates_per_episode or periods // 4 + 1
        rows = min(learner.buffer_size, (learner.episodes or 12_000 // updates) * periods)
        # Hindsight stores one state for all agents in place of their observations.
        values += (rows / (agents if learner.hindsight else 1) + 2 * updates * learner.batch_size) * (
            2 * features + slots + 2
        )
    return 4.0 * agents * values

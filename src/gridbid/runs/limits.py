"""Refusing what cannot be trained, before any memory is spent."""

from itertools import pairwise

import numpy as np

from gridbid.errors import InputError
from gridbid.games.market.model import MarketModel
from gridbid.study.learner import ActorCriticSettings, WhatIfSettings
from gridbid.study.study import GameStudy, NavigationStudy, Study

MOST_BIDDERS = 1_000
MOST_BYTES = 4e9  # for one seed's networks, batches and replay


def check_trainable(study: Study, model: MarketModel) -> None:
    slots, learner = model.market.slots, study.learner
    if not slots.mask.any():
        raise InputError(
            f"{study.source}: no generator is strategic, so there is nothing to learn. Use `gridbid clear`."
        )
    if not model.market.fleet.responsive.any():
        raise InputError(
            f"{study.source}: no bid of form {model.rules.form} can change an offer: it multiplies costs of 0. "
            "Use market.bidding.form price or intercept."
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
    _check_sharing(study, shares_rewards=len(slots.mask) == 1, relabels=False)
    agents, most = slots.mask.shape
    wide = {
        "last_bids": agents * most,
        "last_prices": len(model.names.generators),
        "last_line_loading": len(model.names.lines),
    }
    features = sum(wide.get(name, 2 * most) for name in learner.observation or ["load", "own_cost"])
    _check_memory(study.source, _bytes(learner, agents, most, features, model.rules.periods))


def check_team_trainable(study: NavigationStudy | GameStudy) -> None:
    learner = study.learner
    if not isinstance(learner, ActorCriticSettings):
        raise InputError(f"{study.source}: learner.algorithm {learner.algorithm} is for markets. Use maddpg or ddpg.")
    for key in "observation", "forget_on_shift":
        if getattr(learner, key) is not None:
            raise InputError(f"{study.source}: learner.{key} is for markets. Remove it.")
    if isinstance(study, GameStudy):
        _check_sharing(study, study.game.shares_rewards, hasattr(study.game, "relabel"))
        if learner.hindsight and study.game.ends_early:
            raise InputError(
                f"{study.source}: hindsight needs episodes that go on after success. "
                "Set `ends_early = False` in the game if they do, or else learner.hindsight to 0."
            )
        (agents, slots, features), periods = _sizes(study), study.game.periods
    else:
        agents, slots, features, periods = (
            study.navigation.agents,
            2,
            4 * study.navigation.agents,
            study.navigation.steps,
        )
    _check_memory(study.source, _bytes(learner, agents, slots, features, periods))


def _sizes(study: GameStudy) -> tuple[int, int, int]:
    shapes = [np.shape(part) for part in study.game.spaces]
    actions, seen = shapes[0], shapes[3]
    if shapes != [actions] * 3 + [seen] * 2 or len(actions) != 2 or len(seen) != 2 or actions[0] != seen[0]:
        raise InputError(
            f"{study.source}.spaces needs three arrays of [agent, slot] and two of [agent, feature], not {shapes}."
        )
    return actions[0], actions[1], seen[1]


def _check_sharing(study: Study | GameStudy, shares_rewards: bool, relabels: bool) -> None:
    if (critic := getattr(study.learner, "critic", None)) in ("team", "symmetric") and not shares_rewards:
        raise InputError(
            f"{study.source}: learner.critic {critic} needs one reward for all, but here each agent has its own. "
            "Use per_agent."
        )
    if getattr(study.learner, "hindsight", 0) and not relabels:
        raise InputError(f"{study.source}: learner.hindsight needs a game with a goal to relabel. Set it to 0.")


def _check_memory(source: str, needed: float) -> None:
    if needed > MOST_BYTES:
        raise InputError(
            f"{source}: a seed would need about {needed / 1e9:,.0f} GB; the limit is {MOST_BYTES / 1e9:.0f}. "
            "Lower learner.hidden, batch_size, updates_per_episode or buffer_size."
        )


def _bytes(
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

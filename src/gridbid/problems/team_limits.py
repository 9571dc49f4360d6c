"""Refusing learners that do not fit navigation or a user's game."""

import numpy as np

from gridbid.errors import InputError
from gridbid.problems.limits import bytes_needed, check_sharing, within_memory
from gridbid.study.learner import ActorCriticSettings, WhatIfSettings
from gridbid.study.study import GameStudy, NavigationStudy


def check_navigation_trainable(study: NavigationStudy) -> float:
    agents, steps = study.navigation.agents, study.navigation.steps
    return within_memory(study.source, bytes_needed(_learner(study, False), agents, 2, 4 * agents, steps))


def check_game_trainable(study: GameStudy) -> float:
    game = study.game
    if isinstance(game, str):
        raise InputError(
            f"{study.source} is of a game written in Python, and a run folder holds no code. "
            'Pass that game to gridbid.train, or to gridbid.evaluate as set={"game": ...}.'
        )
    learner = _learner(study, game.knows_payoffs)
    check_sharing(study, game.shares_rewards, game.relabels)
    if isinstance(learner, ActorCriticSettings) and learner.hindsight and game.ends_early:
        raise InputError(
            f"{study.source}: hindsight needs episodes that go on after success. "
            "Set `ends_early = False` in the game if they do, or else learner.hindsight to 0."
        )
    return within_memory(study.source, bytes_needed(learner, *_sizes(study), game.periods))


def _learner(study: NavigationStudy | GameStudy, knows_payoffs: bool) -> ActorCriticSettings | WhatIfSettings:
    learner = study.learner
    if not (isinstance(learner, ActorCriticSettings) or (knows_payoffs and isinstance(learner, WhatIfSettings))):
        also = " and for a gridbid.PayoffGame" * (learner.algorithm == "what_if")
        raise InputError(
            f"{study.source}: learner.algorithm {learner.algorithm} is for markets{also}. Use maddpg or ddpg."
        )
    for key in "observation", "forget_on_shift":
        if learner.model_dump().get(key) is not None:
            raise InputError(f"{study.source}: learner.{key} is for markets. Remove it.")
    if learner.network == "graph":
        raise InputError(f"{study.source}: learner.network graph is for markets on a network. Use plain.")
    return learner


def _sizes(study: GameStudy) -> tuple[int, int, int]:
    shapes = [np.shape(part) for part in study.game.spaces]
    actions, seen = shapes[0], shapes[3]
    if shapes != [actions] * 3 + [seen] * 2 or len(actions) != 2 or len(seen) != 2 or actions[0] != seen[0]:
        raise InputError(
            f"{study.source}.spaces needs three arrays of [agent, slot] and two of [agent, feature], not {shapes}."
        )
    low, high = (np.asarray(end, float) for end in study.game.spaces[:2])
    if not (np.isfinite([low, high]).all() and (low <= high).all()):
        raise InputError(f"{study.source}.spaces needs finite actions, with the lowest before the highest.")
    return actions[0], actions[1], seen[1]

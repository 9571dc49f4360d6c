"""From a study's learner settings to a Learner, with the defaults that depend on the game."""

import os

import jax
import numpy as np

from gridbid.games.game import Game, WhatIfGame
from gridbid.learning.actor_critic import ActorCritic, Exploration
from gridbid.learning.loop import Learner
from gridbid.learning.tabular import QLearning, RothErev
from gridbid.learning.update import Update
from gridbid.learning.what_if import WhatIf, X
from gridbid.study.learner import (
    ActorCriticSettings,
    LearnerSettings,
    QLearningSettings,
    RothErevSettings,
    WhatIfSettings,
)

USUAL_UPDATES = 12_000
USUAL_TABULAR_PERIODS = 10_000
PRICE_BANDS = 64
f32 = np.float32


def make_learner(settings: LearnerSettings, game: Game) -> Learner:
    match settings:
        case WhatIfSettings():
            assert isinstance(game, WhatIfGame)
            learner: Learner = _what_if(settings, game)
        case ActorCriticSettings():
            learner = _actor_critic(settings, game)
        case _:
            learner = _tabular(settings, game)
    return jax.device_put(learner)


def _what_if(settings: WhatIfSettings, game: WhatIfGame) -> WhatIf:
    agents = len(game.spaces.action_mask)
    wanted = X("BH", 256) if game.hides_payoffs else X("BV", 96) if game.varies else X("BC", 16)
    affordable = int(X("STEPNS", 2e6) / (agents * 12 * game.payoff_cost))
    most = settings.episodes or X("MOST", 15_000)
    return WhatIf(
        first_episode=np.int64(0),
        episodes=np.int64(min(most, X("FIRST", 1000))),
        most_episodes=np.int64(most),
        rate=f32(X("RATE", settings.actor_rate)),
        first_spread=f32(X("S0", 0.3)),
        last_spread=f32(X("S1H", 0.02) if game.hides_payoffs else X("S1", 0.002)),
        hidden=tuple(settings.hidden),
        batch_size=settings.batch_size or max(min(wanted, affordable), 8 if game.varies else 1),
    )


def _actor_critic(settings: ActorCriticSettings, game: Game) -> ActorCritic:
    twin = settings.algorithm == "td3"
    updates = settings.updates_per_episode or -(-game.periods // 4)
    episodes = settings.episodes or -(-USUAL_UPDATES // updates)
    target_noise = 0.1 * twin if settings.target_noise is None else settings.target_noise
    one_batch = -(-min(settings.batch_size, settings.buffer_size) // game.periods) - 1
    update = Update(
        discount=f32(settings.discount),
        actor_rate=f32(settings.actor_rate),
        critic_rate=f32(settings.critic_rate),
        soft_update=f32(settings.soft_update),
        gradient_clip=_unless_zero(settings.gradient_clip),
        saturation_penalty=_unless_zero(settings.saturation_penalty),
        policy_delay=settings.policy_delay or 1 + twin,
    )
    # Settings give noise as a share of the range, and actions span 2.
    noise = f32(2 * settings.noise), f32(2 * settings.final_noise), f32(settings.noise_hold), f32(settings.noise_decay)
    return ActorCritic(
        update=update,
        exploration=Exploration(*noise, geometric=settings.noise_shape == "geometric"),
        episodes=np.int64(episodes),
        first_update=np.int64(max(round(settings.learn_from * episodes), one_batch)),
        last_update=np.int64(round(settings.learn_until * episodes)),
        final_rate=f32(settings.final_rate),
        reward_scale=_unless_zero(settings.reward_scale),
        standardise_every=np.int64(settings.standardise_every) if settings.standardise_every else None,
        target_noise=_unless_zero(2 * target_noise * (settings.discount > 0)),
        forget_on_shift=settings.forget_on_shift,
        hidden=tuple(settings.hidden),
        critics=settings.critics or 1 + twin,
        bootstraps=settings.discount > 0,
        capacity=min(settings.buffer_size, episodes * game.periods),
        batch_size=settings.batch_size,
        updates_per_episode=updates,
    )


def _unless_zero(value: float | None) -> np.float32 | None:
    """None leaves the whole step out of the compiled program."""
    return f32(value) if value else None


def _tabular(settings: RothErevSettings | QLearningSettings, game: Game) -> Learner:
    episodes = np.int64(settings.episodes or -(-USUAL_TABULAR_PERIODS // game.periods))
    if isinstance(settings, RothErevSettings):
        rule = np.float64([settings.recency, settings.experimentation, settings.temperature])
        return RothErev(episodes, np.float64(1), settings.initial_propensity, 1, settings.levels, *rule)
    rule = np.float64([settings.rate, settings.discount, settings.epsilon_decay, settings.final_epsilon])
    return QLearning(episodes, np.float64(settings.price_band), 0.0, PRICE_BANDS, settings.levels, *rule)

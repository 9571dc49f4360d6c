"""From a study's learner settings to a Learner, with the defaults that depend on the game."""

from typing import cast

import jax
import numpy as np

from gridbid.games.game import Game, WhatIfGame
from gridbid.learning.actor_critic.learner import ActorCritic
from gridbid.learning.actor_critic.rollout import Exploration
from gridbid.learning.actor_critic.teams import Teams
from gridbid.learning.actor_critic.update import Update
from gridbid.learning.loop import Learner
from gridbid.learning.tabular import QLearning, RothErev
from gridbid.learning.what_if.learner import WhatIf
from gridbid.learning.what_if.trials import FAR, PAIRS
from gridbid.study.learner import (
    ActorCriticSettings,
    LearnerSettings,
    QLearningSettings,
    RothErevSettings,
    WhatIfSettings,
)

# In a large game what-if learning shrinks its batch, and then its limit on updates, to keep near these counts of
# trials times the game's size.
WORK_PER_UPDATE, WORK_PER_SEED = 200_000, 15_000_000_000
USUAL_UPDATES = 12_000
USUAL_TABULAR_PERIODS = 10_000
PRICE_BANDS = 64
f32 = np.float32


def make_learner(settings: LearnerSettings, game: Game) -> Learner:
    match settings:
        case WhatIfSettings():
            learner: Learner = _what_if(settings, cast(WhatIfGame, game))
        case ActorCriticSettings():
            learner = _actor_critic(settings, game)
        case _:
            learner = _tabular(settings, game)
    return jax.device_put(learner)


def _what_if(settings: WhatIfSettings, game: WhatIfGame) -> WhatIf:
    only_chooses = game.suggestions > 0 and game.suggestions_suffice()
    if game.hides_payoffs:
        wanted, first_round, last_spread, sharpening = 256, 2000, 0.012, 0.7
    elif game.varies:
        wanted, first_round, last_spread, sharpening = 96, 2000, 0.001, 0.7
    else:
        wanted, first_round, last_spread, sharpening = 16, 1000, 0.0005, 0.3
    trials, fewest = 2 * PAIRS + FAR, 8 if game.varies else 2
    if only_chooses:
        trials, fewest, first_round = game.suggestions, 2 * fewest, first_round // 4
    per_state = len(game.spaces.action_mask) * trials * game.size
    batch = game.sample_size(settings.batch_size or max(min(wanted, WORK_PER_UPDATE // per_state), fewest))
    most = settings.episodes or int(np.clip(WORK_PER_SEED // (batch * per_state * 100) * 100, 1000, 15 * first_round))
    return WhatIf(
        first_episode=np.int64(0),
        episodes=np.int64(first_round if most >= 2 * first_round else most),
        most_episodes=np.int64(most),
        rate=f32(settings.actor_rate),
        first_spread=f32(0.3),
        last_spread=f32(last_spread),
        sharpening=f32(sharpening),
        final_rate=f32(0),
        hidden=tuple(settings.hidden),
        batch_size=batch,
        only_chooses=only_chooses,
        shared=settings.actors == "shared",
        graph=settings.network == "graph",
    )


def _actor_critic(settings: ActorCriticSettings, game: Game) -> ActorCritic:
    twin = settings.algorithm in ("td3", "matd3")
    updates = settings.updates_per_episode or -(-game.periods // 4)
    episodes = settings.episodes or -(-USUAL_UPDATES // updates)
    target_noise = 0.1 * twin if settings.target_noise is None else settings.target_noise
    one_batch = -(-min(settings.batch_size, settings.buffer_size) // game.periods) - 1
    teams = Teams(
        agents=len(game.spaces.action_mask),
        critic=(settings.critic or ("team" if game.shares_rewards else "per_agent")) if settings.is_central else "own",
        actors=settings.actors or "separate",
        twins=settings.twins or 1 + twin,
        hidden=tuple(settings.hidden),
        critic_hidden=tuple(settings.critic_hidden or settings.hidden),
        graph=settings.network == "graph",
    )
    capacity = min(settings.buffer_size, episodes * game.periods)
    exponents = np.array([settings.priority_exponent, settings.importance_exponent], f32)
    update = Update(
        discount=f32(settings.discount),
        actor_rate=f32(settings.actor_rate),
        critic_rate=f32(settings.critic_rate),
        soft_update=f32(settings.soft_update),
        gradient_clip=_unless_zero(settings.gradient_clip),
        saturation_penalty=_unless_zero(settings.saturation_penalty),
        policy_delay=settings.policy_delay or 1 + twin,
        critic_each=teams.critic == "per_agent",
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
        priority_exponents=exponents if settings.replay == "prioritized" else None,
        hindsight=_unless_zero(settings.hindsight),
        teams=teams,
        bootstraps=settings.discount > 0,
        # Hindsight finds an episode's later steps by their place in the buffer.
        capacity=-(-capacity // game.periods) * game.periods if settings.hindsight else capacity,
        batch_size=settings.batch_size,
        updates_per_episode=updates,
    )


def _unless_zero(value: float | None) -> np.float32 | None:
    """None leaves the whole step out of the compiled program."""
    return f32(value) if value else None


def _tabular(settings: RothErevSettings | QLearningSettings, game: Game) -> Learner:
    episodes = np.int64(settings.episodes or -(-USUAL_TABULAR_PERIODS // game.periods))
    if isinstance(settings, RothErevSettings):
        rule = np.array([settings.recency, settings.experimentation, settings.temperature])
        return RothErev(episodes, np.float64(1), settings.initial_propensity, 1, settings.levels, *rule)
    rule = np.array([settings.rate, settings.discount, settings.epsilon_decay, settings.final_epsilon])
    return QLearning(episodes, np.float64(settings.price_band), 0.0, PRICE_BANDS, settings.levels, *rule)

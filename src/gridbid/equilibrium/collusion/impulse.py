"""Forced deviations: one firm plays its best one-period reply, and then everyone goes back to their policy."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from gridbid.equilibrium.gap.deviations import deviations
from gridbid.equilibrium.gap.effort import BESIDE
from gridbid.equilibrium.outcome import Scorer
from gridbid.errors import ClearingError
from gridbid.games.chance import spread_over
from gridbid.learning.loop import key_at, seeded_key
from gridbid.learning.policies.action_scale import ActionScale
from gridbid.market.game import MarketGame, MarketState
from gridbid.scoring.play import Strategy, play, take

HORIZON = 40  # periods, the first being the deviation's
STARTS = 24
STREAM = 3


class Path(NamedTuple):
    """Means over the starting periods."""

    price: Float[np.ndarray, "*firm period"]
    profits: Float[np.ndarray, "*firm period agent"]
    bids: Float[np.ndarray, "*firm period agent"]  # as a share of the range, over the agent's slots


def impulse_responses(scorer: Scorer, strategy: Strategy, seed: int) -> tuple[Path, Path]:
    """The undisturbed path, and the path after each firm's deviation, on the same draws."""
    game, periods = scorer.game, max(scorer.scenario_length, STARTS)
    keep = spread_over(periods, STARTS) if periods > STARTS else np.arange(STARTS)
    starts = play(game, strategy, seeded_key(seed, STREAM), periods, keep).kept
    replies = deviations(game, strategy, starts, BESIDE, np.random.default_rng((seed, STREAM))).bids
    states = MarketState(starts.moment, starts.last, None)
    paths = [
        _follow(game, strategy, states, agent, replies[:, agent], seeded_key(seed, STREAM, 1))
        for agent in range(-1, replies.shape[1])
    ]
    stacked = Path(*jax.tree.map(lambda *parts: np.stack(parts), *paths))
    if np.isnan(stacked.profits).any():
        raise ClearingError("The network did not clear.")
    return take(stacked, 0), take(stacked, np.s_[1:])


@jax.jit
def _follow(
    game: MarketGame, strategy: Strategy, states: MarketState, agent: Array, replies: Array, key_data: Array
) -> Any:
    """Nobody deviates if `agent` is -1."""
    mask, scale = game.spaces.action_mask, ActionScale.of(game)

    def from_start(given: tuple[Array, MarketState, Array]) -> tuple[Array, ...]:
        start, state, reply = given

        def period(state: MarketState, index: Array) -> tuple[MarketState, tuple[Array, ...]]:
            forced = (index == 0) & (jnp.arange(len(mask)) == agent)
            actions = jnp.where(forced[:, None], reply, strategy(game, state))
            played, following = game.advance(state, actions, key_at(key_data, start * HORIZON + index))
            shares = ((scale.to_unit(actions, float) + 1) / 2 * mask).sum(axis=1) / mask.sum(axis=1)
            return following, (played.ledger.payments, played.ledger.served, game.rewards(played), shares)

        return lax.scan(period, state._replace(basis=game.opening.basis), jnp.arange(HORIZON))[1]

    payments, served, profits, shares = lax.map(from_start, (jnp.arange(len(replies)), states, replies))
    return payments.sum(axis=0) / jnp.maximum(served.sum(axis=0), 1e-9), profits.mean(axis=0), shares.mean(axis=0)

"""Scoring policies that are Python functions, with the same Nash gap as any run's."""

from collections.abc import Callable, Mapping
from typing import Any, cast

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array

from gridbid.envs.arena import Arena
from gridbid.equilibrium.gap.effort import FINAL
from gridbid.equilibrium.outcome import Scorer
from gridbid.equilibrium.tables import period_table
from gridbid.market.game import MarketGame, MarketState
from gridbid.problems.market import MarketProblem
from gridbid.scoring.play import Conduct, Strategy
from gridbid.workers.jobs import Result


class Caller:
    """Calls the user's functions from compiled code, and keeps the first error, which XLA would bury."""

    def __init__(self, arena: Arena, policies: Mapping[str, Callable[[np.ndarray], Any]]) -> None:
        self.arena, self.policies = arena, policies
        self.error: BaseException | None = None

    def __call__(self, observations: Any) -> np.ndarray:
        observations, arena = np.asarray(observations), self.arena
        actions = np.zeros((*observations.shape[:-2], *arena.layout.outputs.shape))
        try:
            for index in np.ndindex(observations.shape[:-2]) if self.error is None else ():
                actions[index] = arena.placed(
                    {name: act(arena.seen_by(name, observations[index])) for name, act in self.policies.items()}
                )
        except BaseException as error:
            self.error = error
        # A callback may run on a thread without float64, so the bits travel as integers.
        return actions[..., None].view(np.uint32)


class Called(Conduct):
    rivals: Any  # the arena's
    caller: Caller = eqx.field(static=True)

    def bids_in(self, game: MarketGame, state: MarketState) -> Array:
        low, high, mask, _, _ = game.spaces
        shape = jax.ShapeDtypeStruct((*mask.shape, 2), np.uint32)
        bits = jax.pure_callback(
            self.caller, shape, game.observe(state).astype(jnp.float32), vmap_method="broadcast_all"
        )
        chosen = jnp.clip(lax.bitcast_convert_type(bits, jnp.float64), low, high)
        return jnp.where(self.caller.arena.is_player[:, None], chosen, self.rivals(game, state))


def score_own(arena: Arena, policies: Mapping[str, Callable[[np.ndarray], Any]]) -> Result:
    caller = Caller(arena, policies)

    def task(scorer: Scorer) -> Result:
        strategy = Strategy(Called(arena.rivals(scorer.game), caller))
        scored, competitive = scorer.score_beside_competition([strategy], (0,), FINAL)
        if caller.error is not None:
            raise caller.error
        return Result(scored.outcome, period_table(scorer, scored, competitive))

    with jax.enable_x64(True):
        return cast(MarketProblem, arena.problem).with_scorer(arena.features, task)

"""What the firms that only follow fixed bids could gain by others. It is shown, and is no part of the verdict."""

import dataclasses

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from gridbid.equilibrium.gap.deviations import deviations
from gridbid.equilibrium.gap.effort import Effort
from gridbid.market.game import MarketGame, MarketState
from gridbid.scoring.books import Period
from gridbid.scoring.play import Conduct, Strategy


class WithFollowers(Conduct):
    """A strategy of the agents, in the game in which the followers are agents too."""

    inner: MarketGame
    strategy: Strategy

    def bids_in(self, game: MarketGame, state: MarketState) -> Array:
        actions, fixed = self.strategy(self.inner, state), game.conditions(state).fixed_bids
        assert fixed is not None
        everyone = jnp.asarray(fixed)[game.market.blocks.generator[game.market.slots.block]]
        return everyone.at[: len(actions), : actions.shape[1]].set(actions)


def followers_gains(
    game: MarketGame, strategy: Strategy, periods: Period, effort: Effort, rng: np.random.Generator
) -> Float[np.ndarray, "period follower"]:
    if (slots := game.market.all_slots) is None:
        return np.zeros((len(periods.ok), 0))
    spaces = game.spaces._replace(action_low=slots.low, action_high=slots.high, action_mask=slots.mask)
    wider = dataclasses.replace(game, market=game.market._replace(slots=slots), spaces=spaces)
    (_, agents, width), unit = periods.actions.shape, np.asarray(game.market.blocks.generator)[slots.block]
    actions = periods.books.bids[:, unit]
    actions[:, :agents, :width] = periods.actions
    playing, effort = Strategy(WithFollowers(game, strategy)), effort._replace(thorough=False)
    return deviations(wider, playing, periods._replace(actions=actions), effort, rng).gains[:, agents:]

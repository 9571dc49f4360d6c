"""From a user's game to one that can be trained on."""

from typing import Any

import jax
import numpy as np

from gridbid.games.game import Spaces
from gridbid.games.own_game import Held, OwnGame, OwnGoalGame
from gridbid.games.own_payoffs import OwnPayoffGame


def checked(game: Any) -> OwnGame:
    """Raises an InputError that names the method with a slip."""
    spaces = Spaces(*(np.asarray(part, bool if index == 2 else float) for index, part in enumerate(game.spaces)))
    kind = OwnPayoffGame if game.knows_payoffs else OwnGoalGame if game.relabels else OwnGame
    flags = {"shares_rewards": bool(game.shares_rewards), "ends_early": bool(game.ends_early)}
    return kind.around(game, spaces=jax.device_put(spaces), held=Held(game), periods=int(game.periods), **flags)

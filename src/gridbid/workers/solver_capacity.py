"""Giving the network solver enough room for binding lines. Room 0 suits most hours, and each further one doubles."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from gridbid.equilibrium.outcome import Scorer, Tolerance
from gridbid.errors import ClearingError
from gridbid.market.clearing.grid import first_slots, most_slots
from gridbid.market.model import MarketModel
from gridbid.market.setup import make_game
from gridbid.workers.jobs import Setting

T = TypeVar("T")


def slots_in(model: MarketModel, room: int) -> int:
    grid = model.market.grid
    return 0 if grid is None else min((first_slots(grid) + 1) * 2**room - 1, most_slots(grid))


def scorer_of(setting: Setting, features: tuple[str, ...], room: int) -> Scorer:
    game = make_game(setting.model, features, slots_in(setting.model, room))
    return Scorer(game, setting.model.names, Tolerance(*setting.tolerance))


def with_enough_room(models: Sequence[MarketModel], task: Callable[[int], T], room: int = 0) -> T:
    """A task in which a clearing fails is dropped whole, and done again in the next room."""
    while True:
        try:
            return task(room)
        except ClearingError:
            if all(slots_in(model, room) == slots_in(model, room + 1) for model in models):
                raise ClearingError(
                    "The network has no dispatch within its limits, even with load shed and output curtailed. "
                    "Check `flow_range`, `shift` and `limit` of its lines, and any DC line that must carry power."
                ) from None
            room += 1


def with_scorer(setting: Setting, features: tuple[str, ...], task: Callable[[Scorer], T]) -> T:
    return with_enough_room([setting.model], lambda room: task(scorer_of(setting, features, room)))

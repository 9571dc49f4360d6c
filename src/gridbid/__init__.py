"""Agent-based electricity-market studies: generators learn to bid, and every result has a Nash gap."""

import importlib
from typing import TYPE_CHECKING, Any

from gridbid.errors import ClearingError, GridbidError, InputError

if TYPE_CHECKING:
    from gridbid.api.files import figures, new, open_run, report, series, studies
    from gridbid.api.markets import clear, fleet, solve
    from gridbid.api.policies import export, gym_env, nash_gap, parallel_env
    from gridbid.api.training import collusion, compare, evaluate, train
    from gridbid.games.game import Game, GoalGame, Spaces, Step
    from gridbid.games.payoff_game import PayoffGame
    from gridbid.runs.folder.results import Comparison, Fleet, Outcome, Run

__all__ = [
    "ClearingError",
    "Comparison",
    "Fleet",
    "Game",
    "GoalGame",
    "GridbidError",
    "InputError",
    "Outcome",
    "PayoffGame",
    "Run",
    "Spaces",
    "Step",
    "clear",
    "collusion",
    "compare",
    "evaluate",
    "export",
    "figures",
    "fleet",
    "gym_env",
    "nash_gap",
    "new",
    "open_run",
    "parallel_env",
    "report",
    "series",
    "solve",
    "studies",
    "train",
]
# Searched in turn, so that a name loads little that it does not need. Only the last two need JAX.
_HOMES = (
    "runs.folder.results",
    "api.files",
    "api.markets",
    "api.policies",
    "api.training",
    "games.game",
    "games.payoff_game",
)


def __getattr__(name: str) -> Any:
    """Names load on first use, which keeps `gridbid --help` quick."""
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := importlib.import_module(f"gridbid.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module 'gridbid' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__

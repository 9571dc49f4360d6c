"""Agent-based electricity-market studies: generators learn to bid, and every result has a Nash gap."""

import importlib
from typing import TYPE_CHECKING, Any

from gridbid.errors import ClearingError, GridbidError, InputError

if TYPE_CHECKING:
    from gridbid.api import (
        Comparison,
        Outcome,
        Run,
        clear,
        collusion,
        compare,
        figures,
        new,
        open_run,
        report,
        series,
        solve,
        studies,
        train,
    )
    from gridbid.games.game import Game, GoalGame, Spaces, Step

__all__ = [
    "ClearingError",
    "Comparison",
    "Game",
    "GoalGame",
    "GridbidError",
    "InputError",
    "Outcome",
    "Run",
    "Spaces",
    "Step",
    "clear",
    "collusion",
    "compare",
    "figures",
    "new",
    "open_run",
    "report",
    "series",
    "solve",
    "studies",
    "train",
]


def __getattr__(name: str) -> Any:
    """Names load on first use, which keeps `gridbid --help` quick. Only those for writing a game need JAX."""
    if name not in __all__:
        raise AttributeError(f"module 'gridbid' has no attribute '{name}'")
    module = "games.game" if name in ("Game", "GoalGame", "Spaces", "Step") else "api"
    return getattr(importlib.import_module(f"gridbid.{module}"), name)


def __dir__() -> list[str]:
    return __all__

"""Agent-based electricity-market studies: generators learn to bid, and every result has a Nash gap."""

import importlib
from typing import TYPE_CHECKING, Any

from gridbid.errors import ClearingError, GridbidError, InputError

if TYPE_CHECKING:
    from gridbid.api import Outcome, Run, clear, figures, new, open_run, report, series, solve, studies, train

__all__ = [
    "ClearingError",
    "GridbidError",
    "InputError",
    "Outcome",
    "Run",
    "clear",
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
    """The API loads on first use, which keeps `gridbid --help` quick."""
    if name not in __all__:
        raise AttributeError(f"module 'gridbid' has no attribute '{name}'")
    return getattr(importlib.import_module("gridbid.api"), name)


def __dir__() -> list[str]:
    return __all__

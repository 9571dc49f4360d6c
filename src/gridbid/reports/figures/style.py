"""The look of every figure, set only while one is drawn or saved."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl

# Okabe and Ito's colours, which colour-blind readers can tell apart; their yellow is too faint on white.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
BLUE, ORANGE, GREEN, RED = COLOURS[:4]
INK, GREY, FAINT = "#222222", "#777777", "#C4C4C4"
BENCHMARK: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 2)), "linewidth": 1.0}
TEXT_SIZE = 8  # points

PRICE_LABEL = "Price (per MWh)"
PROFIT_LABEL = "Profit (per hour)"

SETTINGS: dict[Any, Any] = {
    "font.size": TEXT_SIZE,
    "text.parse_math": False,  # a name with dollar signs is not a formula
    "axes.titlesize": TEXT_SIZE,
    "axes.titley": 1.0,  # a fixed place spares a layout pass
    "axes.titlepad": 4,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "figure.dpi": 200,
}


def dashed(colour: str) -> dict[str, Any]:
    return BENCHMARK | {"color": colour}


def paper_style() -> AbstractContextManager[None]:
    """Our settings over Matplotlib's defaults, whatever the user's own are."""
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if key not in ("backend", "interactive")}
    return mpl.rc_context(defaults | SETTINGS)

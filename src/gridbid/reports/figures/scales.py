"""An axis on which ordinary prices stay readable beside the price cap."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, FuncFormatter, NullLocator

FAR = 20  # times the ordinary size


def spare_extremes(panel: Axes, axis: Literal["x", "y"], ordinary: float) -> None:
    """If what is drawn reaches far beyond `ordinary`, the axis becomes logarithmic there."""
    low, high = panel.dataLim.intervalx if axis == "x" else panel.dataLim.intervaly
    if not 0 < FAR * ordinary < max(-low, high):
        return
    (panel.set_xscale if axis == "x" else panel.set_yscale)("asinh", linear_width=ordinary / 2)
    powers = 10 ** np.arange(np.floor(np.log10(ordinary)), np.log10(max(-low, high)) + 1)
    sizes = np.outer(powers, (1, 3) if axis == "y" and low > -ordinary else (1,)).ravel()
    ticks = np.r_[-sizes[1::2], 0, sizes[sizes > ordinary / 4]]
    scale = panel.xaxis if axis == "x" else panel.yaxis
    scale.set_ticks(ticks[(ticks >= low - ordinary / 2) & (ticks <= 1.1 * high)])
    scale.set_major_formatter(EngFormatter(sep="") if axis == "x" else FuncFormatter(_in_full))
    scale.set_minor_locator(NullLocator())


def _in_full(value: float, _: int) -> str:
    return f"{value:,.10g}".replace("-", "\N{MINUS SIGN}")

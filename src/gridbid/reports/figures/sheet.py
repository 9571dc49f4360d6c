"""A figure of panels under one legend. Margins are worked out once, as a layout engine costs more than the drawing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullLocator

from gridbid.reports.figures.lettering import choose_fonts, inches, shortened

# All in inches.
WIDTH = 6.5
LINE = 0.18  # of text
EDGE = 0.06
TICK = 0.11  # a tick and the space round its label
KEY = 0.56  # a legend entry less its text
COLOUR_BAR = 0.95
BIGGEST_PLAIN = 1e7


class PlainNumbers(Formatter):
    """No offsets or powers of ten to overlook, and just the decimals that the ticks need."""

    def __call__(self, value: float, position: int | None = None) -> str:
        plain = value == 0 or 1e-5 <= abs(value) < BIGGEST_PLAIN
        return self.fix_minus(f"{value + 0.0:,.10f}".rstrip("0").rstrip(".") if plain else f"{value:.6g}")

    def format_ticks(self, values: list[float]) -> list[str]:
        step = np.abs(np.diff(values)).min() if len(values) > 1 else 0
        return [self(0 if abs(value) < 1e-6 * step else value) for value in values]


class Sheet:
    """Draw on `panels`, name what is drawn with `key`, then call `finish`."""

    def __init__(self, count: int = 1, columns: int = 1, height: float = 2.1) -> None:
        self.figure, self.columns, self.height = Figure(), min(columns, count), height
        self.panels: list[Axes] = [self.figure.add_axes((0, 0, 1, 1)) for _ in range(count)]
        self._keys: list[tuple[str, Artist]] = []
        self._colour_bar: Axes | None = None
        for panel in self.panels:
            for axis, ticks in (
                (panel.xaxis, (7, 4, 3)[min(self.columns, 3) - 1]),
                (panel.yaxis, 5 if height > 1.5 else 3),
            ):
                axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]))
                axis.set_major_formatter(PlainNumbers())

    def key(self, label: str, handle: Artist | None = None, **line: Any) -> None:
        self._keys.append((label, handle or Line2D([], [], **line)))

    def label(self, x: str, y: str) -> None:
        """The same axis labels for all, on the outer panels."""
        for panel in self.panels[-self.columns :]:
            panel.set_xlabel(x)
        for panel in self.panels[:: self.columns]:
            panel.set_ylabel(y)

    def titles(self, titles: Sequence[str]) -> None:
        for panel, title in zip(self.panels, titles, strict=True):
            panel.set_title(shortened(title, WIDTH / self.columns - 0.55), loc="left")

    def same_heights(self) -> None:
        ends = [end for panel in self.panels for end in panel.get_ylim()]
        for panel in self.panels:
            panel.set_ylim(min(ends), max(ends))

    def colour_bar(self, colours: ScalarMappable, label: str) -> None:
        self._colour_bar = self.figure.add_axes((0, 0, 1, 1))
        bar = self.figure.colorbar(
            colours, cax=self._colour_bar, label=label, ticks=MaxNLocator(5), format=PlainNumbers()
        )
        bar.outline.set_linewidth(0)

    def finish(self) -> Figure:
        rows = -(-len(self.panels) // self.columns)
        numbers = [max(map(_tick_width, self.panels[column :: self.columns])) for column in range(self.columns)]
        lefts = [
            width + LINE * bool(panel.get_ylabel()) + EDGE for width, panel in zip(numbers, self.panels, strict=False)
        ]
        overhang = 0.24  # half of the last number on the x axis
        width = (WIDTH - sum(lefts) - COLOUR_BAR * bool(self._colour_bar)) / self.columns - overhang
        above = EDGE + LINE * any(panel.get_title("left") for panel in self.panels)
        pitch = above + self.height + (LINE + EDGE) * self.panels[0].axison
        legend_rows = self._add_legend()
        total = legend_rows * LINE + 2 * EDGE + rows * pitch + LINE * bool(self.panels[-1].get_xlabel())
        self.figure.set_size_inches(WIDTH, total)
        for index, panel in enumerate(self.panels):
            row, column = divmod(index, self.columns)
            left = sum(lefts[: column + 1]) + column * (width + overhang)
            bottom = total - legend_rows * LINE - EDGE - row * pitch - above - self.height
            panel.set_position((left / WIDTH, bottom / total, width / WIDTH, self.height / total))
            panel.xaxis.set_label_coords(0.5, -(LINE + EDGE) / self.height)
            panel.yaxis.set_label_coords(-numbers[column] / width, 0.5)
        if self._colour_bar:
            height = min(self.height, 2.4)
            self._colour_bar.set_position((1 - (COLOUR_BAR + 0.05) / WIDTH, bottom / total, 0.02, height / total))
        choose_fonts(self.figure)
        return self.figure

    def _add_legend(self) -> int:
        """As many columns as fit; returns the rows taken."""
        if not self._keys:
            return 0
        labels, handles = zip(*self._keys, strict=True)
        widths = np.array([inches(label) + KEY for label in labels])
        fitting = (
            count
            for count in range(len(widths), 0, -1)
            if sum(column.max() for column in np.array_split(widths, count)) <= WIDTH
        )
        columns = next(fitting, 1)
        legend = self.figure.legend(handles, ["-"] * len(widths), loc="upper center", ncols=columns, borderaxespad=0.1)
        # Set afterwards, since a legend may drop labels that start with an underscore.
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)
        return -(-len(widths) // columns)


def _tick_width(panel: Axes) -> float:
    if not panel.axison:
        return 0.0
    low, high = sorted(panel.get_ylim())
    places = [place for place in panel.yaxis.get_majorticklocs() if low <= place <= high]
    return TICK + max(map(inches, panel.yaxis.get_major_formatter().format_ticks(places)), default=0)


def log_scale(panel: Axes) -> None:
    """Call after drawing. The axis spans at least one power of ten, so that it always has two numbers."""
    panel.set_yscale("log")
    low, high = panel.get_ylim()
    panel.set_ylim(min(low, high / 10), high)
    panel.yaxis.set_major_locator(LogLocator(subs=(1,) if high > 300 * low else (1, 3), numticks=8))
    panel.yaxis.set_minor_locator(NullLocator())
    panel.yaxis.set_major_formatter(PlainNumbers())

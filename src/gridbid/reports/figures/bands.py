"""A logged quantity over training, as the median and range across seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

MOST_POINTS = 300


class Band(NamedTuple):
    """All but `episodes` are [episode, column]."""

    episodes: np.ndarray
    low: np.ndarray
    middle: np.ndarray
    high: np.ndarray

    def draw(self, panel: Axes, column: int, colour: str) -> None:
        low, middle, high = (values[:, column] for values in self[1:])
        if (high > low).any():
            panel.fill_between(self.episodes, low, high, color=colour, alpha=0.18, linewidth=0)
        panel.plot(self.episodes, middle, color=colour, marker="o" if len(middle) < 4 else "")


def band(training: pd.DataFrame, seeds: Sequence[int], columns: Sequence[str]) -> Band | None:
    """`training` is indexed by seed and episode. None if nothing was logged.

    A seed that has stopped keeps its last value; dropping it would leave the slow seeds to speak for all.
    """
    if not all(column in training for column in columns):
        return None
    values = training[list(columns)].to_numpy(float)
    seed_of, episode_of = (training.index.get_level_values(level).to_numpy() for level in ("seed", "episode"))
    logged = np.isfinite(values).any(axis=1) & np.isin(seed_of, seeds)
    if not logged.any():
        return None
    episodes = np.unique(episode_of[logged])
    episodes = episodes[spread(len(episodes), MOST_POINTS)]
    values = np.where(np.isfinite(values), values, np.nan)
    by_seed = (logged & (seed_of == seed) for seed in np.unique(seed_of[logged]))
    curves = np.array([[np.interp(episodes, episode_of[rows], line) for line in values[rows].T] for rows in by_seed])
    return Band(episodes, curves.min(axis=0).T, np.median(curves, axis=0).T, curves.max(axis=0).T)


def spread(count: int, most: int) -> np.ndarray:
    """At most `most` evenly spaced indices, the first and last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)

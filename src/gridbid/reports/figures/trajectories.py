"""Navigation episodes, as paths and as an animation."""

import io
from typing import Any

import numpy as np
from matplotlib.patches import Circle
from PIL import Image, ImageDraw

from gridbid.reports.figures.sheet import Sheet
from gridbid.reports.figures.style import COLOURS, FAINT, GREY
from gridbid.reports.page import Film, Plate
from gridbid.study.navigation import REACH

COLUMNS = 3
SIDE = 260  # pixels of one episode
VIEW = 1.12
MOST_FRAMES = 60
FRAME_MILLISECONDS = 130


def trajectories_plate(episodes: dict[str, Any], seed: int) -> Plate:
    positions, targets = np.array(episodes["positions"]), np.array(episodes["targets"])[:, 0]
    sheet = Sheet(len(positions), columns=COLUMNS, height=1.6)
    for panel, paths, goals in zip(sheet.panels, positions, targets, strict=True):
        for goal in goals:
            panel.add_patch(Circle(goal, REACH, color=FAINT, linewidth=0))
        for agent, path in enumerate(paths.swapaxes(0, 1)):
            colour = COLOURS[agent % len(COLOURS)]
            panel.plot(*path.T, color=colour, linewidth=1)
            panel.plot(*path[0], "o", color=colour, markerfacecolor="white")
            panel.plot(*path[-1], "o", color=colour)
        panel.set(xlim=(-VIEW, VIEW), ylim=(-VIEW, VIEW), xticks=[-1, 0, 1], yticks=[-1, 0, 1], aspect="equal")
    sheet.key("Start", color=GREY, marker="o", markerfacecolor="white", linestyle="")
    sheet.key("End", color=GREY, marker="o", linestyle="")
    sheet.key("Target", color=FAINT, marker="o", markersize=9, linestyle="")
    return Plate(
        "trajectories", sheet.finish(), f"The first evaluation episodes of seed {seed}, whose success is the median."
    )


def trajectories_film(episodes: dict[str, Any]) -> Film:
    """Drawn with Pillow, since Matplotlib would take seconds over the frames."""
    positions, targets = np.array(episodes["positions"]), np.array(episodes["targets"])[:, 0]
    rows, frames = -(-len(positions) // COLUMNS), []
    for step in range(0, positions.shape[1], -(-positions.shape[1] // MOST_FRAMES)):
        frames.append(Image.new("P", (COLUMNS * SIDE, rows * SIDE), "white"))
        pen = ImageDraw.Draw(frames[-1])
        for index, (paths, goals) in enumerate(zip(positions, targets, strict=True)):
            corner = SIDE * np.array([index % COLUMNS, index // COLUMNS])
            pixels = [corner + SIDE * (points * [1, -1] / VIEW + 1) / 2 for points in (goals, paths[: step + 1])]
            pen.rectangle([*(corner + 2), *(corner + SIDE - 2)], outline=FAINT)
            for goal in pixels[0]:
                pen.circle(goal.tolist(), SIDE * REACH / VIEW / 2, fill=FAINT)
            for agent, path in enumerate(pixels[1].swapaxes(0, 1)):
                pen.line(path.ravel().tolist(), fill=COLOURS[agent % len(COLOURS)], width=2)
                pen.circle(path[-1].tolist(), 5, fill=COLOURS[agent % len(COLOURS)])
    stored = io.BytesIO()
    frames[0].save(stored, "GIF", save_all=True, append_images=frames[1:], duration=FRAME_MILLISECONDS, loop=0)
    return Film("animation", stored.getvalue(), "The same episodes, step by step.")

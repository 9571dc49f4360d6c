"""Xu and Yang's experiment, with the distance reward and our method added. Runs are kept in --out."""

import argparse
from pathlib import Path

from timing import print_header, print_row

import gridbid
from gridbid.reports.figures.bands import band
from gridbid.reports.figures.saving import save_figures
from gridbid.reports.figures.sheet import Sheet
from gridbid.reports.figures.style import COLOURS, paper_style


def published(reward, replay):
    return {"extends": "navigation-published", "navigation": {"reward": reward}, "learner": {"replay": replay}}


METHODS = {
    "Group goal, prioritized": published("group_goal", "prioritized"),
    "Group goal, uniform": published("group_goal", "uniform"),
    "Individual sum, prioritized": published("individual_sum", "prioritized"),
    "Individual sum, uniform": published("individual_sum", "uniform"),
    "Distance, prioritized": published("distance", "prioritized"),
    "Group goal, our method": "navigation",
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--agents", type=int, nargs="+", default=[2, 3, 4])
parser.add_argument("--seeds", type=int, default=3)
parser.add_argument("--episodes", type=int, default=30_000)
parser.add_argument("--out", type=Path, default=Path("runs/navigation-paper"))
options = parser.parse_args()

studies = list(METHODS.values())
vary, changes = {"navigation.agents": options.agents}, {"learner.episodes": options.episodes}
runs = iter(gridbid.compare(studies, vary, options.out, seeds=options.seeds, set=changes, report=False).runs.values())

print_header("Success rate by seed", *(f"{agents} agents" for agents in options.agents))
with paper_style():
    sheet = Sheet(len(options.agents), columns=3, height=1.8)
    for method, colour in zip(METHODS, COLOURS, strict=False):
        cells = []
        for panel, run in zip(sheet.panels, runs, strict=False):
            band(run.training, range(options.seeds), ["steps_at_goal"]).draw(panel, 0, colour)
            cells.append(", ".join(f"{rate:.2f}" for rate in run.seeds["success_rate"]))
        sheet.key(method, color=colour)
        print_row(method, *cells)
    sheet.titles([f"{agents} agents" for agents in options.agents])
    sheet.same_heights()
    sheet.label("Episode", "Successful steps per episode")
    save_figures({"navigation_paper": sheet.finish()}, options.out / "figures")

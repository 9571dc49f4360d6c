"""The report of a run of navigation, or of a user's own game."""

from typing import Any

import numpy as np

from gridbid.reports.figures.bands import band
from gridbid.reports.figures.sheet import Sheet
from gridbid.reports.figures.style import BLUE, COLOURS, paper_style
from gridbid.reports.figures.trajectories import trajectories_film, trajectories_plate
from gridbid.reports.page import Finding, Page, Plate, Section, Table
from gridbid.reports.wording import counted, number, percent, seeds_text, span
from gridbid.runs.folder.results import Run

LAZY = 0.5  # of the best-placed teammate's coverage
LABELS = {
    "success_rate": "Success rate",
    "steps_at_goal": "Steps at the goal",
    "mean_return": "Return",
    "nash_gap": "Nash gap",
    "coverage": "Share of steps on a target",
    "q": "Mean Q",
    "critic_loss": "Critic loss",
}


def team_page(run: Run) -> Page:
    outcomes, game = run.summary["seeds"], run.game
    keys = [key for key in LABELS if isinstance(outcomes[0].get(key), float)]
    rows = [[str(outcome["seed"]), *(number(outcome[key], 3) for key in keys)] for outcome in outcomes]
    rows.append(["Untrained", *(number(float(np.mean([o["untrained"][key] for o in outcomes])), 3) for key in keys)])
    results = Table("From 1,000 fresh episodes without exploration.", ["Seed", *(LABELS[key] for key in keys)], rows)
    navigates = run.manifest["kind"] == "navigation"
    with paper_style():
        sections = [
            Section("Results", [results, _coverage_table(outcomes) if navigates else None, _gains_table(outcomes)]),
            Section("Training", [] if "evaluates" in game else _training_plates(run)),
        ]
        if navigates:
            typical = sorted(outcomes, key=lambda outcome: outcome["success_rate"])[len(outcomes) // 2]["seed"]
            episodes = run.episodes(typical)
            sections.append(Section("Episodes", [trajectories_plate(episodes, typical), trajectories_film(episodes)]))
    facts = [
        counted(game["agents"], "agent"),
        run.summary["algorithm"] + (f" with {game['learner']['replay']} replay" if "replay" in game["learner"] else ""),
        *([f"the {game['reward'].replace('_', '-')} reward"] if navigates else []),
        *(["hindsight goals"] if game["learner"].get("hindsight") else []),
        f"{outcomes[0]['parameters']:,} parameters",
        counted(len(outcomes), "seed")
        + (", frozen" if "evaluates" in game else f" of {outcomes[0]['episodes']:,} episodes"),
    ]
    description = f"{game['description'].rstrip('.')}. " if game["description"] else ""
    return Page(run.summary["study"], f"{description}{', '.join(facts)}.", _findings(outcomes, game), sections)


def _findings(outcomes: list[dict[str, Any]], game: dict[str, Any]) -> list[Finding]:
    if "success_rate" in outcomes[0]:
        rates = span((100 * outcome["success_rate"] for outcome in outcomes), 3)
        steps = span((outcome["steps_at_goal"] for outcome in outcomes), 3)
        findings = [
            Finding(
                f"The team reaches its goal in {rates}% of episodes.",
                f"It is there for {steps} of {game['steps']} steps.",
            )
        ]
    else:
        returns = (
            span(outcome["mean_return"] for outcome in group)
            for group in (outcomes, [o["untrained"] for o in outcomes])
        )
        findings = [Finding(f"The mean return is {next(returns)}.", f"Untrained, it is {next(returns)}.")]
    if "nash_gap" in outcomes[0]:
        findings.insert(0, _gap_finding(outcomes))
    if lazy := [outcome for outcome in outcomes if _has_lazy_agent(outcome)]:
        detail = f"In {seeds_text(lazy)}, one agent covers a target less than half as often as another."
        findings.append(Finding("Some agents are lazy.", detail, caution=True))
    if broken := [outcome for outcome in outcomes if outcome["non_finite"]]:
        detail = (
            f"In {seeds_text(broken)}; the last finite policy is reported. Lower learner.actor_rate and critic_rate."
        )
        findings.append(Finding("Weights became NaN or infinite.", detail, caution=True))
    return findings


def _gap_finding(outcomes: list[dict[str, Any]]) -> Finding:
    gap = f"The Nash gap is at least {span((outcome['nash_gap'] for outcome in outcomes), 3)}."
    if unsettled := [outcome for outcome in outcomes if not outcome["equilibrium"]]:
        first = unsettled[0]
        detail = f"{gap} In seed {first['seed']}, {first['cause']} {first['advice']}"
        return Finding(f"Play is not an equilibrium in {seeds_text(unsettled)}.", detail, caution=True)
    return Finding("Play is an equilibrium, as far as a search can tell.", f"{outcomes[0]['cause']} {gap}")


def _gains_table(outcomes: list[dict[str, Any]]) -> Table | None:
    rows = [
        [
            str(outcome["seed"]),
            agent,
            ", ".join(number(action, 4) for action in outcome["actions"][agent]),
            *(number(outcome[key][agent], 3) for key in ("returns", "gains", "tolerances")),
        ]
        for outcome in outcomes
        for agent in outcome.get("gains", ())
    ]
    caption = "What each agent earns, and what it could gain by the best reply found while the others do not change."
    return Table(caption, ["Seed", "Agent", "Mean action", "Payoff", "Gain", "Tolerance"], rows) if rows else None


def _has_lazy_agent(outcome: dict[str, Any]) -> bool:
    shares = list(outcome["coverage"].values()) if isinstance(outcome.get("coverage"), dict) else [0]
    return max(shares) > 0.1 and min(shares) < LAZY * max(shares)


def _coverage_table(outcomes: list[dict[str, Any]]) -> Table:
    rows = [[str(outcome["seed"]), *map(percent, outcome["coverage"].values())] for outcome in outcomes]
    caption = "The share of steps in which each agent covers a target. A lazy agent has a low one."
    return Table(caption, ["Seed", *outcomes[0]["coverage"]], rows)


def _training_plates(run: Run) -> list[Plate]:
    seeds, groups = [outcome["seed"] for outcome in run.summary["seeds"]], dict[str, list[str]]()
    for column in run.training:
        groups.setdefault(column.partition(".")[0], []).append(column)
    plates = []
    # A game's own measures have names of the user's, which must not become file names.
    for index, key in enumerate(
        [*(key for key in LABELS if key in groups), *(k for k in groups if k not in (*LABELS, "reward", "returns"))]
    ):
        if found := band(run.training, seeds, groups[key]):
            sheet = Sheet(height=1.7)
            alike = np.allclose(found.middle, found.middle[:, :1], equal_nan=True)
            for column, name in enumerate(groups[key][: 1 if alike else None]):
                colour = BLUE if alike else COLOURS[column % len(COLOURS)]
                found.draw(sheet.panels[0], column, colour)
                if not alike and column < len(COLOURS):
                    sheet.key(name.partition(".")[2], color=colour)
            if key in ("success_rate", "coverage"):
                sheet.panels[0].set_ylim(-0.04, 1.04)
            sheet.label("Episode", LABELS.get(key, key))
            caption = f"{LABELS.get(key, key)}: the median over seeds, in a band from the lowest to the highest."
            plates.append(Plate(f"training_{key if key in LABELS else index}", sheet.finish(), caption))
    return plates

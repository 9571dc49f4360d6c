"""The learned prices among the competitive, equilibrium and cartel prices."""

from gridbid.reports.figures.sheet import Sheet
from gridbid.reports.figures.style import BLUE, FAINT, INK, PRICE_LABEL, RED
from gridbid.reports.market.view import MarketView
from gridbid.reports.page import Plate

MOST_GROUPS = 8


def benchmarks_plate(view: MarketView) -> Plate | None:
    solved = view.run.summary.get("benchmarks") or {}
    if "competitive" not in solved:
        return None
    pure, mixed = ([one for one in view.solved_equilibria if bool(one["mixed"]) == kind] for kind in (False, True))
    rows = [
        ("Competitive", [solved["competitive"]], INK, "s"),
        ("Solved equilibrium", pure, INK, "D"),
        ("Solved mixed equilibrium", mixed, INK, "D"),
        ("Cartel", [solved["cartel"]], INK, "^"),
        *(
            (f"Learned: {group.label.lower()}", group.outcomes, *((BLUE, "o") if group.settled else (RED, "x")))
            for group in view.groups
            if not group.settled or group in view.equilibria[:MOST_GROUPS]
        ),
    ]
    rows = [row for row in rows if any(outcome["price"] is not None for outcome in row[1])]
    if not rows:
        return None
    sheet = Sheet(height=0.22 * len(rows) + 0.1)
    panel = sheet.panels[0]
    for place, (_, outcomes, colour, marker) in enumerate(rows):
        prices = [outcome["price"] for outcome in outcomes if outcome["price"] is not None]
        panel.plot(prices, [place] * len(prices), marker, color=colour, markersize=5)
    panel.set_yticks(range(len(rows)), [row[0] for row in rows])
    panel.set_ylim(len(rows) - 0.4, -0.6)
    panel.grid(axis="y", color=FAINT, linewidth=0.4)
    sheet.label(PRICE_LABEL, "")
    caption = "The learned price, a mark for each seed, beside prices worked out without learning."
    return Plate("benchmarks", sheet.finish(), caption)

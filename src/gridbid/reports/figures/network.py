"""The network coloured by price, and bus prices split into energy and congestion."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.patches import Patch

from gridbid.reports.figures.graph_layout import bus_places, island_heads
from gridbid.reports.figures.lettering import inches, shortened
from gridbid.reports.figures.sheet import Sheet
from gridbid.reports.figures.style import BLUE, GREY, INK, ORANGE, PRICE_LABEL, RED
from gridbid.reports.market.view import Group, MarketView
from gridbid.reports.page import Plate

MOST_NAMED = 40  # buses
AT_LIMIT = 1e-6  # as a share of the limit


def congested_shares(view: MarketView, group: Group) -> np.ndarray:
    """For each line, the share of periods in which it is at a limit."""
    lines = view.market["lines"]
    flows = view.periods(group)[[f"flow.{line['name']}" for line in lines]].to_numpy()
    limits = np.array([line["flow_range"] for line in lines], float)  # NaN where there is none
    return (np.abs(flows[..., None] - limits) <= AT_LIMIT * (1 + np.abs(limits))).any(axis=2).mean(axis=0)


def _edges(view: MarketView) -> list[tuple[int, int]]:
    index = {bus: place for place, bus in enumerate(view.market["buses"])}
    return [(index[line["from"]], index[line["to"]]) for line in view.market["lines"]]


def network_plate(view: MarketView) -> Plate:
    group, buses, edges = view.shown[0], view.market["buses"], _edges(view)
    places, congested = bus_places(len(buses), edges), congested_shares(view, group) > 0
    prices = np.array([group.typical["bus_prices"][bus] for bus in buses])
    sheet = Sheet(height=2.4 if len(buses) < 8 else 4.2)
    panel, segments = sheet.panels[0], places[np.array(edges)]
    dashes = ["--" if line["dc"] else "-" for line in view.market["lines"]]
    widths = np.where(congested, 2.6, 0.8 if len(buses) <= MOST_NAMED else 0.5)
    colours = [RED if full else GREY for full in congested]
    panel.add_collection(LineCollection(list(segments), colors=colours, linewidths=widths, linestyles=dashes, zorder=1))
    # Rounding must not pass for a difference in price.
    margin = max(0.005 * np.abs(prices).max() - np.ptp(prices) / 2, 1e-9)
    scale = ScalarMappable(Normalize(prices.min() - margin, prices.max() + margin), "viridis")
    generates = np.isin(buses, [generator["bus"] for generator in view.market["generators"]])
    size = float(np.clip(5000 / len(buses), 3, 330))
    for chosen, marker, label in (generates, "s", "Bus with a generator"), (~generates, "o", "Other bus"):
        if chosen.any():
            fills = scale.to_rgba(prices[chosen])
            panel.scatter(
                places[chosen, 0], places[chosen, 1], s=size, c=fills, marker=marker, edgecolors="white", linewidths=0.3
            )
            sheet.key(label, marker=marker, color=GREY, linestyle="", markersize=6)
    if len(buses) <= MOST_NAMED:
        _name_buses(panel, buses, places, np.asarray(scale.norm(prices)), size**0.5)
    if congested.any():
        sheet.key("Congested line", color=RED, linewidth=2.6)
    if "--" in dashes:
        sheet.key("DC line", color=GREY, linestyle="--")
    panel.set_axis_off()
    panel.margins(0.14 if len(buses) < 8 else 0.06)
    sheet.colour_bar(scale, f"Mean {PRICE_LABEL[0].lower()}{PRICE_LABEL[1:]}")
    sheet.titles([group.typical_label])
    caption = "The network, laid out by its connections, not by geography. "
    caption += "A congested line is at its limit in some period." if congested.any() else "No line reaches its limit."
    return Plate("network", sheet.finish(), caption + view.shown_note * (not group.settled))


def _name_buses(panel: Axes, buses: list[str], places: np.ndarray, brightness: np.ndarray, points: float) -> None:
    inside = all(72 * inches(bus, 7) < points for bus in buses)
    for bus, place, bright in zip(buses, places, brightness, strict=True):
        panel.annotate(
            shortened(bus, 0.9),
            place,
            xytext=(0, -0.5 if inside else -points / 2 - 5),
            textcoords="offset points",
            color="white" if inside and bright < 0.6 else INK,
            fontsize=7,
            ha="center",
            va="center",
            bbox=None if inside else {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5},
        )


def bus_prices_plate(view: MarketView) -> Plate:
    group, buses = view.shown[0], view.market["buses"]
    prices = np.array([group.typical["bus_prices"][bus] for bus in buses])
    heads = island_heads(len(buses), _edges(view))
    labels = [shortened(bus, 0.9) for bus in buses]
    named = sum(inches(label, 7) + 0.04 for label in labels) < 5.4 and max(map(inches, labels)) < 6 / len(buses)
    order = np.arange(len(buses)) if named else np.argsort(prices, kind="stable")
    energy, prices, steps = prices[heads][order], prices[order], np.arange(len(buses) + 1) + 0.5
    sheet = Sheet()
    panel = sheet.panels[0]
    panel.stairs(prices, steps, baseline=energy, fill=True, color=ORANGE, alpha=0.6, linewidth=0)
    panel.stairs(energy, steps, baseline=None, color=BLUE, linewidth=1.3)
    panel.plot(steps[:-1] + 0.5, prices, "o", color=INK, markersize=3.5 if len(buses) <= MOST_NAMED else 1.2)
    panel.use_sticky_edges = False
    panel.margins(x=0.01, y=0.1)
    if named:
        panel.set_xticks(steps[:-1] + 0.5, labels, fontsize=7)
    sheet.key("Energy", color=BLUE)
    sheet.key("Congestion", Patch(color=ORANGE, alpha=0.6, linewidth=0))
    sheet.key("Bus price", color=INK, marker="o", linestyle="")
    sheet.titles([group.typical_label])
    sheet.label("Bus" if named else "Buses, from the cheapest up", PRICE_LABEL)
    reference = "the first bus of each island" if heads.any() else f"bus {buses[0]}"
    caption = (
        f"Mean bus prices. The energy part is the price at the reference, {reference}; the rest is congestion. "
        "Another reference would shift the split, but not the differences between buses."
    )
    caption += " Losses on DC lines count as congestion." * any(line["dc"] for line in view.market["lines"])
    return Plate("bus_prices", sheet.finish(), caption + view.shown_note * (not group.settled))

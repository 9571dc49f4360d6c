"""A market monitor's figures, each with what it means."""

from gridbid.reports.market.view import Group, MarketView, mean_of
from gridbid.reports.page import Table
from gridbid.reports.wording import listed, number, percent, seeds_text

MEASURES = {
    "lerner_index": ("Lerner index", "The share of the price that lies above the competitive price."),
    "hhi": ("HHI", "The sum of the firms' squared shares of available capacity, in percent. A monopoly has 10,000."),
    "residual_supply_index": (
        "Residual supply index",
        "Capacity without the largest firm, over demand. Below 1, demand cannot be met without that firm.",
    ),
    "pivotal_share": ("Pivotal periods", "How often some firm is needed to meet demand, and so can name its price."),
    "withheld_mw": ("Withheld (MW)", "Capacity offered above the price, though its cost is below."),
    "buyers_extra_cost": (
        "Buyers' extra cost (per hour)",
        "The surplus that buyers lose against the competitive outcome.",
    ),
    "welfare_lost": (
        "Welfare lost (per hour)",
        "Value that nobody gets, because dearer units run or buyers go without.",
    ),
    "congestion_rent": ("Congestion rent (per hour)", "What buyers pay beyond what generators receive."),
}


def _mean(group: Group, key: str) -> float | None:
    return mean_of([outcome.get("monitor") or {} for outcome in group.alike], key)


def monitor_table(view: MarketView) -> Table | None:
    if not any(group.typical.get("monitor") for group in view.shown):
        return None
    rows = [
        [name, *((percent if key == "pivotal_share" else number)(_mean(group, key)) for group in view.shown), meaning]
        for key, (name, meaning) in MEASURES.items()
    ]
    headers = ["Measure", *(f"{group.label}, {seeds_text(group.alike, 3)}" for group in view.shown), "What it means"]
    shares = (view.shown[0].typical.get("monitor") or {}).get("pivotal_shares") or {}
    pivotal = sorted((firm for firm in shares if shares[firm]), key=lambda firm: -shares[firm])
    caption = "A market monitor's figures."
    if pivotal:
        caption += f" Pivotal firms: {listed((f'{firm} ({percent(shares[firm])} of periods)' for firm in pivotal), 8)}."
    return Table(caption, headers, rows, words=(0, len(headers) - 1))

"""The tables of a market run's report."""

from gridbid.reports.figures.network import congested_shares
from gridbid.reports.market.findings import worst_time
from gridbid.reports.market.view import Group, MarketView, Outcome
from gridbid.reports.page import Table
from gridbid.reports.wording import GAP_KINDS, counted, number, percent, seeds_text


def _gap(outcome: Outcome) -> str:
    error, share = outcome["nash_gap_error"], outcome["nash_gap_percent"]
    return (
        number(outcome["nash_gap"], 3)
        + (f" ± {number(error, 2)}" if error else "")
        + ("" if share is None else f" ({percent(share / 100)})")
    )


def seeds_table(view: MarketView) -> Table:
    verdicts = {outcome["seed"]: group.label for group in view.groups for outcome in group.outcomes}
    rows = [
        [
            str(outcome["seed"]),
            verdicts[outcome["seed"]],
            number(outcome["price"]),
            *map(_gap, (outcome, outcome["truthful"], outcome["untrained"])),
            "-" if outcome["worst_firm"] is None else f"{outcome['worst_firm']}, {worst_time(outcome)}",
        ]
        for outcome in view.outcomes
    ]
    first = view.outcomes[0]
    caption = (
        "Gaps are per hour, ± one standard error where sampled, and in brackets as a share of that bidding's profit. "
        f"The Nash gap is {GAP_KINDS[first['nash_gap_kind']]}, from {counted(first['nash_gap_periods'], 'period')}."
    )
    caption += " A cycling seed's figures are averages over late training." * ("Cycling" in verdicts.values())
    headers = ["Seed", "Verdict", "Price", "Nash gap", "Truthful bids", "Untrained bids", "Worst firm"]
    return Table(caption, headers, rows, words=(0, 1, 6))


def causes_table(view: MarketView) -> Table:
    """Seeds with the same story share a row."""
    told: dict[tuple[str, str, str], list[Outcome]] = {}
    for outcome in view.outcomes:
        stories = [(outcome["verdict"], outcome["cause"], outcome["advice"])]
        stories += [(found["name"], found["finding"], found["advice"]) for found in outcome["diagnoses"]]
        for name, cause, advice in stories:
            told.setdefault((name.replace("_", " ").capitalize(), cause, advice or "-"), []).append(outcome)
    rows = [[", ".join(str(outcome["seed"]) for outcome in outcomes), *story] for story, outcomes in told.items()]
    return Table("Verdicts and diagnoses.", ["Seeds", "Finding", "Cause", "What to try"], rows, words=range(4))


def firms_table(view: MarketView, group: Group) -> Table:
    profits, competitive, gains = map(group.means, ("profits", "competitive_profits", "gains"))
    used = group.means("tolerance_used") if all("tolerance_used" in outcome for outcome in group.alike) else {}
    extra, pinned = group.extra_profits, group.typical.get("pinned", ())
    rows = [
        [
            firm,
            *map(number, (profits[firm], competitive[firm], extra[firm])),
            *(("no choice", "-") if firm in pinned else (number(gains.get(firm)), percent(used.get(firm)))),
        ]
        for firm in sorted(profits, key=lambda firm: -extra[firm])
    ]
    headers = ["Firm", "Profit", "Competitive profit", "Excess", "Could still gain", "Of its tolerance"]
    return Table(f"Firms, per hour. {group.label}, {seeds_text(group.alike)}.", headers, rows)


def generators_table(view: MarketView, group: Group) -> Table:
    bids, dispatch, wins, setting = map(group.means, ("bids", "dispatch", "win_rates", "price_setting_shares"))
    rows = [
        [name, view.owners[name], number(bids.get(name)), number(dispatch[name]), percent(wins[name]), percent(share)]
        for name, share in sorted(setting.items(), key=lambda item: -item[1])
    ]
    headers = ["Generator", "Firm", view.bid_label, "Output (MW)", "Win rate", "Sets the price"]
    caption = f"Generators, as means over the periods. {group.label}, {seeds_text(group.alike)}."
    return Table(caption, headers, rows, words=(0, 1))


def steps_table(view: MarketView, group: Group) -> Table | None:
    if not (steps := group.typical.get("steps")):
        return None
    headers = ["Generator", *(f"Step {step + 1}" for step in range(len(next(iter(steps.values())))))]
    rows = [[name, *map(number, prices)] for name, prices in steps.items()]
    return Table(f"The mean price of each equal block, from the cheapest up. {group.typical_label}.", headers, rows)


def reference_bids_table(view: MarketView) -> Table | None:
    if not (published := view.market["reference_bids"]):
        return None
    learned = [group.means("bids") for group in view.shown]
    rows = [
        [
            name,
            " to ".join(number(end, 5) for end in (bid if isinstance(bid, list) else [bid])),
            *(number(bids.get(name), 5) for bids in learned),
        ]
        for name, bid in published.items()
    ]
    caption = "Learned bids beside the study's reference bids. A unit at capacity can bid many things to one end."
    return Table(
        caption, ["Generator", "Reference", *(f"Learned: {group.label.lower()}" for group in view.shown)], rows
    )


def congestion_table(view: MarketView) -> Table | None:
    group = view.shown[0]
    flows, prices = group.typical["flows"], group.typical["bus_prices"]
    shares = zip(view.market["lines"], congested_shares(view, group), strict=True)
    rows = [
        [
            *(line[key] for key in ("name", "from", "to")),
            percent(share),
            number(flows[line["name"]]),
            number(prices[line["to"]] - prices[line["from"]]),
        ]
        for line, share in sorted(shares, key=lambda item: -item[1])
        if share > 0
    ]
    headers = ["Line", "From", "To", "Periods at limit", "Mean flow (MW)", "Mean price rise along it"]
    return Table(f"Congested lines. {group.typical_label}.", headers, rows, words=(0, 1, 2)) if rows else None

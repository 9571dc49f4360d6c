"""Results as tables in the terminal."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from gridbid.equilibrium.seeds.summary import limits_met
from gridbid.reports.comparison.tables import differences_table, ends_table, means_table
from gridbid.reports.market.transfer_findings import transfer_lines
from gridbid.reports.market.verdict_lines import (
    Line,
    doubling_lines,
    gap_verdict,
    hedge_lines,
    hedge_text,
    price_range_lines,
    range_lines,
)
from gridbid.reports.wording import collusion_lines, counted, gap_text, number, percent

MOST_ROWS = 40
DRAWS = {
    "middle": "Noise is left out and uniform ranges are at their middle, known to all. `train` plays the random game.",
    "sample": "The periods are a sample of the study's random draws.",
}
console = Console(markup=False, highlight=False, emoji=False)


def say(text: str) -> None:
    console.print(text, soft_wrap=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_header=any(headers))
    for index, header in enumerate(headers):
        words = all(isinstance(row[index], str) and not row[index][:1].isdigit() for row in rows)
        table.add_column(header, justify="left" if words else "right", overflow="fold")
    for row in rows[:MOST_ROWS]:
        table.add_row(*(cell if isinstance(cell, str) else number(cell) for cell in row))
    console.print(table)
    if len(rows) > MOST_ROWS:
        say(f"... and {len(rows) - MOST_ROWS} more; --json lists all.")


def _print_limits(outcomes: Sequence[dict[str, Any]]) -> None:
    for text in limits_met(outcomes):
        say(f"{text[0].upper()}{text[1:]}")


def _print_lines(lines: Iterable[Line]) -> None:
    for line in lines:
        say(" ".join(line))


def print_outcome(outcome: dict[str, Any]) -> None:
    _print_lines(range_lines([outcome]))
    print_table(
        ["Generator", "Bid", "MW"], ((name, outcome["bids"].get(name), mw) for name, mw in outcome["dispatch"].items())
    )
    gains = outcome.get("gains", {}) | dict.fromkeys(outcome.get("pinned", ()), "no choice")
    print_table(
        ["Firm", "Profit per hour", *(["Could gain"] if gains else [])],
        ((firm, profit, *([gains.get(firm)] if gains else [])) for firm, profit in outcome["profits"].items()),
    )
    if len(outcome["bus_prices"]) > 1:
        print_table(["Bus", "Price"], outcome["bus_prices"].items())
        say(f"Congestion rent {number(outcome['congestion_rent'])} per hour.")
    periods = counted(outcome["periods"], "period")
    price, competitive = number(outcome["price"]), number(outcome["competitive_price"])
    hedged = f" {hedge_text(outcome['hedge'])}" if outcome.get("hedge") else ""
    say(f"Price {price} per MWh{hedged}, weighted by load over {periods} (competitive: {competitive}).")
    _print_limits([outcome])
    if outcome.get("draws"):
        say(DRAWS[outcome["draws"]])
    if "nash_gap" in outcome:
        say(f"Nash gap {gap_text(outcome)}: {gap_verdict(outcome)}.")
        _print_lines(doubling_lines([outcome]))


def print_fleet(fleet: dict[str, Any]) -> None:
    rows = (
        [
            unit["name"],
            unit["owner"] or "",
            unit["fuel"] or "",
            "yes" if unit["strategic"] else "no",
            unit["capacity"],
            unit["cost"],
        ]
        for unit in fleet["generators"]
    )
    print_table(["Generator", "Owner", "Fuel", "Strategic", "MW", "Cost per MWh at full load"], rows)
    if any(fleet["capacity_by_fuel"]):
        print_table(["Fuel", "MW"], fleet["capacity_by_fuel"].items())
    if fleet["columns"]:
        say("Read: " + "; ".join(f"{key} from {', '.join(headers)}" for key, headers in fleet["columns"].items()) + ".")
    if fleet["unused_columns"]:
        say(f"Passed over: {', '.join(fleet['unused_columns'])}.")
    if any(unit["cost"] is None for unit in fleet["generators"]):
        say("The costs need fuel prices: name the table in a study, or --set market.fuel_prices.")
    say(f"{counted(len(fleet['generators']), 'generator')} with {fleet['capacity']:,.2f} MW.")


def print_solution(solution: dict[str, Any]) -> None:
    print_outcome(solution)
    _print_lines([*price_range_lines(solution), *hedge_lines([solution], [], solution["hedge"])])
    if solution["mixed"]:
        say(f"In {solution['mixed_share']:.0%} of periods the firms mix, and the bids are means.")
    kind = "equilibrium" if solution["equilibrium"] else "nearest found"
    found = [(f"{kind} {count}", outcome) for count, outcome in enumerate(solution["equilibria"], start=1)]
    print_table(
        ["Outcome", "Price", "Profit per hour", "Nash gap", "Earns most"],
        (
            (
                name,
                outcome["price"],
                outcome["profit"],
                outcome.get("nash_gap"),
                max(solution["gains"], key=outcome["profits"].get),
            )
            for name, outcome in [("competitive", solution["competitive"]), *found, ("cartel", solution["cartel"])]
        ),
    )


def print_run(summary: dict[str, Any]) -> None:
    seeds = summary["seeds"]
    if "verdicts" not in summary:
        shown = "seed", "episodes", "success_rate", "steps_at_goal", "mean_return", "nash_gap", "verdict"
        keys = [key for key in shown if key in seeds[0]]
        rows = ([f"{seed[key]:,}" if isinstance(seed[key], int) else seed[key] for key in keys] for seed in seeds)
        print_table([key.replace("_", " ").capitalize() for key in keys], rows)
        return

    _print_lines(range_lines(seeds))
    print_table(
        ["Seed", "Price", "Competitive", "Nash gap", "Of profit", "Truthful", "Verdict"],
        (
            (
                str(seed["seed"]),
                seed["price"],
                seed["competitive_price"],
                number(seed["nash_gap"], 3),
                "-" if seed["nash_gap_percent"] is None else percent(seed["nash_gap_percent"] / 100),
                number(seed["truthful"]["nash_gap"], 3),
                gap_verdict(seed).removeprefix("an ") if seed["equilibrium"] else seed["verdict"].replace("_", " "),
            )
            for seed in seeds
        ),
    )
    kind = {"exact": "exact", "estimated": "estimated from a sample", "lower_bound": "lower bounds"}
    hedge, by_hedge = summary.get("hedge", 0), summary.get("benchmarks", {}).get("by_hedge", [])
    say(f"Prices are per MWh {hedge_text(hedge)}, weighted by load.")
    say(f"Gaps, as learned and for truthful bids, are money per hour, and {kind[seeds[0]['nash_gap_kind']]}.")
    _print_limits(seeds)
    _print_lines(
        [
            *price_range_lines(summary),
            *hedge_lines(seeds, by_hedge, hedge),
            *doubling_lines(seeds),
            *transfer_lines(seeds),
        ]
    )
    if len(summary["equilibria"]) > 1:
        say(f"The seeds reached {len(summary['equilibria'])} different equilibria.")
    for seed in [seed for seed in seeds if seed["advice"]][:4]:
        say(f"Seed {seed['seed']}: {seed['cause']} {seed['advice']}")


def print_comparison(summary: dict[str, Any]) -> None:
    measures = [key for key in summary["measures"] if key in ("price", "profit", "success_rate", "mean_return")]
    print_table(*means_table(summary, measures))
    one_seed = all(len(variant.get("seeds", ())) < 2 for variant in summary["variants"])
    tested = "untested with one seed" if one_seed else "with 95% intervals"
    say(f"Less the baseline ({summary['baseline']}), seed by seed, {tested}:")
    print_table(*differences_table(summary, measures))
    if ends := ends_table(summary):
        say("Worked out without learning, and in brackets less the baseline's. All prices are weighted by load.")
        print_table(*ends)
    for caution in summary["cautions"]:
        say(caution)


def print_collusion(found: dict[str, Any]) -> None:
    rows = (
        (str(s["seed"]), s["verdict"].replace("_", " "), s["price"], number(s["profit_index"], 2))
        for s in found["seeds"]
    )
    print_table(["Seed", "Verdict", "Price", "Profit index"], rows)
    for headline, detail in collusion_lines(found):
        say(f"{headline} {detail}")

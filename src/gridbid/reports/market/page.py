"""The HTML report of a market run, and its figures."""

from gridbid.reports.figures.benchmarks import benchmarks_plate
from gridbid.reports.figures.bids import bids_plate
from gridbid.reports.figures.hedge import hedge_plate
from gridbid.reports.figures.load_levels import load_levels_plate, price_duration_plate
from gridbid.reports.figures.merit_order import merit_order_plate
from gridbid.reports.figures.network import bus_prices_plate, network_plate
from gridbid.reports.figures.profit_curves import profit_curves_plate
from gridbid.reports.figures.storage import storage_plate
from gridbid.reports.figures.style import paper_style
from gridbid.reports.figures.training import training_plates
from gridbid.reports.figures.transfer import transfer_plate
from gridbid.reports.market import tables
from gridbid.reports.market.cautions import cautions
from gridbid.reports.market.findings import lead_findings
from gridbid.reports.market.monitor_table import monitor_table
from gridbid.reports.market.transfer_findings import transfer_lines
from gridbid.reports.market.view import MarketView, mean_of
from gridbid.reports.page import Block, Finding, Page, Section
from gridbid.reports.wording import counted, number, seeds_text, span
from gridbid.runs.folder.results import Run


def market_page(run: Run) -> Page:
    view, evaluates = MarketView(run), run.game.get("evaluates")
    with paper_style():
        sections = [
            Section("Beside the training scenario", [transfer_plate(view)] if evaluates else []),
            Section("Is it an equilibrium?", _equilibrium(view)),
            Section("Market power", _market_power(view)),
            Section("Training", [] if evaluates else _training(view)),
            Section("Bids and prices", _bids_and_prices(view)),
            Section("Network", _network(view) if view.market["lines"] else []),
        ]
    transfer, lead = [Finding(*line) for line in transfer_lines(view.outcomes, evaluates)], lead_findings(view)
    findings = [*transfer, *lead, *cautions(view)] if evaluates else [*lead, *transfer, *cautions(view)]
    versions = ", ".join(f"{name} {version}" for name, version in run.manifest["versions"].items())
    footer = f"Money is in the study's own currency. Computed on {run.manifest['device']} with {versions}."
    return Page(run.summary["study"], _subtitle(view), findings, sections, footer)


def _subtitle(view: MarketView) -> str:
    market = view.market
    pricing = "nodal" if market["lines"] and market["pricing"] == "uniform" else market["pricing"].replace("_", "-")
    episodes = span((outcome["episodes"] for outcome in view.outcomes), 1)
    facts = [
        counted(len(market["generators"]) - len(market["storage"]), "generator"),
        *([counted(len(market["storage"]), "store")] if market["storage"] else []),
        counted(len(market["firms"]), "strategic firm"),
        *([counted(len(market["buses"]), "bus", "buses")] if market["lines"] else []),
        f"{pricing} pricing",
        f"{market['form']} bids",
        f"{view.run.summary['algorithm']} learner",
        counted(len(view.outcomes), "seed") + (", frozen" if "evaluates" in market else f" of {episodes} episodes"),
    ]
    description = f"{market['description'].rstrip('.')}. " if market["description"] else ""
    return f"{description}{', '.join(facts)}."


def _equilibrium(view: MarketView) -> list[Block]:
    refused = (view.run.summary.get("benchmarks") or {}).get("refused")
    return [
        "A seed is in equilibrium if no firm can gain more than its tolerance by changing its own bids. "
        "Each firm's gain is set against its own size in each period, and those shares are averaged.",
        tables.seeds_table(view),
        tables.causes_table(view),
        benchmarks_plate(view),
        refused and f"There is no solved equilibrium to compare with: {refused}",
    ]


def _market_power(view: MarketView) -> list[Block]:
    by_group = (
        table(view, group)
        for group in view.shown
        for table in (tables.firms_table, tables.generators_table, tables.steps_table)
    )
    return [monitor_table(view), hedge_plate(view), *by_group]


def _training(view: MarketView) -> list[Block]:
    note = "These checks use small samples, so their last values can differ from the final figures above."
    if len(view.outcomes) > 1:
        note += " Lines are medians over seeds, and bands run from the lowest seed to the highest."
    if len({outcome["episodes"] for outcome in view.outcomes}) > 1:
        note += " A seed that stopped early keeps its last value."
    if len(view.equilibria) > 1:
        note += " The commonest equilibria are drawn, each apart."
    return [note, *training_plates(view), tables.reference_bids_table(view)]


def _bids_and_prices(view: MarketView) -> list[Block]:
    plates = storage_plate, bids_plate, load_levels_plate, merit_order_plate, profit_curves_plate, price_duration_plate
    note = "Where seeds share a verdict, these figures show the one with the middle gap."
    return [note if len(view.outcomes) > len(view.groups) else None, *(plate(view) for plate in plates)]


def _network(view: MarketView) -> list[Block]:
    rents = (
        f"{group.label} ({seeds_text(group.alike)}): {number(mean_of(group.alike, 'congestion_rent'))} per hour."
        for group in view.shown
    )
    return [
        f"Congestion rent is what buyers pay beyond what generators receive. {' '.join(rents)}",
        network_plate(view),
        bus_prices_plate(view),
        tables.congestion_table(view),
    ]

"""One tiny run is trained; each test alters a copy of its folder and reads the report."""

import copy
import html
import json
import re
import shutil
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import gridbid
from gridbid.equilibrium.seeds.summary import summarise
from gridbid.reports.figures.network import bus_prices_plate, network_plate
from gridbid.reports.figures.training import training_plates
from gridbid.reports.market.cautions import cautions
from gridbid.reports.market.findings import lead_findings
from gridbid.reports.market.tables import causes_table, congestion_table
from gridbid.reports.market.view import MarketView
from gridbid.reports.page import to_html
from gridbid.reports.pages import market_page, write_report
from gridbid.runs.folder.results import Run

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
NAMES = ["<script>", "$x_1$", "_G1", "=1+1", "../", "华能一号"]
SETTLED = {"verdict": "equilibrium", "equilibrium": True, "advice": None, "diagnoses": []}
STUCK = {"verdict": "not_converged", "equilibrium": False, "cause": "It is stuck.", "advice": "Wait."}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    generators = [{"name": name, "capacity": 100, "cost_linear": 20 + place} for place, name in enumerate(NAMES)]
    study = {
        "description": "<b>Bold</b>",
        "market": {"generators": generators, "demand": [{"load": [150, 250, 350, 450]}]},
        "learner": {"algorithm": "what_if", "episodes": 4, "hidden": [4]},
    }
    folder = tmp_path_factory.mktemp("report") / "run"
    return gridbid.train(study, folder, seeds=1, workers=1, progress=False, report=False).folder


@pytest.fixture
def altered(trained, tmp_path):
    """A run with a seed for each dictionary of changes to the trained outcome."""

    def alter(*seeds, market=(), **summary):
        folder = shutil.copytree(trained, tmp_path / "run", dirs_exist_ok=True)
        run = Run(trained)
        first = run.summary["seeds"][0] | {"competitive_price": 20.0, "bid_bound_share": 0.0}
        outcomes = [copy.deepcopy(first) | changes | {"seed": seed} for seed, changes in enumerate(seeds)]
        for seed in range(1, len(seeds)):
            shutil.copytree(folder / "seeds/0", folder / f"seeds/{seed}", dirs_exist_ok=True)
        logs = dict.fromkeys(range(len(seeds)), run.training.loc[0])
        pd.concat(logs, names=["seed"]).to_csv(folder / "training.csv")
        (folder / "summary.json").write_text(json.dumps(run.summary | summarise(outcomes) | summary))
        (folder / "game.json").write_text(json.dumps(run.game | dict(market)))
        return Run(folder)

    return alter


def change_table(path, change):
    change(pd.read_csv(path)).to_csv(path, index=False)


def told(findings):
    return " ".join(f"{finding.headline} {finding.detail}" for finding in findings)


def words(page):
    return html.unescape(re.sub(r"<[^>]*>", " ", to_html(page, dict.fromkeys(page.figures, b""))))


def test_the_report_is_self_contained_and_names_stay_text(altered):
    run = altered(SETTLED)
    figures = run.folder / "figures"
    figures.mkdir()
    Figure().savefig(figures / "mine.png")
    Figure().savefig(figures / "network.pdf", metadata={"Creator": "gridbid report"})
    with mpl.rc_context({"text.usetex": True, "font.size": 30}):
        page = write_report(run).read_text(encoding="utf-8")
        assert mpl.rcParams["font.size"] == 30
    assert "<script" not in page and "<b>" not in page
    assert all(html.escape(name) in page for name in NAMES)
    drawn = re.findall(r'<figure id="(\w+)">', page)
    assert {"training_gap", "bids_by_load", "merit_order", "profit_curves", "price_duration"} <= set(drawn)
    assert re.findall(r'src="(.{14})', page) == ["data:image/png"] * len(drawn)
    files = {f"{name}.{kind}" for name in drawn for kind in ("png", "pdf")}
    assert {path.name for path in figures.iterdir()} == files | {"mine.png"}
    assert b"/FontFile2" in (figures / "training_gap.pdf").read_bytes()
    assert b"NotoSansCJK" in (figures / "training_bids.pdf").read_bytes()


def test_figures_show_every_name_as_written_and_clip_no_text(altered):
    figures = gridbid.figures(altered(SETTLED))
    assert [text.get_text() for text in figures["training_bids"].legends[0].get_texts()] == NAMES
    assert not any(text.get_parse_math() for text in figures["profit_curves"].findobj(Text) if "$" in text.get_text())
    for name, figure in figures.items():
        drawn = figure.get_tightbbox()
        assert figure.bbox_inches.contains(*drawn.min) and figure.bbox_inches.contains(*drawn.max), name


def test_the_report_loads_neither_jax_nor_pyplot():
    code = "import sys, gridbid.reports.pages; print({'jax', 'scipy', 'matplotlib.pyplot'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_finding_gives_the_markup_and_who_gains(altered):
    nothing = dict.fromkeys(NAMES, 0.0)
    outcome = {
        "price": 25.0,
        "profits": nothing | {"_G1": 900.0, "../": 700.0},
        "competitive_profits": nothing | {"_G1": 800.0},
        "price_setting_shares": nothing | {"=1+1": 0.75},
    }
    text = told(lead_findings(MarketView(altered(SETTLED | outcome))))
    assert text.startswith(
        "In equilibrium the price is 25.00 per MWh, 25.0% above the competitive price of 20.00, with no hedge."
    )
    assert "../ gains most" in text and "700.0 for ../ and 100.0 for _G1" in text
    assert "set by =1+1 (75.0% of periods)" in text


def test_different_equilibria_and_failed_seeds_are_never_averaged(altered):
    view = MarketView(altered(SETTLED | {"price": 30.0}, SETTLED | {"price": 50.0}, STUCK | {"price": 70.0}))
    text = told(lead_findings(view))
    assert "2 different equilibria" in text and "2 of 3 seeds reached" in text
    assert "Equilibrium 2 (seed 1): 50.00" in text and "Not converged (seed 2): 70.00" in text
    assert "40.00" not in text
    bids = next(plate.figure for plate in training_plates(view) if plate.name == "training_bids")
    titles = [panel.get_title("left") for panel in bids.axes]
    assert titles == ["Equilibrium 1 (1 seed)", "Equilibrium 2 (1 seed)", "No equilibrium (1 seed)"]


def test_without_an_equilibrium_the_report_says_so_and_why(altered):
    diagnosis = {"name": "never_wins", "finding": "_G1 never ran.", "advice": "Explore."}
    view = MarketView(altered(STUCK | {"diagnoses": [diagnosis]}, STUCK | {"verdict": "cycling", "diagnoses": []}))
    text = told(lead_findings(view))
    assert text.startswith("No seed reached an equilibrium")
    assert "average over late training" in text and "Diagnosed: never wins" in text
    rows = causes_table(view).rows
    assert ["0", "Not converged", "It is stuck.", "Wait."] in rows
    assert ["0", "Never wins", "_G1 never ran.", "Explore."] in rows


@pytest.mark.parametrize(
    ("outcome", "settings", "expected"),
    [
        ({}, {}, ""),
        ({"unserved": 2.5}, {}, "2.50 MW of load is not served"),
        ({"curtailed": 4.0}, {}, "4.00 MW of must-run output is curtailed"),
        ({}, {"market": {"priority_share": 0.1}}, "changes the game. 10.0% of each unit"),
        ({}, {"algorithm": "what_if"}, "more than a real bidder knows"),
    ],
)
def test_each_caution_appears_only_where_it_applies(altered, outcome, settings, expected):
    found = cautions(MarketView(altered(SETTLED | outcome, **{"algorithm": "ddpg"} | settings)))
    assert len(found) == bool(expected) and expected in told(found)


def test_benchmarks_and_the_monitor_are_shown_for_twenty_seeds(altered):
    benchmarks = {
        "competitive": {"price": 20.0},
        "equilibria": [{"price": 25.0, "mixed": True}],
        "cartel": {"price": 60.0},
    }
    monitor = {"hhi": 2345.0, "lerner_index": None, "pivotal_share": 0.25, "pivotal_shares": {"../": 0.25, "_G1": 0}}
    seeds = [SETTLED | {"price": 30.0, "monitor": monitor}] * 20
    page = market_page(altered(*seeds, benchmarks=benchmarks))
    text = words(page)
    assert "20.0% above the solved equilibrium price of 25.00, and 25.0% of the way from competition" in text
    assert "25.00 (mixed)" in text and "benchmarks" in page.figures
    assert "2,345" in text and "Pivotal firms: ../ (25.0% of periods)." in text


def test_one_period_with_nothing_served_and_no_profit(altered):
    losses = dict.fromkeys(NAMES, -5.0)
    empty = {"price": None, "competitive_price": None, "profits": losses, "profit": -30.0, "nash_gap_percent": None}
    run = altered(SETTLED | empty | {"nash_gap": 0.0, "worst_firm": None}, benchmarks={"refused": "Too many firms."})
    change_table(run.folder / "seeds/0/periods.csv", lambda table: table[:1].assign(price=np.nan))
    change_table(run.folder / "training.csv", lambda table: table.assign(price=np.nan, nash_gap=0.0))
    page = market_page(run)
    text = words(page)
    assert "nothing is served" in text and "No firm earns noticeably more" in text and "Too many firms." in text
    assert not re.search(r"\b(nan|None)\b", text)
    assert not {"training_price", "bids_by_load", "load_levels", "price_duration"} & set(page.figures)


def test_a_network_shows_its_congested_lines_and_its_reference(altered):
    lines = [
        {"name": "full", "from": "1", "to": "<北>", "flow_range": [-25, 25], "dc": False},
        {"name": "free", "from": "1", "to": "3", "flow_range": [None, None], "dc": False},
    ]
    outcome = {"bus_prices": {"1": 20.0, "<北>": 32.0, "3": 20.0}, "flows": {"full": 20.0, "free": 25.0}}
    run = altered(SETTLED | outcome, market={"buses": ["1", "<北>", "3"], "lines": lines})
    flows = {"flow.full": [25, 25, 25, 5], "flow.free": 25}
    change_table(run.folder / "seeds/0/periods.csv", lambda table: table.assign(**flows))
    view = MarketView(run)
    assert congestion_table(view).rows == [["full", "1", "<北>", "75.0%", "20.00", "12.00"]]
    assert "the price at the reference, bus 1;" in bus_prices_plate(view).caption
    widths = network_plate(view).figure.axes[0].collections[0].get_linewidths()
    assert widths[0] > widths[1]

"""The manual's examples run, and say what it says of them."""

import json
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import command

from gridbid.runs.plan import make_plan
from gridbid.study.loading import load_study

pytestmark = pytest.mark.usefixtures("unoptimised", "without_benchmarks", "small_gaps")
ROOT = Path(__file__).parent.parent


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def printed(line, *more):
    done = command(*shlex.split(line, comments=True)[1:], *more, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("page", ["docs/commands.md", "docs/environments.md"])
def test_python_examples(page):
    runpy.run_path(written(*blocks(page, "python")))


def test_a_scripts_own_game_reaches_real_workers():
    subprocess.run([sys.executable, written(blocks("docs/own-game.md", "python")[0])], check=True)


@pytest.mark.usefixtures("optimised")
def test_the_other_games_of_ones_own():
    runpy.run_path(written("\n".join(blocks("docs/own-game.md", "python")[1:])))


def written(example):
    assert "assert" in example
    Path("example.py").write_text(example, encoding="utf-8")
    return "example.py"


def test_study_examples():
    firms = []
    for example in blocks("docs/studies.md", "yaml"):
        Path("example.yaml").write_text(example, encoding="utf-8")
        firms.append(make_plan(load_study("example.yaml")).game["firms"])
    assert firms == [("North", "Gas2"), ("G1", "G2", "G3", "G4", "G5")]


@pytest.mark.usefixtures("optimised")
def test_the_market_design_tutorial():
    for study in blocks("docs/market-design.md", "yaml"):
        Path(study.splitlines()[0].removeprefix("# ")).write_text(study, encoding="utf-8")
    uniform, as_bid, contracted, nodal = printed(
        blocks("docs/market-design.md", "sh")[0], "--seeds", "1", "--no-report", "--set", "learner.episodes=1000"
    )["variants"]
    # Each firm's first-order condition is p - a = (0.1 + 1/30) q, and demand is 1000 - 10 p.
    assert uniform["price"]["mean"] == pytest.approx((1000 + 7.5 * 70) / 32.5, rel=1e-3)
    assert contracted["price"]["mean"] == pytest.approx((1000 + 7.5 * 60) / 32.5, rel=1e-3)
    assert nodal["difference"]["price"]["mean"] > 1 and nodal["seeds"][0]["flows"] == pytest.approx(
        {"North-Town": 120}, rel=0.02
    )
    assert as_bid["seeds"][0]["bids"]["Remote"] > uniform["seeds"][0]["bids"]["Remote"] + 1


def test_bring_your_own_data():
    for name, text in zip(("load.csv", "fleet.csv"), blocks("docs/your-data.md", "csv"), strict=True):
        Path(name).write_text(text, encoding="utf-8")
    Path("study.yaml").write_text(blocks("docs/your-data.md", "yaml")[0], encoding="utf-8")
    lines = (
        "".join(blocks("docs/your-data.md", "sh"))
        .replace("train ", "train --seeds 1 --set learner.episodes=50 ")
        .splitlines()
    )
    series, fleet, run = map(printed, lines)
    assert series["mean_mw"] == 400 and fleet["generators"][0]["cost"] == pytest.approx(89.5)
    # Wind gives 108 MW, so the second gas unit is marginal.
    assert (
        run["competitive_price"] == pytest.approx((30 + 70 * 0.2) / 0.5)
        and Path(run["folder"], "report.html").is_file()
    )


def test_the_settings_page_is_current():
    page = runpy.run_path(str(ROOT / "docs/make_settings.py"))["settings_page"]()
    assert page == (ROOT / "docs/settings.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.is_file(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

"""Comparisons: their statistics, their folder and their tables."""

import csv
from pathlib import Path

import jax
import numpy as np
import pytest
from markets_in_process import QUIET

import gridbid
from gridbid.equilibrium.seeds.comparison import compare
from gridbid.equilibrium.seeds.statistics import interval, paired_difference
from gridbid.learning.make import make_learner
from gridbid.market.setup import make_game
from gridbid.reports.comparison.table_files import to_csv, to_latex, to_markdown
from gridbid.runs.variants import make_variants

pytestmark = pytest.mark.usefixtures("unoptimised", "without_benchmarks", "small_gaps")
VOLUME = "market.generators.*.contract.volume"


def test_intervals_are_students():
    assert interval([1, 2, 3]) == pytest.approx(
        {"mean": 2, "low": 2 - 4.302653 / 3**0.5, "high": 2 + 4.302653 / 3**0.5}
    )
    assert interval([5]) == {"mean": 5, "low": None, "high": None}
    assert paired_difference([11, 21, 31], [10, 20, 30]) == {"mean": 1, "low": 1, "high": 1}


def test_weak_comparisons_say_so():
    def variant(name, prices, verdict):
        seeds = [{"price": p, "verdict": verdict, "equilibrium": False} for p in prices]
        return {"name": name, "settings": {}, "seeds": seeds}

    cautions = compare([variant("a", [1, 2], "cycling"), variant("b", [3, 1], "not_converged")])["cautions"]
    assert [text.split(".")[0] for text in cautions] == [
        "2 seeds are too few to trust an interval",
        "a: no equilibrium in 2 of 2 seeds, which cycle, and count by their average",
        "b: no equilibrium in 2 of 2 seeds, which did not converge",
        "b: these seeds cannot tell its price from the baseline's",
    ]


def test_repeated_vary_is_crossed_and_values_may_be_lists_or_mappings():
    variants = make_variants(
        ["bertrand"], ["market.bidding.range=[0,50],[0,90]", "market.owners={},{A: [G1, G2]}"], None
    )
    assert [variant.name for variant in variants] == [
        f"range={ends}, owners={owners}" for ends in ("[0, 50]", "[0, 90]") for owners in ("{}", "{A: [G1, G2]}")
    ]
    assert variants[3].plan.game["firms"] == ("A", "G3")


@pytest.mark.usefixtures("optimised")
def test_contracts_lower_the_price_and_a_rerun_trains_only_what_is_missing():
    first = gridbid.compare("contracts", {VOLUME: [0, 100]}, "out", seeds=2, **QUIET)
    written = {path: path.stat().st_mtime_ns for path in first.folder.glob("variants/*/seeds/*/outcome.json")}
    done = gridbid.compare("contracts", {VOLUME: [0, 200, 100]}, "out", seeds=2, progress=False)
    assert len(written) == 4 and all(path.stat().st_mtime_ns == stamp for path, stamp in written.items())
    assert done.means["price"].tolist() == pytest.approx([580 / 13, 40, 550 / 13], rel=1e-3)
    assert done.differences["price"].tolist() == pytest.approx([-60 / 13, -30 / 13], abs=0.03)
    with (done.folder / "tables/means.csv").open() as file:
        assert [row["variant"] for row in csv.DictReader(file)] == ["volume=0", "volume=200", "volume=100"]
    assert "volume=200 lowers the price" in (done.folder / "report.html").read_text(encoding="utf-8")


def test_a_higher_cap_adds_no_welfare_and_a_binding_range_is_named():
    done = gridbid.compare("pivotal", {"market.price_cap": [200, 3000]}, seeds=1, **QUIET)
    assert done.means["welfare"].tolist() == pytest.approx([150 * (200 - 20)] * 2)
    caution = "the bid range decides its result: a firm would gain by an offer that the range or form rules out."
    assert f"price_cap=200: {caution}" in done.summary["cautions"]
    assert (done.folder / "tables/means.tex").exists()


def test_series_are_told_apart_and_repeated_values_refused():
    loads = {"market.demand.0.load": [np.full(24, 50), np.full(24, 60)]}
    assert [variant.name for variant in make_variants(["bertrand"], loads, None)] == ["load=series 1", "load=series 2"]
    with pytest.raises(gridbid.InputError, match="write 1000"):
        make_variants(["bertrand"], ["market.demand.0.load=1,000,2,000"], None)


def test_variants_of_one_shape_share_a_compilation():
    """JAX compiles anew only for another tree structure, shape or type."""
    vary = {VOLUME: [0, 100], "market.price_cap": [200, 900], "learner.discount": [0.5, 0.9]}
    signatures = []
    for variant in make_variants(["contracts"], vary, {"learner.algorithm": "ddpg"}):
        game = make_game(variant.plan.problem.model, ())
        leaves, structure = jax.tree.flatten((game, make_learner(variant.plan.study.learner, game)))
        signatures.append((structure, [jax.typeof(leaf) for leaf in leaves]))
    assert signatures == signatures[:1] * 8


def test_variants_meet_the_same_draws():
    changes = {"learner.episodes": 1, "market.demand.0.load": {"uniform": [50, 250]}, "market.periods": 1}
    one, other = gridbid.compare(
        "bertrand", {"market.ties": ["pro_rata", "random"]}, seeds=1, set=changes, **QUIET
    ).runs.values()
    assert one.periods["load"].nunique() == 1000 and one.periods["load"].equals(other.periods["load"])


def test_one_failure_loses_nothing_else():
    """A line that must carry more than can be generated leaves no dispatch."""
    ranges = {"market.lines.1-2.flow_range": [[None, None], [5000, None]]}
    changes = {"market.lines.1-2.limit": None, "learner.episodes": 1}
    good, bad = gridbid.compare("three-bus", ranges, seeds=1, set=changes, progress=False).summary["variants"]
    assert len(good["seeds"]) == 1 and "no dispatch within its limits" in bad["error"]


def test_a_bad_variant_or_a_foreign_folder_is_refused_before_any_training():
    with pytest.raises(gridbid.InputError, match="pay_as_bid"):
        gridbid.compare("pivotal", ["market.pricing=uniform,pay-as-bid"], "out")
    assert not Path("out").exists()
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    with pytest.raises(gridbid.InputError, match="not a comparison"):
        gridbid.compare("pivotal", ["market.pricing=uniform,pay_as_bid"], "out")


def test_names_stay_text_in_every_table():
    assert to_csv(["name", "x"], [["=1+1", -2.5], ["-a,b", 1]]) == "name,x\n'=1+1,-2.5\n\"'-a,b\",1\n"
    assert to_markdown(["a"], [["<b>|$x_1$"]]).splitlines()[2] == r"| \<b\>\|\$x\_1\$ |"
    assert r"\textbackslash{}input\{a\} 5\% \$x\_1\$ \\" in to_latex(["a"], [[r"\input{a} 5% $x_1$"]])

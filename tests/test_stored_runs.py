"""A run folder of format 1, as it was first written, must open whole in every later release. Never regenerate it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from markets_in_process import QUIET

import gridbid
from gridbid.runs.folder.portable import fingerprint, stored_inputs
from gridbid.runs.plan import make_plan
from gridbid.study.loading import load_study
from gridbid.study.yaml_text import read_yaml, to_yaml

pytestmark = pytest.mark.usefixtures("unoptimised")


@pytest.fixture
def run():
    return gridbid.open_run(shutil.copytree(Path(__file__).parent / "fixtures/format-1", "run"))


def test_it_opens_reports_exports_and_gives_its_stored_outcome(run):
    (stored,), (again,) = run.summary["seeds"], gridbid.evaluate(run, **QUIET).summary["seeds"]
    assert run.periods["load"].tolist() == [80, 160, 280, 120] and len(run.training) > 1
    assert again["bids"] == pytest.approx(stored["bids"], rel=1e-4) and again["price"] == pytest.approx(
        stored["price"], rel=1e-4
    )
    assert "Nash gap" in gridbid.report(run).read_text(encoding="utf-8")
    assert list(gridbid.export(run, "onnx")["files"]) == ["G1", "G2", "G3"]


def test_it_takes_more_seeds(run):
    first = run.summary["seeds"][0]
    assert gridbid.train("run/study.yaml", "run", seeds=2, resume=True, **QUIET).summary["seeds"][0] == first


def rewritten(folder, change_market=None, ranges=None, cap=3000.0):
    """The run as its release would have written it for a slightly different study."""
    study, game, manifest = (
        read_yaml(folder / "study.yaml"),
        *(json.loads((folder / name).read_text()) for name in ("game.json", "manifest.json")),
    )
    if change_market:
        change_market(study["market"])
    for unit, ends in zip(game["generators"], ranges or (), strict=False):
        unit["bid_range"] = ends
    manifest["fingerprint"] = fingerprint(study, stored_inputs(study, folder))
    (folder / "study.yaml").write_text(to_yaml(study))
    (folder / "game.json").write_text(json.dumps(game | {"price_cap": cap}))
    (folder / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("ranges", [[[0.5, 1.5]] * 3, [[0.5, 1.5], [0.7, 2.0], [0.5, 1.5]]])
def test_it_keeps_the_form_ranges_and_cap_that_it_left_to_defaults(run, ranges):
    rewritten(run.folder, lambda market: market["bidding"].update(form="markup", range=None), ranges, cap=1234.0)
    Path("on-top.yaml").write_text("extends: run/study.yaml")
    for source in "run/study.yaml", "on-top.yaml":
        game = make_plan(load_study(source)).game
        assert (game["form"], game["price_cap"], game["notices"]) == ("markup", 1234, [])
        assert [unit["bid_range"] for unit in game["generators"]] == ranges
    assert gridbid.train("run/study.yaml", "run", resume=True, **QUIET).manifest["format"] == 1

    shutil.copytree("run", "copy", ignore=shutil.ignore_patterns("*.json"))
    with pytest.raises(gridbid.InputError, match="another study"):
        gridbid.train("copy/study.yaml", "run", resume=True, **QUIET)


def test_it_resumes_though_settings_were_added_since(run):
    rewritten(run.folder, lambda market: market.pop("priority_share"))
    assert gridbid.train("run/study.yaml", "run", resume=True, **QUIET).summary == run.summary


@pytest.mark.parametrize(("name", "old", "new"), [("study.yaml", "20.0", "21.0"), ("inputs/load.csv", "160", "161")])
def test_it_does_not_resume_once_edited(run, name, old, new):
    Path("run", name).write_text(Path("run", name).read_text().replace(old, new))
    with pytest.raises(gridbid.InputError, match="changed after it began"):
        gridbid.train("run/study.yaml", "run", resume=True, **QUIET)


def test_a_comparison_finds_its_runs_under_their_old_names(run):
    shutil.copytree("run", "compared/variants/10a47c6a4dd0")
    Path("compared/manifest.json").write_text('{"format": 1, "kind": "comparison", "name": "bertrand"}')
    done = gridbid.compare(
        "run/study.yaml", {"market.generators.G2.cost_linear": [30, 31]}, "compared", seeds=1, **QUIET
    )
    old, new = done.runs.values()
    assert (old.folder.name, old.summary, new.manifest["format"]) == ("10a47c6a4dd0", run.summary, 2)
    assert {"price_low", "price_high"} <= new.summary.keys() & new.summary["benchmarks"].keys()
    assert done.summary["variants"][1]["price_low"] == new.summary["price_low"]


@pytest.mark.parametrize("name", ["outcome.json", "peak.json", "periods.csv", "training.csv", "policy.npz"])
@pytest.mark.parametrize("state", ["missing", "damaged"])
def test_resuming_checks_finished_seeds_and_loses_nothing(run, name, state):
    path = Path("run/seeds/0", name)
    path.unlink() if state == "missing" else path.write_bytes(path.read_bytes()[:-30])
    before = {file: file.read_bytes() for file in Path("run").rglob("[a-z]*.*")}
    with pytest.raises(gridbid.InputError, match=f"{name} is {state}.*delete run.seeds.0 "):
        gridbid.train("run/study.yaml", "run", seeds=2, resume=True, **QUIET)
    assert {file: file.read_bytes() for file in Path("run").rglob("[a-z]*.*")} == before


def test_resuming_says_what_starts_anew(run, caplog):
    shutil.rmtree("run/seeds/0")
    np.savez("run/checkpoint-0.npz", notes=np.frombuffer(b'{"layout": 0, "room": 0}', np.uint8))
    again, fresh = (gridbid.train("run/study.yaml", out, seeds=1, resume=True, **QUIET) for out in ("run", "absent"))
    gone, stale, absent = (record.message for record in caplog.records if record.name == "gridbid")
    assert "is gone" in gone and "checkpoint-0.npz does not fit" in stale and "absent holds no run" in absent
    assert again.summary["seeds"] == fresh.summary["seeds"]


@pytest.mark.parametrize("name", ["summary.json", "manifest.json", "game.json", "seeds/0/policy.npz"])
@pytest.mark.parametrize("content", ["", "{}", "null", '{"format": 1}'])
def test_a_damaged_file_is_named(run, name, content):
    Path("run", name).write_text(content)
    with pytest.raises(gridbid.InputError, match=f"{name}.*damaged"):
        gridbid.evaluate("run", **QUIET)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung").absolute(),)


def test_nothing_in_a_run_or_study_is_executed(run):
    np.savez("run/seeds/0/policy.npz", **run.policy(0) | {"kind": np.array([Trap()])})
    Path("run/study.yaml").write_text("market: !!python/object/apply:os.mkdir [sprung]")
    for attempt in lambda: run.policy(0), lambda: gridbid.clear("run/study.yaml"):
        with pytest.raises(gridbid.InputError):
            attempt()
    assert not Path("sprung").exists()

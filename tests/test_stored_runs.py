"""A run folder of format 1, as it was first written, must open whole in every later release. Never regenerate it."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from markets_in_process import QUIET

import gridbid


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

"""Damaged and oversized input gives an answer that the file supports, or a clean error."""

import contextlib
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from test_assume import FILES as ASSUME_FILES

import gridbid
from gridbid.runs.plan import make_plan
from gridbid.study.loading import load_study

STUDY = """extends: three-bus
market:
  pricing: pay_as_bid
  bidding: {form: steps, steps: 2, range: [0, 90]}
  fuel_prices: {gas: [20, 30]}
  generators:
    - {name: A, bus: 1, capacity: 100, fuel: gas, efficiency: 0.5, outage_rate: 0.1, contract: {volume: 5, strike: 40}}
    - {name: B, bus: 3, capacity: 50, cost_points: [[0, 0], [20, 400], [50, 1300]], owner: X}
  storage: [{name: S, bus: 2, power: 5, energy: 9}]
  demand: [{bus: 2, load: {mean: 80, daily_swing: 10}}]
learner: {algorithm: ddpg, hidden: [8]}
"""
CASE = """function mpc = tiny
mpc.version = '2';
mpc.baseMVA = 100;
mpc.bus = [1 3 0 0 0 0 1 1 0 230 1 1.1 0.9; 2 1 90 0 0 0 1 1 0 230 1 1.1 0.9];
mpc.gen = [1 0 0 0 0 1 100 1 200 0; 2 0 0 0 0 1 100 1 70 0];
mpc.branch = [1 2 0 0.1 0 50 0 0 0 0 1 -360 360];
mpc.gencost = [2 0 0 2 20 0; 2 0 0 2 30 0];
"""
FLEET = "name,capacity,cost_linear,owner\nAsh,120,21.5,N\nBirch,340,33.25,N\nCedar,560,47,S\nDowns,780,59.5,S\n"
LOADS = [410.5, 523.25, 634.0, 745.75, 856.5, 967.25]
SERIES = pd.Series(LOADS, pd.date_range("2026-01-13", periods=6, freq="h"), name="MW").to_csv(index_label="time")
JUNK = [
    "",
    "",
    "\n",
    ",",
    ";",
    ":",
    "-",
    " ",
    "[",
    "]",
    "{",
    "}",
    '"',
    "'",
    "%",
    "*",
    "&a",
    "\0",
    "é",
    "nan",
    "null",
    "true",
    "1e999",
    "0",
]
many = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])


@st.composite
def damaged(draw, text, junk=JUNK, longest=6):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(st.sampled_from(junk)) + text[start + draw(st.integers(0, longest)) :]
    return text


@st.composite
def spoilt_cell(draw, text, column):
    """One cell of numbers gets something that is no part of a number."""
    rows = [line.split(",") for line in text.splitlines()]
    row = rows[draw(st.integers(1, len(rows) - 1))]
    place = draw(st.integers(1, len(row[column]) - 1))
    row[column] = row[column][:place] + draw(st.sampled_from(["x", "..", "#", "é", "+", "*"])) + row[column][place:]
    return "\n".join(map(",".join, rows))


def capacities(name):
    """By generator. Every number of a market that is accepted must be usable."""
    market, _, names, _ = make_plan(load_study(name)).problem.model
    parts = market.scenario.table, *market.fleet, *market.slots, *market.scenario.cost_linear
    assert all(part is None or np.isfinite(part).all() for part in parts)
    assert (market.slots.low <= market.slots.high).all() and (market.fleet.min_output <= market.fleet.capacity).all()
    assert market.fleet.strategic.any()
    return dict(zip(names.generators, market.fleet.capacity.tolist(), strict=True))


@pytest.mark.parametrize(
    ("name", "files", "units_in"),
    [
        ("s/study.yaml", {"study.yaml": STUDY}, "capacity"),
        ("s/case.m", {"case.m": CASE}, "mpc.gen "),
        ("s", ASSUME_FILES, None),
    ],
    ids=["study", "case", "ASSUME"],
)
def test_damaged_studies_are_refused_by_name_or_keep_what_is_undamaged(name, files, units_in):
    def unit_lines(texts):
        return [line for file, text in texts.items() for line in text.splitlines() if in_units(file, line)]

    def in_units(file, line):
        return units_in in line if units_in else "units" in file

    def written(texts):
        for file, text in texts.items():
            Path("s", file).write_text(text, encoding="utf-8")
        return capacities(name)

    Path("s").mkdir()
    whole, fates = written(files), Counter()

    @many
    @given(st.sampled_from(sorted(files)).flatmap(lambda file: st.tuples(st.just(file), damaged(files[file]))))
    def try_damage(change):
        texts = files | dict([change])
        try:
            found = written(texts)
        except gridbid.InputError as error:
            assert re.search(rf"\b{name}\b", str(error))
            fates["refused"] += 1
            return
        if unit_lines(texts) == unit_lines(files):
            assert found.items() <= whole.items()
            fates["compared"] += 1

    try_damage()
    assert min(fates["refused"], fates["compared"]) >= 3, fates


@many
@given(damaged(FLEET), damaged(SERIES))
def test_rows_that_survive_keep_their_values(fleet, series):
    Path("fleet.csv").write_text(fleet, encoding="utf-8")
    Path("load.csv").write_text(series, encoding="utf-8")
    with contextlib.suppress(gridbid.InputError):
        units = gridbid.fleet("fleet.csv").generators
        for line in set(FLEET.splitlines()[1:]) & set(fleet.splitlines()) if fleet.startswith(FLEET[:32]) else ():
            name, capacity, cost, _ = line.split(",")
            assert units.loc[name, ["capacity", "cost"]].tolist() == [float(capacity), float(cost)]
    with contextlib.suppress(gridbid.InputError):
        values = gridbid.series("load.csv").values
        for line in set(SERIES.splitlines()[1:]) & set(series.splitlines()) if series.startswith(SERIES[:8]) else ():
            assert values[line.split(",")[0]] == float(line.split(",")[1])


@many
@given(spoilt_cell(FLEET, 1), spoilt_cell(SERIES, 1))
def test_a_spoilt_number_is_never_read_or_skipped(fleet, series):
    for read, text in (gridbid.fleet, fleet), (gridbid.series, series):
        Path("table.csv").write_text(text, encoding="utf-8")
        with pytest.raises(gridbid.InputError, match=r"table\.csv"):
            read("table.csv")


def listed(entry, count):
    return "[" + ", ".join(entry.replace("#", str(number + 1)) for number in range(count)) + "]"


CAPPED = "import resource as r, gridbid.cli; r.setrlimit(r.RLIMIT_AS, (2**32, 2**32)); gridbid.cli.main()"
ALIASES = "a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"a{n + 1}: &a{n + 1} {listed(f'*a{n}', 9)}\n" for n in range(12)
)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
@pytest.mark.parametrize(
    ("name", "text", "more", "message"),
    [
        ("s.yaml", "#" * 11_000_000, [], "over 10 MB"),
        ("s.yaml", "a: " + "[" * 50_000 + "]" * 50_000, [], "nested over 20"),
        ("s.yaml", ALIASES, [], "fewer aliases"),
        ("f.csv", "capacity,cost\n" + "1,1\n" * 6000, ["--set", "market.generators={file: f.csv}"], "limit is 5,000"),
        ("s.yaml", "extends: three-bus\nmarket: {buses: " + listed("#", 5001) + "}", [], "at most 5000"),
        ("", "", ["--set", "market.periods=100000000"], "200000"),
        (
            "",
            "",
            ["--set", "learner={algorithm: ddpg, buffer_size: 100000000, episodes: 100000000}"],
            "GB; the limit is 4",
        ),
        (
            "",
            "",
            [
                "--vary",
                f"market.price_cap={listed('#00', 30)[1:-1]}",
                "--vary",
                f"market.periods={listed('#', 30)[1:-1]}",
            ],
            "500 variants",
        ),
    ],
    ids=["bytes", "depth", "aliases", "generators", "buses", "periods", "memory", "variants"],
)
def test_input_past_a_limit_is_refused_within_4_gb(name, text, more, message):
    if name:
        Path(name).write_text(text)
    verb, study = "compare" if "--vary" in more else "train", name if name.endswith("yaml") else "five-units"
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, verb, study, *more],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and message in done.stderr and not Path("runs").exists()

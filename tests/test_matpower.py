"""The MATPOWER reader, on a case small enough to convert on paper."""

import math
from pathlib import Path

import numpy as np
import pytest

from gridbid.errors import InputError
from gridbid.readers.matpower.case import read_case
from gridbid.readers.matpower.case_tables import read_tables

CASE = """\
function mpc = tiny
% Don't read this: mpc.bus = [ 9 9 9 ];
mpc.version = '2';
mpc.baseMVA = 100;
mpc.bus = [
    1  3  0    0  0  0  1  1  0  20  1  1.1  0.9;
    2  1  90   0  2  0  1  1  0  20  1  1.1  0.9;  % 2 MW of shunt
    7  1  -10  0  0  0  1  1  0  20  1  1.1  0.9;
    9  4  55   0  0  0  1  1  0  20  1  1.1  0.9;
];
mpc.gen = [
    1  0  0  0  0  1  100  1  200  10;
    2  0  0  0  0  1  100  0  50   0;
    7  0  0  0  0  1  100  1  80   0;
    9  0  0  0  0  1  100  1  80   0;
    2  0  0  0  0  1  100  1  0    -30;
];
mpc.branch = [
    1  2  0  0.1   0  60  0  0  0    0   1  -360  360;
    2  7  0  0.2   0  0   0  0  0.5  -3  1  -360  6;
    1  7  0  -0.5  0  20  0  0  0    0   1  -3    30;
    1  7  0  0     0  0   0  0  0    0   0  0     0;
    7  9  0  0.1   0  0   0  0  0    0   1  0     0;
];
mpc.gencost = [
    2  0  0  3  0.01  20  100  0    0   0    0   0;
    2  0  0  2  99    0   0    0    0   0    0   0;
    1  0  0  4  0     0   20   300  40  600  80  1800;
    2  0  0  2  99    0   0    0    0   0    0   0;
    2  0  0  2  45    0   0    0    0   0    0   0;
];
mpc.dcline = [
    1  7  1  0  0  0  0  1  1  -5  25  0  0  0  0  1  0.02;
    1  2  0  0  0  0  0  1  1  -5  25  0  0  0  0  0  0;
];
mpc.bus_name = {
    'Land''s End; 100% ]';
};
"""
NEXT_LINE = CASE.count("\n") + 1


def written(text):
    Path("tiny.m").write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path("tiny.m")


def read(text):
    return read_case(written(text))


def polynomial(quadratic, linear, constant):
    return {"cost_quadratic": quadratic, "cost_linear": linear, "cost_constant": constant}


def test_a_case_becomes_a_market():
    market, degree = read(CASE), math.pi / 180
    assert market["buses"] == ["1", "2", "7"]
    assert market["generators"] == [
        {"name": "G1", "bus": "1", "capacity": 200, "min_output": 10, **polynomial(0.01, 20, 100)},
        {"name": "G3", "bus": "7", "capacity": 80, "min_output": 0, "cost_points": [[0, 0], [40, 600], [80, 1800]]},
        {"name": "G5", "bus": "2", "capacity": 0, "min_output": -30, **polynomial(0, 45, 0), "strategic": False},
    ]
    assert market["demand"] == [
        {"name": "D2", "bus": "2", "load": 90},
        {"name": "shunt2", "bus": "2", "load": 2, "follows_profile": False},
        {"name": "D7", "bus": "7", "load": -10},
    ]
    shifter = {"shift": pytest.approx(3000 * degree), "flow_range": [None, pytest.approx(9000 * degree)]}
    capacitor = {"limit": 20, "flow_range": [None, pytest.approx(600 * degree)]}
    assert market["lines"] == [
        {"name": "L1", "from": "1", "to": "2", "reactance": 0.1, "limit": 60},
        {"name": "L2", "from": "2", "to": "7", "reactance": 0.1, **shifter},
        {"name": "L3", "from": "1", "to": "7", "reactance": -0.5, **capacitor},
    ]
    assert market["dc_lines"] == [
        {"name": "DC1", "from": "1", "to": "7", "flow_range": [-5, 25], "loss_fixed": 1, "loss_share": 0.02}
    ]


def test_unit_conversions_after_the_matrices_apply():
    market = read(
        CASE
        + """
        [PQ, PV, REF, NONE, BUS_I, BUS_TYPE, PD, QD, GS, BS, BUS_AREA, VM, ...
            VA, BASE_KV] = idx_bus;
        [~, ~, BR_R, BR_X] = idx_brch;
        volts = mpc.bus(1, BASE_KV) * 1e3;  watts = mpc.baseMVA * 1e6;
        mpc.branch(:, [BR_R BR_X]) = mpc.branch(:, [BR_R BR_X]) / (volts^2 / watts);
        mpc.bus(:, [PD, QD]) = mpc.bus(:, [PD, QD]) / 1e3;
        mpc.bus(2:end, PD) = mpc.bus(2:end, PD) .* cos(acos(0.8));
        """
    )
    assert market["lines"][0]["reactance"] == pytest.approx(0.025)
    assert [entry["load"] for entry in market["demand"]] == pytest.approx([0.072, 2, -0.008])


@pytest.mark.parametrize(
    ("statements", "capacity"),
    [
        ("define_constants; mpc.gen(1, PMAX) = 150;", 150),
        ("mpc.gen(1, 9) = -2^2 + 2^3^2 + 2^-1;", 60.5),
        ("x = [100 - 20, 7 -3]; mpc.gen(1, 9) = x(1, 1) + x(1, 3);", 77),
        ("kept = mpc.gen; mpc.gen(1, 9) = 15; mpc.gen = kept;", 200),
        ("if 0\n for k = 1:2\n anything(k)\n end\n mpc.gen(1, 9) = 15;\nelse\n mpc.gen(1, 9) = 16;\nend", 16),
        ("%{\nmpc.gen(1, 9) = 15;\n%}", 200),
        ("return\nmpc.gen(1, 9) = 15;", 200),
        ("mpc.gen(1, 9) = Inf;", 10 * (102 + 10 + 50 + 80 + 80 + 30)),
    ],
)
def test_statements_mean_what_they_mean_in_matlab(statements, capacity):
    assert read(CASE + statements)["generators"][0]["capacity"] == capacity


@pytest.mark.parametrize(
    "text",
    [
        CASE.replace("\n", "\r\n").encode("utf-8-sig"),
        CASE.replace("Don't", "Zürich").encode("latin-1"),
        CASE.replace("0.9;", "0.9").replace("  100  1  ", ", 100, 1, ...\n"),
        CASE.replace("mpc", "grid") + "end\n",
        CASE.replace("mpc = ", "[baseMVA, bus, gen, branch, areas, gencost] = ").replace("mpc.", ""),
    ],
    ids=["windows", "latin-1", "commas", "another name", "version 1"],
)
def test_spelling_does_not_matter(text):
    assert read(text) == read(CASE)


@pytest.mark.parametrize(
    "statement",
    [
        "mpc = scale_load(2, mpc);",
        "system('touch ran');",
        "for k = 1:2, mpc.gen(k, 9) = 1; end",
        "mpc.gen(2, :) = [];",
        "mpc.gen(6, 9) = 1;",
        "mpc.gen(0, 9) = 1;",
        "mpc.gen = mpc.gen';",
        "mpc.bus(:, 3) = mpc.bus(:, 3) * mpc.bus(:, 3);",
        "mpc.A = [1 0 0];",
        "mpc.if.map = [1 2];",
        "mpc.dclinecost = [2 0 0 2 5 0];",
        "mpc.areas = [1 2",
    ],
)
def test_what_cannot_be_honoured_is_refused_by_line(statement):
    with pytest.raises(InputError, match=rf"tiny\.m, line {NEXT_LINE}\b"):
        read(CASE + statement)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("7  1  -10  0", "7  1  -10", "line 8.*12 entries"),
        ("7  1  -10", "7  1  ten", "line 8.*'ten'"),
        ("7  1  -10", "7  1  NaN", "line 8.*Pd"),
        ("7  1  -10", "2  1  -10", "line 8.*bus 2"),
        ("200  10", "200  210", "line 12.*Pmin"),
        ("1  2  0  0.1", "1  3  0  0.1", "line 19.*bus 3"),
        ("1  2  0  0.1", "1  2  0  0", "line 19.*reactance"),
        ("3  0.01", "4  0.01", "line 26.*degree 2"),
        ("3  0.01", "3  -0.01", "line 26.*convex"),
        ("3  0.01", "9  0.01", "line 26.*n is 9"),
        ("20   300", "20   400", "line 28.*falls at 20 MW"),
        ("mpc.gencost", "mpc.notes", "no generator costs"),
        ("mpc.bus =", "mpc.notes =", "no 'bus'"),
    ],
)
def test_bad_data_is_refused_by_line(old, new, message):
    with pytest.raises(InputError, match=message):
        read(CASE.replace(old, new))


def test_missing_and_huge_files_are_refused():
    with pytest.raises(InputError, match=r"absent\.m"):
        read_case(Path("absent.m"))
    with written("").open("wb") as file:
        file.truncate(100_000_001)
    with pytest.raises(InputError, match="100 MB"):
        read_case(Path("tiny.m"))


def test_dictionaries_read_like_files():
    pypower = {**read_tables(written(CASE)).matrices, "baseMVA": 100, "version": "2"}
    pypower["gen"] = pypower["gen"].astype(int)
    pandapower = {**pypower, "branch": pypower["branch"] + 0j, "vsc": np.zeros((0, 18)), "internal": {"Ybus": None}}
    assert read_case(pypower) == read_case(pandapower) == read_case({"mpc": pandapower}) == read(CASE)
    with pytest.raises(InputError, match="converters"):
        read_case({**pandapower, "vsc": np.ones((1, 18))})

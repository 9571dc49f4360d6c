"""A MATPOWER case as a market, under the conventions of MATPOWER's DC optimal power flow."""

import math
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from gridbid.errors import InputError
from gridbid.readers.matpower.case_tables import Row, Tables, read_tables

BUS_I, BUS_TYPE, PD, GS = 0, 1, 2, 4
GEN_BUS, GEN_STATUS, PMAX, PMIN = 0, 7, 8, 9
F_BUS, T_BUS, BR_X, RATE_A, TAP, SHIFT, BR_STATUS, ANGMIN, ANGMAX = 0, 1, 3, 5, 8, 9, 10, 11, 12
DC_STATUS, DC_PMIN, DC_PMAX, LOSS0, LOSS1 = 2, 9, 10, 15, 16
MODEL, NCOST, COST = 0, 3, 4
ISOLATED, PIECEWISE, POLYNOMIAL = 4, 1, 2
NO_LIMIT = 1e9  # MW; pandapower writes this for a limit that was left out
# A point this little above a convex cost curve, as a share of the largest cost, is rounding in the file.
COST_ROUNDING = 1e-5

Entry = dict[str, Any]
Buses = dict[float, str | None]  # the name of each bus number; None if isolated


def read_case(source: Path | Mapping[str, Any]) -> dict[str, list[Any]]:
    """Read a case file, or a PYPOWER or pandapower dictionary, into the words of a study."""
    tables = read_tables(source)
    base = next(tables.rows("baseMVA"))
    if base.finite(0, "baseMVA") <= 0:
        raise base.refuse("baseMVA must be positive.")
    buses, demand = _buses_and_demand(tables)
    return {
        "buses": [name for name in buses.values() if name is not None],
        "generators": _generators(tables, buses, sum(abs(entry["load"]) for entry in demand)),
        "demand": demand,
        "lines": [line for row in tables.rows("branch") if (line := _line(row, buses, base.values[0]))],
        "dc_lines": _dc_lines(tables, buses),
    }


def _buses_and_demand(tables: Tables) -> tuple[Buses, list[Entry]]:
    buses: Buses = {}
    demand: list[Entry] = []
    for row in tables.rows("bus"):
        number = row.finite(BUS_I, "the bus number")
        if number in buses or number % 1:
            raise row.refuse(f"bus {number:.15g} needs a whole number that no other bus has.")
        bus = buses[number] = None if row.values[BUS_TYPE] == ISOLATED else str(int(number))
        if bus and (load := row.finite(PD, "Pd")):
            demand.append({"name": f"D{bus}", "bus": bus, "load": load})
        if bus and (shunt := row.finite(GS, "Gs")):
            demand.append({"name": f"shunt{bus}", "bus": bus, "load": shunt, "follows_profile": False})
    return buses, demand


def _bus(row: Row, column: int, buses: Buses) -> str | None:
    if row.values[column] not in buses:
        raise row.refuse(f"bus {row.values[column]:.15g} is not in the bus matrix. Add it there or correct this row.")
    return buses[row.values[column]]


def _generators(tables: Tables, buses: Buses, total_load: float) -> list[Entry]:
    rows, costs = list(tables.rows("gen")), list(tables.rows("gencost"))
    if len(costs) not in (len(rows), 2 * len(rows)):
        raise InputError(
            f"{tables.place('gencost')}: gencost has {len(costs)} rows for {len(rows)} generators. Give one for each."
        )
    # An unlimited unit gets a limit that nothing else in the case can reach; 1e9 would swamp the rest in rounding.
    limits = [abs(row.values[column]) for row in rows for column in (PMIN, PMAX)]
    ample = 10 * (total_load + sum(limit for limit in limits if limit < NO_LIMIT))
    generators = []
    for row, cost in zip(rows, costs, strict=False):
        if row.finite(GEN_STATUS, "the status") <= 0 or not (bus := _bus(row, GEN_BUS, buses)):
            continue
        least, most = row.bound(PMIN, "Pmin"), row.bound(PMAX, "Pmax")
        least, most = (mw if abs(mw) < NO_LIMIT else math.copysign(ample, mw) for mw in (least, most))
        if least > most:
            raise row.refuse(f"Pmin ({least:g}) is above Pmax ({most:g}). Correct one of them.")
        generator = {"name": f"G{row.number}", "bus": bus, "capacity": most, "min_output": least, **_cost(cost)}
        generators.append(generator if most > max(least, 0) else {**generator, "strategic": False})
    return generators


def _cost(row: Row) -> Entry:
    model, count = row.values[MODEL], row.finite(NCOST, "n")
    if model not in (PIECEWISE, POLYNOMIAL):
        raise row.refuse(f"the cost model is {model:g}. Use 1 (piecewise linear) or 2 (polynomial).")
    needed = int(count) * (2 if model == PIECEWISE else 1)
    if count < 0 or count % 1 or COST + needed > len(row.values):
        raise row.refuse(f"n is {count:g}, which does not fit the {len(row.values) - COST} numbers after it.")
    numbers = [row.finite(COST + offset, "a cost") for offset in range(needed)]
    if model == PIECEWISE:
        return {
            "cost_points": _convex_points(row, [[*point] for point in zip(numbers[::2], numbers[1::2], strict=True)])
        }
    *higher, quadratic, linear, constant = [0.0, 0.0, 0.0, *numbers]
    if any(higher) or quadratic < 0:
        raise row.refuse("the cost must be a convex polynomial of degree 2 at most, or piecewise linear.")
    return {"cost_linear": linear, "cost_quadratic": quadratic, "cost_constant": constant}


def _convex_points(row: Row, points: list[list[float]]) -> list[list[float]]:
    """The corners of the curve: points on a straight stretch, or a rounding above it, are left out."""
    if len(points) < 2 or any(right[0] <= left[0] for left, right in pairwise(points)):
        raise row.refuse("a piecewise cost needs at least two points, in rising order of MW.")
    rounding = COST_ROUNDING * max(abs(cost) for _, cost in points)
    corners: list[list[float]] = []
    for mw, cost in points:
        while len(corners) > 1:
            (left_mw, left_cost), (middle_mw, middle_cost) = corners[-2:]
            bulge = middle_cost - left_cost - (cost - left_cost) * (middle_mw - left_mw) / (mw - left_mw)
            if bulge > rounding:
                raise row.refuse(f"the marginal cost falls at {middle_mw:g} MW. Make the cost curve convex.")
            if bulge < -1e-7 * rounding:
                break
            corners.pop()
        corners.append([mw, cost])
    return corners


def _ends(row: Row, status: int, buses: Buses) -> Entry | None:
    """None for a line that is out of service."""
    if row.finite(status, "the status") == 0:
        return None
    ends = {"from": _bus(row, F_BUS, buses), "to": _bus(row, T_BUS, buses)}
    return ends if all(ends.values()) else None


def _line(row: Row, buses: Buses, base_mva: float) -> Entry | None:
    if not (ends := _ends(row, BR_STATUS, buses)):
        return None
    reactance = row.finite(BR_X, "x") * (row.finite(TAP, "the tap ratio") or 1)
    if reactance == 0:
        raise row.refuse("the reactance is 0, so the DC flow is undefined. Give a small one, or merge the two buses.")
    line = {"name": f"L{row.number}", **ends, "reactance": reactance}
    limit = row.bound(RATE_A, "rateA") or math.inf
    if limit < 0:
        raise row.refuse("rateA is negative. Give a limit in MW, or 0 for none.")
    if limit < NO_LIMIT:
        line["limit"] = limit
    mw_per_degree, shift = math.radians(base_mva / reactance), row.finite(SHIFT, "the phase shift")
    if shift:
        line["shift"] = -mw_per_degree * shift
    if len(row.values) > ANGMAX and any(angles := (row.bound(ANGMIN, "angmin"), row.bound(ANGMAX, "angmax"))):
        if angles[0] > angles[1]:
            raise row.refuse("angmin is above angmax. Correct one of them, or set both to 0 for no limit.")
        angles = (angles[0] if angles[0] > -360 else -math.inf, angles[1] if angles[1] < 360 else math.inf)
        least, most = sorted(mw_per_degree * (angle - shift) for angle in angles)
        if least > -limit or most < limit:
            line["flow_range"] = [least if least > -limit else None, most if most < limit else None]
    return line


def _dc_lines(tables: Tables, buses: Buses) -> list[Entry]:
    for row in tables.rows("dclinecost"):
        if any(row.values[COST:]):
            raise row.refuse("gridbid does not model costs on DC lines. Remove dclinecost to clear the case without.")
    dc_lines = []
    for row in tables.rows("dcline"):
        if ends := _ends(row, DC_STATUS, buses):
            least, most = row.bound(DC_PMIN, "Pmin"), row.bound(DC_PMAX, "Pmax")
            if least > most:
                raise row.refuse(f"Pmin ({least:g}) is above Pmax ({most:g}). Correct one of them.")
            flow_range = [mw if math.isfinite(mw) else None for mw in (least, most)]
            losses = {"loss_fixed": row.finite(LOSS0, "loss0"), "loss_share": row.finite(LOSS1, "loss1")}
            dc_lines.append({"name": f"DC{row.number}", **ends, "flow_range": flow_range, **losses})
    return dc_lines

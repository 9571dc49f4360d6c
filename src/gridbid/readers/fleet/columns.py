"""Which column of a fleet table stands for which key, and in what unit."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gridbid.errors import InputError
from gridbid.readers.tables.cells import plain, texts_of
from gridbid.readers.tables.table import Table, quoted
from gridbid.readers.tables.units import unit_in, unit_named
from gridbid.readers.time.value_columns import unit_of

TEXTS = ("name", "fuel", "bus", "owner")
POWERS = ("capacity", "min_output")
SHARES = ("efficiency", "availability", "outage_rate")
OF_FUEL = ("efficiency", "heat_rate", "fuel_price", "emission_factor")
NUMBERS = (*POWERS, *SHARES, *OF_FUEL[1:], "cost_linear", "cost_quadratic", "cost_constant")
FLAGS = ("strategic", "in_service")
KEYS = (*TEXTS, *NUMBERS, *FLAGS, "heat_rate_up_to")
WHOLE_COST = ("marginalcost", "边际成本")
# Headers that are found without a mapping, beside the keys themselves.
SYNONYMS = {
    "name": ("unit", "generator", "plant", "station", "机组", "机组名称", "名称"),
    "capacity": ("p_nom", "pmax", "max_power", "容量", "装机容量"),
    "cost_linear": (*WHOLE_COST, "cost", "vom", "additional_cost"),
    "fuel": ("carrier", "fuel_type", "燃料"),
    "owner": ("firm", "company", "发电集团"),
    "availability": ("p_max_pu",),
    "in_service": ("active",),
}
PER_MWH = {"mwh": 1, "兆瓦时": 1, "kwh": 1000, "千瓦时": 1000, "度": 1000, "gj": 3.6, "mmbtu": 3.412142}
COINS = {"ct": 0.01, "cent": 0.01, "cents": 0.01, "c": 0.01, "¢": 0.01, "p": 0.01, "分": 0.01, "mills": 1e-3}
TONNES = {"t": 1, "吨": 1, "kg": 1e-3, "g": 1e-6}
_UNITS = re.compile(r"[(\[].*?[)\]]|(万|亿)?[kmg]w$")


def _bare(header: str) -> str:
    return _UNITS.sub("", plain(header))


def _holds_units(table: Table, header: str) -> bool:
    return all(map(unit_named, texts_of(table.cells[header])))


def find_columns(table: Table, columns: Mapping[str, Any]) -> dict[str, list[str]]:
    found = {
        key: [table.find(name, f"columns.{key}") for name in (given if isinstance(given, list) else [given])]
        for key, given in columns.items()
        if given not in (None, [])
    }
    free = [header for header in table.columns if not any(header in taken for taken in found.values())]
    for key in (key for key in KEYS if key not in columns):
        by_key, by_synonym = (
            [header for header in free if _bare(header) in map(plain, names)]
            for names in ([key], SYNONYMS.get(key, ()))
        )
        matches = [header for header in by_key or by_synonym if key != "name" or not _holds_units(table, header)]
        near = [header for header in free if difflib.SequenceMatcher(None, _bare(header), plain(key)).ratio() > 0.9]
        if len(matches) > 1 or (near and not matches):
            raise InputError(
                f"{table.name}: {quoted(matches or near)} may be the {key}. "
                f"Set market.generators.columns.{key} to its header, or to null."
            )
        found |= {key: matches} if matches else {}
    if "capacity" not in found:
        raise InputError(
            f"{table.name}: no column is known to be the capacity. "
            f"Set market.generators.columns.capacity to one of {quoted(table.columns)}."
        )
    cost, unasked = (
        _bare(found.get("cost_linear", [""])[0]),
        [key for key in OF_FUEL if key in found and key not in columns],
    )
    if cost == "cost" and "cost_linear" not in columns and {"efficiency", "heat_rate"} & found.keys():
        raise InputError(
            f"{table.name}: '{found['cost_linear'][0]}' may or may not include the fuel. If it comes on top, "
            "name it as market.generators.columns.cost_linear; if it is the whole cost, head it marginal_cost."
        )
    return {key: headers for key, headers in found.items() if not (cost in WHOLE_COST and key in unasked)}


def unit_factor(table: Table, key: str, headers: Mapping[str, list[str]]) -> float:
    """What brings a column to MW, and to money and tonnes for each MWh. A unit that is not understood is refused."""
    header = headers[key][0]
    if key in POWERS:
        labels = [other for other in table.columns if other not in headers.get("name", ())]
        electric = re.sub(r"(?i)(?<=[kmg]w)_?(el?|p|ac|dc)\b", "", header)
        return (unit_in(electric) or unit_of(replace(table, cells=table.cells[labels]), header, None)).size
    stated = re.search(r"([^(\[/]*)(?:/|per)([^)\]]*)[)\]]?$", plain(header))
    # Beside a heat rate, fuel is in whatever unit the two columns share.
    if not stated or (key != "cost_linear" and (key not in OF_FUEL[2:] or "heat_rate" in headers)):
        return 1.0
    above, below = (
        stated[1],
        re.sub(r"(th|thermal|fuel)$", "", stated[2]) if key in OF_FUEL else stated[2].removesuffix("el"),
    )
    if key == "emission_factor":
        size = TONNES.get(
            re.sub(r"co2(eq?)?|^(specific)?emissions?(factor)?", "", above).replace("tonnes", "t").replace("tonne", "t")
        )
    else:
        size = COINS.get(re.sub(r"^(eur|us|€|\$)(?=.)", "", above), 1)
    if size is None or below not in PER_MWH:
        per = "of output" if key == "cost_linear" else "of fuel"
        raise InputError(
            f"{table.name}, column '{header}': that is not a known unit for a {key}, which is for each MWh {per}. "
            f"Give the factor as market.generators.scale.{key}."
        )
    return size * PER_MWH[below]

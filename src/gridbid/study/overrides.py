"""Laying settings over a study: `extends`, settings on top of a case, and `--set`."""

from collections.abc import Mapping
from typing import Any

from gridbid.errors import InputError, suggest
from gridbid.rules.forms import BID_FORMS
from gridbid.study.learner import inherited
from gridbid.study.market import Bidding

# A quantity written in one form replaces one written in another.
FORM_KEYS = {"mean", "uniform", "file"}
CYCLE_KEYS = {"daily_swing", "peak_hour", "noise"}
PRICE_FORMS = tuple(name for name, form in BID_FORMS.items() if not form.multiplier)


def merge(base: Any, top: Any, place: str = "") -> Any:
    """Mappings merge, a mapping over a list changes the items that it names, and all else replaces."""
    if not isinstance(top, Mapping):
        return top
    if isinstance(base, list) and base and isinstance(base[0], Mapping) and isinstance(top.get("file", {}), Mapping):
        items = list(base)
        for key, change in top.items():
            for index in _find(items, str(key), place):
                items[index] = merge(items[index], change, f"{place}.{key}")
        return items
    base = _kept(base, top, place)
    return {**base, **{key: merge(base.get(key), value, f"{place}.{key}".lstrip(".")) for key, value in top.items()}}


def _kept(base: Any, top: Mapping, place: str) -> Mapping:
    """What stays of a mapping under these changes."""
    if not isinstance(base, Mapping) or (FORM_KEYS & set(base) and FORM_KEYS & set(top) - set(base)):
        return {}
    return inherited(base, top["algorithm"]) if place == "learner" and "algorithm" in top else base


def merge_onto_case(case: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    """On a case, a list's items change the rows of their name, or are added; they never wipe the rest."""
    merged = merge(case, top, "market")
    for section in "generators", "demand", "lines", "dc_lines":
        if isinstance(top.get(section), list):
            items = merged[section] = list(case.get(section, []))
            for item in top[section]:
                name = item.get("name") if isinstance(item, Mapping) else None
                if name in (names := _names(items)):
                    items[names.index(name)] = merge(items[names.index(name)], item)
                else:
                    items.append(item)
    return merged


def for_form(market: Any, form: Any) -> Any:
    """The market without its bid ranges, if they are prices and the new form's bids are multipliers, or the reverse."""
    bidding = market.get("bidding") if isinstance(market, Mapping) else None
    if (
        form is None
        or not isinstance(bidding, Mapping)
        or (form in PRICE_FORMS) == (bidding.get("form", Bidding().form) in PRICE_FORMS)
    ):
        return market
    return merge(market, {"bidding": {"range": None}, "generators": {"*": {"bid_range": None}}})


def assign(node: Any, dotted: str, value: Any, place: str = "") -> Any:
    """A copy of `node` with `value` at the dotted key. A mapping or list given as the value replaces what is there."""
    if not dotted:
        return merge(node, value, place) if place in ("learner", "market.bidding") else value
    if isinstance(node, list) and dotted != "file":
        # A name may itself hold dots.
        named = [name for name in _names(node) if name and f"{dotted}.".startswith(f"{name}.")]
        key = max(named, key=len, default=dotted.split(".")[0])
        items = list(node)
        for index in _find(node, key, place):
            items[index] = assign(items[index], dotted[len(key) + 1 :], value, f"{place}.{key}")
        return items
    key, _, rest = dotted.partition(".")
    if isinstance(node, int | float) and key in CYCLE_KEYS:
        node = {"mean": node}
    node = _kept(node, {} if rest else {key: value}, place)
    return {**node, key: assign(node.get(key), rest, value, f"{place}.{key}".lstrip("."))}


def _names(items: list) -> list[str]:
    return [str(item.get("name") or "") if isinstance(item, Mapping) else "" for item in items]


def _find(items: list, key: str, place: str) -> list[int]:
    names = _names(items)
    if found := [index for index, name in enumerate(names) if key in (name, "*")]:
        return found
    if found := [
        i for i, item in enumerate(items) if isinstance(item, Mapping) and key == f"{item.get('from')}-{item.get('to')}"
    ]:
        return found
    if key.isdecimal() and int(key) < len(items):
        return [int(key)]
    by_name = f" {suggest(key, filter(None, names))}" if any(names) else ""
    raise InputError(f"{place} has no item '{key}'. Use a name, an index from 0 to {len(items) - 1}, or *.{by_name}")

"""A run's stored study keeps the bid ranges and price cap that it learned in.

Format 1 stored them as left out, and their defaults have since changed. Its game.json has the values.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gridbid.errors import InputError


def migrated(raw: Any, path: Path) -> Any:
    """The contents of the study file at `path`, as its run meant them."""
    if path.name != "study.yaml" or not isinstance(raw, Mapping) or not _is_of_format_1(path.parent):
        return raw
    game = path.with_name("game.json")
    try:
        return with_limits_of(raw, json.loads(game.read_bytes()))
    except (OSError, ValueError, RecursionError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{game} is missing or damaged, or does not fit {path.name}. It has the bid ranges and price cap that the "
            "run learned in. Restore it, or copy the study to another folder to use today's defaults."
        ) from None


def with_limits_of(raw: Mapping[str, Any], game: Mapping[str, Any]) -> Mapping[str, Any]:
    """The study with the cap and ranges that it leaves out taken from its game.json."""
    if "market" not in raw:
        return raw
    market, played = raw["market"], {unit["name"]: unit["bid_range"] for unit in game["generators"]}
    bidding, generators = market["bidding"], market["generators"]
    if bidding.get("range") is None:
        lacking = {g["name"]: played[g["name"]] for g in generators if not g.get("bid_range") and played.get(g["name"])}
        if len({tuple(ends) for ends in lacking.values()}) == 1:
            bidding = {**bidding, "range": next(iter(lacking.values()))}
        else:
            generators = [{**g, "bid_range": lacking[g["name"]]} if g["name"] in lacking else g for g in generators]
    cap = market.get("price_cap") or game["price_cap"]
    return {**raw, "market": {**market, "price_cap": cap, "bidding": bidding, "generators": generators}}


def _is_of_format_1(folder: Path) -> bool:
    if not (path := folder / "manifest.json").is_file():
        return False
    try:
        manifest = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        manifest = None
    if not isinstance(manifest, dict) or "format" not in manifest:
        if (folder / "game.json").is_file():  # otherwise the manifest is another program's
            raise InputError(f"{path} cannot be read: it is damaged. Restore it, or copy the study to another folder.")
        return False
    return manifest["format"] == 1

"""From a name, a file or a dictionary, and any overrides, to a validated Study."""

import contextlib
import functools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from gridbid.errors import InputError, suggest
from gridbid.study.fleet_table import FleetNotes, is_about_units, with_fleet_listed
from gridbid.study.other_formats import assume_folder, expand_assume, expand_case
from gridbid.study.overrides import assign, for_form, merge, merge_onto_case
from gridbid.study.quantities import is_table
from gridbid.study.stored import migrated
from gridbid.study.study import AnyStudy, Study, validate
from gridbid.study.yaml_text import parse_yaml, read_yaml

Source: TypeAlias = str | os.PathLike | Mapping[str, Any]
Overrides: TypeAlias = Mapping[str, Any] | Iterable[str] | None
BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parent / "builtin").glob("*.yaml"))}


def load_study(source: Source, overrides: Overrides = None, notes: FleetNotes | None = None) -> AnyStudy:
    """`overrides` maps dotted keys to values, or lists `key=value` texts. Their paths start at the working folder."""
    if isinstance(source, str | os.PathLike | Mapping):
        label, raw = "study" if isinstance(source, Mapping) else os.fspath(source), _read(source, Path.cwd(), ())
    else:
        label, raw = type(source).__name__, _around_game(source)
    changes = as_changes(overrides).items()
    bidding = _bidding(
        functools.reduce(
            lambda top, change: assign(top, *change), (c for c in changes if c[0].startswith("market.bidding")), {}
        )
    )
    raw = _ready_for(raw, bidding)
    notes = notes or FleetNotes()
    # Another family of learner starts from its own defaults, so it must come before its settings.
    for key, value in sorted(changes, key=lambda change: change[0] != "learner.algorithm"):
        with _placed(label):
            raw = with_fleet_listed(raw, notes) if is_about_units(key) else raw
        with _placed(f"{label}: --set {key}"):
            raw = assign(raw, key, _plain(value, Path.cwd(), key.rsplit(".")[-1]))
    with _placed(label):
        raw = with_fleet_listed(raw, notes)
    if any(key.startswith("market") for key, _ in changes):
        raw.pop("reference_bids", None)  # they are another market's
    if changes and raw.get("description") and label in BUILT_IN:
        raw["description"] = f"{raw['description']}, with changes"
    if "game" in dict(changes):
        with _placed(f"{label}: --set game"):
            _around_game(raw["game"])
    try:
        study = validate(raw, label)
    except InputError as error:
        places = (
            f" See {row}."
            for name, row in notes.rows.items()
            if re.search(rf"generators\.{re.escape(name)}[.:]", str(error))
        )
        raise InputError(f"{error}{next(places, '')}") from None
    return _with_range_in_use(study) if bidding.get("range") else study


@contextlib.contextmanager
def _placed(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _bidding(raw: Mapping[str, Any]) -> Mapping[str, Any]:
    bidding = raw["market"].get("bidding") if isinstance(raw.get("market"), Mapping) else None
    return bidding if isinstance(bidding, Mapping) else {}


def _ready_for(raw: dict[str, Any], bidding: Mapping[str, Any]) -> dict[str, Any]:
    return {**raw, "market": for_form(raw["market"], bidding.get("form"))} if "market" in raw else raw


def _with_range_in_use(study: AnyStudy) -> AnyStudy:
    if isinstance(study, Study) and all(g.bid_range for g in study.market.generators if g.strategic):
        raise InputError(
            f"{study.source}: market.bidding.range changes nothing, since every generator has its own bid_range. "
            "Set market.generators.*.bid_range instead."
        )
    return study


def load_market_study(source: Source, overrides: Overrides = None, notes: FleetNotes | None = None) -> Study:
    study = load_study(source, overrides, notes)
    if not isinstance(study, Study):
        raise InputError(f"{study.source} has no `market`, and this command needs one. Use `gridbid train`.")
    return study


def _around_game(game: Any) -> dict[str, Any]:
    try:
        return {"game": game, "learner": game.usual_learner()}
    except (AttributeError, TypeError):
        given = f"the class {game.__name__}; pass {game.__name__}()" if isinstance(game, type) else type(game).__name__
        raise InputError(f"A study is a name, a path, a dictionary or a Game, not {given}.") from None


def as_changes(overrides: Overrides) -> dict[str, Any]:
    if isinstance(overrides, Mapping):
        return dict(overrides)
    changes: dict[str, Any] = {}
    for text in [overrides] if isinstance(overrides, str) else overrides or ():
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals and value):
            raise InputError(f"--set {text}: write it as key=value, such as market.pricing=pay_as_bid.")
        changes.pop(key, None)  # a repeated key takes effect in its last place
        changes[key] = parse_yaml(value, f"--set {key}")
    return changes


def _read(source: Source, folder: Path, extended_by: tuple[Path, ...]) -> dict[str, Any]:
    """A study as plain data, with what it extends and its case laid under it."""
    label = "study"
    if isinstance(source, Mapping):
        raw: Any = {"market": {"case": source}} if "branch" in source or "mpc" in source else source
    elif (scenario := assume_folder(os.fspath(source), folder)) is not None:
        label, raw = os.fspath(source), expand_assume(*scenario)
    else:
        path = _locate(os.fspath(source), folder, extended_by)
        label, folder, extended_by = str(path), path.parent, (*extended_by, path.resolve())
        raw = {"market": {"case": path.name}} if path.suffix.lower() == ".m" else migrated(read_yaml(path), path)
    if isinstance(raw, Mapping) and any(
        isinstance(part, Mapping) and "markets_config" in part for part in raw.values()
    ):
        raise InputError(f"{label} is ASSUME's. Name its folder instead.")
    if not isinstance(raw, Mapping):
        raise InputError(f"{label} is not a study: it needs a `market:` section. `gridbid new five-units` writes one.")
    raw = _plain(raw, folder)
    if "navigation" in raw and "market" not in raw and label != str(BUILT_IN["navigation-published"]):
        raw.setdefault("extends", str(BUILT_IN["navigation"]))
    if "game" in raw and not isinstance(raw["game"], str):
        raise InputError(f"{label}: a game is a study by itself. Pass it to gridbid.train, and the rest as `set`.")
    base = _read(str(raw.pop("extends")), folder, extended_by) if "extends" in raw else {}
    base.pop("description", None)
    if "market" in raw:
        base.pop("reference_bids", None)
    market = raw.get("market")
    case = expand_case(market.pop("case"), folder) if isinstance(market, dict) and "case" in market else None
    with _placed(label):
        return merge(
            _ready_for(base, _bidding(raw)),
            raw if case is None else {**raw, "market": merge_onto_case(case, raw["market"])},
        )


def _locate(name: str, folder: Path, extended_by: tuple[Path, ...]) -> Path:
    path = folder / Path(name).expanduser()
    if not path.is_file() and name in BUILT_IN:
        path = BUILT_IN[name]
    where = f"{extended_by[-1]}: extends: " if extended_by else ""
    if path.is_dir():
        raise InputError(
            f"{where}{name} is a folder without ASSUME's config.yaml. Name a YAML file, such as a run's study.yaml."
        )
    if not path.is_file():
        files = [str(Path(name).with_name(file.name)) for file in path.parent.glob("*.y*ml")] if path.name else []
        raise InputError(
            f"{where}'{name}' is neither a file nor a built-in study. {suggest(name, [*BUILT_IN, *files])}"
        )
    if path.resolve() in extended_by:
        raise InputError(f"{where}{name} leads back to itself. Remove one `extends`.")
    return path


def _plain(value: Any, folder: Path, key: object = None) -> Any:
    """Plain lists and dictionaries, with each file's path made absolute and pandas objects standing for files."""
    if key == "case" or (key == "file" and is_table(value)):
        return value
    if key in ("file", "run") and not isinstance(value, Mapping | list):
        return str(folder / Path(str(getattr(value, "folder", value))).expanduser())
    if is_table(value):
        return {"file": value}
    if isinstance(value, Mapping):
        return {name: _plain(item, folder, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, folder) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value

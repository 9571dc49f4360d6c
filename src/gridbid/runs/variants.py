"""The variants of a comparison, and its folder. A variant's run is named by its content, so a rerun finds it."""

import contextlib
import itertools
import json
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gridbid.equilibrium.seeds.comparison import compare
from gridbid.errors import GridbidError, InputError
from gridbid.rules.own import OwnRule
from gridbid.runs.folder import files
from gridbid.runs.folder.resuming import meaning, stored_meaning
from gridbid.runs.plan import Plan, make_plan
from gridbid.runs.scheduler import Progress
from gridbid.runs.solving import price_range
from gridbid.runs.training import Order, Pace, seed_count, train_runs
from gridbid.study.loading import Overrides, Source, as_changes, load_study
from gridbid.study.yaml_text import parse_yaml
from gridbid.workers.processes import Executor

MOST_VARIANTS = 500
Vary = Mapping[str, Sequence[Any]] | Iterable[str] | None


class Variant(NamedTuple):
    name: str
    settings: dict[str, Any]
    plan: Plan


def make_variants(sources: Sequence[Source], vary: Vary, changes: Overrides) -> list[Variant]:
    """Every study under every combination of values. All are checked before any is trained."""
    factors = dict(vary) if isinstance(vary, Mapping) else _parse([vary] if isinstance(vary, str) else vary or ())
    for key, values in factors.items():
        if isinstance(values, str | Mapping) or not hasattr(values, "__len__") or not len(values):
            raise InputError(f"--vary {key} needs a list of values, such as {key}=1,2.")
    count = len(sources) * math.prod(map(len, factors.values()))
    if not 2 <= count <= MOST_VARIANTS:
        raise InputError(
            f"A comparison takes from 2 to {MOST_VARIANTS} variants, not {count:,}. "
            "Name several studies, or give values with --vary, such as --vary market.pricing=uniform,pay_as_bid."
        )
    variants, fixed = [], as_changes(changes)
    labelled = [list(zip(values, _labels(key, values), strict=True)) for key, values in factors.items()]
    for (source, name), *values in itertools.product(zip(sources, _study_names(sources), strict=True), *labelled):
        study = load_study(source, {**fixed, **{key: value for key, (value, _) in zip(factors, values, strict=True)}})
        shown = {key: label for key, (_, label) in zip(factors, values, strict=True)}
        words = [name] * (len(sources) > 1) + [f"{_short(key, factors)}={_text(label)}" for key, label in shown.items()]
        variants.append(
            Variant(", ".join(words), {"study": name} | shown if len(sources) > 1 else shown, make_plan(study))
        )
    if len({variant.plan.study.kind for variant in variants}) > 1:
        raise InputError("A market cannot be compared with another kind of game. Name studies of one kind.")
    return variants


def _parse(texts: Iterable[str]) -> dict[str, Any]:
    factors: dict[str, Any] = {}
    for text in texts:
        key, equals, values = (part.strip() for part in text.partition("="))
        if not (key and equals) or key in factors:
            raise InputError(
                f"--vary {text}: give each key once, with its values, such as market.pricing=uniform,pay_as_bid."
            )
        factors[key] = parse_yaml(f"[{values}]", f"--vary {key}")
    return factors


def _study_names(sources: Sequence[Source]) -> list[str]:
    """File names, where they tell the studies apart."""
    stems = [Path(source).stem if isinstance(source, str | os.PathLike) else "study" for source in sources]
    return [stem if stems.count(stem) == 1 else f"{stem} {number}" for number, stem in enumerate(stems, start=1)]


def _labels(key: str, values: Sequence[Any]) -> list[Any]:
    """Each value as plain JSON; a series or a function without a name goes by its place."""
    labels = [plain_value(value, f"series {number}") for number, value in enumerate(values, start=1)]
    for label in labels:
        if labels.count(label) > 1:
            raise InputError(f"--vary {key} has {_text(label)} twice. Commas part values, so write 1000, not 1,000.")
    return labels


def plain_value(value: Any, series_name: str) -> Any:
    def plain(odd: Any) -> Any:
        if callable(odd):
            return name if (name := OwnRule.of(odd).name) != "lambda" else series_name.replace("series", "function")
        return odd.item() if isinstance(odd, np.generic) else series_name if hasattr(odd, "shape") else str(odd)

    return json.loads(json.dumps(value, default=plain))


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace('"', "")


def _short(key: str, keys: Iterable[str]) -> str:
    """The last part of a dotted key, if that tells it from the others."""
    last = key.rsplit(".")[-1]
    return last if sum(other.rsplit(".")[-1] == last for other in keys) == 1 else key


def train_variants(
    variants: Sequence[Variant], folder: Path, seeds: int, executor: Executor, progress: Progress, pace: Pace
) -> dict[str, Any]:
    with files.writing(folder):
        name = Path(variants[0].plan.study.source).stem
        files.replace(
            folder / "manifest.json", files.to_json({"format": files.FORMAT, "kind": "comparison", "name": name})
        )
        places = _places(variants, folder)
        orders = {
            place: Order(variant.plan, folder / place, seed_count(folder / place, seeds))
            for place, variant in zip(places, variants, strict=True)
        }
        failures = train_runs(list(orders.values()), executor, progress, pace)
        entries = [
            {
                "name": variant.name,
                "settings": variant.settings,
                "folder": place,
                "price_cap": variant.plan.game.get("price_cap"),
                **_outcomes(folder / place, seeds, failures),
            }
            for place, variant in zip(places, variants, strict=True)
        ]
        summary = {"study": name, "notices": _notices(variants), **compare(entries)}
        (folder / "report.html").unlink(missing_ok=True)  # it is of the variants before
        files.replace(folder / "summary.json", files.to_json(summary))
    return summary


def _places(variants: Sequence[Variant], folder: Path) -> list[str]:
    """An earlier release named its runs otherwise, so those under other names are told by their stored studies."""
    wanted = [meaning(variant.plan.study, variant.plan.game) for variant in variants]
    names = {key: key[:12] for key in wanted}
    lacking = {key for key, name in names.items() if not (folder / "variants" / name).exists()}
    for other in sorted({path.name for path in folder.glob("variants/*")} - set(names.values())) if lacking else ():
        with contextlib.suppress(InputError):
            if (key := stored_meaning(folder / "variants" / other, variants[0].plan.study)) in lacking:
                names[key] = other
    return [f"variants/{names[key]}" for key in wanted]


def _notices(variants: Sequence[Variant]) -> list[str]:
    """A notice that is not of all variants names its own."""
    having: dict[str, list[str]] = {}
    for variant in variants:
        for notice in variant.plan.game["notices"]:
            having.setdefault(notice, []).append(variant.name)
    return [text if len(names) == len(variants) else f"In {'; '.join(names)}: {text}" for text, names in having.items()]


def _outcomes(folder: Path, seeds: int, failures: Mapping[Path, GridbidError]) -> dict[str, Any]:
    if folder in failures:
        return {"error": str(failures[folder])}
    summary = files.read_json(folder / "summary.json", "seeds")
    return {"seeds": summary["seeds"][:seeds], **(price_range(summary) if "benchmarks" in summary else {})}

"""A study in the form that a run folder stores: with its inputs beside it, and a fingerprint of both."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gridbid.runs.warm_starts import policy_files
from gridbid.study.quantities import is_table
from gridbid.study.study import AnyStudy


def portable(study: AnyStudy) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The study with its series under inputs/, and those files' contents."""
    inputs: dict[str, bytes] = {}
    stored_as: dict[object, str] = {}

    def relocated(node: Any) -> Any:
        if isinstance(node, list | tuple):
            return [relocated(item) for item in node]
        if not isinstance(node, dict):
            return node
        if isinstance(node.get("file", {}), dict | list | float):
            return {key: relocated(item) for key, item in node.items()}
        source = node["file"]
        identity = id(source) if is_table(source) else source
        if identity not in stored_as:
            name = "series.csv" if is_table(source) else Path(source).name
            name = stored_as[identity] = (
                f"inputs/{name}" if f"inputs/{name}" not in inputs else f"inputs/{len(inputs)}-{name}"
            )
            inputs[name] = _as_csv(source) if is_table(source) else Path(source).read_bytes()
        zone = getattr(getattr(source, "index", None), "tz", None) if is_table(source) else None
        return {**({"timezone": str(zone)} if hasattr(zone, "key") else {}), **node, "file": stored_as[identity]}

    start = {}
    if study.start_from is not None:
        for seed, path in enumerate(policy_files(Path(study.start_from.run))):
            inputs[f"inputs/start/seeds/{seed}/policy.npz"] = path.read_bytes()
        start = {"start_from": {"run": "inputs/start", "frozen": study.start_from.frozen}}
    return relocated(study.written_out()) | start, inputs


def _as_csv(table: Any) -> bytes:
    counted = type(table.index).__name__ == "RangeIndex"
    named = table.rename(table.name or "value") if table.ndim == 1 else table
    return named.to_csv(index=not counted, index_label=table.index.name or "time").encode()


def stored_inputs(data: Any, folder: Path) -> dict[str, bytes]:
    """The files that a stored study names, in the order in which `portable` listed them."""

    def named(node: Any) -> Iterator[str]:
        if isinstance(node, dict) and isinstance(node.get("file"), str):
            yield node["file"]
        elif isinstance(node, dict | list):
            for child in node.values() if isinstance(node, dict) else node:
                yield from named(child)

    paths = policy_files(folder / "inputs/start") if data.get("start_from") else []
    paths += [folder / name for name in named(data)]
    return {str(path): path.read_bytes() for path in paths if path.is_file()}


def fingerprint(data: Mapping[str, Any], inputs: dict[str, bytes]) -> str:
    digest = hashlib.sha256(json.dumps({**data, "description": ""}, sort_keys=True, default=str).encode())
    for content in inputs.values():
        digest.update(content)
    return digest.hexdigest()

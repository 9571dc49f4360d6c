"""Writing a run folder. Nothing is overwritten in place, so a kill or a full disk leaves the last good state."""

import contextlib
import csv
import json
import math
import os
import platform
import re
import shutil
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import filelock
import numpy as np

from gridbid.errors import GridbidError, InputError
from gridbid.runs.folder.portable import fingerprint, portable
from gridbid.study.study import AnyStudy
from gridbid.study.yaml_text import to_yaml
from gridbid.workers.jobs import Device, Result

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 2
ROWS_AT_ONCE = 200
PACKAGES = ("gridbid", "jax", "jaxlib", "equinox", "optax", "numpy", "pandas")
LOCK = ".lock"


@contextlib.contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Hold a folder against other processes."""
    with worded_failures(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder / LOCK, timeout=0):
            yield


@contextlib.contextmanager
def worded_failures(folder: Path) -> Iterator[None]:
    try:
        yield
    except filelock.Timeout:
        raise InputError(
            f"{folder} is being written by another process. Wait for it, or choose another --out."
        ) from None
    except OSError as error:
        raise GridbidError(
            f"{folder} cannot be written: {error.strerror}. Whatever was finished there is kept."
        ) from None


def safe_name(name: str) -> str:
    """A user's name as one file name, on any system."""
    safe = re.sub(r'[<>:"/\\|?*\x00-\x1f]|^[.\s-]|[.\s]$', "_", name.encode()[:120].decode(errors="ignore"))
    return f"_{safe}" if re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|", safe, re.I) else safe


def is_vacant(folder: Path) -> bool:
    return not folder.exists() or (
        folder.is_dir() and all(entry.name in (LOCK, ".manifest.json.partial") for entry in folder.iterdir())
    )


def holds(folder: Path, kind: str) -> bool:
    return (folder / "manifest.json").is_file() and read_manifest(folder)["kind"] == kind


def replace(path: Path, content: str | bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def to_json(data: Any) -> str:
    def finite(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: finite(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [finite(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return json.dumps(finite(data), indent=1, allow_nan=False)


def start_run(folder: Path, study: AnyStudy, game: dict[str, Any], seeds: int, device: Device) -> None:
    """Lay out a new run, or take up one that is known to be of the same study."""
    data, inputs = portable(study)
    manifest = {
        "format": FORMAT,
        "kind": study.kind,
        "name": Path(study.source).stem,
        "fingerprint": None if "evaluates" in game else fingerprint(data, inputs),
        "seeds": seeds,
        "device": device.kind,
        "matmul_precision": device.matmul_precision,
        "versions": {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}},
    }
    if not is_vacant(folder):
        manifest = {**read_manifest(folder), "seeds": seeds}
    replace(folder / "manifest.json", to_json(manifest))
    for name, content in inputs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        replace(folder / name, content)
    if not (folder / "study.yaml").exists():
        replace(folder / "study.yaml", to_yaml(data))
    replace(folder / "game.json", to_json(game))


def read_json(path: Path, *needed: str) -> dict[str, Any]:
    """An object that has at least the `needed` keys."""
    try:
        found = json.loads(path.read_bytes())
    except OSError as error:
        raise _unreadable(path, str(error.strerror)) from None
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict) or not found.keys() >= set(needed):
        raise _unreadable(path)
    return found


def _unreadable(path: Path, problem: str = "it is damaged") -> InputError:
    fix = "Delete it, and resume the run" if path.name == "summary.json" else "Restore it, or train again"
    return InputError(f"{path} cannot be read: {problem}. {fix}.")


def read_csv(path: Path) -> "pd.DataFrame":
    import pandas as pd

    try:
        return pd.read_csv(path)
    except (OSError, ValueError) as error:
        raise _unreadable(path, str(error)) from None


def read_manifest(folder: Path) -> dict[str, Any]:
    if not (path := folder / "manifest.json").is_file():
        raise InputError(f"{folder} is not a run folder: it has no manifest.json. `gridbid train` makes one.")
    manifest = read_json(path, "format")
    if manifest["format"] not in range(1, FORMAT + 1):
        raise InputError(f"{folder} is in a format that this gridbid does not know. Upgrade gridbid.")
    of_a_run = ("fingerprint", "seeds", "device", "versions") * (manifest.get("kind") != "comparison")
    if not manifest.keys() >= {"kind", "name", *of_a_run}:
        raise _unreadable(path)
    return manifest


def finished_seeds(folder: Path) -> list[int]:
    return sorted(int(path.name) for path in folder.glob("seeds/[0-9]*") if path.name.isdecimal())


def seed_folder(folder: Path, seed: int) -> Path:
    return folder / "seeds" / str(seed)


def checkpoint_path(folder: Path, seed: int) -> Path:
    return folder / f"checkpoint-{seed}.npz"


def _write_numbers(path: Path, table: dict[str, np.ndarray]) -> None:
    """Numbers and time stamps need no quoting, and a format for a whole row is several times quicker than pandas."""
    columns = list(table.values())
    row_format = ",".join("%.9g" if column.dtype.kind == "f" else "%s" for column in columns) + "\n"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(table)
        for first in range(0, len(columns[0]), ROWS_AT_ONCE):
            rows = zip(*(column[first : first + ROWS_AT_ONCE].tolist() for column in columns), strict=True)
            file.write("".join(row_format % row for row in rows).replace("nan", ""))


def write_seed(folder: Path, result: Result) -> None:
    """A seed's folder appears whole or not at all."""
    import pandas as pd

    final = seed_folder(folder, result.outcome["seed"])
    partial = final.with_name(f".{final.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    for name, document in {"outcome": result.outcome, **(result.documents or {})}.items():
        replace(partial / f"{name}.json", to_json(document))
    if result.periods is not None:
        _write_numbers(partial / "periods.csv", result.periods)
    if result.training is not None:
        pd.DataFrame(result.training).to_csv(partial / "training.csv", index=False, float_format="%.9g")
    np.savez(partial / "policy.npz", allow_pickle=False, **(result.policy or {}))
    partial.rename(final)
    checkpoint_path(folder, result.outcome["seed"]).unlink(missing_ok=True)

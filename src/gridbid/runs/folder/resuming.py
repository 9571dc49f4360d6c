"""Whether a folder holds a run of this study, and whether its finished seeds are whole."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from gridbid.errors import InputError
from gridbid.runs.folder import files
from gridbid.runs.folder.portable import fingerprint, portable, stored_inputs
from gridbid.runs.plan import Plan
from gridbid.runs.warm_starts import read_policy
from gridbid.study.loading import load_study
from gridbid.study.stored import with_limits_of
from gridbid.study.study import AnyStudy
from gridbid.study.yaml_text import read_yaml


def meaning(study: AnyStudy, game: Mapping[str, Any]) -> str:
    """A fingerprint that is the same whether the cap and ranges are given or follow from defaults."""
    data, inputs = portable(study)
    return fingerprint(with_limits_of(data, game), inputs)


def stored_meaning(folder: Path, like: AnyStudy) -> str | None:
    """Of the folder's study as it loads today, so that settings added since count at their defaults.

    None if it was edited after the run began. A user's game is not stored, so `like` lends its own.
    """
    stored = read_yaml(path := folder / "study.yaml")
    if fingerprint(stored, stored_inputs(stored, folder)) != files.read_manifest(folder)["fingerprint"]:
        return None
    game = files.read_json(folder / "game.json", "description")
    if "game" not in stored:
        return meaning(load_study(path), game)
    if stored["game"] != like.model_dump().get("game"):
        return ""
    start = stored["start_from"] and stored["start_from"] | {"run": folder / stored["start_from"]["run"]}
    return meaning(load_study(dict(like)["game"], {"learner": stored["learner"], "start_from": start}), game)


def check_resumable(folder: Path, plan: Plan) -> None:
    manifest, study = files.read_manifest(folder), plan.study
    if manifest["kind"] == study.kind and manifest["fingerprint"] is None:
        raise InputError(f"{folder} is an evaluation, which cannot be resumed. Choose another --out.")
    as_written = manifest["format"] == files.FORMAT and manifest.get("fingerprint") == fingerprint(*portable(study))
    if not as_written:
        stored = stored_meaning(folder, study) if manifest["kind"] == study.kind else ""
        if stored is None:
            raise InputError(
                f"{folder} holds a run of another study or other data: its study.yaml or inputs/ changed after it "
                "began. Undo that change, or choose another --out."
            )
        if stored != meaning(study, plan.game):
            raise InputError(
                f"{folder} holds a run of another study or other data. Resume with {folder / 'study.yaml'}."
            )
    for seed in files.finished_seeds(folder):
        _check_seed(files.seed_folder(folder, seed), seed, plan.problem.seed_files)


def _check_seed(folder: Path, seed: int, others: tuple[str, ...]) -> None:
    def outcome(path: Path) -> dict[str, Any]:
        return files.read_json(path, "seed", "episodes", "untrained")

    def ends_with(path: Path, column: str) -> Any:
        """A table that is cut short ends in the middle of a row, or before the last episode."""
        return files.read_csv(path)[column].iloc[-1] if path.read_bytes().endswith(b"\n") else None

    is_whole: dict[str, Callable[[Path], object]] = {
        "outcome.json": lambda path: outcome(path)["seed"] == seed,
        "policy.npz": read_policy,
        "training.csv": lambda path: ends_with(path, "episode") == outcome(folder / "outcome.json")["episodes"],
    }
    for name in others:
        is_whole[name] = files.read_json if name.endswith("json") else lambda path: ends_with(path, "step") is not None
    for name, check in is_whole.items():
        try:
            whole = bool(check(folder / name))
        except (InputError, OSError, LookupError):
            whole = False
        if not whole:
            raise InputError(
                f"{folder / name} is {'damaged' if (folder / name).exists() else 'missing'}. Restore it, or delete "
                f"{folder} and run this again, which trains that seed anew and keeps the others."
            )

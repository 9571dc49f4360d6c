"""The stored policies that a run starts from, or that an evaluation scores."""

import zipfile
from pathlib import Path

import numpy as np

from gridbid.errors import InputError, suggest
from gridbid.study.study import AnyStudy
from gridbid.workers.jobs import WarmStart

MOST_POLICY_BYTES = 2e9
LABELS = ("features", "agents", "inputs", "input_units", "outputs", "output_units")
TABLE = ("actions", "band_width")
NETWORK = ("centre", "width", "steps", "tanh", "low", "high", "weight_0", "bias_0", "weight_1", "bias_1")


def read_policy(path: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(path) as stored:
            if sum(member.file_size for member in stored.zip.infolist()) > MOST_POLICY_BYTES:
                raise ValueError
            own = TABLE if stored["kind"] == "table" else NETWORK
            policy = {key: stored[key] for key in (*LABELS, *own, *stored)}
        if not all(np.isfinite(array).all() for array in policy.values() if array.dtype.kind == "f"):
            raise ValueError
        return policy
    except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile):
        raise InputError(f"{path} is missing or damaged. Restore it, or train again.") from None


def policy_files(run: Path) -> list[Path]:
    """By seed."""
    found = sorted(
        (path for path in run.glob("seeds/*/policy.npz") if path.parent.name.isdecimal()),
        key=lambda path: int(path.parent.name),
    )
    if not found:
        raise InputError(f"{run} holds no trained policy. Name a folder that `gridbid train` made.")
    return found


def read_warm_starts(study: AnyStudy, agents: list[str] | None) -> tuple[WarmStart, ...]:
    """`agents` are the study's, if their names are known without building the game."""
    if study.start_from is None:
        return ()
    place, frozen = f"{study.source}: start_from", study.start_from.frozen
    try:
        policies = [read_policy(path) for path in policy_files(Path(study.start_from.run))]
    except InputError as error:
        raise InputError(f"{place}.run: {error}") from None
    if policies[0]["kind"] == "table" or not hasattr(study.learner, "hidden"):
        raise InputError(f"{place}: only neural learners can start from a run, and only from one of theirs.")
    trained = [name for name in policies[0]["agents"].tolist() if agents is None or name in agents]
    frozen = trained if frozen == "all" else frozen
    for name in frozen:
        if name not in trained:
            raise InputError(
                f"{place}.frozen: '{name}' is not an agent of both that run and this study. {suggest(name, trained)}"
            )
    if set(frozen) == set(agents or trained):
        raise InputError(f"{place}.frozen leaves nobody to learn. To score frozen policies, use `gridbid evaluate`.")
    if frozen and getattr(study.learner, "actors", None) in ("shared", "trunk"):
        raise InputError(
            f"{place}.frozen: agents that share a network cannot be frozen apart. Set learner.actors to separate."
        )
    return tuple(WarmStart(policy, tuple(frozen)) for policy in policies)

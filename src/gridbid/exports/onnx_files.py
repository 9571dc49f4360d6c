"""A run's policies as ONNX files, each checked with onnxruntime before any is written."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from gridbid.errors import GridbidError, InputError
from gridbid.exports.onnx_graph import onnx_model, step_counts
from gridbid.runs.folder import files
from gridbid.runs.folder.results import Run
from gridbid.workers.jobs import ExportSample

TOLERANCE = 1e-5  # of the range


def export_policies(run: Run, seed: int, samples: list[ExportSample], out: Path) -> dict[str, Any]:
    output, worst = "bid" if run.manifest["kind"] == "market" else "action", 0.0
    models: dict[str, tuple[Path, bytes]] = {}
    for sample in samples:
        agent = str(sample.policy["agents"][0])
        about = {"agent": agent, "study": run.summary["study"], "seed": str(seed)}
        content = onnx_model(sample.policy, output, about).SerializeToString()
        if not (error := _largest_error(content, sample)) <= TOLERANCE:
            raise GridbidError(
                f"{agent}'s ONNX graph differs from its policy by {error:.2g} of the range. Nothing was written."
            )
        stem, taken = files.safe_name(agent), {path.stem.casefold() for path, _ in models.values()}
        stem = next(
            name for name in (stem, *(f"{stem}-{n + 2}" for n in range(len(taken)))) if name.casefold() not in taken
        )
        models[agent], worst = (out / f"{stem}.onnx", content), max(worst, error)
    for path, content in models.values():
        if path.is_dir() or (path.exists() and path.read_bytes() != content):
            raise InputError(f"{path} already exists, with another policy. Choose another --out.")
    with files.worded_failures(out):
        out.mkdir(parents=True, exist_ok=True)
        for path, content in models.values():
            files.replace(path, content)
    return {"seed": seed, "files": {agent: str(path) for agent, (path, _) in models.items()}, "largest_error": worst}


def _largest_error(content: bytes, sample: ExportSample) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    (found,) = session.run(None, {"observation": sample.observations})
    wanted, (stepped, each) = sample.actions.copy(), step_counts(sample.policy)
    if stepped:
        wanted[:, :stepped] = np.sort(wanted[:, :stepped].reshape(-1, each)).reshape(-1, stepped)
    # The output is float32, so its own rounding is no error.
    return float(
        (np.maximum(np.abs(found - wanted) - np.spacing(np.abs(found)), 0) / np.maximum(sample.ranges, 1e-30)).max()
    )

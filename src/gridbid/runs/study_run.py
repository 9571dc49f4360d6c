"""Training a study's seeds into a run folder."""

import itertools
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any

import numpy as np

from gridbid.analysis.seeds import summarise
from gridbid.errors import InputError
from gridbid.games.market.model import MarketModel
from gridbid.runs import folder as files
from gridbid.runs.build import build_market
from gridbid.runs.jobs import SeedJob, Setting
from gridbid.runs.limits import check_trainable
from gridbid.runs.workers import Workers
from gridbid.study.study import Study

USUAL_SEEDS = 4
MOST_SEEDS = 10_000
Progress = Callable[[float, int, int], None]  # the share done, seeds finished, seeds in all


def default_folder(study: Study) -> Path:
    stem = Path("runs") / f"{Path(study.source).stem}-{time.strftime('%Y%m%d-%H%M%S')}"
    numbered = (stem.with_name(f"{stem.name}-{number}") for number in itertools.count(2))
    return next(path for path in itertools.chain([stem], numbered) if not path.exists())


def train_study(
    study: Study, folder: Path, seeds: int | None, resume: bool, most_workers: int | None, progress: Progress
) -> None:
    if seeds is not None and not 1 <= seeds <= MOST_SEEDS:
        raise InputError(f"--seeds should be from 1 to {MOST_SEEDS:,}, not {seeds}.")
    if most_workers is not None and most_workers < 1:
        raise InputError(f"--workers should be at least 1, not {most_workers}.")
    _refuse_occupied(folder, resume)
    earlier = 0 if files.is_vacant(folder) else files.read_manifest(folder)["seeds"]
    seeds = max(seeds or earlier or USUAL_SEEDS, earlier)
    model = build_market(study)
    check_trainable(study, model)
    workers = Workers(seeds, most_workers)
    with files.writing(folder):
        _refuse_occupied(folder, resume)
        files.start_run(folder, study, describe_market(study, model), seeds, workers.run("device"))
        missing = [seed for seed in range(seeds) if not files.seed_folder(folder, seed).exists()]
        jobs = [SeedJob(Setting.of(study, model), study.learner, seed) for seed in missing]
        with workers.stopping_on_error():
            _train_seeds(workers, jobs, folder, seeds, progress)
        _write_summary(folder, study, seeds)


def _refuse_occupied(folder: Path, resume: bool) -> None:
    if not resume and not files.is_vacant(folder):
        raise InputError(f"{folder} already exists. Choose another --out, or add --resume to go on with a run there.")


def _train_seeds(workers: Workers, jobs: list[SeedJob], folder: Path, seeds: int, progress: Progress) -> None:
    running: dict[Future, SeedJob] = {}
    shares: dict[int, float] = {}
    finished = seeds - len(jobs)

    def fill_workers() -> None:
        while jobs and len(running) < workers.count:
            job, saved = jobs[0], files.checkpoint_path(folder, jobs.pop(0).seed)
            running[
                workers.submit("train", job._replace(checkpoint=saved.read_bytes() if saved.exists() else None))
            ] = job
            shares.setdefault(job.seed, 0.0)

    fill_workers()
    while running:
        shares |= {seed: share for seed, share in workers.progress() if seed in shares}
        progress((finished + 0.95 * sum(shares.values())) / seeds, finished, seeds)
        for future in wait(running, timeout=0.1, return_when=FIRST_COMPLETED).done:
            job = running.pop(future)
            try:
                result = future.result()
            except InputError as error:
                raise InputError(f"{files.checkpoint_path(folder, job.seed)}: {error}") from None
            if isinstance(result, bytes):
                files.replace(files.checkpoint_path(folder, job.seed), result)
                jobs.insert(0, job)
            fill_workers()
            if not isinstance(result, bytes):
                files.write_seed(folder, result)
                finished += 1
                del shares[job.seed]
    progress(1.0, seeds, seeds)


def _write_summary(folder: Path, study: Study, seeds: int) -> None:
    import pandas as pd

    folders = [files.seed_folder(folder, seed) for seed in range(seeds)]
    logs = pd.concat({seed: pd.read_csv(path / "training.csv") for seed, path in enumerate(folders)}, names=["seed"])
    files.replace(folder / "training.csv", logs.droplevel(1).to_csv(float_format="%.9g"))
    outcomes = [files.read_json(path / "outcome.json") for path in folders]
    summary = {
        "study": files.read_manifest(folder)["name"],
        "algorithm": study.learner.algorithm,
        **summarise(outcomes),
    }
    files.replace(folder / "summary.json", files.to_json(summary))


def describe_market(study: Study, model: MarketModel) -> dict[str, Any]:
    """What a report needs to know of the market, with every default worked out."""
    market, rules, names = model
    fleet, slots = market.fleet, market.slots
    generators = [
        {
            "name": name,
            "firm": names.firms[fleet.firm[index]],
            "bus": names.buses[fleet.bus[index]],
            "capacity": float(fleet.capacity[index]),
            "bid_range": [float(end[fleet.firm[index], fleet.slot[index]]) for end in (slots.low, slots.high)]
            if fleet.strategic[index]
            else None,
        }
        for index, name in enumerate(names.generators)
    ]
    branches = [line for line in (*study.market.lines, *study.market.dc_lines) if line.in_service]
    lines = [
        {
            "name": name,
            "from": line.start,
            "to": line.end,
            "flow_range": line.bounds,
            "dc": not hasattr(line, "reactance"),
        }
        for name, line in zip(names.lines, branches, strict=True)
    ]
    return {
        "description": study.description,
        "form": rules.form,
        "pricing": rules.pricing,
        "ties": study.market.ties,
        "periods": rules.periods,
        "price_cap": float(market.price_cap),
        "priority_share": float(market.priority_share),
        "hide_load": rules.hide_load,
        "firms": names.firms[: len(slots.mask)],
        "generators": generators,
        "buses": names.buses,
        "lines": lines,
        "reference_bids": {name: np.array(bid).tolist() for name, bid in study.reference_bids.items()},
    }

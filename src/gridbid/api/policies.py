"""Policies in and out of gridbid."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridbid.api.files import PathLike, trained_run
from gridbid.errors import InputError
from gridbid.runs.folder.results import Outcome, Run
from gridbid.study.loading import Overrides, Source, load_market_study, load_study
from gridbid.workers import tasks
from gridbid.workers.processes import run_once

if TYPE_CHECKING:
    from gridbid.envs.arena import Rivals
    from gridbid.envs.environments import OneAgentGame, ParallelGame


def export(run: Run | PathLike, out: PathLike, *, seed: int = 0) -> dict[str, Any]:
    """Write an ONNX file for each agent of one seed. Returns the `files` by agent, and the `largest_error` found."""
    opened = trained_run(run)
    with _needing("onnx"):
        from gridbid.exports.onnx_files import export_policies
    return export_policies(opened, seed, run_once(tasks.export_samples, opened.policy(seed)), Path(out).expanduser())


def parallel_env(study: Source, *, set: Overrides = None) -> "ParallelGame":
    """The study as a PettingZoo ParallelEnv, with observations, actions and rewards in their own units."""
    with _needing("envs"):
        from gridbid.envs.environments import Arena, ParallelGame
    return ParallelGame(Arena(load_study(study, set), None))


def gym_env(
    study: Source, firm: str, *, rivals: "Rivals" = "truthful", rival_seed: int = 0, set: Overrides = None
) -> "OneAgentGame":
    """One firm as a Gymnasium Env. Its `rivals` are "truthful", fixed bids by generator, or a trained run."""
    with _needing("envs"):
        from gridbid.envs.environments import Arena, OneAgentGame
    return OneAgentGame(Arena(load_study(study, set), [firm], rivals, rival_seed))


def nash_gap(
    study: Source,
    policies: Mapping[str, Callable[[Any], Any]] | Callable[[Any], Any],
    *,
    rivals: "Rivals" = "truthful",
    rival_seed: int = 0,
    set: Overrides = None,
) -> Outcome:
    """The outcome and Nash gap of your own policies: by firm, or one for all.

    Each takes an observation as `gym_env` gives it, and returns the firm's bids. Firms without one follow `rivals`.
    """
    from gridbid.envs.arena import Arena
    from gridbid.envs.own_policy import score_own

    if not all(map(callable, policies.values() if isinstance(policies, Mapping) else [policies])):
        raise InputError("`policies` should be a function from an observation to bids, or one such for each firm.")
    arena = Arena(
        load_market_study(study, set), policies if isinstance(policies, Mapping) else None, rivals, rival_seed
    )
    result = score_own(arena, policies if isinstance(policies, Mapping) else dict.fromkeys(arena.players, policies))
    return Outcome(result.outcome, result.periods or {})


@contextlib.contextmanager
def _needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f'This needs {error.name}. In the gridbid folder, run: pip install ".[{extra}]"') from None

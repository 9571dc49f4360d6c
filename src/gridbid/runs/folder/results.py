"""What the verbs return: the JSON summary, with labelled tables beside it."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gridbid.errors import InputError
from gridbid.runs.folder.files import read_csv, read_json, read_manifest, seed_folder
from gridbid.runs.warm_starts import read_policy
from gridbid.workers.jobs import Table

if TYPE_CHECKING:
    import pandas as pd

BY_GENERATOR = {"bids": "bid", "dispatch": "dispatch", "win_rates": "win_rate"}
BY_FIRM = {"profits": "profit", "competitive_profits": "competitive_profit", "gains": "gain", "tolerances": "tolerance"}


def _frame(*arguments: Any, **options: Any) -> "pd.DataFrame":
    import pandas as pd  # slow to load, and the command line often needs no table

    return pd.DataFrame(*arguments, **options)


def _by_name(outcome: dict[str, Any], columns: dict[str, str], label: str) -> "pd.DataFrame":
    names = list(outcome["dispatch" if label == "generator" else "profits"])
    return _frame({name: outcome[key] for key, name in columns.items() if key in outcome}, index=names).rename_axis(
        label
    )


@dataclass(frozen=True)
class Outcome:
    """One outcome. `outcome["price"]` is short for `outcome.summary["price"]`."""

    summary: dict[str, Any]
    table: Table | Callable[[], Table] = field(repr=False)

    @cached_property
    def columns(self) -> Table:
        return self.table() if callable(self.table) else self.table

    def __getitem__(self, key: str) -> Any:
        return self.summary[key]

    @property
    def generators(self) -> "pd.DataFrame":
        return _by_name(self.summary, BY_GENERATOR, "generator")

    @property
    def firms(self) -> "pd.DataFrame":
        return _by_name(self.summary, BY_FIRM, "firm")

    @property
    def periods(self) -> "pd.DataFrame":
        return _frame(self.columns).set_index("step")


@dataclass(frozen=True)
class Fleet:
    summary: dict[str, Any]

    @property
    def generators(self) -> "pd.DataFrame":
        return _frame(self.summary["generators"]).set_index("name")


@dataclass(frozen=True)
class Run:
    """A finished run, read from its folder as it is asked for."""

    folder: Path

    def __post_init__(self) -> None:
        read_manifest(self.folder)
        if not (self.folder / "summary.json").exists():
            raise InputError(f"{self.folder} is not finished. {resume_hint(self.folder)}")

    @cached_property
    def summary(self) -> dict[str, Any]:
        return read_json(self.folder / "summary.json", "study", "algorithm", "seeds")

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return read_manifest(self.folder)

    @cached_property
    def game(self) -> dict[str, Any]:
        """The market or game that was played, with every default worked out."""
        return read_json(self.folder / "game.json", "description")

    @property
    def seeds(self) -> "pd.DataFrame":
        """A row for each seed, with its outcome's single values."""
        rows = [
            {key: value for key, value in seed.items() if not isinstance(value, dict | list)}
            for seed in self.summary["seeds"]
        ]
        return _frame(rows).set_index("seed")

    @property
    def generators(self) -> "pd.DataFrame":
        return self._by_seed(lambda outcome: _by_name(outcome, BY_GENERATOR, "generator"))

    @property
    def firms(self) -> "pd.DataFrame":
        return self._by_seed(lambda outcome: _by_name(outcome, BY_FIRM, "firm"))

    @cached_property
    def training(self) -> "pd.DataFrame":
        return read_csv(self.folder / "training.csv").set_index(["seed", "episode"])

    @cached_property
    def periods(self) -> "pd.DataFrame":
        return self._by_seed(lambda outcome: self.periods_of(outcome["seed"]))

    def periods_of(self, seed: int) -> "pd.DataFrame":
        return read_csv(seed_folder(self.folder, seed) / "periods.csv").set_index("step")

    def peak(self, seed: int) -> dict[str, Any]:
        return read_json(seed_folder(self.folder, seed) / "peak.json", "sellers", "buyers", "profit_curves")

    def trained_periods(self, seed: int) -> "pd.DataFrame":
        """In an evaluation, load, price and bids in the scenario that the policy was trained in."""
        return _frame(read_json(seed_folder(self.folder, seed) / "trained.json"), dtype=float)

    def policy(self, seed: int) -> dict[str, np.ndarray]:
        """A seed's trained policy, as named arrays."""
        if seed not in range(count := len(self.summary["seeds"])):
            raise InputError(f"{self.folder} has no seed {seed}. Choose one from 0 to {count - 1}.")
        return read_policy(seed_folder(self.folder, seed) / "policy.npz")

    def episodes(self, seed: int) -> dict[str, Any]:
        """In a game that is not a market, a few episodes: each part of the state as [episode, step, ...]."""
        return read_json(seed_folder(self.folder, seed) / "episodes.json")

    def _by_seed(self, table: Any) -> "pd.DataFrame":
        import pandas as pd

        return pd.concat({outcome["seed"]: table(outcome) for outcome in self.summary["seeds"]}, names=["seed"])


@dataclass(frozen=True)
class Comparison:
    """A finished comparison. Each variant is a run of its own, in the folder that its entry names."""

    folder: Path

    def __post_init__(self) -> None:
        if not (self.folder / "summary.json").exists():
            raise InputError(
                f"{self.folder} is not finished. Run the same `gridbid compare` again, with this as --out."
            )

    @cached_property
    def summary(self) -> dict[str, Any]:
        return read_json(self.folder / "summary.json", "variants", "measures")

    @property
    def rows(self) -> list[dict[str, Any]]:
        return [self._row(variant, variant) for variant in self.summary["variants"] if "error" not in variant]

    @property
    def difference_rows(self) -> list[dict[str, Any]]:
        return [
            self._row(variant, variant["difference"]) for variant in self.summary["variants"] if "difference" in variant
        ]

    @property
    def means(self) -> "pd.DataFrame":
        """A row for each variant; each measure has its mean, and its 95% interval from `_ci_low` to `_ci_high`."""
        return _frame(self.rows).set_index("variant")

    @property
    def differences(self) -> "pd.DataFrame":
        """Likewise for each variant less the first, seed by seed."""
        return _frame(self.difference_rows).set_index("variant")

    @property
    def runs(self) -> dict[str, Run]:
        return {v["name"]: Run(self.folder / v["folder"]) for v in self.summary["variants"] if "error" not in v}

    def _row(self, variant: dict[str, Any], intervals: dict[str, Any]) -> dict[str, Any]:
        row = {"variant": variant["name"], "seeds": len(variant["seeds"])}
        row |= {"equilibrium_seeds": variant["equilibrium_seeds"]} if "equilibrium_seeds" in variant else {}
        ends = {"mean": "", "low": "_ci_low", "high": "_ci_high"}
        return row | {
            key + suffix: intervals[key][end] for key in self.summary["measures"] for end, suffix in ends.items()
        }


def resume_hint(folder: Path) -> str:
    return (
        f"Go on with: gridbid train {shlex.quote(str(folder / 'study.yaml'))} --out {shlex.quote(str(folder))} --resume"
    )

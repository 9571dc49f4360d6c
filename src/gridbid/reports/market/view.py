"""A market run as its report sees it: seeds grouped by what they came to, and the names worth a colour."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gridbid.reports.figures.style import COLOURS
from gridbid.rules.forms import BID_FORMS
from gridbid.runs.folder.results import Run

Outcome = dict[str, Any]
MOST_SHOWN = 4  # groups in one figure
VARIES = 1e-3  # the share of its size by which a column must move
ROUNDING = 1e-6  # MW
UNSETTLED = {"cycling": "Cycling", "not_converged": "Not converged"}


class Group(NamedTuple):
    """The seeds of one equilibrium, or those that cycle, or those that did not converge."""

    label: str
    outcomes: list[Outcome]

    @property
    def settled(self) -> bool:
        return self.outcomes[0]["verdict"] == "equilibrium"

    @property
    def typical(self) -> Outcome:
        """The seed with the middle gap, not the luckiest."""
        return sorted(self.outcomes, key=lambda outcome: outcome["nash_gap"])[len(self.outcomes) // 2]

    @property
    def typical_label(self) -> str:
        return f"{self.label}, seed {self.typical['seed']}"

    @property
    def alike(self) -> list[Outcome]:
        """The seeds that may be averaged: without an equilibrium they need have nothing in common."""
        return self.outcomes if self.settled else [self.typical]

    def means(self, key: str) -> dict[str, float]:
        """Of a value that outcomes hold by name."""
        values = [outcome[key] for outcome in self.alike]
        return {name: sum(value[name] or 0.0 for value in values) / len(values) for name in values[0]}

    @property
    def extra_profits(self) -> dict[str, float]:
        competitive = self.means("competitive_profits")
        return {firm: profit - competitive[firm] for firm, profit in self.means("profits").items()}


@dataclass(frozen=True)
class MarketView:
    run: Run
    _periods: dict[int, pd.DataFrame] = field(default_factory=dict)

    @property
    def market(self) -> dict[str, Any]:
        return self.run.game

    @property
    def outcomes(self) -> list[Outcome]:
        return self.run.summary["seeds"]

    @cached_property
    def equilibria(self) -> list[Group]:
        found, by_seed = self.run.summary["equilibria"], {outcome["seed"]: outcome for outcome in self.outcomes}
        return [
            Group(f"Equilibrium {place}" if len(found) > 1 else "Equilibrium", [by_seed[seed] for seed in one["seeds"]])
            for place, one in enumerate(found, 1)
        ]

    @cached_property
    def groups(self) -> list[Group]:
        unsettled = (
            Group(label, [outcome for outcome in self.outcomes if outcome["verdict"] == verdict])
            for verdict, label in UNSETTLED.items()
        )
        return [*self.equilibria, *(group for group in unsettled if group.outcomes)]

    @property
    def shown(self) -> list[Group]:
        """The groups to draw in detail: the commonest equilibria, if there are any."""
        return (self.equilibria or self.groups)[:MOST_SHOWN]

    @property
    def shown_note(self) -> str:
        """What a caption must admit about the seeds in `shown`."""
        note = f" The {MOST_SHOWN} commonest equilibria are shown." * (len(self.equilibria) > MOST_SHOWN)
        note += " This is not an equilibrium." * (not self.equilibria)
        cycles = any(group.typical["verdict"] == "cycling" for group in self.shown)
        return note + " A cycling seed's bids and prices are those of one moment in its cycle." * cycles

    @property
    def solved_equilibria(self) -> list[Outcome]:
        """The solver's mixed equilibria are approximate; a pure point that fails the gap is no equilibrium at all."""
        found = (self.run.summary.get("benchmarks") or {}).get("equilibria", [])
        return [one for one in found if one["price"] is not None and (one["mixed"] or one.get("equilibrium", True))]

    @property
    def price_by_hedge(self) -> list[dict[str, float]]:
        return (self.run.summary.get("benchmarks") or {}).get("by_hedge", [])

    def periods(self, group: Group) -> pd.DataFrame:
        seed = group.typical["seed"]
        if seed not in self._periods:
            self._periods[seed] = self.run.periods_of(seed)
        return self._periods[seed]

    @cached_property
    def owners(self) -> dict[str, str]:
        return {generator["name"]: generator["firm"] for generator in self.market["generators"]}

    @property
    def bidders(self) -> list[str]:
        return list(self.outcomes[0]["bids"])

    @property
    def bid_label(self) -> str:
        return BID_FORMS[self.market["form"]].label

    @cached_property
    def ordinary_price(self) -> float:
        return float(np.nan_to_num(self.periods(self.groups[0])["competitive_price"].abs().median()))

    @cached_property
    def ordinary_bid(self) -> float:
        truthful = self.periods(self.groups[0])[[f"true_bid.{name}" for name in self.bidders]]
        return float(truthful.abs().to_numpy().mean())

    @cached_property
    def firm_colours(self) -> dict[str, str]:
        return _coloured(self.market["firms"], self.groups[0].means("profits"))

    @cached_property
    def bidder_colours(self) -> dict[str, str]:
        if [self.owners[name] for name in self.bidders] == self.market["firms"]:
            return dict(zip((n for n in self.bidders if self.owners[n] in self.firm_colours), COLOURS, strict=False))
        return _coloured(self.bidders, self.groups[0].means("dispatch"))

    @cached_property
    def load_column(self) -> str | None:
        """What stands for the level of demand, if that varies. Elastic buyers have no fixed load."""
        periods = self.periods(self.groups[0])
        return next((column for column in ("load", "served") if varies(periods[column])), None)


def _coloured(names: list[str], sizes: dict[str, float]) -> dict[str, str]:
    """Colours for the largest, in the study's order."""
    largest = set(sorted(names, key=lambda name: -sizes[name])[: len(COLOURS)])
    return dict(zip((name for name in names if name in largest), COLOURS, strict=False))


def mean_of(outcomes: list[Outcome], key: str) -> float | None:
    known = [outcome[key] for outcome in outcomes if outcome.get(key) is not None]
    return sum(known) / len(known) if known else None


def is_short(peak: dict[str, Any]) -> bool:
    return bool(peak["load"] - peak["served"] > ROUNDING)


def varies(column: pd.Series) -> bool:
    values = column.dropna().to_numpy()
    return len(values) > 1 and bool(np.ptp(values) > VARIES * np.abs(values).max())

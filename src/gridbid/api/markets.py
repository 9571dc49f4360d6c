"""The verbs that work a market out without training."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gridbid.errors import InputError
from gridbid.games.market.model import MarketModel
from gridbid.runs.build import build_market
from gridbid.runs.jobs import Setting
from gridbid.runs.results import Outcome
from gridbid.runs.solving import SOLVE_SECONDS, solvable
from gridbid.runs.workers import Workers
from gridbid.study.loading import Overrides, Source, load_market_study


def clear(
    study: Source,
    bids: Sequence[float] | Mapping[str, float] | None = None,
    *,
    gap: bool = False,
    set: Overrides = None,
) -> Outcome:
    """Clear every period once, without noise, at one bid for each strategic generator, or at true cost."""
    loaded = load_market_study(study, set)
    model = build_market(loaded, calm=True)
    result = _run("clear", Setting.of(loaded, model), None if bids is None else _in_slots(bids, model), gap)
    return Outcome(result.outcome | {"draws": "middle" if model.is_calmed else None}, result.periods)


def _in_slots(bids: Any, model: MarketModel) -> np.ndarray:
    fleet, slots = model.market.fleet, model.market.slots
    bidders = {
        model.names.generators[index]: (fleet.firm[index], fleet.slot[index])
        for index in np.flatnonzero(fleet.strategic)
    }
    by_name = hasattr(bids, "keys") and all(name in bids for name in bidders)
    labelled = hasattr(bids, "keys") and any(isinstance(label, str) for label in bids.keys())  # noqa: SIM118
    if isinstance(bids, str):
        raise InputError(f"bids should be a list of numbers, not the text {bids!r}.")
    if len(bids) != len(bidders) or (labelled and not by_name):
        raise InputError(
            f"--bids has {len(bids)} bids, but needs one for each of {len(bidders)} strategic generators, in order: "
            f"{', '.join(list(bidders)[:20])}{', ...' * (len(bidders) > 20)}"
        )
    placed = slots.low.copy()
    for (name, slot), bid in zip(bidders.items(), [bids[name] for name in bidders] if by_name else bids, strict=True):
        if not slots.low[slot] <= bid <= slots.high[slot]:
            raise InputError(
                f"--bids: {bid:g} for {name} is outside its range of {model.rules.form} bids, {slots.low[slot]:g} to "
                f"{slots.high[slot]:g}. Change the bid, or market.bidding.range."
            )
        placed[slot] = bid
    return placed


def solve(study: Source, *, set: Overrides = None) -> Outcome:
    """An equilibrium of each period. Its summary also has `equilibria`, `competitive` and `cartel`."""
    loaded = load_market_study(study, set)
    model = build_market(loaded)
    setting = solvable(loaded, model)
    try:
        result = _run("solve", setting, SOLVE_SECONDS)
    except InputError as error:
        raise InputError(f"{loaded.source}: {error}") from None
    return Outcome(result.outcome | {"draws": "sample" if model.has_draws else None}, result.periods)


def _run(task: str, *arguments: Any) -> Any:
    workers = Workers(1)
    with workers.stopping_on_error():
        return workers.run(task, *arguments)

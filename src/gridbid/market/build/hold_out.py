"""Which periods of a series are kept from training."""

import re

import numpy as np

from gridbid.errors import InputError
from gridbid.market.model import MarketModel
from gridbid.study.study import Study


def held_out_periods(study: Study, model: MarketModel) -> np.ndarray | None:
    """Exactly the calendar days named, or a share of the episodes, spread to favour no season and no weekday."""
    wanted, length, periods = study.market.hold_out, len(model.market.scenario.hours), model.rules.periods
    if not wanted:
        return None
    place, episodes = f"{study.source}: market.hold_out", -(-length // periods)
    if episodes < 2:
        raise InputError(f"{place} needs a series of several episodes, but the study has one. Remove it.")
    if "period" in (getattr(study.learner, "observation", None) or ()):
        raise InputError(
            f"{place}: a held-out day has no `period` that training saw. Take it from learner.observation."
        )
    if isinstance(wanted, list):
        days = np.array(model.names.times, "U10")  # on the series' own clock
        held = np.any([_on_date(date, days, place) for date in wanted], axis=0)
    else:
        scattered = np.argsort((np.arange(1, episodes + 1) * (5**0.5 - 1) / 2) % 1)
        held = np.isin(np.arange(length) // periods, scattered[: max(1, round(wanted * episodes))])
    if (~held).sum() < periods:
        raise InputError(f"{place} leaves no whole episode to train on. Hold out fewer.")
    return held


def _on_date(date: str, days: np.ndarray, place: str) -> np.ndarray:
    if not re.fullmatch(r"\d{4}(-\d\d){0,2}", date):
        raise InputError(f"{place}: '{date}' is not a day, a month or a year. Write 2024-03-05, or 2024-03.")
    if not (found := np.char.startswith(days, date)).any():
        span = f"They run from {days[0]} to {days[-1]}." if len(days) else "The series has no dates."
        raise InputError(f"{place}: no period lies in '{date}'. {span} Write 2024-03-05, or 2024-03.")
    return found

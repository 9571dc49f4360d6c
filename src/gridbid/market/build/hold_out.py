"""Which periods of a series are kept from training."""

import numpy as np

from gridbid.errors import InputError
from gridbid.market.model import MarketModel
from gridbid.study.study import Study


def held_out_periods(study: Study, model: MarketModel) -> np.ndarray | None:
    """Whole episodes. A share of them is spread so that it favours no season and no weekday."""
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
    held = np.zeros(episodes, bool)
    if isinstance(wanted, list):
        # After a clock change, or in a series that days late, an episode begins the evening before its day.
        middles = np.minimum(np.arange(0, length, periods) + (periods - 1) // 2, length - 1)
        days = np.array(model.names.times, str)[middles] if model.names.times else np.zeros(0, str)
        for date in wanted:
            if not (found := np.char.startswith(days, date)).any():
                span = f"They run from {days[0][:10]} to {days[-1][:10]}." if len(days) else "The series has no dates."
                raise InputError(f"{place}: no episode lies in '{date}'. {span} Write 2024-03-05, or 2024-03.")
            held |= found
    else:
        scattered = np.argsort((np.arange(1, episodes + 1) * (5**0.5 - 1) / 2) % 1)
        held[scattered[: max(1, round(wanted * episodes))]] = True
    if (~held[: length // periods]).sum() == 0:
        raise InputError(f"{place} leaves no whole episode to train on. Hold out fewer.")
    return np.repeat(held, periods)[:length]

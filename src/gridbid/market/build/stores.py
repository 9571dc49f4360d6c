"""From a study's stores to their arrays."""

from collections.abc import Sequence

import numpy as np

from gridbid.market.model import Stores
from gridbid.study.units import Storage


def make_stores(stores: Sequence[Storage], hours: float, periods: int) -> Stores | None:
    """`hours` is the length of a period."""
    if not stores:
        return None
    keys = "power", "energy", "initial", "charge_efficiency", "discharge_efficiency"
    power, energy, initial, stored, delivered = (
        np.array([getattr(store, key) for store in stores], float) for key in keys
    )
    charge_power, gain, drain = (
        np.array([s.charge_power or s.power for s in stores], float),
        hours * stored,
        hours / delivered,
    )
    return Stores(power, charge_power, energy, initial, 0 * energy, energy, gain, drain).within(periods, initial)

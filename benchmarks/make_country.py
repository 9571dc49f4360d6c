"""Write the tables of the built-in study `country`. Every figure in them is made up, from a fixed seed."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

FOLDER = Path(__file__).parents[1] / "src/gridbid/study/builtin/country"
# Fuel, units, MW, efficiency, tonnes of CO2 per MWh of fuel, and other cost per MWh.
TECHNOLOGIES = {
    "Nuclear": ("uranium", 6, (900, 1400), (0.33, 0.35), 0.0, 8),
    "Lignite": ("lignite", 18, (250, 850), (0.33, 0.43), 0.4, 4),
    "Coal": ("coal", 34, (150, 750), (0.35, 0.46), 0.34, 4),
    "CCGT": ("gas", 52, (150, 600), (0.47, 0.6), 0.2, 3),
    "OCGT": ("gas", 58, (30, 180), (0.3, 0.4), 0.2, 5),
    "Oil": ("oil", 29, (20, 120), (0.28, 0.37), 0.27, 5),
}
LARGE_OWNERS = {"North": 0.27, "East": 0.19, "South": 0.14, "West": 0.09, "Central": 0.06}
SMALL_OWNERS = 20
RENEWABLES = {"Wind": 24_000, "Solar": 18_000, "Hydro": 3_000}


def fleet(rng):
    owners = [*LARGE_OWNERS, *(f"Town {number + 1}" for number in range(SMALL_OWNERS))]
    shares = [*LARGE_OWNERS.values(), *[(1 - sum(LARGE_OWNERS.values())) / SMALL_OWNERS] * SMALL_OWNERS]
    rows = [(name, "Renewables", "renewable", mw, 1, 0, 0) for name, mw in RENEWABLES.items()]
    for kind, (fuel, units, sizes, efficiencies, co2, other) in TECHNOLOGIES.items():
        for number in range(1, units + 1):
            size, efficiency = round(rng.uniform(*sizes), -1), round(rng.uniform(*efficiencies), 3)
            rows.append((f"{kind} {number}", rng.choice(owners, p=shares), fuel, size, efficiency, co2, other))
    return pd.DataFrame(rows, columns=["name", "owner", "fuel", "capacity", "efficiency", "emission_factor", "vom"])


def hourly(rng):
    times = pd.date_range("2030-01-01", periods=8760, freq="h")
    winter, hour = np.cos(2 * np.pi * (times.day_of_year - 15) / 365), times.hour
    weather = lfilter([0.22], [1, -0.975], rng.normal(size=(3, len(times))))
    day = 0.11 * np.cos(2 * np.pi * (hour - 15) / 24) + 0.04 * np.cos(4 * np.pi * (hour - 8) / 24)
    daylight = np.maximum(np.cos(2 * np.pi * (hour - 12) / 24) - 0.3 * winter, 0)
    columns = {
        "load": np.round(44_000 * (1 + 0.1 * winter + day - 0.09 * (times.day_of_week > 4) + 0.02 * weather[0]), -1),
        "wind": np.round(0.9 / (1 + np.exp(1.1 - 0.4 * winter - 1.1 * weather[1])), 2),
        "solar": np.round(0.6 * daylight / (1 + np.exp(-1 - weather[2])), 2),
    }
    return pd.DataFrame({name: np.asarray(values) for name, values in columns.items()}, times.rename("time"))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    rng = np.random.default_rng(0)
    fleet(rng).to_csv(FOLDER / "fleet.csv", index=False, float_format="%g")
    hourly(rng).to_csv(FOLDER / "hourly.csv", float_format="%g", date_format="%Y-%m-%d %H:%M")

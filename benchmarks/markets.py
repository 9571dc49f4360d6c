"""Random markets that nothing was tuned to."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def random_market(seed):
    """2 to 12 firms, flat or sloped offers, one node or a congested ring, prices 1 to 1,000, 10 MW to 50 GW."""
    rng = np.random.default_rng(seed)
    firms = int(rng.integers(2, 13))
    price, size = np.exp(rng.uniform(np.log([1, 10]), np.log([1000, 50_000])))
    form = str(rng.choice(["markup", "price", "intercept", "curve_markup", "slope"], p=[0.25, 0.25, 0.2, 0.15, 0.15]))
    flat, buses = form in ("markup", "price"), int(rng.integers(3, 6)) if rng.random() < 0.35 else 1
    owners = [*range(firms), *([0] if rng.random() < 0.2 else [])]
    capacities = rng.dirichlet(np.full(len(owners), 4)) * size
    curvature = rng.uniform(0, 0.1, len(owners)) * (rng.random() < 0.5) if flat else rng.uniform(0.1, 0.5, len(owners))
    generators = [
        {
            "name": f"G{index + 1}",
            "owner": f"F{owner + 1}",
            "bus": int(rng.integers(buses)) + 1,
            "capacity": capacity,
            "cost_linear": price * rng.uniform(0.5, 1.2),
            "cost_quadratic": price * bend / capacity,
        }
        for index, (owner, capacity, bend) in enumerate(zip(owners, capacities, curvature, strict=True))
    ]
    ranges = {"markup": [0.5, 2], "curve_markup": [0.5, 3], "slope": [0.5, 6]}
    elastic, cycle, level = rng.random() < (0.3 if flat else 0.7), rng.random() < 0.4, size * rng.uniform(0.35, 0.75)
    demand = []
    for bus, share in enumerate(rng.dirichlet(np.full(buses, 3)), start=1):
        mean = price * 3 if elastic else level * share
        amount = {"mean": mean, "daily_swing": 0.2 * mean} if cycle else mean
        kind = {"intercept": amount, "slope": 2 * price / (level * share)} if elastic else {"load": amount}
        demand.append({"bus": bus, **kind})
    market = {
        "price_cap": 10 * price,
        "bidding": {"form": form, "range": ranges.get(form, [0, 3 * price])},
        "generators": generators,
        "demand": demand,
    }
    if buses > 1:
        market["lines"] = [
            {"from": bus + 1, "to": (bus + 1) % buses + 1, "reactance": rng.uniform(0.05, 0.3), "limit": level}
            for bus in range(buses)
        ]
        market["lines"][int(rng.integers(buses))]["limit"] = level * rng.uniform(0.03, 0.12)
    kinds = [
        form,
        f"{firms} firms",
        f"{buses} buses",
        "elastic" if elastic else "fixed",
        "cycle" if cycle else "constant",
    ]
    return {"description": ", ".join(kinds + ["a firm of two"] * (len(owners) > firms)), "market": market}


def large_fleet(units, days=365, seed=0):
    """Thermal units of 50 to 800 MW, each its own firm, with wind and an hourly load that follow the seasons."""
    rng, hours = np.random.default_rng(seed), np.arange(24 * days)
    capacities, costs = np.exp(rng.uniform(np.log(50), np.log(800), units)), 10 + 90 * rng.beta(2, 3, units)
    weather = lfilter([0.25], [1, -0.97], rng.normal(size=(2, len(hours))))
    shape = (
        0.6 + 0.1 * np.cos(2 * np.pi * hours / 8760) + 0.12 * np.cos(2 * np.pi * (hours - 17) / 24) + 0.03 * weather[0]
    )
    times = pd.date_range("2026-01-01", periods=len(hours), freq="h")
    wind = {"name": "Wind", "capacity": 0.25 * capacities.sum(), "cost_linear": 0, "strategic": False}
    generators = [{"name": f"G{n + 1}", "capacity": capacities[n], "cost_linear": costs[n]} for n in range(units)]
    generators.append(wind | {"availability": pd.Series(1 / (1 + np.exp(1 - weather[1])), times)})
    return {"market": {"generators": generators, "demand": [{"load": pd.Series(capacities.sum() * shape, times)}]}}

"""Variants side by side: means, intervals, differences from the first, and what weakens them."""

from collections.abc import Sequence
from typing import Any

from gridbid.equilibrium.seeds.statistics import excludes_zero, interval, paired_difference
from gridbid.equilibrium.seeds.summary import Outcome, distinct, limits_met

FEWEST_SEEDS = 5
ENDS = ("price_low", "price_high")
SAME_PRICE = 0.002  # of the price
MEASURES = {
    "price": "Price",
    "competitive_price": "Competitive price",
    "buyers_bill": "Buyers' bill",
    "profit": "Profit",
    "cost": "Production cost",
    "consumer_surplus": "Consumer surplus",
    "congestion_rent": "Congestion rent",
    "welfare": "Welfare",
    "nash_gap": "Nash gap",
    "success_rate": "Success rate",
    "steps_at_goal": "Steps at goal",
    "mean_return": "Return",
}


def compare(variants: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Each variant has `name` and `settings`, and either `seeds` (outcomes) or `error`."""
    trained = [variant for variant in variants if "error" not in variant]
    measures = [key for key in MEASURES if trained and all(key in variant["seeds"][0] for variant in trained)]
    compared = []
    for variant in variants:
        entry = dict(variant)
        if "error" not in variant:
            values, base = ({key: _values(v, key, trained[0]) for key in measures} for v in (variant, trained[0]))
            entry |= {key: interval(values[key]) for key in measures}
            if variant is not trained[0]:
                entry["difference"] = {key: paired_difference(values[key], base[key]) for key in measures}
                entry |= _between_ends(variant, trained[0], entry["difference"].get("price", {}).get("mean"))
            if "equilibrium" in variant["seeds"][0]:
                entry["equilibrium_seeds"] = sum(seed["equilibrium"] for seed in variant["seeds"])
        compared.append(entry)
    baseline = trained[0]["name"] if trained else None
    return {"measures": measures, "baseline": baseline, "cautions": _cautions(compared, measures), "variants": compared}


def _between_ends(variant: dict[str, Any], baseline: dict[str, Any], learned: float | None) -> dict[str, Any]:
    """Lowest equilibrium beside lowest and highest beside highest; and whether the seeds' choice among equilibria,
    with no effect of the variant at all, could have made the learned difference.
    """
    low, high, base_low, base_high = ends = [one.get(end) for one in (variant, baseline) for end in ENDS]
    if low is None or high is None or base_low is None or base_high is None or learned is None:
        return {}
    slack, width = SAME_PRICE * max(abs(end or 0) for end in ends), max(high - low, base_high - base_low)
    return {
        "difference_of_ends": dict(zip(ENDS, (low - base_low, high - base_high), strict=True)),
        "within_equilibrium_range": width > slack and slack < abs(learned) <= width + slack,
    }


def _values(variant: dict[str, Any], key: str, baseline: dict[str, Any]) -> list[Any]:
    """A run values inelastic load at its own cap. Here all take the baseline's, or a higher cap would add welfare."""
    if key in ("consumer_surplus", "welfare"):
        dearer = variant["price_cap"] - baseline["price_cap"]
        return [seed[key] - dearer * seed["load_served"] for seed in variant["seeds"]]
    return [seed[key] for seed in variant["seeds"]]


def _cautions(variants: Sequence[dict[str, Any]], measures: Sequence[str]) -> list[str]:
    count = max((len(variant["seeds"]) for variant in variants if "error" not in variant), default=FEWEST_SEEDS)
    found = []
    if count < FEWEST_SEEDS:
        what = "One seed gives no interval" if count == 1 else f"{count} seeds are too few to trust an interval"
        found.append(f"{what}. Run again with the same --out and --seeds {2 * FEWEST_SEEDS}; finished seeds are kept.")
    for variant in variants:
        name = variant["name"]
        if "error" in variant:
            found.append(f"{name} failed: {variant['error']}")
            continue
        if variant.get("within_equilibrium_range"):
            found.append(
                f"{name}: its learned price difference lies within the range of equilibria, so it may show only "
                "which equilibrium the seeds reached. Read the lowest and highest prices."
            )
        found += [f"{name}: {text}" for text in _unsettled(variant["seeds"]) + limits_met(variant["seeds"])]
        change = variant.get("difference", {}).get(measures[0])
        if change and change["low"] is not None and change["high"] > change["low"] and not excludes_zero(change):
            found.append(f"{name}: these seeds cannot tell its {MEASURES[measures[0]].lower()} from the baseline's.")
    return found


def _unsettled(seeds: Sequence[Outcome]) -> list[str]:
    verdicts, found = [seed.get("verdict") for seed in seeds], []
    if any(seed.get("range_binds") for seed in seeds):
        found.append(
            "the bid range decides its result: a firm would gain by an offer that the range or form rules out."
        )
    for verdict, what in ("cycling", "cycle, and count by their average"), ("not_converged", "did not converge"):
        if verdict in verdicts:
            found.append(f"no equilibrium in {verdicts.count(verdict)} of {len(seeds)} seeds, which {what}.")
    if len(groups := distinct([seed for seed in seeds if seed.get("equilibrium") and "price" in seed])) > 1:
        found.append(f"its seeds reach {len(groups)} equilibria that differ in price or in who earns what.")
    return found

"""What a seed's training came to, why, and what to try."""

from typing import Any

import numpy as np

from gridbid.equilibrium.outcome import Outcome
from gridbid.learning.record import STILL_FALLING, Record
from gridbid.study.learner import ActorCriticSettings, LearnerSettings, RothErevSettings, WhatIfSettings

RANGE_EDGE = 0.01  # of the range
SWING = 0.04  # of the mean price
FEWEST_SWINGS = 4
NEVER = 0.001  # a win rate


def late(record: Record, column: str) -> np.ndarray:
    """A column of the log over late training."""
    return np.array([row[column] for row in record.rows if column in row and row["episode"] > record.late_from])


def is_cycling(record: Record) -> bool:
    """Whether, late in training, the price still swings up and down and the gap does not fall."""
    prices, gaps = late(record, "price"), late(record, "nash_gap")
    if record.distances and not record.is_far_off:
        return False
    if len(gaps) < 2 or not np.isfinite(prices).all():
        return False
    first, second = np.array_split(gaps, 2)
    return swings(prices, SWING * abs(prices.mean())) >= FEWEST_SWINGS and second.mean() > first.mean() / 3


def swings(values: np.ndarray, size: float) -> int:
    """Moves of more than `size`, each against the one before."""
    count, rising, low, high = 0, None, values[0], values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
        if rising is not True and value - low > size:
            count, rising, high = count + 1, True, value
        elif rising is not False and high - value > size:
            count, rising, low = count + 1, False, value
    return count


def diagnose(
    outcome: Outcome,
    record: Record,
    bid_ranges: dict[str, tuple[float, float]],
    owners: dict[str, str],
    learner: LearnerSettings,
) -> list[dict[str, str]]:
    """The known failures, by name. High bids and idle units are failures only if someone could do better."""
    found = []
    if record.non_finite:
        found.append(
            (
                "non_finite",
                f"Weights became NaN or infinite by episode {record.episode}; the last finite policy is reported.",
                "Lower learner.actor_rate and any critic_rate.",
            )
        )
    used = outcome["tolerance_used"]
    at_cap = bid_ranges and all(
        outcome["bids"][name] >= high - 2 * RANGE_EDGE * (high - low) for name, (low, high) in bid_ranges.items()
    )
    has_critic = isinstance(learner, ActorCriticSettings)
    explore = (
        "Explore for longer: learner.noise=0.3 and learner.noise_decay=0.75." if has_critic else "Train for longer."
    )
    if at_cap and not outcome["equilibrium"]:
        found.append(
            ("everyone_at_cap", "Every bid is at the top of its range, though undercutting would pay.", explore)
        )
    runs = {owners[name] for name in owners if outcome["win_rates"][name] > NEVER or name in outcome.get("storage", ())}
    if idle := [firm for firm in used if firm not in runs and used[firm] > 1]:
        found.append(
            (
                "never_wins",
                f"{_listed(idle)} never ran, though a lower bid would pay.",
                f"{explore} Or set market.priority_share, which changes the game.",
            )
        )
    if isinstance(learner, ActorCriticSettings) and not outcome["equilibrium"]:
        if not record.updates:
            found.append(("critic_not_learning", "No critic was ever updated.", "Raise learner.episodes."))
        elif stuck := [firm for firm in used if used[firm] > 1 and _loss_stays_high(record, firm)]:
            found.append(
                (
                    "critic_not_learning",
                    f"The critic loss of {_listed(stuck)} ended no lower than it began.",
                    "Lower learner.discount, or change learner.critic_rate and learner.reward_scale.",
                )
            )
    return [{"name": name, "finding": finding, "advice": advice} for name, finding, advice in found]


def _loss_stays_high(record: Record, firm: str) -> bool:
    losses = [row[f"critic_loss.{firm}"] for row in record.rows if f"critic_loss.{firm}" in row]
    fifth = len(losses) // 5
    return fifth > 0 and not np.median(losses[-fifth:]) < np.median(losses[:fifth])


def _listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _why_settled(outcome: Outcome) -> str:
    found = outcome["nash_gap_kind"] == "lower_bound"
    cause = "No better reply was found that gains" if found else "No firm has a reply that gains"
    cause += " more than the tolerance" + ", within the bid range" * outcome["range_binds"] + "."
    return cause + f" The range leaves {_listed(outcome['pinned'])} no choice of offer." * bool(outcome["pinned"])


def verdict(outcome: Outcome, record: Record, cycling: bool, learner: LearnerSettings) -> dict[str, Any]:
    if outcome["equilibrium"] and not cycling:
        return {"verdict": "equilibrium", "cause": _why_settled(outcome), "advice": None}
    if cycling:
        prices = late(record, "price")
        return {
            "equilibrium": False,
            "verdict": "cycling",
            "cause": f"Late in training the price kept swinging between {prices.min():.4g} and {prices.max():.4g}. "
            "The outcome is the average over that time.",
            "advice": "`gridbid solve` looks for a pure equilibrium, and for a mixed one if it finds none.",
        }
    firm = outcome["worst_firm"]
    cause = (
        f"{firm} could gain {outcome['gains'][firm]:.4g} an hour, "
        f"{outcome['tolerance_used'][firm]:,.3g} times its tolerance."
    )
    gaps = np.array(record.distances) if len(record.distances) > 1 else late(record, "nash_gap")
    short = {name for name, used in outcome["tolerance_used"].items() if used > 1}
    if short <= set(outcome.get("frozen", ())):
        cause += " Its policy is frozen" + "; every firm that learns is within tolerance" * bool(record.episode) + "."
        advice = "To let it adapt, train this scenario with --from the run, and do not freeze it."
    elif outcome.get("trained_on", {}).get("equilibrium"):
        cause, advice = f"{cause} The gain is on the held-out episodes.", "Train on more days, or on more varied ones."
    elif outcome["diagnoses"]:
        cause, advice = f"{cause} {outcome['diagnoses'][0]['finding']}", outcome["diagnoses"][0]["advice"]
    elif not isinstance(learner, WhatIfSettings | RothErevSettings) and learner.discount > 0:
        advice = "With a discount, firms may forgo such gains for later ones. Compare learner.discount=0."
    elif len(record.distances) == 1 or len(gaps) < 2:
        advice = f"Training was short. Start a run with learner.episodes well above {record.episode}."
    elif gaps[-1] < STILL_FALLING * gaps[:-1].min():
        cause, advice = (
            f"{cause} The gap was still falling.",
            f"Start a run with learner.episodes above {record.episode}.",
        )
    elif isinstance(learner, WhatIfSettings):
        cause = f"{cause} The gap had stopped falling."
        advice = "Some periods may have no pure equilibrium: `gridbid solve` tells. Or raise learner.batch_size."
    else:
        cause, advice = (
            f"{cause} The gap had stopped falling.",
            "To find the equilibrium, use learner.algorithm=what_if.",
        )
    return {"verdict": "not_converged", "cause": cause, "advice": advice}

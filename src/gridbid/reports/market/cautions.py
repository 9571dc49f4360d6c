"""What a reader must know before quoting a market run."""

from gridbid.reports.market.view import ROUNDING, MarketView
from gridbid.reports.page import Finding
from gridbid.reports.wording import listed, number, percent, seeds_text


def cautions(view: MarketView) -> list[Finding]:
    found = []

    def worst(key: str, least: float) -> tuple[float, str]:
        """The largest value, or 0 if none passes `least`, and the seeds that pass."""
        passing = [outcome for outcome in view.outcomes if outcome[key] > least]
        return max((outcome[key] for outcome in passing), default=0), seeds_text(passing)

    up_to = "up to " * (len(view.outcomes) > 1)
    if share := view.market["priority_share"]:
        found.append((
            "Priority dispatch is on, and it changes the game.",
            f"{percent(share)} of each unit's available capacity runs whatever it bids. "
            "These results do not hold for the market without it (market.priority_share=0).",
        ))  # fmt: skip
    if stuck := [generator["name"] for generator in view.market["generators"] if generator.get("unresponsive")]:
        found.append((
            f"The bids of {listed(stuck)} cannot change their offers.",
            "This bid form multiplies a cost that is 0, so any market power of theirs goes unseen. "
            "Use market.bidding.form price or intercept.",
        ))  # fmt: skip
    power, seeds = worst("unserved", ROUNDING)
    if power:
        found.append((
            f"On average {up_to}{number(power, 3)} MW of load is not served.",
            f"Where load is shed ({seeds}), the price is the cap of {number(view.market['price_cap'])}. "
            "Profit made there shrinks the gap in percent, so read the gap per hour too.",
        ))  # fmt: skip
    power, seeds = worst("curtailed", ROUNDING)
    if power:
        found.append((
            f"On average {up_to}{number(power, 3)} MW of must-run output is curtailed.",
            f"Where it is ({seeds}), the price is the floor.",
        ))  # fmt: skip
    if any("tolerance_used" not in outcome for outcome in view.outcomes):
        found.append((
            "An earlier release judged this run, by a looser tolerance and only within the bid range.",
            "`gridbid evaluate` judges its policies by today's rule.",
        ))  # fmt: skip
    found += [("A setting has no effect.", notice) for notice in view.market.get("notices", ())]
    if view.run.summary["algorithm"] == "what_if" and "evaluates" not in view.market:
        found.append((
            "What-if learning gives the agents more than a real bidder knows.",
            "They see what other bids would have earned. That serves to find an equilibrium; to study how bidders "
            "learn from their own results, use learner.algorithm=ddpg or td3.",
        ))  # fmt: skip
    return [Finding(headline, detail, caution=True) for headline, detail in found]

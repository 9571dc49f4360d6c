"""How the equilibrium price falls as the firms sell more forward."""

import dataclasses

import jax

from gridbid.equilibrium.gap.budget import limited_to
from gridbid.equilibrium.gap.effort import BESIDE
from gridbid.equilibrium.outcome import Scorer
from gridbid.equilibrium.solve.price_setters import price_setters
from gridbid.equilibrium.solve.solution import STREAM, solve
from gridbid.errors import InputError
from gridbid.market.replies.exactness import replies_are_exact

HEDGES = (0.0, 0.2, 0.4, 0.6, 0.8, 0.9, 1.0)


def price_by_hedge(scorer: Scorer, most_offers: float) -> list[dict[str, float]]:
    """The lowest equilibrium's, at each hedge where one is found. In `scorer`, every firm has a hedge of 1."""
    market, found = scorer.game.market, []
    assert market.hedge is not None
    for level in HEDGES:
        hedged = market._replace(hedge=market.hedge._replace(share=jax.device_put(level * market.hedge.share)))
        at_level = scorer._replace(game=dataclasses.replace(scorer.game, market=hedged), tables=False)
        if replies_are_exact(market, scorer.game.rules):
            effort = BESIDE if scorer.game.rules.contracts else None  # without contracts it always holds
            outcome = at_level.score(
                [price_setters(scorer.game).lowest], STREAM, effort, scorer.scenario_length
            ).outcome
        else:
            try:
                with limited_to(most_offers):
                    outcome = solve(at_level, most_offers)[0].outcome
            except InputError:
                break
        if outcome.get("equilibrium", True) and outcome["price"] is not None:
            found.append({"hedge": level, "price": outcome["price"]})
    return found

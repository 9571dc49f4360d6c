"""In a worker: a frozen policy's new scenario beside the one that it was trained in."""

from typing import Any

import numpy as np

from gridbid.equilibrium.outcome import TABLED_PERIODS, Scorer
from gridbid.equilibrium.tables import prices_paid
from gridbid.games.game import Layout
from gridbid.learning.loop import seeded_key
from gridbid.learning.policies.policy import Policy, Scaling, from_arrays
from gridbid.scoring.novelty import out_of_range, same_rules, seen_in, unfamiliar
from gridbid.scoring.play import Strategy, play

COMPARED_PERIODS = 4800  # of a random study, unless its series is longer
MOST_VALUES = 20_000_000
STREAM = 4


def beside_training(
    trained: Scorer, new: Scorer, stored: dict[str, np.ndarray], moved: Policy, layout: Layout, seed: int
) -> tuple[dict[str, float], dict[str, Any]]:
    """The shares of the new periods that lie outside training, and the training scenario's periods for a figure."""
    played = []
    for scorer, policy in (trained, from_arrays(stored)), (new, moved):
        count = min(scorer.all_periods, max(COMPARED_PERIODS, scorer.scenario_length))
        keep = np.arange(count)[:: 1 + count * stored["inputs"].size // MOST_VALUES]
        played.append(play(scorer.game, Strategy(policy), seeded_key(seed, STREAM), count, keep).kept)
    (known, usual), (met, now) = (
        seen_in(scorer.game, kept) for scorer, kept in zip((trained, new), played, strict=True)
    )
    places = {
        (agent, name): (row, column)
        for row, agent in enumerate(layout.agents)
        for column, name in enumerate(layout.inputs[row])
        if name
    }
    as_trained = np.zeros((len(met), *known.shape[1:]))
    for (row, column), name in np.ndenumerate(stored["inputs"]):
        if place := places.get((stored["agents"][row], name)):
            as_trained[:, row, column] = met[:, *place]
    scaling = (
        Scaling(stored["centre"], stored["width"])
        if "centre" in stored
        else Scaling(0 * known[0], 10 * stored["band_width"] + 0 * known[0])
    )
    outside = {"observations": unfamiliar(known, as_trained, scaling)} | {
        key: out_of_range(usual[key], now[key]) for key in usual
    }
    outside["rules"] = np.full(len(met), not same_rules(trained.game, new.game))
    shares = {"share": np.any(list(outside.values()), axis=0), **outside}
    books, rows = played[0].books, slice(None, None, 1 + len(known) // TABLED_PERIODS)
    table = {"load": books.load, "served": books.served, "unserved": books.unserved, "price": prices_paid(books)}
    table |= {f"bid.{trained.names.generators[index]}": books.bids[:, index] for index in trained.bidders}
    return {key: float(flags.mean()) for key, flags in shares.items()}, {
        key: column[rows].tolist() for key, column in table.items()
    }

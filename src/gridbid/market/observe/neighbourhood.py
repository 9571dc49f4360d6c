"""The buses and lines around each firm, as a graph of one size whatever the network."""

import numpy as np

from gridbid.games.inputs import NODES
from gridbid.market.model import MarketModel, Neighbourhoods


def neighbourhoods(model: MarketModel) -> Neighbourhoods:
    """A firm's own buses, from its largest unit down, and then the nearest by count of lines."""
    market, ends = model.market, model.names.line_ends
    between: dict[int, dict[int, tuple[int, int]]] = {bus: {} for bus in range(model.rules.buses)}
    # Of parallel lines, and of buses equally near, those with the tightest limit count.
    for line in np.argsort(market.line_limits, kind="stable").tolist():
        start, end = ends[line]
        between[start].setdefault(end, (line, 1))
        between[end].setdefault(start, (line, -1))
    shape = len(market.holdings.mask), NODES
    found = Neighbourhoods(
        np.zeros(shape, int), np.zeros(shape), np.zeros((*shape, NODES), int), np.zeros((*shape, NODES))
    )
    for agent, (units, held) in enumerate(zip(*market.holdings, strict=True)):
        largest_first = sorted(units[held], key=lambda unit: -market.sellers.capacity[unit])
        near = list(dict.fromkeys(market.sellers.bus[largest_first].tolist()))
        for place in range(NODES):
            near += [bus for bus in between[near[place]] if bus not in near] if place < len(near) else []
        near = near[:NODES]
        found.bus[agent], found.present[agent, : len(near)] = near + near[:1] * (NODES - len(near)), 1
        for one, bus in enumerate(near):
            for other in between[bus].keys() & near:
                found.line[agent, one, near.index(other)], found.sign[agent, one, near.index(other)] = between[bus][
                    other
                ]
    return found

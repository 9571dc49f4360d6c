"""Places for a network's buses, such that distance on paper follows the number of lines between them."""

from collections.abc import Sequence

import numpy as np

PIVOTS = 40
MOST_REFINED = 500  # buses; refining takes time and memory by the square
REFINEMENTS = 60
Edges = Sequence[tuple[int, int]]


def _neighbours(count: int, edges: Edges) -> list[list[int]]:
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for start, end in edges:
        neighbours[start].append(end)
        neighbours[end].append(start)
    return neighbours


def _hops(neighbours: list[list[int]], source: int) -> dict[int, int]:
    hops, queue = {source: 0}, [source]
    for bus in queue:
        for other in neighbours[bus]:
            if other not in hops:
                hops[other] = hops[bus] + 1
                queue.append(other)
    return hops


def island_heads(count: int, edges: Edges) -> np.ndarray:
    """For each bus, the first bus of its island."""
    neighbours, heads = _neighbours(count, edges), np.full(count, -1)
    for bus in range(count):
        if heads[bus] < 0:
            heads[list(_hops(neighbours, bus))] = bus
    return heads


def bus_places(count: int, edges: Edges) -> np.ndarray:
    """[bus, 2], wider than tall. Pivot MDS (Brandes and Pich, 2006), then stress majorisation."""
    # Unseen links keep the islands near each other.
    heads = np.unique(island_heads(count, edges)).tolist()
    neighbours = _neighbours(count, [*edges, *((heads[0], head) for head in heads[1:])])
    sources = np.linspace(0, count - 1, count if count <= MOST_REFINED else PIVOTS).round().astype(int)
    hops = np.zeros((count, len(sources)))
    for column, source in enumerate(sources.tolist()):
        reached = _hops(neighbours, source)
        hops[list(reached), column] = list(reached.values())
    squares = hops[:, :: max(1, len(sources) // PIVOTS)] ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    vectors, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    places = vectors[:, :2] * np.sqrt(sizes[:2])
    # Buses with the same neighbours would otherwise coincide.
    places = places * hops.max() / np.ptp(places) + np.random.default_rng(0).normal(0, 0.05, places.shape)
    if count <= MOST_REFINED:
        places = _refined(places, hops)
    places -= places.mean(axis=0)
    return places @ np.linalg.svd(places, full_matrices=False)[2].T


def _refined(places: np.ndarray, hops: np.ndarray) -> np.ndarray:
    weights = np.divide(1, hops**2, out=np.zeros_like(hops), where=hops > 0)
    inverse = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / len(hops))
    for _ in range(REFINEMENTS):
        squares = (places**2).sum(axis=1)
        pulls = weights * hops / np.sqrt(np.maximum(squares[:, None] + squares - 2 * places @ places.T, 1e-12))
        places = inverse @ (pulls.sum(axis=1, keepdims=True) * places - pulls @ places)
    return places

"""From a study's generators to arrays of firms, cost pieces and bid slots."""

from collections.abc import Sequence

import numpy as np

from gridbid.market.model import Blocks, Fleet, Holdings, Pieces, Slots
from gridbid.study.units import Generator


def firm_names(generators: Sequence[Generator]) -> tuple[str, ...]:
    """Strategic firms first."""
    ordered = sorted(generators, key=lambda generator: not generator.strategic)
    return tuple(dict.fromkeys(generator.owner or generator.name for generator in ordered))


def make_fleet(generators: Sequence[Generator], buses: Sequence[int]) -> Fleet:
    index = {name: position for position, name in enumerate(firm_names(generators))}
    firms = [index[generator.owner or generator.name] for generator in generators]
    volumes = [generator.contract.volume if generator.contract else 0.0 for generator in generators]
    return Fleet(
        capacity=np.array([generator.capacity for generator in generators], float),
        min_output=np.array([generator.min_output for generator in generators], float),
        cost_constant=np.array([generator.cost_constant + _cost_at_zero(generator) for generator in generators], float),
        bus=np.array(buses, int),
        firm=np.array(firms, int),
        strategic=np.array([generator.strategic for generator in generators]),
        responsive=np.array([generator.strategic for generator in generators]),
        contract_volume=np.array([0 if volume == "output" else volume for volume in volumes], float),
        contract_share=np.array([volume == "output" for volume in volumes], float),
        strike=np.array([generator.contract.strike if generator.contract else 0 for generator in generators], float),
    )


def _cost_at_zero(generator: Generator) -> float:
    """Where the first piece of a piecewise cost meets 0 MW."""
    if not generator.cost_points:
        return 0.0
    mw, cost = generator.cost_points[0]
    return cost - generator.piece_costs[0] * mw


def make_blocks(fleet: Fleet, steps: int, stores: int) -> Blocks:
    """An agent's slots go unit by unit, and within a unit step by step."""
    count = len(fleet.firm)
    stepped = np.flatnonzero(fleet.strategic[: count - stores])
    generator = np.r_[np.arange(count), np.repeat(stepped, steps - 1)]
    step = np.r_[np.zeros(count, int), np.tile(np.arange(1, steps), len(stepped))]
    firm, strategic, slot = fleet.firm[generator], fleet.strategic[generator], np.zeros(len(step), int)
    bidding = np.flatnonzero(strategic)
    bidding = bidding[np.lexsort((step[bidding], generator[bidding], firm[bidding]))]
    slot[bidding] = np.arange(len(bidding)) - np.searchsorted(firm[bidding], firm[bidding])
    return Blocks(generator, firm, slot, step, strategic)


def make_pieces(generators: Sequence[Generator], blocks: Blocks) -> Pieces:
    firsts, others = [], []
    for block, generator in enumerate(generators[index] for index in blocks.generator):
        costs = generator.piece_costs
        bends = [*(mw for mw, _ in (generator.cost_points or [])[1:-1]), np.inf]
        firsts.append((block, 0.0, bends[0], 0.0))
        others += [(block, bends[k - 1], bends[k], costs[k] - costs[0]) for k in range(1, len(costs))]
    of_block, start, end, rise = np.array(firsts + others, float).T
    owner = blocks.generator[of_block.astype(int)]
    share = 1 / np.bincount(blocks.generator)[owner] if blocks.step.any() else None
    return Pieces(owner, of_block.astype(int), start, end, rise, share)


def make_slots(blocks: Blocks, knots: np.ndarray, widest: np.ndarray) -> Slots:
    """Both sets of knots are by generator."""
    block, mask = _by_agent(blocks)
    own, widest = (values[blocks.generator[block]] * mask[..., None] for values in (knots, widest))
    return Slots(block, own[..., 0], own[..., -1], mask, own, widest)


def make_holdings(fleet: Fleet) -> Holdings:
    return Holdings(*_by_agent(make_blocks(fleet, 1, 0)))


def _by_agent(blocks: Blocks) -> tuple[np.ndarray, np.ndarray]:
    """The block in each slot, and whether there is one."""
    bidders = np.flatnonzero(blocks.strategic)
    block = np.full((len(set(blocks.firm[bidders])), blocks.slot.max() + 1), -1)
    block[blocks.firm[bidders], blocks.slot[bidders]] = bidders
    return np.maximum(block, 0), block >= 0

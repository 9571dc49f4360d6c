"""From a study's generators to arrays of firms, cost pieces and bid slots."""

from collections.abc import Sequence

import numpy as np

from gridbid.market.model import Blocks, Fleet, Holdings, Pieces, Sellers, Slots, Stores
from gridbid.study.units import Generator, Storage


def firm_names(generators: Sequence[Generator], stores: Sequence[Storage]) -> tuple[str, ...]:
    """First the firms that learn, then those that follow fixed bids."""
    units = [g for g in generators if g.learns], stores, [g for g in generators if g.strategic], generators
    return tuple(dict.fromkeys(unit.owner or unit.name for group in units for unit in group))


def make_fleet(generators: Sequence[Generator], firms: Sequence[int], buses: Sequence[int]) -> Fleet:
    volumes = [generator.contract.volume if generator.contract else 0.0 for generator in generators]
    return Fleet(
        capacity=np.array([generator.capacity for generator in generators], float),
        min_output=np.array([generator.min_output for generator in generators], float),
        cost_constant=np.array([generator.cost_constant + _cost_at_zero(generator) for generator in generators], float),
        bus=np.array(buses, int),
        firm=np.array(firms, int),
        strategic=np.array([generator.learns for generator in generators]),
        follows=np.array([generator.fixed_bid is not None for generator in generators]),
        responsive=np.array([generator.learns for generator in generators]),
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


def make_blocks(fleet: Fleet, steps: int, agents: int) -> Blocks:
    """A firm's slots go unit by unit, and within a unit step by step."""
    count, stepped = len(fleet.firm), np.flatnonzero(fleet.strategic)
    generator = np.r_[np.arange(count), np.repeat(stepped, steps - 1)]
    step = np.r_[np.zeros(count, int), np.tile(np.arange(1, steps), len(stepped))]
    firm, strategic, follows = (values[generator] for values in (fleet.firm, fleet.strategic, fleet.follows))
    deviates, slot = strategic | (follows & (firm >= agents)), np.zeros(len(step), int)
    order = np.flatnonzero(deviates)[np.lexsort((step[deviates], generator[deviates]))]
    slot[order] = places_in_firm(firm[order])
    return Blocks(generator, firm, slot, step, strategic, strategic | follows, deviates)


def places_in_firm(firm: np.ndarray) -> np.ndarray:
    """How many earlier items each one's firm has."""
    order, places = np.argsort(firm, kind="stable"), np.zeros(len(firm), int)
    places[order] = np.arange(len(firm)) - np.searchsorted(firm[order], firm[order])
    return places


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


def make_stores(
    stores: Sequence[Storage], firms: Sequence[int], buses: Sequence[int], blocks: Blocks, hours: float
) -> Stores:
    """`hours` is the length of a period."""
    keys = "power", "energy", "initial", "charge_efficiency", "discharge_efficiency"
    power, energy, initial, stored, delivered = (np.array([getattr(s, key) for s in stores], float) for key in keys)
    charge_power = np.array([store.charge_power or store.power for store in stores], float)
    slot = places_in_firm(np.r_[blocks.firm[blocks.strategic], firms])[-len(stores) :]
    sizes = power, charge_power, energy, initial, 0 * energy, energy
    return Stores(np.array(firms), slot, np.array(buses), *sizes, hours * stored, hours / delivered)


def make_sellers(fleet: Fleet, stores: Stores | None) -> Sellers:
    generators = Sellers(fleet.firm, fleet.bus, fleet.capacity, fleet.strategic)
    if stores is None:
        return generators
    others = stores.firm, stores.bus, stores.power, np.ones(len(stores.bus), bool)
    return Sellers(*map(np.concatenate, zip(generators, others, strict=True)))


def make_slots(blocks: Blocks, stores: Stores | None, firms: int, knots: np.ndarray, widest: np.ndarray) -> Slots:
    """For the first so many firms. Both sets of knots are by generator."""
    listed = np.flatnonzero(blocks.deviates & (blocks.firm < firms))
    at = blocks.firm[listed], blocks.slot[listed]
    shape = firms, max(at[1].max(initial=0), 0 if stores is None else stores.slot.max()) + 1
    block, bids, ranges = np.zeros(shape, int), np.zeros(shape, bool), np.zeros((2, *shape, knots.shape[1]))
    block[at], bids[at], ranges[:, *at] = listed, True, np.stack([knots, widest])[:, blocks.generator[listed]]
    mask = bids.copy()
    if stores is not None:
        mask[stores.firm, stores.slot] = True
        ranges[:, stores.firm, stores.slot] = np.linspace(-stores.charge_power, stores.power, knots.shape[1], axis=1)
    return Slots(block, ranges[0, ..., 0], ranges[0, ..., -1], mask, ranges[0], ranges[1], bids)


def make_holdings(sellers: Sellers) -> Holdings:
    held = np.flatnonzero(sellers.strategic)
    firm, place = sellers.firm[held], places_in_firm(sellers.firm[held])
    seller = np.full((len(set(firm)), place.max(initial=0) + 1), -1)
    seller[firm, place] = held
    return Holdings(np.maximum(seller, 0), seller >= 0)

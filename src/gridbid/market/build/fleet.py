"""From a study's generators to arrays of firms, cost pieces and bid slots."""

from collections.abc import Sequence

import numpy as np

from gridbid.errors import InputError
from gridbid.market.model import Blocks, Fleet, Holdings, Pieces, Scenario, Slots, Stores
from gridbid.market.offers.forms import BID_FORMS, Cost
from gridbid.study.market import Bidding
from gridbid.study.units import Generator, Storage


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


def make_stores(stores: Sequence[Storage], hours: float, periods: int) -> Stores | None:
    """`hours` is the length of a period."""
    if not stores:
        return None
    keys = "power", "energy", "initial", "charge_efficiency", "discharge_efficiency"
    power, energy, initial, stored, delivered = (
        np.array([getattr(store, key) for store in stores], float) for key in keys
    )
    charge_power, gain, drain = (
        np.array([s.charge_power or s.power for s in stores], float),
        hours * stored,
        hours / delivered,
    )
    reach = (
        np.maximum(initial - periods * power * drain, 0),
        np.minimum(initial + periods * charge_power * gain, energy),
    )
    return Stores(power, charge_power, energy, initial, *reach, gain, drain)


def highest_costs(fleet: Fleet, pieces: Pieces, scenario: Scenario) -> Cost:
    """A bound on each generator's cost, for default ranges and caps."""
    rise = np.zeros(len(fleet.capacity))
    np.maximum.at(rise, pieces.generator, pieces.rise)
    linear, quadratic = scenario.cost_linear.most, scenario.cost_quadratic.most
    return Cost(linear, rise, 2 * quadratic, linear + rise + quadratic * fleet.capacity)


def bid_ranges(generators: Sequence[Generator], bidding: Bidding, cost: Cost, stores: int) -> np.ndarray:
    """[generator, 2]."""
    form = BID_FORMS[bidding.form]
    default = bidding.range or form.multiplier or (min(0, cost.first.min()), max(3 * cost.average.max(), 1e-9))
    ranges = np.array([generator.bid_range or default for generator in generators], float)
    strategic = np.array([generator.strategic for generator in generators])
    strategic[len(generators) - stores :] = False
    if not form.flat and form.multiplier and (ranges[strategic] < 0).any():
        raise InputError(
            f"market.bidding.range: a {bidding.form} bid below 0 makes an offer fall. Start at 0 or above."
        )
    if not form.multiplier and strategic.any() and (ranges[:, 1] < cost.first / 4)[strategic].all():
        raise InputError(
            f"market.bidding.range: a bid of form {bidding.form} is a price, but the range ends at "
            f"{ranges[strategic, 1].max():g}, far below every cost. Try [0, {3 * cost.average.max():g}]."
        )
    return ranges


def make_slots(blocks: Blocks, ranges: np.ndarray) -> Slots:
    bidders = np.flatnonzero(blocks.strategic)
    shape = len(set(blocks.firm[bidders])), blocks.slot.max() + 1
    slots = Slots(np.zeros(shape, int), np.zeros(shape), np.zeros(shape), np.zeros(shape, bool))
    for array, values in zip(slots, (bidders, *ranges[blocks.generator[bidders]].T, True), strict=True):
        array[blocks.firm[bidders], blocks.slot[bidders]] = values
    return slots


def make_holdings(fleet: Fleet) -> Holdings:
    whole_units = make_slots(make_blocks(fleet, 1, 0), np.zeros((len(fleet.firm), 2)))
    return Holdings(whole_units.block, whole_units.mask)

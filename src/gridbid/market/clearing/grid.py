"""A DC network reduced to what clearing needs: how each injection loads each limited line."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from gridbid.errors import InputError

# Flow shares below this are rounding: the line does not feel that bus at all.
NO_SHARE = 1e-12
# Flows that miss a bus's balance by this share of an injection show a singular network.
IMBALANCE = 1e-7


class Lines(NamedTuple):
    """AC lines. Flow from `start` to `end` is the angle difference / `reactance` + `shift`, in MW."""

    start: Int[np.ndarray, "line"]
    end: Int[np.ndarray, "line"]
    reactance: Float[np.ndarray, "line"]
    flow_min: Float[np.ndarray, "line"]  # -inf if none
    flow_max: Float[np.ndarray, "line"]
    shift: Float[np.ndarray, "line"]


class Links(NamedTuple):
    """Controllable DC lines. A flow f leaves `start`, and f - `loss_fixed` - `loss_share` * f reaches `end`."""

    start: Int[np.ndarray, "link"]
    end: Int[np.ndarray, "link"]
    flow_min: Float[np.ndarray, "link"]
    flow_max: Float[np.ndarray, "link"]
    loss_fixed: Float[np.ndarray, "link"]
    loss_share: Float[np.ndarray, "link"]


class Grid(NamedTuple):
    """Clearing keeps `lower <= by_bus @ injections <= upper`.

    The rows are each island's balance, then the lines that have a limit. A trade is a segment or a link.
    """

    by_bus: Float[np.ndarray, "row bus"]
    by_trade: Float[np.ndarray, "row trade"]
    lower: Float[np.ndarray, "row"]
    upper: Float[np.ndarray, "row"]
    unlimited_by_bus: Float[np.ndarray, "unlimited bus"]
    line_row: Int[np.ndarray, "line"]  # in `by_bus` followed by `unlimited_by_bus`
    idle_flow: Float[np.ndarray, "line"]  # MW that phase shifters drive when nothing is injected
    links: Links
    offer_bus: Int[np.ndarray, "segment"]
    reference_bus: Int[np.ndarray, "island"]
    shed_bus: Int[np.ndarray, "shed"]
    curtail_bus: Int[np.ndarray, "curtail"]
    area: Int[np.ndarray, "bus"]  # islands that links join are one area
    nudge: Float[np.ndarray, "bus"]  # weights of the tiny injections that pick among non-unique prices
    nudge_relief: Float[np.ndarray, "bus"]  # how much of them each bus can shed or curtail


def make_grid(
    buses: int,
    lines: Lines,
    links: Links,
    offer_bus: Int[np.ndarray, "segment"],
    load_bus: Int[np.ndarray, "load"],
    must_run_bus: Int[np.ndarray, "must_run"],
) -> Grid:
    """Only `load_bus` may have inelastic load, and only `must_run_bus` an offer with a positive `low`."""
    lines = Lines(*_indices(*lines[:2]), *(np.asarray(values, float) for values in lines[2:]))
    links = Links(*_indices(*links[:2]), *(np.asarray(values, float) for values in links[2:]))
    offer_bus, load_bus, must_run_bus = _indices(offer_bus, load_bus, must_run_bus)
    island = _components(buses, lines.start, lines.end)
    reference_bus = np.unique(island, return_index=True)[1]
    balance = (island == np.arange(len(reference_bus))[:, None]).astype(float)
    shares = _flow_shares(buses, lines, reference_bus)
    shifted = np.bincount(lines.start, lines.shift, buses) - np.bincount(lines.end, lines.shift, buses)
    idle_flow = lines.shift - shares @ shifted
    limited = np.isfinite(lines.flow_min) | np.isfinite(lines.flow_max)
    by_bus = np.vstack([balance, shares[limited]])
    by_link = by_bus[:, links.end] * (1 - links.loss_share) - by_bus[:, links.start]
    lower, upper = (lines.flow_min - idle_flow)[limited], (lines.flow_max - idle_flow)[limited]

    # Uneven weights keep two buses' nudges from cancelling on a line. Their sum is an error, so many buses get less.
    nudge = (1 + np.sqrt(np.arange(buses) + 0.3) % 1) * np.clip(300 / buses, 0.1, 1)
    nudge_relief = 2 * nudge
    nudge_relief[reference_bus] = 2 * balance @ nudge
    # A line with no room at all cannot carry a nudge to the reference bus, so each bus takes its own back.
    nudge_sinks = np.arange(buses) if (lower == 0).any() or (upper == 0).any() else reference_bus
    shed_bus = np.union1d(load_bus, nudge_sinks)
    return Grid(
        by_bus=by_bus,
        by_trade=np.ascontiguousarray(np.hstack([by_bus[:, offer_bus], by_link])),
        lower=np.r_[np.zeros(len(balance)), lower],
        upper=np.r_[np.zeros(len(balance)), upper],
        unlimited_by_bus=shares[~limited],
        line_row=len(balance) + np.argsort(np.argsort(~limited, kind="stable")),
        idle_flow=idle_flow,
        links=links,
        offer_bus=offer_bus,
        reference_bus=reference_bus,
        shed_bus=shed_bus,
        curtail_bus=np.union1d(shed_bus, must_run_bus),
        area=_components(buses, np.r_[lines.start, links.start], np.r_[lines.end, links.end]),
        nudge=nudge,
        nudge_relief=nudge_relief,
    )


def solver_sizes(grid: Grid) -> tuple[int, ...]:
    """How many binding lines to allow for, in the order to try. Every place for one costs time, used or not.

    The first suits most hours. The last holds every set of lines that can bind together, and one more on its way in.
    """
    buses, islands = len(grid.nudge), len(grid.reference_bus)
    most = max(1, min(len(grid.lower) - islands, buses - islands + 1))
    sizes = [min(most, 3 if buses <= 40 else 7 if buses <= 100 else 15)]
    while sizes[-1] < most:
        sizes.append(min(2 * sizes[-1] + 1, most))
    return tuple(sizes)


def _indices(*arrays: np.ndarray) -> list[np.ndarray]:
    return [np.asarray(array, int) for array in arrays]


def _components(buses: int, start: np.ndarray, end: np.ndarray) -> Int[np.ndarray, "bus"]:
    """Number the connected parts from 0."""
    from scipy.sparse import coo_array, csgraph  # slow to load, and a market on one node needs none

    joined = coo_array((np.ones(len(start)), (start, end)), (buses, buses))
    return csgraph.connected_components(joined, directed=False)[1].astype(int)


def _flow_shares(buses: int, lines: Lines, reference_bus: np.ndarray) -> Float[np.ndarray, "line bus"]:
    """MW on each line for 1 MW sent from each bus to its island's reference: the PTDF matrix."""
    if not (np.isfinite(lines.reactance) & (lines.reactance != 0)).all():
        raise InputError("Every line needs a finite reactance other than 0. Merge the buses that such a line joins.")
    start, end, susceptance = lines.start, lines.end, 1 / lines.reactance
    laplacian = np.zeros((buses, buses))
    np.add.at(laplacian, (np.r_[start, end], np.r_[start, end]), np.tile(susceptance, 2))
    np.add.at(laplacian, (np.r_[start, end], np.r_[end, start]), -np.tile(susceptance, 2))
    free = np.setdiff1d(np.arange(buses), reference_bus)
    angles = np.zeros((buses, buses))
    singular = InputError("The network has no unique flows: negative reactances cancel the others. Check their values.")
    try:
        angles[np.ix_(free, free)] = np.linalg.inv(laplacian[np.ix_(free, free)])
    except np.linalg.LinAlgError:
        raise singular from None
    shares = (angles[start] - angles[end]) * susceptance[:, None]
    if not np.abs(shares).max(initial=0) * np.finfo(float).eps < IMBALANCE:
        raise singular
    shares[np.abs(shares) < NO_SHARE] = 0
    return shares

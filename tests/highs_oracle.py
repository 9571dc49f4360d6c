"""Independent answers from HiGHS, in the bus-angle formulation, which shares nothing with our solver."""

from typing import NamedTuple

import highspy
import numpy as np
import scipy.sparse as sparse
from scipy.sparse.csgraph import connected_components

from gridbid.market.clearing.grid import Lines, Links
from gridbid.market.offers.auction import Auction, Offers


class Optimum(NamedTuple):
    cost: float
    accepted: np.ndarray
    price: np.ndarray


def at_buses(bus, buses):
    """The matrix that adds each entry of a vector to its bus."""
    return sparse.csr_array((np.ones(len(bus)), (bus, np.arange(len(bus)))), shape=(buses, len(bus)))


def relief_sizes(auction, offer_bus):
    """MW that each bus can shed, and curtail."""
    load = np.asarray(auction.load)
    must_run = np.bincount(offer_bus, np.maximum(auction.offers.low, 0), len(load))
    return np.maximum(load, 0), np.maximum(-load, 0) + must_run


class Oracle:
    """One HiGHS model, which keeps its basis when prices change.

    Columns: segments, links, shedding and curtailment if `relief`, angles. Rows: buses, limited lines.
    """

    def __init__(self, auction, lines, links, offer_bus, *, relief=True, unit_mw=1.0):
        low, high, price, slope = (np.asarray(values) for values in auction.offers)
        self.segments, self.buses, self.unit_mw = len(low), len(auction.load), unit_mw
        buses = self.buses
        leaving = at_buses(lines.start, buses) - at_buses(lines.end, buses)
        flow = sparse.csr_array(sparse.diags_array(1 / lines.reactance) @ leaving.T)
        limited = np.flatnonzero(np.isfinite(lines.flow_min) | np.isfinite(lines.flow_max))
        arriving = at_buses(links.end, buses)
        by_link = arriving @ sparse.diags_array(1 - links.loss_share) - at_buses(links.start, buses)
        sheddable, curtailable = relief_sizes(auction, offer_bus)
        shed, curtail = (np.flatnonzero(size * relief) for size in (sheddable, curtailable))
        injections = [at_buses(offer_bus, buses), by_link, at_buses(shed, buses), -at_buses(curtail, buses)]
        matrix = sparse.block_array([[sparse.hstack(injections), -leaving @ flow], [None, flow[limited]]], format="csc")
        angle = np.full(buses, np.inf)
        angle[np.unique(connected_components(abs(leaving) @ abs(leaving).T)[1], return_index=True)[1]] = 0
        demand = auction.load + leaving @ lines.shift + arriving @ links.loss_fixed

        model = highspy.HighsLp()
        model.num_row_, model.num_col_ = matrix.shape
        relief_price = np.r_[np.full(len(shed), auction.price_cap), np.full(len(curtail), -auction.price_floor)]
        model.col_cost_ = np.r_[price, np.zeros(len(links.start)), relief_price, np.zeros(buses)]
        model.col_lower_ = np.r_[low, links.flow_min, np.zeros(len(relief_price)), -angle] / unit_mw
        model.col_upper_ = np.r_[high, links.flow_max, sheddable[shed], curtailable[curtail], angle] / unit_mw
        model.row_lower_ = np.r_[demand, (lines.flow_min - lines.shift)[limited]] / unit_mw
        model.row_upper_ = np.r_[demand, (lines.flow_max - lines.shift)[limited]] / unit_mw
        model.a_matrix_.start_, model.a_matrix_.index_ = matrix.indptr, matrix.indices
        model.a_matrix_.value_ = matrix.data
        self.highs = highspy.Highs()
        options = {"output_flag": False, "qp_iteration_limit": 20_000, "qp_regularization_value": 1e-9}
        for name, value in options.items():
            self.highs.setOptionValue(name, value)
        self.highs.passModel(model)
        if slope.any():
            sloped = np.flatnonzero(slope).astype(np.int32)
            starts = np.searchsorted(sloped, np.arange(matrix.shape[1] + 1)).astype(np.int32)
            triangular = int(highspy.HessianFormat.kTriangular)
            self.highs.passHessian(matrix.shape[1], len(sloped), triangular, starts, sloped, slope[sloped] * unit_mw)

    def set_prices(self, price):
        self.highs.changeColsCost(self.segments, np.arange(self.segments, dtype=np.int32), price)

    def solve(self):
        """The optimum, or None if HiGHS finds none; `status` then says why."""
        self.highs.run()
        if self.status != "Optimal":
            return None
        found = self.highs.getSolution()
        accepted = np.array(found.col_value[: self.segments]) * self.unit_mw
        return Optimum(self.highs.getObjectiveValue() * self.unit_mw, accepted, np.array(found.row_dual[: self.buses]))

    @property
    def status(self):
        return self.highs.modelStatusToString(self.highs.getModelStatus())


def declared_cost(auction, cleared):
    """What a clearing minimises."""
    _, _, price, slope = auction.offers
    offered = price @ cleared.accepted + slope @ cleared.accepted**2 / 2
    return float(offered + auction.price_cap * cleared.unserved.sum() - auction.price_floor * cleared.curtailed.sum())


def case_market(matrices, price_cap, price_floor):
    """Straight from a MATPOWER case's matrices to the Oracle's arguments, the bus names and the constant cost."""
    base, bus, gen, branch, gencost = (matrices[name] for name in ("baseMVA", "bus", "gen", "branch", "gencost"))
    dcline = matrices.get("dcline", np.zeros((0, 17)))
    bus = bus[bus[:, 1] != 4]
    index = {number: position for position, number in enumerate(bus[:, 0])}

    def live(rows, status):
        rows = rows[(rows[:, status] != 0) & np.isin(rows[:, :2], bus[:, 0]).all(axis=1)]
        return rows, *(np.array([index[number] for number in rows[:, end]], int) for end in (0, 1))

    branch, start, end = live(branch, 10)
    reactance = branch[:, 3] * np.where(branch[:, 8] == 0, 1, branch[:, 8]) / base.item()
    rating = np.where(branch[:, 5] == 0, np.inf, branch[:, 5])
    angles = branch[:, 11:13]
    angles = np.where((angles == 0).all(axis=1, keepdims=True) | (abs(angles) >= 360), [-np.inf, np.inf], angles)
    by_angle = np.radians(angles - branch[:, [9]]) / reactance[:, None]
    least, most = np.maximum(-rating, by_angle.min(axis=1)), np.minimum(rating, by_angle.max(axis=1))
    lines = Lines(start, end, reactance, least, most, -np.radians(branch[:, 9]) / reactance)
    dcline, start, end = live(dcline, 2)
    links = Links(start, end, *dcline[:, [9, 10, 15, 16]].T)

    segments, constant = [], 0.0
    for unit, cost in zip(gen, gencost, strict=False):
        if unit[7] <= 0 or unit[0] not in index:
            continue
        count, (most, least), place = int(cost[3]), unit[8:10], index[unit[0]]
        if cost[0] == 2:
            quadratic, linear, fixed = np.r_[0, 0, 0, cost[4 : 4 + count]][-3:]
            segments.append((least, most, linear, 2 * quadratic, place))
            constant += fixed
        else:
            mw, money = cost[4 : 4 + 2 * count].reshape(count, 2).T
            slopes, edges = np.diff(money) / np.diff(mw), np.r_[least, np.clip(mw[1:-1], least, most), most]
            segments.append((least, least, 0, 0, place))
            segments += [(0, size, price, 0, place) for size, price in zip(np.diff(edges), slopes, strict=True)]
            constant += (money[:-1] + slopes * (least - mw[:-1])).max()
    *offers, offer_bus = np.array(segments).T
    auction = Auction(Offers(*offers), bus[:, 2] + bus[:, 4], price_cap, price_floor)
    return (auction, lines, links, offer_bus.astype(int)), [str(int(number)) for number in index], constant

"""The schedule of stores that take prices as given, and the prices at which it is their best.

That schedule makes the offered cost least. It is found by cutting planes: the market is cleared at the flows that a
linear program proposes, and each clearing tells the program more about that period's cost.
"""

import hashlib
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Float

from gridbid.errors import ClearingError
from gridbid.market.storage.program import Planes, Program
from gridbid.market.storage.response import Auctions, Response

# How far a period's cost may lie above its planes, as a share of what the stores' power fetches at ordinary prices.
TIGHT, ON_A_NETWORK, MANY_SLOPES = 1e-9, 2e-7, 1e-6
MANY_PERIODS = 500  # also the least in one program, where the horizons are short
MOST_ROUNDS = 100
NUDGE = 1e-5  # of power: extra supply, which selects the lowest of the prices that fit
AROUND, LONGEST_SEARCH = 24, 96  # periods that are searched with those in which a store would both buy and sell
SEARCHES = 3
KEPT_PLANS = 8


class Plan(NamedTuple):
    flows: Float[np.ndarray, "period store"]
    prices: Float[np.ndarray, "period bus"]  # NaN where the clearing's own prices stand


_plans: dict[tuple, Plan] = {}


def plan_stores(auctions: Auctions) -> Plan:
    """The charge starts at `initial`, and again whenever the scenario does."""
    digest = hashlib.sha256()
    for leaf in jax.tree.leaves(auctions._replace(rules=None, basis=None)):  # type: ignore[arg-type]
        digest.update(np.asarray(leaf).tobytes())
    if (key := (auctions.rules, digest.digest())) not in _plans:
        if len(_plans) >= KEPT_PLANS:
            del _plans[next(iter(_plans))]
        begins = np.flatnonzero(np.r_[True, _ends(auctions)[:-1]])
        firsts = begins[np.unique(begins // MANY_PERIODS, return_index=True)[1]]
        parts = [_Planner(auctions, part).plan() for part in np.split(np.arange(len(auctions.actions)), firsts[1:])]
        _plans[key] = Plan(*map(np.concatenate, zip(*parts, strict=True)))
    return _plans[key]


def _ends(auctions: Auctions) -> Bool[np.ndarray, "period"]:
    return np.asarray(auctions.moments.period) == len(auctions.market.scenario.hours) - 1


class _Planner:
    def __init__(self, auctions: Auctions, periods: np.ndarray, charge: np.ndarray | None = None) -> None:
        self.auctions, self.periods, self.level = auctions, periods, float(auctions.market.price_level)
        self.stores = stores = jax.tree.map(np.asarray, auctions.market.stores)
        self.start = np.where(np.r_[True, _ends(auctions)[periods[:-1]]][:, None], stores.initial, np.nan)
        self.start[0] = stores.initial if charge is None else charge
        self.program, self.every = Program(stores, self.start), np.arange(len(periods))
        self.least, self.most = (np.tile(end, (len(periods), 1)) for end in (-stores.charge_power, stores.power))
        self.selling = np.full(self.start.shape, np.nan)  # 1 or 0 where the direction is fixed
        self.planes: list[Planes] = []
        self.bus_prices: list[np.ndarray] = []  # of each plane
        self.idle_cost = self._respond(self.every, 0 * self.most).cost
        if len(periods) > 2 * MANY_PERIODS:
            self._start_from_parts()
        else:
            for flows in self.least, 0 * self.most, self.most:
                self._add(self.every, flows, self._respond(self.every, flows))

    def _start_from_parts(self) -> None:
        """Each step of the simplex method is slower in a longer program, so most steps are taken in short ones."""
        statuses, charge = [], self.start[0]
        for at in np.array_split(self.every, len(self.every) // MANY_PERIODS):
            part = _Planner(self.auctions, self.periods[at], charge)
            part.program.reward_last_charge(np.median(part.planes[1].price, axis=0))
            part._refine()
            planes, charge = part._all_planes(), part.program.charges[-1]
            self.planes.append(planes._replace(period=at[planes.period]))
            self.bus_prices += part.bus_prices
            statuses.append(part.program.statuses())
        self.program.add(self._all_planes())
        self.program.start_from(statuses)

    def plan(self) -> Plan:
        program = self.program
        self._refine()
        for _ in range(MOST_ROUNDS):
            if program.goes_both_ways.any():
                self._choose_directions()
            elif not self._heed_cuts():
                break
        prices = np.zeros((len(self.every), self.auctions.rules.buses))
        np.add.at(prices, self._all_planes().period, program.weights[:, None] * np.concatenate(self.bus_prices))
        program.solve()
        cleared = self._respond(self.every, program.flows)
        # On a slope the planes only come near the price that the clearing finds exactly.
        near = np.where(cleared.on_a_slope, 3e-3, 1e-6)[:, None] * (np.abs(prices) + self.level)
        stands = (np.abs(prices - cleared.price) <= near).all(axis=1, keepdims=True)
        return Plan(program.flows, np.where(stands, np.nan, prices))

    def _respond(self, at: np.ndarray, flows: np.ndarray) -> Response:
        response = self.auctions.respond(self.periods[at], flows)
        if not response.ok.all():
            raise ClearingError("The network did not clear.")
        return response

    def _add(self, at: np.ndarray, flows: np.ndarray, response: Response) -> None:
        price = response.price[:, self.auctions.store_buses]
        height = response.cost - self.idle_cost[at] + (price * flows).sum(axis=1)
        self.planes.append(Planes(at, height / self.level, price / self.level))
        self.bus_prices.append(response.price)
        self.program.add(self.planes[-1])

    def _all_planes(self) -> Planes:
        return Planes(*map(np.concatenate, zip(*self.planes, strict=True)))

    def _refine(self) -> float:
        """Add planes until they meet the cost at the best flows. Returns how much that cost rose."""
        program, market, many = self.program, self.auctions.market, len(self.auctions.actions) > MANY_PERIODS
        program.limit(np.where(self.selling == 1, 0, self.least), np.where(self.selling == 0, 0, self.most))
        program.solve(NUDGE)
        before, tried = program.costs.sum(), np.full(self.start.shape, np.inf)
        for _ in range(MOST_ROUNDS):
            flows = program.flows + NUDGE * self.stores.power
            at = np.flatnonzero(np.abs(flows - tried).max(axis=1) > 1e-10 * program.unit)
            if not len(at):
                break
            response, tried = self._respond(at, flows[at]), flows
            excess = ((response.cost - self.idle_cost[at]) / self.level - program.costs[at]) / program.unit
            rough = response.on_a_slope & many
            above = excess > np.where(rough, MANY_SLOPES, TIGHT if market.grid is None else ON_A_NETWORK)
            if rough[above].all() and excess[above].sum() <= MANY_SLOPES * len(flows) / 100:
                break
            self._add(at[above], flows[at[above]], Response(*(part[above] for part in response)))
            program.solve(NUDGE)
        return (program.costs.sum() - before) / (abs(before) + program.unit)

    def _heed_cuts(self) -> bool:
        """A flow that the clearing cuts is limited to what it lets through. Returns whether there was any."""
        flows = self.program.flows
        flowed = self._respond(self.every, flows).flowed
        cut = np.abs(flows - flowed) > 2 * NUDGE * self.program.unit
        self.least = np.where(cut & (flows < 0), np.minimum(flowed, 0), self.least)
        self.most = np.where(cut & (flows > 0), np.maximum(flowed, 0), self.most)
        if cut.any():
            self._refine()
        return bool(cut.any())

    def _choose_directions(self) -> None:
        """At a negative price the program wastes energy by buying and selling at once, which no store can."""
        wrong, charges = self.program.goes_both_ways, self.program.charges
        self.selling[wrong] = self.program.flows[wrong] > 0  # in case a search finds nothing
        periods, last = np.flatnonzero(wrong.any(axis=1)), len(wrong)
        is_near = np.isin(self.every, periods[:, None] + np.arange(-AROUND, AROUND + 1)) | (last <= LONGEST_SEARCH)
        runs = np.flatnonzero(np.diff(np.r_[False, is_near, False])).reshape(-1, 2)
        parts = [part for a, b in runs for part in np.array_split(np.arange(a, b), -((a - b) // LONGEST_SEARCH))]
        for _ in range(SEARCHES if last <= MANY_PERIODS else 1):
            planes = self._all_planes()
            for part in parts:
                self._search(part, planes, wrong[part], charges)
            if self._refine() < 1e-6:
                break

    def _search(self, part: np.ndarray, planes: Planes, wrong: np.ndarray, charges: np.ndarray) -> None:
        """Choose the directions in some periods, between the charges that the program has at either end."""
        first, last, start = part[0], part[-1], self.start[part]
        start[0] = np.where(np.isnan(start[0]), charges[first - 1], start[0])
        inside = (planes.period >= first) & (planes.period <= last)
        planes = Planes(planes.period[inside] - first, planes.height[inside], planes.price[inside])
        asked = wrong.copy()
        np.logical_or.at(asked, planes.period, (planes.price < 0) & (self.stores.gain < self.stores.drain))
        program = Program(self.stores, start)
        program.add(planes)
        program.limit(self.least[part], self.most[part])
        if last + 1 < len(charges) and np.isnan(self.start[last + 1, 0]):
            program.end_at(charges[last])
        if wrong.any() and (sells := program.best_directions(asked)) is not None:
            self.selling[first : last + 1][asked] = sells

"""The linear program of the stores' flows, in which each period's cost is known through planes that lie below it."""

from typing import Any, NamedTuple

import highspy
import numpy as np
from jaxtyping import Bool, Float, Int

from gridbid.market.model import Stores

WEAR = 1e-8  # of ordinary prices, on each MWh moved: a store that is indifferent stays idle
MOST_NODES = 100
OPTIONS: dict[str, Any] = {
    "output_flag": False,
    "simplex_scale_strategy": 0,
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "simplex_dual_edge_weight_strategy": 1,  # Devex, whose weights cost nothing to renew when rows are added
    "mip_max_nodes": MOST_NODES,
    "mip_rel_gap": 1e-7,
}


class Planes(NamedTuple):
    """A period's cost is at least `height - price @ flows`. Money is in ordinary prices."""

    period: Int[np.ndarray, "plane"]
    height: Float[np.ndarray, "plane"]
    price: Float[np.ndarray, "plane store"]


class Statuses(NamedTuple):
    """Which variables and rows are at a bound in a solution."""

    bought: np.ndarray
    sold: np.ndarray
    charge: np.ndarray
    cost: np.ndarray
    balances: np.ndarray
    planes: np.ndarray


class Program:
    """`start` is the charge before each period, or NaN where it carries on. HiGHS sees shares of power, not MW."""

    def __init__(self, stores: Stores, start: Float[np.ndarray, "period store"]) -> None:
        self.stores, self.unit, self.full_sale = stores, stores.power.sum(), stores.power * stores.drain
        self.bought, self.sold, self.charge = np.arange(3 * start.size).reshape(3, *start.shape)
        self.cost, self.nudge = 3 * start.size + np.arange(len(start)), 3 * start.size + len(start)
        self.highs, self.values = highspy.Highs(), np.zeros(self.nudge + 1)
        for option, value in OPTIONS.items():
            self.highs.setOptionValue(option, value)
        low, high, weight = np.zeros((3, len(self.values)))
        high[self.bought], high[self.sold], high[self.charge] = 1, 1, stores.energy / self.full_sale
        low[self.cost], high[self.cost] = -np.inf, np.inf
        weight[self.bought], weight[self.sold], weight[self.cost] = WEAR, WEAR, 1
        self.highs.addVars(len(low), low, high)
        self.highs.changeColsCost(len(low), np.arange(len(low)), weight)
        stored, given = stores.charge_power * stores.gain / self.full_sale, np.nan_to_num(start) / self.full_sale
        columns = np.stack([self.charge, np.roll(self.charge, 1, axis=0), self.bought, self.sold], axis=-1)
        self._add_rows(columns, np.stack(np.broadcast_arrays(1, -1.0 * np.isnan(start), -stored, 1), -1), given, given)

    def _add_rows(self, columns: np.ndarray, weights: np.ndarray, low: Any, high: Any) -> None:
        used = np.broadcast_to(weights != 0, columns.shape)
        counts = used.sum(axis=-1)
        low, high = (np.broadcast_to(end, counts.shape).astype(float).ravel() for end in (low, high))
        weights, starts = np.broadcast_to(weights, columns.shape)[used], counts.cumsum() - counts.ravel()
        self.highs.addRows(counts.size, low, high, len(weights), starts, columns[used], weights)

    def _bound(self, columns: Any, low: Any, high: Any) -> None:
        columns, low, high = (np.ravel(part) for part in np.broadcast_arrays(columns, low, high))
        self.highs.changeColsBounds(len(columns), columns, low.astype(float), high.astype(float))

    def add(self, planes: Planes) -> None:
        at, price, stores = planes.period, planes.price / self.unit, self.stores
        columns = np.c_[self.cost[at], self.sold[at], self.bought[at], np.full(len(at), self.nudge)]
        weights = np.c_[np.ones(len(at)), price * stores.power, -price * stores.charge_power, price @ stores.power]
        self._add_rows(columns, weights, planes.height / self.unit, np.inf)

    def limit(self, least: Float[np.ndarray, "period store"], most: Float[np.ndarray, "period store"]) -> None:
        """Of the flows, in MW."""
        self._bound(self.bought, 0, -least / self.stores.charge_power)
        self._bound(self.sold, 0, most / self.stores.power)

    def end_at(self, charge: Float[np.ndarray, "store"]) -> None:
        self._bound(self.charge[-1], charge / self.full_sale, charge / self.full_sale)

    def reward_last_charge(self, price: Float[np.ndarray, "store"]) -> None:
        """As if it were sold at that price."""
        self.highs.changeColsCost(len(price), self.charge[-1], -price * self.stores.power / self.unit)

    def statuses(self) -> Statuses:
        basis = self.highs.getBasis()
        columns, rows = np.array(basis.col_status, object), np.array(basis.row_status, object)
        return Statuses(
            *(columns[at] for at in (self.bought, self.sold, self.charge, self.cost)),
            *np.split(rows, [self.charge.size]),
        )

    def start_from(self, parts: list[Statuses]) -> None:
        """The solutions of consecutive parts, whose planes this program has been given in the same order."""
        whole, basis = [np.concatenate(kind).ravel() for kind in zip(*parts, strict=True)], highspy.HighsBasis()
        basis.col_status = [*np.concatenate(whole[:4]), highspy.HighsBasisStatus.kLower]
        basis.row_status, basis.valid, basis.alien = list(np.concatenate(whole[4:])), True, False
        self.highs.setBasis(basis)

    def solve(self, nudge: float = 0) -> None:
        """The market is taken to get `nudge` of each store's power on top of its flow."""
        self._bound(self.nudge, nudge, nudge)
        self.highs.run()
        if self.highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            self.highs.clearSolver()
            self.highs.run()
        if self.highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            raise RuntimeError(f"HiGHS found no schedule for the stores: {self.highs.getModelStatus().name}.")
        self.values = np.array(self.highs.getSolution().col_value)

    def best_directions(self, asked: Bool[np.ndarray, "period store"]) -> Bool[np.ndarray, "asked"] | None:
        """Whether to sell, if at those places a store cannot both buy and sell. This spends the program."""
        count = asked.sum()
        sells = len(self.values) + np.arange(count)
        self.highs.addVars(count, np.zeros(count), np.ones(count))
        self.highs.changeColsIntegrality(count, sells, np.ones(count, np.uint8))
        self._add_rows(np.c_[self.sold[asked], sells], np.array([1.0, -1.0]), -np.inf, 0)
        self._add_rows(np.c_[self.bought[asked], sells], np.ones(2), -np.inf, 1)
        self.highs.run()
        found = self.highs.getSolution()
        return np.array(found.col_value)[sells] > 0.5 if found.value_valid else None

    @property
    def flows(self) -> Float[np.ndarray, "period store"]:
        return self.values[self.sold] * self.stores.power - self.values[self.bought] * self.stores.charge_power

    @property
    def charges(self) -> Float[np.ndarray, "period store"]:
        """At each period's end."""
        return self.values[self.charge] * self.full_sale

    @property
    def costs(self) -> Float[np.ndarray, "period"]:
        return self.values[self.cost] * self.unit

    @property
    def goes_both_ways(self) -> Bool[np.ndarray, "period store"]:
        return np.minimum(self.values[self.bought], self.values[self.sold]) > 1e-9

    @property
    def weights(self) -> Float[np.ndarray, "plane"]:
        """The planes' dual values, which add up to 1 in each period."""
        return np.array(self.highs.getSolution().row_dual)[self.charge.size :]

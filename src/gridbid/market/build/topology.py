"""From a study's buses and lines to a Grid."""

from collections.abc import Sequence

import numpy as np

from gridbid.errors import InputError, suggest
from gridbid.market.clearing.grid import Grid, Lines, Links, make_grid
from gridbid.study.market import MOST_BUSES, Market
from gridbid.study.network import Branch


class Topology:
    def __init__(self, settings: Market) -> None:
        self.lines = [line for line in settings.lines if line.in_service]
        self.links = [line for line in settings.dc_lines if line.in_service]
        ends = [bus for line in (*settings.lines, *settings.dc_lines) for bus in (line.start, line.end)]
        self.is_network = bool(ends) or len(settings.buses) > 1
        for bus in sorted(set(ends) - set(settings.buses)) if settings.buses else ():
            raise InputError(f"a line ends at bus {bus}, which is not in market.buses. {suggest(bus, settings.buses)}")
        reached = sorted(set(ends), key=lambda bus: (len(bus), bus) if bus.isdecimal() else (np.inf, bus))
        named = dict.fromkeys([*settings.buses, *reached]) if self.is_network else ["1"]
        self.index = {bus: position for position, bus in enumerate(named)}
        if len(self.index) > MOST_BUSES:
            raise InputError(f"market.lines reach {len(self.index):,} buses; the limit is {MOST_BUSES:,}.")

    @property
    def branches(self) -> list[Branch]:
        return [*self.lines, *self.links]

    def bus(self, name: str | None, place: str) -> int:
        if not self.is_network:
            return 0
        if name is None:
            raise InputError(f"{place}.bus is missing; a market with lines needs it. {suggest('', self.index)}")
        if name not in self.index:
            raise InputError(f"{place}.bus: no line reaches bus {name}. Add a line to it. {suggest(name, self.index)}")
        return self.index[name]

    def branch_names(self) -> tuple[str, ...]:
        names: dict[str, None] = {}
        for line in self.branches:
            name = wanted = line.name or f"{line.start}-{line.end}"
            count = 1
            while name in names:
                count += 1
                name = f"{wanted} ({count})"
            names[name] = None
        return tuple(names)

    def branch_ends(self) -> tuple[tuple[int, int], ...]:
        return tuple((self.index[line.start], self.index[line.end]) for line in self.branches)

    def limits(self) -> np.ndarray:
        return np.array([max(map(abs, line.bounds)) for line in self.branches], float)

    def grid(self, offer_bus: np.ndarray, load_bus: np.ndarray, must_run_bus: np.ndarray) -> Grid | None:
        if not self.is_network:
            return None
        lines = Lines(
            reactance=np.array([line.reactance for line in self.lines], float),
            shift=np.array([line.shift for line in self.lines], float),
            **self._shared(self.lines),
        )
        links = Links(
            loss_fixed=np.array([link.loss_fixed for link in self.links], float),
            loss_share=np.array([link.loss_share for link in self.links], float),
            **self._shared(self.links),
        )
        return make_grid(len(self.index), lines, links, offer_bus, np.unique(load_bus), np.unique(must_run_bus))

    def _shared(self, branches: Sequence[Branch]) -> dict[str, np.ndarray]:
        bounds = np.array([branch.bounds for branch in branches], float).reshape(-1, 2)
        return {
            "start": np.array([self.index[branch.start] for branch in branches], int),
            "end": np.array([self.index[branch.end] for branch in branches], int),
            "flow_min": bounds[:, 0],
            "flow_max": bounds[:, 1],
        }

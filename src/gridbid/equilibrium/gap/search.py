"""The search for a firm's best bids. It runs on many cases at once, each a firm in a period."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from gridbid.market.build.ranges import KNOTS as GRID

ZOOM_POINTS = 16
PEAKS = 3
SWEEPS = 3
UNDERCUT = 1e-6  # of the bid range, or in a wide range of a part as finely graded as the bid's surroundings
APART = 1e-7  # of the price: between a firm's own offers, so that its cheapest runs first

Trials = Float[np.ndarray, "case trial slot"]
Payoffs = Callable[[np.ndarray, Trials], Float[np.ndarray, "case trial"]]  # takes the cases' indices first
Points = Float[np.ndarray, "case point"]


class Cases(NamedTuple):
    bids: Float[np.ndarray, "case slot"]
    grid: Float[np.ndarray, "case slot point"]  # over each range, rising
    mask: Bool[np.ndarray, "case slot"]
    cliffs: Float[np.ndarray, "case cliff"]  # prices at which a payoff may jump
    price_grid: Points
    price_at_zero: Float[np.ndarray, "case slot"]  # a bid x offers the price price_at_zero + x * price_per_bid
    price_per_bid: Float[np.ndarray, "case slot"]
    exposure: Float[np.ndarray, "case slot"]  # at the price p, one more MW earns exposure * p - cost
    cost: Float[np.ndarray, "case slot"]
    undercut: float  # how far to either side of a cliff to try

    def take(self, rows: np.ndarray) -> "Cases":
        return self._replace(**{name: getattr(self, name)[rows] for name in self._fields[:-1]})


class Best(NamedTuple):
    bids: Float[np.ndarray, "case slot"]
    payoff: Float[np.ndarray, "case"]


class Response(NamedTuple):
    bids: Float[np.ndarray, "case slot"]
    payoff: Float[np.ndarray, "case"]
    gain: Float[np.ndarray, "case"]


def best_response(payoffs: Payoffs, cases: Cases, zooms: int) -> Response:
    """Each zoom narrows a peak eightfold. With none, only the grid and the cliffs are tried."""
    everyone = np.arange(len(cases.bids))
    present = payoffs(everyone, cases.bids[:, None])[:, 0]
    best = Best(cases.bids.copy(), present.copy())
    count = cases.mask.sum(axis=1)
    _along_slot(payoffs, cases, best, np.flatnonzero(count == 1), 0, zooms)
    if len(several := np.flatnonzero(count > 1)):
        # Sweeping slots one at a time can stall, so it starts both from the present bids and from the best joint move.
        joint = Best(best.bids.copy(), best.payoff.copy())
        _jointly(payoffs, cases, joint, several, zooms)
        for start in (best, joint) if zooms else ():
            rows = several
            for _ in range(SWEEPS):
                before = start.payoff[rows]
                for slot in range(cases.mask.shape[1]):
                    _along_slot(payoffs, cases, start, rows[cases.mask[rows, slot]], slot, zooms)
                _jointly(payoffs, cases, start, rows, zooms)
                rows = rows[start.payoff[rows] > before + 1e-7 * np.abs(before)]
        _keep_better(best, everyone, joint.bids[:, None], joint.payoff[:, None])
    return Response(*best, best.payoff - present)


def _along_slot(payoffs: Payoffs, cases: Cases, best: Best, rows: np.ndarray, slot: int, zooms: int) -> None:
    if not len(rows):
        return
    bids, chosen = best.bids[rows, None], np.arange(cases.bids.shape[1]) == slot
    grid, points = cases.grid[rows, slot], marked_grid(cases.take(rows)._replace(bids=bids[:, 0]), slot)
    _along_line(payoffs, best, rows, lambda x: np.where(chosen, x[..., None], bids), grid, points, zooms)


def marked_grid(cases: Cases, slot: np.ndarray | int) -> Points:
    """Bids worth trying in one slot of each case."""
    chosen = np.arange(len(cases.bids)), slot
    per_bid = cases.price_per_bid[*chosen, None]
    cliffs = (cases.cliffs - cases.price_at_zero[*chosen, None]) / np.where(per_bid != 0, per_bid, np.nan)
    return _points(cases.grid[chosen], np.c_[cases.bids[chosen], cliffs], cases.undercut)


def _jointly(payoffs: Payoffs, cases: Cases, best: Best, rows: np.ndarray, zooms: int) -> None:
    """Moves of all a firm's bids toward one price, which is tried beside every cliff; and a shift of them all."""
    if not len(rows):
        return
    own = cases.take(rows)
    low, high, at_zero, per_bid, exposure, cost = (a[:, None] for a in (own.grid[..., 0], own.grid[..., -1], *own[5:9]))
    ends = np.where(own.mask[:, None], at_zero + np.concatenate([low, high], axis=1) * per_bid, np.nan)
    ends = ends.reshape(len(rows), -1)
    grid = np.clip(own.price_grid, np.nanmin(ends, axis=1)[:, None], np.nanmax(ends, axis=1)[:, None])
    prices = _points(grid, np.c_[own.cliffs, ends], own.undercut)

    def as_bids(price: np.ndarray) -> Trials:
        wanted = np.clip((price - at_zero) / np.where(per_bid != 0, per_bid, 1), low, high)
        return np.where(per_bid != 0, wanted, own.bids[:, None])

    def in_order(price: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What each unit earns by one more MW at this price, and small steps that rise as that falls."""
        margin = np.where(own.mask[:, None], exposure * price - cost, -np.inf)
        scale = np.maximum(np.abs(price), _spacing(grid, price[..., 0])[..., None])
        return margin, APART * scale * np.argsort(np.argsort(-margin, axis=-1), axis=-1)

    def defend(price: np.ndarray) -> Trials:
        """The units that pay at this price go just under it, and the others stay out."""
        margin, steps = in_order(price)
        last = np.where(margin >= 0, steps, 0).max(axis=-1, keepdims=True)
        return as_bids(np.where(margin >= 0, price + steps - last, np.maximum(price + steps, price - margin)))

    def dump(price: np.ndarray) -> Trials:
        """All go just over it, at a loss if need be."""
        return as_bids(price + in_order(price)[1])

    moves: list[Callable[[np.ndarray], Trials]] = [defend, dump]
    if zooms:
        moves += [lambda price, side=side: side(as_bids(price), best.bids[rows, None]) for side in (np.fmax, np.fmin)]
    for move in moves:
        _along_line(payoffs, best, rows, lambda x, move=move: move(x[..., None]), grid, prices, zooms)  # type: ignore[misc]
    if zooms:
        bids, shifts = best.bids[rows, None], np.tile(np.linspace(-1, 1, GRID), (len(rows), 1))
        reach = (GRID - 1) * np.median(np.diff(own.grid), axis=-1)[:, None]
        _along_line(
            payoffs, best, rows, lambda x: np.clip(bids + x[..., None] * reach, low, high), shifts, shifts, zooms
        )


def _spacing(grid: Points, points: Points) -> Points:
    """The widest step of the grid next to each point."""
    steps = np.diff(grid, axis=1)
    steps = np.maximum(steps, np.maximum(np.c_[steps[:, :1], steps[:, :-1]], np.c_[steps[:, 1:], steps[:, -1:]]))
    return np.take_along_axis(steps, (points[..., None] > grid[:, None, 1:-1]).sum(axis=-1), axis=1)


def _points(grid: Points, marks: Points, undercut: float) -> Points:
    """The grid, and a point just either side of each mark, in rising order."""
    low, high = grid[:, :1], grid[:, -1:]
    inside = (marks >= low - undercut * (high - low)) & (marks <= high + undercut * (high - low))
    marks = np.sort(np.where(inside, marks, np.inf), axis=1)
    marks[:, 1:][marks[:, 1:] == marks[:, :-1]] = np.inf
    marks = np.sort(marks, axis=1)[:, : np.isfinite(marks).sum(axis=1).max()]
    margin = undercut * (GRID - 1) * _spacing(grid, marks)
    return np.sort(np.clip(np.concatenate([grid, marks - margin, marks + margin], axis=1), low, high), axis=1)


def _along_line(
    payoffs: Payoffs,
    best: Best,
    rows: np.ndarray,
    line: Callable[[np.ndarray], Trials],
    grid: Points,
    points: Points,
    zooms: int,
) -> None:
    def evaluate(points: np.ndarray) -> np.ndarray:
        trials = line(points)
        values = payoffs(rows, trials)
        _keep_better(best, rows, trials, values)
        return values

    values = evaluate(points)
    if not zooms:
        return
    # A peak's neighbours are a grid step away: the points beside a cliff say nothing about the slope beyond.
    centres = _peaks(points, values, grid)
    step, offsets = _spacing(grid, centres), np.linspace(-1, 1, ZOOM_POINTS + 2)[1:-1]
    for zoom in range(zooms):
        points = np.clip(centres[..., None] + step[..., None] * offsets, grid[:, :1, None], grid[:, -1:, None])
        values = evaluate(points.reshape(len(rows), -1)).reshape(points.shape)
        centres = np.take_along_axis(points, values.argmax(axis=2)[..., None], axis=2)[..., 0]
        if zoom == 1:
            highest = values.max(axis=2).argmax(axis=1)[:, None]
            centres, step = (np.take_along_axis(part, highest, axis=1) for part in (centres, step))
        step = step * 2 / (ZOOM_POINTS + 1)


def _peaks(points: Points, values: Points, grid: Points) -> Points:
    """The highest local maxima that lie more than a step apart."""
    edge = np.full((len(values), 1), -np.inf)
    local = (values >= np.c_[edge, values[:, :-1]]) & (values > np.c_[values[:, 1:], edge])
    values, found = np.where(local, values, -np.inf), []
    for _ in range(PEAKS):
        found.append(np.take_along_axis(points, values.argmax(axis=1)[:, None], axis=1))
        values = np.where(np.abs(points - found[-1]) < _spacing(grid, found[-1]) * 0.9, -np.inf, values)
    return np.concatenate(found, axis=1)


def _keep_better(best: Best, rows: np.ndarray, trials: Trials, values: np.ndarray) -> None:
    top = np.arange(len(rows)), values.argmax(axis=1)
    better = values[top] > best.payoff[rows]
    best.bids[rows[better]], best.payoff[rows[better]] = trials[top][better], values[top][better]

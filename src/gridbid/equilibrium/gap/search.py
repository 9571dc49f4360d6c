"""The search for a firm's best bids. It runs on many cases at once, each a firm in a period."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

GRID = 45
ZOOM_POINTS = 16
PEAKS = 3
SWEEPS = 3
UNDERCUT = 1e-6  # of the bid range

Trials = Float[np.ndarray, "case trial slot"]
Payoffs = Callable[[np.ndarray, Trials], Float[np.ndarray, "case trial"]]  # takes the cases' indices first


class Cases(NamedTuple):
    bids: Float[np.ndarray, "case slot"]
    low: Float[np.ndarray, "case slot"]
    high: Float[np.ndarray, "case slot"]
    mask: Bool[np.ndarray, "case slot"]
    cliffs: Float[np.ndarray, "case cliff"]  # prices at which a payoff may jump
    price_at_zero: Float[np.ndarray, "case slot"]  # a bid x offers the price price_at_zero + x * price_per_bid
    price_per_bid: Float[np.ndarray, "case slot"]
    undercut: float  # how far to either side of a cliff to try, as a share of the range

    def take(self, rows: np.ndarray) -> "Cases":
        return self._replace(**{name: getattr(self, name)[rows] for name in self._fields[:-1]})


class Best(NamedTuple):
    bids: Float[np.ndarray, "case slot"]
    payoff: Float[np.ndarray, "case"]


class Response(NamedTuple):
    bids: Float[np.ndarray, "case slot"]
    gain: Float[np.ndarray, "case"]


def best_response(payoffs: Payoffs, cases: Cases, zooms: int) -> Response:
    """Each zoom narrows a peak eightfold. With none, only the grid and the cliffs are tried."""
    everyone = np.arange(len(cases.bids))
    present = payoffs(everyone, cases.bids[:, None])[:, 0]
    best = Best(cases.bids.copy(), present.copy())
    several = np.flatnonzero(cases.mask.sum(axis=1) > 1)
    single = np.setdiff1d(everyone, several)
    _along_slot(payoffs, cases, best, single, 0, zooms)
    if len(several):
        # Sweeping slots one at a time can stall, so it starts both from the present bids and from the best joint move.
        joint = Best(best.bids.copy(), best.payoff.copy())
        _jointly(payoffs, cases, joint, several, zooms)
        for start in best, joint:
            rows = several
            for _ in range(SWEEPS):
                before = start.payoff[rows]
                for slot in range(cases.mask.shape[1]):
                    _along_slot(payoffs, cases, start, rows[cases.mask[rows, slot]], slot, zooms)
                _jointly(payoffs, cases, start, rows, zooms)
                rows = rows[start.payoff[rows] > before + 1e-7 * np.abs(before)]
        _keep_better(best, everyone, joint.bids[:, None], joint.payoff[:, None])
    return Response(best.bids, best.payoff - present)


def _along_slot(payoffs: Payoffs, cases: Cases, best: Best, rows: np.ndarray, slot: int, zooms: int) -> None:
    if not len(rows):
        return
    bids, chosen = best.bids[rows, None], np.arange(cases.bids.shape[1]) == slot
    points = marked_grid(cases.take(rows)._replace(bids=bids[:, 0]), slot, GRID)
    _along_line(payoffs, best, rows, lambda x: np.where(chosen, x[..., None], bids), points, zooms)


def marked_grid(cases: Cases, slot: np.ndarray | int, size: int) -> Float[np.ndarray, "case point"]:
    """Bids worth trying in one slot of each case."""
    chosen = np.arange(len(cases.bids)), slot, None
    per_bid = cases.price_per_bid[chosen]
    cliffs = (cases.cliffs - cases.price_at_zero[chosen]) / np.where(per_bid != 0, per_bid, np.nan)
    return _points(cases.low[chosen], cases.high[chosen], cases.bids[chosen], cliffs, cases.undercut, size)


def _jointly(payoffs: Payoffs, cases: Cases, best: Best, rows: np.ndarray, zooms: int) -> None:
    """All units to one price, those below it up to it, those above it down to it; and all shifted together."""
    if not len(rows):
        return
    own = cases.take(rows)
    low, high, at_zero, per_bid = (a[:, None] for a in (own.low, own.high, own.price_at_zero, own.price_per_bid))
    ends = np.concatenate([at_zero + low * per_bid, at_zero + high * per_bid], axis=1)
    ends = np.where(own.mask[:, None], ends, ends[..., :1]).reshape(len(rows), -1)
    cheapest, dearest = ends.min(axis=1, keepdims=True), ends.max(axis=1, keepdims=True)
    prices = _points(cheapest, dearest, dearest, own.cliffs, own.undercut)
    for combine in (lambda new, _: new, np.maximum, np.minimum):
        bids = best.bids[rows, None]

        def at_price(price: np.ndarray, combine: Callable = combine, bids: np.ndarray = bids) -> Trials:
            wanted = (price[..., None] - at_zero) / np.where(per_bid != 0, per_bid, np.inf)
            return np.where(per_bid != 0, np.clip(combine(wanted, bids), low, high), bids)

        _along_line(payoffs, best, rows, at_price, prices, zooms)
    bids, one = best.bids[rows, None], np.ones_like(cheapest)
    shifts = _points(-one, one, 0 * one, own.cliffs[:, :0], own.undercut)
    _along_line(payoffs, best, rows, lambda x: np.clip(bids + x[..., None] * (high - low), low, high), shifts, zooms)


def _points(
    low: np.ndarray, high: np.ndarray, present: np.ndarray, cliffs: np.ndarray, undercut: float, size: int = GRID
) -> Float[np.ndarray, "case point"]:
    """A grid, and a point just either side of each cliff, in rising order."""
    marks = np.concatenate([present, cliffs], axis=1)
    inside = (marks >= low - undercut * (high - low)) & (marks <= high + undercut * (high - low))
    marks = np.sort(np.where(inside, marks, np.inf), axis=1)
    marks[:, 1:][marks[:, 1:] == marks[:, :-1]] = np.inf
    marks = np.sort(marks, axis=1)[:, : np.isfinite(marks).sum(axis=1).max()]
    around = [marks + side * undercut * (high - low) for side in (-1, 1)]
    share = np.linspace(0, 1, size)
    return np.sort(np.clip(np.concatenate([low * (1 - share) + high * share, *around], axis=1), low, high), axis=1)


def _along_line(
    payoffs: Payoffs, best: Best, rows: np.ndarray, line: Callable[[np.ndarray], Trials], points: np.ndarray, zooms: int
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
    step = (points[:, -1:] - points[:, :1]) / (GRID - 1)
    low, high = points[:, :1, None], points[:, -1:, None]
    centres = _peaks(points, values, step)
    offsets = np.linspace(-1, 1, ZOOM_POINTS + 2)[1:-1]
    for zoom in range(zooms):
        points = np.clip(centres[..., None] + step[..., None] * offsets, low, high)
        values = evaluate(points.reshape(len(rows), -1)).reshape(points.shape)
        centres = np.take_along_axis(points, values.argmax(axis=2)[..., None], axis=2)[..., 0]
        if zoom == 1:
            centres = np.take_along_axis(centres, values.max(axis=2).argmax(axis=1)[:, None], axis=1)
        step = step * 2 / (ZOOM_POINTS + 1)


def _peaks(points: np.ndarray, values: np.ndarray, step: np.ndarray) -> np.ndarray:
    """The highest local maxima that lie more than a step apart."""
    edge = np.full((len(values), 1), -np.inf)
    local = (values >= np.c_[edge, values[:, :-1]]) & (values > np.c_[values[:, 1:], edge])
    values, found = np.where(local, values, -np.inf), []
    for _ in range(PEAKS):
        found.append(np.take_along_axis(points, values.argmax(axis=1)[:, None], axis=1))
        values = np.where(np.abs(points - found[-1]) < step * 0.9, -np.inf, values)
    return np.concatenate(found, axis=1)


def _keep_better(best: Best, rows: np.ndarray, trials: Trials, values: np.ndarray) -> None:
    top = np.arange(len(rows)), values.argmax(axis=1)
    better = values[top] > best.payoff[rows]
    best.bids[rows[better]], best.payoff[rows[better]] = trials[top][better], values[top][better]

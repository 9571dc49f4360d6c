"""A judge of equilibria on one node that shares no code with gridbid: flat offers, linear costs and a fixed load."""

import itertools

import numpy as np

NUDGE = 1e-9  # of the cap


def clear(offers, mw, load, cap):
    """For each row of offers, the lowest price that covers the load and each unit's output. Ties share by volume."""
    covered = ((offers[:, None, :] <= offers[:, :, None]) * mw).sum(axis=2) >= load * (1 - 1e-12)
    price = np.where(covered & (mw > 0), offers, cap).min(axis=1, keepdims=True).clip(max=cap)
    below, tied = mw * (offers < price), mw * (offers == price)
    left = load - below.sum(axis=1, keepdims=True)
    return price, below + tied * np.clip(left / np.maximum(tied.sum(axis=1, keepdims=True), 1e-300), 0, 1)


def replies(own, offers, cost, floor, cap):
    """Every way to offer that can differ in profit.

    The price ends at, just under or just over another's offer, or at a limit. Each of the firm's units offers that
    price, the floor or the cap, and those at the price either tie or run in order of cost.
    """
    marks = np.r_[offers[~own], floor, cap]
    prices = np.clip(marks[:, None] + NUDGE * cap * np.array([-1, 0, 1]), floor, cap).ravel()
    roles = np.array(list(itertools.product(range(3), repeat=own.sum())))
    steps = NUDGE * cap / 10 * np.argsort(np.argsort(-cost[own]))
    at = np.concatenate([prices[:, None] + 0 * steps, np.maximum(prices[:, None] - steps, floor)])
    trials = np.tile(offers, (len(at) * len(roles), 1))
    trials[:, own] = np.where(roles == 1, at[:, None], np.where(roles == 0, floor, cap)).reshape(-1, own.sum())
    return trials


def tolerance_used(firms, strategic, offers, cost, mw, capacity, load, floor, cap):
    """By firm, the mean over periods of its gain over its tolerance. `offers`, `cost` and `mw` are [period, unit]."""
    used = {}
    level = np.abs(cost).max(axis=0) @ capacity / capacity.sum()
    for firm in set(firms[strategic]):
        own, shares = firms == firm, []
        for period in range(len(load)):
            trials = np.vstack([offers[period], replies(own & strategic, offers[period], cost[period], floor, cap)])
            price, output = clear(trials, mw[period], load[period], cap)
            profit = ((price - cost[period]) * output)[:, own].sum(axis=1)
            size = capacity[own].sum() * max(abs(price[0, 0]), level / 10)
            shares.append((profit.max() - profit[0]) / max(0.01 * abs(profit[0]), 0.001 * size))
        used[firm] = np.mean(shares)
    return used

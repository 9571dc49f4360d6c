"""Equilibria without neural networks, period by period, beside the competitive and cartel outcomes."""

import dataclasses
from typing import NamedTuple

import numpy as np

from gridbid import work
from gridbid.equilibrium.gap.budget import TOO_MUCH
from gridbid.equilibrium.gap.deviations import deviations
from gridbid.equilibrium.gap.effort import FINAL, OFFERS_A_REPLY, needs_no_search, offers_per_search
from gridbid.equilibrium.gap.payoffs import Deviations, acted
from gridbid.equilibrium.gap.tolerance import Gains, measured
from gridbid.equilibrium.outcome import Scored, Scorer, set_beside
from gridbid.equilibrium.seeds.summary import distinct
from gridbid.equilibrium.solve import no_regret
from gridbid.equilibrium.solve.best_replies import take_turns
from gridbid.equilibrium.solve.cartel import cartel_bids
from gridbid.equilibrium.solve.periods import Bids, PeriodGames
from gridbid.equilibrium.solve.price_setters import price_setters
from gridbid.errors import InputError
from gridbid.learning.loop import seeded_key
from gridbid.market.game import MarketState
from gridbid.market.replies.exactness import replies_are_exact, suggestions_suffice
from gridbid.scoring.outcome import prices_paid
from gridbid.scoring.play import OFFERS_A_PLAY, Schedule, Strategy, play, take

MOST_STARTS = 6
USUAL_SWEEPS = 25  # at the cost of a full search, for the estimate of work
SETTLED = 1e-5  # a period is in pure equilibrium if the gains are below this share of its stakes
MIXED_DRAWS = 256
STREAM = (0,)


class Found(NamedTuple):
    equilibria: list[Scored]  # the lowest, the highest, and any others
    competitive: Scored
    cartel: Scored
    starts: int  # of iterated replies


def solve(scorer: Scorer, most_offers: float) -> tuple[Scored, Scored]:
    """The lowest equilibrium with the others listed in it, and the competitive outcome.

    A market whose search would clear over `most_offers` trial offers is refused.
    """
    found, competitive, cartel, starts = _worked_out(scorer, most_offers) or _searched(
        scorer._replace(tables=True), most_offers
    )
    outcomes = [scored.outcome for scored in found]
    prices = [end["price"] for end in outcomes[:2] if (end["equilibrium"] or end["mixed"]) and end["price"] is not None]
    summary = {
        "price_low": min(prices, default=None),
        "price_high": max(prices, default=None),
        "equilibria": [outcomes[group[0]] for group in sorted(distinct(outcomes))],
        "competitive": competitive.outcome,
        "cartel": cartel.outcome,
        "starts": starts,
    }
    return found[0]._replace(outcome=outcomes[0] | summary), competitive


def _worked_out(scorer: Scorer, most_offers: float) -> Found | None:
    """The price setters' equilibria, unless a search might better them. Each period is solved as it is played."""
    game, length = scorer.game, scorer.scenario_length
    if not replies_are_exact(game.market, game.rules):
        return None
    work.expect(length * game.size * (4 * OFFERS_A_PLAY + 2 * OFFERS_A_REPLY))
    lowest, highest, as_one = price_setters(game)
    untabled, competing = scorer._replace(tables=False), lowest._replace(competitive=np.True_)
    plays = (scorer, lowest, FINAL), (untabled, highest, FINAL), (untabled, as_one, None), (scorer, competing, None)
    untabled.score([lowest], STREAM, FINAL, 1)  # compiled once, before the threads start
    *ends, cartel, competitive = work.side_by_side(
        lambda play: play[0].score([play[1]], STREAM, play[2], length), plays
    )
    for scored in ends:
        set_beside(scored, competitive.outcome)
        scored.outcome.update(mixed=False, mixed_share=0.0)
    holds = all(max(scored.outcome["tolerance_used"].values()) * length <= 1 for scored in ends)
    too_large = length * offers_per_search(game) * USUAL_SWEEPS > most_offers / 10
    stands = holds or too_large or suggestions_suffice(game.market, game.rules)
    return Found(ends, competitive, cartel, 0) if stands else None


def _searched(scorer: Scorer, most_offers: float) -> Found:
    (games, copy), rng = _distinct_periods(scorer, most_offers), np.random.default_rng(0)
    game, rules = games.game, games.game.rules
    states = MarketState(games.periods.moment, None, None)
    setters = price_setters(game)[:2] if rules.spot.mechanism.has_one_price and rules.form.flat else ()
    bids, misses = _iterated(games, [acted(game, setter, states) for setter in setters], most_offers, rng)
    draws, mixing, mixed = _mixed(games, bids[0], misses, most_offers, rng)
    profiles = _with_ends_first(scorer, bids[:, copy])
    if mixing.any():
        profiles = np.where(mixing[copy, None, None], draws[:, copy], profiles[:2, None])
        found = [_score(scorer, profile, mixing[copy], take(mixed, copy)) for profile in profiles]
    else:
        found = [_score(scorer, profile[None]) for profile in profiles]
    as_one = acted(game, price_setters(game).cartel, states) if needs_no_search(game) else cartel_bids(games, rng)
    cartel = scorer.score([_scheduled(as_one[copy])], STREAM, None, len(copy))
    return Found([scored for scored, _ in found], found[0][1], cartel, len(bids))


def _iterated(
    games: PeriodGames, given: list[Bids], most_offers: float, rng: np.random.Generator
) -> tuple[Bids, np.ndarray]:
    """Where best replies lead from each starting point, and in each period the least gain left, of its stakes."""
    count, (agents, slots) = len(games.stakes), games.ranges[0].shape
    one_start = count * offers_per_search(games.game) * USUAL_SWEEPS
    # True cost, with two different first movers; the top of the range; and points between.
    others = np.maximum(games.truthful, games.at_share(rng.random((MOST_STARTS, 1, agents, slots))))
    points = [*given, games.truthful, games.truthful, games.ranges[1] + 0 * games.truthful, *others]
    starts = int(np.clip(most_offers / 10 / one_start, 1, MOST_STARTS))
    work.expect(starts * one_start)
    tried = games.take(np.tile(np.arange(count), starts))
    bids = take_turns(tried, np.concatenate(points[:starts]), np.repeat(np.arange(starts) % agents, count))
    misses = tried.gains(bids).reshape(starts, count, -1).sum(axis=-1) / games.stakes
    # In a period where one start failed to settle, it borrows from the one that came nearest.
    source = np.where(misses <= SETTLED, np.arange(starts)[:, None], misses.argmin(axis=0))
    return bids.reshape(starts, count, agents, slots)[source, np.arange(count)], misses.min(axis=0)


def _mixed(
    games: PeriodGames, bids: Bids, misses: np.ndarray, most_offers: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, Deviations]:
    """Draws of bids for the periods that do not settle, where they are nearer to equilibrium, and their gains."""
    rows, mixing = np.flatnonzero(misses > SETTLED), np.zeros(len(bids), bool)
    found = Deviations(np.zeros(bids.shape[:2]), bids, np.zeros(bids.shape[:2]))
    if not len(rows):
        return bids[None], mixing, found
    trials = bids.shape[1] * no_regret.ROUNDS * no_regret.worlds_per_round(games.game) * no_regret.LEVELS
    _refuse_over(most_offers, len(rows) * trials * games.game.size, f"{len(rows):,} periods that do not settle")
    work.expect(len(rows) * trials * games.game.size)
    mixture, draws = no_regret.average_play(games.take(rows), rng), np.repeat(bids[None], MIXED_DRAWS, axis=0)
    found.gains[rows], _, found.expected[rows], _ = mixture.deviations(rng)  # type: ignore[index]
    mixing[rows] = np.maximum(found.gains[rows], 0).sum(axis=1) < (misses * games.stakes)[rows]
    draws[:, rows] = mixture.draw(MIXED_DRAWS, rng).swapaxes(0, 1)
    return draws, mixing, found


def _with_ends_first(scorer: Scorer, bids: np.ndarray) -> np.ndarray:
    """Each period's lowest and its highest equilibrium, and then those of each start that differs in earnings."""
    played = [scorer.score([_scheduled(profile)], STREAM, None, len(profile)) for profile in bids]
    prices = np.nan_to_num([prices_paid(scored.played.kept.books) for scored in played])
    low, high, periods = prices.argmin(axis=0), prices.argmax(axis=0), np.arange(bids.shape[1])
    others = [group[0] for group in distinct([scored.outcome for scored in played])]
    return np.stack([bids[low, periods], bids[high, periods], *(bids[others] if len(others) > 1 else ())])


def _refuse_over(most_offers: float, needed: float, what: str) -> None:
    if needed > most_offers:
        raise InputError(
            f"solving {what} would take about {needed / most_offers:,.1f} times the trials allowed. {TOO_MUCH}"
        )


def _scheduled(bids: Bids) -> Strategy:
    return Strategy(Schedule(bids))


def _distinct_periods(scorer: Scorer, most_offers: float) -> tuple[PeriodGames, np.ndarray]:
    """Also which of them each period is. The search shares ties by volume, which is their mean under a random order."""
    game, length = scorer.game, scorer.scenario_length
    table = np.asarray(game.market.scenario.table)
    rounded = (table / np.maximum(np.abs(table).max(axis=0), 1e-300)).round(12)
    _, first, copy = np.unique(rounded, axis=0, return_index=True, return_inverse=True)
    _refuse_over(most_offers, len(first) * offers_per_search(game) * USUAL_SWEEPS, f"{len(first):,} different periods")
    anything = np.repeat(np.asarray(game.spaces.action_low)[None], length, axis=0)
    truthful = _scheduled(anything)._replace(truthful=np.True_)
    periods = take(play(game, truthful, seeded_key(*STREAM), length, np.sort(first)).kept, first.argsort().argsort())
    periods = periods._replace(moment=periods.moment._replace(tie_chance=periods.moment.tie_chance[:, :0]))
    game = dataclasses.replace(game, rules=dataclasses.replace(game.rules, random_ties=False))
    return PeriodGames(game, periods), copy.ravel()


def _score(
    scorer: Scorer, draws: np.ndarray, mixing: np.ndarray | None = None, mixed: Deviations | None = None
) -> tuple[Scored, Scored]:
    """`draws` are bids for every period. In those that are `mixing`, the gains against the whole mixture count."""
    length, strategies = scorer.scenario_length, [_scheduled(bids) for bids in draws]
    scored, competitive = scorer.score_beside_competition(strategies, STREAM, FINAL if mixed is None else None, length)
    if mixing is None or mixed is None:
        scored.outcome.update(mixed=False, mixed_share=0.0)
        return scored, competitive
    game = scorer.game
    kept = play(game, strategies[0], seeded_key(*STREAM), length, np.arange(length)).kept
    pure = deviations(game, strategies[0], kept, FINAL, np.random.default_rng(0))
    gains = measured(game, scorer.tolerance, kept, pure)
    against_all = measured(game, scorer.tolerance, kept, mixed._replace(beyond=pure.beyond))
    gains = Gains(*(np.where(mixing[:, None], *tables) for tables in zip(against_all, gains, strict=True)))
    outcome = scorer.with_gap(scored.outcome, gains, np.arange(length), thorough=True)
    kind = "lower_bound" if outcome["nash_gap_kind"] == "lower_bound" or kept.actions.shape[2] > 1 else "estimated"
    outcome |= {"nash_gap_kind": kind, "nash_gap_error": None, "mixed": True, "mixed_share": float(mixing.mean())}
    return scored._replace(outcome=outcome, gains=gains.money), competitive

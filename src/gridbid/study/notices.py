"""Sentences that name the settings that a study gives and that have no effect."""

from collections.abc import Iterable, Iterator

from gridbid.study.base import Settings
from gridbid.study.learner import ActorCriticSettings, LearnerSettings, QLearningSettings
from gridbid.study.market import Market
from gridbid.study.quantities import Cycle, SeriesFile, is_table
from gridbid.study.study import Study

MOST_NAMED = 5
Idle = tuple[str, str]  # a dotted key, and why it has no effect


def sentences(found: Iterable[Idle]) -> list[str]:
    """One for each reason. A key takes the first reason found for it."""
    reasons: dict[str, str] = {}
    by_reason: dict[str, list[str]] = {}
    for key, reason in found:
        reasons.setdefault(key, reason)
    for key, reason in reasons.items():
        by_reason.setdefault(reason, []).append(key)
    return [f"{_listed(keys)} {'have' if keys[1:] else 'has'} no effect: {why}." for why, keys in by_reason.items()]


def idle_in_market(study: Study) -> Iterator[Idle]:
    market, bidding = study.market, study.market.bidding
    bidders = [unit for unit in market.generators if unit.strategic and unit.in_service]
    if bidding.form != "steps":
        yield from _given(bidding, "market.bidding", "steps", f"the form is {bidding.form}, not steps")
    if not bidders:
        yield from _given(bidding, "market.bidding", "range offer_cap", "no generator is strategic")
        yield from _given(market, "market", "hedge", "no generator is strategic")
    elif all(unit.bid_range for unit in bidders):
        yield from _given(bidding, "market.bidding", "range", "every strategic generator has its own bid_range")
    priced = {fuel.casefold() for fuel in market.fuel_prices}
    for unit in market.generators:
        place = f"market.generators.{unit.name}"
        if not unit.strategic:
            passive = "a generator with `strategic: false` offers its cost"
            yield from _given(unit, place, "bid_range", passive)
            yield from [(f"reference_bids.{unit.name}", passive)] * (unit.name in study.reference_bids)
        if (unit.fuel or "").casefold() in priced:
            yield from _given(unit, place, "fuel_price", "market.fuel_prices has a price for that fuel")
    yield from _idle_in_demand(market)
    for place, part in _parts(market, "market"):
        if not (market.lines or market.dc_lines or market.buses) and "bus" in type(part).model_fields:
            yield from _given(part, place, "bus", "without market.lines, the market is one node")
        if isinstance(part, Cycle) and not part.daily_swing:
            yield from _given(part, place, "peak_hour", "there is no daily_swing")
        if isinstance(part, SeriesFile) and (is_table(part.file) or str(part.file).endswith((".xlsx", ".parquet"))):
            yield from _given(part, place, "encoding", "the series is not in a text file")


def _idle_in_demand(market: Market) -> Iterator[Idle]:
    for place, entry in _items(market.demand, "market.demand"):
        if entry.load is None:
            yield from _given(entry, place, "follows_profile", "market.load_profile never scales an elastic buyer")
        elif market.load_profile == 1 and entry.name != f"shunt{entry.bus}":  # a MATPOWER case's own setting
            yield from _given(entry, place, "follows_profile", "there is no market.load_profile")
    if not any(entry.load is not None and entry.follows_profile for entry in market.demand):
        yield from _given(market, "market", "load_profile", "no load follows it")
    demands = [market.load_profile, *(entry.intercept if entry.load is None else entry.load for entry in market.demand)]
    if all(isinstance(demand, float) for demand in demands):
        yield from _given(market, "market", "hide_load", "demand never changes, so every firm knows it")


def idle_in_learner(learner: LearnerSettings) -> Iterator[Idle]:
    rules = []
    if isinstance(learner, ActorCriticSettings):
        schedule = "noise_decay noise_shape"
        rules = [
            (learner.replay == "uniform", "priority_exponent importance_exponent", "learner.replay is uniform"),
            (not learner.priority_exponent, "importance_exponent", "with a priority_exponent of 0, replay is uniform"),
            (not learner.discount, "soft_update target_noise", "with a discount of 0, no target network is used"),
            (learner.noise == learner.final_noise, f"noise_hold {schedule}", "noise and final_noise are equal"),
            (learner.noise_hold == 1, f"final_noise {schedule}", "with a noise_hold of 1, the noise never falls"),
            (not learner.noise_decay, "noise_shape", "with a noise_decay of 0, the noise falls at once"),
        ]
    elif isinstance(learner, QLearningSettings):
        rules = [(learner.epsilon_decay == 1, "final_epsilon", "with an epsilon_decay of 1, every bid is random")]
    for applies, keys, reason in rules:
        yield from _given(learner, "learner", keys, reason) if applies else ()


def idle_without_training(study: Study, verb: str, changed: Iterable[str]) -> Iterator[Idle]:
    """A study file's learner is there for `train`, so only one that is `changed` for this command can mislead."""
    nobody_learns = f"`{verb}` trains nothing and plays no trained policy"
    yield from ((key, nobody_learns) for key in changed if key.split(".")[0] == "learner")
    yield from _given(study, "", "start_from", nobody_learns)
    yield from _given(study.market, "market", "hold_out", f"`{verb}` takes every period")


def idle_without_chance(market: Market) -> Iterator[Idle]:
    for place, part in _parts(market, "market"):
        keys = " ".join(key for key in ("outage_rate", "noise") if key in type(part).model_fields)
        yield from _given(part, place, keys, "`clear` draws no outages and no noise, as `solve` and `train` do")


def _given(settings: Settings, place: str, keys: str, reason: str) -> Iterator[Idle]:
    """A stored study writes out every default, so a value counts as given only if it is another."""
    for key in keys.split():
        if getattr(settings, key) != type(settings).model_fields[key].default:
            yield f"{place}.{key}".lstrip("."), reason


def _items(items: list, place: str) -> Iterator[tuple]:
    return ((f"{place}.{item.name or index}", item) for index, item in enumerate(items))


def _parts(node: object, place: str) -> Iterator[tuple[str, Settings]]:
    """All settings within a section, each with its dotted key."""
    children: Iterable[tuple] = ()
    if isinstance(node, Settings):
        yield place, node
        children = ((f"{place}.{key}", value) for key, value in node)
    elif isinstance(node, dict):
        children = ((f"{place}.{key}", value) for key, value in node.items())
    elif isinstance(node, list) and node and isinstance(node[0], Settings):
        children = _items(node, place)
    for key, child in children:
        if isinstance(child, Settings | dict | list):
            yield from _parts(child, key)


def _listed(keys: list[str]) -> str:
    *most, last = keys if len(keys) <= MOST_NAMED else [*keys[: MOST_NAMED - 1], f"{len(keys) - MOST_NAMED + 1:,} more"]
    return f"{', '.join(most)} and {last}" if most else last

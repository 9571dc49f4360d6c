"""What a market run found, in plain words."""

from gridbid.reports.market.verdict_lines import doubling_lines, hedge_lines, hedge_text, price_range_lines, range_lines
from gridbid.reports.market.view import Group, MarketView, Outcome, mean_of
from gridbid.reports.page import Finding
from gridbid.reports.wording import GAP_KINDS, counted, gap_text, listed, number, percent, seeds_text, span

SAME = 0.005  # the share by which two prices may differ and be called the same
MATERIAL_PROFIT = 0.001  # of the production cost
OFTEN = 0.05  # of the periods


def lead_findings(view: MarketView) -> list[Finding]:
    found = [
        *(Finding(*line, caution=True) for line in range_lines(view.outcomes)),
        _price(view),
        *(Finding(*line) for line in price_range_lines(view.run.summary)),
        _equilibrium(view),
        *(Finding(*line) for line in hedge_lines(view.outcomes, view.price_by_hedge, view.market.get("hedge"))),
        *(Finding(*line, caution=True) for line in doubling_lines(view.outcomes)),
        *(_market_power(view, group) for group in view.shown),
        _placing(view),
    ]
    return [finding for finding in found if finding]


def against(price: float, level: float, name: str) -> str:
    if abs(price - level) <= SAME * abs(level):
        return f"about the same as {name} of {number(level)}"
    # A percentage of a price at or below zero means nothing.
    distance = percent(abs(price / level - 1)) if level > 0 else number(abs(price - level))
    return f"{distance} {'above' if price > level else 'below'} {name} of {number(level)}"


def _price_text(group: Group) -> str:
    price, competitive = mean_of(group.outcomes, "price"), mean_of(group.outcomes, "competitive_price")
    if price is None:
        return "undefined, as nothing is served"
    if not group.settled and " to " in (prices := span(outcome["price"] for outcome in group.outcomes)):
        return f"{prices} per MWh, against the competitive price of {number(competitive)}"
    beside = "" if competitive is None else f", {against(price, competitive, 'the competitive price')}"
    return f"{number(price)} per MWh{beside}"


def _price(view: MarketView) -> Finding:
    equilibria, hedge = view.equilibria, hedge_text(view.market.get("hedge", 0))
    details = [
        f"{group.label} ({seeds_text(group.outcomes)}): {_price_text(group)}."
        + " That is an average over late training." * (group.typical["verdict"] == "cycling")
        for group in view.groups
        if not group.settled or (len(equilibria) > 1 and group in view.shown)
    ]
    if len(equilibria) == 1:
        headline = f"In equilibrium the price is {_price_text(equilibria[0])}, {hedge}."
    elif equilibria:
        prices = span(mean_of(group.outcomes, "price") for group in equilibria)
        headline = f"The seeds reached {len(equilibria)} different equilibria, priced at {prices} per MWh, {hedge}."
    else:
        headline = "No seed reached an equilibrium, so these prices are not a prediction."
        details.append(f"They are {hedge}.")
    details.append("Prices are weighted by load. The competitive one is paid if every unit offers its marginal cost.")
    return Finding(headline, " ".join(details), caution=not equilibria)


def _equilibrium(view: MarketView) -> Finding:
    outcomes, settled = view.outcomes, sum(len(group.outcomes) for group in view.equilibria)
    headline = f"{settled} of {counted(len(outcomes), 'seed')} reached an equilibrium."
    worst = max(outcomes, key=lambda outcome: outcome["nash_gap"])
    if settled and worst["nash_gap_kind"] == "lower_bound":
        headline = f"In {settled} of {counted(len(outcomes), 'seed')}, no better reply was found."
    truthful, untrained = (number(worst[key]["nash_gap"]) for key in ("truthful", "untrained"))
    in_seed = f" in the worst seed ({worst['seed']})" * (len(outcomes) > 1)
    detail = (
        f"The Nash gap, what the firms could still gain by changing their bids, is "
        f"{gap_text(worst)}{in_seed}, "
        f"beside {truthful} for truthful and {untrained} for untrained bidding."
    )
    if worst["worst_firm"] is not None:
        detail += f" The firm farthest from its best bid is {worst['worst_firm']}, most of all at {worst_time(worst)}."
    if worst["nash_gap_kind"] == "lower_bound":
        detail += f" The gap is {GAP_KINDS['lower_bound']} because the search may have missed a better bid."
        detail += " Where none was found that passes the tolerance, a seed counts as an equilibrium." * bool(settled)
    if names := dict.fromkeys(found["name"] for outcome in outcomes for found in outcome["diagnoses"]):
        detail += f" Diagnosed: {listed(name.replace('_', ' ') for name in names)}."
    detail += " The causes, and what to try, are below." * (settled < len(outcomes))
    return Finding(headline, detail, caution=settled < len(outcomes))


def worst_time(outcome: Outcome) -> str:
    if outcome["worst_period"] is None:
        return "-"
    hour, period = outcome["worst_hour"], outcome["worst_period"]
    return f"hour {hour:.4g}" + f" (period {period})" * (period != hour)


def _market_power(view: MarketView, group: Group) -> Finding:
    extra, least = group.extra_profits, MATERIAL_PROFIT * abs(group.typical["cost"]) + 1e-9
    gainers = sorted((firm for firm in extra if extra[firm] > least), key=lambda firm: -extra[firm])
    shares = group.means("price_setting_shares")
    setters = sorted((name for name in shares if shares[name] >= OFTEN), key=lambda name: -shares[name])
    setters = setters or [name for name in [max(shares, key=shares.__getitem__)] if shares[name] > 0]
    where = "" if len(view.groups) == 1 and group.settled else f"{group.label} ({seeds_text(group.alike)}): "
    if gainers:
        headline = f"{where}{gainers[0]} gains most {'from market power' if group.settled else 'over competition'}."
        amounts = listed((f"{number(extra[firm])} for {firm}" for firm in gainers), 4)
        detail = f"Profit per hour above the competitive outcome: {amounts}."
    else:
        headline, detail = f"{where}No firm earns noticeably more than under competition.", ""
    if setters:
        owned = {name: f"{name} of {firm}" if firm != name else name for name, firm in view.owners.items()}
        often = listed((f"{owned[name]} ({percent(shares[name])} of periods)" for name in setters), 3)
        detail += (
            f" The {'price is set' if view.market['pricing'] == 'uniform' else 'marginal offer is made'} by {often}."
        )
    return Finding(headline, detail.strip())


def _solved_price(solved: Outcome) -> str:
    gap = solved.get("nash_gap_percent")
    left = f", with a gap of {percent(gap / 100)}" if gap else ""
    return number(solved["price"]) + f" (mixed{left})" * solved["mixed"]


def _placing(view: MarketView) -> Finding | None:
    solved = view.run.summary.get("benchmarks") or {}
    if "competitive" not in solved:
        return None
    low, high = solved["competitive"]["price"], solved["cartel"]["price"]
    equilibria = view.solved_equilibria
    prices = listed(dict.fromkeys(map(_solved_price, equilibria)))
    middle = f"{prices} in equilibrium" if equilibria else "no equilibrium that it could find"
    detail = f"The solver gives {number(low)} under competition, {middle}, and {number(high)} under a cartel."
    detail += " It works on a small sample of the draws, which can miss rare shortages." * bool(solved.get("sampled"))
    group = view.groups[0]
    if (price := mean_of(group.alike, "price")) is None:
        return Finding("There is no learned price to place.", detail)
    subject = (
        "The learned price" if len(view.groups) == 1 and group.settled else f"The price of {seeds_text(group.alike)}"
    )
    places = []
    if equilibria:
        nearest = min((one["price"] for one in equilibria), key=lambda level: abs(level - price))
        places.append(against(price, nearest, "the solved equilibrium price"))
    if low is not None and high is not None and low <= price <= high and high - low > SAME * abs(high):
        places.append(f"{percent((price - low) / (high - low))} of the way from competition to a cartel")
    return Finding(f"{subject} is {', and '.join(places) or number(price)}.", detail)

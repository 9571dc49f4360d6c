"""A whole study, and the wording of what is wrong with one."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, ValidationError, field_serializer, model_validator
from pydantic_core import ErrorDetails

from gridbid.errors import InputError, suggest
from gridbid.rules.digest import digest
from gridbid.study.base import Name, Settings
from gridbid.study.learner import FAMILIES, ActorCriticSettings, LearnerSettings, WhatIfSettings, family
from gridbid.study.market import Market
from gridbid.study.navigation import Navigation
from gridbid.study.quantities import Range

# A store earns nothing now by buying, so without the penalty an actor can stick at selling.
WITH_STORAGE = {"discount": 0.99, "saturation_penalty": 0.002}
NOT_RULES = {
    "generators",
    "demand",
    "buses",
    "lines",
    "dc_lines",
    "load_profile",
    "storage",
    "fuel_prices",
    "co2_price",
}


class Start(Settings):
    run: str
    """The run's folder. Seed n starts from that run's seed n, and round again if it has fewer."""
    frozen: list[Name] | Literal["all"] = []
    """The agents that keep their policy while the others learn, or `all` that the run has."""


class BaseStudy(Settings):
    source: str = Field("study", exclude=True)
    """Where it came from, for messages."""
    description: str = ""
    """One line, for lists and the report."""
    learner: LearnerSettings = WhatIfSettings()
    """How the agents learn."""
    start_from: Start | None = None
    """A finished run whose policies the agents start with."""

    def written_out(self) -> dict[str, Any]:
        """With every rule and setting, so that a run means the same under a later release's defaults."""
        return self.model_dump()


class Study(BaseStudy):
    kind: ClassVar[str] = "market"
    market: Market
    """Generators, demand, network and rules."""
    reference_bids: dict[str, float | Range] = {}
    """Known equilibrium bids by generator, each a number or a range, which the report marks."""

    def written_out(self) -> dict[str, Any]:
        data, rules = self.model_dump(by_alias=True, exclude_defaults=True), self.market.model_dump(exclude=NOT_RULES)
        market = {**rules, **data["market"], "bidding": rules["bidding"]}
        return data | {"market": market, "learner": self.learner.model_dump()}

    @model_validator(mode="after")
    def _references_exist(self) -> Self:
        names = [generator.name for generator in self.market.generators]
        for name in set(self.reference_bids) - set(names):
            raise ValueError(f"reference_bids names '{name}', which is no generator. {suggest(name, names)}")
        return self


class NavigationStudy(BaseStudy):
    kind: ClassVar[str] = "navigation"
    navigation: Navigation


class GameStudy(BaseStudy):
    kind: ClassVar[str] = "game"
    game: Any
    """A gridbid.Game of the user's."""

    @field_serializer("game")
    def _described(self, game: Any) -> str:
        return f"{type(game).__name__} {digest(game)}"


AnyStudy = Study | NavigationStudy | GameStudy


def validate(raw: Mapping[str, Any], source: str) -> AnyStudy:
    kinds = [kind for kind in (Study, NavigationStudy, GameStudy) if kind.kind in raw] or [Study]
    if len(kinds) > 1:
        raise InputError(f"{source} has both `{kinds[0].kind}` and `{kinds[1].kind}`. A study is one or the other.")
    for key in raw:
        sections: dict[str, type[Settings]] = {
            "market": Market,
            "navigation": Navigation,
            "learner": ActorCriticSettings,
        }
        homes = [name for name, model in sections.items() if key in model.model_fields]
        if homes or key == "source":
            hint = f" It belongs under {homes[0]}, as {homes[0]}.{key}." if homes else ""
            raise InputError(f"{source}: unknown key '{key}'.{hint}")
    market, learner = raw.get("market"), raw.get("learner")
    if isinstance(market, Mapping) and market.get("storage") and family(learner) == FAMILIES["ddpg"]:
        raw = {**raw, "learner": {**WITH_STORAGE, **raw["learner"]}}
    try:
        return kinds[0].model_validate({**raw, "source": source, "description": str(raw.get("description") or "")})
    except ValidationError as error:
        problems = problems_of(error, raw)
        more = [f"and {len(problems) - 5} more"] if len(problems) > 5 else []
        raise InputError("\n".join(f"{source}: {problem}" for problem in problems[:5] + more)) from None


def with_frozen(study: AnyStudy, frozen: Any) -> AnyStudy:
    try:
        start = Start.model_validate({**dict(study.start_from or {}), "frozen": frozen})
    except ValidationError:
        raise InputError(f"--freeze needs the names of agents, or all, not {frozen!r:.60}.") from None
    return study.model_copy(update={"start_from": start})


def problems_of(error: ValidationError, raw: Any) -> list[str]:
    return list(dict.fromkeys(_describe(problem, raw) for problem in error.errors()))


def _describe(problem: ErrorDetails, raw: Any) -> str:
    place, given, context = _place(problem["loc"], raw), problem["input"], problem.get("ctx", {})
    match problem["type"]:
        case "value_error":
            text = str(context["error"])
        case "missing":
            text = "is missing; add it"
        case "literal_error":
            text = f"'{given}' is not allowed. {suggest(given, context['expected'].split(chr(39))[1::2] or [1, 2])}"
        case "union_tag_not_found" if isinstance(given, Mapping):
            text = f"unknown algorithm '{given['algorithm']}'. {suggest(given['algorithm'], FAMILIES)}"
        case "union_tag_not_found" | "model_type":
            text = f"needs keys and values, not {given!r:.60}"
        case "tuple_type":
            text = f"needs a pair such as [1, 2], not {given!r:.60}"
        case "float_parsing" if "<number>" in problem["loc"]:
            text = f"should be a number, not {given!r:.60}. Write a series as {{file: load.csv, column: MW}}."
        case "too_long" | "too_short":
            text = problem["msg"].replace(" after validation", "")
        case _:
            text = f"{problem['msg'].replace('Input should', 'should').split(', unable')[0]}, not {given!r:.60}"
    return f"{place}: {text}" if place else text


def _place(location: tuple[int | str, ...], raw: Any) -> str:
    """The dotted key as `--set` spells it, with list items under their names."""
    parts = []
    for key in location:
        if isinstance(raw, list) and isinstance(key, int) and key < len(raw):
            raw = raw[key]
            parts.append(str(raw.get("name") or key) if isinstance(raw, Mapping) else str(key))
        elif isinstance(raw, Mapping) and not str(key).startswith("<"):
            raw = raw.get(key)
            parts.append(str(key))
    return ".".join(parts)

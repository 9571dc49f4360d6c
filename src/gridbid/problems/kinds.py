"""The kinds of Problem, by the section that a study has."""

from gridbid.problems.market import MarketProblem
from gridbid.problems.problem import Problem
from gridbid.problems.teams import NavigationProblem, OwnProblem
from gridbid.study.study import AnyStudy

PROBLEMS: dict[str, type[Problem]] = {"market": MarketProblem, "navigation": NavigationProblem, "game": OwnProblem}


def problem_of(study: AnyStudy) -> Problem:
    return PROBLEMS[study.kind].of(study)

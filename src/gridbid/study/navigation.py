"""The `navigation` section of a study."""

from typing import Annotated, Literal

from pydantic import Field

from gridbid.study.base import Count, Settings

REACH = 0.1  # an agent this near covers a target


class Navigation(Settings):
    agents: Annotated[Count, Field(le=32)] = 4
    """And as many targets."""
    steps: Annotated[Count, Field(le=1000)] = 30
    """In an episode, which goes on after success."""
    reward: Literal["group_goal", "individual_sum", "distance"] = "group_goal"
    """1 while all targets are covered; 1 for each target with just one agent; or minus the targets' mean distance."""
    targets: Literal["random", "fixed"] = "random"
    """Uniform and more than 0.2 apart, or on a circle of radius 0.5."""
    view: Literal["fixed", "sorted"] = "fixed"
    """The order in which an agent sees targets and teammates: by number, or nearest first."""

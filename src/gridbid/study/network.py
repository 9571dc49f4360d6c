"""The lines of a study."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from gridbid.study.base import Name, NonNegative, Number, Settings


class Branch(Settings):
    name: Name | None = None
    """For `--set` and the results. Left out: `from-to`."""
    start: Name = Field(alias="from")
    """Flow is positive away from this bus."""
    end: Name = Field(alias="to")
    """The other bus."""
    limit: NonNegative | None = None
    """MW, in either direction. Left out: none."""
    flow_range: tuple[Number | None, Number | None] = (None, None)
    """[least, most] MW, where the directions differ; it holds beside `limit`."""
    in_service: bool = True
    """If false, it is left out."""

    @property
    def bounds(self) -> tuple[float, float]:
        limit = float("inf") if self.limit is None else self.limit
        least, most = self.flow_range
        return -limit if least is None else max(-limit, least), limit if most is None else min(limit, most)

    @model_validator(mode="after")
    def _can_carry_something(self) -> Self:
        if self.start == self.end:
            raise ValueError(f"from and to are both bus {self.start}; a line joins two buses")
        if self.bounds[0] > self.bounds[1]:
            raise ValueError("no flow lies within both flow_range and limit; write flow_range as [least, most]")
        return self


class Line(Branch):
    reactance: Number
    """In any one unit; only the ratios between lines matter."""
    shift: Number = 0
    """MW that a phase shifter adds at equal bus angles."""

    @model_validator(mode="after")
    def _has_reactance(self) -> Self:
        if self.reactance == 0:
            raise ValueError("reactance is 0; give it a small value, or make the two buses one")
        return self


class DcLine(Branch):
    loss_fixed: Number = 0
    """MW lost at any flow."""
    loss_share: Annotated[Number, Field(ge=0, lt=1)] = 0
    """The share of the flow that is lost."""

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if self.bounds[1] - self.bounds[0] == float("inf"):
            raise ValueError("a DC line needs a limit, or both ends of flow_range")
        return self

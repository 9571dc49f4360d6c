"""The ways to give a load, cost or availability."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from gridbid.study.base import Name, NonNegative, Number, Positive, Settings, in_order

Range = Annotated[tuple[Number, Number], AfterValidator(in_order)]
Time = Annotated[str, BeforeValidator(str), Field(min_length=1, max_length=40)]  # YAML makes dates of its own
MOST_PERIODS = 200_000


class Cycle(Settings):
    """mean + daily_swing * cos(2 pi (hour - peak_hour) / 24) + Gaussian noise."""

    mean: Number
    """The daily mean."""
    daily_swing: NonNegative = 0
    """From the mean to the peak."""
    peak_hour: Annotated[Number, Field(ge=0, le=24)] = 16
    """The hour of the peak."""
    noise: NonNegative = 0
    """Standard deviation, drawn anew each period."""


class Uniform(Settings):
    """Drawn anew each episode."""

    uniform: Range
    """[low, high]."""


class SeriesFile(Settings):
    """A column of a table; see the page on time series."""

    file: Any
    """A CSV, XLSX or Parquet file, relative to the study file; in Python also a pandas object."""
    column: Annotated[list[Name], BeforeValidator(lambda given: given if isinstance(given, list) else [given])] = []
    """One header, or a list of headers to sum."""
    where: dict[Name, Name] | None = None
    """Keep the rows with these values, such as `{zone: RTO}`."""
    unit: str | None = None
    """The unit of a load, if the header has none."""
    timezone: str | None = None
    """An IANA zone, such as `Europe/Berlin`."""
    stamp: Literal["start", "end"] | None = None
    """Which end of its interval a time stamp marks."""
    time_column: Name | None = None
    """The header of the time stamps."""
    date_format: str | None = None
    """A `strptime` format."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    sheet: Name | None = None
    """The sheet of a workbook."""
    encoding: str | None = None
    """Such as `gbk`; UTF-8 if left out."""
    start: Time | None = None
    """Leave out what begins before this date or time."""
    end: Time | None = None
    """Leave out what begins at or after this one."""
    fill: Literal["interpolate", "previous"] | None = None
    """How to fill gaps; without it a gap is an error."""
    resample: Positive | None = None
    """Minutes per period."""
    scale: Number | None = None
    """Multiply every value by this."""
    peak: Positive | None = None
    """Scale the series so that its largest value is this."""

    @model_validator(mode="after")
    def _one_scaling(self) -> Self:
        if self.scale is not None and self.peak is not None:
            raise ValueError("give scale or peak, not both")
        return self


def is_table(value: object) -> bool:
    """Whether this is a pandas object, without the cost of importing pandas."""
    return hasattr(value, "iloc")


def _kind(given: Any) -> str:
    if isinstance(given, Settings):
        given = type(given).model_fields
    if not isinstance(given, Mapping):
        return "<list>" if isinstance(given, list | tuple) else "<number>"
    # Nearest by keys, so that a misspelt key is reported against the form that was meant.
    forms: dict[str, type[Settings]] = {"<cycle>": Cycle, "<uniform>": Uniform, "<file>": SeriesFile}
    stems = {str(key)[:3].lower() for key in given}
    return max(forms, key=lambda tag: len(stems & {key[:3] for key in forms[tag].model_fields}) + (tag[1:-1] in given))


Quantity = Annotated[
    Annotated[Number, Tag("<number>")]
    | Annotated[list[Number], Field(min_length=1, max_length=MOST_PERIODS), Tag("<list>")]
    | Annotated[Cycle, Tag("<cycle>")]
    | Annotated[Uniform, Tag("<uniform>")]
    | Annotated[SeriesFile, Tag("<file>")],
    Discriminator(_kind),
]

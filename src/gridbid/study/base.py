"""What all settings share: strict keys, finite numbers and names as text."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from gridbid.errors import suggest


def _not_a_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"needs a number, not {str(value).lower()}")
    return value


Number = Annotated[float, BeforeValidator(_not_a_truth_value), Field(ge=-1e15, le=1e15)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
Count = Annotated[int, BeforeValidator(_not_a_truth_value), Field(ge=1)]
Name = Annotated[str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True)]


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        validate_default=True,
        allow_inf_nan=False,
        str_strip_whitespace=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            keys = [field.alias or name for name, field in cls.model_fields.items()]
            shown = [field.alias or name for name, field in cls.model_fields.items() if not field.exclude]
            for key in given:
                if key not in keys:
                    raise ValueError(f"unknown key '{key}'. {suggest(key, shown)}")
        return given


def in_order(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError(f"write the lower end first: [{pair[1]:g}, {pair[0]:g}]")
    return pair

"""Settings that may be a Python function."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import SerializerFunctionWrapHandler, ValidatorFunctionWrapHandler, WrapSerializer, WrapValidator

from gridbid.rules.own import OwnRule


def _read(given: Any, usual: ValidatorFunctionWrapHandler) -> Any:
    if callable(given):
        return given if isinstance(given, OwnRule) else OwnRule.of(given)
    if isinstance(given, Mapping) and given.keys() == {"function", "digest"}:
        return OwnRule(str(given["function"]), str(given["digest"]))
    return usual(given)


def _written(value: Any, usual: SerializerFunctionWrapHandler) -> Any:
    return value.stored() if isinstance(value, OwnRule) else usual(value)


def _nothing_else(given: Any, usual: ValidatorFunctionWrapHandler) -> Any:
    if given is not None:
        raise ValueError("takes a function, so it can be set only from Python")


def or_function(usual: Any) -> Any:
    """The type of a setting that takes a function beside its usual values."""
    return Annotated[usual, WrapValidator(_read), WrapSerializer(_written)]


NOTHING_ELSE = Annotated[Any, WrapValidator(_nothing_else)]

"""Telling one game or function of a user's from another without storing its code."""

import functools
import hashlib
import inspect
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def digest(game: Any) -> str:
    """Of its values, and of the methods and plain attributes of the classes that the user wrote."""
    written = [
        kind for kind in type(game).__mro__ if kind.__module__.split(".")[0] not in ("gridbid", "equinox", "builtins")
    ]
    members = [{name: getattr(game, name) for name in vars(kind) if not name.startswith("_")} for kind in written]
    return _hashed([members, vars(game)])


def function_digest(function: Any) -> str:
    """Of its code, and of the values that it takes from around it."""
    if isinstance(function, functools.partial):
        return _hashed([function_digest(function.func), function.args, function.keywords])
    if not isinstance(function, FunctionType):
        return digest(function) if hasattr(function, "__dict__") else _hashed(function)
    around = inspect.getclosurevars(function)
    return _hashed([function, function.__defaults__, function.__kwdefaults__, around.nonlocals, around.globals])


def _hashed(value: Any) -> str:
    return hashlib.sha256(repr(_plain(value)).encode()).hexdigest()[:16]


def _plain(value: Any) -> Any:
    value = getattr(value, "__func__", value)
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, FunctionType):
        return _plain(value.__code__)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _plain(value.co_consts)
    if isinstance(value, dict | list | tuple):
        return [_plain(item) for item in (value.items() if isinstance(value, dict) else value)]
    if hasattr(value, "shape"):
        return value.shape, np.asarray(value).tobytes()
    return _plain(vars(value)) if hasattr(value, "__dataclass_fields__") else repr(value).partition(" at 0x")[0]

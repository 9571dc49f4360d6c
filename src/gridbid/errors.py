"""The errors that gridbid raises on purpose."""

import difflib
from collections.abc import Iterable


class GridbidError(Exception):
    """A failure with a message meant for the user."""


class InputError(GridbidError, ValueError):
    """Bad input. The message names the file, the place and the fix."""


class ClearingError(GridbidError, RuntimeError):
    """A network clearing found no solution. Its prices were not used."""


def suggest(word: object, choices: Iterable[object], most: int = 25) -> str:
    """Name the choice nearest to a mistyped word, or list the choices."""
    names = {str(choice).casefold(): str(choice) for choice in choices}
    if near := difflib.get_close_matches(str(word).casefold(), names, n=1, cutoff=0.66):
        return f"Did you mean '{names[near[0]]}'?"
    listed = list(names.values())
    return f"Choose from: {', '.join(listed[:most])}{', ...' if len(listed) > most else '.'}"

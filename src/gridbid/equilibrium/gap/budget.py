"""A limit on the work of a search. Work is counted from shapes, not clocks, so it ends alike on any machine."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

from gridbid.errors import InputError

_budget: ContextVar[tuple[float, float] | None] = ContextVar("budget", default=None)  # seconds allowed, and spent


@contextlib.contextmanager
def limited_to(seconds: float) -> Iterator[None]:
    token = _budget.set((seconds, 0.0))
    try:
        yield
    finally:
        _budget.reset(token)


def spend(nanoseconds: float) -> None:
    if (budget := _budget.get()) is not None:
        allowed, spent = budget
        if spent > allowed:
            raise InputError(
                f"the search had not ended after about {allowed:,.0f} s of work. "
                "Use fewer periods or strategic generators, or `gridbid train`."
            )
        _budget.set((allowed, spent + nanoseconds / 1e9))

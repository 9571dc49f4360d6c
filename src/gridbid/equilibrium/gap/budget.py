"""A limit on the work of a search. It is a count of offers cleared, so a search ends alike on any machine."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

from gridbid import work
from gridbid.errors import InputError

TOO_MUCH = "Use fewer periods or strategic generators, or `gridbid train`."
_budget: ContextVar[tuple[float, float] | None] = ContextVar("budget", default=None)  # allowed, and spent


@contextlib.contextmanager
def limited_to(offers: float) -> Iterator[None]:
    token = _budget.set((offers, 0.0))
    try:
        yield
    finally:
        _budget.reset(token)


def spend(offers: int) -> None:
    work.count(offers)
    if (budget := _budget.get()) is not None:
        allowed, spent = budget
        if spent > allowed:
            raise InputError(f"the search had not ended after clearing {allowed:,.0f} trial offers. {TOO_MUCH}")
        _budget.set((allowed, spent + offers))

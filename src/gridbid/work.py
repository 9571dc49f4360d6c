"""How far a long calculation has come, counted in offers cleared, and the cores that it may use."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")


@dataclass
class _Work:
    report: Callable[[float], None] | None = None
    cores: int = 1
    expected: float = 0
    done: float = 0
    percent: int = 0


_work = _Work()  # a worker does one task at a time


@contextlib.contextmanager
def watched(report: Callable[[float], None], cores: int) -> Iterator[None]:
    global _work
    _work = _Work(report, cores)
    try:
        yield
    finally:
        _work = _Work()


def expect(offers: float) -> None:
    """This many more, from now on."""
    _work.expected = _work.done + offers


def count(offers: float) -> None:
    _work.done += offers
    if _work.report and (percent := min(int(100 * _work.done / (_work.expected or 1e300)), 99)) != _work.percent:
        _work.percent = percent
        _work.report(percent / 100)


def side_by_side(function: Callable[[T], U], items: Sequence[T]) -> list[U]:
    """In threads, which a compiled program leaves free to run."""
    if _work.cores == 1 or len(items) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(_work.cores) as threads:
        return list(threads.map(function, items))

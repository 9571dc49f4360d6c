"""How a worker tells its parent how far a seed has come."""

from typing import Any

_to_parent: Any = None


def report_to(queue: Any) -> None:
    global _to_parent
    _to_parent = queue
    queue.cancel_join_thread()


def report_progress(label: str, share: float) -> None:
    if _to_parent is not None:
        _to_parent.put((label, share))

"""Threads take turns at a world."""

from collections.abc import Callable
from functools import wraps
from threading import RLock
from typing import Any, cast


class Turns:
    """A lock that its holder may take again. `after` is called as each turn ends."""

    def __init__(self, after: Callable[[], None] | None = None) -> None:
        self._lock, self._after, self._depth = RLock(), after, 0

    def __enter__(self) -> None:
        self._lock.acquire()
        self._depth += 1

    def __exit__(self, *error: object) -> None:
        self._depth -= 1
        try:
            if self._after and not self._depth:
                self._after()
        finally:
            self._lock.release()


def in_turn[F: Callable[..., Any]](method: F) -> F:
    """Run a method while holding its object's `_lock`."""

    @wraps(method)
    def locked(self: Any, *arguments: Any, **options: Any) -> Any:
        with self._lock:
            return method(self, *arguments, **options)

    return cast(F, locked)

"""Periodic work that was put off, and the results of a rehearsal of it."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from ...common.saving import record


@record
@dataclass(frozen=True)
class Backlog:
    overdue: tuple[tuple[str, str], ...] = ()
    """The agent and the behaviour of each ticker whose time has come."""
    least_change: float | None = None
    """If a refresh was called for, the share of the ratings that must have changed for a fit."""

    def __bool__(self) -> bool:
        return bool(self.overdue) or self.least_change is not None

    def __add__(self, other: Backlog) -> Backlog:
        shares = [one.least_change for one in (self, other) if one.least_change is not None]
        return Backlog(tuple(sorted({*self.overdue, *other.overdue})), min(shares, default=None))


class Results:
    """What agents work out. By default they do so on the spot."""

    def of(self, task: Hashable, work_out: Callable[[], Any]) -> Any:
        return work_out()


class Rehearsal(Results):
    """Notes each result, in order."""

    def __init__(self) -> None:
        self.noted: list[tuple[Hashable, list[Any]]] = []

    def of(self, task: Hashable, work_out: Callable[[], Any]) -> Any:
        result: list[Any] = []  # it stays empty if the work fails
        self.noted.append((task, result))
        result.append(work_out())
        return result[0]


class Rehearsed(Results):
    """Hands out what a rehearsal noted. Work that failed there is done, and fails, again."""

    def __init__(self, noted: Iterable[tuple[Hashable, list[Any]]]) -> None:
        self._results: defaultdict[Hashable, deque[list[Any]]] = defaultdict(deque)
        for task, result in noted:
            self._results[task].append(result)

    def of(self, task: Hashable, work_out: Callable[[], Any]) -> Any:
        result = self._results[task].popleft() if self._results[task] else []
        return result[0] if result else work_out()

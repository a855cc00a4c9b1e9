"""A script's scheduled actions."""

from collections.abc import Callable
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count


@dataclass
class Appointment:
    action: Callable[[], object]
    period: int | None = None
    cancelled: bool = False

    def cancel(self) -> None:
        self.cancelled = True


class Agenda:
    """Actions fall due by time, and then in the order in which they were scheduled."""

    def __init__(self) -> None:
        self._heap: list[tuple[int, int, Appointment]] = []
        self._orders = count()

    def add(
        self, time: int, action: Callable[[], object], period: int | None = None
    ) -> Appointment:
        heappush(self._heap, (time, next(self._orders), appointment := Appointment(action, period)))
        return appointment

    def pop(self, until: int) -> tuple[int, Callable[[], object]] | None:
        """The next action that is due by a time, if there is one."""
        while self._heap and self._heap[0][0] <= until:
            time, order, due = heappop(self._heap)
            if not due.cancelled:
                if due.period:
                    heappush(self._heap, (time + due.period, order, due))
                return time, due.action
        return None

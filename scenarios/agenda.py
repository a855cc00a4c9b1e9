"""A script's scheduled actions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count


@dataclass(order=True)
class Appointment:
    time: int
    order: int
    action: Callable[[], object] = field(compare=False)
    period: int | None = field(default=None, compare=False)
    cancelled: bool = field(default=False, compare=False)

    def cancel(self) -> None:
        self.cancelled = True


class Agenda:
    """Actions fall due by time, and then in the order in which they were scheduled."""

    def __init__(self) -> None:
        self._heap: list[Appointment] = []
        self._orders = count()

    def add(
        self, time: int, action: Callable[[], object], period: int | None = None
    ) -> Appointment:
        heappush(self._heap, appointment := Appointment(time, next(self._orders), action, period))
        return appointment

    def pop(self, until: int) -> tuple[int, Callable[[], object]] | None:
        """The next action that is due by a time, if there is one."""
        while self._heap and self._heap[0].time <= until:
            due = heappop(self._heap)
            if not due.cancelled:
                time = due.time
                if due.period:
                    due.time += due.period
                    heappush(self._heap, due)
                return time, due.action
        return None

"""What a run did over time: its events, troubles and time series, counted in buckets."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import case, func, or_, select

from . import schema
from .log import TROUBLE, Log

_m, _e, _s = schema.messages.c, schema.events.c, schema.series.c

Buckets = defaultdict[str, list[tuple[int, Any]]]
"""For each name, the first time in each bucket that holds any, and that bucket's value."""


def event_times(log: Log) -> list[int]:
    """The earliest and the latest time of the events that were not pruned, if there are any."""
    query = select(func.min(_e.time), func.max(_e.time)).where(_e.after >= log.pruned)
    return [time for time in log.repository.execute(query).one() if time is not None]


def series_names(log: Log) -> list[str]:
    """In the order of their first samples."""
    query = select(_s.name).group_by(_s.name).order_by(func.min(_s.id))
    return list(log.repository.execute(query).scalars())


class Activity:
    """A run in buckets of `width` milliseconds, of which the first begins at `start`."""

    def __init__(self, log: Log, start: int, width: int) -> None:
        self._log, self._start, self._width = log, start, width

    def events(self, kinds: Collection[str]) -> Buckets:
        """The number of events of each kind."""
        kept = _e.after >= self._log.pruned
        return self._bucketed(_e.kind, _e.time, func.count(), _e.kind.in_(kinds), kept)

    def messages(self) -> Buckets:
        """The number of `refreshes` and of `failures`."""
        lane = case((TROUBLE, "failures"), else_="refreshes")
        return self._bucketed(lane, _m.time, func.count(), or_(TROUBLE, _m.kind == "Tick"))

    def series(self) -> Buckets:
        """Error and coverage are averaged over a bucket. Any other series gives its last sample."""
        last = select(func.max(_s.id)).group_by(self._bucket(_s.time), _s.name)
        kept = or_(_s.id.in_(last), _s.name.startswith("mae_"), _s.name.startswith("coverage_"))
        return self._bucketed(_s.name, _s.time, func.avg(_s.value), kept, _s.value.is_not(None))

    def _bucket(self, time: Any) -> Any:
        return (time - self._start) // self._width

    def _bucketed(self, name: Any, time: Any, value: Any, *where: Any) -> Buckets:
        query = select(name, func.min(time), value).where(*where).group_by(self._bucket(time), name)
        found: Buckets = defaultdict(list)
        for key, first, number in self._log.repository.execute(query):
            found[key].append((first, number))
        return found

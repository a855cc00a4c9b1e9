"""What a run did over time: its events, conversations and time series, counted in buckets."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import func, or_, select

from . import schema
from .log import TROUBLE, Log
from .outcomes import OUTCOME

_m, _e, _s = schema.messages.c, schema.events.c, schema.series.c

AVERAGED = "mae_", "coverage_"
"""The series whose samples each cover the time since the one before."""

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

    def conversations(self) -> Buckets:
        """How many were `periodic`, `degraded` and `failed`, by the time at which they began."""
        is_tick = _m.kind == "Tick"
        # One pass over the log finds the few conversations that need a closer look.
        of_note = select(_m.conversation).where(or_(TROUBLE, is_tick))
        query = select(func.min(_m.time), func.max(is_tick), OUTCOME)
        query = query.where(_m.conversation.in_(of_note)).group_by(_m.conversation)
        times: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
        for time, periodic, outcome in self._log.repository.execute(query):
            for name in filter(None, [periodic and "periodic", outcome]):
                times[self._bucket(time), name].append(time)
        found: Buckets = defaultdict(list)
        for (_, name), began in sorted(times.items()):
            found[name].append((min(began), len(began)))
        return found

    def series(self) -> Buckets:
        """Error and coverage are averaged over a bucket. Any other series gives its last sample."""
        last = select(func.max(_s.id)).group_by(self._bucket(_s.time), _s.name)
        kept = or_(_s.id.in_(last), *map(_s.name.startswith, AVERAGED))
        return self._bucketed(_s.name, _s.time, func.avg(_s.value), kept, _s.value.is_not(None))

    def _bucket(self, time: Any) -> Any:
        return (time - self._start) // self._width

    def _bucketed(self, name: Any, time: Any, value: Any, *where: Any) -> Buckets:
        query = select(name, func.min(time), value).where(*where).group_by(self._bucket(time), name)
        found: Buckets = defaultdict(list)
        for key, first, number in self._log.repository.execute(query):
            found[key].append((first, number))
        return found

"""Walk a recorded run forwards and backwards, and branch off it. The record is never changed."""

import time
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count, pairwise
from typing import Any, NamedTuple

from ..agents.off_the_record import warn_of_crash
from ..agents.platform.agent import Agent
from ..agents.platform.message import Delivery, Message
from ..agents.sniffer import LogRow, log_row
from ..agents.system import System
from ..common.errors import InputError
from ..common.events import Event
from ..methods.registry import METHODS
from ..storage.arrays import well_formed
from ..storage.log import Log, damaged
from ..storage.repository import Repository
from .vetting import system_at, vetted

Cursor = tuple[int, int]
"""The last recorded event that has been applied, and how many what-ifs after it."""

_CHECKPOINTS = 60
_NEAR = 200
"""A long jump leaves a checkpoint this many messages before its goal."""
_APPROACH = 5000
"""Checkpoints farther than this from the goal would seldom serve."""
_WORTH_LOADING = 0.05
"""A stored snapshot is loaded if that saves more than this many seconds of replay."""
_WINDOW, _MOST_ROWS = 500, 20_000
"""The log's rows are read so many at a time, and at most so many are kept."""


class Departure(InputError):
    """A replay does not give the recorded messages."""


class Checkpoint(NamedTuple):
    seq: int
    cursor: Cursor
    state: dict[str, Any]


class Timeline:
    """It always stands just before a message, `in_hand`, whose number is `seq`."""

    def __init__(
        self,
        repository: Repository,
        plugins: Mapping[str, type[Agent]],
        seq: int = 1,
        last_event: int | None = None,
    ) -> None:
        """With `last_event`, the run is taken to end with that event and its messages."""
        self.repository, self.plugins, self.log = repository, plugins, Log(repository)
        self.recorded = self.log.last_seq()
        """The messages up to this number must be those of the record."""
        self.forked = False
        self.what_ifs: dict[int, list[Event]] = {}
        """The events that were added, by the recorded event that they follow."""
        self._last_event = last_event or repository.last_event()
        self._stored = repository.snapshots()
        self.first = 1
        """The earliest message that a replay can reach."""
        self._pruned = repository.fact("pruned")
        if self._pruned:
            base = [row.seq for row in self._stored if row.id == self._pruned["snapshot"]]
            if not base:
                raise damaged("the snapshot that was left to replay from is missing")
            self.first = base[0] + 1
            self.recorded = max(self.recorded, base[0])
        self._checkpoints: list[Checkpoint] = []
        self._rows: dict[int, Any] = {}
        """The rows of the fork, and a window on the record's."""
        self._ids = count(-1, -1)
        self._cost = 0.0
        self._system: System | None = None
        self.goto(seq)

    @property
    def system(self) -> System:
        assert self._system
        return self._system

    @property
    def seq(self) -> int:
        return self.system.platform.delivered + 1

    @property
    def in_hand(self) -> Message | None:
        return self.system.platform.peek()

    def out_of_reach(self) -> InputError:
        """The error for a moment before `first`."""
        return InputError(f"That needs an earlier part of a run that {self.log.cut_short}.")

    def row(self, seq: int) -> Any:
        """The log's row for a message that has been delivered, or is in hand."""
        message = self.in_hand if seq == self.seq else None
        known = self._known_row(seq)
        if message and (seq > self.recorded or known is None):
            pending = Delivery(seq, self.system.platform.now, "delivered", message)
            return log_row(pending, self.system.world.users)
        if known is None:
            raise self.log.missing(seq)
        return known

    def forked_rows(self) -> Iterator[Any]:
        """The rows that the record does not hold, from the one in hand backwards."""
        return map(self.row, range(self.last_shown, self.recorded, -1))

    @property
    def last_shown(self) -> int:
        """The number of the message in hand or, at the end, of the last one."""
        return self.seq if self.in_hand else self.seq - 1

    def latest(self, kind: str | None = None) -> Any:
        """The row of the latest message up to the one in hand, with a kind of content, or None."""
        for row in self.forked_rows():
            if kind in (None, row.kind):
                return row
        upto = min(self.last_shown, self.recorded)
        return next(self.log.rows(self.log.where(kind=kind), last=1, to_seq=upto), None)

    def _known_row(self, seq: int) -> Any:
        if seq <= self.recorded and seq not in self._rows:
            if len(self._rows) > _MOST_ROWS:
                self._rows = {at: row for at, row in self._rows.items() if at > self.recorded}
            ahead = self.log.rows(from_seq=seq, to_seq=min(seq + _WINDOW, self.recorded))
            self._rows.update((row.seq, row) for row in ahead)
        return self._rows.get(seq)

    def events(self, cursor: Cursor = (0, 0)) -> Iterator[tuple[Cursor, Event]]:
        """The events after a cursor, each with the cursor that follows it."""
        last, applied = cursor
        recorded = self.repository.events(after=last)
        while True:
            for at, event in enumerate(self.what_ifs.get(last, [])[applied:], start=applied + 1):
                yield (last, at), event
            event = next(recorded, None) if last < self._last_event else None
            if event is None:
                return
            last, applied = event.id, 0
            yield (last, 0), event

    def added(self) -> dict[int, Event]:
        """The events of the what-ifs that hold, by their numbers."""
        return {event.id: event for events in self.what_ifs.values() for event in events}

    def happened(self) -> tuple[int, list[tuple[int, Event]]]:
        """The last recorded event so far, and the what-ifs so far, each with the one it follows."""
        last, applied = self._cursor
        earlier = sorted(anchor for anchor in self.what_ifs if anchor < last)
        added = [(anchor, event) for anchor in earlier for event in self.what_ifs[anchor]]
        return last, added + [(last, event) for event in self.what_ifs.get(last, [])[:applied]]

    def scratch(self) -> tuple[System, Iterator[Event]]:
        """A copy of the system, which the caller must close, and the events still to come."""
        system = System.restored(self.system.state(), self.plugins)
        coming = self.events(self._cursor)
        return system, (vetted(event, self.repository, system) for _, event in coming)

    def _resume(self, system: System, cursor: Cursor) -> None:
        if self._system and self._system is not system:
            self._system.close()
        self._system, self._cursor, self._work = system, cursor, 0.0
        self._events = self.events(cursor)
        self._upcoming = next(self._events, None)
        self._apply_events()

    def _apply_events(self) -> None:
        began = time.perf_counter()
        while self._upcoming and self._is_due(self._upcoming[1]):
            self._cursor, event = self._upcoming
            with well_formed():
                self.system.apply(vetted(event, self.repository, self.system))
            self._upcoming = next(self._events, None)
        self._work += time.perf_counter() - began

    def _is_due(self, event: Event) -> bool:
        if not (isinstance(event.after, int) and isinstance(event.time, int)):
            raise damaged(f"event {event.id} does not say when it happened")
        return self.system.is_time_for(event)

    def step(self) -> Delivery | None:
        """Deliver the message in hand. Raises Departure if the record has another."""
        seq, began = self.seq, time.perf_counter()
        if self._work > max(0.02, 4 * self._cost):
            self._checkpoint()
            began = time.perf_counter()
        delivery = self.system.platform.step()
        row = delivery and log_row(delivery, self.system.world.users)
        self._work += time.perf_counter() - began
        if seq <= self.recorded and (row is None or _gist(row) != _gist(self._known_row(seq))):
            departure = self._departure(seq, row)
            self.goto(seq, afresh=True)
            raise departure
        if delivery:
            self._rows.setdefault(seq, row)
            self._apply_events()
            if seq >= self.recorded and self.in_hand:
                warn_of_crash(self.in_hand)
        return delivery

    def _departure(self, seq: int, now: LogRow | None) -> Departure:
        recorded = self._known_row(seq)
        if recorded is None:
            return Departure(str(self.log.missing(seq)))
        why = "Has the code changed, or is the record damaged?"
        if seq <= (self.repository.fact("earlier release") or 0):
            why = (
                "An earlier release recorded it, and `adaptive` has changed since. `log` and "
                "`explain --conversation` show what was recorded. To go on with today's code, "
                "run `debug` from the start, and `fork` where it stops."
            )
        if lacking := self._unregistered(recorded):
            names = ", ".join(lacking)
            why = f"The run uses a method of its own, {names}: name its file with --script."
        return Departure(
            f"The replay departs from the record at message {seq}. {why}\n"
            + _side_by_side(recorded, now)
        )

    def _unregistered(self, row: Any) -> list[str]:
        """The methods that the run has used up to a message, and that nobody has registered."""
        used = {self.system.platform.settings.method}
        for event in self.repository.events(kinds=["use"]):
            if event.id <= self._cursor[0]:
                used.add(event.data["method"])
        # A method with no periodic work is named only by its queries.
        behind = next(self.repository.events(after=row.event - 1), None)
        if behind and behind.kind == "query":
            used.add(behind.data["method"])
        return sorted(used - METHODS.keys())

    def _checkpoint(self) -> None:
        began, seq = time.perf_counter(), self.seq - 1
        at = bisect_left(self._checkpoints, seq, key=lambda point: point.seq)
        if at == len(self._checkpoints) or self._checkpoints[at].seq != seq:
            self._checkpoints.insert(at, Checkpoint(seq, self._cursor, self.system.state()))
            # One slow moment, such as a garbage collection, must not thin out the checkpoints.
            self._cost = min(time.perf_counter() - began, 1.5 * self._cost or 0.01)
        if len(self._checkpoints) > _CHECKPOINTS:  # the one farthest from here
            self._checkpoints.remove(max(self._checkpoints, key=lambda p: abs(p.seq - seq)))
        self._work = 0.0

    def goto(self, seq: int, afresh: bool = False) -> None:
        """Stand before a message, or at the end if the run is shorter."""
        seq = max(seq, self.first)
        here = self.seq - 1 if self._system and not afresh and self.seq <= seq else -1
        point = next((p for p in reversed(self._checkpoints) if p.seq < seq), None)
        unchanged = min(self.what_ifs, default=self._last_event)
        latest = min(seq - 1, self.recorded)
        usable = [s for s in self._stored if s.seq <= latest and s.event <= unchanged]
        nearest = max(here, point.seq if point else -1)
        if usable and (nearest < 0 or _seconds_saved(usable, nearest) > _WORTH_LOADING):
            snapshot = self.repository.snapshot(usable[-1].id)
            assert snapshot
            point = Checkpoint(snapshot.seq, (snapshot.event, 0), snapshot.state)
            self._checkpoints = sorted([*self._checkpoints, point], key=lambda p: p.seq)
        if here < 0 or (point and point.seq > here + 100):
            if self._pruned and not point:
                raise self.out_of_reach()
            system = system_at(self.repository, point and point.state, self.plugins)
            if point and system.platform.delivered != point.seq:
                system.close()
                raise damaged(f"the snapshot after message {point.seq} is of another moment")
            self._resume(system, point.cursor if point else (0, 0))
        far = seq - self.seq > 2 * _NEAR
        while self.seq < seq and self.step():
            if seq - self.seq > _APPROACH:
                self._work = 0.0
            if far and self.seq == seq - _NEAR:  # so that `back` from the goal is quick
                self._checkpoint()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Inside, move and branch. After an error, all is as it was before."""
        seq, forked, recorded = self.seq, self.forked, self.recorded
        what_ifs = {anchor: list(events) for anchor, events in self.what_ifs.items()}
        rows, checkpoints = dict(self._rows), list(self._checkpoints)
        try:
            yield
        except BaseException:
            if self.seq != seq or _numbers(self.what_ifs) != _numbers(what_ifs):
                self.forked, self.recorded, self.what_ifs = forked, recorded, what_ifs
                self._rows, self._checkpoints = rows, checkpoints
                self.goto(seq, afresh=True)
            raise

    def branch(self, kind: str, data: dict[str, Any], rewind: bool = False) -> None:
        """Add an event here or, with `rewind`, just before the event behind the message in hand."""
        platform, message = self.system.platform, self.in_hand
        (anchor, applied), first = self._cursor, self.seq
        quiet = message is None
        if rewind and message:
            anchor, applied, first = self._before(message.event)
            quiet = True
        event = Event(next(self._ids), first - 1, 0 if quiet else platform.now, quiet, kind, data)
        added = self.what_ifs.setdefault(anchor, [])
        # What was added further on belonged to a future that this one replaces, but for queries
        # and for those who join to make them.
        kept = [later for later in added[applied:] if later.kind in ("query", "join")]
        added[applied:] = [event, *kept]
        self.what_ifs = {
            at: events
            for at, events in self.what_ifs.items()
            if at <= anchor or events[-1].kind == "query"
        }
        self.leave_record(first)
        self._checkpoints = [p for p in self._checkpoints if p.cursor <= (anchor, applied)]
        if first == self.seq and not (rewind and message):
            self._resume(self.system, self._cursor)
        else:
            self.goto(first, afresh=True)

    def leave_record(self, seq: int) -> None:
        """From a message on, follow the code and not the record."""
        self.forked, self.recorded = True, min(self.recorded, seq - 1)
        self._rows = {at: row for at, row in self._rows.items() if at < seq}
        self._checkpoints = [point for point in self._checkpoints if point.seq < seq]

    def _before(self, event_id: int) -> tuple[int, int, int]:
        """The cursor just before an event, and the first message after it."""
        first = self.seq
        while first > self.first and self.row(first - 1).event == event_id:
            first -= 1
        for anchor, added in self.what_ifs.items():
            if event_id in (ids := [event.id for event in added]):
                return anchor, ids.index(event_id), first
        if first - 1 <= self.recorded:
            event = self.log.event(event_id)
            if event is None:
                raise InputError(f"{self.log.event_summary(event_id)}.")
            first = min(first, event.after + 1)
        return event_id - 1, len(self.what_ifs.get(event_id - 1, [])), first

    def close(self) -> None:
        if self._system:
            self._system.close()


def _seconds_saved(snapshots: list[Any], seq: int) -> float:
    """Roughly what it took the run to get from a message to the last of some snapshots."""
    spans = pairwise([0, *(snapshot.seq for snapshot in snapshots)])
    return sum(
        snapshot.seconds * min((last - seq) / max(last - first, 1), 1)
        for snapshot, (first, last) in zip(snapshots, spans, strict=True)
        if last > seq
    )


def _numbers(what_ifs: dict[int, list[Event]]) -> list[int]:
    return [event.id for events in what_ifs.values() for event in events]


def _gist(row: Any) -> Any:
    return row and (row.sender, row.receiver, row.kind, row.status, row.hash)


def _side_by_side(recorded: Any, now: LogRow | None) -> str:
    def told(row: Any) -> str:
        return f"{row.sender} → {row.receiver}: {row.summary}" if row else "no message"

    if now and told(now) == told(recorded):
        return f"  {told(now)}\n  recorded: {recorded.content}\n  now:      {now.content}"
    return f"  recorded: {told(recorded)}\n  now:      {told(now)}"

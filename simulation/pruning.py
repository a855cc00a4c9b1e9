"""Make a world's file smaller, by dropping the old part of its log."""

import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from numbers import Real
from pathlib import Path

from ..agents.platform.agent import Agent
from ..common.clock import DAY, instant, read_time, real_time
from ..common.errors import InputError, count
from ..storage import pruning
from ..storage.database import Database
from ..storage.log import Log
from ..storage.pruning import Cut
from ..storage.repository import Repository
from ..storage.snapshots import Snapshot
from .timeline import Timeline

_NOUNS = {
    "messages": "message",
    "recommendations": "saved list",
    "series": "sample",
    "events": "event",
    "ratings": "superseded rating",
    "visits": "withdrawn visit",
}
_MEGABYTE = 1e6


@dataclass(repr=False)
class Pruned:
    """What `prune` dropped or, in a dry run, would drop."""

    before: str
    """The time that was asked for, with its zone."""
    dry_run: bool
    bytes_before: int
    bytes_after: int
    rows: dict[str, int] = field(default_factory=dict)
    """How many messages, recommendations, series, events, ratings and visits."""
    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        dropped = [count(number, _NOUNS[table]) for table, number in self.rows.items() if number]
        before, after = (f"{n / _MEGABYTE:,.2f} MB" for n in (self.bytes_before, self.bytes_after))
        size = f"The file takes {before}."
        if not dropped:
            return f"There is nothing to drop from before {self.before}. {size}"
        what = f"{', '.join(dropped)} from before {self.before}."
        if self.dry_run:
            return f"Would drop {what}\n{size} Nothing was changed."
        return "\n".join(
            [f"Dropped {what}", f"The file went from {before} to {after}.", *self.notes]
        )


def prune(
    db: str | Path,
    before: str | datetime | None = None,
    *,
    keep_days: float | None = None,
    history: bool = False,
    dry_run: bool = False,
    plugins: Iterable[type[Agent]] = (),
) -> Pruned:
    """Drop a world's old messages, saved lists and time series, all or nothing.

    Later answers stay as they would have been. No `Simulation` may be writing to the file.

    Args:
        db: The world's file.
        before: A date or time, in the world's zone unless it names another.
        keep_days: In place of `before`: keep this many days up to the world's present.
        history: Also drop the old ratings that later ones have replaced, and visits taken back.
        dry_run: Only count what would go.
        plugins: The run's own agent classes, for the replay to the cut.
    """
    if (before is None) == (keep_days is None):
        raise InputError("Say what to keep, with either --before TIME or --keep-days N.")
    Repository.read(db).close()  # a writer would make a missing file
    with Repository(Database(db, write=not dry_run)) as record:
        log, size = Log(record), pruning.size_of(record.database)
        limit = _limit(log, before, keep_days)
        done = Pruned(log.told(limit, "%Y-%m-%d %H:%M"), dry_run, size, size)
        cut = pruning.find_cut(record, limit)
        if cut is None:
            return done
        done.rows = pruning.count_rows(record, cut, history)
        if dry_run or not any(done.rows.values()):
            return done
        base = _base(record, cut, {kind.__name__: kind for kind in plugins}, done.notes)
        pruning.drop_rows(record, cut, history, base)
        try:
            record.database.give_space_back()
        except InputError as error:
            done.notes.append(f"The freed space stays in the file, for new rows to use: {error}")
        done.bytes_after = pruning.size_of(record.database)
        if done.bytes_after > size:
            done.notes.append("The state that the debugger starts from takes more than was freed.")
        return done


def _limit(log: Log, before: str | datetime | None, keep_days: float | None) -> int:
    """The time before which things may go."""
    real = log.repository.fact("settings").get("clock") == "real"
    now = real_time() if real else log.last_time()
    if before is None:
        if not (isinstance(keep_days, Real) and keep_days >= 0):
            raise InputError(f"The days to keep are a number of at least 0, not {keep_days!r}.")
        return round(max(now - float(keep_days) * DAY, 0))
    if isinstance(before, str) and re.fullmatch(r"\s*\d\d?:\d\d\s*", before):
        raise InputError(f"{before!r} does not say which day. Write 2025-01-06T19:30.")
    return instant(read_time(before, log.when(now)))


def _base(
    record: Repository, cut: Cut, plugins: dict[str, type[Agent]], notes: list[str]
) -> Snapshot | None:
    """The state at the cut, or None if the next stored snapshot is to serve in its place."""
    stored = pruning.first_snapshot_from(record, cut)
    if stored and (stored.event, stored.seq) == (cut.event, cut.seq):
        return None
    try:
        return _replayed(record, cut, plugins)
    except InputError as error:
        why = str(error).partition("\n")[0]
        if stored is None:
            raise InputError(
                f"Nothing was pruned, because the state at the cut could not be rebuilt. {why}"
            ) from None
        notes.append(f"The debugger will start at message {stored.seq + 1:,}. {why}")
        return None


def _replayed(record: Repository, cut: Cut, plugins: dict[str, type[Agent]]) -> Snapshot:
    if not record.fact("start").get("log", True):
        raise InputError("The run keeps no messages to check a replay against.")
    with closing(Timeline(record, plugins, cut.seq + 1, cut.event)) as timeline:
        system = timeline.system
        system.platform.wake()  # so that the clock stands where the last event left it
        if (system.platform.last_event, system.platform.delivered) != (cut.event, cut.seq):
            raise InputError("A replay does not reach the cut.")
        return Snapshot(cut.event, cut.seq, system.state())

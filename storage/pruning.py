"""Drop the old part of a record: what goes, what stays, and the snapshot to replay from."""

import json
from contextlib import closing
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, case, delete, func, insert, select, update

from .database import Database
from .log import Condition, Log
from .repository import Repository
from .schema import (
    arrays,
    envelopes,
    events,
    facts,
    known_as,
    ratings,
    recommendations,
    series,
    snapshots,
    visits,
)
from .snapshots import Snapshot, save_snapshot

_e, _m, _r, _s, _v = events.c, envelopes.c, ratings.c, snapshots.c, visits.c

_ROUTINE = ("query", "advance", "begin_periodic", "finish_periodic")
BASE_SECONDS = 3600.0
"""The work that the base is said to save. What came before it cannot be redone at any price."""


class Cut(NamedTuple):
    """A point between two events, at which the agents had nothing left to do."""

    event: int
    """The last event before it."""
    seq: int
    """The last message before it."""
    time: int


def find_cut(repository: Repository, before: int) -> Cut | None:
    """The latest cut that has only things from before a time behind it."""

    def first_late(number: Any, time: Any) -> int | None:
        # The first in order, and not the earliest: the clock may have been set back.
        return repository.execute(select(func.min(number)).where(time >= before)).scalar()

    log, lists = Log(repository), recommendations.c
    late_event = first_late(_e.id, _e.time)
    late_seqs = first_late(_m.seq, _m.time), first_late(lists.seq, lists.time)
    late_seq = min(filter(None, late_seqs), default=None)
    if late_event is None and late_seq is None:
        last_seq = max(log.last_seq(), *map(repository.highest, (lists.seq, _s.seq, _e.after)))
        cut = Cut(repository.highest(_e.id), last_seq, min(log.last_time(), before))
        return cut if cut.event else None
    query = select(events).where(_e.quiet).order_by(_e.id.desc()).limit(1)
    if late_event is not None:
        query = query.where(_e.id <= late_event)
    if late_seq is not None:
        query = query.where(_e.after < late_seq)
    following = repository.execute(query).first()
    if following is None or following.id == 1:
        return None
    return Cut(following.id - 1, following.after, min(following.time, before))


def _superseded(cut: Cut) -> Condition:
    """The ratings before a cut that do not count, and that no later import has to know of."""
    pair = _r.user, _r.domain, _r.item
    counting = select(func.max(_r.id)).where(~_r.outdated).group_by(*pair)
    given = _r.event.in_(select(_e.id).where(_e.kind == "rate"))
    last_given = select(func.max(_r.id)).where(given).group_by(*pair)
    # An imported row may come again in a longer export, and then pass for new. That does no harm
    # only if its time marks it as outdated, and it has no tags to be learned from a second time.
    counting_time = func.max(case((_r.id.in_(counting), _r.time))).over(partition_by=pair)
    timed = select(_r.id, _r.time, counting_time.label("counting_time")).subquery()
    older = select(timed.c.id).where(timed.c.time < timed.c.counting_time)
    harmless = ~given & _r.id.in_(older) & (_r.tags == "")
    return (_r.event <= cut.event) & (harmless | (given & _r.id.not_in(last_given)))


def _taken_back(cut: Cut) -> Condition:
    """The visits before a cut that no longer count. Imported ones stay, to be known again."""
    pair = _v.user, _v.domain, _v.item
    last_undoing = func.max(case((_v["count"].is_(None), _v.id))).over(partition_by=pair)
    marked = select(_v.id, last_undoing.label("last_undoing")).subquery()
    undone = select(marked.c.id).where(marked.c.id < marked.c.last_undoing)
    given = _v.event.in_(select(_e.id).where(_e.kind == "visit"))
    return (_v.event <= cut.event) & given & _v.id.in_(undone)


def _rows_to_drop(cut: Cut, history: bool) -> dict[Table, Condition]:
    rows = {
        envelopes: _m.seq <= cut.seq,
        recommendations: recommendations.c.seq <= cut.seq,
        series: series.c.time < cut.time,
        events: (_e.id < cut.event) & _e.kind.in_(_ROUTINE),  # the last stays, to number on from
    }
    if history:
        rows[ratings] = _superseded(cut)
        rows[visits] = _taken_back(cut)
    return rows


def count_rows(repository: Repository, cut: Cut, history: bool) -> dict[str, int]:
    """How many rows `drop_rows` would drop, by the name of their table."""
    return {
        known_as(table): repository.execute(
            select(func.count()).select_from(table).where(where)
        ).scalar()
        for table, where in _rows_to_drop(cut, history).items()
    }


def first_snapshot_from(repository: Repository, cut: Cut) -> Any:
    """The id, event and seq of the first stored snapshot at or after a cut, or None."""
    query = select(_s.id, _s.event, _s.seq).where(_s.event >= cut.event, _s.seq >= cut.seq)
    return repository.execute(query.order_by(_s.id).limit(1)).first()


def drop_rows(repository: Repository, cut: Cut, history: bool, base: Snapshot | None) -> None:
    """Drop what lies before a cut, all or nothing.

    `base` is the state at the cut. Without one, replays start from the next stored snapshot.
    """
    earlier = repository.fact("pruned") or {}
    following = first_snapshot_from(repository, cut)
    with repository.database.transaction() as connection:
        conversation = max(_last_conversation(connection, cut), earlier.get("conversation", 0))
        for table, where in _rows_to_drop(cut, history).items():
            connection.execute(delete(table).where(where))
        repository.database.messages.texts.drop_upto(cut.seq)
        repository.database.lists.drop_upto(cut.seq)
        if history:  # an event would still tell its rating or visit
            for kind, kept in (("rate", _r.event), ("visit", _v.event)):
                untold = (_e.kind == kind) & (_e.id < cut.event) & _e.id.not_in(select(kept))
                connection.execute(delete(events).where(untold))
        older = delete(snapshots).where(_s.id < following.id) if following else delete(snapshots)
        connection.execute(older)
        number = _store_first(connection, base) if base else following.id
        connection.execute(update(snapshots).where(_s.id == number).values(seconds=BASE_SECONDS))
        _drop_unlisted_arrays(connection)
        reached = {name: max(at, earlier.get(name, at)) for name, at in cut._asdict().items()}
        fact = json.dumps(reached | {"conversation": conversation, "snapshot": number})
        connection.execute(insert(facts).prefix_with("OR REPLACE").values(("pruned", fact)))


def _last_conversation(connection: Connection, cut: Cut) -> int:
    """The number up to which conversations go whole."""
    gone, kept = [0], []
    for table in (envelopes.c, recommendations.c):
        gone += connection.scalars(select(func.max(table.conversation)).where(table.seq <= cut.seq))
        kept += connection.scalars(select(func.min(table.conversation)).where(table.seq > cut.seq))
    last_gone = max(number or 0 for number in gone)
    return min([last_gone, *(number - 1 for number in kept if number)])


def _store_first(connection: Connection, base: Snapshot) -> int:
    """Store a snapshot ahead of all others, and return its id."""
    for number in connection.scalars(select(_s.id).order_by(_s.id.desc())).all():
        connection.execute(update(snapshots).where(_s.id == number).values(id=number + 1))
    # Saving it here would make it the newest and thin out the others, so it is copied in.
    with closing(Database(None)) as scratch:
        save_snapshot(scratch.connection, base, BASE_SECONDS)
        row = scratch.connection.execute(select(snapshots)).one()
        connection.execute(insert(snapshots), row._asdict() | {"id": 1})
        for array in scratch.connection.execute(select(arrays)):
            connection.execute(insert(arrays).prefix_with("OR IGNORE"), array._asdict())
    return 1


def _drop_unlisted_arrays(connection: Connection) -> None:
    listed = {name for text in connection.scalars(select(_s.arrays)) for name in json.loads(text)}
    for name in set(connection.scalars(select(arrays.c.hash))) - listed:
        connection.execute(delete(arrays).where(arrays.c.hash == name))


def size_of(database: Database) -> int:
    """The bytes that the file takes, once its journal is folded in."""
    sql = database.connection.exec_driver_sql
    return sql("PRAGMA page_count").scalar_one() * sql("PRAGMA page_size").scalar_one()

"""Saved states of a run. An array that has not changed is stored once, however many hold it.

The newest snapshot is what opens the world. Older ones only spare the debugger a long replay, and
can be rebuilt from the events, so they get room in proportion to the log that they serve.
"""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, func, insert, select, update
from xxhash import xxh3_128_hexdigest

from ..common.errors import InputError
from .arrays import from_json, to_json, well_formed
from .compression import compressed, decompressed
from .schema import arrays, envelopes, facts, snapshots

SECONDS_APART = 1.5
"""The least work between two kept snapshots. A replay has to redo that work."""
BYTES_PER_MESSAGE = 50
"""The room that older snapshots may take, which is about half that of the log itself."""


class Snapshot(NamedTuple):
    event: int
    seq: int
    state: dict[str, Any]


@dataclass
class _Stored:
    id: int
    seconds: float
    """The work since the snapshot before."""
    text_size: int
    arrays: list[str]


def save_snapshot(connection: Connection, snapshot: Snapshot, seconds: float) -> None:
    """Store a snapshot, and thin out the older ones. `seconds` is the work since the last."""
    needed: dict[str, np.ndarray] = {}

    def keep(array: np.ndarray) -> str:
        digest = xxh3_128_hexdigest(array.data if array.size else b"")
        needed[digest] = array
        return digest

    state = compressed(to_json(snapshot.state, keep).encode())
    sizes = dict(connection.execute(select(arrays.c.hash, func.length(arrays.c.data))).all())
    number = (connection.scalar(select(func.max(snapshots.c.id))) or 0) + 1
    newest = _Stored(number, seconds, len(state), list(needed))
    # What goes is deleted first, so that SQLite puts what comes in the same pages.
    kept = _thin_out(connection, newest, sizes)
    for digest in sizes.keys() - {digest for stored in kept for digest in stored.arrays}:
        connection.execute(delete(arrays).where(arrays.c.hash == digest))
    for digest in sorted(needed.keys() - sizes.keys()):
        data = compressed(needed[digest].tobytes())
        connection.execute(insert(arrays), {"hash": digest, "data": data})
    about = {"id": number, "seconds": newest.seconds, "arrays": json.dumps(newest.arrays)}
    connection.execute(insert(snapshots), snapshot._asdict() | about | {"state": state})


def _thin_out(connection: Connection, newest: _Stored, sizes: dict[str, int]) -> list[_Stored]:
    """Delete older snapshots until the rest fit in their room. Returns all that stay."""
    s = snapshots.c
    rows = connection.execute(
        select(s.id, s.seconds, func.length(s.state), s.arrays).order_by(s.id)
    )
    kept = [_Stored(*row[:3], json.loads(row.arrays)) for row in rows] + [newest]
    pruned = connection.scalar(select(facts.c.value).where(facts.c.name == "pruned"))
    base = pruned and from_json(pruned)["snapshot"]  # the events before it are gone

    def drop(at: int) -> None:
        gone = kept.pop(at)
        kept[at].seconds += gone.seconds
        connection.execute(delete(snapshots).where(s.id == gone.id))
        connection.execute(
            update(snapshots).filter_by(id=kept[at].id), {"seconds": kept[at].seconds}
        )

    if len(kept) > 1 and kept[-2].seconds < SECONDS_APART and kept[-2].id != base:
        drop(len(kept) - 2)
    seq = envelopes.c.seq
    first, last = (connection.scalar(select(end(seq))) for end in (func.min, func.max))
    room = BYTES_PER_MESSAGE * (last - first + 1) if last else 0
    while spare := [at for at, stored in enumerate(kept[:-1]) if stored.id != base]:
        if _size_of([kept[at] for at in spare], set(newest.arrays), sizes) <= room:
            break
        # The one whose loss leaves the shortest replay goes, so that the rest stay evenly spread.
        drop(min(spare, key=lambda at: kept[at].seconds + kept[at + 1].seconds))
    return kept


def _size_of(older: list[_Stored], needed_anyway: set[str], sizes: dict[str, int]) -> int:
    own = {digest for stored in older for digest in stored.arrays} - needed_anyway
    return sum(stored.text_size for stored in older) + sum(sizes.get(digest, 0) for digest in own)


def load_snapshot(connection: Connection, number: int | None = None) -> Snapshot | None:
    """The snapshot with an id, or the latest."""
    query = select(snapshots).order_by(snapshots.c.id.desc()).limit(1)
    row = connection.execute(query if number is None else query.filter_by(id=number)).first()

    def fetch(digest: str) -> bytes:
        data = decompressed(connection.scalar(select(arrays.c.data).filter_by(hash=digest)) or b"")
        # The kernels trust these arrays' indices, so a damaged one must never reach them.
        if xxh3_128_hexdigest(data) != digest:
            raise InputError("The database is damaged: a stored array fails its checksum.")
        return data

    if row is None:
        return None
    with well_formed():
        return Snapshot(row.event, row.seq, from_json(decompressed(row.state).decode(), fetch))

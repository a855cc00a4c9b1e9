"""Saved states of a run. An array that has not changed is stored once, however many hold it."""

import json
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, insert, select
from xxhash import xxh3_128_hexdigest

from ..domains.errors import InputError
from .arrays import from_json, to_json
from .schema import arrays, snapshots

SECONDS_APART = 1.5
"""The least work between two kept snapshots. A replay has to redo that work."""


class Snapshot(NamedTuple):
    event: int
    seq: int
    state: dict[str, Any]


def save_snapshot(connection: Connection, snapshot: Snapshot, seconds: float) -> None:
    """`seconds` is the work done since the last snapshot. One that is too close is replaced."""
    newest = select(snapshots.c.id, snapshots.c.seconds).order_by(snapshots.c.id.desc()).limit(1)
    last = connection.execute(newest).first()
    if last and last.seconds < SECONDS_APART:
        connection.execute(delete(snapshots).where(snapshots.c.id == last.id))
        seconds += last.seconds
    needed: dict[str, np.ndarray] = {}

    def keep(array: np.ndarray) -> str:
        digest = xxh3_128_hexdigest(array.data if array.size else b"")
        needed[digest] = array
        return digest

    state = to_json(snapshot.state, keep)
    row = snapshot._asdict() | {"state": state, "seconds": seconds, "arrays": json.dumps([*needed])}
    connection.execute(insert(snapshots), row)
    stored = set(connection.scalars(select(arrays.c.hash)))
    held = {h for text in connection.scalars(select(snapshots.c.arrays)) for h in json.loads(text)}
    for digest in stored - held:
        connection.execute(delete(arrays).where(arrays.c.hash == digest))
    for digest in sorted(needed.keys() - stored):
        connection.execute(insert(arrays), {"hash": digest, "data": needed[digest].tobytes()})


def load_snapshot(connection: Connection, number: int | None = None) -> Snapshot | None:
    """The snapshot with an id, or the latest."""
    query = select(snapshots).order_by(snapshots.c.id.desc()).limit(1)
    row = connection.execute(query if number is None else query.filter_by(id=number)).first()

    def fetch(digest: str) -> bytes:
        data = connection.scalar(select(arrays.c.data).where(arrays.c.hash == digest))
        # The kernels trust these arrays' indices, so a damaged one must never reach them.
        if data is None or xxh3_128_hexdigest(data) != digest:
            raise InputError("The database is damaged: a stored array fails its checksum.")
        return data

    return Snapshot(row.event, row.seq, from_json(row.state, fetch)) if row else None

"""The long values of the log and of the saved lists, compressed many at a time.

An entry is a few byte strings, its fields, under the number of a message. Neighbouring entries say
much the same, so a block of them compresses several times better than each would alone.

Each commit adds blocks of its own. When a stretch of numbers is complete, its blocks are joined.
"""

import struct
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, Protocol

from sqlalchemy import Table

from ..common.errors import InputError
from .compression import compressed, decompressed

Entry = tuple[bytes, ...]
Entries = dict[int, Entry]
"""By their numbers, in rising order."""


class Sql(Protocol):
    def __call__(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        """Run a statement, and return its rows."""
        ...


STRETCH = 1024
"""No block holds entries from both sides of a multiple of this."""
_MOST_BYTES = 1_000_000
"""Larger blocks are split, so that one entry is still quick to read."""
_COUNTS = struct.Struct("<II")
"""A block begins with how many entries it has, and how many fields each of them."""


def _index(entries: int, fields: int) -> struct.Struct:
    """Then come their numbers and the lengths of all first fields, all second ones, and so on."""
    return struct.Struct(f"<{entries}q{entries * fields}I")


class Block:
    def __init__(self, first: int, stored: bytes, fields: int) -> None:
        self.first = first
        """Its key in the table. No entry has a lower number."""
        self._data = decompressed(stored)
        try:
            self._size, width = _COUNTS.unpack_from(self._data)
            self._index = _index(self._size, width)
        except struct.error:
            width = 0
        if width != fields or len(self._data) < _COUNTS.size + self._index.size:
            raise InputError("The database is damaged: a compressed block has the wrong shape.")

    @property
    def text(self) -> bytes:
        """All fields end to end. A search can rule out the block without taking it apart."""
        return self._data[_COUNTS.size + self._index.size :]

    def columns(self) -> list[Sequence[Any]]:
        """The entries' numbers, then all their first fields, all their second ones, and so on."""
        data, size = self._data, self._size
        index = self._index.unpack_from(data, _COUNTS.size)
        edges = accumulate(index[size:], initial=_COUNTS.size + self._index.size)
        values = [data[start:end] for start, end in pairwise(edges)]
        return [index[:size], *(values[at : at + size] for at in range(0, len(values), size or 1))]

    def entries(self) -> Entries:
        seqs, *fields = self.columns()
        return dict(zip(seqs, zip(*fields, strict=True), strict=True))


class Blocks:
    """One table of blocks, whose entries each have so many `fields`."""

    def __init__(self, sql: Sql, table: Table, fields: int, noun: str) -> None:
        self._sql, self._table, self._fields, self._noun = sql, table.name, fields, noun
        self._at_hand: Entries = {}
        """The block that was read last. Entries are mostly read in order."""

    def forget(self) -> None:
        """Call this when the table may have changed."""
        self._at_hand = {}

    def entry(self, seq: int) -> Entry:
        found = self._at_hand.get(seq)
        if found is None:
            for block in self._select("first <= ? ORDER BY first DESC LIMIT 1", seq):
                self._at_hand = block.entries()
            found = self._at_hand.get(seq)
        if found is None:
            raise InputError(f"The record is damaged: {self._noun} {seq} is missing.")
        return found

    def of_stretch(self, stretch: int) -> list[Block]:
        return self._select("first BETWEEN ? AND ? ORDER BY first", *ends_of(stretch))

    def __iter__(self) -> Iterator[Block]:
        """Each block in order. The one in hand may be replaced."""
        for (first,) in self._sql(f"SELECT first FROM {self._table} ORDER BY first"):
            yield from self._select("first = ?", first)

    def _select(self, where: str, *values: int) -> list[Block]:
        rows = self._sql(f"SELECT first, data FROM {self._table} WHERE {where}", values)
        return [Block(first, data, self._fields) for first, data in rows]

    def add(self, seqs: Sequence[int], *fields: Sequence[bytes]) -> None:
        """Add entries with higher numbers than all before, given as a column for each field."""
        ((latest,),) = self._sql(f"SELECT max(first) FROM {self._table}")
        start = 0
        while start < len(seqs):
            end = bisect_left(seqs, (seqs[start] // STRETCH + 1) * STRETCH, start + 1)
            self._store(seqs[start], seqs[start:end], [field[start:end] for field in fields])
            start = end
        if latest is not None and latest // STRETCH < seqs[-1] // STRETCH:
            self._join(latest // STRETCH)

    def _store(self, first: int, seqs: Sequence[int], fields: Sequence[Sequence[bytes]]) -> None:
        values = list(chain.from_iterable(fields))
        lengths, half = list(map(len, values)), len(seqs) // 2
        if half and sum(lengths) > _MOST_BYTES:
            self._store(first, seqs[:half], [field[:half] for field in fields])
            self._store(seqs[half], seqs[half:], [field[half:] for field in fields])
            return
        counts = len(seqs), len(fields)
        data = b"".join([_COUNTS.pack(*counts), _index(*counts).pack(*seqs, *lengths), *values])
        self._sql(f"INSERT INTO {self._table} VALUES (?, ?)", (first, compressed(data)))

    def _join(self, stretch: int) -> None:
        sizes = f"SELECT count(*), sum(length(data)) FROM {self._table} WHERE first BETWEEN ? AND ?"
        ((blocks, size),) = self._sql(sizes, ends_of(stretch))
        if blocks > 1 and size <= _MOST_BYTES:  # more would only be split again
            try:
                parts = [block.columns() for block in self.of_stretch(stretch)]
            except InputError:  # damage to the old log must not keep new ratings out
                return
            joined = [list(chain(*column)) for column in zip(*parts, strict=True)]
            self._replace(*ends_of(stretch), *joined)

    def replace(self, block: Block, entries: Entries) -> None:
        """Give a block other entries, with none but its own numbers."""
        self._replace(block.first, block.first, list(entries), *zip(*entries.values(), strict=True))

    def _replace(self, first: int, last: int, seqs: list[int], *fields: Sequence[bytes]) -> None:
        self.forget()
        self._sql(f"DELETE FROM {self._table} WHERE first BETWEEN ? AND ?", (first, last))
        if seqs:
            self._store(first, seqs, fields)

    def drop_upto(self, last: int) -> None:
        """Drop the entries up to a number."""
        for block in self._select("first <= ? ORDER BY first DESC LIMIT 1", last):
            later = {seq: entry for seq, entry in block.entries().items() if seq > last}
            self.replace(block, later)
            self._sql(f"DELETE FROM {self._table} WHERE first < ?", (block.first,))


def ends_of(stretch: int) -> tuple[int, int]:
    """Its lowest and its highest number."""
    return stretch * STRETCH, (stretch + 1) * STRETCH - 1


def entries_of(blocks: list[Block]) -> Entries:
    return {seq: entry for block in blocks for seq, entry in block.entries().items()}

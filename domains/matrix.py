"""A sparse rating matrix that takes a new rating without being rebuilt."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .sparse import Packed, Rows, is_thin, read_only

MOST_UNFOLDED = 8


def _grown(array: np.ndarray, size: int) -> np.ndarray:
    grown = np.zeros(size, array.dtype)
    grown[: len(array)] = array
    return grown


def _with_spare(array: np.ndarray, size: int) -> np.ndarray:
    """The array if it is long enough, or else a copy with zeros to spare, so that few are made."""
    return array if size <= len(array) else _grown(array, size + size // 8)


class _Side:
    """One direction of the matrix. A row that outgrows its room moves to the end of the pool."""

    def __init__(self, packed: Packed) -> None:
        # No row has room to spare, so the first change moves to a new pool and leaves these alone.
        start, count, index, value = packed.rows
        self._start, self._count, self._room = start.copy(), count.copy(), count.copy()
        """These may go on beyond the last row."""
        self._hold(Rows(self._start, self._count, index, value))
        self._used = self.entries = len(index)

    def _hold(self, rows: Rows) -> None:
        self.rows = rows
        self.view = Rows(*map(read_only, rows))

    def reach(self, size: int) -> None:
        start, _, index, value = self.rows
        if size > len(start):
            self._start = _with_spare(self._start, size)
            self._count = _with_spare(self._count, size)
            self._room = _with_spare(self._room, size)
            self._hold(Rows(self._start[:size], self._count[:size], index, value))

    def put(self, row: int, column: int, rating: float | None) -> float | None:
        """Returns the former value."""
        length = self._count.item(row)  # Python's numbers are quicker than numpy's
        if length == self._room.item(row):
            self._move(row)
        start, count, index, value = self.rows
        first = start.item(row)
        end = first + length
        at = bisect_left(index.data, column, first, end)
        if at < end and index.item(at) == column:
            former = value.item(at)
            if rating is None:
                index[at : end - 1], value[at : end - 1] = index[at + 1 : end], value[at + 1 : end]
                count[row] = length - 1
                self.entries -= 1
            else:
                value[at] = rating
            return former
        if rating is not None:
            if at < end:
                index[at + 1 : end + 1], value[at + 1 : end + 1] = index[at:end], value[at:end]
            index[at], value[at] = column, rating
            count[row] = length + 1
            self.entries += 1
        return None

    def _move(self, row: int) -> None:
        columns, ratings = self.rows.row(row)
        start, count, index, value = self.rows
        room = 2 * len(columns) + 2
        if self._used + room > len(index):
            size = (self._used + room) * 3 // 2
            self._hold(Rows(start, count, _grown(index, size), _grown(value, size)))
        span = slice(self._used, self._used + len(columns))
        self.rows.index[span], self.rows.value[span] = columns, ratings
        start[row], self._room[row] = self._used, room
        self._used += room

    def packed(self) -> Packed:
        start, count, index, value = self.rows
        at = np.repeat(start - (np.cumsum(count, dtype=np.int64) - count), count)
        at += np.arange(len(at), dtype=np.int32)
        return Packed.of(count, index[at], value[at])


class _Users(_Side):
    """The side by user, with everything else that has an entry for each user."""

    def __init__(self, packed: Packed, items: int) -> None:
        super().__init__(packed)
        self._means = packed.matrix(items) @ np.ones(items) / np.maximum(packed.count, 1)
        self.means = read_only(self._means)
        self.cache: dict[Any, Any] = {}

    def reach(self, size: int) -> None:
        super().reach(size)
        self._means = _with_spare(self._means, size)
        self.means = read_only(self._means[:size])

    def update_mean(self, user: int) -> None:
        ratings = self.rows.row(user)[1]
        # cumsum adds in the same order as the product above, so both agree to the last bit.
        self._means[user] = ratings.cumsum()[-1] / len(ratings) if len(ratings) else 0.0


class RatingMatrix:
    """The current ratings of one sub-domain, by user and by item.

    Users have the same numbers in every sub-domain, so the side by user has a row for each user of
    the world. In many small sub-domains those rows would outweigh the ratings. A thin matrix
    therefore folds that side away when others have been used since, and unfolds it on demand.

    Args:
        unfolded: the matrices of one world that were unfolded last. They share this list.
    """

    def __init__(self, unfolded: list[RatingMatrix] | None = None) -> None:
        self.version = 0
        """Rises with every change, so that anything derived can tell that it is out of date."""
        self._unfolded = [] if unfolded is None else unfolded
        self.load(Packed.empty(), 0)

    def load(self, by_user: Packed, items: int) -> None:
        """Replace all ratings."""
        self._items = _Side(by_user.transposed(items))
        self._users: _Users | None = None
        self._packed: Packed | None = by_user
        self._changes: list[tuple[int, int, float | None]] = []

    def _unfold(self) -> _Users:
        users = self._users = _Users(self.packed(), len(self.by_item.start))
        self._fold_another()
        return users

    def _fold_another(self) -> None:
        if self not in self._unfolded:
            self._unfolded.append(self)
        if len(self._unfolded) > MOST_UNFOLDED:
            oldest = self._unfolded.pop(0)
            if oldest._users and is_thin(len(oldest._users.means), len(oldest)):
                oldest.packed()
                oldest._users = None

    def touch(self) -> None:
        """Put everything that was derived from the ratings out of date."""
        self.version += 1
        self._changes = []

    def changes_since(self, version: int) -> list[tuple[int, int, float | None]] | None:
        """Each user, item and former rating, oldest first. None if they are no longer known."""
        first = len(self._changes) - (self.version - version)
        return self._changes[first:] if 0 <= first <= len(self._changes) and version >= 0 else None

    @property
    def by_user(self) -> Rows:
        return (self._users or self._unfold()).view

    @property
    def by_item(self) -> Rows:
        return self._items.view

    @property
    def means(self) -> np.ndarray:
        """m_d(u) for each user, or 0 for one without ratings here."""
        return (self._users or self._unfold()).means

    @property
    def cache(self) -> dict[Any, Any]:
        """For what can be computed again and has an entry for each user. Folding empties it."""
        return (self._users or self._unfold()).cache

    def of(self, user: int) -> tuple[np.ndarray, np.ndarray]:
        """One user's items and ratings."""
        return self._users.view.row(user) if self._users else self.packed().row(user)

    def __len__(self) -> int:
        return self._items.entries

    @contextmanager
    def as_before(self, changes: list[tuple[int, int, float | None]]) -> Iterator[None]:
        """Inside, `by_user` and `by_item` are as they were before `changes_since`'s changes."""
        undone = []
        try:
            for user, item, former in reversed(changes):
                undone.append((user, item, self._set(user, item, former)))
            yield
        finally:
            for change in reversed(undone):
                self._set(*change)

    def _set(self, user: int, item: int, rating: float | None) -> float | None:
        self._items.put(item, user, rating)
        return (self._users or self._unfold()).put(user, item, rating)

    def packed(self) -> Packed:
        """A copy of the ratings by user, which later changes leave alone."""
        if self._packed is None:
            assert self._users, "a folded matrix is packed"
            self._packed = self._users.packed()
        return self._packed

    def total(self, user: int) -> tuple[float, int]:
        """The sum and number of a user's ratings."""
        count = len(self.of(user)[0])
        return (float(self.means[user]) * count if count else 0.0), count

    def mean(self) -> float | None:
        """The mean of all ratings."""
        return float((self.means * self.by_user.count).sum()) / len(self) if len(self) else None

    def reach(self, items: int) -> None:
        """Make room for items that have no rating yet."""
        self._items.reach(items)

    def put(self, user: int, item: int, rating: float | None) -> None:
        """Set one rating, or retract it with None."""
        users = self._users or self._unfold()
        if user >= len(users.means):
            users.reach(user + 1)
            self._fold_another()  # it may have become thin
        self._items.reach(item + 1)
        if len(self._changes) > 50_000:
            self._changes = []
        self._changes.append((user, item, self._set(user, item, rating)))
        users.update_mean(user)
        self._packed = None
        self.version += 1

    def put_each(self, users: np.ndarray, items: np.ndarray, ratings: np.ndarray) -> None:
        """`put` some ratings in turn."""
        for user, item, rating in zip(
            users.tolist(), items.tolist(), ratings.tolist(), strict=True
        ):
            self.put(user, item, rating)

    def put_many(self, users: np.ndarray, items: np.ndarray, ratings: np.ndarray) -> None:
        """Set many ratings. Of several for one pair, the last counts."""
        width = max(len(self.by_item.start), int(items.max()) + 1)
        if len(self):
            old = self.packed()
            users, items = np.append(old.owner, users), np.append(old.index, items)
            ratings = np.append(old.value, ratings)
        kept = last_of_each(users, items, width)
        counts = np.bincount(users[kept], minlength=self.packed().size)
        merged = Packed.of(counts, items[kept].astype(np.int32, copy=False), ratings[kept])
        del kept
        self.load(merged, width)
        self.version += 1


def last_of_each(rows: np.ndarray, columns: np.ndarray, width: int) -> np.ndarray:
    """The position of each cell's last entry, by row and then by column."""
    size, cells = len(rows), rows.astype(np.int64)
    cells *= width  # all in place, because an import's peak of memory is here
    cells += columns
    if int(cells.max(initial=0)) < 2**62 // max(size, 1):  # sort is ten times as fast as argsort
        cells *= size
        cells += np.arange(size, dtype=np.int32)
        cells.sort()
        order = np.divmod(cells, size, out=(cells, np.empty(size, np.int32)), casting="unsafe")[1]
    else:
        cells = cells[order := np.argsort(cells, kind="stable")]
    return order[np.append(cells[1:] != cells[:-1], True)[:size]]

"""Sparse rows, in the form that kernels read and in the form that is stored and sent."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from ..common.saving import record


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that cannot be written to, so that a slip in one method spoils no other."""
    view = array.view()
    view.flags.writeable = False
    return view


def is_thin(rows: int, entries: int) -> bool:
    """Whether a number for each row would take more room than the entries themselves."""
    return rows > entries


class Rows(NamedTuple):
    """Row r holds `index[s : s + n]` and `value[s : s + n]`, for s = start[r] and n = count[r].

    Each row is sorted by index, so that sums do not depend on the order in which ratings came.
    """

    start: np.ndarray
    count: np.ndarray  # pyright: ignore[reportIncompatibleMethodOverride]
    index: np.ndarray  # pyright: ignore[reportIncompatibleMethodOverride]
    value: np.ndarray

    def row(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """The indices and values of one row; empty for a row that does not exist."""
        if not 0 <= row < len(self.start):
            return self.index[:0], self.value[:0]
        first = self.start.item(row)
        last = first + self.count.item(row)
        return self.index[first:last], self.value[first:last]

    def entries(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every entry of some rows: its row's position in `rows`, and its own in `index`."""
        present = np.flatnonzero((rows >= 0) & (rows < len(self.start)))
        counts = self.count[rows[present]]
        at = np.repeat(self.start[rows[present]] - counts.cumsum() + counts, counts)
        return np.repeat(present, counts), at + np.arange(len(at))


@record
@dataclass(frozen=True, eq=False)
class Packed:
    """Rows laid end to end. An empty row takes no room, as most users' do in a small sub-domain."""

    size: int
    """How many rows there are, the empty ones included."""
    filled: np.ndarray
    """The rows that have entries, in rising order."""
    lengths: np.ndarray
    index: np.ndarray
    value: np.ndarray

    def __post_init__(self) -> None:
        for name in ("index", "value"):
            array = getattr(self, name)
            if isinstance(array, np.ndarray):  # the debugger's `alter` first makes one of lists
                object.__setattr__(self, name, read_only(array))

    @classmethod
    def of(cls, count: np.ndarray, index: np.ndarray, value: np.ndarray) -> Self:
        """From the number of entries in every row."""
        filled = np.flatnonzero(count).astype(np.int32)
        return cls(len(count), filled, count[filled].astype(np.int32, copy=False), index, value)

    @classmethod
    def empty(cls) -> Self:
        return cls.of(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))

    @property
    def rows(self) -> Rows:
        return _recent_rows(self) if is_thin(self.size, len(self.index)) else self._kept_rows

    @cached_property
    def _kept_rows(self) -> Rows:
        return _rows(self)

    @property
    def count(self) -> np.ndarray:
        """The number of entries in every row."""
        return self.rows.count

    @cached_property
    def _ends(self) -> np.ndarray:
        return self.lengths.cumsum()

    def row(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """The same as `rows.row`, without making `rows`."""
        at = self.filled.searchsorted(row)
        if at == len(self.filled) or self.filled[at] != row:
            return self.index[:0], self.value[:0]
        span = slice(self._ends[at] - self.lengths[at], self._ends[at])
        return self.index[span], self.value[span]

    @property
    def owner(self) -> np.ndarray:
        """The row of each entry."""
        return np.repeat(self.filled, self.lengths)

    def matrix(self, width: int) -> sparse.csr_array:
        """A view for scipy. With wider pointers, it would copy the indices to match them."""
        pointers = np.append(self.rows.start, len(self.index)).astype(np.int32)
        return sparse.csr_array((self.value, self.index, pointers), shape=(self.size, width))

    def transposed(self, width: int) -> Packed:
        """With a row for each of so many columns."""
        if not len(self.index):  # every world has many of these, and scipy is slow to start
            return Packed.of(np.zeros(width, np.int32), self.index, self.value)
        columns = self.matrix(width).tocsc()
        return Packed.of(np.diff(columns.indptr), columns.indices, columns.data)


def _rows(packed: Packed) -> Rows:
    count = np.zeros(packed.size, np.int32)
    count[packed.filled] = packed.lengths
    start = np.cumsum(count, dtype=np.int64) - count
    return Rows(read_only(start), read_only(count), packed.index, packed.value)


_recent_rows = lru_cache(maxsize=8)(_rows)


@record
class Graph(Packed):
    """Rows by user, whose indices are users too."""

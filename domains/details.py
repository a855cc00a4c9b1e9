"""When each rating was given, and with which tags. A world keeps these only if a method asks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..common.saving import record
from .sparse import read_only


def cells_of(users: Any, items: Any) -> np.ndarray:
    """One number for each pair of a user's and an item's numbers."""
    return np.asarray(users, np.int64) << 32 | np.asarray(items, np.int64)


@record
@dataclass(frozen=True, eq=False)
class Details:
    """An entry for each rating that counts in a sub-domain. A change makes a new one."""

    cells: np.ndarray
    """int64, rising."""
    times: np.ndarray
    """Milliseconds since 1970, or NaN."""
    tag_codes: np.ndarray
    """Positions in `tag_sets`."""
    tag_sets: tuple[str, ...]

    def __post_init__(self) -> None:
        if not self.cells.shape == self.times.shape == self.tag_codes.shape:
            raise ValueError("times and tags do not match ratings")
        for name in ("cells", "times", "tag_codes"):
            object.__setattr__(self, name, read_only(getattr(self, name)))

    @classmethod
    def empty(cls) -> Details:
        return cls(np.empty(0, np.int64), np.empty(0), np.empty(0, np.int32), ())

    def _find(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each cell is or would go, and whether it is there."""
        at = self.cells.searchsorted(cells)
        found = at < len(self.cells)
        found[found] = self.cells[at[found]] == cells[found]
        return at, found

    def times_of(self, cells: np.ndarray) -> np.ndarray:
        at, found = self._find(cells)
        times = np.full(len(cells), np.nan)
        times[found] = self.times[at[found]]
        return times

    def tags_of(self, cells: np.ndarray) -> np.ndarray:
        at, found = self._find(cells)
        tags = np.full(len(cells), "", object)
        tags[found] = np.array(self.tag_sets, object)[self.tag_codes[at[found]]]
        return tags

    def with_entries(self, cells: np.ndarray, times: np.ndarray, tags: np.ndarray) -> Details:
        """Of several entries for one cell, the last counts."""
        cells, from_the_end = np.unique(cells[::-1], return_index=True)
        times, tags = times[::-1][from_the_end], tags[::-1][from_the_end]
        codes, tag_sets = pd.factorize(np.append(np.array(self.tag_sets, object), tags))
        codes = codes[len(self.tag_sets) :]
        at, found = self._find(cells)
        columns = []
        for held, new in ((self.cells, cells), (self.times, times), (self.tag_codes, codes)):
            column = np.insert(held, at[~found], new[~found])
            # Each entry has moved on by the number that were inserted before it.
            column[at + np.cumsum(~found) - ~found] = new
            columns.append(column)
        cells, times, codes = columns
        return _with_used_tags(cells, times, codes, tag_sets)

    def without(self, cell: np.ndarray) -> Details:
        kept = self.cells != cell
        columns = self.cells[kept], self.times[kept], self.tag_codes[kept]
        return _with_used_tags(*columns, np.array(self.tag_sets, object))


def _with_used_tags(
    cells: np.ndarray, times: np.ndarray, codes: np.ndarray, tag_sets: np.ndarray
) -> Details:
    """Tags are a user's own words, which must not outlive the rating."""
    used = np.bincount(codes, minlength=len(tag_sets)) > 0
    renumbered = (np.cumsum(used, dtype=np.int32) - 1)[codes]
    return Details(cells, times, renumbered, tuple(tag_sets[used].tolist()))

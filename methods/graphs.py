"""The periodic pass over a sub-domain: every user's web of trust, foes and trust received."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..common.saving import record
from ..common.settings import Settings
from ..domains.sparse import Graph, Rows
from ..domains.world import Domain
from .kernels.best import best
from .kernels.compiled import kernel
from .overlap import Overlap
from .relations import Relations
from .weights import NOBODY, Weights, at_least


class HasRelations(Protocol):
    @property
    def relations(self) -> Relations: ...


@record
@dataclass(frozen=True, eq=False)
class Graphs:
    webs: Graph
    """web(u) for every user, best first, with the direct trust in each member."""
    foes: Graph
    received: Weights
    """The mean trust that each user receives here, for eq. 7."""
    work: int
    """How many pairs of ratings were compared."""


def stagewise_graphs(method: HasRelations, domain: Domain, settings: Settings) -> Graphs:
    """The graphs of any method, by running its trust and distrust stages for every user."""
    relations, size = method.relations, len(domain.ratings.means)
    webs, foes = [NOBODY] * size, [NOBODY] * size
    totals, counts = np.zeros((2, len(domain.users)))
    for user in np.flatnonzero(domain.ratings.by_user.count).tolist():
        overlap = Overlap(domain, user, settings.scale)
        trust = relations.measured_trust(overlap, settings)
        webs[user] = relations.web_from(trust, overlap, settings)[1]
        if isinstance(trust, Weights):
            others, values = at_least(trust.users, trust.values, -np.inf)
        else:
            others, values = at_least(overlap.users, trust, -np.inf)
        totals[others] += values
        counts[others] += 1
        distrusted = relations.distrusted(overlap, settings)
        if len(distrusted):
            worst = best(distrusted.users, distrusted.values, domain.users.rank, settings.web_size)
            foes[user] = distrusted.where(worst)
    users = np.flatnonzero(counts).astype(np.int32)
    received = Weights(users, totals[users] / counts[users])
    return Graphs(_graph(webs), _graph(foes), received, co_rating_pairs(domain))


def _graph(rows: list[Weights]) -> Graph:
    users, values = zip(*((row.users, row.values) for row in [NOBODY, *rows]), strict=True)
    return Graph.of(
        np.array([len(row) for row in rows], np.int32),
        np.concatenate(users),
        np.concatenate(values),
    )


def co_rating_pairs(domain: Domain) -> int:
    return int((domain.ratings.by_item.count.astype(np.int64) ** 2).sum())


@record
@dataclass(frozen=True, eq=False)
class Edges:
    """Directed edges between users."""

    source: np.ndarray
    target: np.ndarray

    def __len__(self) -> int:
        return len(self.source)


def edges_gained(before: Graph, after: Graph) -> Edges:
    size = max(before.size, after.size)
    return Edges(*_absent(after.rows, before.rows, size))


@kernel
def _absent(rows: Rows, others: Rows, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The row and index of each entry that the same row of `others` lacks."""
    sources, targets = np.empty(len(rows.index), np.int32), np.empty(len(rows.index), np.int32)
    last_seen, found = np.full(size, -1, np.int32), 0
    for row in range(len(rows.start)):
        first, count = rows.start[row], rows.count[row]
        before, had = (others.start[row], others.count[row]) if row < len(others.start) else (0, 0)
        changed = count != had
        for at in range(min(count, had)):
            changed |= rows.index[np.uint64(first + at)] != others.index[np.uint64(before + at)]
        if changed:
            for at in range(before, before + had):
                last_seen[others.index[at]] = row
            for at in range(first, first + count):
                if last_seen[rows.index[at]] != row:
                    sources[found], targets[found] = row, rows.index[at]
                    found += 1
    return sources[:found].copy(), targets[:found].copy()

"""The periodic pass over a sub-domain: every user's web of trust, foes and trust received."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..domains.matrix import Graph, Rows
from ..domains.records import record
from ..domains.settings import Settings
from ..domains.world import Domain
from .best import EPSILON, best, key_of, offer
from .compiled import kernel
from .overlap import Overlap, agreement, cpcc_term
from .weights import NOBODY, Weights, at_least

if TYPE_CHECKING:
    from .bundle import Method


@record
@dataclass(frozen=True, eq=False)
class Graphs:
    webs: Graph
    """web(u) for every user, best first, with the direct trust in each member."""
    foes: Graph
    received: Weights
    """O_d(u)"""
    work: int
    """How many pairs of ratings were compared."""


def stagewise_graphs(method: "Method", domain: Domain, settings: Settings) -> Graphs:
    """The graphs of any method, by running its trust and distrust stages for every user."""
    size = len(domain.ratings.means)
    webs, foes, (totals, counts) = (
        [NOBODY] * size,
        [NOBODY] * size,
        np.zeros((2, len(domain.users))),
    )
    for user in np.flatnonzero(domain.ratings.by_user.count).tolist():
        overlap = Overlap(domain, user, settings.scale)
        trust = method.raw_trust(overlap, settings)
        webs[user] = method.web_of(overlap, trust, settings)[1]
        others, values = at_least(trust.users, trust.values, -np.inf)
        totals[others] += values
        counts[others] += 1
        if len(foe := method.distrusted(overlap, settings)):
            foes[user] = foe.where(
                best(foe.users, foe.values, domain.users.rank, settings.web_size)
            )
    users = np.flatnonzero(counts).astype(np.int32)
    received = Weights(users, totals[users] / counts[users])
    return Graphs(_graph(webs), _graph(foes), received, co_rating_pairs(domain))


def _graph(rows: list[Weights]) -> Graph:
    users, values = zip(*((row.users, row.values) for row in [NOBODY, *rows]), strict=True)
    return Graph(
        np.array([len(row) for row in rows], np.int32),
        np.concatenate(users),
        np.concatenate(values),
    )


def paper_graphs(method: "Method", domain: Domain, settings: Settings) -> Graphs:
    """The graphs of eq. 5, 6 and 9, in one compiled pass."""
    ratings, scale = domain.ratings, settings.scale
    counts, members, values, received = _graphs(
        ratings.by_user,
        ratings.by_item,
        domain.users.rank,
        scale.top,
        scale.mid,
        settings.trust_threshold - EPSILON,
        settings.web_size,
    )
    webs, foes = (
        Graph(count, member[: count.sum()].copy(), value[: count.sum()].copy())
        for count, member, value in zip(counts, members, values, strict=True)
    )
    users = np.flatnonzero(~np.isnan(received)).astype(np.int32)
    return Graphs(webs, foes, Weights(users, received[users]), co_rating_pairs(domain))


def co_rating_pairs(domain: Domain) -> int:
    return int((domain.ratings.by_item.count.astype(np.int64) ** 2).sum())


@kernel
def _graphs(
    by_user: Rows, by_item: Rows, rank: np.ndarray, top: float, mid: float, floor: float, k: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Row 0 of the first three arrays is for the webs, and row 1 for the foes."""
    users = len(by_user.start)
    counts, received = np.zeros((2, users), np.int32), np.full(users, np.nan)
    members, values = np.empty((2, users * k), np.int32), np.empty((2, users * k))
    sums, met = np.zeros((users, 3)), np.empty(users + 1, np.uint32)
    web, foes = np.empty((k, 3), np.int64), np.empty((k, 3), np.int64)
    web_end = foes_end = 0
    for user in range(users):
        size = 0
        for own in range(by_user.start[user], by_user.start[user] + by_user.count[user]):
            item, mine = by_user.index[own], by_user.value[own]
            span = slice(by_item.start[item], by_item.start[item] + by_item.count[item])
            raters, ratings = by_item.index[span], by_item.value[span]
            for at in range(len(raters)):
                other = np.uint32(raters[at])
                met[size] = other
                size += sums[other, 0] == 0
                sums[other, 0] += 1
                sums[other, 1] += agreement(mine, ratings[at], top)
                sums[other, 2] -= cpcc_term(mine, ratings[at], mid)
        trusted = distrusted = np.int64(0)
        total = 0.0
        for other in met[:size]:
            if other == user:
                continue
            trust = sums[other, 1] / sums[other, 0]
            total += trust
            key = key_of(sums[other, 1])
            if (trusted < k or key >= web[k - 1, 0]) and trust >= floor and key > 1:
                trusted = offer(web, trusted, key, rank[other], np.int64(other))
            key = key_of(sums[other, 2])
            if (distrusted < k or key >= foes[k - 1, 0]) and sums[other, 2] > EPSILON:
                distrusted = offer(foes, distrusted, key, rank[other], np.int64(other))
        if size > 1:  # trust is symmetric, so the trust given is the trust received
            received[user] = total / (size - 1)
        for other in web[:trusted, 2]:
            members[0, web_end], values[0, web_end] = other, sums[other, 1] / sums[other, 0]
            web_end += 1
        for other in foes[:distrusted, 2]:
            members[1, foes_end], values[1, foes_end] = other, sums[other, 2]
            foes_end += 1
        counts[0, user], counts[1, user] = trusted, distrusted
        for other in met[:size]:
            sums[other, 0] = sums[other, 1] = sums[other, 2] = 0
    return counts, members, values, received


@record
@dataclass(frozen=True, eq=False)
class Edges:
    """Directed edges between users."""

    source: np.ndarray
    target: np.ndarray

    def __len__(self) -> int:
        return len(self.source)


def edges_gained(before: Graph, after: Graph) -> Edges:
    size = max(len(before.count), len(after.count))
    new = _absent(after.rows, before.rows, size)
    return Edges(after.owner[new], after.index[new])


@kernel
def _absent(rows: Rows, others: Rows, size: int) -> np.ndarray:
    """A mask of the entries of `rows` that the same row of `others` lacks."""
    absent, last_seen = np.empty(len(rows.index), np.bool_), np.full(size, -1)
    for row in range(len(rows.start)):
        if row < len(others.start):
            for at in range(others.start[row], others.start[row] + others.count[row]):
                last_seen[others.index[at]] = row
        for at in range(rows.start[row], rows.start[row] + rows.count[row]):
            absent[at] = last_seen[rows.index[at]] != row
    return absent

"""Neighbours who stray from the crowd in the same way as the user."""

import numpy as np

from ...common.settings import Settings
from ...domains.matrix import RatingMatrix
from ...domains.sparse import Rows
from ...domains.world import Domain
from ..kernels.compiled import kernel
from ..overlap import COUNT, Overlap, add_pearson
from ..paper.similarity import pearson
from ..weights import NOBODY, Weights

HALF_SURE = 50.0
"""With this many shared items, a similarity counts half."""
DAMPING = 0.1
STATED = 0.2
"""What a statement of full trust adds to a neighbour's weight."""


@kernel
def leaning(item: int, by_item: Rows, means: np.ndarray, say: np.ndarray) -> float:
    """How far an item's raters lie above their own means. Those with no say are left out."""
    total, count = 0.0, 3.0
    for at in range(by_item.start[item], by_item.start[item] + by_item.count[item]):
        user = np.uint32(by_item.index[np.uint64(at)])
        if user >= len(say) or say[user]:
            total, count = total + by_item.value[np.uint64(at)] - means[user], count + 1
    return total / count


@kernel
def leanings(items: np.ndarray, by_item: Rows, means: np.ndarray, say: np.ndarray) -> np.ndarray:
    found = np.empty(len(items))
    for at in range(len(items)):
        found[at] = leaning(items[at], by_item, means, say)
    return found


@kernel
def _alike(
    user: int, by_user: Rows, by_item: Rows, means: np.ndarray, known: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    first, last = by_user.start[user], by_user.start[user] + by_user.count[user]
    most = 0
    for own in range(first, last):
        most += by_item.count[by_user.index[own]]
    # It takes two shared items. Where few users have them, a pass that only counts pays off.
    room, few = min(most, len(means)) + 1, most < len(means)
    shared = np.zeros(len(means) if few else 0, np.uint8)
    if few:
        room = 1
        for item in by_user.index[first:last]:
            for at in range(by_item.start[item], by_item.start[item] + by_item.count[item]):
                other = np.uint32(by_item.index[np.uint64(at)])
                room += shared[other] == 1
                shared[other] += shared[other] < 2
    others, sums = np.empty(room, np.int32), np.zeros((room, 4))
    row_of, size, everyone = np.zeros(len(means), np.uint32), 1, np.ones(0, np.bool_)
    for own in range(first, last):
        item = by_user.index[own]
        if np.isnan(known[item]):
            known[item] = leaning(item, by_item, means, everyone)
        usual = known[item]
        mine = by_user.value[own] - means[user] - usual
        for at in range(by_item.start[item], by_item.start[item] + by_item.count[item]):
            other = np.uint32(by_item.index[np.uint64(at)])
            if few and shared[other] < 2:
                continue
            if row_of[other] == 0:
                row_of[other], others[size] = size, other
                size += 1
            theirs = by_item.value[np.uint64(at)] - means[other] - usual
            add_pearson(sums, row_of[other], mine, theirs)
    values, kept = np.empty(size), 0
    for row in range(1, size):
        value = pearson(sums, row, 2) * sums[row, COUNT] / (sums[row, COUNT] + HALF_SURE)
        if value > 1e-4 and others[row] != user:
            others[kept], values[kept] = others[row], value * value
            kept += 1
    return others[:kept], values[:kept]


def alike(ratings: RatingMatrix, user: int, known: np.ndarray) -> Weights:
    """Pearson on what users' and items' means leave, shrunk by evidence and squared.

    `known` holds each item's leaning, or NaN where it has not been needed yet.
    """
    if ratings.total(user)[1] < 2:
        return NOBODY
    return Weights(*_alike(user, ratings.by_user, ratings.by_item, ratings.means, known))


def _known_leanings(domain: Domain) -> np.ndarray:
    return np.full(len(domain.items), np.nan)


def residual_similarity(overlap: Overlap, settings: Settings) -> Weights:
    return alike(overlap.domain.ratings, overlap.user, overlap.domain.derived(_known_leanings))


def stated_trust(overlap: Overlap, settings: Settings) -> Weights:
    others, weights = overlap.domain.stated.by_user.row(overlap.user)
    return Weights(others[weights > 0], weights[weights > 0]) if len(others) else NOBODY

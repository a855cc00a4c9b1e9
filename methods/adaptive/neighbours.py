"""Neighbours who stray from the crowd in the same way as the user."""

import numpy as np

from ...common.settings import Settings
from ...domains.matrix import RatingMatrix
from ...domains.sparse import Rows
from ...domains.world import Domain
from ..kernels.compiled import Int, kernel, kernel_part
from ..overlap import Overlap
from ..paper.formulas import COUNT, FEWEST_SHARED, PEARSON_COLUMNS, add_pearson, pearson
from ..weights import NOBODY, Weights

HALF_SURE = 50.0
"""With this many shared items, a similarity counts half."""
FAINTEST = 1e-4
"""A weaker similarity is dropped."""
NEUTRAL_RATERS = 3.0
"""An item's leaning starts with this many raters who are at their mean."""
DAMPING = 0.1
"""Added to the sum of the weights in a vote, so that faint neighbours move it little."""
STATED = 0.2
"""What a statement of full trust adds to a neighbour's weight."""


@kernel_part
def leaning_and_headroom(
    item: int, by_item: Rows, means: np.ndarray, say: np.ndarray
) -> tuple[float, float]:
    """How far an item's raters lie above their own means. Those with no say are left out.

    With it comes the most by which any of its raters exceeds that, or 0.
    """
    total, count, highest = 0.0, NEUTRAL_RATERS, -np.inf
    for at in range(by_item.start[item], by_item.start[item] + by_item.count[item]):
        user, rating = np.uint32(by_item.index[np.uint64(at)]), by_item.value[np.uint64(at)]
        highest = max(highest, rating - means[user])
        if user >= len(say) or say[user]:
            total = total + rating - means[user]
            count += 1
    return total / count, max(highest - total / count, 0.0)


@kernel
def leanings(items: np.ndarray, by_item: Rows, means: np.ndarray, say: np.ndarray) -> np.ndarray:
    found = np.empty(len(items))
    for at in range(len(items)):
        found[at] = leaning_and_headroom(items[at], by_item, means, say)[0]
    return found


@kernel_part
def _meetings(user: int, by_user: Rows, by_item: Rows) -> Int:
    """How many ratings the user's items have. A user with too few items meets nobody."""
    total = 0
    if 0 <= user < len(by_user.start) and by_user.count[user] >= FEWEST_SHARED:
        for own in range(by_user.start[user], by_user.start[user] + by_user.count[user]):
            total += by_item.count[by_user.index[own]]
    return total


@kernel_part
def _with_more_room(others: np.ndarray, values: np.ndarray, kept: int) -> tuple[np.ndarray, ...]:
    more_others, more_values = np.empty(2 * len(others), np.int32), np.empty(2 * len(others))
    for at in range(kept):
        more_others[at], more_values[at] = others[at], values[at]
    return more_others, more_values


@kernel
def _alike(
    users: np.ndarray, by_user: Rows, by_item: Rows, means: np.ndarray, known: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The neighbours of user i, and their similarities, lie from `edges[i]` to `edges[i + 1]`."""
    most = 0
    for user in users:
        most = max(most, min(_meetings(user, by_user, by_item), len(means)))
    edges = np.zeros(len(users) + 1, np.int64)
    others, values = np.empty(most, np.int32), np.empty(most)
    met, sums = np.empty(most + 1, np.int32), np.empty((most + 1, PEARSON_COLUMNS))
    # A user's mark is minus their row in `sums`, or says how often they were met: `once` or more.
    # That number rises for each asker, so that old marks need no clearing.
    marks = np.zeros(len(means) if most else 0, np.int32)
    everyone = np.ones(0, np.bool_)  # users beyond the end of `say` have one
    start, count, raters, ratings = by_item
    kept = 0
    for slot, user in enumerate(users):
        edges[slot + 1], once = kept, 2 * slot + 1
        meetings = _meetings(user, by_user, by_item)
        if not meetings:
            continue
        first, last = by_user.start[user], by_user.start[user] + by_user.count[user]
        # It takes two shared items. Where few users have them, a pass that only counts pays off.
        few = meetings < len(means)
        for item in by_user.index[first : last if few else first]:
            for at in range(np.uint64(start[item]), np.uint64(start[item] + count[item])):
                other = np.uint32(raters[at])
                marks[other] = once + (marks[other] >= once)
        size = 1
        for own in range(first, last):
            item = by_user.index[own]
            if np.isnan(known[item]):
                known[item] = leaning_and_headroom(item, by_item, means, everyone)[0]
            usual = known[item]
            mine = by_user.value[own] - means[user] - usual
            for at in range(np.uint64(start[item]), np.uint64(start[item] + count[item])):
                other = np.uint32(raters[at])
                if marks[other] == once:
                    continue
                if marks[other] >= 0:
                    marks[other], met[size] = -size, other
                    for column in range(PEARSON_COLUMNS):
                        sums[size, column] = 0
                    size += 1
                add_pearson(
                    sums, np.uint32(-marks[other]), mine, ratings[at] - means[other] - usual
                )
        if kept + size - 1 > len(others):
            others, values = _with_more_room(others, values, kept)
        for row in range(1, size):
            marks[met[row]], shared = 0, sums[row, COUNT]
            value = pearson(sums, row, FEWEST_SHARED) * shared / (shared + HALF_SURE)
            if value > FAINTEST and met[row] != user:
                others[kept], values[kept] = met[row], value * value
                kept += 1
        edges[slot + 1] = kept
    return edges, others[:kept], values[:kept]


def alike(ratings: RatingMatrix, user: int, known: np.ndarray) -> Weights:
    """Pearson on what users' and items' means leave, shrunk by evidence and squared.

    `known` holds each item's leaning, or NaN where it has not been needed yet.
    """
    found = _alike(np.array([user]), ratings.by_user, ratings.by_item, ratings.means, known)
    return Weights(*found[1:])


def alike_to_each(domain: Domain, users: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`alike` for many users: the edges between their entries, the neighbours and the values."""
    ratings, known = domain.ratings, domain.derived(_known_leanings)
    return _alike(users, ratings.by_user, ratings.by_item, ratings.means, known)


def _known_leanings(domain: Domain) -> np.ndarray:
    return np.full(len(domain.items), np.nan)


def residual_similarity(overlap: Overlap, settings: Settings) -> Weights:
    domain, user = overlap.domain, overlap.user
    if len(domain.ratings.of(user)[0]) < FEWEST_SHARED:
        return NOBODY
    return alike(domain.ratings, user, domain.derived(_known_leanings))

"""Which places a user is likely to visit and like, given those that they have rated.

This is EASE (Steck, 2019): a ridge regression of each popular item on all the others.
"""

import numpy as np
from scipy.linalg import lapack

from ...domains.sparse import Packed, Rows
from ..kernels.compiled import kernel
from .factors import Ratings

POPULAR = 1500
"""How many items it covers. Its cost grows with the cube of this."""
FEWEST_VISITS = 3
LINKS = 250
"""How many weights are kept for each item."""
PLACES = 7
"""Weights are rounded, since their last places differ between machines."""
BATCHES = 10
"""The weights are worked out in this many parts, to save memory."""
RIDGE = 400.0
DISLIKED = 0.3
"""What a visit counts for if the rating is below the mean."""


def fit_visits(ratings: Ratings) -> Packed:
    """For each item, the weight that a visit to it adds to other items."""
    counts = ratings.per_item
    head = np.argsort(-counts, kind="stable")[:POPULAR]
    head = np.sort(head[counts[head] >= FEWEST_VISITS]).astype(np.int32)
    sizes = np.zeros(len(counts), np.int32)
    targets, values = [head[:0]], [np.empty(0)]
    if len(head) < 2:
        return Packed.of(sizes, targets[0], values[0])
    place = np.full(len(counts), len(head), np.uint16)  # one more column takes all other items
    place[head] = np.arange(len(head))
    columns = 2 * place[ratings.item] + (ratings.value >= 0)
    together, then_liked = _pairs(head, ratings.by_user().rows, ratings.by_item()[0].rows, columns)
    together[np.diag_indices(len(head))] += RIDGE
    inverse = _inverted(together)
    own = np.einsum("ji,ji->i", inverse.T, then_liked) / inverse.diagonal()
    cut = max(len(head) - LINKS - 1, 0)
    for rows in np.array_split(np.arange(len(head)), BATCHES):
        part = inverse.T[rows]
        weights = (part @ then_liked - part * own).round(PLACES)  # no item may predict itself
        strength = np.abs(weights)
        bar = np.partition(strength, cut, axis=1)[:, [cut]] if cut else 0
        kept = strength > bar
        sizes[head[rows]] = kept.sum(axis=1)
        targets.append(head[kept.nonzero()[1]])
        values.append(weights[kept])
    return Packed.of(sizes, np.concatenate(targets), np.concatenate(values))


def _inverted(matrix: np.ndarray) -> np.ndarray:
    """The inverse of a positive definite matrix, made in the matrix's own memory."""
    cholesky, _ = lapack.dpotrf(matrix.T, overwrite_a=True)  # pyright: ignore
    inverse, _ = lapack.dpotri(cholesky, overwrite_c=True)  # pyright: ignore
    for row in range(len(inverse)):  # LAPACK fills in one triangle
        inverse[row:, row] = inverse[row, row:]
    return inverse


@kernel
def _pairs(
    head: np.ndarray, by_user: Rows, by_item: Rows, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """[i, j]: how many users rated both items, and the same with dislikes of j counting less.

    `columns` has, for each rating, twice its item's place in `head`, plus 1 if it was liked.
    """
    size = len(head)
    together, then_liked = np.empty((size, size)), np.empty((size, size))
    for row, item in enumerate(head):
        counts = np.zeros(2 * size + 2, np.int32)
        for user in by_item.index[by_item.start[item] : by_item.start[item] + by_item.count[item]]:
            first = np.uint64(by_user.start[user])
            for at in range(first, first + np.uint64(by_user.count[user])):
                counts[columns[at]] += 1
        for other in range(size):
            disliked, liked = counts[2 * other], counts[2 * other + 1]
            together[row, other] = liked + disliked
            then_liked[row, other] = liked + DISLIKED * disliked
    return together, then_liked

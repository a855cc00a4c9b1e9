"""Which places a user is likely to visit and like, given those that they have rated.

This is EASE (Steck, 2019): a ridge regression of each popular item on all the others.
"""

import numpy as np
from scipy.linalg import lapack

from ...domains.matrix import Packed, Rows
from ..compiled import kernel
from .factors import Ratings

POPULAR = 1500
"""How many items it covers. Its cost grows with the cube of this."""
LINKS = 250
RIDGE = 400.0
DISLIKED = 0.3
"""What a visit counts for if the rating is below the mean."""


def fit_visits(ratings: Ratings) -> Packed:
    """For each item, the weight that a visit to it adds to other items."""
    counts = np.bincount(ratings.item, minlength=len(ratings.domain))
    head = np.argsort(-counts, kind="stable")[:POPULAR]
    head = np.sort(head[counts[head] >= 3])
    sizes = np.zeros(len(counts), np.int32)
    if len(head) < 2:
        return Packed(sizes, np.empty(0, np.int32), np.empty(0))
    place = np.full(len(counts), -1, np.int32)
    place[head] = np.arange(len(head))
    kept = ratings._replace(item=place[ratings.item]).where(place[ratings.item] >= 0)
    per_user = np.bincount(kept.user, minlength=ratings.users).astype(np.int32)
    pairs = _pairs(Packed(per_user, kept.item, kept.value).rows, len(head)).reshape(
        len(head), -1, 2
    )
    then_liked = pairs[:, :, 1] + DISLIKED * pairs[:, :, 0]
    together = (pairs[:, :, 0] + pairs[:, :, 1]).T.astype(float)
    del pairs
    together[np.diag_indices(len(head))] += RIDGE
    inverse = lapack.dpotri(lapack.dpotrf(together, overwrite_a=True)[0], overwrite_c=True)[0]  # pyright: ignore
    inverse += np.triu(inverse, 1).T
    weights = inverse @ then_liked
    inverse *= weights.diagonal() / inverse.diagonal()  # no item may predict itself
    weights = np.subtract(weights, inverse, out=weights).round(7, out=weights)
    del inverse, together, then_liked
    cut = max(len(head) - LINKS - 1, 0)
    floor = np.partition(np.abs(weights), cut, axis=1)[:, [cut]] if cut else 0
    rows, columns = np.nonzero(np.abs(weights) > floor)
    sizes[head] = np.bincount(rows, minlength=len(head))
    return Packed(sizes, head[columns].astype(np.int32), weights[rows, columns])


@kernel
def _pairs(by_user: Rows, items: int) -> np.ndarray:
    """[i, 2j + 1]: how many users rated i and liked j; [i, 2j]: how many did not like it."""
    pairs, columns = np.zeros((items, 2 * items), np.int32), np.empty(items, np.uint32)
    for user in range(len(by_user.start)):
        first, count = by_user.start[user], by_user.count[user]
        for at in range(count):
            columns[at] = 2 * by_user.index[first + at] + (by_user.value[first + at] >= 0)
        for item in by_user.index[first : first + count]:
            row = pairs[item]
            for at in range(count):
                row[columns[at]] += 1
    return pairs

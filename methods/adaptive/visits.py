"""Which places a user is likely to visit and like, given those that they have rated.

This is EASE (Steck, 2019): a ridge regression of each popular item on all the others.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from ...domains.matrix import Packed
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
    visited = ratings.matrix(np.ones(len(ratings.user)))[:, head]
    liked = ratings.matrix(np.where(ratings.value >= 0, 1, DISLIKED))[:, head]
    together, then_liked = _products(visited, liked)
    together[np.diag_indices(len(head))] += RIDGE
    inverse = lapack.dpotri(lapack.dpotrf(together, overwrite_a=True)[0], overwrite_c=True)[0]  # pyright: ignore
    inverse += np.triu(inverse, 1).T
    weights = inverse @ then_liked
    weights -= inverse * (weights.diagonal() / inverse.diagonal())  # no item may predict itself
    weights = weights.round(7)
    cut = max(len(head) - LINKS - 1, 0)
    floor = np.partition(np.abs(weights), cut, axis=1)[:, [cut]] if cut else 0
    rows, columns = np.nonzero(np.abs(weights) > floor)
    sizes[head] = np.bincount(rows, minlength=len(head))
    return Packed(sizes, head[columns].astype(np.int32), weights[rows, columns])


def _products(visited: sparse.csr_array, liked: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Vᵀ·V and Vᵀ·L. One sparse product gives both, as the two parts of a complex number."""
    both = (visited.T @ (visited + 1j * liked)).toarray()
    return np.asfortranarray(both.real), both.imag.copy()

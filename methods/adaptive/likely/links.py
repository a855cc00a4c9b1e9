"""What a visit to one item says about liking another.

As in EASE (Steck, 2019), it is a ridge regression of each item on the others. Here each item gives
two inputs, visited and liked, so the data decide what a visit with a low rating means.
"""

from typing import Any

import numpy as np
from scipy import sparse

from .model import DISLIKED

LIKED_PENALTY = 0.7
"""Likes are fewer than visits, so their weights are held back by this share of the penalty."""
BATCH = 500
"""Rows of the Gram matrix that are made at once, to save memory."""


def gram_of(visited: sparse.csr_array, liked: sparse.csr_array, weight: np.ndarray) -> np.ndarray:
    """The inputs' products, summed over users with a weight for each. Liked comes last."""
    inputs: Any = liked
    if visited.nnz > liked.nnz:
        inputs = sparse.hstack([visited, liked], format="csr")
    weighted = sparse.csr_array(inputs.T @ sparse.diags_array(weight))
    gram = np.empty((inputs.shape[1],) * 2)
    for start in range(0, len(gram), BATCH):
        gram[start : start + BATCH] = (weighted[start : start + BATCH] @ inputs).toarray()
    return gram


def links_of(gram: np.ndarray, items: int, ridge: float) -> np.ndarray:
    """See `VisitModel.links`. The result has no unit: it fills the range of an int16."""
    if not items:
        return np.empty((0, 0), np.int16)
    # A popular item is held back more, or it would explain everything.
    visitors = gram.diagonal()[:items]
    penalty = ridge * np.sqrt(visitors / visitors.mean())
    # The inputs' regression on themselves is I - inverse x penalty. No item may predict itself,
    # so the I is left out.
    if len(gram) == items:  # nothing was disliked
        weights = _inverse(gram, penalty) * -penalty
    else:
        inverse = _inverse(gram, np.concatenate([penalty, LIKED_PENALTY * penalty]))
        # The target is 1 for a liked visit and DISLIKED for another: a blend of the two inputs.
        weights = DISLIKED * inverse[:, :items]
        weights += (1 - DISLIKED) * LIKED_PENALTY * inverse[:, items:]
        weights *= -penalty
        weights = np.concatenate([weights[:items] + weights[items:], weights[:items]])
    rows = np.arange(len(weights))
    weights[rows, rows % items] = 0
    weights *= np.iinfo(np.int16).max / max(weights.max(), -weights.min(), 1e-9)
    return weights.round(out=weights).astype(np.int16)


def _inverse(gram: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    from scipy.linalg import lapack

    matrix = gram.copy()
    matrix[np.diag_indices(len(matrix))] += ridge
    cholesky, _ = lapack.dpotrf(matrix.T, overwrite_a=True)  # pyright: ignore
    inverse, _ = lapack.dpotri(cholesky, overwrite_c=True)  # pyright: ignore
    for row in range(len(inverse)):  # LAPACK fills in one triangle
        inverse[row:, row] = inverse[row, row:]
    return inverse.T

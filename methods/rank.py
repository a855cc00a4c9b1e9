"""The order of a top-n list."""

import numpy as np

from ..domains.settings import Settings
from .best import key_of, offer
from .compiled import kernel
from .neighbourhood import Neighbourhood
from .predict import Estimates


def by_prediction(
    hood: Neighbourhood, items: np.ndarray, estimates: Estimates, settings: Settings
) -> np.ndarray:
    """The paper's score: the prediction itself."""
    return estimates.prediction


@kernel
def top_n(
    items: np.ndarray, score: np.ndarray, support: np.ndarray, rank: np.ndarray, n: int
) -> np.ndarray:
    """The positions of the n best items: covered first, then by score, support and id."""
    shortlist = np.empty((min(n, len(items)), 3), np.int64)
    size = np.int64(0)
    for at in range(len(items)):
        key = key_of(score[at]) + (2**61 if support[at] else 0)
        if size < n or key >= shortlist[size - 1, 0]:
            size = offer(shortlist, size, key, rank[items[at]] - support[at] * 2**32, at)
    return shortlist[:size, 2].copy()

"""The k best: the largest values, rounded to 9 places, with ties going to the first id as text.

A shortlist is an int64 array of shape (k, 3), best first. Each row is (key, tie, payload).
"""

import numpy as np

from .compiled import Int, kernel

EPSILON = 1e-9
"""Positive means above this, and "at least θ" means at least θ minus this."""


@kernel
def key_of(value: float) -> int:
    return int(np.rint(value * 1e9))


@kernel
def offer(shortlist: np.ndarray, size: Int, key: Int, tie: Int, payload: Int) -> Int:
    """Put an entry in its place among `size` others, if it earns one. The lower tie wins.

    Returns the new size.
    """
    at = size
    while at > 0 and (
        key > shortlist[at - 1, 0] or (key == shortlist[at - 1, 0] and tie < shortlist[at - 1, 1])
    ):
        if at < len(shortlist):
            for column in range(3):
                shortlist[at, column] = shortlist[at - 1, column]
        at -= 1
    if at == len(shortlist):
        return size
    shortlist[at, 0], shortlist[at, 1], shortlist[at, 2] = key, tie, payload
    return min(size + 1, len(shortlist))


@kernel
def best(users: np.ndarray, values: np.ndarray, rank: np.ndarray, k: int) -> np.ndarray:
    """The positions of the k best positive values, best first."""
    shortlist = np.empty((min(k, len(users)), 3), np.int64)
    size = np.int64(0)
    for at in range(len(users)):
        if values[at] > EPSILON:
            key = key_of(values[at])
            if size < k or key >= shortlist[size - 1, 0]:
                size = offer(shortlist, size, key, rank[users[at]], at)
    return shortlist[:size, 2].copy()


def in_order(users: np.ndarray, values: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """The positions of all values, in the order of `best`."""
    keys = np.rint(values * 1e9)
    if len(keys) and np.abs(keys).max() * len(rank) < 2**62:  # one key sorts ten times faster
        return np.argsort(rank[users] - keys.astype(np.int64) * len(rank))
    return np.lexsort((rank[users], -keys))

"""The k best: the largest values, rounded to 9 places, with ties going to the first id as text.

A shortlist is an int64 array of shape (k + 1, 3), best first. Its last row takes what drops out.
`rank`, (users,), is each id's place in text order.
"""

from typing import Any, NamedTuple

import numpy as np

from .compiled import Int, kernel, kernel_part

EPSILON = 1e-9
"""Positive means above this, and "at least θ" means at least θ minus this."""
KEYS_PER_UNIT = 1e9
KEY, TIE, PAYLOAD = range(3)
BAR = -2
"""The row of a shortlist that a new entry has to outrank."""

_LOWEST_KEY = -(2**63)
_BATCH = 256
"""How many values are sieved before the bar is read again."""
_BLOCK = 64
"""How many weights are tested at once for a positive one."""
# A weight's key and a user's rank fit in one int64 as long as they stay below these.
_RANK_BITS = 24
_RANKS = 1 << _RANK_BITS
_HEAVIEST = 500


@kernel_part
def key_of(value: Any) -> int:
    """A value rounded to 9 places, as an integer."""
    return int(np.rint(value * KEYS_PER_UNIT))


@kernel_part
def outranks(key: Int, tie: Int, other_key: Int, other_tie: Int) -> bool:
    return (key > other_key) | ((key == other_key) & (tie < other_tie))  # no branch to mispredict


@kernel_part
def new_shortlist(k: int) -> np.ndarray:
    return np.full((max(k, 1) + 1, 3), _LOWEST_KEY, np.int64)


@kernel_part
def offer(shortlist: np.ndarray, size: Int, key: Int, tie: Int, payload: Int) -> Int:
    """Put an entry in its place among `size` others. The lower tie wins. Returns the new size."""
    at, one = np.uint64(size), np.uint64(1)
    while at > 0 and outranks(key, tie, shortlist[at - one, KEY], shortlist[at - one, TIE]):
        for column in range(3):
            shortlist[at, column] = shortlist[at - one, column]
        at -= one
    shortlist[at, KEY], shortlist[at, TIE], shortlist[at, PAYLOAD] = key, tie, payload
    return min(size + 1, len(shortlist) - 1)


@kernel
def best(users: np.ndarray, values: np.ndarray, rank: np.ndarray, k: int) -> np.ndarray:
    """The positions of the k best positive values, best first."""
    shortlist = new_shortlist(min(k, len(users)))
    size = np.int64(0)
    sieved = np.empty(_BATCH, np.int64)
    end = len(users) if k > 0 else 0
    for first in range(0, end, _BATCH):
        least = max(shortlist[BAR, KEY] / KEYS_PER_UNIT - EPSILON, EPSILON)
        found = 0
        for at in range(first, min(first + _BATCH, end)):
            sieved[np.uint64(found)] = at
            found += values[np.uint64(at)] > least
        for at in sieved[:found]:
            key, tie = key_of(values[at]), rank[np.uint32(users[at])]
            if outranks(key, tie, shortlist[BAR, KEY], shortlist[BAR, TIE]):
                size = offer(shortlist, size, key, tie, at)
    return shortlist[:size, PAYLOAD].copy()


def in_order(users: np.ndarray, values: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """The positions of all values, in the order of `best`."""
    return np.lexsort((rank[users], -np.rint(values * KEYS_PER_UNIT)))


class Order(NamedTuple):
    """The users with a positive weight, in the order of `best`."""

    users: np.ndarray
    place: np.ndarray
    """For each user number, their place counted from 1; 0 if they have none."""


def order_of(weight: np.ndarray, rank: np.ndarray) -> Order:
    """Sort the users by `weight`, which has an entry for each user number."""
    keys, by_rank, fits = _sort_keys(weight, rank)
    if fits:
        keys.sort()  # numpy sorts plain integers many times faster than anything else
    else:
        users = np.flatnonzero(weight > EPSILON)
        keys = rank[users[in_order(users, weight[users], rank)]]
    return Order(*_places(keys, by_rank, len(weight)))


def orders_of(
    edges: np.ndarray, users: np.ndarray, weights: np.ndarray, rank: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    """The users between each two `edges`. Where the mask `chosen` says, in the order of `best`."""
    if not chosen.any():
        return users
    fits = len(rank) < _RANKS and weights.max() < _HEAVIEST
    ordered, by_rank = users.copy(), np.empty(len(rank), np.int32)
    by_rank[rank] = np.arange(len(rank))
    for span in map(slice, edges[:-1][chosen].tolist(), edges[1:][chosen].tolist(), strict=True):
        if not fits:
            ordered[span] = users[span][in_order(users[span], weights[span], rank)]
            continue
        keys = np.rint(weights[span] * KEYS_PER_UNIT).astype(np.int64)
        keys = rank[users[span]] - (keys << _RANK_BITS)
        keys.sort()
        ordered[span] = by_rank[keys & (_RANKS - 1)]
    return ordered


@kernel
def _sort_keys(weight: np.ndarray, rank: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """For each positive weight, a negative number with the user's rank in its low bits.

    With them come the user of each such rank, and whether all weights and ranks fitted.
    """
    users = np.empty(len(weight) + 1, np.int32)
    size = 0
    for first in range(0, len(weight), _BLOCK):
        block = range(np.uint64(first), np.uint64(min(first + _BLOCK, len(weight))))
        hits = 0
        for at in block:  # this loop is vectorised, and in a large world it mostly finds nobody
            hits += weight[at] > EPSILON
        if hits:
            for at in block:
                users[size] = at
                size += weight[at] > EPSILON
    keys, by_rank = np.empty(size, np.int64), np.empty(len(rank), np.int32)
    fits = len(rank) < _RANKS
    for at in range(size):
        user = users[at]
        fits = fits and bool(weight[user] < _HEAVIEST)
        keys[at] = rank[user] - (key_of(min(weight[user], _HEAVIEST)) << _RANK_BITS)
        by_rank[rank[user]] = user
    return keys, by_rank, fits


@kernel
def _places(keys: np.ndarray, by_rank: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The fields of an Order, from the sorted results of `_sort_keys` or from plain ranks."""
    users, place = np.empty(len(keys), np.int32), np.zeros(size, np.int32)
    for at, key in enumerate(keys):
        rank = key & (_RANKS - 1) if key < 0 else key
        users[at] = by_rank[rank]
        place[users[at]] = at + 1
    return users, place

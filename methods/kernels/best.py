"""The k best: the largest values, rounded to 9 places, with ties going to the first id as text.

A shortlist is an int64 array of shape (k + 1, 3), best first. Its last row takes what drops out, so
row -2 is the bar that a new entry has to outrank.
"""

from typing import Any, NamedTuple

import numpy as np

from .compiled import Int, kernel

EPSILON = 1e-9
"""Positive means above this, and "at least θ" means at least θ minus this."""
KEY, TIE, PAYLOAD = range(3)
_BATCH = 256


@kernel
def key_of(value: Any) -> int:
    return int(np.rint(value * 1e9))


@kernel
def outranks(key: Int, tie: Int, other_key: Int, other_tie: Int) -> bool:
    return (key > other_key) | ((key == other_key) & (tie < other_tie))  # no branch to mispredict


@kernel
def new_shortlist(k: int) -> np.ndarray:
    return np.full((max(k, 1) + 1, 3), -(2**63), np.int64)


@kernel
def offer(shortlist: np.ndarray, size: Int, key: Int, tie: Int, payload: Int) -> Int:
    """Put an entry in its place among `size` others. The lower tie wins. Returns the new size."""
    at, one = np.uint64(size), np.uint64(1)  # unsigned, so that no index needs wrapping around
    while at > 0 and outranks(key, tie, shortlist[at - one, KEY], shortlist[at - one, TIE]):
        for column in range(3):
            shortlist[at, column] = shortlist[at - one, column]
        at -= one
    shortlist[at, KEY], shortlist[at, TIE], shortlist[at, PAYLOAD] = key, tie, payload
    return min(size + 1, len(shortlist) - 1)


@kernel
def best(users: np.ndarray, values: np.ndarray, rank: np.ndarray, k: int) -> np.ndarray:
    """The positions of the k best positive values, best first."""
    shortlist, size = new_shortlist(min(k, len(users))), np.int64(0)
    hopeful = np.empty(_BATCH, np.int64)
    for first in range(0, len(users) if k else 0, _BATCH):
        least, found = max(shortlist[-2, KEY] / 1e9 - EPSILON, EPSILON), 0
        for at in range(first, min(first + _BATCH, len(users))):  # a sieve without a branch
            hopeful[np.uint64(found)] = at
            found += values[np.uint64(at)] > least
        for at in hopeful[:found]:
            key, tie = key_of(values[at]), rank[np.uint32(users[at])]
            if outranks(key, tie, shortlist[-2, KEY], shortlist[-2, TIE]):
                size = offer(shortlist, size, key, tie, at)
    return shortlist[:size, PAYLOAD].copy()


def in_order(users: np.ndarray, values: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """The positions of all values, in the order of `best`."""
    return np.lexsort((rank[users], -np.rint(values * 1e9)))


class Order(NamedTuple):
    """The users with a positive weight, in the order of `best`."""

    users: np.ndarray
    place: np.ndarray
    """For each user number, their place counted from 1; 0 if they have none."""


def order_of(weight: np.ndarray, rank: np.ndarray) -> Order:
    keys, by_rank, fits = _sort_keys(weight, rank)
    if not fits:
        users = np.flatnonzero(weight > EPSILON)
        keys = rank[users[in_order(users, weight[users], rank)]]
    else:
        keys.sort()  # numpy sorts plain integers many times faster than anything else
    return Order(*_places(keys, by_rank, len(weight)))


@kernel
def _sort_keys(weight: np.ndarray, rank: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """A key for each positive weight, with the user's rank in its low 24 bits, if both fit."""
    users, size = np.empty(len(weight) + 1, np.int32), 0
    for first in range(0, len(weight), 64):
        block, hits = range(np.uint64(first), np.uint64(min(first + 64, len(weight)))), 0
        for at in block:  # this loop is vectorised, and in a large world it mostly finds nobody
            hits += weight[at] > EPSILON
        if hits:
            for at in block:
                users[size] = at
                size += weight[at] > EPSILON
    keys, by_rank, fits = np.empty(size, np.int64), np.empty(len(rank), np.int32), len(rank) < 2**24
    for at in range(size):
        user = users[at]
        fits = fits and bool(weight[user] < 500)
        keys[at], by_rank[rank[user]] = rank[user] - (key_of(min(weight[user], 500)) << 24), user
    return keys, by_rank, fits


@kernel
def _places(keys: np.ndarray, by_rank: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    users, place = np.empty(len(keys), np.int32), np.zeros(size, np.int32)
    for at, key in enumerate(keys):
        users[at] = by_rank[key & 0xFFFFFF if key < 0 else key]
        place[users[at]] = at + 1
    return users, place

"""Eq. 8 and 10: the base mean, plus the weighted vote of an item's k best raters."""

from typing import NamedTuple

import numpy as np

from ..domains.matrix import Rows
from ..domains.settings import Settings
from .best import EPSILON, in_order, key_of, offer
from .compiled import Int, kernel
from .neighbourhood import Neighbourhood


class Estimates(NamedTuple):
    prediction: np.ndarray
    """float64 (items,)"""
    support: np.ndarray
    """int64 (items,): how many neighbours took part. An item with none is not covered."""


def predict(hood: Neighbourhood, items: np.ndarray, settings: Settings) -> Estimates:
    shift, support = vote(hood, hood.weight, items)
    if hood.stand_ins is not None and len(rest := np.flatnonzero(support == 0)):
        shift[rest], support[rest] = vote(hood, hood.stand_ins, items[rest], by_item=True)
    return Estimates(hood.base + shift, support)


def vote(
    hood: Neighbourhood, weight: np.ndarray, items: np.ndarray, by_item: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """For each item, how far its voters lie from their own means, and how many they are."""
    domain = hood.evidence.domain
    ratings, rank = domain.ratings, domain.users.rank
    if by_item or hood.offsets or not len(items) * 4 > len(domain.items) > 100:
        return vote_by_item(
            items,
            weight,
            hood.offsets_of(items),
            ratings.by_item,
            ratings.means,
            rank,
            hood.k,
            hood.damping,
        )
    # For a whole list it is far cheaper to go neighbour by neighbour than item by item.
    users = np.flatnonzero(weight > EPSILON)
    users = users[in_order(users, weight[users], rank)]
    shift, support = _vote_by_neighbour(
        users, weight, ratings.by_user, ratings.means, len(domain.items), hood.k, hood.damping
    )
    return shift[items], support[items]


@kernel
def voters(
    item: int, weight: np.ndarray, by_item: Rows, rank: np.ndarray, shortlist: np.ndarray
) -> Int:
    """Put the item's best raters in a shortlist's payloads, as positions in `by_item`.

    Returns how many there are.
    """
    size, k = np.int64(0), len(shortlist)
    for at in range(by_item.start[item], by_item.start[item] + by_item.count[item]):
        user = np.uint32(by_item.index[np.uint64(at)])
        if weight[user] > EPSILON:
            if by_item.count[item] <= k:  # no cut, so no need to compare
                shortlist[size, 2] = at
                size += 1
            else:
                key = key_of(weight[user])
                if size < k or key >= shortlist[k - 1, 0]:
                    size = offer(shortlist, size, key, rank[user], at)
    return size


@kernel
def vote_by_item(
    items: np.ndarray,
    weight: np.ndarray,
    offsets: np.ndarray,
    by_item: Rows,
    means: np.ndarray,
    rank: np.ndarray,
    k: int,
    damping: float,
) -> tuple[np.ndarray, np.ndarray]:
    shift, support = np.zeros(len(items)), np.zeros(len(items), np.int64)
    shortlist = np.empty((k, 3), np.int64)
    for slot in range(len(items)):
        size = voters(items[slot], weight, by_item, rank, shortlist)
        total = weights = 0.0
        for voter in range(size):
            at = shortlist[voter, 2]
            user = by_item.index[at]
            total += weight[user] * (by_item.value[at] - means[user] - offsets[slot])
            weights += weight[user]
        if size:
            shift[slot], support[slot] = total / (weights + damping), size
    return shift, support


@kernel
def _vote_by_neighbour(
    users: np.ndarray,
    weight: np.ndarray,
    by_user: Rows,
    means: np.ndarray,
    items: int,
    k: int,
    damping: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The same vote for every item. `users` come best first, so the first k to reach it count."""
    shift, weights, support = np.zeros(items), np.zeros(items), np.zeros(items, np.int64)
    for user in users:
        share, mean = weight[user], means[user]
        for at in range(by_user.start[user], by_user.start[user] + by_user.count[user]):
            item = np.uint32(by_user.index[np.uint64(at)])
            if support[item] < k:
                shift[item] += share * (by_user.value[np.uint64(at)] - mean)
                weights[item] += share
                support[item] += 1
    for item in range(items):
        if support[item]:
            shift[item] /= weights[item] + damping
    return shift, support

"""Eq. 8 and 10: the base mean, plus the weighted vote of an item's k best raters."""

from typing import NamedTuple

import numpy as np

from ...common.settings import Settings
from ...domains.sparse import Rows
from ..kernels.best import EPSILON, Order, best
from ..kernels.compiled import Int, kernel
from ..neighbourhood import Neighbourhood


class Estimates(NamedTuple):
    prediction: np.ndarray
    """float64 (items,)"""
    support: np.ndarray
    """int64 (items,): how many neighbours took part. An item with none is not covered."""


def predict(hood: Neighbourhood, items: np.ndarray, settings: Settings) -> Estimates:
    return with_stand_ins(hood, items, *vote(hood, items))


def with_stand_ins(
    hood: Neighbourhood, items: np.ndarray, shift: np.ndarray, support: np.ndarray
) -> Estimates:
    """The neighbours' vote as predictions. The stand-ins vote on the items that it left out."""
    if hood.stand_ins is not None and not support.all():
        rest, ratings = (support == 0).nonzero()[0], hood.evidence.domain.ratings
        shift[rest], support[rest] = vote_by_item(
            items[rest], hood.stand_ins, hood.stand_in_order, np.zeros(len(rest)),
            ratings.by_item, ratings.means, hood.k, hood.damping,
        )  # fmt: skip
    shift += hood.base
    return Estimates(shift, support)


def vote(hood: Neighbourhood, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each item, how far its voters lie from their own means, and how many they are."""
    domain, order = hood.evidence.domain, hood.order
    ratings = domain.ratings
    if hood.offsets is None and len(items) * 4 > len(domain.items) > 100:
        # For a whole list it is far cheaper to go neighbour by neighbour than item by item.
        return _vote_by_neighbour(
            items, hood.weight, order, ratings.by_user, ratings.means, len(domain.items), hood.k,
            hood.damping,
        )  # fmt: skip
    offsets = hood.offsets_of(items)
    return vote_by_item(
        items, hood.weight, order, offsets, ratings.by_item, ratings.means, hood.k, hood.damping
    )


@kernel
def ballot_box(order: Order) -> tuple[np.ndarray, np.ndarray]:
    """Room for `voters` to work in: a bit and an entry for each place in the order."""
    return np.zeros(len(order.users) // 32 + 1, np.int64), np.empty(len(order.users) + 1, np.int64)


# The position of a lone bit, by de Bruijn's multiplication.
_DE_BRUIJN = 0x077CB531
_BIT = np.argsort([(_DE_BRUIJN << bit & 0xFFFFFFFF) >> 27 for bit in range(32)])


@kernel
def voters(
    item: int,
    weight: np.ndarray,
    order: Order,
    by_item: Rows,
    box: tuple[np.ndarray, np.ndarray],
    found: np.ndarray,
) -> Int:
    """Put the item's best raters in `found`, as positions in `by_item`, and return their number."""
    size, first, count = 0, by_item.start[item], by_item.count[item]
    if count <= len(found):  # no cut, so no need for the order
        for at in range(first, first + count):
            found[size] = at
            size += weight[np.uint32(by_item.index[np.uint64(at)])] > EPSILON
        return size
    bits, entries = box
    if count * 40 < len(bits):  # so few among so many that reading the bits back would cost more
        raters = by_item.index[first : first + count]
        chosen = best(raters, weight[raters], order.place, len(found))
        for size, at in enumerate(chosen):
            found[size] = first + at
        return len(chosen)
    # Each rater sets the bit of their place in the order, and the first k bits are read back.
    for at in range(first, first + count):
        user = np.uint32(by_item.index[np.uint64(at)])
        place = np.int64(order.place[user]) * (weight[user] > EPSILON)
        bits[np.uint64(place >> 5)] |= 1 << (place & 31)
        entries[np.uint64(place)] = at
    bits[0] &= ~1  # place 0 is for those with no weight
    for word in range(len(bits)):
        left, bits[word] = bits[word], 0
        while left and size < len(found):
            lowest = _BIT[((left & -left) * _DE_BRUIJN & 0xFFFFFFFF) >> 27]
            found[size] = entries[32 * word + lowest]
            size, left = size + 1, left & (left - 1)
    return size


@kernel
def vote_by_item(
    items: np.ndarray,
    weight: np.ndarray,
    order: Order,
    offsets: np.ndarray,
    by_item: Rows,
    means: np.ndarray,
    k: int,
    damping: float,
) -> tuple[np.ndarray, np.ndarray]:
    shift, support = np.zeros(len(items)), np.zeros(len(items), np.int64)
    box, found = ballot_box(order), np.empty(k, np.int64)
    start, count, index, value = by_item
    for slot in range(len(items)):
        first, size = start[items[slot]], np.int64(count[items[slot]])
        cut = size > k  # most items have few raters, and a call would cost more than their vote
        if cut:
            size = voters(items[slot], weight, order, by_item, box, found)
        total, weights, voted = 0.0, 0.0, 0
        for voter in range(size):
            at = np.uint64(found[voter] if cut else first + voter)
            user = np.uint32(index[at])
            share = weight[user] if weight[user] > EPSILON else 0.0
            total += share * (value[at] - means[user] - offsets[slot])
            weights, voted = weights + share, voted + (share > 0)
        shift[slot], support[slot] = total / (weights + damping + (voted == 0)), voted
    return shift, support


@kernel
def _vote_by_neighbour(
    items: np.ndarray,
    weight: np.ndarray,
    order: Order,
    by_user: Rows,
    means: np.ndarray,
    size: int,
    k: int,
    damping: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The same vote. The users come best first, so the first k to reach an item count."""
    (start, count, rated, ratings), users = by_user, len(order.users)
    # Looked up in a loop of their own, the users' cache misses overlap.
    spans, facts = np.empty((users, 2), np.uint64), np.empty((users, 2))
    for place in range(users):
        user = np.uint32(order.users[place])
        spans[place, 0], spans[place, 1] = start[user], start[user] + count[user]
        facts[place, 0], facts[place, 1] = weight[user], means[user]
    sums, votes = np.zeros((size, 2)), np.zeros(size, np.int32)
    for place in range(users):
        share, mean = facts[place, 0], facts[place, 1]
        for at in range(spans[place, 0], spans[place, 1 if share > EPSILON else 0]):
            item = np.uint32(rated[at])
            counted = share if votes[item] < k else 0.0
            sums[item, 0] += counted * (ratings[at] - mean)
            sums[item, 1] += counted
            votes[item] += 1
    shift, support = np.empty(len(items)), np.empty(len(items), np.int64)
    for slot in range(len(items)):
        item = np.uint64(items[slot])
        shift[slot] = sums[item, 0] / (sums[item, 1] + damping + (votes[item] == 0))
        support[slot] = min(votes[item], k)
    return shift, support

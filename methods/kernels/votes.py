"""Gather the two sums of eq. 8 for many items: item by item, or neighbour by neighbour.

Both kernels take `items` (n,), `base` as m_a, and `weight` and `means` (users,). `damping` is added
to the sum of the weights, and `offsets`, (n,), to the means of each item's voters. They return the
predictions, float64 (n,), and the numbers of voters, int64 (n,).
"""

import numpy as np

from ...domains.sparse import Rows
from ..paper.formulas import predicted_rating, weighted_deviation
from .best import EPSILON, Order
from .compiled import kernel
from .voters import scratch_for, voters

_DEVIATIONS, _WEIGHTS = range(2)


@kernel
def vote_by_item(
    items: np.ndarray,
    base: float,
    weight: np.ndarray,
    order: Order,
    k: int,
    damping: float,
    by_item: Rows,
    means: np.ndarray,
    offsets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Go through each item's raters."""
    prediction, support = np.zeros(len(items)), np.zeros(len(items), np.int64)
    scratch, found = scratch_for(order), np.empty(k, np.int64)
    start, count, raters, ratings = by_item
    for slot in range(len(items)):
        item = items[slot]
        first, size = start[item], np.int64(count[item])
        cut = size > k  # most items have few raters, and a call would cost more than their vote
        if cut:
            size = voters(item, weight, order, by_item, scratch, found)
        deviations, weights, voted = 0.0, 0.0, 0
        for voter in range(size):
            at = np.uint64(found[voter] if cut else first + voter)
            user = np.uint32(raters[at])
            counted = weight[user] if weight[user] > EPSILON else 0.0
            deviations += weighted_deviation(counted, ratings[at], means[user] + offsets[slot])
            weights += counted
            voted += counted > 0
        prediction[slot] = predicted_rating(base, deviations, weights + damping)
        support[slot] = voted
    return prediction, support


@kernel
def vote_by_neighbour(
    items: np.ndarray,
    base: float,
    weight: np.ndarray,
    order: Order,
    k: int,
    damping: float,
    by_user: Rows,
    means: np.ndarray,
    all_items: int,
    offsets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Go through each neighbour's ratings. The best come first, so an item's first k count."""
    start, count, rated, ratings = by_user
    neighbours = len(order.users)
    # Looked up in a loop of their own, the neighbours' cache misses overlap.
    spans, facts = np.empty((neighbours, 2), np.uint64), np.empty((neighbours, 2))
    for place in range(neighbours):
        user = np.uint32(order.users[place])
        spans[place, 0], spans[place, 1] = start[user], start[user] + count[user]
        facts[place, 0], facts[place, 1] = weight[user], means[user]
    sums, met = np.zeros((all_items, 2)), np.zeros(all_items, np.int32)
    for place in range(neighbours):
        own_weight, mean = facts[place, 0], facts[place, 1]
        if own_weight <= EPSILON:
            continue
        for at in range(spans[place, 0], spans[place, 1]):
            item = np.uint32(rated[at])
            counted = own_weight if met[item] < k else 0.0
            sums[item, _DEVIATIONS] += weighted_deviation(counted, ratings[at], mean)
            sums[item, _WEIGHTS] += counted
            met[item] += 1
    prediction, support = np.empty(len(items)), np.empty(len(items), np.int64)
    for slot in range(len(items)):
        item = np.uint64(items[slot])
        deviations, weights = sums[item, _DEVIATIONS], sums[item, _WEIGHTS]
        deviations -= offsets[slot] * weights
        prediction[slot] = predicted_rating(base, deviations, weights + damping)
        support[slot] = min(met[item], k)
    return prediction, support

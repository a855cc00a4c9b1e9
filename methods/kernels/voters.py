"""Choose an item's voters: its k raters with the largest positive weights."""

import numpy as np

from ...domains.sparse import Rows
from .best import EPSILON, Order, best
from .compiled import Int, kernel_part, lowest_set_bit

_LOG_WORD = 5
_WORD = 1 << _LOG_WORD
"""How many bits of a word are used. They stay clear of its sign."""
_WORDS_PER_RATER = 40
"""Reading this many words costs about as much as putting one rater in a shortlist."""


@kernel_part
def scratch_for(order: Order) -> tuple[np.ndarray, np.ndarray]:
    """Room for `voters` to work in: a bit and an entry for each place in the order."""
    places = len(order.users)
    return np.zeros(places // _WORD + 1, np.int64), np.empty(places + 1, np.int64)


@kernel_part
def _all_with_a_weight(
    raters: np.ndarray, first: Int, count: Int, weight: np.ndarray, found: np.ndarray
) -> Int:
    """Put their positions in `found`. Returns their number, or more than fit if there are more."""
    size = 0
    for at in range(np.uint64(first), np.uint64(first + count)):
        if weight[np.uint32(raters[at])] > EPSILON:
            if size == len(found):
                return size + 1
            found[size] = at
            size += 1
    return size


@kernel_part
def voters(
    item: int,
    weight: np.ndarray,
    order: Order,
    by_item: Rows,
    scratch: tuple[np.ndarray, np.ndarray],
    found: np.ndarray,
) -> Int:
    """Put the item's voters in `found`, (k,), as positions in `by_item`, and return their number.

    `weight` is (users,). It may have 0 for some who have a place in the `order`. An order with
    no users only settles ties, by its `place`.
    """
    first, count = by_item.start[item], by_item.count[item]
    if count <= len(found) or not len(order.users):  # there may be no cut, and no need for an order
        size = _all_with_a_weight(by_item.index, first, count, weight, found)
        if size <= len(found):
            return size
    words, entries = scratch
    if count * _WORDS_PER_RATER < len(words) or not len(order.users):
        raters = by_item.index[first : first + count]
        chosen = best(raters, weight[raters], order.place, len(found))
        for size, at in enumerate(chosen):
            found[size] = first + at
        return len(chosen)
    size = 0
    # Each rater sets the bit of their place in the order, and the first k bits are read back.
    for at in range(first, first + count):
        user = np.uint32(by_item.index[np.uint64(at)])
        place = np.int64(order.place[user]) * (weight[user] > EPSILON)
        words[np.uint64(place >> _LOG_WORD)] |= 1 << (place & (_WORD - 1))
        entries[np.uint64(place)] = at
    words[0] &= ~1  # place 0 is for those with no weight
    for word in range(len(words)):
        bits = words[word]
        words[word] = 0  # ready for the next item
        while bits and size < len(found):
            found[size] = entries[_WORD * word + lowest_set_bit(bits)]
            size += 1
            bits &= bits - 1  # clears that bit
    return size

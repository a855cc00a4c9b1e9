"""Pick the items of a top-n list. `items`, their scores and their support are all (items,)."""

import numpy as np

from ...domains.sparse import Rows
from .best import BAR, EPSILON, KEY, PAYLOAD, key_of, new_shortlist, offer
from .compiled import kernel

_COVERED = 2**61
"""Added to a key, it outweighs any score."""
_ONE_VOTER = 2**32
"""Taken from a tie-breaker, it outweighs any rank."""


@kernel
def top_n(
    items: np.ndarray, score: np.ndarray, support: np.ndarray, rank: np.ndarray, n: int
) -> np.ndarray:
    """The positions of the n best items: covered first, then by score, support and id."""
    shortlist = new_shortlist(min(n, len(items)))
    size = np.int64(0)
    for at in range(len(items)):
        key = key_of(score[at]) + (_COVERED if support[at] > 0 else 0)
        if key >= shortlist[BAR, KEY]:
            tie = rank[items[at]] - support[at] * _ONE_VOTER
            size = offer(shortlist, size, key, tie, at)
    return shortlist[:size, PAYLOAD].copy()


@kernel
def still_in_the_running(
    items: np.ndarray,
    prediction: np.ndarray,
    support: np.ndarray,
    base: float,
    ceilings: np.ndarray,
    raters: np.ndarray,
    rank: np.ndarray,
    lo: float,
    hi: float,
    n: int,
) -> np.ndarray:
    """The positions of the n best so far, and of the items without a vote that could pass one.

    `ceilings`, `raters` and `rank` have an entry for every item of the sub-domain.
    """
    score = np.empty(len(items))
    for at in range(len(items)):
        score[at] = min(max(prediction[at], lo), hi)
    leaders = top_n(items, score, support, rank, n)
    found = np.empty(len(items) + 1, np.int64)
    if len(leaders) < max(n, 1) or support[leaders[-1]] == 0:
        for at in range(len(items)):
            found[at] = at
        return found[: len(items)]
    last = leaders[-1]
    bar = score[last] - 2 * EPSILON
    # The top of the scale can only be tied, and a tie goes to the item with more voters.
    fewest_raters = support[last] if key_of(score[last]) == key_of(hi) else 1
    for at in range(n):
        found[at] = leaders[at]
    size = n
    for at in range(len(items)):
        item = np.uint64(items[at])
        could_pass = (max(base + ceilings[item], lo) >= bar) & (raters[item] >= fewest_raters)
        found[size] = at
        size += (support[at] == 0) & could_pass
    return found[:size]


@kernel
def raise_ceilings(
    ceilings: np.ndarray, users: np.ndarray, by_user: Rows, means: np.ndarray
) -> None:
    """Raise each item's ceiling to the most by which one of `users` rates it above their mean."""
    for user in users:
        for at in range(by_user.start[user], by_user.start[user] + by_user.count[user]):
            item = by_user.index[at]
            ceilings[item] = max(ceilings[item], by_user.value[at] - means[user])

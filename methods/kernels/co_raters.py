"""Sums over the items that two users have both rated."""

import numpy as np

from ...domains.sparse import Rows
from ..paper.formulas import AGREEMENT, ALL_COLUMNS, CPCC, add_pearson, agreement, cpcc_term
from .compiled import kernel

# Row 0 stands for "not met yet". Row 1 soaks up the user's own ratings, which saves a branch.
_NOT_MET, _OWN_ROW, _FIRST_ROW = range(3)


@kernel
def co_rater_sums(
    user: int, by_user: Rows, by_item: Rows, means: np.ndarray, top: float, mid: float
) -> tuple[np.ndarray, np.ndarray]:
    """The user's co-raters, int32 (n,), and the sums over the items shared with each, (n, 6).

    This one pass over the raters of the user's items gives all that eq. 1, 6 and 9 need.
    """
    first = by_user.start[user]
    last = first + by_user.count[user]
    meetings = 0
    for own in range(first, last):
        meetings += by_item.count[by_user.index[own]]
    room = min(meetings, len(means)) + 1
    others = np.empty(room, np.int32)
    sums = np.zeros((room, ALL_COLUMNS))
    row_of = np.zeros(len(means), np.uint32)
    row_of[user] = _OWN_ROW
    size = _FIRST_ROW
    for own in range(first, last):
        item, mine = by_user.index[own], by_user.value[own]
        centred = mine - means[user]
        span = slice(by_item.start[item], by_item.start[item] + by_item.count[item])
        raters, ratings = by_item.index[span], by_item.value[span]
        for at in range(len(raters)):
            other, theirs = np.uint32(raters[at]), ratings[at]
            if row_of[other] == _NOT_MET:
                row_of[other] = size
                others[size] = other
                size += 1
            row = row_of[other]
            add_pearson(sums, row, centred, theirs - means[other])
            sums[row, AGREEMENT] += agreement(mine, theirs, top)
            sums[row, CPCC] += cpcc_term(mine, theirs, mid)
    return others[_FIRST_ROW:size], sums[_FIRST_ROW:size]


@kernel
def shared_counts(users: np.ndarray, others: np.ndarray, by_user: Rows, items: int) -> np.ndarray:
    """How many items each pair has in common. `users`, `others` and the result are (pairs,)."""
    counts = np.zeros(len(users))
    last_rater = np.full(items, -1)
    for pair in range(len(users)):
        user, other = users[pair], others[pair]
        if pair == 0 or user != users[pair - 1]:
            for at in range(by_user.start[user], by_user.start[user] + by_user.count[user]):
                last_rater[by_user.index[at]] = user
        for at in range(by_user.start[other], by_user.start[other] + by_user.count[other]):
            counts[pair] += last_rater[by_user.index[at]] == user
    return counts

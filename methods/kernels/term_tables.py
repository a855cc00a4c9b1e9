"""Fill the table of a `Terms`: float64 (terms, columns), with the columns of `domains.terms`."""

import numpy as np

from ...domains.sparse import Rows
from ...domains.terms import CONTRIBUTION, KIND, MEAN, RATING, SLOT, USER, VIA, WEIGHT
from ..paper.formulas import weighted_deviation
from .best import Order
from .compiled import kernel
from .lookup import clear, positions
from .voters import scratch_for, voters

_NEIGHBOURS, _STAND_INS = range(2)
_AFTER_DISTRUST, _BEFORE_DISTRUST = range(2)


@kernel
def vote_table(
    items: np.ndarray,
    weights: tuple[np.ndarray, ...],
    orders: tuple[Order, Order],
    k: int,
    damping: float,
    by_item: Rows,
    means: np.ndarray,
    offsets: np.ndarray,
    distrusted: np.ndarray,
    columns: int,
) -> np.ndarray:
    """A row for each voter on each item, and for each distrusted user who would have voted.

    KIND is 0 for a neighbour and 1 for a stand-in. `orders` has one for each of these groups.
    `weights` has four arrays, (users,): both groups after distrust, and then both before it.
    """
    welcome = np.ones(len(means) if len(distrusted) else 0)
    clear(welcome, distrusted)
    room = 0
    for item in items:
        room += min(2 * k, by_item.count[item])
    table = np.full((room, columns), -1.0)
    rows = 0
    found = np.empty(k, np.int64)
    scratch = scratch_for(orders[_NEIGHBOURS]), scratch_for(orders[_STAND_INS])
    for slot in range(len(items)):
        for when in (_AFTER_DISTRUST, _BEFORE_DISTRUST):
            if when == _BEFORE_DISTRUST and len(distrusted) == 0:
                break
            group, size, weight = _NEIGHBOURS, 0, weights[0]
            for group in (_NEIGHBOURS, _STAND_INS):
                weight = weights[2 * when + group]
                size = voters(items[slot], weight, orders[group], by_item, scratch[group], found)
                if size > 0:
                    break
            total_weight = damping
            for at in found[:size]:
                total_weight += weight[by_item.index[at]]
            for voter in range(size):
                at = int(found[voter])
                user, rating = int(by_item.index[at]), by_item.value[at]
                if when == _BEFORE_DISTRUST and welcome[user]:
                    continue
                mean = means[user] + offsets[slot]
                contribution = weighted_deviation(weight[user], rating, mean) / total_weight
                table[rows, SLOT] = slot
                table[rows, KIND] = group
                table[rows, USER] = user
                table[rows, RATING] = rating
                table[rows, MEAN] = mean
                table[rows, WEIGHT] = weight[user]
                table[rows, CONTRIBUTION] = contribution if when == _AFTER_DISTRUST else 0.0
                rows += 1
    return table[:rows]


@kernel
def mark_origin(
    table: np.ndarray,
    row_users: np.ndarray,
    users: np.ndarray,
    via: np.ndarray,
    kind: int,
    hops: int,
) -> None:
    """Give a kind to the rows of `users`, (n,), and their paths from `via`, (n, up to hops)."""
    for row, at in enumerate(positions(users, row_users)):
        if at >= 0:
            table[row, KIND] = kind
            for hop in range(hops):
                table[row, VIA + hop] = via[at, hop] if hop < via.shape[1] else -1


@kernel
def with_contributions(table: np.ndarray, contributions: np.ndarray, first_kind: int) -> np.ndarray:
    """The table, after a row without a user for each of `contributions`, (kinds, items), but 0."""
    columns = table.shape[1]
    joined = np.empty((len(table) + contributions.size, columns))
    rows = 0
    for part in range(len(contributions)):
        for slot in range(contributions.shape[1]):
            if contributions[part, slot] == 0:
                continue
            for column in range(columns):
                joined[rows, column] = np.nan
            joined[rows, SLOT] = slot
            joined[rows, KIND] = first_kind + part
            joined[rows, USER] = -1
            joined[rows, CONTRIBUTION] = contributions[part, slot]
            rows += 1
    for old in range(len(table)):
        for column in range(columns):
            joined[rows + old, column] = table[old, column]
    return joined[: rows + len(table)]

"""One pass over the raters of a user's items gives every sum that eq. 1, 5, 6 and 9 need."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..common.scale import Scale
from ..domains.sparse import Rows
from ..domains.world import Domain
from .kernels.compiled import Int, kernel

# The columns of a row of sums. The first four are Pearson's.
COUNT, CROSS, MINE, THEIRS, AGREEMENT, CPCC = range(6)


@kernel
def agreement(mine: float, theirs: float, top: float) -> float:
    """Eq. 5: how well one rating predicts another."""
    return 1 - abs(mine - theirs) * (1 / top)


@kernel
def cpcc_term(mine: float, theirs: float, mid: float) -> float:
    """One term of eq. 9's numerator: negative if the ratings lie on opposite sides of mid."""
    return (mine - mid) * (theirs - mid)


@kernel
def add_pearson(sums: np.ndarray, row: Int, mine: float, theirs: float) -> None:
    """Add one pair of centred ratings to the sums of eq. 1 and 3."""
    sums[row, COUNT] += 1
    sums[row, CROSS] += mine * theirs
    sums[row, MINE] += mine * mine
    sums[row, THEIRS] += theirs * theirs


@kernel
def _sums(
    user: int, by_user: Rows, by_item: Rows, means: np.ndarray, top: float, mid: float
) -> tuple[np.ndarray, np.ndarray]:
    first, last = by_user.start[user], by_user.start[user] + by_user.count[user]
    most = 0
    for own in range(first, last):
        most += by_item.count[by_user.index[own]]
    most = min(most, len(means))
    others, sums = np.empty(most + 1, np.int32), np.zeros((most + 1, 6))
    row_of = np.zeros(len(means), np.uint32)  # 0 until met; row 0 is never used
    row_of[user], size = 1, 2  # row 1 soaks up the user's own ratings, which saves a branch
    for own in range(first, last):
        item, mine = by_user.index[own], by_user.value[own]
        centred = mine - means[user]
        span = slice(by_item.start[item], by_item.start[item] + by_item.count[item])
        raters, ratings = by_item.index[span], by_item.value[span]
        for at in range(len(raters)):
            other, theirs = np.uint32(raters[at]), ratings[at]
            if row_of[other] == 0:
                row_of[other], others[size] = size, other
                size += 1
            row = row_of[other]
            add_pearson(sums, row, centred, theirs - means[other])
            sums[row, AGREEMENT] += agreement(mine, theirs, top)
            sums[row, CPCC] += cpcc_term(mine, theirs, mid)
    return others[2:size], sums[2:size]


class Pairs(NamedTuple):
    """Every co-rating of an overlap, as arrays of equal length."""

    row: np.ndarray
    """The co-rater's position in `Overlap.users`."""
    item: np.ndarray
    mine: np.ndarray
    theirs: np.ndarray


class Overlap:
    """What one user shares with each co-rater in a sub-domain. Every array follows `users`."""

    users: np.ndarray
    sums: np.ndarray

    def __init__(self, domain: Domain, user: int, scale: Scale) -> None:
        self.domain, self.user, self.scale = domain, user, scale

    def __getattr__(self, name: str) -> np.ndarray:
        """The pass is made when `users` or `sums` is first needed."""
        if name not in ("users", "sums"):
            raise AttributeError(name)
        user, scale, ratings = self.user, self.scale, self.domain.ratings
        if len(ratings.of(user)[0]):
            self.users, self.sums = _sums(
                user, ratings.by_user, ratings.by_item, ratings.means, scale.top, scale.mid
            )
        else:
            self.users, self.sums = np.empty(0, np.int32), np.empty((0, 6))
        return getattr(self, name)

    @property
    def count(self) -> np.ndarray:
        """|C(a,u)|: how many items both rated."""
        return self.sums[:, COUNT]

    @cached_property
    def pairs(self) -> Pairs:
        """The ratings themselves, for measures that the sums do not cover."""
        by_item = self.domain.ratings.by_item
        items, mine = self.domain.ratings.by_user.row(self.user)
        own, at = by_item.entries(items)
        row_of = np.full(len(self.domain.ratings.means), -1)
        row_of[self.users] = np.arange(len(self.users))
        row = row_of[by_item.index[at]]
        columns = row, items[own], mine[own], by_item.value[at]
        return Pairs(*(column[row >= 0] for column in columns))

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sum one value for each of `pairs` into one for each of `users`."""
        return np.bincount(self.pairs.row, values, minlength=len(self.users))

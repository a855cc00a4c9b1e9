"""What one user shares with each co-rater: all that similarity, trust and distrust need."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..common.scale import Scale
from ..domains.world import Domain
from .kernels.co_raters import co_rater_sums
from .kernels.lookup import strangers
from .paper.formulas import ALL_COLUMNS, COUNT
from .weights import Weights


class Pairs(NamedTuple):
    """Every co-rating of an overlap, as arrays of equal length."""

    row: np.ndarray
    """The co-rater's position in `Overlap.users`."""
    item: np.ndarray
    mine: np.ndarray
    theirs: np.ndarray


class Overlap:
    """What one user shares with each co-rater in a sub-domain. Every array follows `users`.

    Nothing is computed until it is needed.

    Args:
        domain: the sub-domain.
        user: the user's number.
        scale: the rating scale.
    """

    def __init__(self, domain: Domain, user: int, scale: Scale) -> None:
        self.domain, self.user, self.scale = domain, user, scale
        self._found: tuple[np.ndarray, np.ndarray] | None = None

    def _pass(self) -> tuple[np.ndarray, np.ndarray]:
        ratings, scale = self.domain.ratings, self.scale
        if len(ratings.of(self.user)[0]):
            self._found = co_rater_sums(
                self.user, ratings.by_user, ratings.by_item, ratings.means, scale.top, scale.mid
            )
        else:
            self._found = np.empty(0, np.int32), np.empty((0, ALL_COLUMNS))
        return self._found

    @property
    def users(self) -> np.ndarray:
        """int32 (n,): everyone who has rated one of the user's items."""
        return (self._found or self._pass())[0]

    @property
    def sums(self) -> np.ndarray:
        """float64 (n, 6): sums over the shared items. `paper.formulas` names the columns."""
        return (self._found or self._pass())[1]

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
        """A sum for each of `users`.

        Args:
            values: One for each of `pairs`.
        """
        return np.bincount(self.pairs.row, values, minlength=len(self.users))

    def count_with(self, users: np.ndarray) -> np.ndarray:
        """How many items the user shares with each of some co-raters.

        Args:
            users: Their numbers.
        """
        return Weights(self.users, self.count.copy()).of(users)

    def strangers_among(self, others: Weights) -> Weights:
        """Those of the others who share no item with the user.

        Args:
            others: Any users.
        """
        size = len(self.domain.ratings.means)
        entries = others.users, others.values, others.via
        return Weights(*strangers(*entries, self.users, self.user, size))

"""Sparse values about users: what most messages carry."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..common.saving import record
from .kernels.lookup import at_least, mean_by_user, place, positions, values_at

_NO_PATHS = np.empty((0, 0), np.int32)


@record
@dataclass(frozen=True, eq=False)
class Weights:
    """A value for each of some users."""

    users: np.ndarray
    """int32 (n,): user numbers, in no particular order."""
    values: np.ndarray
    """float64 (n,)"""
    via: np.ndarray = field(default_factory=lambda: _NO_PATHS)
    """int32 (n, hops): for a propagated value, the users on its path, padded with -1."""

    def __len__(self) -> int:
        return len(self.users)

    def where(self, keep: np.ndarray) -> Weights:
        """Some of the entries.

        Args:
            keep: A mask, or positions.
        """
        return Weights(
            self.users[keep], self.values[keep], self.via[keep] if self.via.size else self.via
        )

    def find(self, users: np.ndarray) -> np.ndarray:
        """The position of each of some users, or -1.

        Args:
            users: Their numbers.
        """
        return positions(self.users, users)

    def of(self, users: np.ndarray) -> np.ndarray:
        """The value of each of some users, or NaN.

        Args:
            users: Their numbers.
        """
        return values_at(self.values, self.find(users))

    def dense(self, size: int, floor: float = -np.inf) -> np.ndarray:
        """One value for every user number, with 0 for those who have none.

        Args:
            size: How many users there are.
            floor: A value below this becomes 0.
        """
        dense = np.zeros(size)
        place(dense, *at_least(self.users, self.values, floor))
        return dense


NOBODY = Weights(np.empty(0, np.int32), np.empty(0))


def weighted_mean(parts: Sequence[Weights], weights: Sequence[float]) -> Weights:
    """For each user, Σ weight·value / Σ weight over the parts that hold them."""
    users = np.concatenate([part.users for part in parts])
    values = np.concatenate([part.values for part in parts])
    shares = np.array(weights).repeat([len(part.users) for part in parts])
    return Weights(*mean_by_user(users, values, shares))

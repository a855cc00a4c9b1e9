"""Sparse values about users: what most messages carry."""

from dataclasses import dataclass, field

import numpy as np

from ..common.saving import record
from .kernels.compiled import kernel


def _no_paths() -> np.ndarray:
    return np.empty((0, 0), np.int32)


@record
@dataclass(frozen=True, eq=False)
class Weights:
    users: np.ndarray
    """int32 (n,): user numbers, in no particular order."""
    values: np.ndarray
    """float64 (n,)"""
    via: np.ndarray = field(default_factory=_no_paths)
    """int32 (n, hops): for a propagated value, the users on its path, padded with -1."""

    def __len__(self) -> int:
        return len(self.users)

    def where(self, keep: np.ndarray) -> "Weights":
        """The entries picked by a mask or by positions."""
        return Weights(
            self.users[keep], self.values[keep], self.via[keep] if self.via.size else self.via
        )

    def find(self, users: np.ndarray) -> np.ndarray:
        """The position of each of `users`, or -1."""
        return _positions(self.users, users)

    def of(self, users: np.ndarray) -> np.ndarray:
        """The value of each of `users`, or NaN."""
        return _values(self.values, self.find(users))

    def dense(self, size: int, floor: float = -np.inf) -> np.ndarray:
        """One value for each user below `size`; 0 where none reaches `floor`. Do not change it."""
        held = vars(self).get("_dense")  # a reputation serves every query until the next refresh
        if held is None or held[0] != (size, floor):
            vars(self)["_dense"] = held = (size, floor), np.zeros(size)
            place(held[1], *at_least(self.users, self.values, floor))
        return held[1]


NOBODY = Weights(np.empty(0, np.int32), np.empty(0))


@kernel
def place(dense: np.ndarray, users: np.ndarray, values: np.ndarray) -> None:
    """dense[users] = values, skipping users who are beyond this sub-domain's last rater."""
    for at in range(len(users)):
        if 0 <= users[at] < len(dense):
            dense[users[at]] = values[at]


@kernel
def clear(dense: np.ndarray, users: np.ndarray) -> None:
    for user in users:
        if 0 <= user < len(dense):
            dense[user] = 0


@kernel
def _positions(users: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    size = 0
    for user in wanted:
        size = max(size, user + 1)
    position = np.zeros(size, np.int32)
    for at in range(len(users)):
        if 0 <= users[at] < size:
            position[users[at]] = at + 1
    found = np.empty(len(wanted), np.int64)
    for at in range(len(wanted)):
        found[at] = position[wanted[at]] - 1 if wanted[at] >= 0 else -1
    return found


@kernel
def _values(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    found = np.empty(len(positions))
    for at in range(len(positions)):
        found[at] = values[positions[at]] if positions[at] >= 0 else np.nan
    return found


@kernel
def at_least(users: np.ndarray, values: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The users and values that reach a floor. NaN never does."""
    kept_users, kept = np.empty(len(users), np.int32), np.empty(len(users))
    size = 0
    for at in range(len(users)):
        kept_users[size], kept[size] = users[at], values[at]
        size += values[at] >= floor
    return kept_users[:size], kept[:size]

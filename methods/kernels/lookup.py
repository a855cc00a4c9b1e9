"""Find, place and merge values by user number. `users` is int32 (n,) and `values` float64 (n,)."""

import numpy as np

from .compiled import kernel


@kernel
def place(dense: np.ndarray, users: np.ndarray, values: np.ndarray) -> None:
    """dense[users] = values, skipping users who are beyond this sub-domain's last rater."""
    for at in range(len(users)):
        if 0 <= users[at] < len(dense):
            dense[users[at]] = values[at]


@kernel
def add(dense: np.ndarray, users: np.ndarray, values: np.ndarray, share: float) -> None:
    """dense[users] += share * values, skipping the same users."""
    for at in range(len(users)):
        if 0 <= users[at] < len(dense):
            dense[users[at]] += share * values[at]


@kernel
def clear(dense: np.ndarray, users: np.ndarray) -> None:
    """dense[users] = 0, skipping the same users."""
    for user in users:
        if 0 <= user < len(dense):
            dense[user] = 0


@kernel
def positions(users: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The position of each of `wanted` in `users`, or -1."""
    size = 0
    for user in wanted:
        size = max(size, user + 1)
    position = np.zeros(size, np.int32)  # counted from 1, since zeros are the cheapest to make
    for at in range(len(users)):
        if 0 <= users[at] < size:
            position[users[at]] = at + 1
    found = np.empty(len(wanted), np.int64)
    for at in range(len(wanted)):
        found[at] = position[wanted[at]] - 1 if wanted[at] >= 0 else -1
    return found


@kernel
def values_at(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """values[positions], with NaN for a position of -1."""
    found = np.empty(len(positions))
    for at in range(len(positions)):
        found[at] = values[positions[at]] if positions[at] >= 0 else np.nan
    return found


@kernel
def at_least(users: np.ndarray, values: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The users and values that reach a floor. NaN never does."""
    kept_users, kept_values = np.empty(len(users), np.int32), np.empty(len(users))
    size = 0
    for at in range(len(users)):
        kept_users[size] = users[at]
        kept_values[size] = values[at]
        size += values[at] >= floor
    return kept_users[:size], kept_values[:size]


@kernel
def strangers(
    users: np.ndarray, values: np.ndarray, via: np.ndarray,
    co_raters: np.ndarray, user: int, size: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """The entries of a `Weights` that are neither `user` nor a co-rater. All are below `size`."""
    known = np.zeros(size, np.bool_)
    for other in co_raters:
        known[other] = True
    found = np.empty(len(users), np.int64)
    count = 0
    for at in range(len(users)):
        found[count] = at
        count += users[at] != user and not known[users[at]]
    paths = np.empty((count if via.size else 0, via.shape[1]), via.dtype)
    for row in range(len(paths)):
        for hop in range(via.shape[1]):
            paths[row, hop] = via[found[row], hop]
    return users[found[:count]], values[found[:count]], paths


@kernel
def mean_by_user(
    users: np.ndarray, values: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct users, and for each Σ weight·value / Σ weight over their entries."""
    row_of = np.zeros(users.max() + 1, np.int32)  # counted from 1
    distinct = np.empty_like(users)
    means, total_weights = np.zeros(len(users)), np.zeros(len(users))
    size = 0
    for at in range(len(users)):
        user = users[at]
        if row_of[user] == 0:
            distinct[size] = user
            size += 1
            row_of[user] = size
        row = row_of[user] - 1
        means[row] += weights[at] * values[at]
        total_weights[row] += weights[at]
    for row in range(size):
        means[row] /= total_weights[row]
    return distinct[:size], means[:size]

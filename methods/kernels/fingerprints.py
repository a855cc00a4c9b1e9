"""Hashes of large payloads for the log. They ignore order, and digits beyond the ninth place."""

import numpy as np

from ...domains.sparse import Rows
from ...domains.terms import CONTRIBUTION, KIND, SLOT, USER
from .best import BAR, KEY, KEYS_PER_UNIT, PAYLOAD, TIE, key_of, new_shortlist, offer, outranks
from .compiled import Int, kernel, kernel_part

# These numbers are part of every stored hash.
_LARGEST = 9e9
"""Larger values have no key in an int64. They and NaN all count as _NO_KEY."""
_NO_KEY = -7
_WITHOUT_SIGN = 2**63 - 1
_MIXER, _PAIRER = 0x9E3779B97F4A7C15, 0x2545F4914F6CDD1D
"""Odd multipliers that spread each bit over a word."""
_KINDS_PER_SLOT = 64


@kernel_part
def _added(total: Int, key: Int, value: float) -> Int:
    """Add a named value to a hash. Addition is what makes the order irrelevant."""
    rounded = key_of(value) if abs(value) < _LARGEST else _NO_KEY
    mixed = key ^ np.uint64(rounded & _WITHOUT_SIGN)
    mixed = np.multiply(mixed ^ (mixed >> np.uint64(31)), np.uint64(_MIXER))
    return np.add(total, mixed ^ (mixed >> np.uint64(29)))


@kernel_part
def _paired(first: Int, second: Int) -> Int:
    return np.add(np.multiply(first, np.uint64(_PAIRER)), second)


@kernel
def matrix_fingerprint(rows: Rows, keys: np.ndarray) -> Int:
    total = np.uint64(len(rows.index))
    for user in range(len(rows.start)):
        for at in range(rows.start[user], rows.start[user] + rows.count[user]):
            total = _added(total, _paired(keys[user], np.uint64(rows.index[at])), rows.value[at])
    return total


@kernel
def edges_fingerprint(sources: np.ndarray, targets: np.ndarray, keys: np.ndarray) -> Int:
    total = np.uint64(len(sources))
    for at in range(len(sources)):
        total = _added(total, _paired(keys[sources[at]], keys[targets[at]]), 0.0)
    return total


@kernel
def sequence_fingerprint(values: np.ndarray) -> Int:
    total = np.uint64(0)
    for at in range(len(values)):
        total = _added(total, _paired(np.uint64(at + 1), np.uint64(0)), values[at])
    return total


@kernel
def terms_fingerprint(table: np.ndarray, keys: np.ndarray) -> Int:
    total = np.uint64(0)
    for row in range(len(table)):
        user = keys[int(table[row, USER])] if table[row, USER] >= 0 else np.uint64(0)
        key = _paired(user, np.uint64(table[row, SLOT] * _KINDS_PER_SLOT + table[row, KIND]))
        total = _added(total, key, table[row, CONTRIBUTION])
    return total


@kernel
def digested(
    users: np.ndarray,
    values: np.ndarray,
    via: np.ndarray,
    rank: np.ndarray,
    keys: np.ndarray,
    k: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Int]:
    """The positions, users and rounded values of the k largest, and a hash of all."""
    shortlist = new_shortlist(k)
    size, total = np.int64(0), np.uint64(len(users))
    for at in range(len(users)):
        user, key = np.uint32(users[at]), key_of(values[at])
        bar = shortlist[BAR, KEY]
        if key >= bar and outranks(key, rank[user], bar, shortlist[BAR, TIE]):
            size = offer(shortlist, size, key, rank[user], at)
        name = _paired(keys[user], keys[via[at, 0]]) if via.size else keys[user]
        total = _added(total, name, values[at])
    places, top, rounded = np.empty(k, np.int64), np.empty(k, np.int32), np.empty(k)
    for row in range(k):
        places[row] = shortlist[row, PAYLOAD]
        rounded[row] = shortlist[row, KEY] / KEYS_PER_UNIT
        top[row] = users[places[row]]
    return places, top, rounded, total

"""The order of a top-n list."""

import numpy as np

from ...common.settings import Settings
from ...domains.sparse import Rows
from ...domains.world import Domain
from ..kernels.best import EPSILON, KEY, PAYLOAD, key_of, new_shortlist, offer
from ..kernels.compiled import kernel
from ..neighbourhood import Neighbourhood
from .prediction import Estimates, vote, with_stand_ins


def by_prediction(
    hood: Neighbourhood, items: np.ndarray, estimates: Estimates, settings: Settings
) -> np.ndarray:
    """The paper's score: the prediction itself."""
    return estimates.prediction


@kernel
def top_n(
    items: np.ndarray, score: np.ndarray, support: np.ndarray, rank: np.ndarray, n: int
) -> np.ndarray:
    """The positions of the n best items: covered first, then by score, support and id."""
    shortlist, size = new_shortlist(min(n, len(items))), np.int64(0)
    for at in range(len(items)):
        key = key_of(score[at]) + (support[at] > 0) * 2**61
        if key >= shortlist[-2, KEY]:
            size = offer(shortlist, size, key, rank[items[at]] - support[at] * 2**32, at)
    return shortlist[:size, PAYLOAD].copy()


def contenders(
    hood: Neighbourhood, items: np.ndarray, n: int, settings: Settings
) -> tuple[np.ndarray, Estimates]:
    """`predict`, for only those items that may have one of the n highest predictions.

    In a sparse world most items are left to the stand-ins, and few of those stand a chance.
    """
    domain, (shift, support) = hood.evidence.domain, vote(hood, items)
    at = _hopeful(
        items, shift, support, _ceilings(domain), domain.ratings.by_item.count, domain.items.rank,
        hood.base, *settings.scale, n,
    )  # fmt: skip
    items = items[at]
    return items, with_stand_ins(hood, items, shift[at], support[at])


@kernel
def _hopeful(
    items: np.ndarray, shift: np.ndarray, support: np.ndarray, ceilings: np.ndarray,
    raters: np.ndarray, rank: np.ndarray, base: float, lo: float, hi: float, n: int,
) -> np.ndarray:  # fmt: skip
    """The positions of the n best so far, and of the items without a vote that could pass one."""
    score = np.empty(len(items))
    for at in range(len(items)):
        score[at] = min(max(base + shift[at], lo), hi)
    leaders = top_n(items, score, support, rank, n)
    if len(leaders) < max(n, 1) or support[leaders[-1]] == 0:
        return np.arange(len(items))
    bar, found, size = score[leaders[-1]] - 2 * EPSILON, np.empty(len(items) + 1, np.int64), n
    least = support[leaders[-1]] if key_of(score[leaders[-1]]) == key_of(hi) else 1
    found[:n] = leaders
    for at in range(len(items)):
        item, found[size] = np.uint64(items[at]), at
        could_pass = (max(base + ceilings[item], lo) >= bar) & (raters[item] >= least)
        size += (support[at] == 0) & could_pass
    return found[:size]


def _ceilings(domain: Domain) -> np.ndarray:
    """For each item, a bound on how far any rater lies above their own mean. No vote exceeds it."""
    ratings = domain.ratings
    version, ceilings = domain.cache.get(_ceilings, (-1, ()))
    if version != ratings.version or len(ceilings) != len(domain.items):
        changes = ratings.changes_since(version)
        if changes is None:
            ceilings, users = np.zeros(len(domain.items)), np.arange(len(ratings.means))
        else:
            ceilings = np.append(ceilings, np.zeros(len(domain.items) - len(ceilings)))
            users = np.array([user for user, _, _ in changes], np.int64)
        _raise(ceilings, users, ratings.by_user, ratings.means)
        domain.cache[_ceilings] = ratings.version, ceilings
    return ceilings


@kernel
def _raise(ceilings: np.ndarray, users: np.ndarray, by_user: Rows, means: np.ndarray) -> None:
    for user in users:
        for at in range(by_user.start[user], by_user.start[user] + by_user.count[user]):
            item = by_user.index[at]
            ceilings[item] = max(ceilings[item], by_user.value[at] - means[user])

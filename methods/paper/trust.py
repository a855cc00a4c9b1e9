"""Eq. 5 to 7: direct trust, the web of trust, its propagation, and inter-domain trust."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from ...common.settings import Settings
from ...domains.sparse import Graph, Rows
from ..kernels.best import EPSILON, best
from ..kernels.compiled import kernel
from ..overlap import AGREEMENT, Overlap
from ..weights import NOBODY, Weights, at_least
from .similarity import mean_by_user


def direct_trust(overlap: Overlap, settings: Settings) -> np.ndarray:
    """Eq. 6: t(a,u) for each co-rater, the mean of eq. 5 over the items that both rated."""
    return overlap.sums[:, AGREEMENT] / overlap.count


def web_of_trust(
    overlap: Overlap, trust: np.ndarray, settings: Settings
) -> tuple[Weights, Weights]:
    """Everyone trusted at least θ, and web(a): those of them with the largest sum of eq. 5."""
    return trusted_above(overlap, trust, settings.trust_threshold - EPSILON, settings.web_size)


def trusted_above(
    overlap: Overlap, trust: np.ndarray, floor: float, size: int
) -> tuple[Weights, Weights]:
    evidence = trust * overlap.count * (trust >= floor)
    chosen = best(overlap.users, evidence, overlap.domain.users.rank, size)
    return Weights(*at_least(overlap.users, trust, floor)), Weights(
        overlap.users[chosen], trust[chosen]
    )


def propagated_trust(
    overlap: Overlap, web: Weights, webs: Graph, distrusted: Weights, settings: Settings
) -> Weights:
    """Trust in users who share no item: the best product along a path of webs, if it reaches θ."""
    size = len(overlap.domain.ratings.means)
    floor = max(settings.trust_threshold - EPSILON, EPSILON)
    found = _best_paths(
        overlap.user,
        web.users,
        web.values,
        webs.rows,
        distrusted.users,
        size,
        settings.depth,
        floor,
    )
    paths = Weights(*found)
    return paths.where(strangers(paths.users, overlap.users, overlap.user, size))


@kernel
def strangers(users: np.ndarray, co_raters: np.ndarray, user: int, size: int) -> np.ndarray:
    """The positions of those among `users` who share no item with `user`."""
    known = np.zeros(size, np.bool_)
    for other in co_raters:
        known[other] = True
    found, count = np.empty(len(users), np.int64), 0
    for at in range(len(users)):
        found[count] = at
        count += users[at] != user and not known[users[at]]
    return found[:count]


@kernel
def _best_paths(
    user: int,
    web: np.ndarray,
    trust: np.ndarray,
    webs: Rows,
    distrusted: np.ndarray,
    size: int,
    depth: int,
    floor: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Everyone reached in 2 to `depth` hops, with the best product and the users on its path."""
    blocked = np.zeros(size, np.bool_)
    for other in distrusted:
        if 0 <= other < size:
            blocked[other] = True
    room = min(size, len(webs.index))
    users, values = np.empty(room, np.int32), np.empty(room)
    via = np.empty((room, depth - 1), np.int32)
    row_of, count = np.zeros(size, np.int32), 0
    ends, products, paths = web.copy(), trust.copy(), np.empty((len(web), depth - 1), np.int32)
    for hop in range(depth - 1):
        for path in range(len(ends)):
            end = ends[path]
            if not 0 <= end < len(webs.start) or blocked[end] or end == user:
                continue
            for at in range(webs.start[end], webs.start[end] + webs.count[end]):
                other, product = webs.index[at], products[path] * webs.value[at]
                if other >= size:  # trusted, but with no rating here
                    continue
                row = row_of[other] - 1
                if product < floor or (row >= 0 and product <= values[row]):
                    continue
                if row < 0:
                    row, row_of[other], users[count] = count, count + 1, other
                    count += 1
                values[row] = product
                for step in range(depth - 1):
                    via[row, step] = paths[path, step] if step < hop else end if step == hop else -1
        ends, products, paths = users[:count].copy(), values[:count].copy(), via[:count].copy()
    return users[:count], values[:count], via[:count]


def inter_domain_trust(received: Iterable[Weights]) -> Weights:
    """Eq. 7: O(u), the mean over sub-domains of O_d(u), the mean trust that u receives there."""
    return _mean_received(tuple(part for part in received if len(part)))


@lru_cache(maxsize=4)  # every sub-domain's agent merges the same parts, and shares the result
def _mean_received(parts: tuple[Weights, ...]) -> Weights:
    if not parts:
        return NOBODY
    users = np.concatenate([part.users for part in parts])
    values = np.concatenate([part.values for part in parts])
    return Weights(*mean_by_user(users, values, np.ones(len(users))))


def hops_from(web: Weights, webs: Graph) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every path of two hops: the first's place in `web`, its end, and the second's value."""
    first, at = webs.rows.entries(web.users)
    return first, webs.index[at], webs.value[at]

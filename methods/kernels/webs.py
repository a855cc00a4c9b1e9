"""The paper's webs and foes, compiled, and kept up to date pair by pair.

Each user has two shortlists, web and foes, that run a little beyond `web_size`. When a few users
have rated, only their pairs with the other raters of those items change. Such a user is taken out
of those raters' shortlists as the ratings were, and offered again as they are. A shortlist is
rebuilt only if that wears it down below `web_size`. The result is the same, to the last bit, as a
pass over everyone.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...common.settings import Settings
from ...domains.sparse import Graph, Packed, Rows
from ...domains.world import Domain
from ..graphs import Graphs, co_rating_pairs
from ..overlap import agreement, cpcc_term
from ..weights import Weights
from .best import EPSILON, best, key_of, outranks
from .compiled import Int, kernel

if TYPE_CHECKING:
    from ..method import Method

WEB, FOES, SHARED = range(3)
REBUILD, WITHDRAW, OFFER = range(3)
_RESERVE = 8
_TILE = 8192
"""How many users' sums are open at once. Those of a large world would not fit in the cache."""
_UNIT = 2.0**40
"""Trust is summed in whole units, so that adding and taking away leave no rounding error."""


class Shortlists(NamedTuple):
    """The first three arrays have the shape (users, 2, room), and the next two (users, 2)."""

    member: np.ndarray
    strength: np.ndarray
    """The sum of eq. 5 for the web, and minus the numerator of eq. 9 for the foes."""
    shared: np.ndarray
    size: np.ndarray
    cut: np.ndarray
    """Whether anyone was ever left out. All of them rank below the last member."""
    received: np.ndarray
    """(users, 2): the sum of the trust in each user, and the number of co-raters."""

    @classmethod
    def empty(cls, users: int, room: int) -> "Shortlists":
        member, shared = (np.empty((users, 2, room), np.int32) for _ in range(2))
        size, cut = np.zeros((users, 2), np.int32), np.zeros((users, 2), bool)
        strength, received = np.empty((users, 2, room)), np.zeros((users, 2), np.int64)
        return cls(member, strength, shared, size, cut, received)


def paper_graphs(method: "Method", domain: Domain, settings: Settings) -> Graphs:
    ratings, scale, k = domain.ratings, settings.scale, settings.web_size
    users, rules = len(ratings.means), (scale.top, scale.mid, settings.trust_threshold - EPSILON)
    version, held, lists = domain.cache.pop(Shortlists, (-1, None, Shortlists.empty(0, 0)))
    changes = ratings.changes_since(version) if held == (k, rules) else None
    owners, items = np.array(sorted({c[:2] for c in changes or ()}), np.int32).reshape(-1, 2).T
    news = Packed.of(np.bincount(owners, minlength=users), items.copy(), np.empty(0))

    def run(task: int, chosen: np.ndarray) -> int:
        matrix, rank = (ratings.by_user, ratings.by_item), domain.users.rank
        return _passes(task, np.flatnonzero(chosen), news.rows, lists, *matrix, rank, *rules)

    changed = news.count > 0
    # Each changed user costs two passes, and tends to be a busy one.
    if (
        changes is None
        or len(changes) > 20_000
        or 4 * ratings.by_user.count[changed].sum() > len(ratings)
    ):
        lists = Shortlists.empty(users, k + _RESERVE)
        work = run(REBUILD, ratings.by_user.count)
    else:
        if users > len(lists.size):
            old, lists = lists, Shortlists.empty(users * 5 // 4, k + _RESERVE)
            for before, after in zip(old, lists, strict=True):
                after[: len(before)] = before
        with ratings.as_before(changes):
            work = run(WITHDRAW, changed)
        work += run(OFFER, changed)
        worn = (lists.size < k) & lists.cut
        work += run(REBUILD, worn[:, WEB] | worn[:, FOES])
    # In a small sub-domain of a large world, the lists outweigh the pass that they would save.
    if co_rating_pairs(domain) >= users * (k + _RESERVE):
        domain.cache[Shortlists] = ratings.version, (k, rules), lists
    known = np.flatnonzero(lists.received[:users, 1]).astype(np.int32)
    totals, counts = lists.received[known].T
    webs, foes = (Graph.of(*_graph(lists, kind, users, k)) for kind in (WEB, FOES))
    return Graphs(webs, foes, Weights(known, totals / counts / _UNIT), work)


@kernel
def _passes(
    task: int, users: np.ndarray, news: Rows, lists: Shortlists, by_user: Rows, by_item: Rows,
    rank: np.ndarray, top: float, mid: float, floor: float,
) -> int:  # fmt: skip
    """Compare each of `users` with their co-raters, and return the number of ratings compared.

    REBUILD makes the user's own shortlists. WITHDRAW takes the user out of those of the others whom
    the user's `news`, the items with a changed rating, concern. OFFER puts the user back, and
    rebuilds. Those with news of their own are left alone, since they are rebuilt.
    """
    everyone, work, sign = len(by_user.start), 0, 1 if task == OFFER else -1
    sums, concerned_by = np.zeros((_TILE, 3)), np.zeros(everyone, np.int64)
    met, found = np.empty(everyone + 1, np.uint32), np.empty((3, everyone))
    for user in users:
        size, total, compared = _compare(user, by_user, by_item, top, mid, floor, sums, met, found)
        lists.received[user, 0], lists.received[user, 1] = total, max(size - 1, 0)
        work += compared
        for kind in range(0 if task == WITHDRAW else 2):
            _rebuild(lists, user, kind, met[:size], found, rank)
        if task == REBUILD:
            continue
        for item in news.index[news.start[user] : news.start[user] + news.count[user]]:
            for at in range(by_item.start[item], by_item.start[item] + by_item.count[item]):
                concerned_by[by_item.index[at]] = user + 1
        for at in range(size):
            other, shared = np.int64(met[at]), found[SHARED, at]
            if concerned_by[other] == user + 1 and news.count[other] == 0:  # trust is symmetric
                lists.received[other, 0] += sign * _units(abs(found[WEB, at]), shared)
                lists.received[other, 1] += sign
                for kind in range(2):
                    if found[kind, at] > EPSILON:
                        _tell(lists, other, kind, user, found[kind, at], shared, rank, sign > 0)
    return work


@kernel
def _units(agreement: float, shared: float) -> int:
    return int(agreement / shared * _UNIT + 0.5)


@kernel
def _compare(
    user: Int, by_user: Rows, by_item: Rows, top: float, mid: float, floor: float,
    sums: np.ndarray, met: np.ndarray, found: np.ndarray,
) -> tuple[Int, Int, Int]:  # fmt: skip
    """Put the user's co-raters in `met`, and their strengths and shared items in `found`.

    The strength for the web is negative where trust falls short. Returns the number of co-raters,
    the sum of their trust in units, and the number of ratings compared.
    """
    first, items = int(by_user.start[user]), int(by_user.count[user])
    raters, ratings = by_item.index, by_item.value
    cursors, size, total, work = np.empty((items, 2), np.uint64), 0, 0, 0
    for own in range(items):
        item = by_user.index[first + own]
        cursors[own, 0] = by_item.start[item]
        cursors[own, 1] = by_item.start[item] + by_item.count[item]
        work += by_item.count[item]
    for low in range(0, found.shape[1], _TILE):
        done = size
        for own in range(items):
            mine, end = by_user.value[first + own], cursors[own, 1]
            at: Int = cursors[own, 0]
            while at < end and raters[at] < low + _TILE:
                other = met[np.uint64(size)] = np.uint32(raters[at] - low)
                theirs: Any = ratings[at]
                size += sums[other, SHARED] == 0
                sums[other, WEB] += agreement(mine, theirs, top)
                sums[other, FOES] -= cpcc_term(mine, theirs, mid)
                sums[other, SHARED] += 1
                at += np.uint64(1)
            cursors[own, 0] = at
        if low <= user < low + _TILE:
            sums[user - low, WEB] = sums[user - low, FOES] = 0
        for at in range(np.uint64(done), np.uint64(size)):
            other = met[at]
            strength, shared = sums[other, WEB], sums[other, SHARED]
            met[at], total = low + other, total + _units(strength, shared)
            found[WEB, at] = strength * (2 * (strength / shared >= floor) - 1)
            found[FOES, at], found[SHARED, at] = sums[other, FOES], shared
            sums[other, WEB] = sums[other, FOES] = sums[other, SHARED] = 0
    return size, total, work


@kernel
def _rebuild(
    lists: Shortlists, user: Int, kind: Int, others: np.ndarray, found: np.ndarray, rank: np.ndarray
) -> None:
    """Make one of the user's own shortlists. `found` has a column for each of `others`."""
    room = lists.member.shape[2]
    chosen = best(others, found[kind], rank, room + 1)
    lists.size[user, kind], lists.cut[user, kind] = min(len(chosen), room), len(chosen) > room
    for to, at in enumerate(chosen[:room]):
        lists.member[user, kind, to], lists.strength[user, kind, to] = others[at], found[kind, at]
        lists.shared[user, kind, to] = found[SHARED, at]


@kernel
def _tell(
    lists: Shortlists, owner: Int, kind: Int, user: Int, strength: float, shared: float,
    rank: np.ndarray, offering: bool,
) -> None:  # fmt: skip
    """Offer a user to someone's shortlist, or withdraw the user from it."""
    members, strengths, room = lists.member, lists.strength, lists.member.shape[2]
    size = at = np.int64(lists.size[owner, kind])
    while at > 0 and not outranks(
        key_of(strengths[owner, kind, at - 1]), rank[members[owner, kind, at - 1]],
        key_of(strength), rank[user],
    ):  # fmt: skip
        at -= 1
    # Behind the last member of a cut list, the user may also rank behind one who was left out.
    listed = at < size or (offering and size < room and not lists.cut[owner, kind])
    lists.cut[owner, kind] |= offering and size == room
    if not listed:
        return
    lists.size[owner, kind] = size = min(size + 1, room) if offering else size - 1
    for to in range(size - 1, at, -1) if offering else range(at, size):
        source = to - 1 if offering else to + 1
        members[owner, kind, to] = members[owner, kind, source]
        strengths[owner, kind, to] = strengths[owner, kind, source]
        lists.shared[owner, kind, to] = lists.shared[owner, kind, source]
    if offering:
        members[owner, kind, at], strengths[owner, kind, at] = user, strength
        lists.shared[owner, kind, at] = shared


@kernel
def _graph(lists: Shortlists, kind: int, users: int, k: int) -> tuple[np.ndarray, ...]:
    counts, end = np.empty(users, np.int32), 0
    for user in range(users):
        counts[user] = min(lists.size[user, kind], k)
        end += counts[user]
    members, values, end = np.empty(end, np.int32), np.empty(end), 0
    for user in range(users):
        for at in range(counts[user]):
            members[end], values[end] = lists.member[user, kind, at], lists.strength[user, kind, at]
            if kind == WEB:
                values[end] /= lists.shared[user, kind, at]
            end += 1
    return counts, members, values

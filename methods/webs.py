"""The paper's webs and foes, compiled, and kept up to date pair by pair.

Each user has two shortlists, web and foes, that run a little beyond `web_size`. When a few users
have rated, only the pairs with one of them change. Such a user is taken out of the others'
shortlists as the ratings were, and offered again as they are. A shortlist is rebuilt only if that
wears it down below `web_size`. The result is the same, to the last bit, as a pass over everyone.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..domains.matrix import Graph, Rows
from ..domains.settings import Settings
from ..domains.world import Domain
from .best import EPSILON, key_of
from .compiled import Int, kernel
from .overlap import agreement, cpcc_term
from .refresh import Graphs
from .weights import Weights

if TYPE_CHECKING:
    from .bundle import Method

WEB, FOES = 0, 1
REBUILD, WITHDRAW, OFFER = range(3)
_RESERVE = 8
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

    def run(task: int, chosen: np.ndarray, spared: np.ndarray) -> int:
        return _passes(
            task, chosen, spared, lists, ratings.by_user, ratings.by_item, domain.users.rank, *rules
        )

    version, held, lists = domain.cache.pop(Shortlists, (-1, None, Shortlists.empty(0, 0)))
    changes = ratings.changes_since(version) if held == (k, rules) else None
    rebuilt, work = np.zeros(users, bool), 0
    rebuilt[[user for user, _, _ in changes or ()]] = True
    changed = np.flatnonzero(rebuilt)
    # Each changed user costs three passes, and tends to be a busy one.
    if (
        changes is None
        or 4 * ratings.by_user.count[changed].sum() > len(ratings)
        or len(changes) > 20_000
    ):
        lists, rebuilt[:] = Shortlists.empty(users, k + _RESERVE), True
    else:
        if users > len(lists.size):
            old, lists = lists, Shortlists.empty(users * 5 // 4, k + _RESERVE)
            for before, after in zip(old, lists, strict=True):
                after[: len(before)] = before
        with ratings.as_before(changes):
            work += run(WITHDRAW, changed, rebuilt)
        work += run(OFFER, changed, rebuilt)
        worn = (lists.size < k) & lists.cut
        rebuilt = worn[:users, WEB] | worn[:users, FOES]
    work += run(REBUILD, np.flatnonzero(rebuilt), rebuilt)
    domain.cache[Shortlists] = ratings.version, (k, rules), lists
    known = np.flatnonzero(lists.received[:users, 1]).astype(np.int32)
    totals, counts = lists.received[known].T
    webs, foes = (Graph(*_graph(lists, kind, users, k)) for kind in (WEB, FOES))
    return Graphs(webs, foes, Weights(known, totals / counts / _UNIT), work)


@kernel
def _passes(
    task: int,
    users: np.ndarray,
    spared: np.ndarray,
    lists: Shortlists,
    by_user: Rows,
    by_item: Rows,
    rank: np.ndarray,
    top: float,
    mid: float,
    floor: float,
) -> int:
    """Compare each of `users` with their co-raters, and return the number of ratings compared.

    REBUILD makes the user's own shortlists. WITHDRAW takes the user out of those of the others who
    are not `spared`. OFFER puts the user back into them, and rebuilds.
    """
    sums, met, work = np.zeros((len(spared), 3)), np.empty(len(spared) + 1, np.uint32), 0
    room, strengths, cut = lists.member.shape[2], lists.strength, lists.cut
    for user in users:
        size = 0
        for own in range(by_user.start[user], by_user.start[user] + by_user.count[user]):
            item, mine = by_user.index[own], by_user.value[own]
            span = slice(by_item.start[item], by_item.start[item] + by_item.count[item])
            raters, ratings = by_item.index[span], by_item.value[span]
            work += len(raters)
            for at in range(len(raters)):
                other = np.uint32(raters[at])
                met[size] = other
                size += sums[other, 2] == 0
                sums[other, WEB] += agreement(mine, ratings[at], top)
                sums[other, FOES] -= cpcc_term(mine, ratings[at], mid)
                sums[other, 2] += 1
        if task != WITHDRAW:
            lists.size[user, WEB] = lists.size[user, FOES] = 0
            lists.cut[user, WEB] = lists.cut[user, FOES] = False
        total, least = 0, np.full(2, EPSILON)
        for other in met[:size]:
            shared = sums[other, 2]
            trust = sums[other, WEB] / shared
            units = int(trust * _UNIT + 0.5) * (other != user)
            total += units
            for kind in range(2 if other != user else 0):
                strength = sums[other, kind] * (kind == FOES or trust >= floor)
                if task != WITHDRAW and strength > least[kind]:
                    # Ties are common, and most lose to the last member by their id.
                    last = lists.member[user, kind, room - 1]
                    tied = cut[user, kind] and strength == strengths[user, kind, room - 1]
                    if task == REBUILD and tied and rank[other] > rank[last]:
                        continue
                    _insert(lists, np.int64(user), kind, np.int64(other), strength, shared, rank)
                    if cut[user, kind]:  # most of the rest then need no closer look
                        least[kind] = max(strengths[user, kind, room - 1] - 2 * EPSILON, EPSILON)
                if task != REBUILD and not spared[other] and strength > EPSILON:
                    if task == OFFER:
                        _insert(
                            lists, np.int64(other), kind, np.int64(user), strength, shared, rank
                        )
                    else:
                        _remove(lists, np.int64(other), kind, np.int64(user), strength)
            if task != REBUILD and not spared[other]:  # trust is symmetric
                lists.received[other, 0] += units if task == OFFER else -units
                lists.received[other, 1] += 1 if task == OFFER else -1
            sums[other, 0] = sums[other, 1] = sums[other, 2] = 0
        lists.received[user, 0], lists.received[user, 1] = total, max(size - 1, 0)
    return work


@kernel
def _insert(
    lists: Shortlists,
    user: Int,
    kind: Int,
    other: Int,
    strength: float,
    shared: float,
    rank: np.ndarray,
) -> None:
    member, strengths, room = lists.member, lists.strength, lists.member.shape[2]
    size = at = lists.size[user, kind]
    while at > 0:
        ahead = strengths[user, kind, at - 1]
        gap = (
            strength - ahead
            if abs(strength - ahead) > 2 * EPSILON
            else key_of(strength) - key_of(ahead)
        )
        if gap < 0 or (gap == 0 and rank[other] > rank[member[user, kind, at - 1]]):
            break
        if at < room:
            member[user, kind, at], strengths[user, kind, at] = member[user, kind, at - 1], ahead
            lists.shared[user, kind, at] = lists.shared[user, kind, at - 1]
        at -= 1
    # Behind the last member of a cut list, it might also rank behind someone who was left out.
    if at < room and (at < size or not lists.cut[user, kind]):
        member[user, kind, at], strengths[user, kind, at] = other, strength
        lists.shared[user, kind, at] = shared
        lists.size[user, kind] = min(size + 1, room)
    lists.cut[user, kind] |= size == room


@kernel
def _remove(lists: Shortlists, user: Int, kind: Int, other: Int, strength: float) -> None:
    size, kept = lists.size[user, kind], 0
    if size and strength > lists.strength[user, kind, size - 1] - 2 * EPSILON:
        for at in range(size):
            lists.member[user, kind, kept] = lists.member[user, kind, at]
            lists.strength[user, kind, kept] = lists.strength[user, kind, at]
            lists.shared[user, kind, kept] = lists.shared[user, kind, at]
            kept += lists.member[user, kind, at] != other
        lists.size[user, kind] = kept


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

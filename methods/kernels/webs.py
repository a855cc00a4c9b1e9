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
from ..paper.formulas import agreement, cpcc_term
from ..weights import Weights
from .best import EPSILON, KEY, TIE, best, key_of, outranks
from .compiled import Int, kernel, kernel_part

if TYPE_CHECKING:
    from ..method import Method

WEB, FOES, SHARED = range(3)
REBUILD, WITHDRAW, OFFER = range(3)
_TRUST, _CO_RATERS = range(2)
_RESERVE = 8
"""How far a shortlist runs beyond `web_size`."""
_MOST_CHANGES = 20_000
_MOST_CHANGED = 0.25
"""Of all ratings, the changed users' share. Each costs two passes, and tends to be a busy one."""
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
        return cls(
            member=np.empty((users, 2, room), np.int32),
            strength=np.empty((users, 2, room)),
            shared=np.empty((users, 2, room), np.int32),
            size=np.zeros((users, 2), np.int32),
            cut=np.zeros((users, 2), bool),
            received=np.zeros((users, 2), np.int64),
        )

    def with_room_for(self, users: int) -> "Shortlists":
        if users <= len(self.size):
            return self
        grown = Shortlists.empty(users + users // 4, self.member.shape[2])
        for before, after in zip(self, grown, strict=True):
            after[: len(before)] = before
        return grown


def paper_graphs(method: "Method", domain: Domain, settings: Settings) -> Graphs:
    """Every user's web and foes, and the mean trust that each receives here, for eq. 7.

    This is a fast, incremental form of `graphs.stagewise_graphs` for the first paper's stages.
    Read that one first. A test holds the two equal.
    """
    ratings, k = domain.ratings, settings.web_size
    users = len(ratings.means)
    rules = settings.scale.top, settings.scale.mid, settings.trust_threshold - EPSILON
    version, made_with, lists = domain.cache.pop(Shortlists, (-1, None, Shortlists.empty(0, 0)))
    changes = ratings.changes_since(version) if made_with == (k, rules) else None
    news = _changed_items(changes or [], users)

    def run(task: int, chosen: np.ndarray) -> int:
        matrix, rank = (ratings.by_user, ratings.by_item), domain.users.rank
        return _passes(task, np.flatnonzero(chosen), news.rows, lists, *matrix, rank, *rules)

    changed = news.count > 0
    if (
        changes is None
        or len(changes) > _MOST_CHANGES
        or ratings.by_user.count[changed].sum() > _MOST_CHANGED * len(ratings)
    ):
        lists = Shortlists.empty(users, k + _RESERVE)
        work = run(REBUILD, ratings.by_user.count)
    else:
        lists = lists.with_room_for(users)
        with ratings.as_before(changes):
            work = run(WITHDRAW, changed)
        work += run(OFFER, changed)
        worn = (lists.size < k) & lists.cut
        work += run(REBUILD, worn[:, WEB] | worn[:, FOES])
    # In a small sub-domain of a large world, the lists outweigh the pass that they would save.
    if co_rating_pairs(domain) >= users * (k + _RESERVE):
        domain.cache[Shortlists] = ratings.version, (k, rules), lists
    webs = Graph.of(*_graph(lists, WEB, users, k))
    foes = Graph.of(*_graph(lists, FOES, users, k))
    return Graphs(webs, foes, _mean_trust_received(lists, users), work)


def _changed_items(changes: list[tuple[int, int, float | None]], users: int) -> Packed:
    """For each user, the items whose rating has changed."""
    pairs = sorted({(user, item) for user, item, _ in changes})
    owners, items = np.array(pairs, np.int32).reshape(-1, 2).T
    return Packed.of(np.bincount(owners, minlength=users), items.copy(), np.empty(0))


def _mean_trust_received(lists: Shortlists, users: int) -> Weights:
    known = np.flatnonzero(lists.received[:users, _CO_RATERS]).astype(np.int32)
    totals, co_raters = lists.received[known].T
    return Weights(known, totals / co_raters / _UNIT)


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
    everyone = len(by_user.start)
    sign = 1 if task == OFFER else -1
    sums = np.zeros((_TILE, 3))
    met, found = np.empty(everyone + 1, np.uint32), np.empty((3, everyone))
    concerned_by = np.zeros(everyone, np.int64)  # the last user to concern each one, plus 1
    bars, work = _bars(lists, everyone if task != REBUILD else 0, rank), 0
    for user in users:
        size, total, compared = _compare(user, by_user, by_item, top, mid, floor, sums, met, found)
        lists.received[user, _TRUST] = total
        lists.received[user, _CO_RATERS] = max(size - 1, 0)  # the user has met themselves too
        work += compared
        if task != WITHDRAW:
            for kind in (WEB, FOES):
                _rebuild(lists, user, kind, met[:size], found, rank)
        if task == REBUILD:
            continue
        for item in news.index[news.start[user] : news.start[user] + news.count[user]]:
            for at in range(by_item.start[item], by_item.start[item] + by_item.count[item]):
                concerned_by[by_item.index[at]] = user + 1
        for at in range(size):
            other, shared = np.int64(met[at]), found[SHARED, at]
            if concerned_by[other] == user + 1 and news.count[other] == 0:  # trust is symmetric
                lists.received[other, _TRUST] += sign * _units(abs(found[WEB, at]), shared)
                lists.received[other, _CO_RATERS] += sign
                for kind in (WEB, FOES):
                    strength = found[kind, at]
                    bar, tie = bars[other, kind, KEY], bars[other, kind, TIE]
                    if not outranks(bar, tie, key_of(strength), rank[user]) and strength > EPSILON:
                        _tell(lists, other, kind, user, strength, shared, rank, sign > 0)
    return work


@kernel_part
def _bars(lists: Shortlists, users: Int, rank: np.ndarray) -> np.ndarray:
    """(users, 2, 2): the key and rank below which nobody is in a shortlist, or can get into it.

    They turn most users away without a look at the lists, which do not fit in the cache. The last
    member of a cut list only ever gives way to a better one, so they hold for a whole pass.
    """
    bars = np.zeros((users, 2, 2), np.int64)
    for user in range(users):
        for kind in (WEB, FOES):
            last = lists.size[user, kind] - 1
            if last >= 0 and lists.cut[user, kind]:
                bars[user, kind, KEY] = key_of(lists.strength[user, kind, last])
                bars[user, kind, TIE] = rank[lists.member[user, kind, last]]
    return bars


@kernel_part
def _units(agreement: Any, shared: Any) -> int:
    """Eq. 6's trust, from its numerator and denominator, in units."""
    return int(agreement / shared * _UNIT + 0.5)


@kernel_part
def _compare(
    user: Int, by_user: Rows, by_item: Rows, top: float, mid: float, floor: float,
    sums: np.ndarray, met: np.ndarray, found: np.ndarray,
) -> tuple[Int, Int, Int]:  # fmt: skip
    """Put the user's co-raters in `met`, and their strengths and shared items in `found`.

    `met` is (users + 1,), `found` is (3, users), and `sums`, (_TILE, 3), is zero before and after.
    The strength for the web is negative where trust falls short. Returns the number of co-raters,
    the sum of their trust in units, and the number of ratings compared.
    """
    first, items = int(by_user.start[user]), int(by_user.count[user])
    raters, ratings = by_item.index, by_item.value
    cursors = np.empty((items, 2), np.uint64)  # each item's next rater, and the end of its raters
    size, total, work = 0, 0, 0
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
                other = np.uint32(raters[at] - low)
                theirs: Any = ratings[at]
                met[np.uint64(size)] = other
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
            met[at] = low + other
            total += _units(strength, shared)
            found[WEB, at] = strength if strength / shared >= floor else -strength
            found[FOES, at] = sums[other, FOES]
            found[SHARED, at] = shared
            sums[other, WEB] = sums[other, FOES] = sums[other, SHARED] = 0
    return size, total, work


@kernel_part
def _rebuild(
    lists: Shortlists, user: Int, kind: Int, others: np.ndarray, found: np.ndarray, rank: np.ndarray
) -> None:
    """Make one of the user's own shortlists. `found` has a column for each of `others`."""
    room = lists.member.shape[2]
    chosen = best(others, found[kind], rank, room + 1)
    lists.size[user, kind] = min(len(chosen), room)
    lists.cut[user, kind] = len(chosen) > room
    for to, at in enumerate(chosen[:room]):
        lists.member[user, kind, to] = others[at]
        lists.strength[user, kind, to] = found[kind, at]
        lists.shared[user, kind, to] = found[SHARED, at]


@kernel_part
def _tell(
    lists: Shortlists, owner: Int, kind: Int, user: Int, strength: float, shared: float,
    rank: np.ndarray, offering: bool,
) -> None:  # fmt: skip
    """Offer a user to someone's shortlist, or withdraw the user from it."""
    members, strengths = lists.member, lists.strength
    room, size = members.shape[2], np.int64(lists.size[owner, kind])
    key, at = key_of(strength), size
    while at > 0:  # find the user's place
        member, their_key = members[owner, kind, at - 1], key_of(strengths[owner, kind, at - 1])
        if outranks(their_key, rank[member], key, rank[user]):
            break
        at -= 1
    # Behind the last member of a cut list, the user may also rank behind one who was left out.
    listed = at < size or (offering and size < room and not lists.cut[owner, kind])
    if offering and size == room:
        lists.cut[owner, kind] = True
    if not listed:
        return
    if offering:  # open a gap
        size = min(size + 1, room)
        moved, step = range(size - 1, at, -1), -1
    else:  # close one
        size -= 1
        moved, step = range(at, size), 1
    lists.size[owner, kind] = size
    for to in moved:
        members[owner, kind, to] = members[owner, kind, to + step]
        strengths[owner, kind, to] = strengths[owner, kind, to + step]
        lists.shared[owner, kind, to] = lists.shared[owner, kind, to + step]
    if offering:
        members[owner, kind, at] = user
        strengths[owner, kind, at] = strength
        lists.shared[owner, kind, at] = shared


@kernel
def _graph(lists: Shortlists, kind: int, users: int, k: int) -> tuple[np.ndarray, ...]:
    """The first k of each shortlist: the counts (users,), then members and values (edges,)."""
    counts = np.empty(users, np.int32)
    edges = 0
    for user in range(users):
        counts[user] = min(lists.size[user, kind], k)
        edges += counts[user]
    members, values = np.empty(edges, np.int32), np.empty(edges)
    edge = 0
    for user in range(users):
        for at in range(counts[user]):
            members[edge] = lists.member[user, kind, at]
            values[edge] = lists.strength[user, kind, at]
            if kind == WEB:  # from the sum of eq. 5 to eq. 6
                values[edge] /= lists.shared[user, kind, at]
            edge += 1
    return counts, members, values

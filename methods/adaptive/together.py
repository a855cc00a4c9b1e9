"""Score many users in a few kernel calls, with the answers that each would get alone.

What all users share (the model, the earned trust and the sub-domains' weights) comes from the
pipeline's steps for a stranger. Only the steps that depend on the user are taken here, for a block
of users at a time, by the functions that take them for one.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...domains.sparse import Rows
from ...domains.world import World
from ..kernels.best import Order
from ..kernels.compiled import kernel, kernel_part
from ..ranking import Occasion, Ranked
from ..scoring import Scorer
from . import scoring
from .best_items import CAUTION, Offer, best_items, the_votes
from .blend import Person, Places, Voters, before_the_vote, uncertainties
from .enjoyment import Best
from .neighbourhoods import Likenesses, Neighbours
from .profile import Profiles, profiles, rated_by

_FIRST_BLOCK, _GROWTH = 256, 16
_ENTRIES = 1_000_000
"""A block of users grows until their neighbours and likings take about this many numbers."""


class _Block(NamedTuple):
    """Some users who ask in one sub-domain."""

    stranger: Scorer
    users: np.ndarray
    profiles: Profiles
    neighbours: Neighbours
    rows: np.ndarray
    """Their queries, user by user."""
    edges: np.ndarray
    """Those of user i lie from `edges[i]` to `edges[i + 1]`."""


class Together:
    """Queries are arrays: a user's number, and the position of a sub-domain in `strangers`.

    Args:
        world: Whose users they are.
        strangers: For each target sub-domain, the scorer of a user of whom nothing is known.
    """

    def __init__(self, world: World, strangers: list[Scorer]) -> None:
        self._world, self._strangers = world, strangers

    def can_predict(self, users: np.ndarray, homes: np.ndarray) -> np.ndarray:
        """Whoever has stated distrust sees other items than the rest, and has to go alone."""
        stated = self._world.stated.packed()
        usual = [
            len(one.domain.items) > 0 and one.settings.neighbours_per == "item"
            for one in self._strangers
        ]
        return np.array(usual, bool)[homes] & ~np.isin(users, stated.owner[stated.value < 0])

    def can_list(self, users: np.ndarray, homes: np.ndarray, aim: str) -> np.ndarray:
        """For queries without a context. The other aims take one user at a time."""
        is_best = [type(one.ranking(Occasion(aim=aim))) is Best for one in self._strangers]
        return self.can_predict(users, homes) & np.array(is_best, bool)[homes]

    def predict(
        self,
        users: np.ndarray,
        homes: np.ndarray,
        items: np.ndarray,
        tags: np.ndarray,
        done: Callable[[int], None],
    ) -> tuple[np.ndarray, np.ndarray]:
        """The predictions, and their support. An item of -1 is a new one."""
        stars, support = np.empty(len(users)), np.zeros(len(users), np.int64)
        for block in self._blocks(users, homes, done):
            known, asked = block.stranger.neighbourhood.extra.items, items[block.rows]
            stars[block.rows] = _predict(asked, block.edges, *_for_kernels(block))
            support[block.rows] = np.where(asked >= 0, known.raters[asked], 0)
        tagged = np.flatnonzero(tags.astype(bool) & (items >= 0))
        if len(tagged):
            contexts: Any = pd.Series(tagged).groupby([homes[tagged], tags[tagged]]).indices
            for (home, context), at in contexts.items():
                stranger, rows = self._strangers[home], tagged[at]
                known, domain = stranger.neighbourhood.extra.items, stranger.domain.name
                stars[rows] += known.added_by(context, domain, items[rows])
        return np.clip(stars, *self._strangers[0].settings.scale), support

    def top(
        self, users: np.ndarray, homes: np.ndarray, n: int, done: Callable[[int], None]
    ) -> tuple[np.ndarray, Ranked]:
        """The length of each query's list, and all the lists end to end."""
        offers = {
            self._strangers[home]: _offer(self._strangers[home])
            for home in np.unique(homes).tolist()
        }
        shape = len(users), min(n, max(len(offer.items) for offer in offers.values()))
        items, support = np.empty((2, *shape), np.int64)
        score, uncertainty = np.empty((2, *shape))
        scale = self._strangers[0].settings.scale
        for block in self._blocks(users, homes, done):
            domain, owner = block.stranger.domain, np.arange(len(block.users))
            been_to = domain.ratings.by_user, domain.visits.by_user
            asked = offers[block.stranger], shape[1], float(scale.hi - scale.lo)
            found = _top(block.users, been_to, *asked, *_for_kernels(block))
            owner = owner.repeat(np.diff(block.edges))
            for column, theirs in zip((items, score, uncertainty), found, strict=True):
                column[block.rows] = theirs[owner]
            support[block.rows] = block.stranger.neighbourhood.extra.items.raters[items[block.rows]]
        prediction = np.clip(score + CAUTION * uncertainty, *scale)
        listed, columns = items >= 0, (items, prediction, score, support, uncertainty)
        return listed.sum(axis=1), Ranked(*(column[listed] for column in columns))

    def _blocks(
        self, users: np.ndarray, homes: np.ndarray, done: Callable[[int], None]
    ) -> Iterator[_Block]:
        """Each user's similarities are worked out once, and serve all the targets."""
        order = np.argsort(users, kind="stable")
        everyone, starts = np.unique(users[order], return_index=True)
        starts = np.append(starts, len(order))
        first, size = 0, _FIRST_BLOCK
        while first < len(everyone):
            last = min(first + size, len(everyone))
            some, rows = everyone[first:last].astype(np.int64), order[starts[first] : starts[last]]
            similar, entries = Likenesses(self._world, some), 1
            rated = rated_by(some, self._world)
            for home in np.unique(homes[rows]).tolist():
                there = rows[homes[rows] == home]
                asking, edges = np.unique(users[there], return_index=True)
                stranger, at = self._strangers[home], some.searchsorted(asking)
                known = stranger.neighbourhood.extra.items
                asks = np.isin(some, asking)
                theirs = profiles(some, asks, rated, known, stranger.domain, stranger.settings)
                neighbours = similar.neighbours(stranger, at)
                entries += len(neighbours.users) + theirs.suits.size
                edges = np.append(edges, len(there))
                yield _Block(stranger, some[at], theirs, neighbours, there, edges)
            done(last)
            first, size = last, min(max(size * _ENTRIES // entries, 1), size * _GROWTH)


def _offer(stranger: Scorer) -> Offer:
    known, domain = stranger.neighbourhood.extra.items, stranger.domain
    items = stranger.ranking(Occasion(aim="best")).candidates()[0]
    items = items[np.argsort(-known.bias[items])]
    nothing_yet = np.zeros(len(domain.items), bool)
    return Offer(items, np.zeros(0), True, nothing_yet, known.visitors(domain), domain.items.rank)


def _for_kernels(block: _Block) -> tuple[Places, Profiles, Neighbours, Voters]:
    """A stranger has no neighbours, so their `Voters` are blank, for each user to fill in turn."""
    neighbourhood = block.stranger.neighbourhood
    places = neighbourhood.extra.items.places
    return places, block.profiles, block.neighbours, scoring.voters_of(neighbourhood)


@kernel_part
def _person(profiles: Profiles, who: int) -> Person:
    generosity, reach, tastes, suits = profiles
    return Person(generosity[who], reach[who], tastes[who], suits[who])


@kernel_part
def _filled_in(blank: Voters, neighbours: Neighbours, who: int) -> Voters:
    first, last = neighbours.edges[who], neighbours.edges[who + 1]
    for at in range(first, last):
        blank.weight[neighbours.users[at]] = neighbours.weights[at]
    users = neighbours.in_order[first:last]
    if not neighbours.is_sorted[who]:
        return Voters(users, blank.weight, Order(users[:0], neighbours.rank), *blank[3:])
    for place, user in enumerate(users):
        blank.order.place[user] = place + 1
    return Voters(users, blank.weight, Order(users, blank.order.place), *blank[3:])


@kernel_part
def _blank_out(voters: Voters) -> None:
    for user in voters.users:
        voters.weight[user] = 0
    for user in voters.order.users:
        voters.order.place[user] = 0


@kernel
def _predict(
    items: np.ndarray, edges: np.ndarray,
    places: Places, profiles: Profiles, neighbours: Neighbours, blank: Voters,
) -> np.ndarray:  # fmt: skip
    """Each user's items lie between two `edges`. An item of -1 is a new one."""
    stars, rated = np.empty(len(items)), np.empty(len(items), np.int64)
    for who in range(len(edges) - 1):
        first, last = edges[who], edges[who + 1]
        size = 0
        for at, own in enumerate(
            before_the_vote(items[first:last], places, _person(profiles, who))
        ):
            stars[first + at], rated[size] = own, items[first + at]
            size += items[first + at] >= 0
        if neighbours.edges[who] == neighbours.edges[who + 1]:
            continue
        voters = _filled_in(blank, neighbours, who)
        votes, size = the_votes(rated[:size], places, voters), 0
        for at in range(first, last):
            if items[at] >= 0:
                stars[at] += votes[size]
                size += 1
        _blank_out(voters)
    return stars


@kernel_part
def _mark(passed_over: np.ndarray, been_to: tuple[Rows, Rows], user: int, value: bool) -> None:
    for rows in been_to:
        if 0 <= user < len(rows.start):
            for at in range(rows.start[user], rows.start[user] + rows.count[user]):
                passed_over[rows.index[at]] = value


@kernel
def _top(
    users: np.ndarray, been_to: tuple[Rows, Rows], offered: Offer, n: int, span: float,
    places: Places, profiles: Profiles, neighbours: Neighbours, blank: Voters,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """Each user's items, scores and uncertainties, all (users, n). A short list ends in -1."""
    items = np.full((len(users), n), -1)
    score, uncertainty = np.zeros((len(users), n)), np.zeros((len(users), n))
    for who, user in enumerate(users):
        voters = _filled_in(blank, neighbours, who)
        _mark(offered.passed_over, been_to, user, True)
        person = _person(profiles, who)
        listed = best_items(offered, n, places, person, voters, span)
        for rank, unsure in enumerate(uncertainties(listed.items, places, person)):
            items[who, rank], score[who, rank] = listed.items[rank], listed.score[rank]
            uncertainty[who, rank] = unsure
        _mark(offered.passed_over, been_to, user, False)
        _blank_out(voters)
    return items, score, uncertainty

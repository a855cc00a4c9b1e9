"""The neighbours of many users at once, with the weights of `scoring.weigh`."""

from typing import NamedTuple

import numpy as np

from ...domains.world import World
from ..kernels.best import orders_of
from ..kernels.compiled import kernel
from ..scoring import Scorer
from .neighbours import STATED, alike_to_each
from .scoring import shares_elsewhere

_WORTH_SORTING = 0.1
"""With a smaller share of all users as neighbours, choosing anew for each item is quicker."""
_Layer = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The edges between the users' entries, and each entry's other user and value."""


class Neighbours(NamedTuple):
    """Those of user i lie from `edges[i]` to `edges[i + 1]`."""

    edges: np.ndarray
    users: np.ndarray
    weights: np.ndarray
    in_order: np.ndarray
    """The same users, by falling weight where `is_sorted`."""
    is_sorted: np.ndarray
    rank: np.ndarray
    """For every user of the world, their id's place in text order."""


class Likenesses:
    """Whom some users are like in each sub-domain, and whom they say that they trust.

    Each sub-domain is gone through once at most, however many targets it serves.
    """

    def __init__(self, world: World, users: np.ndarray) -> None:
        self._world, self._users = world, users
        self._alike: dict[str, _Layer] = {}
        stated = world.stated.by_user
        owner, at = stated.entries(users)
        edges = owner.searchsorted(np.arange(len(users) + 1))
        self._stated = edges, stated.index[at], stated.value[at]

    def _in(self, domain: str) -> _Layer:
        if domain not in self._alike:
            self._alike[domain] = alike_to_each(self._world.domains[domain], self._users)
        return self._alike[domain]

    def neighbours(self, stranger: Scorer, asking: np.ndarray) -> Neighbours:
        """`asking` has positions among the users. A stranger's scorer has the target's shares."""
        evidence, domain = stranger.evidence, stranger.domain
        shares = {domain.name: 1.0} | shares_elsewhere(evidence)
        layers = [*map(self._in, shares), self._stated]
        edges, others, values = zip(*layers, strict=True)
        starts = np.cumsum([0, *map(len, others[:-1])])
        welcome = np.zeros(len(domain.users), bool)
        raters = domain.ratings.by_user.count
        welcome[: len(raters)] = raters > 0
        welcome[evidence.direct_distrust.users] = False
        merged = _merged(
            asking,
            np.stack(edges) + starts[:, None],
            np.concatenate(others),
            np.concatenate(values),
            np.array([*shares.values(), STATED]),
            welcome,
        )
        rank = domain.users.rank
        is_sorted = np.diff(merged[0]) > _WORTH_SORTING * len(rank)
        in_order = orders_of(*merged, rank, is_sorted)
        return Neighbours(*merged, in_order, is_sorted, rank.astype(np.int32))


@kernel
def _merged(
    asking: np.ndarray, edges: np.ndarray, others: np.ndarray, values: np.ndarray,
    shares: np.ndarray, welcome: np.ndarray,
) -> _Layer:  # fmt: skip
    """Add up the layers, each times its share. `edges` has a row for each layer."""
    ends = np.zeros(len(asking) + 1, np.int64)
    users, weights = np.empty(len(others), np.int32), np.empty(len(others))
    place = np.zeros(len(welcome), np.int64)  # counted from 1; those of earlier askers are lower
    size = 0
    for slot, who in enumerate(asking):
        for layer, share in enumerate(shares):
            for at in range(edges[layer, who], edges[layer, who + 1]):
                other = np.uint32(others[at])
                if not welcome[other]:
                    continue
                if place[other] <= ends[slot]:
                    users[size], weights[size] = other, 0.0
                    size += 1
                    place[other] = size
                weights[place[other] - 1] += share * values[at]
        ends[slot + 1] = size
    return ends, users[:size], weights[:size]

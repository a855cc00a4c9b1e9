"""Eq. 9: direct distrust, and its propagation through trusted users."""

import numpy as np

from ...common.settings import Settings
from ...domains.sparse import Graph, Rows
from ..kernels.compiled import kernel
from ..overlap import CPCC, Overlap, cpcc_term
from ..weights import Weights
from .trust import strangers


def cpcc(overlap: Overlap) -> np.ndarray:
    """Eq. 9: the constrained Pearson coefficient, centred on the middle of the scale."""
    _, _, mine, theirs = overlap.pairs
    mid = overlap.scale.mid
    squares = overlap.total((mine - mid) ** 2) * overlap.total((theirs - mid) ** 2)
    numerator = overlap.total(cpcc_term(mine, theirs, mid))  # pyright: ignore[reportArgumentType]
    return numerator / np.sqrt(np.where(squares > 0, squares, np.nan))


def direct_distrust(overlap: Overlap, settings: Settings) -> np.ndarray:
    """Minus the numerator of eq. 9, for each co-rater. A positive value means distrust."""
    return -overlap.sums[:, CPCC]


def propagated_distrust(overlap: Overlap, web: Weights, foes: Graph, direct: Weights) -> Weights:
    """The foes of those in a's web whom a does not distrust, if they share no item with a."""
    size = len(overlap.domain.ratings.means)
    friends = web.users[direct.find(web.users) < 0]
    found = Weights(*_foes_of(friends, foes.rows, size))
    return found.where(strangers(found.users, overlap.users, overlap.user, size))


@kernel
def _foes_of(friends: np.ndarray, foes: Rows, size: int) -> tuple[np.ndarray, ...]:
    """Each foe once, with the strength and number of the first friend who distrusts them."""
    room = min(size, len(foes.index))
    users, values, via = np.empty(room, np.int32), np.empty(room), np.empty((room, 1), np.int32)
    seen, count = np.zeros(size, np.bool_), 0
    for friend in friends:
        if 0 <= friend < len(foes.start):
            for at in range(foes.start[friend], foes.start[friend] + foes.count[friend]):
                if foes.index[at] < size and not seen[foes.index[at]]:
                    seen[foes.index[at]] = True
                    users[count], values[count] = foes.index[at], foes.value[at]
                    via[count, 0] = friend
                    count += 1
    return users[:count], values[:count], via[:count]

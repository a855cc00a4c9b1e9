"""Eq. 9: direct distrust, and its propagation through trusted users."""

import numpy as np

from ...common.settings import Settings
from ...domains.sparse import Graph
from ..kernels.paths import foes_of
from ..overlap import Overlap
from ..weights import Weights
from .formulas import CPCC


def cpcc(overlap: Overlap) -> np.ndarray:
    """Eq. 9: CPCC(a,u) = Σ (r_ai − mid)(r_ui − mid) / (√Σ (r_ai − mid)² · √Σ (r_ui − mid)²).

    The sums run over the items that both rated, and mid is the middle of the scale. The print is
    written for two items, though it is used for users, and has each square outside its root.
    """
    pairs, mid = overlap.pairs, overlap.scale.mid
    squares = overlap.total((pairs.mine - mid) ** 2) * overlap.total((pairs.theirs - mid) ** 2)
    return overlap.sums[:, CPCC] / np.sqrt(np.where(squares > 0, squares, np.nan))


def direct_distrust(overlap: Overlap, settings: Settings) -> np.ndarray:
    """Minus the numerator of eq. 9, for each co-rater. It is positive where CPCC is negative."""
    return -overlap.sums[:, CPCC]


def propagated_distrust(overlap: Overlap, web: Weights, foes: Graph, direct: Weights) -> Weights:
    """The foes of those in a's web whom a does not distrust, if they share no item with a.

    The paper gives no formula for this. The rule is ours: a friend's foe is a foe.
    """
    friends = web.users[direct.find(web.users) < 0]
    found = foes_of(friends, foes.rows, len(overlap.domain.ratings.means))
    return overlap.strangers_among(Weights(*found))

"""Trust delivery (TDR). The equation numbers in this file are the second paper's."""

import numpy as np

from ...common.settings import Settings
from ...domains.sparse import Graph
from ..kernels.best import EPSILON, best
from ..neighbourhood import Evidence, Neighbourhood, trust_sources
from ..overlap import Overlap
from ..weights import Weights, at_least
from .similarity import pearsons
from .trust import hops_from, strangers


def jaccard(overlap: Overlap) -> np.ndarray:
    """Eq. 2: β, the share of two users' items that both rated."""
    counts = overlap.domain.ratings.by_user.count
    own = len(overlap.domain.ratings.by_user.row(overlap.user)[0])
    return overlap.count / (own + counts[overlap.users] - overlap.count)


def corrected_similarity(overlap: Overlap) -> np.ndarray:
    """Eq. 1 and 3: ρ′ = β·ρ, defined from one shared item on."""
    return jaccard(overlap) * pearsons(overlap.sums, 1)


def delta(overlap: Overlap, users: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Eq. 5: δ(u,n) = 1 − 1/(m(u) + n)."""
    return 1 - 1 / (overlap.domain.ratings.means[users] + overlap.scale.shift + shared)


def delivered_trust(overlap: Overlap, settings: Settings) -> np.ndarray:
    """Eq. 4: D(a,u) for the k best users by ρ′, and NaN for the other co-raters."""
    rank = overlap.domain.users.rank
    at = best(overlap.users, corrected_similarity(overlap), rank, settings.neighbours)
    own, shared = np.full(len(at), overlap.user), overlap.count[at]
    deltas = delta(overlap, own, shared) + delta(overlap, overlap.users[at], shared)
    trust = np.full(len(overlap.users), np.nan)
    trust[at] = jaccard(overlap)[at] * deltas / 2
    return trust


def all_neighbours(
    overlap: Overlap, trust: np.ndarray, settings: Settings
) -> tuple[Weights, Weights]:
    """N(a) has no threshold, and all of it passes trust on."""
    neighbours = Weights(*at_least(overlap.users, trust, EPSILON))
    return neighbours, neighbours


def delivered_on(
    overlap: Overlap, web: Weights, webs: Graph, distrusted: Weights, settings: Settings
) -> Weights:
    """Eq. 6: for c who shares no item, the largest min(D(a,b), D(b,c))·δ(a, |C(a,b)|)."""
    first, ends, second = hops_from(web, webs)
    shared = Weights(overlap.users, overlap.count.copy()).of(web.users)
    own = delta(overlap, np.full(len(web), overlap.user), shared)
    values = np.minimum(web.values[first], second) * own[first]
    order = np.argsort(-values, kind="stable")
    order = order[np.unique(ends[order], return_index=True)[1]]
    paths = Weights(ends, values, web.users[first, None]).where(order)
    size = len(overlap.domain.ratings.means)
    return paths.where(strangers(paths.users, overlap.users, overlap.user, size))


def weigh_delivered(evidence: Evidence, settings: Settings) -> Neighbourhood:
    """Eq. 7, with a's mean restored: every rater with a positive D votes, over 1 + Σ D."""
    return Neighbourhood.of(
        evidence,
        settings,
        evidence.propagated_trust,
        evidence.direct_trust,
        k=max(len(evidence.domain.ratings.means), 1),
        damping=1.0,
        sources=trust_sources(evidence, "direct trust (TDR's eq. 4)")[::-1],
        formula="TDR's eq. 7: each neighbour adds D × (rating − their mean) / (1 + the sum of D).",
    )

"""Trust delivery (TDR). The equation numbers in this file are the second paper's.

n is the number of items that both a and u rated.
"""

import numpy as np

from ...common.settings import Settings
from ...domains.sparse import Graph
from ..kernels.best import EPSILON, best
from ..kernels.lookup import at_least
from ..kernels.paths import two_hops
from ..neighbourhood import Evidence, Neighbourhood, trust_origins
from ..overlap import Overlap
from ..weights import Weights
from .formulas import pearsons


def correlation(overlap: Overlap) -> np.ndarray:
    """Eq. 1: ρ(a,u) = Σ (r_ai − m_a)(r_ui − m_u) / (√Σ (r_ai − m_a)² · √Σ (r_ui − m_u)²).

    Unlike the first paper's, it is defined from one shared item on.
    """
    return pearsons(overlap.sums, 1)


def jaccard(overlap: Overlap) -> np.ndarray:
    """Eq. 2: β(a,u) = n / (|N_a| + |N_u| − n), where N is the set of a user's items."""
    by_user = overlap.domain.ratings.by_user
    mine = len(by_user.row(overlap.user)[0])
    theirs = by_user.count[overlap.users]
    return overlap.count / (mine + theirs - overlap.count)


def corrected_similarity(overlap: Overlap) -> np.ndarray:
    """Eq. 3: ρ′(a,u) = ρ(a,u)·β(a,u)."""
    return correlation(overlap) * jaccard(overlap)


def delivered_trust(overlap: Overlap, settings: Settings) -> np.ndarray:
    """Eq. 4: direct trust, D(a,u) = (δ(m_a) + δ(m_u)) / 2 · β(a,u).

    It is for the k users with the largest positive ρ′. The other co-raters get NaN.
    """
    rank = overlap.domain.users.rank
    chosen = best(overlap.users, corrected_similarity(overlap), rank, settings.neighbours)
    shared = overlap.count[chosen]
    mine = delta(overlap, np.full(len(chosen), overlap.user), shared)
    theirs = delta(overlap, overlap.users[chosen], shared)
    trust = np.full(len(overlap.users), np.nan)
    trust[chosen] = (mine + theirs) / 2 * jaccard(overlap)[chosen]
    return trust


def delta(overlap: Overlap, users: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Eq. 5: δ(m) = 1 − 1 / (m + n), for the mean of each of `users`, with `shared` as n.

    A scale that starts below 0 is shifted to start at 0, so that m + n is at least 1.
    """
    means = overlap.domain.ratings.means[users] + overlap.scale.shift
    return 1 - 1 / (means + shared)


def delivered_on(
    overlap: Overlap, web: Weights, webs: Graph, distrusted: Weights, settings: Settings
) -> Weights:
    """Eq. 6: DP(a,c) = min(D(a,b), D(b,c))·δ(m_a), for each c who shares no item with a.

    We take δ's n from a and b, and of several b the one who gives the largest DP. TDR has no
    distrust, so `distrusted` is not used.
    """
    b, c, second_hop = two_hops(web.users, webs.rows)
    deltas = delta(overlap, np.full(len(web), overlap.user), overlap.count_with(web.users))
    trust = np.minimum(web.values[b], second_hop) * deltas[b]
    paths = Weights(c, trust, via=web.users[b, None])
    return overlap.strangers_among(_strongest(paths))


def weigh_delivered(evidence: Evidence, settings: Settings) -> Neighbourhood:
    """Eq. 7: PR(a,i) = m_a / (1 + D) + D / (1 + D)·(r_ui − m_u), as printed for one neighbour.

    That lacks m_a in its second term. Restored, and for every rater with a positive D, it is
    m_a + Σ D·(r_ui − m_u) / (1 + Σ D): `formulas.predicted_rating`, with 1 added to the weights.
    """
    propagated, direct = trust_origins(evidence, "direct trust (TDR's eq. 4)")
    everyone = max(len(evidence.domain.ratings.means), 1)
    return Neighbourhood.of(
        evidence,
        settings,
        evidence.propagated_trust,
        evidence.direct_trust,
        k=everyone,
        damping=1.0,
        sources=[direct, propagated],
        formula="TDR's eq. 7: each neighbour adds D × (rating − their mean) / (1 + the sum of D).",
    )


def all_neighbours(
    overlap: Overlap, trust: np.ndarray, settings: Settings
) -> tuple[Weights, Weights]:
    """TDR has no threshold: everyone with a positive D is trusted, and passes trust on."""
    neighbours = Weights(*at_least(overlap.users, trust, EPSILON))
    return neighbours, neighbours


def _strongest(paths: Weights) -> Weights:
    """Of all paths to one user, the first with the largest value."""
    best_first = np.argsort(-paths.values, kind="stable")
    _, firsts = np.unique(paths.users[best_first], return_index=True)
    return paths.where(best_first[firsts])

"""Eq. 6 and 7: direct trust, the web of trust, its propagation, and inter-domain trust."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from ...common.settings import Settings
from ...domains.sparse import Graph
from ..kernels.best import EPSILON, best
from ..kernels.lookup import at_least
from ..kernels.paths import best_paths
from ..overlap import Overlap
from ..weights import NOBODY, Weights, weighted_mean
from .formulas import AGREEMENT


def direct_trust(overlap: Overlap, settings: Settings) -> np.ndarray:
    """Eq. 6: t(a,u) = Σ P(a,u,i) / n, with eq. 5's P, for each co-rater.

    We read n as the number of items that both rated. The method `literal` has the other reading.
    The refresh needs this for all pairs, and has a faster copy in `kernels.webs.paper_graphs`. To
    try another measure, give it to `Method.variant`, and the refresh will use that too.
    """
    return overlap.sums[:, AGREEMENT] / overlap.count


def web_of_trust(
    overlap: Overlap, trust: np.ndarray, settings: Settings
) -> tuple[Weights, Weights]:
    """Everyone trusted at least θ, and web(a): those of them with the largest sum of eq. 5."""
    return trusted_above(overlap, trust, settings.trust_threshold - EPSILON, settings.web_size)


def trusted_above(
    overlap: Overlap, trust: np.ndarray, floor: float, size: int
) -> tuple[Weights, Weights]:
    """Everyone whose trust reaches `floor`, and the `size` best of them by trust × shared items."""
    trusted = Weights(*at_least(overlap.users, trust, floor))
    strength = trust * overlap.count * (trust >= floor)
    chosen = best(overlap.users, strength, overlap.domain.users.rank, size)
    return trusted, Weights(overlap.users[chosen], trust[chosen])


def propagated_trust(
    overlap: Overlap, web: Weights, webs: Graph, distrusted: Weights, settings: Settings
) -> Weights:
    """Trust in users who share no item: the best product along a path of webs, if it reaches θ.

    The paper gives no formula for this.
    """
    size = len(overlap.domain.ratings.means)
    floor = max(settings.trust_threshold - EPSILON, EPSILON)
    blocked, depth = distrusted.users, settings.depth
    found = best_paths(overlap.user, web.users, web.values, webs.rows, blocked, size, depth, floor)
    return overlap.strangers_among(Weights(*found))


def inter_domain_trust(received: Iterable[Weights]) -> Weights:
    """Eq. 7: O(u) = Σ t(v,u) / |NB(u)|, the mean trust that u receives from the neighbours v.

    We take that mean in each sub-domain, over all of u's co-raters, and then average over the
    sub-domains in which u has one.

    Args:
        received: the mean in each sub-domain, which the refresh finds as it builds the webs.
    """
    return _mean_received(tuple(part for part in received if len(part)))


@lru_cache(maxsize=4)  # every sub-domain's agent merges the same parts, and shares the result
def _mean_received(parts: tuple[Weights, ...]) -> Weights:
    return weighted_mean(parts, [1.0] * len(parts)) if parts else NOBODY

"""O'Donovan's and Shambour's (TSF) trust, which TDR is compared with, after secondary sources."""

import numpy as np
from scipy import sparse

from ...common.settings import Settings
from ...domains.sparse import Graph
from ...domains.terms import Terms
from ...domains.world import Domain
from ..graphs import Graphs
from ..kernels.best import EPSILON
from ..kernels.co_raters import shared_counts
from ..kernels.paths import two_hops
from ..method import Method
from ..neighbourhood import Evidence, Neighbourhood, Origin, trust_origins
from ..overlap import Overlap
from ..paper.formulas import CROSS, MINE, THEIRS
from ..paper.prediction import Estimates, predict
from ..paper.tdr import jaccard
from ..paper.terms import vote_terms, with_terms
from ..paper.trust import trusted_above
from ..weights import Weights

CORRECT_WITHIN = 1.8 / 4
"""O'Donovan: 1.8 stars on a scale that spans 4."""
ROUNDING = 1e-7
"""An error of exactly CORRECT_WITHIN must count as correct, wherever on the number line it lies."""
STRETCH = 4.0
"""In spans of the scale: deviations cover two, so no search reaches another item's stretch."""
LEAST_TRUST = 0.05
"""TSF keeps only trust above this."""


def profile_trust(method: Method, domain: Domain, settings: Settings) -> Graphs:
    """The share of each user's predictions for others, m(v) + r_ui − m(u), that come out right."""
    ratings, span = domain.ratings.packed(), settings.scale.hi - settings.scale.lo
    users, size = ratings.owner, ratings.size
    # Each item's deviations get a stretch of the number line, so that one search serves all.
    spot = ratings.value - domain.ratings.means[users] + ratings.index * STRETCH * span
    line = np.sort(spot)
    reach = CORRECT_WITHIN * span + ROUNDING
    right = line.searchsorted(spot + reach) - line.searchsorted(spot - reach) - 1  # less u's own
    made = np.bincount(users, domain.ratings.by_item.count[ratings.index] - 1, size)
    known = np.flatnonzero(made).astype(np.int32)
    trust = Weights(known, np.bincount(users, right, size)[known] / made[known])
    return Graphs(Graph.empty(), Graph.empty(), trust, len(users))


def weigh_by_profile(evidence: Evidence, settings: Settings) -> Neighbourhood:
    """The harmonic mean of a positive similarity and the profile trust."""
    similar = evidence.overall.where(evidence.overall.values > EPSILON)
    trust = np.nan_to_num(evidence.reputation.of(similar.users))
    weights = Weights(similar.users, 2 * similar.values * trust / (similar.values + trust))
    origin = Origin("similarity", "the harmonic mean of profile trust and similarity: {domains}")
    return Neighbourhood.of(evidence, settings, weights, sources=[origin])


def tsf_trust(overlap: Overlap, settings: Settings) -> np.ndarray:
    """β·(1 − the mean squared error of u's predictions for a), where that is above 0.05."""
    sums = overlap.sums
    errors = (sums[:, MINE] + sums[:, THEIRS] - 2 * sums[:, CROSS]) / overlap.scale.top**2
    trust = jaccard(overlap) * (1 - errors / overlap.count)
    return np.where(trust > LEAST_TRUST + EPSILON, trust, np.nan)


def tsf_web(overlap: Overlap, trust: np.ndarray, settings: Settings) -> tuple[Weights, Weights]:
    return trusted_above(overlap, trust, LEAST_TRUST, settings.web_size)


def tsf_propagation(
    overlap: Overlap, web: Weights, webs: Graph, distrusted: Weights, settings: Settings
) -> Weights:
    """The mean of both hops over all paths, each hop weighted by its number of shared items."""
    domain = overlap.domain
    first, ends, second_hop = two_hops(web.users, webs.rows)
    via, first_hop = web.users[first], web.values[first]
    near = overlap.count_with(via)
    far = shared_counts(via, ends, domain.ratings.by_user, len(domain.items))
    users, first_path, end = np.unique(ends, return_index=True, return_inverse=True)
    totals = np.bincount(end, near * first_hop + far * second_hop)
    found = Weights(users, totals / np.bincount(end, near + far), via[first_path, None])
    return found.where(users != overlap.user)


def weigh_tsf(evidence: Evidence, settings: Settings) -> Neighbourhood:
    """Direct trust, or else propagated trust, or else the mean trust that the user receives."""
    layers = evidence.reputation, evidence.propagated_trust, evidence.direct_trust
    mean = Origin("stand-in", "stands in, by the mean trust received")
    sources = [mean, *trust_origins(evidence, "direct trust, from the error of their predictions")]
    return Neighbourhood.of(evidence, settings, *layers, sources=sources)


def _tags(domain: Domain) -> sparse.csr_array:
    """Items by tags."""
    numbers: dict[str, int] = {}
    cells = [
        (item, numbers.setdefault(tag, len(numbers)))
        for item, place in domain.catalogue.places.items()
        for tag in filter(None, place.tags.split(";"))
    ]
    rows, columns = np.array(cells, int).reshape(-1, 2).T
    shape = len(domain.items), len(numbers) + 1
    return sparse.csr_array((np.ones(len(cells)), (rows, columns)), shape=shape)


def tsf_predict(neighbourhood: Neighbourhood, items: np.ndarray, settings: Settings) -> Estimates:
    """The harmonic mean of the neighbours' prediction and one from items with like tags."""
    domain, scale = neighbourhood.evidence.domain, settings.scale
    by_users, support = predict(neighbourhood, items, settings)
    if not domain.derived(_tags).nnz:
        return Estimates(by_users, support)
    by_tags, tagged = _by_like_tags(neighbourhood.evidence, items)
    first = np.clip(by_users, *scale) + scale.shift
    second = by_tags + scale.shift
    harmonic_mean = 2 * first * second / np.maximum(first + second, EPSILON)
    with_tags = np.where(support > 0, harmonic_mean, second) - scale.shift
    return Estimates(np.where(tagged, with_tags, by_users), np.maximum(support, tagged))


def _by_like_tags(evidence: Evidence, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each item, the user's ratings weighted by Jaccard on tags, and whether any counted."""
    tags = evidence.domain.derived(_tags)
    rated, ratings = evidence.domain.ratings.by_user.row(evidence.user)
    sizes = np.diff(tags.indptr)
    shared = (tags[items] @ tags[rated].T).toarray()
    alike = shared / np.maximum(sizes[items, None] + sizes[rated] - shared, 1)
    alike[items[:, None] == rated] = 0  # no item predicts itself
    totals = alike.sum(axis=1)
    found = totals > EPSILON
    return alike @ ratings / np.where(found, totals, 1), found


def tsf_terms(
    neighbourhood: Neighbourhood, before: Neighbourhood, items: np.ndarray, settings: Settings
) -> Terms:
    with_tags = tsf_predict(neighbourhood, items, settings).prediction
    without = predict(neighbourhood, items, settings).prediction
    why = "item tags", "the harmonic mean with the user's ratings of items with like tags"
    terms = vote_terms(neighbourhood, before, items, settings)
    return with_terms(terms, len(items), {why: with_tags - without})

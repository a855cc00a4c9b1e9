"""O'Donovan's and Shambour's (TSF) trust, which TDR is compared with, after secondary sources."""

import numpy as np
from scipy import sparse

from ...common.settings import Settings
from ...domains.sparse import Graph, Rows
from ...domains.terms import Terms
from ...domains.world import Domain
from ..graphs import Graphs
from ..kernels.best import EPSILON
from ..kernels.compiled import kernel
from ..method import Method
from ..neighbourhood import Evidence, Neighbourhood, Source, trust_sources
from ..overlap import CROSS, MINE, THEIRS, Overlap
from ..paper.prediction import Estimates, predict
from ..paper.tdr import jaccard
from ..paper.terms import vote_terms, with_terms
from ..paper.trust import hops_from, trusted_above
from ..weights import Weights

CORRECT_WITHIN = 1.8 / 4
"""O'Donovan: 1.8 stars on a scale that spans 4."""
LEAST_TRUST = 0.05


def profile_trust(method: Method, domain: Domain, settings: Settings) -> Graphs:
    """The share of each user's predictions for others, m(v) + r_ui − m(u), that come out right."""
    ratings, span = domain.ratings.packed(), settings.scale.hi - settings.scale.lo
    users, size = ratings.owner, ratings.size
    # Each item's deviations get a stretch of the number line, so that one search serves all.
    spot = ratings.value - domain.ratings.means[users] + ratings.index * 4.0 * span
    line, reach = np.sort(spot), CORRECT_WITHIN * span + 1e-7
    right = line.searchsorted(spot + reach) - line.searchsorted(spot - reach) - 1
    made = np.bincount(users, domain.ratings.by_item.count[ratings.index] - 1, size)
    known = np.flatnonzero(made).astype(np.int32)
    trust = Weights(known, np.bincount(users, right, size)[known] / made[known])
    return Graphs(Graph.empty(), Graph.empty(), trust, len(users))


def weigh_by_profile(evidence: Evidence, settings: Settings) -> Neighbourhood:
    """The harmonic mean of a positive similarity and the profile trust."""
    similar = evidence.overall.where(evidence.overall.values > EPSILON)
    trust = np.nan_to_num(evidence.reputation.of(similar.users))
    weights = Weights(similar.users, 2 * similar.values * trust / (similar.values + trust))
    source = Source("similarity", "the harmonic mean of profile trust and similarity: {domains}")
    return Neighbourhood.of(evidence, settings, weights, sources=[source])


def tsf_trust(overlap: Overlap, settings: Settings) -> np.ndarray:
    """β·(1 − the mean squared error of u's predictions for a), where that is above 0.05."""
    sums = overlap.sums
    errors = (sums[:, MINE] + sums[:, THEIRS] - 2 * sums[:, CROSS]) / overlap.scale.top**2
    trust = jaccard(overlap) * (1 - errors / overlap.count)
    return np.where(trust > LEAST_TRUST + EPSILON, trust, np.nan)


def tsf_web(overlap: Overlap, trust: np.ndarray, settings: Settings) -> tuple[Weights, Weights]:
    return trusted_above(overlap, trust, LEAST_TRUST, settings.web_size)


@kernel
def _shared_counts(users: np.ndarray, others: np.ndarray, by_user: Rows, items: int) -> np.ndarray:
    counts, rater = np.zeros(len(users)), np.full(items, -1)
    for pair in range(len(users)):
        user, other = users[pair], others[pair]
        if pair == 0 or user != users[pair - 1]:
            for at in range(by_user.start[user], by_user.start[user] + by_user.count[user]):
                rater[by_user.index[at]] = user
        for at in range(by_user.start[other], by_user.start[other] + by_user.count[other]):
            counts[pair] += rater[by_user.index[at]] == user
    return counts


def tsf_propagation(
    overlap: Overlap, web: Weights, webs: Graph, distrusted: Weights, settings: Settings
) -> Weights:
    """The mean of both hops over all paths, each hop weighted by its number of shared items."""
    first, ends, second = hops_from(web, webs)
    domain, via = overlap.domain, web.users[first]
    near = Weights(overlap.users, overlap.count.copy()).of(via)
    far = _shared_counts(via, ends, domain.ratings.by_user, len(domain.items))
    users, path, end = np.unique(ends, return_index=True, return_inverse=True)
    totals = np.bincount(end, near * web.values[first] + far * second)
    found = Weights(users, totals / np.bincount(end, near + far), via[path, None])
    return found.where(users != overlap.user)


def weigh_tsf(evidence: Evidence, settings: Settings) -> Neighbourhood:
    """Direct trust, or else propagated trust, or else the mean trust that the user receives."""
    layers = evidence.reputation, evidence.propagated_trust, evidence.direct_trust
    mean = Source("stand-in", "stands in, by the mean trust received")
    sources = [mean, *trust_sources(evidence, "direct trust, from the error of their predictions")]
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


def tsf_predict(hood: Neighbourhood, items: np.ndarray, settings: Settings) -> Estimates:
    """The harmonic mean of the neighbours' prediction and one from items with like tags."""
    domain, scale = hood.evidence.domain, settings.scale
    by_users, support = predict(hood, items, settings)
    rated, ratings = domain.ratings.by_user.row(hood.evidence.user)
    if not (tags := domain.derived(_tags)).nnz:
        return Estimates(by_users, support)
    sizes, shared = np.diff(tags.indptr), (tags[items] @ tags[rated].T).toarray()
    alike = shared / np.maximum(sizes[items, None] + sizes[rated] - shared, 1)
    alike[items[:, None] == rated] = 0
    found = alike.sum(axis=1) > EPSILON
    first = np.clip(by_users, *scale) + scale.shift
    second = alike @ ratings / np.where(found, alike.sum(axis=1), 1) + scale.shift
    both = 2 * first * second / np.maximum(first + second, EPSILON)
    prediction = np.where(found, np.where(support > 0, both, second) - scale.shift, by_users)
    return Estimates(prediction, np.maximum(support, found))


def tsf_terms(
    hood: Neighbourhood, before: Neighbourhood, items: np.ndarray, settings: Settings
) -> Terms:
    change = tsf_predict(hood, items, settings)[0] - predict(hood, items, settings)[0]
    why = "item tags", "the harmonic mean with the user's ratings of items with like tags"
    return with_terms(vote_terms(hood, before, items, settings), len(items), {why: change})

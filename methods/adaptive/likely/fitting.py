"""Fit a `VisitModel`: hide a slice of the visits, learn what finds them again, then use all."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ....domains.earth import EARTH_RADIUS_KM
from ....domains.sparse import Packed
from ..threads import one_thread
from .inputs import Here, History, VisitData
from .links import gram_of, links_of
from .model import DISLIKED, LIKED, UNFITTED, VisitModel
from .places import Places, packed
from .signals import Evidence, link_sum, table_of
from .softmax import Choice, learn
from .terms import BROAD

FOLDS = 5
OUTING_KM = 1.0
"""The side of a square that a visitor covers on foot."""
FEWEST_FOR_OUTINGS = 1000
"""In a sub-domain with fewer items, one square can be much of the whole catalogue."""
FEWEST_LIKES = 300
"""With fewer, a slice would teach next to nothing, and the standard weights stay."""
ENOUGH_LIKES = 20_000
"""Further slices are hidden in turn until this many liked visits have been."""
MOST_QUERIES = 5000
SAMPLE = 40
"""How many items stand for all those that are not on a query's shortlist."""

MOST_LINKED = 1500
"""The time that links take grows with the cube of this, and their size with its square."""
FEWEST_VISITORS = 3
SHARPNESS = 6.0
"""How many times smaller the ridge of the sharp links is."""
RIDGE_STEP = 3.0
RIDGE_STEPS = 3
RIDGE_QUERIES = 2000


class _Query(NamedTuple):
    """A user whose liked visits to a sub-domain are hidden."""

    domain: int
    history: History
    hidden: np.ndarray


def fit_likely(data: VisitData) -> VisitModel:
    """Fit the model. The result does not depend on the order of the rows, users or items."""
    if not len(data.user):
        return UNFITTED
    data = _in_text_order(data)
    rated = data.rating[~np.isnan(data.rating)]
    # Where high ratings are rare, the best quarter counts as liked.
    liked_from = min(LIKED, np.quantile(rated, 0.75, method="higher")) if len(rated) else LIKED
    model = replace(UNFITTED, liked_from=float(liked_from))
    import scipy.linalg  # noqa: F401, as the limit reaches only the libraries that are loaded

    with one_thread():
        if model.liked(data.rating).sum() >= FEWEST_LIKES:
            model = _tuned(model, data)
        model, gram = _with_visits(model, data, np.ones(len(data.user), bool))
        return _with_links(model, gram)


def _in_text_order(data: VisitData) -> VisitData:
    """Users are numbered by their ranks, and items get ranks that run through the sub-domains."""
    domain = np.repeat(np.arange(len(data.first) - 1), np.diff(data.first))
    item_rank = np.lexsort((data.item_rank, domain)).argsort()
    user = np.unique(data.user_rank[data.user], return_inverse=True)[1]
    order = np.lexsort((item_rank[data.item], user))
    return data._replace(
        user=user[order],
        item=data.item[order].astype(np.int64),
        count=data.count[order],
        rating=data.rating[order].astype(float),
        item_rank=item_rank,
    )


def _with_visits(
    model: VisitModel, data: VisitData, kept: np.ndarray
) -> tuple[VisitModel, np.ndarray]:
    """The model with some of the visits, and the Gram matrix that its links will come from."""
    shape = data.user[-1] + 1, data.first[-1]
    values = np.where(model.liked(data.rating[kept]), 1, DISLIKED)
    visits = sparse.csr_array((values, (data.user[kept], data.item[kept])), shape)
    visitors = np.bincount(data.item[kept], minlength=shape[1])
    linked = np.lexsort((data.item_rank, -visitors))[:MOST_LINKED]
    linked = linked[visitors[linked] >= FEWEST_VISITORS].astype(np.int32)
    # A user makes pairs by the square of their visits, and the busiest would drown the rest.
    activity = np.diff(visits.indptr)
    weight = 1 / np.sqrt(activity + 1)
    weight *= activity.sum() / (weight @ activity)
    columns = visits[:, linked]
    gram = gram_of((columns > 0).astype(float), (columns == 1).astype(float), weight)
    by_user, by_item = packed(visits), packed(visits.T.tocsr())
    return replace(model, by_user=by_user, by_item=by_item, linked=linked), gram


def _with_links(model: VisitModel, gram: np.ndarray) -> VisitModel:
    links = links_of(gram, len(model.linked), model.ridge)
    sharp_links = links_of(gram, len(model.linked), model.ridge / SHARPNESS)
    return replace(model, links=links, sharp_links=sharp_links)


def _tuned(model: VisitModel, data: VisitData) -> VisitModel:
    """The model with the ridge and the weights that best find hidden visits."""
    rng = np.random.default_rng(0)
    fold = _folds(data, rng)
    liked = model.liked(data.rating)
    places = [_places(data, first, last) for first, last in pairwise(data.first)]
    by_rank = data.item_rank.argsort()
    broad, fine, asked = [], [], 0
    for number in range(FOLDS):
        hidden = _sparing_last_visits(data, fold == number, rng)
        queries = _queries(data, hidden, liked, MOST_QUERIES - asked, rng)
        trial, gram = _with_visits(model, data, ~hidden)
        if number == 0:
            model = replace(model, ridge=_best_ridge(trial, gram, data, queries[:RIDGE_QUERIES]))
        trial = _with_links(replace(trial, ridge=model.ridge), gram)
        del gram
        for domain, history, wanted in queries:
            first, last = data.first[domain : domain + 2]
            inside = (history.item >= first) & (history.item < last)
            own = History(history.item[inside] - first, *(part[inside] for part in history[1:]))
            here = Here(first, last - first, trial.by_item.count[first:last], places[domain], own)
            evidence = Evidence(trial, history, here)
            shortlist = evidence.shortlist()
            drawn = by_rank[rng.integers(first, last, SAMPLE)] - first
            broad.append(_broad_choice(evidence, shortlist, wanted - first, drawn))
            fine += _fine_choice(evidence, shortlist, wanted - first)
        asked += len(queries)
        if asked >= MOST_QUERIES or liked[fold <= number].sum() >= ENOUGH_LIKES:
            break
    return replace(model, broad=learn(broad, UNFITTED.broad), fine=learn(fine, UNFITTED.fine))


def _folds(data: VisitData, rng: np.random.Generator) -> np.ndarray:
    """Each visit's slice. A user's visits within one small square share theirs.

    They were probably one outing, and the rest of an outing is much easier to guess than the next
    one. A square with most of the user's visits is their home ground, and hiding it would leave
    too little, so those visits are dealt out singly.
    """
    fold = rng.permutation(len(data.user)) % FOLDS
    plane = np.column_stack([data.latitude, data.longitude * np.cos(data.latitude)])[data.item]
    items = np.diff(data.first)
    large = np.repeat(items >= FEWEST_FOR_OUTINGS, items)[data.item]
    rows = np.flatnonzero(large & np.isfinite(plane).all(axis=1))
    squares = np.column_stack([data.user[rows], plane[rows] * EARTH_RADIUS_KM // OUTING_KM])
    _, firsts, square, sizes = np.unique(
        squares, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    outing = 2 * sizes[square] <= np.bincount(data.user)[data.user[rows]]
    fold[rows[outing]] = fold[rows[firsts[square[outing]]]]
    return fold


def _sparing_last_visits(
    data: VisitData, hidden: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """No more of a sub-domain's items may lose all their visits than have never had one.

    Where items are known only through visits, an item with no visitor would always be a hidden
    one, and the slice would teach that the least visited are the likeliest.
    """
    visitors = np.bincount(data.item, minlength=data.first[-1])
    left = np.bincount(data.item[~hidden], minlength=data.first[-1])
    spared = (visitors > 0) & (left == 0)
    for first, last in pairwise(data.first):
        emptied = first + np.flatnonzero(spared[first:last])
        emptied = rng.permutation(emptied[data.item_rank[emptied].argsort()])
        spared[emptied[: np.count_nonzero(visitors[first:last] == 0)]] = False
    return hidden & ~spared[data.item]


def _places(data: VisitData, first: int, last: int) -> Places:
    owner = data.tags.owner
    inside = (owner >= first) & (owner < last)
    counts = np.bincount(owner[inside] - first, minlength=last - first)
    tags = Packed.of(counts, data.tags.index[inside], data.tags.value[inside])
    return Places(data.latitude[first:last], data.longitude[first:last], tags)


def _queries(
    data: VisitData, hidden: np.ndarray, liked: np.ndarray, most: int, rng: np.random.Generator
) -> list[_Query]:
    """A sample, in a random order. Users with no visit left have nothing to teach."""
    domain = np.searchsorted(data.first, data.item, side="right") - 1
    left = np.bincount(data.user, ~hidden)
    wanted = hidden & liked & (left[data.user] > 0)
    domains = len(data.first) - 1
    keys = np.unique(data.user[wanted] * domains + domain[wanted])
    starts: Any = np.searchsorted(data.user, np.arange(len(left) + 1)).tolist()
    queries = []
    for key in rng.permutation(keys)[:most].tolist():
        user, asked = divmod(key, domains)
        rows = np.arange(starts[user], starts[user + 1])
        seen, sought = rows[~hidden[rows]], rows[wanted[rows] & (domain[rows] == asked)]
        history = History(data.item[seen], data.count[seen], data.rating[seen])
        queries.append(_Query(asked, history, data.item[sought]))
    return queries


def _best_ridge(
    model: VisitModel, gram: np.ndarray, data: VisitData, queries: list[_Query]
) -> float:
    """The ridge moves in steps for as long as each gains more than its standard error."""

    def gains_with(ridge: float) -> np.ndarray:
        return _link_gains(model, links_of(gram, len(model.linked), ridge), data, queries)

    best, gains = model.ridge, gains_with(model.ridge)
    for factor in (RIDGE_STEP, 1 / RIDGE_STEP):
        for _ in range(RIDGE_STEPS):
            change = gains_with(best * factor) - gains
            if change.sum() <= np.sqrt(change @ change):
                break
            best, gains = best * factor, gains + change
        if best != model.ridge:
            break
    return round(best, 1)


def _link_gains(
    model: VisitModel, links: np.ndarray, data: VisitData, queries: list[_Query]
) -> np.ndarray:
    """For each query, the nDCG of the links alone, with no cut-off."""
    domains = np.searchsorted(data.first, model.linked, side="right") - 1
    gains = np.zeros(len(queries))
    for number, (domain, history, hidden) in enumerate(queries):
        sums = link_sum(model, links, history.item, model.liked(history.rating))
        seen, sought = model.link_row[history.item], model.link_row[hidden]
        offered = domains == domain
        offered[seen[seen >= 0]] = False
        ranks = (sums[offered] >= sums[sought[sought >= 0], None]).sum(axis=1)
        ideal = (1 / np.log2(np.arange(len(hidden)) + 2)).sum()
        gains[number] = (1 / np.log2(ranks + 1)).sum() / ideal
    return gains


def _chosen(items: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """A user with many visits counts for more than one with few, but not in proportion."""
    return (items == wanted[:, None]).any(axis=0) / np.sqrt(len(wanted))


def _broad_choice(
    evidence: Evidence, shortlist: np.ndarray, wanted: np.ndarray, drawn: np.ndarray
) -> Choice:
    """A choice among all unvisited items, where `drawn` is a uniform sample of the sub-domain."""
    sure = np.union1d(shortlist, wanted)
    others = evidence.unvisited.copy()
    others[sure] = False
    items = np.concatenate([sure, drawn[others[drawn]]])
    stands_for = np.ones(len(items))
    stands_for[len(sure) :] = len(others) / len(drawn)
    terms = table_of(evidence.broad(items), list(BROAD))
    return Choice(terms.astype(np.float32), _chosen(items, wanted), stands_for)


def _fine_choice(evidence: Evidence, shortlist: np.ndarray, wanted: np.ndarray) -> Iterator[Choice]:
    """The choice within the shortlist, if the user made one."""
    chosen = _chosen(shortlist, wanted)
    if chosen.any():
        yield Choice(evidence.fine(shortlist).astype(np.float32), chosen, np.ones(len(shortlist)))

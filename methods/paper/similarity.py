"""Eq. 1 to 4: similarity within a sub-domain, between sub-domains, and overall."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...common.settings import Settings
from ...domains.matrix import RatingMatrix
from ...domains.sparse import Packed, Rows
from ..kernels.best import EPSILON
from ..kernels.compiled import kernel
from ..overlap import COUNT, CROSS, MINE, THEIRS, Overlap, add_pearson
from ..weights import NOBODY, Weights


@kernel
def pearson(sums: np.ndarray, row: int, least: int) -> float:
    """Pearson's coefficient from a row of sums. NaN with fewer than `least` pairs or no spread."""
    mine, theirs = sums[row, MINE], sums[row, THEIRS]
    if sums[row, COUNT] >= least and mine > EPSILON and theirs > EPSILON:
        return sums[row, CROSS] / np.sqrt(mine * theirs)
    return np.nan


@kernel
def pearsons(sums: np.ndarray, least: int) -> np.ndarray:
    values = np.empty(len(sums))
    for row in range(len(sums)):
        values[row] = pearson(sums, row, least)
    return values


def similarity(overlap: Overlap, settings: Settings) -> np.ndarray:
    """Eq. 1: sim(a,u) for each co-rater, centred on each user's mean in the sub-domain."""
    return pearsons(overlap.sums, 2)


def item_centred(ratings: RatingMatrix) -> Packed:
    """The ratings by user, each less its item's mean: what eq. 3 needs of a sub-domain."""
    packed = ratings.packed()
    totals = np.bincount(packed.index, packed.value)[packed.index]
    means = totals / ratings.by_item.count[packed.index]
    return replace(packed, value=packed.value - means)


@kernel
def _item_similarities(by_item: Rows, other: Rows, width: int, same: bool) -> tuple[float, int]:
    """Eq. 3, summed over the item pairs where it is defined, and their number."""
    sums, met = np.zeros((width, 4)), np.empty(width + 1, np.uint32)
    total, defined = 0.0, 0
    for item in range(len(by_item.start)):
        if by_item.count[item] < 2:
            continue
        span = slice(by_item.start[item], by_item.start[item] + by_item.count[item])
        raters, ratings = by_item.index[span], by_item.value[span]
        mean, size = ratings.sum() / len(ratings), 0
        for own in range(len(raters)):
            if raters[own] >= len(other.start):
                break
            first = other.start[raters[own]]
            for at in range(first, first + other.count[raters[own]]):
                partner = np.uint32(other.index[np.uint64(at)])
                if same and partner >= item:  # symmetric, so half of the pairs will do
                    break
                met[size] = partner
                size += sums[partner, COUNT] == 0
                add_pearson(sums, partner, ratings[own] - mean, other.value[np.uint64(at)])
        for partner in met[:size]:
            value = pearson(sums, partner, 2)
            if not np.isnan(value):
                total, defined = total + value, defined + 1
            for column in range(4):
                sums[partner, column] = 0
    return total, defined


def domain_correlation(target: RatingMatrix, source: Packed | None = None) -> float | None:
    """Eq. 2: cor(t,s), from the source's `item_centred` ratings, or cor(t,t) without them."""
    other = item_centred(target) if source is None else source
    width = int(other.index.max(initial=0)) + 1
    total, defined = _item_similarities(target.by_item, other.rows, width, source is None)
    return float(total / defined) if defined else None


def domain_weight(correlations: Mapping[str, float | None], target: str) -> dict[str, float]:
    """c(t,s): the positive correlations. The target always counts."""
    weights = {name: cor for name, cor in correlations.items() if cor and cor > EPSILON}
    return {target: 1.0} | weights


def overall_similarity(
    similarities: Mapping[str, Weights], weights: Mapping[str, float]
) -> Weights:
    """Eq. 4: w(a,u), the weighted mean of sim(a,u) over the sub-domains where it is defined."""
    parts = [(sim, weights[name]) for name, sim in similarities.items() if weights.get(name)]
    parts = [(sim, weight) for sim, weight in parts if len(sim)]
    if len(parts) < 2:
        return parts[0][0] if parts else NOBODY
    users = np.concatenate([sim.users for sim, _ in parts])
    values = np.concatenate([sim.values for sim, _ in parts])
    shares = np.repeat([weight for _, weight in parts], [len(sim) for sim, _ in parts])
    return Weights(*mean_by_user(users, values, shares))


@kernel
def mean_by_user(
    users: np.ndarray, values: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct users, and the weighted mean of each one's values."""
    row_of = np.zeros(users.max() + 1, np.int32)
    found, means, totals = np.empty_like(users), np.zeros(len(users)), np.zeros(len(users))
    size = 0
    for at in range(len(users)):
        if row_of[users[at]] == 0:
            found[size], row_of[users[at]] = users[at], size + 1
            size += 1
        means[row_of[users[at]] - 1] += weights[at] * values[at]
        totals[row_of[users[at]] - 1] += weights[at]
    for row in range(size):
        means[row] /= totals[row]
    return found[:size], means[:size]

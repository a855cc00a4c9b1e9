"""Eq. 1, 2 and 4: similarity within a sub-domain, between sub-domains, and overall."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...common.settings import Settings
from ...domains.matrix import RatingMatrix
from ...domains.sparse import Packed
from ..kernels.best import EPSILON
from ..kernels.item_pairs import sum_item_similarities
from ..overlap import Overlap
from ..weights import NOBODY, Weights, weighted_mean
from .formulas import FEWEST_SHARED, pearsons


def similarity(overlap: Overlap, settings: Settings) -> np.ndarray:
    """Eq. 1: sim(a,u) = Σ (r_ai − m_a)(r_ui − m_u) / (√Σ (r_ai − m_a)² · √Σ (r_ui − m_u)²).

    The sums run over the items that both rated, and m is a user's mean in the whole sub-domain.
    There is one value for each co-rater, which is NaN where the formula is undefined.
    """
    return pearsons(overlap.sums, FEWEST_SHARED)


def item_centred(ratings: RatingMatrix) -> Packed:
    """The ratings by user, each less its item's mean: what eq. 3 needs of a sub-domain."""
    packed = ratings.packed()
    totals = np.bincount(packed.index, packed.value)[packed.index]
    means = totals / ratings.by_item.count[packed.index]
    return replace(packed, value=packed.value - means)


def domain_correlation(target: RatingMatrix, source: Packed | None = None) -> float | None:
    """Eq. 2: cor(t,s) = AVG {sim(i,j) : i ≠ j, i in t, j in s}, with eq. 3's sim.

    Only the pairs with a defined sim count. If there is none, the result is None.

    Args:
        target: the ratings of t.
        source: the `item_centred` ratings of s. Without them, the result is cor(t,t).
    """
    others = item_centred(target) if source is None else source
    items = int(others.index.max(initial=0)) + 1
    total, pairs = sum_item_similarities(target.by_item, others.rows, items, source is None)
    return float(total / pairs) if pairs else None


def domain_weight(correlations: Mapping[str, float | None], target: str) -> dict[str, float]:
    """The weights of eq. 4: the positive correlations. A target without one weighs 1.

    The paper has no rule for the others. A negative weight could make eq. 4 divide by zero, so such
    a source is left out. The target must always count, and without a usable cor(t,t) it gets the
    correlation that anything has with itself.
    """
    weights = {name: cor for name, cor in correlations.items() if cor and cor > EPSILON}
    return {target: 1.0} | weights


def overall_similarity(
    similarities: Mapping[str, Weights], weights: Mapping[str, float]
) -> Weights:
    """Eq. 4: w(a,u) = Σ cor(t,s)·sim_s(a,u) / Σ cor(t,s).

    The sums run over the sub-domains s that have a `domain_weight`, and in which sim is defined.
    The print writes them over t, but the target is fixed.
    """
    counted = [name for name, sim in similarities.items() if weights.get(name) and len(sim)]
    if not counted:
        return NOBODY
    if len(counted) == 1:
        return similarities[counted[0]]
    return weighted_mean([similarities[s] for s in counted], [weights[s] for s in counted])

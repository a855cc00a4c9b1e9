"""What bears on a list besides the places' merits: the user's wishes, and the crowds."""

from collections.abc import Iterator

import numpy as np

from ...domains.context import Context
from ...domains.world import Domain

PER_ROOT_KM = 0.12
"""In standard deviations of a rating. The first kilometre deters more than the twentieth."""
WISHED = 0.8
"""What a liked tag is worth, in standard deviations of a rating."""
BUSY = 2.0
"""A place begins to count as busy at this many times the usual number of visitors."""
OUTSIDE_CROWDS = 0.5
"""Ratings elsewhere count for less, as they tell of fame more than of today's visitors."""


def wishes(domain: Domain, context: Context, items: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """What the context adds to each item, by name, in standard deviations of a rating."""
    if context.likes:
        yield "liked tag", WISHED * context.liked(items, domain.catalogue)
    if context.near and context.prefers_nearer:
        # A place with no position is in a later tier, so it need not pay here as well.
        km = np.fmax(domain.catalogue.distance_km(items, context.near), 0)
        yield "distance", -PER_ROOT_KM * np.sqrt(km)


def crowds(domain: Domain, visitors: np.ndarray) -> np.ndarray:
    """For every item, the log of how busy it is, by its visitors here and its ratings outside."""
    outside = domain.catalogue.columns.outside_count
    if np.isnan(outside).all():
        return _busy(visitors)
    return np.maximum(_busy(visitors), OUTSIDE_CROWDS * _busy(np.nan_to_num(outside)))


def _busy(counts: np.ndarray) -> np.ndarray:
    usual = max(counts.sum(), 1) / max(np.count_nonzero(counts), 1)
    return np.log1p(counts / (BUSY * usual))

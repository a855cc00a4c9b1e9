"""What a sub-domain has to go by: what people think of its places, or only where they go."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .catalogue import Place
from .sparse import Rows
from .world import Domain

FEWEST_ALIKE, FEWEST_RATERS = 5, 2
"""Fewer equal ratings than this, or those of fewer users, may well be equal by chance."""
_FIRST_LOOK = 32
ALL_THE_SAME = "The {} ratings are all the same, so they count as visits."


def has_only_visits(domain: Domain) -> bool:
    """Whether it has visits, and no ratings or outside means that tell one place from another."""
    if not np.isnan(domain.catalogue.columns.outside_share).all():
        return False
    return ratings_are_alike(domain) if len(domain.ratings) else len(domain.visits) > 0


def goes_by_visits(domain: Domain) -> bool:
    """Whether most of its visits are to places of which no opinion is known.

    A first rating, or one outside mean, does not outweigh thousands of visits.
    """
    alike = ratings_are_alike(domain)
    if not (alike or domain.visits.version):
        return False
    raters = domain.ratings.by_item.count
    judged = ~np.isnan(domain.catalogue.columns.outside_share) | ((raters > 0) & (not alike))
    visitors = raters + domain.visits.by_item.count
    return bool(visitors[~judged].sum() > visitors[judged].sum())


def too_many_for_chance(ratings: Any, raters: Any) -> Any:
    """Whether so many equal ratings, by so many users, must be likes. Both may be arrays."""
    return (ratings >= FEWEST_ALIKE) & (raters >= FEWEST_RATERS)


def ratings_are_alike(domain: Domain) -> bool:
    """Whether the ratings are all the same, as those from a file of likes are."""
    if not len(domain.ratings):
        return False
    # A few ratings settle nearly every sub-domain, without a pass over all of them.
    by_item = domain.ratings.by_item
    _, of_busiest = by_item.row(int(by_item.count.argmax()))
    if len(set(of_busiest[:_FIRST_LOOK].tolist())) > 1:
        return False
    ratings = domain.ratings.packed()
    enough = too_many_for_chance(len(ratings.value), len(ratings.filled))
    return enough and not np.ptp(ratings.value)


def visitors_who_did_not_rate(domain: Domain, among: np.ndarray | None = None) -> np.ndarray:
    """For each item, their number among some users, or among all."""
    size = len(domain.visits.by_item.count)

    def pairs(rows: Rows) -> np.ndarray:
        users = np.flatnonzero(rows.count) if among is None else among
        owner, at = rows.entries(users)
        return users[owner] * size + rows.index[at]

    visited = pairs(domain.visits.by_user)
    if len(visited):
        visited = np.setdiff1d(visited, pairs(domain.ratings.by_user), assume_unique=True)
    return np.bincount(visited % max(size, 1), minlength=size)


def share_described_anew(domain: Domain, before: Mapping[int, Place]) -> float:
    """Of the rated or visited items, the share whose facts have changed in what a fit reads."""
    been_to = domain.ratings.by_item.count + domain.visits.by_item.count > 0
    changed = [
        item
        for item, place in domain.catalogue.places.items()
        if place is not before.get(item) and _learnable(place) != _learnable(before.get(item))
    ]
    return np.count_nonzero(been_to[changed]) / max(np.count_nonzero(been_to), 1)


def _learnable(place: Place | None) -> Place:
    return (place or Place())._replace(name="", hours="")

"""What a fit is given: each sub-domain's ratings, and the accounts to leave out."""

from dataclasses import dataclass

import numpy as np

from ..common.saving import record
from ..domains.sparse import Packed
from ..domains.world import Domain
from .weights import NOBODY, Weights


@record
@dataclass(frozen=True, eq=False)
class TrainingSet:
    """All that a fit needs of one sub-domain."""

    version: int
    ratings: Packed
    """By user."""
    item_rank: np.ndarray
    """Each item's place in the text order of the ids."""
    tags: tuple[str, ...]
    tagged: np.ndarray
    """(n, 4): the user, item, rating and tag of each tag in `Domain.tagged`."""
    items: tuple[str, ...] = ()
    """The ids."""

    @classmethod
    def of(cls, domain: Domain) -> "TrainingSet":
        cells = [
            (user, item, rating, tag)
            for (user, item, tags), rating in domain.tagged.items()
            for tag in tags.split(";")
        ]
        tags = {tag: at for at, tag in enumerate(sorted({cell[3] for cell in cells}))}
        tagged = np.array([(*cell[:3], tags[cell[3]]) for cell in cells], float).reshape(-1, 4)
        ratings, items = domain.ratings, domain.items
        return cls(
            ratings.version, ratings.packed(), items.rank, tuple(tags), tagged, tuple(items.ids)
        )


@record
@dataclass(frozen=True, eq=False)
class Screening:
    flagged: Weights = NOBODY
    """The accounts that get no say, each with the position of its reason (plus 1)."""
    reasons: tuple[str, ...] = ()

"""What a fit is given: each sub-domain's ratings, and the accounts to leave out."""

from dataclasses import dataclass, field

import numpy as np

from ..common.saving import record
from ..domains.details import Details
from ..domains.opinions import goes_by_visits, ratings_are_alike
from ..domains.sparse import Packed
from ..domains.traits import Traits, traits_of
from ..domains.world import Domain
from .adaptive.credibility.rings import NO_RINGS, Rings
from .weights import NOBODY, Weights

LEAST_WEIGHT = 0.2
"""A rating that weighs less is left out of a fit, and so out of its place's fame."""


@record
@dataclass(frozen=True, eq=False)
class Whereabouts:
    """What a model of visits needs of one sub-domain, besides its ratings and traits."""

    wanted: bool = False
    """Whether the sub-domain has a use for such a model."""
    ratings_are_alike: bool = False
    visits: Packed = field(default_factory=Packed.empty)
    """By user."""
    positions: np.ndarray = field(default_factory=lambda: np.zeros((2, 0)))
    """(2, items): latitude and longitude, in radians."""

    @classmethod
    def of(cls, domain: Domain) -> Whereabouts:
        columns = domain.catalogue.columns
        return cls(
            domain.likely_in_use or goes_by_visits(domain),
            ratings_are_alike(domain),
            domain.visits.packed(),
            np.stack([columns.latitude, columns.longitude]),
        )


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
    occasions: np.ndarray | None = None
    """(n,): which rating each row of `tagged` belongs to. Without it, each has its own."""
    traits: Traits = field(default_factory=Traits.none)
    outside: np.ndarray = field(default_factory=lambda: np.zeros((2, 0)))
    """(2, items): each outside mean as a share of the scale, and its count. Empty if none has."""
    whereabouts: Whereabouts = field(default_factory=Whereabouts)
    weights: np.ndarray | None = None
    """For a method that weighs ratings, that of each in `ratings`, from 0 to 1."""
    details: Details | None = None
    """The ratings' times and tags, if some method reads them."""
    stated: Packed | None = None
    """For a user's own method that reads stated trust: all statements, by their authors."""

    def unflagged(self, flagged: Weights) -> np.ndarray:
        """A mask of the ratings by accounts that have a say."""
        return np.repeat(flagged.find(self.ratings.filled) < 0, self.ratings.lengths)

    def heard(self, flagged: Weights) -> np.ndarray:
        """A mask of the ratings to learn from: not flagged, and not one of a crowd's many."""
        unflagged = self.unflagged(flagged)
        return unflagged if self.weights is None else unflagged & (self.weights >= LEAST_WEIGHT)

    @classmethod
    def of(cls, domain: Domain) -> TrainingSet:
        cells = [
            (user, item, rating, tag, occasion)
            for occasion, ((user, item, tags), rating) in enumerate(domain.tagged.items())
            for tag in tags.split(";")
        ]
        tags = {tag: at for at, tag in enumerate(sorted({cell[3] for cell in cells}))}
        tagged = np.array([(*cell[:3], tags[cell[3]]) for cell in cells], float).reshape(-1, 4)
        ratings, items, columns = domain.ratings, domain.items, domain.catalogue.columns
        outside = np.stack([columns.outside_share, columns.outside_count])
        return cls(
            ratings.version,
            ratings.packed(),
            items.rank,
            tuple(tags),
            tagged,
            tuple(items.ids),
            np.array([cell[4] for cell in cells], np.int64),
            traits_of(domain.catalogue),
            outside[:, :0] if np.isnan(columns.outside_share).all() else outside,
            Whereabouts.of(domain),
            details=domain.details,
        )


@record
@dataclass(frozen=True, eq=False)
class Screening:
    flagged: Weights = NOBODY
    """The accounts that get no say, each with the position of its reason (plus 1)."""
    reasons: tuple[str, ...] = ()
    rings: Rings = NO_RINGS
    """Who moves together. They keep their say, but count as fewer voices."""

"""The trust that raters earn, by ratings that others bear out."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from ....common.saving import record
from ....domains.world import CLEARED, Domain
from ...weights import NOBODY, Weights

NEUTRAL_RATINGS = 3
"""A mean of a few ratings starts from this many that are as usual."""
PLACES = 6
"""Results are rounded, since the order of a sum changes its last places."""


@record
@dataclass(frozen=True, eq=False)
class Records:
    """What is known of one sub-domain's raters. Anyone who has come since is a first-timer."""

    raters: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    counts: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    """How many ratings each has here."""
    generosity: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """How far above the others each rates."""
    trust: Weights = NOBODY
    """For those with a history: how many of their ratings others bear out."""
    cleared: Weights = NOBODY
    """Those whom the operator vouches for. Their ratings always count in full."""
    mean: float = 0.0
    spread: float = 1.0
    """The standard deviation of a rating, around what its place and its rater suggest."""

    def with_trust(self, everywhere: Weights) -> Records:
        """The same, with the trust that its raters have earned in all sub-domains together."""
        return replace(self, trust=everywhere.where(np.isin(everywhere.users, self.raters)))


def total_trust(earned: Iterable[Weights]) -> Weights:
    """The counterpart of the paper's O(u): the sum of what each user earned in each sub-domain."""
    parts = [NOBODY, *earned]
    users = np.concatenate([part.users for part in parts])
    totals = np.bincount(users, np.concatenate([part.values for part in parts]))
    known = np.flatnonzero(np.bincount(users)).astype(np.int32)
    return Weights(known, totals[known].astype(float).round(PLACES))


NO_RECORDS = Records()


def earn_trust(domain: Domain) -> Records:
    """Each rating earns up to 1: more if it is near the others', and if they are many."""
    ratings = domain.ratings.packed()
    if not len(ratings.value) or not np.ptp(ratings.value):  # equal marks bear nothing out
        return NO_RECORDS
    item, lengths = ratings.index, ratings.lengths
    starts = lengths.cumsum() - lengths
    mean = float(ratings.value.mean())
    centred = ratings.value - mean
    raters = np.bincount(item)[item]
    others = raters - 1.0
    miss = centred - (np.bincount(item, centred)[item] - centred) / (others + NEUTRAL_RATINGS)
    generosity = np.add.reduceat(miss, starts) / (lengths + NEUTRAL_RATINGS)
    spread = round(float(np.std(miss - np.repeat(generosity, lengths))), PLACES) or 1.0
    earned = np.exp(-0.5 * (miss / spread) ** 2) * others / (others + np.median(raters))
    # The best one is left out, or a crowd would earn trust by the very rating that is in doubt.
    trust = np.add.reduceat(earned, starts) - np.maximum.reduceat(earned, starts)
    trusted = Weights(ratings.filled, trust.round(PLACES)).where(lengths > 1)
    cleared = ruled(domain, CLEARED)
    return Records(
        ratings.filled,
        lengths,
        generosity.round(PLACES),
        trusted,
        cleared,
        round(mean, PLACES),
        spread,
    )


def ruled(domain: Domain, ruling: str) -> Weights:
    """The accounts on which the operator has given one ruling."""
    users = sorted(user for user, given in domain.rulings.items() if given == ruling)
    return Weights(np.array(users, np.int32), np.ones(len(users))) if users else NOBODY

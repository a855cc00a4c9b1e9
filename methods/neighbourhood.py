"""From what the agents found out about other users to one weight for each."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..common.settings import Settings
from ..domains.world import Domain
from .adaptive.credibility.records import NO_RECORDS, Records
from .adaptive.credibility.rings import NO_RINGS, Rings
from .kernels.best import Order
from .kernels.lookup import place
from .overlap import Overlap
from .paper.similarity import overall_similarity
from .weights import NOBODY, Weights


def mean_rating(domain: Domain) -> float | None:
    return domain.ratings.mean()


@dataclass
class Evidence:
    """Everything gathered about one user for one target sub-domain. Any part may be empty.

    Args:
        domain: The target sub-domain.
        user: The user's number, or -1 for a stranger.
        similarities: Eq. 1, in each sub-domain that was asked.
        domain_weights: How much each of them counts in eq. 4.
        rated: The user's items and ratings in each of them.
        direct_trust: Those whom the user trusts, by the items that they share.
        propagated_trust: Those whom the user trusts through others.
        reputation: Every user's inter-domain trust, eq. 7.
        direct_distrust: Those whom the user distrusts, by the items that they share.
        propagated_distrust: Those whom the user distrusts through others.
        model: The method's last fit.
        tags: The context of the query.
        visited: In the sub-domains where the user has visits with no rating, the items and counts.
        records: The trust that the sub-domain's raters have earned.
        rings: Which of them move together.
    """

    domain: Domain
    user: int
    similarities: dict[str, Weights] = field(default_factory=dict)
    domain_weights: dict[str, float] = field(default_factory=dict)
    rated: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)
    direct_trust: Weights = NOBODY
    propagated_trust: Weights = NOBODY
    reputation: Weights = NOBODY
    direct_distrust: Weights = NOBODY
    propagated_distrust: Weights = NOBODY
    model: Any = None
    tags: str = ""
    visited: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)
    records: Records = NO_RECORDS
    rings: Rings = NO_RINGS

    def overlap(self, settings: Settings) -> Overlap:
        """What the user shares with each co-rater.

        Args:
            settings: They give the scale.
        """
        return Overlap(self.domain, self.user, settings.scale)

    @property
    def local(self) -> Weights:
        """sim(a,u) in the target sub-domain."""
        return self.similarities.get(self.domain.name, NOBODY)

    @property
    def stated_distrust(self) -> Weights:
        """Those whom the user has said that they distrust."""
        if self.user >= len(self.domain.stated.means):
            return NOBODY
        others, weights = self.domain.stated.by_user.row(self.user)
        return Weights(others[weights < 0], -weights[weights < 0]) if len(others) else NOBODY

    @property
    def distrust(self) -> tuple[Weights, Weights, Weights]:
        """Propagated, direct and stated distrust."""
        return self.propagated_distrust, self.direct_distrust, self.stated_distrust

    def distrusts(self, users: np.ndarray) -> np.ndarray:
        """Whether the user distrusts each of some users, in any way.

        Args:
            users: Their numbers.
        """
        return np.any([relation.find(users) >= 0 for relation in self.distrust], axis=0)

    @property
    def overall(self) -> Weights:
        """w(a,u). Without domain weights, only the target counts."""
        return overall_similarity(self.similarities, self.domain_weights or {self.domain.name: 1})

    def base_mean(self, settings: Settings) -> tuple[float, str]:
        """Eq. 8's m_a, or the nearest thing to it for a newcomer, and what it is the mean of.

        Args:
            settings: They give the scale.
        """
        if self.domain.ratings.total(self.user)[1]:
            return float(self.domain.ratings.means[self.user]), "own mean"
        elsewhere = [rating for _, ratings in self.rated.values() for rating in ratings.tolist()]
        if elsewhere:
            return math.fsum(elsewhere) / len(elsewhere), "own mean in the other sub-domains"
        mean = self.domain.derived(mean_rating)
        if mean is None:
            return settings.scale.mid, "middle of the scale"
        return mean, "mean of all"


class Origin(NamedTuple):
    """Where some users' weights come from, for explanations."""

    kind: str
    text: str
    """{path}, {via} and {domains} are filled in."""
    users: Weights = NOBODY


SIMILARITY = Origin("similarity", "similarity (eq. 1, 4): {domains}")
STAND_IN = Origin("stand-in", "stands in, by inter-domain trust (eq. 7)")


def trust_origins(evidence: Evidence, direct: str = "direct trust (eq. 5, 6)") -> list[Origin]:
    return [
        Origin("propagated trust", "propagated trust: {path}", evidence.propagated_trust),
        Origin("direct trust", direct, evidence.direct_trust),
    ]


@dataclass
class Neighbourhood:
    """Who may vote on the user's items. The arrays have one entry for each user number."""

    evidence: Evidence
    """What it was made from."""
    base: float
    """The prediction for an item that nobody has rated."""
    weight: np.ndarray
    """Only positive weights count."""
    k: int
    """How many raters of an item vote at most."""
    sources: Sequence[Origin] = (SIMILARITY,)
    """A voter belongs to the last origin that holds them, or else to the first."""
    stand_ins: np.ndarray | None = None
    """The weights to use for an item that no neighbour has rated."""
    damping: float = 0.0
    """Added to the sum of the weights."""
    offsets: Callable[[np.ndarray], np.ndarray] | None = None
    """For each item, what is added to a voter's mean before their rating is measured against it."""
    foe: str = "their shared ratings lie on opposite sides of the middle (eq. 9)"
    """Why someone is distrusted directly."""
    formula: str = (
        "Eq. 8 and 10: each neighbour adds weight × (rating − their mean) / the sum of the weights."
    )
    """How the vote is counted, for explanations."""
    extra: Any = None
    """Whatever else a method's later stages need."""
    order: Order = field(init=False, repr=False)
    stand_in_order: Order = field(init=False, repr=False)
    """Both are set by `without_distrusted`, and hold before and after it."""

    def offsets_of(self, items: np.ndarray) -> np.ndarray:
        """The `offsets` of some items, or zeros.

        Args:
            items: Their numbers.
        """
        return self.offsets(items) if self.offsets else np.zeros(len(items))

    @classmethod
    def of(
        cls, evidence: Evidence, settings: Settings, *layers: Weights, **more: Any
    ) -> Neighbourhood:
        """A neighbourhood around the user's base mean.

        Args:
            evidence: what is known of the user.
            settings: they give `k`, unless `more` does.
            *layers: each user gets their weight in the last layer that holds them.
            **more: values for the other fields.
        """
        weight = np.zeros(len(evidence.domain.ratings.means))
        for layer in layers:
            if len(layer.users):
                place(weight, layer.users, layer.values)
        more.setdefault("k", settings.neighbours)
        return cls(evidence, evidence.base_mean(settings)[0], weight, **more)

"""From what the agents found out about other users to one weight for each."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..domains.settings import Settings
from ..domains.world import Domain
from .best import EPSILON
from .overlap import Overlap
from .similarity import overall_similarity
from .weights import NOBODY, Weights, place


@dataclass
class Evidence:
    """Everything gathered about one user for one target sub-domain. Any part may be empty."""

    domain: Domain
    user: int
    similarities: dict[str, Weights] = field(default_factory=dict)
    domain_weights: dict[str, float] = field(default_factory=dict)
    elsewhere: tuple[float, int] = (0.0, 0)
    """The sum and number of the user's ratings in the other sub-domains."""
    direct_trust: Weights = NOBODY
    propagated_trust: Weights = NOBODY
    reputation: Weights = NOBODY
    direct_distrust: Weights = NOBODY
    propagated_distrust: Weights = NOBODY

    def add_domain(self, name: str, similarity: Weights, total: float, count: int) -> None:
        self.similarities[name] = similarity
        if name != self.domain.name:
            self.elsewhere = self.elsewhere[0] + total, self.elsewhere[1] + count

    def overlap(self, settings: Settings) -> Overlap:
        return Overlap(self.domain, self.user, settings.scale)

    @property
    def local(self) -> Weights:
        """sim(a,u) in the target sub-domain."""
        return self.similarities.get(self.domain.name, NOBODY)

    @cached_property
    def stated_distrust(self) -> Weights:
        others, weights = self.domain.stated.by_user.row(self.user)
        return Weights(others[weights < 0], -weights[weights < 0]) if len(others) else NOBODY

    @property
    def distrust(self) -> tuple[Weights, Weights, Weights]:
        return self.propagated_distrust, self.direct_distrust, self.stated_distrust

    def distrusts(self, users: np.ndarray) -> np.ndarray:
        return np.any([relation.find(users) >= 0 for relation in self.distrust], axis=0)

    @cached_property
    def overall(self) -> Weights:
        """w(a,u). Without domain weights, only the target counts."""
        return overall_similarity(self.similarities, self.domain_weights or {self.domain.name: 1})

    def base_mean(self, settings: Settings) -> tuple[float, str]:
        """m*(a,t), and what it is the mean of."""
        if self.domain.ratings.total(self.user)[1]:
            return float(self.domain.ratings.means[self.user]), "own mean"
        if self.elsewhere[1]:
            return self.elsewhere[0] / self.elsewhere[1], "own mean in the other sub-domains"
        mean = self.domain.ratings.mean()
        return (
            (settings.scale.mid, "middle of the scale") if mean is None else (mean, "mean of all")
        )


@dataclass
class Neighbourhood:
    """Who may vote on the user's items. The arrays have one entry for each user number."""

    evidence: Evidence
    base: float
    weight: np.ndarray
    """Only positive weights count."""
    stand_ins: np.ndarray | None = None
    """The weights to use for an item that no neighbour has rated."""


def weigh(evidence: Evidence, settings: Settings) -> Neighbourhood:
    """The weights of eq. 8: trust where there is enough of it, and otherwise w(a,u)."""
    size = len(evidence.domain.ratings.means)
    weight = evidence.overall.dense(size)
    for trust in (evidence.propagated_trust, evidence.direct_trust):
        if len(trust):
            place(weight, trust.users, trust.values)
    stand_ins = None
    if settings.stand_ins and len(evidence.reputation):
        stand_ins = evidence.reputation.dense(size)
        stand_ins *= stand_ins >= settings.trust_threshold - EPSILON
    return Neighbourhood(evidence, evidence.base_mean(settings)[0], weight, stand_ins)


def without_distrusted(hood: Neighbourhood) -> Neighbourhood:
    """Eq. 10: distrust overrides trust and similarity. Nobody is their own neighbour either."""
    evidence = hood.evidence
    distrusted = [relation.users for relation in evidence.distrust]

    def cleared(weight: np.ndarray) -> np.ndarray:
        weight = weight.copy()
        for users in distrusted:
            if len(users):
                place(weight, users, np.zeros(len(users)))
        if 0 <= evidence.user < len(weight):
            weight[evidence.user] = 0
        return weight

    stand_ins = None if hood.stand_ins is None else cleared(hood.stand_ins)
    return Neighbourhood(evidence, hood.base, cleared(hood.weight), stand_ins)

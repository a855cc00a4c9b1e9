"""A method is a bundle of stages. The agents and bulk scoring both run it through this class."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..domains.answer import Standing
from ..domains.context import Context
from ..domains.errors import InputError
from ..domains.matrix import Graph
from ..domains.settings import Settings
from ..domains.terms import Terms
from ..domains.world import Domain
from .best import EPSILON
from .distrust import propagated_distrust
from .neighbourhood import Evidence, Neighbourhood, weigh, without_distrusted
from .overlap import Overlap
from .predict import Estimates, predict
from .rank import by_prediction, top_n
from .refresh import Graphs
from .terms import vote_terms
from .trust import web_of_trust
from .weights import NOBODY, Weights, at_least

Measure = Callable[[Overlap, Settings], np.ndarray]
"""One value for each of `overlap.users`, with NaN where it is undefined."""


class Ranked(NamedTuple):
    """The items of a list, best first."""

    items: np.ndarray
    prediction: np.ndarray
    score: np.ndarray
    support: np.ndarray


@dataclass(frozen=True)
class Method:
    """The stages of a method. Where one is None, the agent that runs it is not asked."""

    name: str
    about: str = ""
    similarity: Measure | None = None
    domain_weight: Callable[[Mapping[str, float | None], str], dict[str, float]] | None = None
    trust: Measure | None = None
    propagation: Callable[[Overlap, Weights, Graph, Weights, Settings], Weights] | None = None
    distrust: Measure | None = None
    weigh: Callable[[Evidence, Settings], Neighbourhood] = weigh
    predict: Callable[[Neighbourhood, np.ndarray, Settings], Estimates] = predict
    rank: Callable[[Neighbourhood, np.ndarray, Estimates, Settings], np.ndarray] = by_prediction
    explain: Callable[[Neighbourhood, Neighbourhood, np.ndarray, Settings], Terms] = vote_terms
    refresh: Callable[[Domain, Settings], Graphs] | None = None
    graphs: str = ""
    """The name under which `refresh`'s result is kept. Methods with the same name share it."""

    def _measured(self, stage: str, overlap: Overlap, settings: Settings) -> np.ndarray:
        values = np.ascontiguousarray(getattr(self, stage)(overlap, settings), float)
        if values.shape != overlap.users.shape:  # the kernels would read out of bounds
            raise InputError(
                f"The {stage} stage of {self.name} must return one value for each of "
                f"overlap.users: shape {overlap.users.shape}, not {values.shape}."
            )
        return values

    def similar(self, overlap: Overlap, settings: Settings) -> Weights:
        """Everyone with a defined similarity."""
        if self.similarity is None:
            return NOBODY
        values = self._measured("similarity", overlap, settings)
        return Weights(*at_least(overlap.users, values, -np.inf))

    def raw_trust(self, overlap: Overlap, settings: Settings) -> Weights:
        """Direct trust before the threshold."""
        if self.trust is None:
            return NOBODY
        return Weights(overlap.users, self._measured("trust", overlap, settings))

    def trusted(self, overlap: Overlap, settings: Settings) -> tuple[Weights, Weights]:
        """Everyone who is trusted directly, and the web of trust among them."""
        if self.trust is None:
            return NOBODY, NOBODY
        values = self._measured("trust", overlap, settings)
        direct = Weights(*at_least(overlap.users, values, settings.trust_threshold - EPSILON))
        return direct, web_of_trust(overlap, values, settings)

    def distrusted(self, overlap: Overlap, settings: Settings) -> Weights:
        """Everyone who is distrusted directly."""
        if self.distrust is None:
            return NOBODY
        values = self._measured("distrust", overlap, settings)
        return Weights(*at_least(overlap.users, values, EPSILON))

    def trusted_through(
        self, overlap: Overlap, web: Weights, webs: Graph, distrusted: Weights, settings: Settings
    ) -> Weights:
        if self.propagation is None or settings.depth < 2 or not len(web):
            return NOBODY
        return self.propagation(overlap, web, webs, distrusted, settings)

    def distrusted_through(
        self, overlap: Overlap, web: Weights, foes: Graph, distrusted: Weights, settings: Settings
    ) -> Weights:
        if not (self.distrust and self.propagation) or settings.depth < 2 or not len(web):
            return NOBODY
        return propagated_distrust(overlap, web, foes, distrusted)


class Scorer:
    """One user's neighbourhood in one sub-domain, ready to score items."""

    def __init__(self, method: Method, evidence: Evidence, settings: Settings) -> None:
        self.method, self.settings, self.domain = method, settings, evidence.domain
        self.before_distrust = method.weigh(evidence, settings)
        self.hood = without_distrusted(self.before_distrust)

    def estimate(self, items: np.ndarray) -> Estimates:
        prediction, support = self.method.predict(self.hood, items, self.settings)
        lo, hi = self.settings.scale
        return Estimates(np.minimum(np.maximum(prediction, lo), hi), support)

    def candidates(self, context: Context) -> tuple[np.ndarray, dict[str, int]]:
        """The unrated items that fit the context, and how many each filter removed."""
        offered = self.domain.on_offer()
        rated = self.domain.ratings.by_user.row(self.hood.evidence.user)[0]
        offered[rated] = False
        items, removed = context.fitting(np.flatnonzero(offered), self.domain.catalogue)
        return items, {"already rated": len(rated)} | removed

    def top(self, items: np.ndarray, n: int) -> Ranked:
        prediction, support = estimates = self.estimate(items)
        score = self.method.rank(self.hood, items, estimates, self.settings)
        at = top_n(items, score, support, self.domain.items.rank, n)
        return Ranked(items[at], prediction[at], score[at], support[at])

    def standing(self, item: int, candidates: np.ndarray, context: Context) -> Standing:
        if item in candidates:
            n = 100
            while item not in (listed := self.top(candidates, n).items):
                n *= 4
            return Standing(listed.tolist().index(item) + 1, len(candidates), ())
        rated = item in self.domain.ratings.by_user.row(self.hood.evidence.user)[0]
        failed = context.failures(np.array([item]), self.domain.catalogue)
        reasons = ["already rated"] * rated + [why for why, fails in failed.items() if fails[0]]
        return Standing(None, len(candidates), tuple(reasons or ["not on offer"]))

    def terms(self, items: np.ndarray) -> Terms:
        return self.method.explain(self.hood, self.before_distrust, items, self.settings)

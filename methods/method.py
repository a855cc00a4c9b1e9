"""A method is a bundle of stages. The agents and bulk scoring both run it through this class."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..common.errors import InputError, refuse_unknown
from ..common.ids import Names
from ..common.scale import Scale
from ..common.settings import Settings
from ..domains.answer import Standing
from ..domains.context import Context
from ..domains.sparse import Graph
from ..domains.terms import Terms
from ..domains.world import Domain
from .graphs import Graphs, stagewise_graphs
from .kernels.best import EPSILON, best
from .kernels.top_items import top_n
from .neighbourhood import Evidence, Neighbourhood
from .overlap import Overlap
from .paper.distrust import propagated_distrust
from .paper.prediction import Estimates, predict, weigh, without_distrusted
from .paper.ranking import by_prediction
from .paper.terms import vote_terms
from .paper.trust import inter_domain_trust, web_of_trust
from .training import Screening, TrainingSet
from .weights import NOBODY, Weights, at_least

Measure = Callable[[Overlap, Settings], np.ndarray | Weights]
"""One value for each of `overlap.users`, with NaN where it is undefined; or any users' Weights."""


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
    cross_domain: bool = False
    """Whether the other sub-domains are asked."""
    similarity: Measure | None = None
    domain_weight: Callable[[Mapping[str, float | None], str], dict[str, float]] | None = None
    trust: Measure | None = None
    web: Callable[[Overlap, np.ndarray, Settings], tuple[Weights, Weights]] = web_of_trust
    """From `trust`'s values: everyone who is trusted, and those through whom trust propagates."""
    propagation: Callable[[Overlap, Weights, Graph, Weights, Settings], Weights] | None = None
    distrust: Measure | None = None
    weigh: Callable[[Evidence, Settings], Neighbourhood] = weigh
    predict: Callable[[Neighbourhood, np.ndarray, Settings], Estimates] = predict
    rank: Callable[[Neighbourhood, np.ndarray, Estimates, Settings], np.ndarray] = by_prediction
    score: Callable[[Neighbourhood, np.ndarray, Settings], np.ndarray] | None = None
    """Takes the place of `rank` and needs no predictions, so only the listed items get one."""
    contenders: (
        Callable[[Neighbourhood, np.ndarray, int, Settings], tuple[np.ndarray, Estimates]] | None
    ) = None
    """A short cut: `predict`, for only the items that `rank` may put among the first n."""
    explain: Callable[[Neighbourhood, Neighbourhood, np.ndarray, Settings], Terms] = vote_terms
    refresh: Callable[["Method", Domain, Settings], Graphs] | None = None
    screen: Callable[[Domain, Scale], Screening] | None = None
    """Periodic: the accounts that everybody should distrust."""
    fit: (
        Callable[[Mapping[str, TrainingSet], Mapping[str, Weights], Names, Settings], Any] | None
    ) = None
    """On its own period: a model of all sub-domains, without their flagged accounts."""
    graphs: str = ""
    """The name under which periodic results are kept. Methods with the same name share them."""
    beside: tuple[str, ...] = ()
    """Other methods whose periodic work is done in a world that starts with this one."""

    def __post_init__(self) -> None:
        if not self.graphs and (self.refresh or self.screen or self.fit):
            object.__setattr__(self, "graphs", self.name)

    @cached_property
    def is_users_own(self) -> bool:
        """Whether a stage is not tourtrust's, so that what it gives has to be checked."""
        stages = (getattr(self, field.name) for field in fields(self))
        modules = (getattr(stage, "__module__", "") for stage in stages if callable(stage))
        return not all(str(module).startswith(str(__package__)) for module in modules)

    def variant(self, name: str, about: str = "", **stages: Any) -> "Method":
        """A copy with some stages replaced. The refresh follows new trust or distrust."""
        refuse_unknown("stage", stages, [field.name for field in fields(self)[2:]])
        made = replace(self, name=name, about=about or f"A variant of {self.name}", **stages)
        if "graphs" not in stages and {"trust", "web", "distrust", "refresh"} & set(stages):
            needed = stagewise_graphs if made.trust and made.propagation else None
            made = replace(made, graphs=name, refresh=stages.get("refresh", needed))
        if "graphs" not in stages and {"screen", "fit"} & set(stages):
            made = replace(made, graphs=name)
        if {"predict", "rank"} & set(stages):
            made = replace(made, contenders=stages.get("contenders"))
        if "rank" in stages:
            made = replace(made, score=stages.get("score"))
        return replace(made, cross_domain=True) if made.domain_weight else made

    def reputation(self, received: Mapping[str, Weights], target: str) -> Weights:
        """Eq. 7 over every sub-domain's O_d(u), or over the target's alone."""
        counted = sorted(received) if self.cross_domain else [target]
        return inter_domain_trust(received.get(name, NOBODY) for name in counted)

    def refreshed(self, domain: Domain, settings: Settings) -> Graphs:
        assert self.refresh
        graphs = self.refresh(self, domain, settings)
        if not isinstance(graphs, Graphs):
            raise InputError(f"The refresh stage must return Graphs, not {type(graphs).__name__}.")
        self._checked("refresh", graphs.received, domain)
        return graphs

    def screened(self, domain: Domain, settings: Settings) -> Screening:
        assert self.screen
        found = self.screen(domain, settings.scale)
        if not isinstance(found, Screening):
            raise InputError(f"The screen stage must return a Screening, not {found!r}.")
        return replace(found, flagged=self._checked("screen", found.flagged, domain))

    def _checked(self, stage: str, weights: Weights, domain: Domain) -> Weights:
        """A stage's weights as the kernels need them. They do not check their bounds."""
        if not self.is_users_own:
            return weights
        if not isinstance(weights, Weights):
            raise InputError(f"The {stage} stage must return Weights, not {weights!r}.")
        users = np.asarray(weights.users)
        if len(users) and not 0 <= users.min() <= users.max() < len(domain.users):
            raise InputError(f"The {stage} stage names a user who does not exist.")
        values = _one_each(stage, weights.values, users)
        return Weights(np.ascontiguousarray(users, np.int32), values, weights.via)

    def _measured(
        self, stage: str, overlap: Overlap, settings: Settings, floor: float | None
    ) -> Weights:
        """A measure's values that reach a floor or, with none, one for each co-rater."""
        if (measure := getattr(self, stage)) is None:
            return NOBODY
        if isinstance(values := measure(overlap, settings), Weights):
            return self._checked(stage, values, overlap.domain)
        values = _one_each(stage, values, overlap.users)
        if floor is None:
            return Weights(overlap.users, values)
        return Weights(*at_least(overlap.users, values, floor))

    def similar(self, overlap: Overlap, settings: Settings) -> Weights:
        """Everyone with a defined similarity."""
        return self._measured("similarity", overlap, settings, -np.inf)

    def raw_trust(self, overlap: Overlap, settings: Settings) -> Weights:
        """Direct trust before the threshold."""
        return self._measured("trust", overlap, settings, None)

    def trusted(self, overlap: Overlap, settings: Settings) -> tuple[Weights, Weights]:
        """Everyone who is trusted directly, and the web of trust among them."""
        return self.web_of(overlap, self.raw_trust(overlap, settings), settings)

    def web_of(
        self, overlap: Overlap, trust: Weights, settings: Settings
    ) -> tuple[Weights, Weights]:
        if trust.users is vars(overlap).get("users"):
            trusted, web = self.web(overlap, trust.values, settings)
            domain = overlap.domain
            return self._checked("web", trusted, domain), self._checked("web", web, domain)
        # A measure that names its own users has applied its own threshold.
        if not self.propagation:
            return trust, NOBODY
        rank = overlap.domain.users.rank
        return trust, trust.where(best(trust.users, trust.values, rank, settings.web_size))

    def distrusted(self, overlap: Overlap, settings: Settings) -> Weights:
        """Everyone who is distrusted directly."""
        return self._measured("distrust", overlap, settings, EPSILON)

    def trusted_through(
        self, overlap: Overlap, web: Weights, webs: Graph, distrusted: Weights, settings: Settings
    ) -> Weights:
        if self.propagation is None or settings.depth < 2 or not len(web):
            return NOBODY
        found = self.propagation(overlap, web, webs, distrusted, settings)
        return self._checked("propagation", found, overlap.domain)

    def distrusted_through(
        self, overlap: Overlap, web: Weights, foes: Graph, distrusted: Weights, settings: Settings
    ) -> Weights:
        if not (self.distrust and self.propagation) or settings.depth < 2 or not len(web):
            return NOBODY
        return propagated_distrust(overlap, web, foes, distrusted)


def _one_each(stage: str, values: Any, keys: np.ndarray, kind: Any = np.float64) -> np.ndarray:
    """A stage's result as the kernels need it. They would read beyond a short array."""
    values = np.ascontiguousarray(values, kind)
    if values.shape != keys.shape:
        raise InputError(
            f"The {stage} stage must return an array of shape {keys.shape}, not {values.shape}."
        )
    return values


class Scorer:
    """One user's neighbourhood in one sub-domain, ready to score items."""

    def __init__(self, method: Method, evidence: Evidence, settings: Settings) -> None:
        self.method, self.settings, self.domain = method, settings, evidence.domain
        if method.is_users_own:  # the reputation serves other methods too
            evidence.reputation = evidence.reputation.copy_for(method.name)
        self.before_distrust = method.weigh(evidence, settings)
        self.hood = without_distrusted(self.before_distrust, settings)

    def estimate(self, items: np.ndarray) -> Estimates:
        return self._clipped(items, self.method.predict(self.hood, items, self.settings))

    def _clipped(self, items: np.ndarray, estimates: Estimates) -> Estimates:
        (prediction, support), (lo, hi) = estimates, self.settings.scale
        prediction = np.minimum(np.maximum(_one_each("predict", prediction, items), lo), hi)
        return Estimates(prediction, _one_each("predict", support, items, np.int64))

    def candidates(self, context: Context) -> tuple[np.ndarray, dict[str, int]]:
        """The unrated items that fit the context, and how many each filter removed."""
        self.hood.evidence.tags = context.tags or ""
        offered = self.domain.on_offer()
        rated = self.domain.ratings.by_user.row(self.hood.evidence.user)[0]
        offered[rated] = False
        items, removed = context.fitting(np.flatnonzero(offered), self.domain.catalogue)
        return items, {"already rated": len(rated)} | removed

    def top(self, items: np.ndarray, n: int) -> Ranked:
        if self.method.score:
            score = _one_each("score", self.method.score(self.hood, items, self.settings), items)
            at = top_n(items, score, np.zeros(len(items), np.int64), self.domain.items.rank, n)
            prediction, support = self.estimate(items[at])
            return Ranked(items[at], prediction, score[at], support)
        if self.method.contenders:
            items, raw = self.method.contenders(self.hood, items, n, self.settings)
        else:
            raw = self.method.predict(self.hood, items, self.settings)
        prediction, support = estimates = self._clipped(items, raw)
        score = self.method.rank(self.hood, items, estimates, self.settings)
        score = _one_each("rank", score, items)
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

"""The Inter-domain Correlation agent: eq. 2 and 3, and how much each sub-domain counts."""

from typing import Any

from ..common.addresses import domain_of
from ..methods.method import Method
from ..methods.paper.similarity import domain_correlation
from ..methods.registry import method_named
from ..methods.weights import NOBODY
from .contents import (
    DomainWeights,
    FailedFit,
    NewModel,
    OldFit,
    SendCentredRatings,
    SendRatings,
    Taken,
    WhichDomainsCount,
    WhoIsFake,
)
from .domain_agent import DomainAgent
from .platform.agent import Replies, handles, usual_periods
from .platform.message import REQUEST, Failure

OUTGROWN = 0.25
"""When this share of the ratings has changed, a fit does not wait for its own period."""


class CorrelationAgent(DomainAgent):
    """That of the world's first sub-domain also leads the fit of methods that have one."""

    services = ("correlation",)

    def setup(self) -> None:
        self.correlations: dict[str, float | None] = {}
        self.as_of: dict[str, tuple[int, int]] = {}
        """The versions of the ratings, here and there, behind each correlation."""
        self.models: dict[str, Any] = {}
        self.fitted_at: dict[str, int] = {}
        self.informed: list[str] = []
        """These two are the leader's: the versions behind the last fit, and who has received it."""
        self.fit_is_owed = False
        """Whether a fit was called for, however little had changed, and has not been made."""

    def last_fit(self, name: str) -> Any:
        held = self.models.get(name)
        return held.model if isinstance(held, FailedFit) else held

    def lacks(self, method: Method) -> dict[str, str]:
        """The fit that a method's answers have to do without."""
        held = self.models.get(method.graphs)
        if not isinstance(held, FailedFit):
            return {}
        return {f"the last fit of {method.name}": f"it failed with {held.reason}"}

    @handles(WhichDomainsCount)
    def weigh_domains(self, query: WhichDomainsCount) -> None:
        method = method_named(query.method)
        weights = method.domain_weight and method.domain_weight(self.correlations, self.domain.name)
        found = weights or {}, self.last_fit(method.graphs)
        missing = self.lacks(method)
        self.reply(OldFit(*found, missing) if missing else DomainWeights(*found))

    def stale(self) -> list[str]:
        versions = self.platform.directory.versions()
        own = versions[self.domain.name]
        if not own or len(versions) == 1:  # alone, a sub-domain's weight cancels out of eq. 4
            return []
        return [
            d for d, theirs in versions.items() if theirs and self.as_of.get(d) != (own, theirs)
        ]

    @usual_periods
    def tickers(self) -> dict[str, float]:
        needed = any(method.domain_weight for method in self.methods_in_use())
        due = {"refresh": self.settings.refresh_hours} if needed and self.stale() else {}
        change = self.change_since_fit()
        if change and (change > self.settings.fit_change or self.fit_is_owed):
            outgrown = change > OUTGROWN
            due["fit"] = self.settings.refresh_hours if outgrown else self.settings.fit_hours
        if self.fitted_at and self._uninformed():
            due["share"] = self.settings.refresh_hours
        return due

    def refresh(self) -> None:
        stale, ratings = self.stale(), self.domain.ratings
        if self.domain.name in stale:
            self._note(self.domain.name, domain_correlation(ratings), ratings.version)
        remotes = [agent for agent in self.elsewhere("remote") if domain_of(agent) in stale]
        self.ask(dict.fromkeys(remotes, SendCentredRatings()), self.correlate)

    def correlate(self, replies: Replies) -> None:
        for agent, reply in replies.received.items():
            cor = domain_correlation(self.domain.ratings, reply.ratings)
            self._note(domain_of(agent), cor, reply.version)

    def _note(self, source: str, cor: float | None, version: int) -> None:
        self.correlations[source] = cor
        self.as_of[source] = self.domain.ratings.version, version
        self.platform.world.revision += 1

    def change_since_fit(self) -> float:
        """The changes since the last fit, as a share of its ratings. 0 unless this agent leads."""
        if next(iter(self.platform.world.domains)) != self.domain.name or not self.kept("fit"):
            return 0
        changes = sum(self.platform.directory.versions().values()) - sum(self.fitted_at.values())
        fitted = max(
            (getattr(self.last_fit(name), "ratings", 0) for name in self.models), default=0
        )
        if self.models and not fitted:  # a model of one's own need not say how many it has seen
            fitted = self.platform.world.size
        return changes / max(fitted, 1)

    def fit(self) -> None:
        directory = self.platform.directory
        questions = dict.fromkeys(directory.find("remote"), SendRatings())
        self.ask(questions | dict.fromkeys(directory.find("distrust"), WhoIsFake()), self.learn)

    def learn(self, replies: Replies) -> None:
        if replies.missing:
            return  # the last fit serves, and the ticker tries again
        lent = {
            domain_of(a): r.lent for a, r in replies.received.items() if a.startswith("remote@")
        }
        for name, method in self.kept("fit").items():
            flagged = {
                d: replies.received[f"distrust@{d}"].accounts.get(name, NOBODY) for d in lent
            }
            assert method.fit
            model = self.attempt(method.fit, lent, flagged, self.domain.users, self.settings)
            if isinstance(model, Failure):
                model = FailedFit(model.reason, self.last_fit(name))
            self.models[name] = model
        self.fit_is_owed = False
        self.fitted_at, self.informed = {name: part.version for name, part in lent.items()}, []
        self.platform.world.revision += 1
        self.share()

    def _uninformed(self) -> list[str]:
        return [agent for agent in self.elsewhere("correlation") if agent not in self.informed]

    def share(self) -> None:
        news = dict.fromkeys(self._uninformed(), NewModel(dict(self.models)))
        self.ask(news, self.shared, performative=REQUEST)

    def shared(self, replies: Replies) -> None:
        self.informed += replies.received

    @handles(NewModel)
    def take(self, news: NewModel) -> None:
        self.models = dict(news.models)
        self.platform.world.revision += 1
        self.reply(Taken())

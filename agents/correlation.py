"""The Inter-domain Correlation agent: eq. 2 and 3, and how much each sub-domain counts."""

from ..methods.registry import method_named
from ..methods.similarity import domain_correlation
from .contents import DomainWeights, SendCentredRatings, WhichDomainsCount
from .domain_agent import DomainAgent, domain_of
from .platform.agent import Replies, handles


class CorrelationAgent(DomainAgent):
    def setup(self) -> None:
        self.correlations: dict[str, float | None] = {}
        self.as_of: dict[str, tuple[int, int]] = {}
        """The versions of the ratings, here and there, behind each correlation."""

    @handles(WhichDomainsCount)
    def weigh_domains(self, query: WhichDomainsCount) -> None:
        weigh = method_named(query.method).domain_weight
        self.reply(DomainWeights(weigh(self.correlations, self.domain.name) if weigh else {}))

    def stale(self) -> list[str]:
        versions = self.platform.directory.versions()
        own = versions[self.domain.name]
        if not own or len(versions) == 1:  # alone, a sub-domain's weight cancels out of eq. 4
            return []
        return [
            d for d, theirs in versions.items() if theirs and self.as_of.get(d) != (own, theirs)
        ]

    def tickers(self) -> dict[str, float]:
        needed = any(method.domain_weight for method in self.methods_in_use())
        return {"refresh": self.settings.refresh_hours} if needed and self.stale() else {}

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

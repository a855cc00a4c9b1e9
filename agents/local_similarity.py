"""The Local Similarity agent: eq. 1 in the target sub-domain."""

from ..methods.registry import method_named
from .contents import Similar, WhoIsSimilar
from .domain_agent import DomainAgent
from .platform.agent import handles


class LocalSimilarityAgent(DomainAgent):
    @handles(WhoIsSimilar)
    def compare(self, query: WhoIsSimilar) -> None:
        overlap = self.overlap(query.user)
        similarity = method_named(query.method).similar(overlap, self.settings)
        self.reply(Similar(query.user, similarity, *self.domain.ratings.total(overlap.user)))

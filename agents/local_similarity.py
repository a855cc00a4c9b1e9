"""The Local Similarity agent: eq. 1 in the target sub-domain."""

from ..methods import Method, Overlap, Weights, method_named
from .contents import Similar, WhoIsSimilar
from .domain_agent import DomainAgent
from .platform.agent import handles


class LocalSimilarityAgent(DomainAgent):
    @handles(WhoIsSimilar)
    def compare(self, query: WhoIsSimilar) -> None:
        overlap = self.overlap(query)
        items, ratings = self.domain.ratings.of(overlap.user)
        similarity = self.similar(method_named(query.method), overlap)
        self.reply(Similar(query.user, similarity, items.copy(), ratings.copy()))

    def similar(self, method: Method, overlap: Overlap) -> Weights:
        return method.similar(overlap, self.settings)

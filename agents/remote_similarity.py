"""The Remote Similarity agent: a sub-domain's window for the others."""

from ..methods.similarity import item_centred
from .contents import CentredRatings, SendCentredRatings
from .local_similarity import LocalSimilarityAgent
from .platform.agent import handles


class RemoteSimilarityAgent(LocalSimilarityAgent):
    """Computes eq. 1 here for a query in another sub-domain, and lends its ratings for eq. 3."""

    services = ("remote",)

    @handles(SendCentredRatings)
    def lend_ratings(self, query: SendCentredRatings) -> None:
        ratings, shared = self.domain.ratings, self.container.shared
        if "centred" not in shared or shared["centred"].version != ratings.version:
            shared["centred"] = CentredRatings(ratings.version, item_centred(ratings))
        self.reply(shared["centred"])

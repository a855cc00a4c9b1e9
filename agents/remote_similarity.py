"""The Remote Similarity agent: a sub-domain's window for the others."""

from ..methods import Method, Overlap, Weights
from ..methods.paper.similarity import item_centred
from ..methods.training import TrainingSet
from ..methods.weights import NOBODY
from .contents import CentredRatings, Ratings, SendCentredRatings, SendRatings
from .local_similarity import LocalSimilarityAgent
from .platform.agent import handles


class RemoteSimilarityAgent(LocalSimilarityAgent):
    """Computes eq. 1 here for a query in another sub-domain, and lends its ratings for eq. 3."""

    services = ("remote",)

    def similar(self, method: Method, overlap: Overlap) -> Weights:
        return super().similar(method, overlap) if method.domain_weight else NOBODY

    @handles(SendRatings)
    def lend_everything(self, query: SendRatings) -> None:
        self.reply(Ratings(TrainingSet.of(self.domain)))

    @handles(SendCentredRatings)
    def lend_ratings(self, query: SendCentredRatings) -> None:
        ratings, shared = self.domain.ratings, self.container.shared
        if "centred" not in shared or shared["centred"].version != ratings.version:
            shared["centred"] = CentredRatings(ratings.version, item_centred(ratings))
        self.reply(shared["centred"])

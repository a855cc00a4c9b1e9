"""The Remote Similarity agent: a sub-domain's window for the others."""

from .contents import CentredRatings, Ratings, SendCentredRatings, SendRatings
from .local_similarity import LocalSimilarityAgent
from .platform.agent import handles


class RemoteSimilarityAgent(LocalSimilarityAgent):
    """Computes eq. 1 here for a query in another sub-domain, and lends its ratings for eq. 3."""

    services = ("remote",)
    _step = "remote_similarity"

    @handles(SendRatings)
    def lend_everything(self, query: SendRatings) -> None:
        """Reply with all that a fit needs of this sub-domain.

        Args:
            query: From the agent that leads the fit.
        """
        self.reply(Ratings(self._take_refresh_step("training")))

    @handles(SendCentredRatings)
    def lend_ratings(self, query: SendCentredRatings) -> None:
        """Reply with the ratings, each less its item's mean.

        Args:
            query: From another sub-domain's Correlation agent.
        """
        self.reply(CentredRatings(self.domain.ratings.version, self._take_refresh_step("centred")))

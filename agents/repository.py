"""The paper's local repository: the one agent that writes a sub-domain's ratings."""

from .contents import EdgesChanged, Rated
from .domain_agent import DomainAgent
from .platform.agent import handles


class RepositoryAgent(DomainAgent):
    reliable = True  # a rating that was acknowledged must count, whatever else is down
    services = ("edges",)

    @handles(Rated)
    def store(self, news: Rated) -> None:
        self.domain.rate(news.user, news.item, news.rating, news.tags)
        self.platform.world.revision += 1

    @handles(EdgesChanged)
    def outdate_lists(self, news: EdgesChanged) -> None:
        self.platform.world.revision += 1

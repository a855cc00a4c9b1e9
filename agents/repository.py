"""The paper's local repository: the one agent that writes a sub-domain's ratings."""

from typing import NamedTuple

from ..common.saving import record
from .contents import Rated
from .domain_agent import DomainAgent
from .platform.agent import handles


@record
class RatingsChanged(NamedTuple):
    """A notice from one repository to all of them."""

    domain: str
    version: int


class RepositoryAgent(DomainAgent):
    reliable = True  # a rating that was acknowledged must count, whatever else is down
    services = ("edges", "repository")

    @handles(Rated)
    def store(self, news: Rated) -> None:
        self.domain.rate(news.user, news.item, news.rating, news.tags)
        self.announce()

    def announce(self) -> None:
        """Let every container know that what it holds of this sub-domain is out of date."""
        notice = RatingsChanged(self.domain.name, self.domain.ratings.version)
        self._platform.notify("repository", notice)

    @handles(RatingsChanged)
    def note(self, notice: RatingsChanged) -> None:
        self.container.versions[notice.domain] = notice.version

"""What the agents of a sub-domain have in common."""

from collections.abc import Callable
from typing import Any, TypeVar

from ..common.addresses import domain_of
from ..common.settings import Settings
from ..domains.sparse import Graph
from ..domains.world import Domain
from ..methods.graphs import Graphs, edges_gained
from ..methods.method import Method
from ..methods.overlap import Overlap
from ..methods.registry import METHODS
from .contents import EdgesChanged, Question
from .platform.agent import Agent
from .platform.message import FAILURE, Content, Failure

T = TypeVar("T")


class DomainAgent(Agent):
    """An agent that can read its own sub-domain. What it needs of another, it must ask for."""

    @property
    def domain(self) -> Domain:
        assert self.container.domain, "only for agents in a sub-domain's container"
        return self.container.domain

    def colleague(self, role: str) -> str:
        """The name of another agent in this container."""
        return f"{role}@{self.container.name}"

    def elsewhere(self, service: str) -> list[str]:
        """The agents that offer a service in the other sub-domains."""
        found = self.platform.directory.find(service)
        return [agent for agent in found if domain_of(agent) != self.container.name]

    def overlap(self, query: Question) -> Overlap:
        """The user's co-raters here, from the current ratings. The container shares the pass."""
        domain, shared = self.domain, self.container.shared
        stamp = query.user, query.method, domain.ratings.version
        if shared.get("overlap of") != stamp:
            shared["overlap"] = Overlap(domain, domain.users.find(query.user), self.settings.scale)
            shared["overlap of"] = stamp
        return shared["overlap"]

    def once(self, query: Question, stage: Callable[[Overlap, Settings], T]) -> T:
        """Run a stage on the user's overlap, unless this conversation has already done so."""
        overlap, shared = self.overlap(query), self.container.shared
        stamp = self.platform.conversation, query.method, overlap, self.settings
        if shared.get(self.name, (None,))[0] != stamp:
            shared[self.name] = stamp, stage(overlap, self.settings)
        return shared[self.name][1]

    def methods_in_use(self) -> list[Method]:
        return [METHODS[name] for name in self.platform.methods if name in METHODS]

    def kept(self, stage: str = "refresh") -> dict[str, Method]:
        """The names under which a periodic stage's results are kept, each with a method in use."""
        return {method.graphs: method for method in self.methods_in_use() if getattr(method, stage)}

    def attempt(self, stage: Callable[..., T], *arguments: Any) -> T | Failure:
        """Run one method's periodic stage. If it raises, that is logged and the others go on."""
        try:
            return stage(*arguments)
        except Exception as error:
            failure = Failure.of(error)
            self.send("directory", failure, FAILURE)
            return failure

    def fresh_graphs(self) -> dict[str, Graphs | Failure]:
        """The graphs of the methods in use, from the current ratings. This pass is shared too."""
        domain, shared = self.domain, self.container.shared
        if shared.get("graphs of") != domain.ratings.version:
            shared["graphs"] = {
                name: self.attempt(method.refreshed, domain, self.settings)
                for name, method in self.kept().items()
            }
            work = sum(getattr(graphs, "work", 0) for graphs in shared["graphs"].values())
            shared["work"] = shared.get("work", 0) + work
            shared["graphs of"] = domain.ratings.version
        return shared["graphs"]

    def announce(self, relation: str, graphs: str, before: Graph, after: Graph) -> None:
        """Tell this container's and the main container's subscribers what a refresh changed."""
        gained, lost = edges_gained(before, after), edges_gained(after, before)
        self.publish(EdgesChanged(relation, graphs, len(after.index), gained, lost))

    def publish(self, news: Content) -> None:
        for subscriber in self.platform.directory.find("edges"):
            if domain_of(subscriber) in ("", self.container.name):
                self.send(subscriber, news)

"""The Trust agent: direct trust at once; others' webs and O(u) as of the last refresh."""

from ..common.addresses import domain_of
from ..domains.sparse import Graph
from ..methods.method import Method
from ..methods.registry import method_named
from ..methods.weights import NOBODY, Weights
from .contents import (
    Question,
    SendTrustReceived,
    Trusted,
    TrustReceived,
    Web,
    WhoIsBarred,
    WhoIsInTheWeb,
    WhoIsTrusted,
)
from .domain_agent import DomainAgent
from .platform.agent import Replies, handles, usual_periods
from .platform.message import Failure


class TrustAgent(DomainAgent):
    services = ("trust",)

    def setup(self) -> None:
        # The inner dicts have an entry for each set of graphs in use: see Method.graphs.
        self.webs: dict[str, Graph] = {}
        self.reputation: dict[str, Weights] = {}
        self.received: dict[str, TrustReceived] = {}
        """O_d(u) for each sub-domain, this one included."""
        self.refreshes = 0
        self.failed: dict[str, str] = {}
        """Why the last refresh of some graphs failed."""

    def direct(self, query: Question) -> tuple[Weights, Weights]:
        """Everyone whom the user trusts directly, and the web of trust among them."""
        return self.once(query, method_named(query.method).trusted)

    @handles(WhoIsInTheWeb)
    def share_web(self, query: WhoIsInTheWeb) -> None:
        self.reply(Web(self.direct(query)[1]))

    @handles(WhoIsTrusted)
    def consult(self, query: WhoIsTrusted) -> None:
        method = method_named(query.method)
        asked = [self.colleague("distrust")] if method.distrust and method.propagation else []
        questions = dict.fromkeys(asked, WhoIsBarred(query.user, query.method))
        self.ask(questions, self.propagate, self.settings.reply_seconds / 2)

    def propagate(self, replies: Replies) -> None:
        query: WhoIsTrusted = replies.request
        method, (direct, web) = method_named(query.method), self.direct(query)
        barred = next((reply.users for reply in replies.received.values()), NOBODY)
        webs = self.webs.get(method.graphs) or Graph.empty()
        far = method.trusted_through(self.overlap(query), web, webs, barred, self.settings)
        reputation = self.reputation.get(method.graphs, NOBODY)
        self.reply(
            Trusted(query.user, direct, far, reputation, replies.missing | self.lacks(method))
        )

    def lacks(self, method: Method) -> dict[str, str]:
        """The refreshes that a method's answers have to do without."""
        if method.graphs not in self.failed:
            return {}
        return {f"the last refresh of {method.name}": self.failed[method.graphs]}

    def stale(self) -> list[str]:
        seen = {domain: known.version for domain, known in self.received.items()}
        return [d for d, now in self.platform.directory.versions().items() if now != seen.get(d, 0)]

    @usual_periods
    def tickers(self) -> dict[str, float]:
        due = self.kept() and self.stale()
        return {"refresh": self.settings.refresh_hours} if due else {}

    def refresh(self) -> None:
        stale = self.stale()
        if self.domain.name in stale:
            received, self.failed = {}, {}
            for name, graphs in self.fresh_graphs().items():
                if isinstance(graphs, Failure):
                    self.failed[name] = f"it failed with {graphs.reason}"
                    continue
                self.announce("trust", name, self.webs.get(name) or Graph.empty(), graphs.webs)
                self.webs[name], received[name] = graphs.webs, graphs.received
            self.refreshes += 1
            self.received[self.domain.name] = TrustReceived(self.domain.ratings.version, received)
        others = [agent for agent in self.elsewhere("trust") if domain_of(agent) in stale]
        self.ask(dict.fromkeys(others, SendTrustReceived()), self.merge)

    @handles(SendTrustReceived)
    def share_received(self, query: SendTrustReceived) -> None:
        self.reply(self.received.get(self.domain.name) or TrustReceived(0, {}))

    def merge(self, replies: Replies) -> None:
        self.received |= {domain_of(agent): reply for agent, reply in replies.received.items()}
        for name, method in self.kept().items():
            known = {d: reply.received.get(name, NOBODY) for d, reply in self.received.items()}
            self.reputation[name] = method.reputation(known, self.domain.name)
            lacking = [d for d, reply in self.received.items() if name not in reply.received]
            lacking = [d for d in lacking if self.received[d].version]
            if self.domain.name not in lacking:
                self.failed.pop(name, None)
                if lacking and method.cross_domain:
                    self.failed[name] = f"it has no result in {', '.join(lacking)}"
        self.platform.world.revision += 1

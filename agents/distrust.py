"""The Distrust agent: direct distrust at once; others' foes as of the last refresh."""

from ..domains.matrix import Graph
from ..methods.registry import method_named
from ..methods.weights import NOBODY, Weights
from .contents import Barred, Distrusted, Question, WhoIsBarred, WhoIsDistrusted, WhoIsInTheWeb
from .domain_agent import DomainAgent
from .platform.agent import Replies, handles


class DistrustAgent(DomainAgent):
    def setup(self) -> None:
        self.foes: dict[str, Graph] = {}
        self.as_of = 0

    def direct(self, query: Question) -> Weights:
        """Everyone whom the user distrusts directly."""
        return self.once(query, method_named(query.method).distrusted)

    @handles(WhoIsBarred)
    def bar(self, query: WhoIsBarred) -> None:
        self.reply(Barred(self.direct(query)))

    @handles(WhoIsDistrusted)
    def consult(self, query: WhoIsDistrusted) -> None:
        asked = [self.colleague("trust")] if method_named(query.method).propagation else []
        questions = dict.fromkeys(asked, WhoIsInTheWeb(query.user, query.method))
        self.ask(questions, self.propagate, self.settings.reply_seconds / 2)

    def propagate(self, replies: Replies) -> None:
        query: WhoIsDistrusted = replies.request
        method, direct = method_named(query.method), self.direct(query)
        web = next((reply.members for reply in replies.received.values()), NOBODY)
        foes = self.foes.get(method.graphs) or Graph.empty()
        far = method.distrusted_through(self.overlap(query.user), web, foes, direct, self.settings)
        self.reply(Distrusted(query.user, direct, far, replies.missing))

    def tickers(self) -> dict[str, float]:
        due = self.as_of != self.domain.ratings.version and self.kept_graphs()
        return {"refresh": self.settings.refresh_hours} if due else {}

    def refresh(self) -> None:
        for name, graphs in self.fresh_graphs().items():
            self.announce("distrust", name, self.foes.get(name) or Graph.empty(), graphs.foes)
            self.foes[name] = graphs.foes
        self.as_of = self.domain.ratings.version

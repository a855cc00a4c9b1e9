"""The Distrust agent: direct distrust at once; others' foes as of the last refresh."""

from ..domains.sparse import Graph
from ..methods.method import Method
from ..methods.registry import method_named
from ..methods.training import Screening
from ..methods.weights import NOBODY, Weights
from .contents import (
    Barred,
    Distrusted,
    Flagged,
    Question,
    WhoIsBarred,
    WhoIsDistrusted,
    WhoIsFake,
    WhoIsInTheWeb,
)
from .domain_agent import DomainAgent
from .platform.agent import Replies, handles, usual_periods
from .platform.message import Failure


class DistrustAgent(DomainAgent):
    """It also screens the sub-domain for fake accounts, for the methods that want that."""

    services = ("distrust",)

    def setup(self) -> None:
        self.foes: dict[str, Graph] = {}
        self.screenings: dict[str, Screening] = {}
        self.as_of = self.screened = 0
        self.failed: dict[str, str] = {}
        """Why the last screening for some methods failed. The Trust agent tells of the graphs."""

    def lacks(self, method: Method) -> dict[str, str]:
        """The screening that a method's answers have to do without."""
        if method.graphs not in self.failed:
            return {}
        return {f"the last screening of {method.name}": self.failed[method.graphs]}

    def direct(self, query: Question) -> Weights:
        """Everyone whom the user distrusts directly."""
        method = method_named(query.method)
        if method.distrust:
            return self.once(query, method.distrusted)
        return (self.screenings.get(method.graphs) or Screening()).flagged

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
        far = method.distrusted_through(self.overlap(query), web, foes, direct, self.settings)
        self.reply(Distrusted(query.user, direct, far, replies.missing | self.lacks(method)))

    @usual_periods
    def tickers(self) -> dict[str, float]:
        due = self.as_of != self.domain.ratings.version and (self.kept() or self.kept("screen"))
        return {"refresh": self.settings.refresh_hours} if due else {}

    def refresh(self) -> None:
        for name, graphs in self.fresh_graphs().items():
            if not isinstance(graphs, Failure):
                self.announce("distrust", name, self.foes.get(name) or Graph.empty(), graphs.foes)
                self.foes[name] = graphs.foes
        self.screen()
        self.as_of = self.domain.ratings.version

    def screen(self) -> None:
        if self.screened != self.domain.ratings.version:
            before = {
                name: screening.flagged.users.tolist()
                for name, screening in self.screenings.items()
            }
            self.failed = {}
            for name, method in self.kept("screen").items():
                screening = self.attempt(method.screened, self.domain, self.settings)
                if isinstance(screening, Failure):
                    self.failed[name] = f"it failed with {screening.reason}"
                else:
                    self.screenings[name] = screening
            self.screened = self.domain.ratings.version
            if any(
                s.flagged.users.tolist() != before.get(name, [])
                for name, s in self.screenings.items()
            ):
                self.platform.world.revision += 1
                self.publish(self.flagged())

    def flagged(self) -> Flagged:
        reasons = tuple(why for screening in self.screenings.values() for why in screening.reasons)
        return Flagged(
            {name: screening.flagged for name, screening in self.screenings.items()}, reasons
        )

    @handles(WhoIsFake)
    def name_fakes(self, query: WhoIsFake) -> None:
        self.screen()
        self.reply(self.flagged())

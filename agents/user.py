"""The User agent: it speaks for one user, and remembers their standing context."""

from ..common.clock import local
from ..domains.context import Context
from .contents import Rated, Recommend
from .platform.agent import Agent, Replies
from .platform.directory import Deregister, Register
from .platform.message import REQUEST, Failure


class UserAgent(Agent):
    def setup(self) -> None:
        self.context = Context()

    @property
    def user(self) -> str:
        return self.name.removeprefix("user:")

    def join(self, context: Context) -> None:
        self.context = context
        self.send("directory", Register(self.user, str(context)), REQUEST)

    def leave(self) -> None:
        self.send("directory", Deregister(self.user), REQUEST)

    def rate(self, domain: str, item: str, rating: float | None, tags: str) -> None:
        self.send(f"repository@{domain}", Rated(self.user, item, rating, tags))

    def query(
        self, domain: str, method: str, n: int, context: Context, items: tuple[str, ...] | None
    ) -> None:
        context = context.over(self.context).fixed(local(self.platform.now, self.settings.timezone))
        request = {f"overall@{domain}": Recommend(self.user, method, n, context, items)}
        self.ask(request, self.hand_over, 2 * self.settings.reply_seconds, REQUEST)

    def hand_over(self, replies: Replies) -> None:
        for agent, why in replies.missing.items():
            self.platform.outcomes(Failure(f"{agent} gave no answer: {why}"))
        for recommended in replies.received.values():
            self.platform.outcomes(recommended)

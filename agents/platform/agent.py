"""An agent: a mailbox, typed handlers, ticker behaviours, and waiting for replies."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import mesa

from ...common.clock import SECOND
from ...common.errors import InputError
from ...common.saving import pack, record, unpack
from ...common.settings import Settings
from .message import FAILURE, INFORM, QUERY, Content, Deadline, Delivery, Failure, Message, Tick

if TYPE_CHECKING:
    from .container import Container

F = TypeVar("F", bound=Callable[..., Any])


def handles(kind: type[Content]) -> Callable[[F], F]:
    """Mark a method as the handler of one kind of content."""

    def mark(method: F) -> F:
        method.__dict__["handles"] = kind
        return method

    return mark


def usual_periods(tickers: F) -> F:
    """Promise that a `tickers` method names only work left undone, at the settings' periods.

    The clock then need not ask it on every small move, and backs off if the work keeps failing.
    """
    tickers.__dict__["usual"] = True
    return tickers


@record
@dataclass
class Replies:
    """The replies to one round of questions, as far as they have come."""

    serving: Delivery | None
    """The message that the agent was handling when it asked."""
    origin: tuple[int | None, int, str | None]
    """The cause, event and user of the questions, which a missed deadline inherits."""
    then: str
    silent: list[str]
    received: dict[str, Any] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)
    """Who failed or missed the deadline, and why."""

    @property
    def request(self) -> Any:
        return self.serving and self.serving.message.content


class Agent(mesa.Agent):
    """Attributes that a subclass sets are its state, and are saved and restored with the run."""

    services: ClassVar[tuple[str, ...]] = ()
    """What the directory lists this agent under."""
    reliable: ClassVar[bool] = False
    """Part of the platform: out of the reach of suspension and faults."""
    handlers: ClassVar[dict[type[Content], str]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        marked = {getattr(value, "handles", None): name for name, value in vars(cls).items()}
        cls.handlers = cls.handlers | {kind: name for kind, name in marked.items() if kind}

    def __init__(self, container: "Container", name: str) -> None:
        super().__init__(container)
        self.name = name
        self.container = container
        self.platform = container.platform
        self.mailbox: deque[Message] = deque()
        self._serving: Delivery | None = None
        self._fixed = len(vars(self)) + 1  # the attributes up to here are not state
        self.waiting: dict[int, Replies] = {}
        self.setup()

    def setup(self) -> None:
        """Give the agent's own attributes their first values."""

    def tickers(self) -> dict[str, float]:
        """The names of the methods that have periodic work to do, with their periods in hours."""
        return {}

    @property
    def settings(self) -> Settings:
        return self.platform.settings

    def send(self, receiver: str, content: Content, performative: str = INFORM) -> None:
        self.platform.post(performative, self.name, receiver, content)

    def reply(self, content: Content, performative: str = INFORM) -> None:
        """Answer the message that is being served."""
        asked = self._serving
        receiver, seq = (asked.message.sender, asked.seq) if asked else ("directory", None)
        self.platform.post(performative, self.name, receiver, content, seq)

    def ask(
        self,
        questions: Mapping[str, Content],
        then: Callable[[Replies], None],
        seconds: float | None = None,
        performative: str = QUERY,
    ) -> None:
        """Send each agent its question, and call `then` when all have replied or time is up.

        `then` must be a method of this agent, so that a wait can be saved by its name.
        """
        platform = self.platform
        deadline = platform.now + round((seconds or self.settings.reply_seconds) * SECOND)
        replies = Replies(self._serving, platform.origin_of_post, then.__name__, list(questions))
        if not questions:
            return then(replies)
        if platform.conversation in self.waiting:
            raise RuntimeError(f"{self.name} is already waiting in this conversation")
        for receiver, content in questions.items():
            platform.post(performative, self.name, receiver, content, None, deadline)
        self.waiting[platform.conversation] = replies
        platform.deadlines[self.name, platform.conversation] = deadline
        return None

    def step(self) -> None:
        """Take one message from the mailbox. The container calls this only if there is one."""
        self.platform.deliver(self, self.mailbox.popleft())

    def expects(self, message: Message) -> bool:
        replies = self.waiting.get(message.conversation)
        return replies is not None and message.sender in replies.silent

    def hears(self, reply: Message) -> bool:
        """Whether a reply is still of any use."""
        return (
            type(reply.content) in self.handlers
            or self.expects(reply)
            or self.reliable
            or reply.performative == FAILURE
        )

    def handler(self, message: Message) -> Callable[..., Any] | None:
        """The method that a message leads to; None if the message only adds to a wait."""
        content, replies = message.content, self.waiting.get(message.conversation)
        if isinstance(content, Tick):
            return getattr(self, content.behaviour)
        if replies and (isinstance(content, Deadline) or message.in_reply_to is not None):
            last = isinstance(content, Deadline) or replies.silent == [message.sender]
            return getattr(self, replies.then) if last else None
        name = self.handlers.get(type(content))
        return getattr(self, name) if name else None

    def receive(self, delivery: Delivery) -> None:
        message, self._serving = delivery.message, delivery
        content = message.content
        if self.waiting and message.in_reply_to is not None and self.expects(message):
            self._collect(message)
        elif name := self.handlers.get(type(content)):
            getattr(self, name)(content)
        elif isinstance(content, Tick):
            getattr(self, content.behaviour)()
        elif isinstance(content, Deadline):
            self._give_up(message.conversation)
        elif message.performative not in (INFORM, FAILURE):
            raise TypeError(f"{self.name} has no handler for {type(content).__name__}")

    def _collect(self, reply: Message) -> None:
        replies = self.waiting[reply.conversation]
        replies.silent.remove(reply.sender)
        if isinstance(reply.content, Failure):
            replies.missing[reply.sender] = f"it failed with {reply.content.reason}"
        else:
            replies.received[reply.sender] = reply.content
        if not replies.silent:
            self._go_on(reply.conversation)

    def _give_up(self, conversation: int) -> None:
        if replies := self.waiting.get(conversation):
            replies.missing |= dict.fromkeys(replies.silent, "no reply in time")
            self._go_on(conversation)

    def _go_on(self, conversation: int) -> None:
        replies = self.waiting.pop(conversation)
        self.platform.deadlines.pop((self.name, conversation), None)
        self._serving = replies.serving
        getattr(self, replies.then)(replies)

    def begin(self) -> None:
        """Called before the agent acts on an outside event, when it is serving no message."""
        self._serving = None

    def memory(self) -> dict[str, Any]:
        """The agent's state, as it is."""
        return dict(list(vars(self).items())[self._fixed :])

    def state(self, seen: dict[int, Any] | None = None) -> Any:
        try:
            return pack(self.memory(), seen=seen)
        except InputError:
            for name, value in self.memory().items():
                try:
                    pack(value)
                except InputError as error:
                    raise InputError(f"{self.name} holds {name}. {error}") from None
            raise

    def restore(self, state: Any, seen: dict[int, Any] | None = None) -> None:
        vars(self).update(unpack(state, seen=seen))

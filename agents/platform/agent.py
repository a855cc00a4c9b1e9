"""An agent: a mailbox, typed handlers, ticker behaviours, and waiting for replies."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import mesa

from ...common.clock import SECOND
from ...common.errors import InputError
from ...common.saving import pack, record, unpack
from ...common.settings import Settings
from .container import Container
from .message import (
    FAILURE,
    INFORM,
    QUERY,
    Content,
    Deadline,
    Delivery,
    Failure,
    Message,
    Origin,
    Tick,
)


def handles[F: Callable[..., Any]](kind: type) -> Callable[[F], F]:
    """Mark a method as the handler of one kind of content.

    Args:
        kind: A subclass of `Content`. The method is called with each such content that arrives.
    """

    def mark(method: F) -> F:
        method.__dict__["handles"] = kind
        return method

    return mark


def only_for_work_undone[F: Callable[..., Any]](tickers: F) -> F:
    """Promise that a `tickers` method names only work left undone, at the settings' periods.

    The clock then need not ask it on every small move, and backs off if the work keeps failing.
    """
    tickers.__dict__["only_for_work_undone"] = True
    return tickers


@record
@dataclass
class Replies:
    """The replies to one round of questions, as far as they have come.

    Args:
        serving: The message that the agent was handling when it asked.
        origin: The cause, event and user of the questions, which a missed deadline inherits.
        then: The name of the method that takes the replies.
        silent: Who has not replied yet.
        received: Each reply's content, by its sender.
        missing: Who failed or missed the deadline, and why.
    """

    serving: Delivery | None
    origin: Origin
    then: str
    silent: list[str]
    received: dict[str, Any] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)

    @property
    def request(self) -> Any:
        """The content that the agent was handling when it asked."""
        return self.serving and self.serving.message.content


class Agent(mesa.Agent):
    """Subclass it, and start it with `add_agent`. It sees its container and its mail.

    The attributes that a subclass sets are its state, and are saved and restored with the run.

    Args:
        container: The Mesa model that it lives in.
        name: Its address.
    """

    __slots__ = ("_platform", "_serving", "container", "mailbox", "name")
    """These are its wiring, and not state."""

    services: ClassVar[tuple[str, ...]] = ()
    """What the directory lists this agent under."""
    reliable: ClassVar[bool] = False
    """Part of the platform: out of the reach of suspension and faults."""
    handlers: ClassVar[dict[type, str]] = {}
    _set_by_mesa: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        marked = {getattr(value, "handles", None): name for name, value in vars(cls).items()}
        cls.handlers = cls.handlers | {kind: name for kind, name in marked.items() if kind}

    def __init__(self, container: Container, name: str) -> None:
        self.name, self.container, self._platform = name, container, container.services
        self.mailbox: deque[Message] = deque()
        self._serving: Delivery | None = None
        own = set(vars(self))
        super().__init__(container)
        if not Agent._set_by_mesa:
            Agent._set_by_mesa = frozenset(vars(self)) - own
        self.waiting: dict[int, Replies] = {}
        self.setup()

    def setup(self) -> None:
        """Give the agent's own attributes their first values."""

    def tickers(self) -> dict[str, float]:
        """The names of the methods that have periodic work to do, with their periods in hours."""
        return {}

    def hurry(self, least_change: float) -> list[str]:
        """Those of its tickers that `refresh()` sets off at once.

        Args:
            least_change: The share of the ratings that must have changed for a fit.
        """
        return ["refresh"]

    @property
    def settings(self) -> Settings:
        """The world's settings."""
        return self._platform.settings

    @property
    def now(self) -> int:
        """The world's time, in milliseconds since 1970."""
        return self._platform.now

    @property
    def conversation(self) -> int:
        """The number of the conversation that it is taking part in."""
        return self._platform.conversation

    def find(self, service: str) -> list[str]:
        """The names of the agents that the directory lists under a service.

        Args:
            service: Such as `trust` or `edges`.
        """
        return self._platform.find(service)

    def send(self, receiver: str, content: Content, performative: str = INFORM) -> None:
        """Post a message.

        Args:
            receiver: An agent's name.
            content: What to say.
            performative: `inform`, `request`, `query` or `failure`.
        """
        self._platform.post(performative, self.name, receiver, content)

    def reply(self, content: Content, performative: str = INFORM) -> None:
        """Answer the message that is being served.

        Args:
            content: What to say.
            performative: `inform` or `failure`.
        """
        asked = self._serving
        if asked:
            self._platform.post(performative, self.name, asked.message.sender, content, asked.seq)
        else:
            self._platform.post(performative, self.name, "directory", content)

    def ask(
        self,
        questions: Mapping[str, Content],
        then: Callable[[Replies], None],
        seconds: float | None = None,
        performative: str = QUERY,
    ) -> None:
        """Send each agent its question, and go on when all have replied or time is up.

        Args:
            questions: The content for each agent's name.
            then: Takes the replies. It must be a method of this agent, so that a wait can be saved.
            seconds: How long to wait. By default the setting `reply_seconds`.
            performative: `query` or `request`.
        """
        platform = self._platform
        replies = Replies(self._serving, platform.origin, then.__name__, list(questions))
        if not questions:
            return then(replies)
        if platform.conversation in self.waiting:
            raise RuntimeError(f"{self.name} is already waiting in this conversation")
        deadline = platform.now + round((seconds or self.settings.reply_seconds) * SECOND)
        for receiver, content in questions.items():
            platform.post(performative, self.name, receiver, content, None, deadline)
        self.waiting[platform.conversation] = replies
        return platform.set_deadline(self.name, platform.conversation, deadline)

    def step(self) -> None:
        """Take one message from the mailbox. The container calls this only if there is one."""
        self._platform.deliver(self, self.mailbox.popleft())

    def memory(self) -> dict[str, Any]:
        """The agent's state, as it is."""
        return {name: value for name, value in vars(self).items() if name not in self._set_by_mesa}

    # The platform and the debugger call the rest.

    def _expects(self, message: Message) -> bool:
        replies = self.waiting.get(message.conversation)
        return replies is not None and message.sender in replies.silent

    def hears(self, reply: Message) -> bool:
        """Whether a reply that has no handler is still of any use.

        Args:
            reply: A message that answers one of this agent's.
        """
        return self._expects(reply) or self.reliable or reply.performative == FAILURE

    def handler(self, message: Message) -> Callable[..., Any] | None:
        """The method that a message leads to, or None if it only adds to a wait.

        Args:
            message: One that is about to be delivered.
        """
        content, replies = message.content, self.waiting.get(message.conversation)
        if isinstance(content, Tick):
            return getattr(self, content.behaviour)
        if replies and (isinstance(content, Deadline) or message.in_reply_to is not None):
            is_last = isinstance(content, Deadline) or replies.silent == [message.sender]
            return getattr(self, replies.then) if is_last else None
        name = self.handlers.get(type(content))
        return getattr(self, name) if name else None

    def receive(self, delivery: Delivery) -> None:
        """Handle one message.

        Args:
            delivery: The message, with its place in the log.
        """
        message, self._serving = delivery.message, delivery
        content = message.content
        handler = self.handlers.get(type(content))
        if self.waiting and message.in_reply_to is not None and self._expects(message):
            self._collect(message)
        elif handler:
            getattr(self, handler)(content)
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
        replies = self.waiting.get(conversation)
        if replies:
            replies.missing |= dict.fromkeys(replies.silent, "no reply in time")
            self._go_on(conversation)

    def _go_on(self, conversation: int) -> None:
        replies = self.waiting.pop(conversation)
        self._platform.set_deadline(self.name, conversation, None)
        self._serving = replies.serving
        getattr(self, replies.then)(replies)

    def begin(self) -> None:
        """Called before the agent acts on an outside event, when it is serving no message."""
        self._serving = None


def save_agent(agent: Agent, seen: dict[int, Any] | None = None) -> Any:
    """An agent's state as JSON values and arrays, or an error that names what cannot be saved."""
    try:
        return pack(agent.memory(), seen=seen)
    except InputError:
        for name, value in agent.memory().items():
            try:
                pack(value)
            except InputError as error:
                raise InputError(f"{agent.name} holds {name}. {error}") from None
        raise


def restore_agent(agent: Agent, state: Any, seen: dict[int, Any] | None = None) -> None:
    vars(agent).update(unpack(state, seen=seen))

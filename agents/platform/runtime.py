"""The platform: it delivers one message at a time, and moves the clock when there is none."""

from bisect import insort
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

from ...common.clock import HOUR
from ...common.errors import InputError, unknown
from ...common.saving import pack, unpack
from ...common.settings import Settings
from ...domains.world import Domain, World
from .agent import Agent
from .container import Container
from .directory import Clock, Directory
from .faults import Fault
from .message import FAILURE, INFORM, REQUEST, Content, Deadline, Delivery, Failure, Message, Tick

A = TypeVar("A", bound=Agent)

_new = tuple.__new__  # a NamedTuple's own constructor takes three times as long

MAIN = "main container"
_SAVED = (
    "now", "origin", "horizon", "delivered", "conversations", "last_event", "methods",
    "deadlines", "delayed", "suspended", "faults", "doomed", "attempts",
)  # fmt: skip
BACKOFF = 24
"""Periodic work that has failed twice waits this many times longer for each further try."""


def _period(hours: float) -> int:
    return max(round(hours * HOUR), 1)


class Platform:
    """Containers take turns in the order in which their mail was sent. Delivery takes no time."""

    def __init__(self, world: World, settings: Settings, seed: int, start: int) -> None:
        self.world, self.settings, self.seed = world, settings, seed
        self.methods = [settings.method]
        """The methods in use. Only their periodic work is done."""
        self.now = self.origin = self.horizon = start
        """The clock stops at the horizon, unless an agent is waiting for a reply."""
        self.delivered = self.conversations = self.last_event = 0
        self.containers: dict[str, Container] = {}
        self.agents: dict[str, Agent] = {}
        self.services: dict[str, list[str]] = {}
        self.deadlines: dict[tuple[str, int], int] = {}
        self.delayed: list[tuple[int, Message]] = []
        self.suspended: set[str] = set()
        """Names of agents and of containers."""
        self.faults: list[Fault] = []
        self.doomed = False
        """Whether the next message is to be dropped."""
        self.attempts: dict[tuple[str, str], int] = {}
        """How often each agent's behaviour was called for since anything last changed."""
        self.sniffer: Callable[[Delivery], None] | None = None
        self.outcomes: Callable[[Content], None] = lambda outcome: None
        """Hears what a user agent has to tell its user."""
        self.spawn: Callable[[str], Agent | None] = lambda name: None
        """Makes an agent that exists only once it is needed."""
        self._turns: deque[Container] = deque()
        self._ticking: dict[str, Agent] = {}
        self._last: Delivery | None = None
        # What a message inherits when it is posted.
        self.conversation = self._event = 0
        self._cause: int | None = None
        self._user: str | None = None
        self.main = self.add_container(MAIN, None)
        self.directory = self.add(Directory, "directory", self.main)
        self.add(Clock, "clock", self.main)

    def add_container(self, name: str, domain: Domain | None) -> Container:
        self.containers[name] = Container(self, name, domain)
        return self.containers[name]

    def add(self, kind: type[A], name: str, container: Container) -> A:
        """Start an agent, in place of any that has its name."""
        if old := self.agents.get(name):
            old.remove()
            self._ticking.pop(name, None)
            for service in old.services:
                self.services[service].remove(name)
        self.agents[name] = agent = kind(container, name)
        for service in kind.services:
            insort(self.services.setdefault(service, []), name)
        if kind.tickers is not Agent.tickers:
            self._ticking[name] = agent
        return agent

    def agent(self, name: str) -> Agent:
        if agent := self.agents.get(name) or self.spawn(name):
            return agent
        raise unknown("agent", name, self.agents)

    def begin(self, user: str | None = None) -> int:
        """Start a conversation, to which the messages posted next belong."""
        self.conversation = self.conversations = self.conversations + 1
        self._cause, self._event, self._user = None, self.last_event, user
        return self.conversation

    def post(
        self,
        performative: str,
        sender: str,
        receiver: str,
        content: Content,
        in_reply_to: int | None = None,
        reply_by: int | None = None,
    ) -> None:
        message = _new(Message, (
            performative, sender, receiver, content, self.conversation, in_reply_to, reply_by,
            self._cause, self._event, self._user,
        ))  # fmt: skip
        if self.faults and (fault := self._fault(message, delaying=True)):
            insort(self.delayed, (self.now + (fault.delay or 0), message), key=lambda due: due[0])
        else:
            self._enqueue(message)

    def _enqueue(self, message: Message) -> None:
        agent = self.agents.get(message.receiver) or self.agent(message.receiver)
        agent.mailbox.append(message)
        agent.container.ready.append(agent)
        self._turns.append(agent.container)

    def step(self) -> Delivery | None:
        """Deliver one message. None means that nothing is left to do before the horizon."""
        if not (self._turns or self.wake()):
            return None
        self._turns.popleft().step()
        return self._last

    def deliver(self, agent: Agent, message: Message) -> None:
        status = "delivered"
        if message.in_reply_to is not None and not agent.hears(message):
            status = "late"
        if self.doomed or self.suspended or self.faults:
            status = self._mishap(agent, message) or status
        self.delivered += 1
        self._last = delivery = _new(Delivery, (self.delivered, self.now, status, message))
        if self.sniffer:
            self.sniffer(delivery)
        if status == "delivered":
            self.conversation, self._cause = message.conversation, self.delivered
            self._event, self._user = message.event, message.user
            try:
                agent.receive(delivery)
            except Exception as error:
                agent.reply(Failure.of(error), FAILURE)

    def protects(self, message: Message) -> bool:
        """Ratings, registrations and timers always arrive."""
        return message.sender == "clock" or self.agent(message.receiver).reliable

    def _down(self, agent: Agent) -> bool:
        return agent.name in self.suspended or agent.container.name in self.suspended

    def _mishap(self, agent: Agent, message: Message) -> str | None:
        if self.doomed:
            self.doomed = False
            return "dropped"
        if not self.protects(message) and (
            self._down(agent) or self._down(self.agent(message.sender))
        ):
            return "lost"
        return "dropped" if self._fault(message, delaying=False) else None

    def _fault(self, message: Message, delaying: bool) -> Fault | None:
        if not self.protects(message):
            for fault in self.faults:
                if (fault.delay is not None) == delaying and fault.strikes(message, self.main.rng):
                    return fault
        return None

    def _next_tick(self, period: int) -> int:
        return self.now + period - (self.now - self.origin) % period

    def due_tickers(self, until: int | None = None) -> list[tuple[Agent, str, int]]:
        """Each behaviour that has work to do, with its period. Some past `until` are left out."""
        usual = self.settings.refresh_hours, self.settings.fit_hours
        soon = until is None or min(self._next_tick(_period(hours)) for hours in usual) <= until
        return [
            (agent, behaviour, _period(hours) * self._backoff(agent, behaviour))
            for _, agent in sorted(self._ticking.items())
            if (soon or not hasattr(agent.tickers, "usual")) and not self._down(agent)
            for behaviour, hours in agent.tickers().items()
        ]

    def _backoff(self, agent: Agent, behaviour: str) -> int:
        return BACKOFF ** max(self.attempts.get((agent.name, behaviour), 0) - 1, 0)

    def set_clock(self, time: int) -> None:
        """Move the clock without anything falling due. Whoever waits keeps the time left."""
        shift = time - self.now
        self.now = self.horizon = time
        self.deadlines = {wait: deadline + shift for wait, deadline in self.deadlines.items()}
        self.delayed = [(due + shift, message) for due, message in self.delayed]

    def tick(self, tickers: list[tuple[Agent, str, int]]) -> None:
        """Each behaviour gets a conversation of its own."""
        behaviours = {behaviour for _, behaviour, _ in tickers}
        for behaviour in sorted(behaviours, key=lambda name: (name != "refresh", name)):
            self.begin()
            for agent in (agent for agent, due, _ in tickers if due == behaviour):
                self.post(REQUEST, "clock", agent.name, Tick(behaviour))
                if hasattr(agent.tickers, "usual"):
                    key = agent.name, behaviour
                    self.attempts[key] = self.attempts.get(key, 0) + 1

    def wake(self) -> bool:
        """Make sure that there is mail, moving the clock on as far as needed and allowed."""
        if self._turns:
            return True
        if self.now >= self.horizon and not self.deadlines and not self.delayed:
            return False
        limit = max(self.horizon, self.now, min(self.deadlines.values(), default=0))
        # A ticker with no work is not scheduled at all, so an idle year costs nothing.
        tickers = self.due_tickers(limit)
        ticks = [self._next_tick(period) for *_, period in tickers]
        timers = [*ticks, *self.deadlines.values(), *(time for time, _ in self.delayed[:1])]
        self.now = min([limit, *timers])
        while self.delayed and self.delayed[0][0] <= self.now:
            self._enqueue(self.delayed.pop(0)[1])
        if not self._turns:  # a reply that comes at the last moment still counts
            self._call_time()
        self.tick([ticker for ticker, at in zip(tickers, ticks, strict=True) if at == self.now])
        return bool(self._turns)

    def _call_time(self) -> None:
        for (name, conversation), deadline in list(self.deadlines.items()):
            if deadline <= self.now:
                del self.deadlines[name, conversation]
                replies = self.agents[name].waiting[conversation]
                self.conversation = conversation
                self._cause, self._event, self._user = replies.origin
                self.post(INFORM, "clock", name, Deadline(tuple(replies.silent)))

    @property
    def origin_of_post(self) -> tuple[int | None, int, str | None]:
        """The cause, event and user that a message posted now would carry."""
        return self._cause, self._event, self._user

    @property
    def is_idle(self) -> bool:
        """Whether no mail is waiting, and nobody waits for a reply."""
        return not (self._turns or self.deadlines)

    def pending(self) -> list[Message]:
        """The mail that is waiting, in the order in which it will be delivered."""
        agents = {container: iter(container.ready) for container in set(self._turns)}
        mail = {agent: iter(agent.mailbox) for turn in agents for agent in turn.ready}
        return [next(mail[next(agents[container])]) for container in self._turns]

    def peek(self) -> Message | None:
        """The message that `step` would deliver."""
        return self._turns[0].ready[0].mailbox[0] if self.wake() else None

    def next_is_exposed(self) -> bool:
        return (message := self.peek()) is not None and not self.protects(message)

    def check_exposed(self) -> None:
        """Refuse to meddle with the next message if there is none, or if it must arrive."""
        if self.peek() is None:
            raise InputError("No message is waiting.")
        if not self.next_is_exposed():
            raise InputError(
                "Ratings, registrations and the clock's messages always arrive as sent."
            )

    def alter_next(self, content: Content) -> None:
        mailbox = self._turns[0].ready[0].mailbox
        mailbox[0] = mailbox[0]._replace(content=content)

    def state(self) -> dict[str, Any]:
        """Everything but the agents and the world."""
        streams = {name: c.rng.bit_generator.state for name, c in self.containers.items()}
        saved = {name: getattr(self, name) for name in _SAVED}
        return pack(saved | {"mail": self.pending(), "streams": streams})

    def restore(self, state: dict[str, Any]) -> None:
        saved = unpack(state)
        vars(self).update((name, saved[name]) for name in _SAVED)
        for name, stream in saved["streams"].items():
            self.containers[name].rng.bit_generator.state = stream
        for message in saved["mail"]:
            self._enqueue(message)

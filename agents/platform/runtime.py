"""The platform: it delivers one message at a time, and moves the clock when there is none."""

from bisect import insort
from collections import deque
from collections.abc import Callable
from typing import Any

from ...common.errors import InputError, unknown
from ...common.saving import pack, unpack
from ...common.settings import Settings
from ...domains.world import Domain
from .agent import Agent
from .backlog import Backlog, Results
from .container import Container
from .directory import Clock, Directory
from .faults import Fault
from .message import (
    FAILURE,
    INFORM,
    REQUEST,
    Content,
    Deadline,
    Delivery,
    Failure,
    Message,
    Origin,
    Tick,
)
from .timers import Ticker, Tickers

_new = tuple.__new__  # a NamedTuple's own constructor takes three times as long

MAIN = "main container"
_SAVED = (
    "now", "horizon", "delivered", "conversations", "last_event", "revision", "methods",
    "deadlines", "delayed", "suspended", "faults", "drop_next",
)  # fmt: skip


class Platform:
    """Containers take turns in the order in which their mail was sent. Delivery takes no time.

    It knows nothing of what agents say, nor of the ratings in their containers.
    """

    def __init__(self, settings: Settings, seed: int, start: int) -> None:
        self.settings, self.seed = settings, seed
        self.methods: list[str] = []
        """The methods in use. Only their periodic work is done."""
        self.now = self.horizon = start
        """The clock stops at the horizon, unless an agent is waiting for a reply."""
        self.delivered = self.conversations = self.last_event = 0
        self.revision = 0
        """Rises with anything that could change an answer, and so dates the saved lists."""
        self.containers: dict[str, Container] = {}
        self.agents: dict[str, Agent] = {}
        """An index of the containers' registries, by name."""
        self.tickers = Tickers(start)
        self.postponing = False
        """Whether the event in hand leaves its periodic work to the backlog."""
        self.backlog = Backlog()
        self.results = Results()
        self.deadlines: dict[tuple[str, int], int] = {}
        self.delayed: list[tuple[int, Message]] = []
        self.suspended: set[str] = set()
        """Names of agents and of containers."""
        self.faults: list[Fault] = []
        self.drop_next = False
        self.sniffer: Callable[[Delivery], None] | None = None
        self.report_failure: Callable[[Delivery], None] = lambda delivery: None
        self.tell_user: Callable[[Content], None] = lambda outcome: None
        """Hears what a user agent has to tell its user."""
        self.spawn: Callable[[str], Agent | None] = lambda name: None
        """Makes an agent that exists only once it is needed."""
        self.transport: Callable[[Any], Any] | None = None
        """Carries each message and notice to its receiver. With none, it is just handed over."""
        self._listings: dict[str, list[str]] = {}
        self._turns: deque[Container] = deque()
        self.take_turn = self._turns.remove
        """Called by a container as it activates an agent."""
        self._last: Delivery | None = None
        # What a message inherits when it is posted.
        self.conversation = self._event = 0
        self._cause: int | None = None
        self._user: str | None = None
        self.main = self.add_container(MAIN, None)
        self.directory = Directory(self.main, "directory")
        Clock(self.main, "clock")

    # Containers and agents

    def add_container(self, name: str, domain: Domain | None) -> Container:
        self.containers[name] = Container(self, name, domain, self.seed)
        return self.containers[name]

    def enrol(self, agent: Agent) -> None:
        """Called as an agent registers with its container. It replaces any that has its name."""
        if agent.name in self.agents:
            old = self.agents[agent.name]
            self.agents[agent.name] = agent  # it keeps the old one's place in the order
            old.remove()
        self.agents[agent.name] = agent
        for service in agent.services:
            insort(self._listings.setdefault(service, []), agent.name)
        if type(agent).tickers is not Agent.tickers:
            self.tickers.add(agent)

    def strike_off(self, agent: Agent) -> None:
        self.tickers.remove(agent)
        for service in agent.services:
            self._listings[service].remove(agent.name)
        if self.agents.get(agent.name) is agent:
            del self.agents[agent.name]

    def agent(self, name: str) -> Agent:
        agent = self.agents.get(name) or self.spawn(name)
        if agent is None:
            raise unknown("agent", name, self.agents)
        return agent

    def find(self, service: str) -> list[str]:
        return list(self._listings.get(service, ()))

    # Mail

    def begin(self, user: str | None = None) -> int:
        """Start a conversation, to which the messages posted next belong."""
        self.conversation = self.conversations = self.conversations + 1
        self._cause, self._event, self._user = None, self.last_event, user
        return self.conversation

    @property
    def origin(self) -> Origin:
        """What a message posted now would carry."""
        return self._cause, self._event, self._user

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
        if self.transport:
            message = self.transport(message)
        fault = self._fault(message, delaying=True) if self.faults else None
        if fault:
            insort(self.delayed, (self.now + (fault.delay or 0), message), key=lambda due: due[0])
        else:
            self._enqueue(message)

    def notify(self, service: str, notice: Any) -> None:
        """Housekeeping between the platform's own agents. It arrives at once, and is not logged."""
        for name in self._listings[service]:
            agent = self.agents[name]
            received = self.transport(notice) if self.transport else notice
            getattr(agent, agent.handlers[type(notice)])(received)

    def _enqueue(self, message: Message) -> None:
        agent = self.agents.get(message.receiver) or self.agent(message.receiver)
        agent.mailbox.append(message)
        agent.container.queue.append(agent)
        self._turns.append(agent.container)

    def step(self) -> Delivery | None:
        """Deliver one message. None means that nothing is left to do before the horizon."""
        if not (self._turns or self.wake()):
            return None
        self._turns[0].activate()
        return self._last

    def deliver(self, agent: Agent, message: Message) -> None:
        status = "delivered"
        kind = type(message.content)
        if not (kind in agent.handlers or message.in_reply_to is None or agent.hears(message)):
            status = "late"
        if self.drop_next or self.suspended or self.faults:
            status = self._mishap(agent, message) or status
        self.delivered += 1
        self._last = delivery = _new(Delivery, (self.delivered, self.now, status, message))
        if self.sniffer:
            self.sniffer(delivery)
        if kind is Failure:
            self.report_failure(delivery)
        if status != "delivered":
            return
        if agent.container.domain and (message.user is None or agent.reliable):
            self.revision += 1  # it is periodic work, or a rating for the repository
        self.conversation, self._cause = message.conversation, self.delivered
        self._event, self._user = message.event, message.user
        try:
            agent.receive(delivery)
        except Exception as error:
            agent.reply(Failure.of(error), FAILURE)

    @property
    def is_idle(self) -> bool:
        """Whether no mail is waiting, and nobody waits for a reply."""
        return not (self._turns or self.deadlines)

    def pending(self) -> list[Message]:
        """The mail that is waiting, in the order in which it will be delivered."""
        receivers = {container: iter(container.queue) for container in set(self._turns)}
        waiting: list[Any] = [agent for container in receivers for agent in container.with_mail]
        mail = {agent: iter(agent.mailbox) for agent in waiting}
        return [next(mail[next(receivers[container])]) for container in self._turns]

    def peek(self) -> Message | None:
        """The message that `step` would deliver."""
        return self._turns[0].queue[0].mailbox[0] if self.wake() else None

    # Faults

    def protects(self, message: Message) -> bool:
        """Ratings, registrations and timers always arrive."""
        return message.sender == "clock" or self.agent(message.receiver).reliable

    def _is_down(self, agent: Agent) -> bool:
        return agent.name in self.suspended or agent.container.name in self.suspended

    def _mishap(self, agent: Agent, message: Message) -> str | None:
        if self.drop_next:
            self.drop_next = False
            return "dropped"
        if self.protects(message):
            return None
        if self._is_down(agent) or self._is_down(self.agent(message.sender)):
            return "lost"
        return "dropped" if self._fault(message, delaying=False) else None

    def _fault(self, message: Message, delaying: bool) -> Fault | None:
        if not self.protects(message):
            for fault in self.faults:
                if (fault.delay is not None) == delaying and fault.strikes(message, self.main.rng):
                    return fault
        return None

    def next_is_exposed(self) -> bool:
        message = self.peek()
        return message is not None and not self.protects(message)

    def check_exposed(self) -> None:
        """Refuse to change the next message if there is none, or if it must arrive."""
        if self.peek() is None:
            raise InputError("No message is waiting.")
        if not self.next_is_exposed():
            raise InputError(
                "Ratings, registrations and the clock's messages always arrive as sent."
            )

    def alter_next(self, content: Content) -> None:
        mailbox = self._turns[0].queue[0].mailbox
        mailbox[0] = mailbox[0]._replace(content=content)

    # Time

    def set_deadline(self, agent: str, conversation: int, deadline: int | None) -> None:
        if deadline is None:
            self.deadlines.pop((agent, conversation), None)
        else:
            self.deadlines[agent, conversation] = deadline

    def set_clock(self, time: int) -> None:
        """Move the clock without anything falling due. Whoever waits keeps the time left."""
        shift = time - self.now
        self.now = self.horizon = time
        self.deadlines = {wait: deadline + shift for wait, deadline in self.deadlines.items()}
        self.delayed = [(due + shift, message) for due, message in self.delayed]

    def hurry(self, least_change: float) -> None:
        """Set off a refresh now, and a fit if more than a share of the ratings has changed."""
        if self.postponing:
            self.backlog += Backlog(least_change=least_change)
        else:
            self.work_off(Backlog(least_change=least_change))

    def move_on(self, until: int) -> None:
        """Let the clock run to a time, with the work that falls due on the way."""
        if self.postponing and self.is_idle and not self.delayed:
            if overdue := self.due_by(until):
                self.backlog += Backlog(overdue)
            self.now = max(self.now, until)
        self.horizon = max(self.horizon, until)

    def due_by(self, time: int) -> tuple[tuple[str, str], ...]:
        """The agent and behaviour of each ticker that would fire on the way to a time."""
        due = (ticker for ticker in self._with_work(time) if ticker.due <= time)
        return tuple((ticker.agent.name, ticker.behaviour) for ticker in due)

    def work_off(self, backlog: Backlog) -> None:
        """Set off some periodic work now, as far as it is still to be done."""
        wanted = set(backlog.overdue)
        if backlog.least_change is not None:
            for name, agent in self.tickers.agents.items():
                wanted |= {(name, behaviour) for behaviour in agent.hurry(backlog.least_change)}
        self._tick([one for one in self._with_work() if (one.agent.name, one.behaviour) in wanted])

    def _with_work(self, until: int | None = None) -> list[Ticker]:
        tickers = self.tickers.with_work(self.now, self.settings, until)
        return [ticker for ticker in tickers if not self._is_down(ticker.agent)]

    def _tick(self, tickers: list[Ticker]) -> None:
        """Each behaviour gets a conversation of its own, and the refresh comes first."""
        behaviours = {ticker.behaviour for ticker in tickers}
        for behaviour in sorted(behaviours, key=lambda name: (name != "refresh", name)):
            self.begin()
            for ticker in tickers:
                if ticker.behaviour == behaviour:
                    self.tickers.count(ticker)
                    self.post(REQUEST, "clock", ticker.agent.name, Tick(behaviour))

    def wake(self) -> bool:
        """Make sure that there is mail, moving the clock on as far as needed and allowed."""
        if self._turns:
            return True
        if not (self.deadlines or self.delayed):
            if self.now >= self.horizon:
                return False
            if not self.tickers.may_have_work(self.now, self.settings, self.horizon):
                self.now = self.horizon
                return False
        limit = max(self.horizon, self.now, min(self.deadlines.values(), default=0))
        # A ticker with no work is not scheduled at all, so an idle year costs nothing.
        tickers = self._with_work(limit)
        held = [due for due, _ in self.delayed[:1]]
        self.now = min([limit, *self.deadlines.values(), *held, *(one.due for one in tickers)])
        while self.delayed and self.delayed[0][0] <= self.now:
            self._enqueue(self.delayed.pop(0)[1])
        if not self._turns:  # a reply that comes at the last moment still counts
            self._call_time()
        self._tick([ticker for ticker in tickers if ticker.due == self.now])
        return bool(self._turns)

    def _call_time(self) -> None:
        for (name, conversation), deadline in list(self.deadlines.items()):
            if deadline <= self.now:
                del self.deadlines[name, conversation]
                replies = self.agents[name].waiting[conversation]
                self.conversation = conversation
                self._cause, self._event, self._user = replies.origin
                self.post(INFORM, "clock", name, Deadline(tuple(replies.silent)))

    # Saving

    def state(self) -> dict[str, Any]:
        """Everything but the agents and the world."""
        streams = {name: one.rng.bit_generator.state for name, one in self.containers.items()}
        saved = {name: getattr(self, name) for name in _SAVED}
        tickers = {"start": self.tickers.start, "attempts": self.tickers.attempts}
        return pack(saved | tickers | {"mail": self.pending(), "streams": streams})

    def restore(self, state: dict[str, Any]) -> None:
        saved = unpack(state)
        for name in _SAVED:
            setattr(self, name, saved[name])
        self.tickers.restore(saved["start"], saved["attempts"])
        for name, stream in saved["streams"].items():
            self.containers[name].rng.bit_generator.state = stream
        for message in saved["mail"]:
            self._enqueue(message)

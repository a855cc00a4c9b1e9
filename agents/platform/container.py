"""A JADE container as a Mesa model, and all that its agents can ask of the platform."""

from collections import deque
from typing import Any, Protocol

import mesa
from mesa.agent import AgentSet
from xxhash import xxh32_intdigest

from ...common.settings import Settings
from ...domains.world import Domain
from .backlog import Results
from .message import Content, Message, Origin

_MOST_SETS = 1000


class Services(Protocol):
    """The platform, as an agent sees it: mail, the clock, and the directory's listings."""

    settings: Settings
    methods: list[str]
    now: int
    seed: int
    conversation: int
    results: Results

    @property
    def origin(self) -> Origin: ...

    def post(
        self,
        performative: str,
        sender: str,
        receiver: str,
        content: Content,
        in_reply_to: int | None = None,
        reply_by: int | None = None,
    ) -> None: ...

    def notify(self, service: str, notice: Any) -> None: ...
    def deliver(self, agent: Any, message: Message) -> None: ...
    def tell_user(self, outcome: Content, /) -> None: ...
    def find(self, service: str) -> list[str]: ...
    def set_deadline(self, agent: str, conversation: int, deadline: int | None) -> None: ...
    def enrol(self, agent: Any) -> None: ...
    def strike_off(self, agent: Any) -> None: ...
    def take_turn(self, container: Container, /) -> None: ...


class Container(mesa.Model):
    """The agents of one sub-domain or, with no sub-domain, the main container.

    Mesa's registry holds the agents: an agent is on the platform from when it registers until it
    is removed. `agents`, `agents_by_type` and `with_mail` are AgentSets.
    """

    def __init__(self, services: Services, name: str, domain: Domain | None, seed: int) -> None:
        super().__init__(rng=xxh32_intdigest(f"{seed}/{name}".encode()))
        self.services, self.name, self.domain = services, name, domain
        self.versions: dict[str, int] = {}
        """The version of each sub-domain's ratings, as its repository last announced it."""
        self.visited: dict[str, int] = {}
        """Likewise, how many pairs of a user and an item have a visit there."""
        self.queue: deque[Any] = deque()
        """The receiver of each waiting message, oldest first. Idle agents cost nothing."""
        self._alone: dict[Any, AgentSet] = {}
        """For the agents that had mail lately, a set of just that one. Making one is slow."""

    def register_agent(self, agent: Any) -> None:
        super().register_agent(agent)
        self.services.enrol(agent)

    def deregister_agent(self, agent: Any) -> None:
        super().deregister_agent(agent)
        self._alone.pop(agent, None)
        self.services.strike_off(agent)

    @property
    def with_mail(self) -> AgentSet:
        """The agents that have mail, in the order in which they will be activated."""
        return AgentSet(self.queue, random=self.random)

    def step(self) -> None:
        self.activate()

    def activate(self) -> None:
        """Activate the agent with the oldest mail, if any has mail.

        Mesa turns each call of `step` into a timed event, which costs more than most messages.
        """
        if not self.queue:
            return
        self.services.take_turn(self)
        agent = self.queue.popleft()
        try:
            alone = self._alone[agent]
        except KeyError:
            if len(self._alone) >= _MOST_SETS:
                self._alone.clear()
            alone = self._alone[agent] = AgentSet([agent], random=self.random)
        alone.do("step")

    def dismantle(self) -> None:
        """Let go of everything now, and not when the collector finds the circles."""
        self.remove_all_agents()
        vars(self).clear()

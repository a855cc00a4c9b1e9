"""Faults, and agents of the user's own. These are recorded like any other event."""

from dataclasses import asdict
from numbers import Integral, Real
from typing import Any

from ..agents.platform.agent import Agent
from ..agents.platform.faults import Fault
from ..agents.platform.message import INFORM, Content
from ..agents.system import ROLES
from ..common.addresses import role_of
from ..common.clock import SECOND
from ..common.errors import InputError, refuse_unknown, unknown
from ..common.ids import as_id
from ..common.saving import pack
from .actions import Actions
from .plugins import source_hash
from .turns import in_turn


class Meddling(Actions):
    """The part of `Simulation` that interferes with the platform."""

    def _target(self, name: str) -> str:
        if name not in self.world.domains and self.agent(name).reliable:
            raise InputError(f"{name} is part of the platform, and cannot be suspended.")
        return name

    @in_turn
    def suspend(self, name: str) -> None:
        """Take an agent or a whole sub-domain down. Its mail is lost, but ratings still count."""
        self._do("suspend", name=self._target(name))

    @in_turn
    def resume(self, name: str) -> None:
        if name not in (suspended := self.system.platform.suspended):
            raise unknown("suspended agent or sub-domain", name, suspended)
        self._do("resume", name=name)

    @in_turn
    def drop(self, **rule: Any) -> None:
        """Drop messages from now on. The rule may give `sender`, `receiver` and `kind` (with
        wildcards), a `probability`, and how many `times` it applies."""
        self._fault(None, rule)

    @in_turn
    def delay(self, seconds: float, **rule: Any) -> None:
        """Delay the messages that match a rule, as for `drop`."""
        if not isinstance(seconds, Real) or not 0 <= float(seconds) < 1e9:
            raise InputError(f"A delay cannot be {seconds} seconds.")
        self._fault(round(seconds * SECOND), rule)

    def _fault(self, delay: int | None, given: dict[str, Any]) -> None:
        rule = asdict(Fault())
        refuse_unknown("part of a rule", given, rule.keys() - {"delay"})
        rule |= given | {"delay": delay}
        for name in ("sender", "receiver", "kind"):
            if not isinstance(rule[name], str):
                raise InputError(f"A rule's {name} is a name, not {rule[name]!r}.")
        for name in (rule["sender"], rule["receiver"]):
            if not set(name) & set("*?["):
                self.agent(name)
        probability, times = rule["probability"], rule["times"]
        if not isinstance(probability, Real) or not 0 <= float(probability) <= 1:
            raise InputError(f"A probability lies between 0 and 1, not at {probability!r}.")
        if times is not None and (not isinstance(times, Integral) or int(times) < 0):
            raise InputError(f"A rule applies a whole number of times, not {times!r}.")
        rule |= {"probability": float(probability), "times": None if times is None else int(times)}
        self._do("fault", **rule)

    @in_turn
    def mend(self) -> None:
        """Stop dropping and delaying messages."""
        self._do("mend")

    @in_turn
    def drop_next(self) -> None:
        """Drop the message that `step` would deliver."""
        self.system.platform.check_exposed()
        with self.paused():
            self._do("drop")

    @in_turn
    def alter_next(self, content: Content) -> None:
        """Swap the content of the message that `step` would deliver."""
        self.system.platform.check_exposed()
        with self.paused():
            self._do("alter", content=pack(content))

    @in_turn
    def send(
        self, receiver: str, content: Content, performative: str = INFORM, sender: str = "directory"
    ) -> None:
        """Inject a message. A reply goes to `sender`, and shows in the log."""
        self._do("inject", **self._injection(receiver, content, performative, sender))

    @in_turn
    def add_agent(self, name: str, kind: type[Agent]) -> Any:
        """Start an agent: `guide` in the main container, or `guide@hotel` in a sub-domain's."""
        role, _, home = as_id(name, "agent").partition("@")
        if name in self.system.platform.agents or role in ROLES or name.startswith("user:"):
            raise InputError(f"The name {name!r} is taken. Use replace_agent to swap an agent.")
        if "@" in name:
            self.world.domain(home)
        self._plug_in(name, kind, Agent)
        return self.agent(name)

    @in_turn
    def replace_agent(self, name: str, kind: type[Agent]) -> None:
        """Put a subclass in place of one agent (`trust@hotel`) or of a whole role (`trust`)."""
        roles = {role: stock for role, stock in ROLES.items() if role != "repository"}
        role = role_of(name)
        if role not in roles:
            raise unknown("role", role, roles)
        if name != role:
            self.agent(name)
        if self.system.platform.wake():
            raise InputError("Agents can be replaced only between conversations.")
        self._plug_in(name, kind, roles[role])

    def _plug_in(self, name: str, kind: type[Agent], base: type[Agent]) -> None:
        if not (isinstance(kind, type) and issubclass(kind, base)):
            raise InputError(f"{name} must be a subclass of {base.__name__}, not {kind!r}.")
        self.run.commit()  # if the class fails to start, what is not yet stored is rolled back
        plugins, before = self.run.plugins, dict(self.run.plugins)
        plugins[kind.__name__] = kind
        try:
            self._do("agent", name=name, plugin=kind.__name__, source=source_hash(kind))
        except BaseException:
            plugins |= before  # the run so far may need an earlier class of that name
            raise

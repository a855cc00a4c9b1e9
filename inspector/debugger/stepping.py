"""Move through a run, forwards and backwards, to breakpoints and watchpoints."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ...agents.platform.agent import Agent
from ...agents.platform.message import Message
from ...common.errors import InputError, unknown
from ...scenarios import Simulation
from ...simulation.timeline import Timeline
from ...storage.log import Log
from ...storage.repository import Repository
from ..text import safe
from . import points
from .moment import Moment
from .points import Breakpoint, Watchpoint


@dataclass(repr=False)
class Stop:
    """Where the debugger has stopped, and why."""

    seq: int
    row: Any
    """The message in hand, as the log has it; None at the end of the run."""
    reasons: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        row, here = self.row, "The end."
        if row:
            here = f"{row.seq} {row.performative} {row.sender} → {row.receiver}: {row.summary}"
        return "\n".join(map(safe, [*self.reasons, here]))


def _first_message(log: Log, conversation: int) -> int:
    if not (row := next(log.rows(log.where(conversation=conversation), first=1), None)):
        log.refuse_pruned(conversation)
        raise InputError(f"There is no conversation {conversation}.")
    return row.seq


class Stepper:
    """The part of `Debugger` that moves and stops. It stands before a message, the one in hand."""

    def __init__(
        self,
        run: str | Path | Simulation,
        *,
        conversation: int | None = None,
        at_end: bool = False,
        plugins: Iterable[type[Agent]] = (),
    ) -> None:
        classes = {kind.__name__: kind for kind in plugins}
        if isinstance(run, Simulation):
            run.run.commit()
            classes, path = run.run.plugins | classes, run.path
            repository = (
                Repository.read(path)
                if path
                else Repository(run.run.repository.database.copy_to(None))
            )
        else:
            repository = Repository.read(run)
        self._repository = repository
        try:
            seq = Log(repository).last_seq() + 1 if at_end else 1
            if conversation:
                seq = _first_message(Log(repository), conversation)
            self.timeline = self._open(classes, seq)
        except BaseException:
            repository.close()
            raise
        if conversation and seq < self.timeline.first:
            refusal = self._out_of_reach(f"Conversation {conversation}")
            self.close()
            raise refusal
        self.sim = Moment(self.timeline)
        self._began = self.seq
        self.points: dict[int, Breakpoint | Watchpoint] = {}
        self._numbers = count(1)

    def _open(self, plugins: Mapping[str, type[Agent]], seq: int) -> Timeline:
        return Timeline(self._repository, plugins, seq)

    def _out_of_reach(self, what: str) -> InputError:
        timeline = self.timeline
        return InputError(
            f"{what} cannot be replayed: this run {timeline.log.cut_short}, and can be replayed "
            f"only from message {timeline.first} on. `log` still shows what was recorded."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the run, and discard any what-ifs that were not saved."""
        self.timeline.close()
        self._repository.close()

    def first_of(self, conversation: int) -> int:
        """The number of a conversation's first message, for `goto`.

        Args:
            conversation: The conversation's number, as the log shows it.
        """
        seq = _first_message(Log(self._repository), conversation)
        if seq < self.timeline.first:
            raise self._out_of_reach(f"Conversation {conversation}")
        return seq

    @property
    def seq(self) -> int:
        """The number of the message in hand."""
        return self.timeline.seq

    @property
    def message(self) -> Message | None:
        """The message in hand, with its whole content."""
        return self.timeline.in_hand

    def here(self, *reasons: str) -> Stop:
        """Where the debugger stands.

        Args:
            *reasons: Lines to show above the message in hand.
        """
        timeline, notes = self.timeline, []
        if self.seq == timeline.first > 1:
            why = timeline.log.cut_short
            notes.append(f"This run {why}, and can be replayed from message {self.seq} on.")
        if self.message is None and self.seq <= timeline.recorded:
            notes.append(f"The replay ends here, but the record has {timeline.recorded} messages.")
        return Stop(self.seq, self.message and timeline.row(self.seq), [*notes, *reasons])

    # Moving

    def goto(self, seq: int) -> Stop:
        """Go to a message, forwards or backwards.

        Args:
            seq: The message's number, as the log shows it.
        """
        self.timeline.goto(seq)
        return self.here()

    def step(self, n: int = 1) -> Stop:
        """Deliver the message in hand, and go on.

        Args:
            n: How many messages to deliver.
        """
        return self.goto(self.seq + n)

    def back(self, n: int = 1) -> Stop:
        """Go back, to the state before a message was delivered.

        Args:
            n: How many messages to go back by.
        """
        return self.goto(self.seq - n)

    def next(self) -> Stop:
        """Go to the last message of this conversation or, from there, of the next one."""
        start = self.seq
        while self.message:
            over = partial(self._is_over, self.message.conversation)
            for stop in self._stops(done=over):
                if not over() or self.seq == start + 1:
                    return stop
            if self.seq > start + 1:
                return self.back()
        return self.here()

    def _is_over(self, conversation: int) -> bool:
        platform = self.timeline.system.platform
        alive = [*platform.pending(), *(message for _, message in platform.delayed)]
        waits = (waiting for _, waiting in platform.deadlines)
        return conversation not in {*(message.conversation for message in alive), *waits}

    def continue_(self) -> Stop:
        """Go on to the next breakpoint or watchpoint."""
        return next(self._stops(), None) or self.here()

    def reverse_continue(self) -> Stop:
        """Go back to the last breakpoint or watchpoint before here."""
        start, until, span = self.timeline.first, self.seq - 1, 200
        while until >= start and self.points:
            if until <= self.timeline.recorded and not self._all(Watchpoint):
                until = self._candidate(start, until, last=1) or start
            first = max(until - span, start)
            self.timeline.goto(first)
            hit = self._breakpoints_hit() if first == start else []
            stops = [self.here(*hit)] if hit else []
            stops += self._stops(until)
            if stops:
                self.timeline.goto(stops[-1].seq)
                return stops[-1]
            until, span = first if first > start else 0, span * 4
        return self.goto(start)

    def _stops(
        self, until: float = float("inf"), done: Callable[[], bool] | None = None
    ) -> Iterator[Stop]:
        """Go forward, up to a message, and stop wherever a point is hit."""
        timeline = self.timeline
        watches = self._all(Watchpoint)
        for watch in watches:
            watch.value = watch.look()
        while (
            self.seq < until
            and (self.message or self.seq <= timeline.recorded)
            and not (done and done())
        ):
            reasons = []
            if not (watches or done) and self.seq < timeline.recorded:
                high = int(min(timeline.recorded, until))
                timeline.goto(self._candidate(self.seq + 1, high, first=1) or high)
            else:
                revision, seq = self.sim.system.platform.revision, self.seq
                timeline.step()
                stirred = (
                    revision != self.sim.system.platform.revision
                    or timeline.row(seq).kind == "Tick"
                )
                for watch in watches:
                    if (stirred or watch.every_step) and (new := watch.look()) != watch.value:
                        change = f"{watch.value} → {new}"
                        cause = f"message {seq}: {timeline.row(seq).summary}"
                        reasons.append(
                            f"Watchpoint {watch.number}, {watch.text}: {change}, after {cause}"
                        )
                        watch.value = new
            if reasons := reasons + self._breakpoints_hit():
                yield self.here(*reasons)

    def _candidate(self, low: int, high: int, **which: int) -> int | None:
        """The `first` or `last` recorded message in a span that a breakpoint's filters match."""
        log = self.timeline.log
        where = log.where_any(point.filters for point in self._all(Breakpoint))
        return next((row.seq for row in log.rows(where, from_seq=low, to_seq=high, **which)), None)

    def _all[P: (Breakpoint, Watchpoint)](self, kind: type[P]) -> list[P]:
        return [point for point in self.points.values() if isinstance(point, kind)]

    def _breakpoints_hit(self) -> list[str]:
        return [
            f"Breakpoint {point.number}: {point.text}"
            for point in self._all(Breakpoint)
            if self.message and point.hit_by(self.message)
        ]

    # Points

    def evaluate(self, expression: Any) -> Any:
        """The value of a Python expression, where the debugger stands.

        Args:
            expression: It can name the fields of the message in hand and of its content, `kind`,
                `seq`, `sim` and `agent(name)`.
        """
        own = {"sim": self.sim, "agent": self.sim.agent, "seq": self.seq, "pd": pd}
        return eval(expression, points.variables(self.message, self.sim.world.users) | own)

    def _lenient(self, expression: str) -> Callable[..., Any]:
        """An expression that is None for a message without the fields or users that it names."""
        code = points.compiled(expression, {"sim", "agent", "seq", "pd"})

        def value(*_: object) -> Any:
            try:
                return self.evaluate(code)
            except NameError, LookupError, InputError:
                return None

        return value

    def _checked(self, name: str, value: str) -> str:
        """A filter's value, unless it is a slip that could never match."""
        if name not in points.FILTERS:
            raise unknown("filter", name, points.FILTERS)
        log, world, agents = self.timeline.log, self.sim.world, self.sim.system.platform.agents
        if name == "conversation":
            log.where(conversation=value)  # refuses what is no number
            return str(int(value.lstrip("#")))
        if name == "performative":
            if value.lower() not in points.PERFORMATIVES:
                raise unknown(name, value, points.PERFORMATIVES)
            return value.lower()
        present = {"user": world.users, "domain": world.domains, "kind": points.content_kinds()}
        if value not in present.get(name, agents):
            log.explain_silence(**{name: [value]})
        return value

    def break_on(
        self, when: str | Callable[[Message], Any] | None = None, **filters: Any
    ) -> Breakpoint:
        """Set a breakpoint: stop at the messages that match.

        Args:
            when: A condition: an expression as for `evaluate`, or a function of the message.
            **filters: Any of `agent`, `sender`, `receiver`, `performative`, `user`, `domain`,
                `kind` and `conversation`. All must match, and names take `*` and `?`.
        """
        filters = {name: self._checked(name, str(value)) for name, value in filters.items()}
        words = [f"{name}={value}" for name, value in filters.items()]
        words += [f"if {getattr(when, '__name__', when)}"] if when else []
        condition = self._lenient(when) if isinstance(when, str) else when
        point = Breakpoint(
            next(self._numbers), filters, condition, " ".join(words) or "every message"
        )
        self.points[point.number] = point
        return point

    def _watch(self, look: Callable[[], Any], text: str, every_step: bool) -> Watchpoint:
        point = Watchpoint(next(self._numbers), look, text, every_step, look())
        self.points[point.number] = point
        return point

    def watch(self, what: str | Callable[[Moment], Any]) -> Watchpoint:
        """Set a watchpoint: stop when a value changes.

        Args:
            what: An expression as for `evaluate`, or a function of `sim`.
        """
        look = self._lenient(what) if isinstance(what, str) else lambda: what(self.sim)
        return self._watch(
            lambda: points.frozen(look()), getattr(what, "__name__", str(what)), True
        )

    def _relation(self, user: str, other: str, domain: str, method: str) -> Callable[[], Any]:
        everyone = {*self._repository.user_names(), *self.sim.world.users.ids}
        for name in {user, other} - everyone:
            raise unknown("user", name, everyone)
        if domain not in self.sim.world.domains:
            self.timeline.log.explain_silence(domain=[domain])
        return lambda: points.relation(self.sim, user, other, domain, method)

    def watch_trust(
        self, user: str, other: str, domain: str, method: str | None = None
    ) -> Watchpoint:
        """Stop when a user's trust in another changes, or turns to distrust.

        Args:
            user: The user who trusts or distrusts.
            other: The user who is trusted or distrusted.
            domain: The sub-domain.
            method: By default that of this or the latest recommendation. If that method has no
                trust, it is `tdcdcars`.
        """
        method = self.sim.trusting_method(method).name
        look = self._relation(user, other, domain, method)

        def told() -> str:
            trust, distrusted = look()
            value = "none" if trust is None else f"{trust:.6g}"
            return f"{value} (distrusted)" if distrusted else value

        return self._watch(told, f"by {method}, {user}'s trust in {other} in {domain}", False)

    def watch_distrust(
        self, user: str, other: str, domain: str, method: str | None = None
    ) -> Watchpoint:
        """Stop only when a user begins or ceases to distrust another.

        Args:
            user: The user who trusts or distrusts.
            other: The user who is trusted or distrusted.
            domain: The sub-domain.
            method: By default that of this or the latest recommendation. If that method has no
                trust, it is `tdcdcars`.
        """
        method = self.sim.trusting_method(method).name
        look = self._relation(user, other, domain, method)
        text = f"by {method}, {user} distrusts {other} in {domain}"
        return self._watch(lambda: look()[1], text, False)

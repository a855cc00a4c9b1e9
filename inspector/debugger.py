"""Step through a run, forwards and backwards. The prompt is a thin layer on this."""

import pdb
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Self

import pandas as pd
from sqlalchemy import false, or_

from ..agents.contents import Recommended
from ..agents.platform.agent import Agent
from ..agents.platform.message import INFORM, Content, Message
from ..agents.readable import readable
from ..agents.system import System
from ..domains.answer import Answer
from ..domains.errors import InputError, unknown
from ..domains.events import summary
from ..domains.explanation import Explanation
from ..domains.records import pack
from ..scenarios import Simulation
from ..scenarios.explaining import Explaining, explain_next
from ..scenarios.timeline import Timeline
from ..scenarios.vetting import vetted
from ..storage import schema
from ..storage.repository import Repository
from . import points
from .points import Breakpoint, Watchpoint
from .stages import stages


class Moment(Explaining):
    """The reading half of `Simulation`, for the moment at which the debugger stands."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    @property
    def system(self) -> System:
        return self._timeline.system

    def _record(self) -> Repository:
        return self._timeline.repository


@dataclass(repr=False)
class Stop:
    """Where the debugger has stopped, and why."""

    seq: int
    row: Any
    """The message in hand, as the log has it; None at the end of the run."""
    reasons: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        row = self.row
        here = (
            f"{row.seq} {row.performative} {row.sender} → {row.receiver}: {row.summary}"
            if row
            else "The end."
        )
        return "\n".join([*self.reasons, here])


class Debugger:
    """It stands before a message, the one in hand. What-ifs fork; the record is never altered."""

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
            seq = repository.highest(schema.messages.c.seq) + 1 if at_end else 1
            self.timeline = Timeline(
                repository, classes, self.first_of(conversation) if conversation else seq
            )
        except BaseException:
            repository.close()
            raise
        self.sim = Moment(self.timeline)
        self._began = self.seq
        self.points: dict[int, Breakpoint | Watchpoint] = {}
        self._numbers = count(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.timeline.close()
        self._repository.close()

    def first_of(self, conversation: int) -> int:
        messages = schema.messages.c
        query = schema.messages.select().where(messages.conversation == conversation)
        if not (row := self._repository.execute(query.order_by(messages.seq)).first()):
            raise InputError(f"There is no conversation {conversation}.")
        return row.seq

    @property
    def seq(self) -> int:
        return self.timeline.seq

    @property
    def message(self) -> Message | None:
        """The message in hand, with its whole content."""
        return self.timeline.in_hand

    def here(self, *reasons: str) -> Stop:
        return Stop(self.seq, self.message and self.timeline.row(self.seq), list(reasons))

    # Moving

    def goto(self, seq: int) -> Stop:
        self.timeline.goto(seq)
        return self.here()

    def step(self, n: int = 1) -> Stop:
        """Deliver n messages."""
        return self.goto(self.seq + n)

    def back(self, n: int = 1) -> Stop:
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
        until, span = self.seq - 1, 200
        while until >= 1 and self.points:
            first = max(until - span, 1)
            self.timeline.goto(first)
            stops = [self.here(*why)] if first == 1 and (why := self._breakpoints_hit()) else []
            if stops := [*stops, *self._stops(until)]:
                self.timeline.goto(stops[-1].seq)
                return stops[-1]
            until, span = first if first > 1 else 0, span * 4
        return self.goto(1)

    def _stops(
        self, until: float = float("inf"), done: Callable[[], bool] | None = None
    ) -> Iterator[Stop]:
        """Go forward, up to a message, and stop wherever a point is hit."""
        timeline = self.timeline
        watches = [point for point in self.points.values() if isinstance(point, Watchpoint)]
        for watch in watches:
            watch.value = watch.look()
        while (
            self.seq < until
            and (self.message or self.seq <= timeline.recorded)
            and not (done and done())
        ):
            reasons = []
            if not (watches or done) and self.seq < timeline.recorded:
                timeline.goto(int(min(self._next_candidate(), until)))
            else:
                revision, seq = self.sim.world.revision, self.seq
                timeline.step()
                stirred = revision != self.sim.world.revision or timeline.row(seq).kind == "Tick"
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

    def _next_candidate(self) -> int:
        """The next recorded message that a breakpoint's filters match. The rest is skipped."""
        log, recorded = self.timeline.log, self.timeline.recorded
        filters = [
            log.where(**p.filters) for p in self.points.values() if isinstance(p, Breakpoint)
        ]
        ahead = schema.messages.c.seq.between(self.seq + 1, recorded)
        return next(
            (row.seq for row in log.rows(ahead & or_(false(), *filters), first=1)), recorded
        )

    def _breakpoints_hit(self) -> list[str]:
        return [
            f"Breakpoint {point.number}: {point.text}"
            for point in self.points.values()
            if isinstance(point, Breakpoint) and self.message and point.hit_by(self.message)
        ]

    # Points

    def evaluate(self, expression: Any) -> Any:
        """Evaluate Python, with the message's and its content's fields, `sim` and `agent(name)`."""
        own = {"sim": self.sim, "agent": self.sim.agent, "seq": self.seq, "pd": pd}
        return eval(expression, points.variables(self.message, self.sim.world.users) | own)

    def _lenient(self, expression: str) -> Callable[..., Any]:
        """An expression that is None for a message without the fields or users that it names."""
        code = points.compiled(expression, {"sim", "agent", "seq", "pd"})

        def value(*_: object) -> Any:
            try:
                return self.evaluate(code)
            except (NameError, LookupError, InputError):
                return None

        return value

    def _checked(self, name: str, value: str) -> str:
        """A filter's value, unless it is a slip that could never match."""
        if name not in points.FILTERS:
            raise unknown("filter", name, points.FILTERS)
        log, world, agents = self.timeline.log, self.sim.world, self.sim.system.platform.agents
        if name == "conversation":
            log.where(conversation=value)
            return value.lstrip("#")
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
        """Stop at messages that match the log's filters, and for which `when` holds."""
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
        """Stop when the value of an expression, or of a function of `sim`, changes."""
        look = self._lenient(what) if isinstance(what, str) else lambda: what(self.sim)
        return self._watch(look, getattr(what, "__name__", str(what)), True)

    def _relation(
        self, user: str, other: str, domain: str, method: str | None
    ) -> Callable[[], Any]:
        everyone = {*self._repository.user_names(), *self.sim.world.users.ids}
        for name in {user, other} - everyone:
            raise unknown("user", name, everyone)
        if domain not in self.sim.world.domains:
            self.timeline.log.explain_silence(domain=[domain])
        return lambda: points.relation(self.sim, user, other, domain, method or "tdcdcars")

    def watch_trust(
        self, user: str, other: str, domain: str, method: str | None = None
    ) -> Watchpoint:
        """Stop when a user's trust in another changes, or turns to distrust."""
        look = self._relation(user, other, domain, method)

        def told() -> str:
            trust, distrusted = look()
            return ("none" if trust is None else f"{trust:.6g}") + " (distrusted)" * distrusted

        return self._watch(told, f"{user}'s trust in {other} in {domain}", False)

    def watch_distrust(
        self, user: str, other: str, domain: str, method: str | None = None
    ) -> Watchpoint:
        """Stop only when a user begins or ceases to distrust another."""
        look = self._relation(user, other, domain, method)
        return self._watch(lambda: look()[1], f"{user} distrusts {other} in {domain}", False)

    # Looking

    def content(self) -> Any:
        """The content of the message in hand in full, with users by name."""
        return readable(self._in_hand().content, self.sim.world.users, whole=True)

    def state(self, agent: str) -> Any:
        """What an agent remembers. Large values are digested; `sim.agent(name)` has them whole."""
        return readable(self.sim.agent(agent).memory(), self.sim.world.users)

    def queue(self) -> list[Message]:
        return self.timeline.system.platform.pending()

    def chain(self) -> list[Any]:
        """The messages that led to the one in hand, earliest first, and that one."""
        self._in_hand()
        rows = [self.timeline.row(self.seq)]
        while rows[0].cause:
            rows.insert(0, self.timeline.row(rows[0].cause))
        return rows

    def event_behind(self) -> str:
        number = self._in_hand().event
        added = (event for events in self.timeline.what_ifs.values() for event in events)
        for event in (event for event in added if event.id == number):
            return f"What if: {summary(event.kind, event.data)}"
        return self.timeline.log.event(number).summary

    def _in_hand(self) -> Message:
        if self.message is None:
            raise InputError("The run has ended, so no message is in hand. Go `back`.")
        return self.message

    def conversation(self, recommendation: bool = False) -> list[Any]:
        """The rows so far of the conversation in hand, or of the latest recommendation."""
        timeline, last = self.timeline, self.seq - (self.message is None)
        rows = [timeline.row(seq) for seq in range(last, timeline.recorded, -1)]
        before = schema.messages.c.seq <= min(last, timeline.recorded)
        kind = "Recommend" if recommendation else None
        latest = [row for row in rows if kind in (None, row.kind)]
        latest = latest or list(timeline.log.rows(before & timeline.log.where(kind=kind), last=1))
        if not latest:
            raise InputError(
                "There has been no recommendation yet. Try `break Recommend`, then `continue`."
            )
        number = latest[0].conversation
        recorded = timeline.log.rows(before & timeline.log.where(conversation=number))
        return [*recorded, *(row for row in reversed(rows) if row.conversation == number)]

    @contextmanager
    def _visiting(self, seq: int) -> Iterator[System]:
        here = self.seq
        try:
            self.timeline.goto(seq)
            yield self.timeline.system
        finally:
            self.timeline.goto(here)

    def neighbourhood(self) -> pd.DataFrame:
        """Each stage's weights in this or the latest recommendation, as far as it has come."""
        rows = self.conversation(recommendation=True)
        last = next((row.cause for row in rows if row.kind == "Recommended"), rows[-1].seq)
        with self._visiting(max(last, rows[0].seq + 1)) as system:
            found = stages(system, rows[0].conversation)
        if found is None:
            raise InputError("This conversation has no neighbourhood: no other agent was asked.")
        return found

    def answer(self) -> Answer:
        """The list of the latest recommendation, once it has been made."""
        for row in self.conversation(recommendation=True):
            with self._visiting(row.seq if row.kind == "Recommended" else self.seq):
                if row.kind == "Recommended" and isinstance(
                    reply := self._in_hand().content, Recommended
                ):
                    return reply.answer
        raise InputError("This conversation has no list yet. `next` goes to its end.")

    def explain(self, item: str) -> Explanation:
        """Explain an item, listed or not, for this or the latest recommendation."""
        request = self.conversation(recommendation=True)[0]
        with self._visiting(request.seq) as system:
            scratch = System.restored(system.state(), system.plugins)
        with closing(scratch):
            return explain_next(
                scratch, request.receiver.partition("@")[2], item, request.conversation
            )

    def pdb(self) -> Stop:
        """Deliver the message in hand under pdb, from the first line of its handler."""
        message, seq = self._in_hand(), self.seq
        agent = self.sim.agent(message.receiver)
        if (handler := agent.handler(message)) is None:
            raise InputError(
                f"{agent.name} only files this message. No handler runs until the last reply."
            )
        setattr(
            agent, handler.__name__, lambda *args: pdb.Pdb(nosigint=True).runcall(handler, *args)
        )
        try:
            self.timeline.system.platform.step()
        finally:  # whatever was done or cut short in pdb, the run goes on as it was
            self.timeline.goto(seq + 1, afresh=True)
        return self.here()

    # What if

    def _before_this_conversation(self, kind: str, **data: Any) -> Stop:
        if self.message is None and self.seq > self._began:
            self.back()
        request = self.message and self.chain()[0]
        # Before an import or a join, the user whom the what-if is about may not exist.
        behind = request and self.timeline.log.event(request.event)
        rewind = not (behind and behind.kind in ("import", "join"))
        self.timeline.branch(kind, data, rewind)
        while rewind and self.message and not (request and self.message.event == request.event):
            self.timeline.step()
        return self.here(f"What if: {summary(kind, data)}")

    def rate(self, user: str, domain: str, item: str, rating: Any) -> Stop:
        """Fork with a rating given or retracted (None) before this conversation; restart it."""
        items = self.sim.world.domain(domain).items
        if item not in items:
            raise unknown(f"{domain} item", item, items.ids)
        value = None if rating is None else self.sim._rating(rating)
        data = {"user": self.sim._known(user), "domain": domain, "item": item}
        return self._before_this_conversation("rate", **data, rating=value, tags="")

    def configure(self, **changes: Any) -> Stop:
        """Fork with settings changed just before this conversation, and restart it."""
        if "method" in changes:
            raise InputError(
                "A query names its method. Use `ask USER DOMAIN METHOD` to try another."
            )
        values = self.sim._changed(changes).model_dump()
        return self._before_this_conversation(
            "settings", changes={name: values[name] for name in changes}
        )

    def drop(self) -> Stop:
        """Fork with the message in hand dropped."""
        self.timeline.system.platform.check_exposed()
        self.timeline.branch("drop", {})
        dropped = self.seq
        return replace(self.step(), reasons=[f"What if: message {dropped} is dropped"])

    def alter(self, **changes: Any) -> Stop:
        """Fork with some fields of the content in hand changed."""
        self.timeline.system.platform.check_exposed()
        content: Any = self._in_hand().content
        for name in changes:
            if name not in vars(content):
                raise unknown("field", name, list(vars(content)))
        self.timeline.branch("alter", {"content": pack(replace(content, **changes))})
        return self.here("What if: the message is altered")

    def inject(
        self, receiver: str, content: Content, performative: str = INFORM, sender: str = "directory"
    ) -> Stop:
        """Fork with a message added to the end of the queue."""
        data = self.sim._injection(receiver, content, performative, sender)
        self.timeline.branch("inject", data)
        return self.here(f"What if: {summary('inject', data)}")

    def ask(
        self, user: str, domain: str, n: int = 10, method: str | None = None, **context: Any
    ) -> Stop:
        """Fork with a new query, and stop with its request in hand."""
        data = self.sim._query(user, domain, n, method, None, context)
        if not self.sim.system.keeps(self.sim._method(method)):
            self.timeline.branch("use", {"method": data["method"]})
            self.timeline.goto(self.seq + 1)
            while self.message and self.message.event < 0:
                self.timeline.step()
        self.timeline.branch("query", data)
        conversation = self.sim.system.platform.conversations
        while self.message and self.message.conversation != conversation:
            self.timeline.step()
        return self.here()

    def follow_code(self) -> Stop:
        """After a departure, fork here and go on as the present code does."""
        self.timeline.leave_record(self.seq)
        return self.here()

    def save(self, db: str | Path) -> None:
        """Run the fork from start to end into a new file, for `log`, `diff` and `inspect`."""
        if Path(db).exists():
            raise InputError(f"{db} already exists. Choose another name.")
        record, start = self._repository, self._repository.fact("start")
        begins = self.timeline.log.when(start["time"])
        plugins = self.timeline.plugins.values()
        with (
            Simulation(db, start["seed"], start["settings"], start=begins, plugins=plugins) as sim,
            sim.batch(),
        ):
            if record.fact("simulated"):
                sim.label_simulated()
            for _, event in self.timeline.events():
                with sim.run.change():
                    sim.run.repeat(vetted(event, record, sim.system))
            sim.settle()

"""Step through a run, forwards and backwards. The prompt is a thin layer on this."""

import pdb
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import wraps
from itertools import dropwhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import pandas as pd

from ...agents.contents import Recommended
from ...agents.off_the_record import lacks_visit_model
from ...agents.platform.message import INFORM, Content, Message
from ...agents.readable import readable
from ...agents.system import System
from ...common.addresses import domain_of
from ...common.clock import real_time
from ...common.errors import InputError, unknown
from ...common.events import summary
from ...common.ids import as_id
from ...common.saving import pack
from ...domains.answer import Answer
from ...domains.explanation import Explanation
from ...methods.paper.pair import PairExplanation
from ...methods.registry import method_named
from ...scenarios import Simulation
from ...simulation.checks import checked_injection, checked_query
from ...simulation.explaining import explain_next
from ...simulation.vetting import vetted
from .editing import checked_content
from .moment import Moment
from .points import PERFORMATIVES
from .stages import stages
from .stepping import Stepper, Stop

__all__ = ["Debugger", "Moment", "Stop"]


def _all_or_nothing[F: Callable[..., Stop]](what_if: F) -> F:
    """A what-if that is refused, or cut short, leaves the debugger as it was.

    One that is accepted names the others that it has discarded.
    """

    @wraps(what_if)
    def attempt(debugger: Stepper, /, *args: Any, **options: Any) -> Stop:
        timeline = debugger.timeline
        before = timeline.added()
        with timeline.attempt():
            stop = what_if(debugger, *args, **options)
        holding = timeline.added()
        gone = [summary(one.kind, one.data) for at, one in before.items() if at not in holding]
        stop.reasons += [f"Discarded, as it came later in the run: {words}" for words in gone]
        return stop

    return cast(F, attempt)


class Debugger(Stepper):
    """Steps through a run, forwards and backwards. Use it in a `with` block, or `close` it.

    It always stands just before one message, the one in hand. A what-if, such as `rate` or `drop`,
    works on a fork in memory, so the recorded run never changes.

    Args:
        run: A run's file, or a `Simulation`.
        conversation: Start at this conversation. By default, start at the first message.
        at_end: Start after the last message.
        plugins: The classes of the run's own agents, if it has any.
    """

    # Looking

    def content(self) -> Any:
        """The content of the message in hand in full, with users by name."""
        return readable(self._in_hand().content, self.sim.world.users, whole=True)

    def state(self, agent: str) -> Any:
        """What an agent remembers. Large values are cut short; `sim.agent(name)` has them whole.

        Args:
            agent: The agent's name, such as `trust@hotel`.
        """
        return readable(self.sim.agent(agent).memory(), self.sim.world.users)

    def queue(self) -> list[Message]:
        """The messages that are waiting to be delivered."""
        return self.timeline.system.platform.pending()

    def chain(self) -> list[Any]:
        """The messages that led to the one in hand, earliest first, and that one."""
        self._in_hand()
        return self.timeline.log.chain(self.seq, self.timeline.row)

    def event_behind(self) -> str:
        """A sentence about the event, or the what-if, that led to the message in hand."""
        number = self._in_hand().event
        if event := self.timeline.added().get(number):
            return f"What if: {summary(event.kind, event.data)}"
        return self.timeline.log.event_summary(number)

    def _in_hand(self) -> Message:
        if self.message is None:
            raise InputError("The run has ended, so no message is in hand. Go `back`.")
        return self.message

    def conversation(self, recommendation: bool = False) -> list[Any]:
        """The log's rows of the conversation in hand, so far.

        Args:
            recommendation: Give those of this or the latest recommendation instead.
        """
        latest = self.timeline.latest("Recommend" if recommendation else None)
        if latest is None:
            raise InputError(
                "There has been no recommendation yet. Try `break Recommend`, then `continue`."
            )
        return self._rows_of(latest.conversation)

    def _rows_of(self, number: int) -> list[Any]:
        timeline = self.timeline
        last = min(timeline.last_shown, timeline.recorded)
        recorded = timeline.log.rows(timeline.log.where(conversation=number), to_seq=last)
        forked = [row for row in timeline.forked_rows() if row.conversation == number]
        return [*recorded, *reversed(forked)]

    @contextmanager
    def _visiting(self, seq: int) -> Iterator[System]:
        here = self.seq
        if seq < self.timeline.first:
            raise self.timeline.out_of_reach()
        try:
            self.timeline.goto(seq)
            yield self.timeline.system
        finally:
            self.timeline.goto(here)

    def neighbourhood(self) -> pd.DataFrame:
        """Each stage's weights in this or the latest recommendation, as far as it has come."""
        rows = self.conversation(recommendation=True)
        causes = (row.cause for row in rows if row.kind == "Recommended" and row.cause)
        last = next(causes, rows[-1].seq)
        with self._visiting(max(last, rows[0].seq + 1)) as system:
            found = stages(system, rows[0].conversation)
        if found is None:
            raise InputError("This conversation has no neighbourhood: no other agent was asked.")
        return found

    def answer(self) -> Answer:
        """The list of the latest recommendation, once it has been made."""
        for row in self.conversation(recommendation=True):
            if row.kind == "Recommended":
                with self._visiting(row.seq):
                    return cast(Recommended, self._in_hand().content).answer
        raise InputError("This conversation has no list yet. `next` goes to its end.")

    def explain(self, item: str) -> Explanation:
        """Explain an item for this or the latest recommendation.

        Args:
            item: The item's id. It need not be on the list.
        """
        request = self.conversation(recommendation=True)[0]
        with self._visiting(request.seq):
            scratch, events = self.timeline.scratch()
        with closing(scratch):
            domain = domain_of(request.receiver)
            return explain_next(scratch, domain, item, request.conversation, events)

    def pair(
        self, user: str, other: str, domain: str, method: str | None = None
    ) -> PairExplanation:
        """How a method weighs one user for another, with the numbers filled in.

        Args:
            user: The user whose neighbourhood it is.
            other: The user who is weighed.
            domain: The target sub-domain.
            method: By default that of this or the latest recommendation.
        """
        pair = self.sim.explain_pair(user, domain, other, method)
        weight = self._weight_as_sent(pair)
        if weight is None or round(weight - pair.values["weight"], 6) == 0:
            return pair
        note = f"With the replies as they arrived in this conversation, the weight is {weight:.3f}"
        return replace(pair, values=pair.values | {"weight": weight}, lines=[*pair.lines, note])

    def _weight_as_sent(self, pair: PairExplanation) -> float | None:
        """The weight in the list that is in hand. A lost or altered reply may have changed it."""
        content = self.message and self.message.content
        if not isinstance(content, Recommended):
            return None
        answer = content.answer
        if (answer.user, answer.domain, answer.method) != (pair.user, pair.domain, pair.method):
            return None
        if len(self.conversation()) <= 2:  # the request and the list: no other agent was asked
            return None
        return float(self.neighbourhood()["final"].dropna().to_dict().get(pair.other, 0))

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

    def _before_this_conversation(self, kind: str, data: dict[str, Any]) -> Stop:
        if self.message is None and self.seq > self._began and not self._ends_with_a_change():
            self.back()
        request = self.message and self.chain()[0]
        # Before an import or a join, the user whom the what-if is about may not exist.
        behind = request and self.timeline.log.event(request.event)
        rewind = not (behind and behind.kind in ("import", "join"))
        if request and self._joined_since(data.get("user"), request.event):
            rewind = False
        self.timeline.branch(kind, data, rewind)
        while rewind and self.message and not (request and self.message.event == request.event):
            self.timeline.step()
        return self.here(f"What if: {summary(kind, data)}")

    def _ends_with_a_change(self) -> bool:
        """Whether the last message is a what-if's own, which going back before it would undo."""
        event = self.timeline.added().get(self.timeline.row(self.seq - 1).event)
        return event is not None and event.kind not in ("query", "inject")

    def _joined_since(self, user: str | None, event: int) -> bool:
        """Whether `join` added a user after an event. A what-if's number is negative."""
        _, so_far = self.timeline.happened()
        if event > 0:
            since = [added for anchor, added in so_far if anchor >= event]
        else:
            since = dropwhile(lambda added: added.id != event, (added for _, added in so_far))
        return any(added.kind == "join" and added.data["user"] == user for added in since)

    @_all_or_nothing
    def join(self, user: str) -> Stop:
        """Fork with a new user, who joins just before this conversation, and restart it.

        Args:
            user: An id that nobody has yet.
        """
        name = as_id(user, "user")
        if name in self.sim.world.users:
            raise InputError(f"There is already a user {name!r}. Choose another name.")
        if self.message:
            return self._before_this_conversation("join", {"user": name, "context": {}})
        self._let_happen("join", user=name, context={})
        return self.here(f"What if: {name} joins")

    @_all_or_nothing
    def rate(self, user: str, domain: str, item: str, rating: Any) -> Stop:
        """Fork with a rating given just before this conversation, and restart it.

        Args:
            user: The user who rates.
            domain: The item's sub-domain.
            item: The item's id.
            rating: The rating, or None to take one back.
        """
        data = self.sim.rating_event(user, domain, item, rating)
        return self._before_this_conversation("rate", data)

    @_all_or_nothing
    def visit(self, user: str, domain: str, item: str) -> Stop:
        """Fork with a visit made just before this conversation, and restart it.

        Args:
            user: The user who visits.
            domain: The item's sub-domain.
            item: The item's id.
        """
        return self._before_this_conversation("visit", self.sim.visit_event(user, domain, item))

    @_all_or_nothing
    def refresh(self) -> Stop:
        """Fork with a refresh just before this conversation, and restart it."""
        return self._before_this_conversation("refresh", {})

    @_all_or_nothing
    def configure(self, **changes: Any) -> Stop:
        """Fork with settings changed just before this conversation, and restart it.

        Args:
            **changes: The new values, as in `depth=1`.
        """
        return self._before_this_conversation("settings", self.sim.settings_event(changes))

    @_all_or_nothing
    def drop(self) -> Stop:
        """Fork with the message in hand dropped."""
        self.timeline.system.platform.check_exposed()
        self.timeline.branch("drop", {})
        dropped = self.seq
        return replace(self.step(), reasons=[f"What if: message {dropped} is dropped"])

    @_all_or_nothing
    def alter(self, **changes: Any) -> Stop:
        """Fork with some fields of the content in hand changed.

        Args:
            **changes: The fields' new values, in the form that `evaluate` gives or `p` prints.
        """
        self.timeline.system.platform.check_exposed()
        message = self._in_hand()
        content: Any = message.content
        for name in changes:
            if name not in vars(content):
                raise unknown("field", name, list(vars(content)))
        draft = replace(content, **changes)
        altered = checked_content(draft, content, message.receiver, self.timeline)
        self.timeline.branch("alter", {"content": pack(altered)})
        return self.here("What if: the message is altered")

    @_all_or_nothing
    def inject(
        self, receiver: str, content: Content, performative: str = INFORM, sender: str = "directory"
    ) -> Stop:
        """Fork with a message added to the end of the queue.

        Args:
            receiver: The name of the agent that gets it.
            content: What it carries, such as `WhoIsSimilar("ana", "cf")`.
            performative: `request`, `query`, `inform` or `failure`.
            sender: The name of the agent that it seems to come from.
        """
        if performative not in PERFORMATIVES:
            raise unknown("performative", performative, PERFORMATIVES)
        in_hand = self.message and self.message.content
        content = checked_content(content, in_hand, receiver, self.timeline)
        data = checked_injection(self.sim.system, receiver, content, performative, sender)
        self.timeline.branch("inject", data)
        return self.here(f"What if: {summary('inject', data)}")

    @_all_or_nothing
    def ask(
        self,
        user: str,
        domain: str,
        n: int = 10,
        method: str | None = None,
        *,
        aim: str | None = None,
        **context: Any,
    ) -> Stop:
        """Fork with a new query, and stop with its request in hand.

        Args:
            user: The user who asks.
            domain: The sub-domain to recommend from.
            n: The length of the list.
            method: By default that of the recommendation in hand or, outside one, the world's.
            aim: What an `adaptive` list is for. By default the world's.
            **context: As for `sim.recommend`: `near`, `within_km`, `at`, `budget` and so on.
        """
        if method is None and self.message:
            request = self.timeline.latest("Recommend")
            if request and request.conversation == self.message.conversation:
                method = self.sim.method_in_hand()
        data = checked_query(self.sim.system, user, domain, n, method, None, context, aim)
        if self.message is None:
            self._catch_up_with_a_real_clock()
        chosen = method_named(data["method"])
        if chosen.reads_details and not self.sim.world.keeps_details:
            self.timeline.branch("details", {})
        if not self.sim.system.keeps(chosen):
            self._let_happen("use", method=chosen.name)
        if lacks_visit_model(self.sim.system, chosen, data["domain"], aim or ""):
            self._let_happen("likely", domain=data["domain"])
        self.timeline.branch("query", data)
        conversation = self.sim.system.platform.conversations
        while self.message and self.message.conversation != conversation:
            self.timeline.step()
        return self.here()

    def _let_happen(self, event: str, **data: Any) -> None:
        """Add an event, and deliver the messages that it causes."""
        self.timeline.branch(event, data)
        self.timeline.goto(self.seq + 1)
        while self.message and self.message.event < 0:
            self.timeline.step()

    def _catch_up_with_a_real_clock(self) -> None:
        """A new query at the end of such a world is asked now, as `recommend` would ask it."""
        now = real_time()
        if self.sim.settings.clock == "real" and now > self.sim.system.platform.now:
            self.timeline.branch("advance", {"until": now})
            while self.message:
                self.timeline.step()

    def follow_code(self) -> Stop:
        """Where today's code differs from the record, fork and go on with today's code."""
        self.timeline.leave_record(self.seq)
        return self.here()

    def save(self, db: str | Path) -> None:
        """Run the fork from start to end into a new file, for `log`, `diff` and `inspect`.

        Args:
            db: The path of the file, which must not exist yet.
        """
        path = Path(db).expanduser()
        if path.exists():
            raise InputError(f"{db} already exists. Choose another name.")
        if self._repository.fact("pruned"):
            why = self.timeline.log.cut_short
            raise InputError(f"Saving repeats a run from its start, and this one {why}.")
        if not path.parent.is_dir():
            raise InputError(f"There is no folder {path.parent}.")
        with TemporaryDirectory(dir=path.parent) as folder:  # the file appears only when whole
            self._repeat_into(Path(folder, path.name))
            Path(folder, path.name).rename(path)

    def _repeat_into(self, db: Path) -> None:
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

"""Queries of the message log. They need no agents, so they work on a run made by other code."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from datetime import datetime
from typing import TYPE_CHECKING, Any

import orjson
from sqlalchemy import (
    Boolean,
    ColumnElement,
    Integer,
    and_,
    case,
    cast,
    false,
    func,
    not_,
    or_,
    select,
    true,
)

from ..common.addresses import domain_of
from ..common.clock import instant, local, read_time
from ..common.errors import InputError, unknown
from ..common.log_row import LogRow
from .arrays import from_json, well_formed
from .blocks import STRETCH
from .repository import Repository
from .schema import events, messages, messages_view

if TYPE_CHECKING:
    import pandas as pd

Condition = ColumnElement[bool]
_m = messages.c

COLUMNS = list(LogRow._fields)
_ENVELOPE = [_m[column.name] for column in messages_view.selected_columns]
ROUTINE = (
    "join", "leave", "rate", "visit", "query", "advance", "refresh",
    "begin_periodic", "finish_periodic",
)  # fmt: skip
TOTALS = ("agent", "sent", "received", "troubles")
TROUBLE = or_(_m.performative == "failure", _m.status != "delivered", _m.kind == "Deadline")


def _like(column: Any, pattern: Any) -> Condition:
    """Only * and ? are wildcards."""
    return column.op("GLOB", is_comparison=True)(str(pattern).replace("[", "[[]"))


def _in_domain(column: Any, domain: str) -> Condition:
    return and_(_like(column, f"*@{domain}"), not_(_like(column, "user:*")))


def _holding(text: str) -> Condition:
    stretches = func.json_each(func.stretches_with(text)).table_valued("value")
    sieved = (_m.seq // STRETCH).in_(select(stretches.c.value))
    # Unlike AND, CASE keeps to this order.
    return case((sieved, func.holds(_m.seq, text, type_=Boolean)), else_=false())


def _number(value: Any) -> int:
    if not str(value).lstrip("#").isdigit():
        raise InputError(f"A conversation is a number, not {value!r}.")
    return int(str(value).lstrip("#"))


FILTERS: dict[str, Callable[[Any], Condition]] = {
    "conversation": lambda value: _m.conversation == _number(value),
    "user": lambda value: _like(func.coalesce(_m.user, ""), value),
    "agent": lambda value: or_(_like(_m.sender, value), _like(_m.receiver, value)),
    "sender": lambda value: _like(_m.sender, value),
    "receiver": lambda value: _like(_m.receiver, value),
    "domain": lambda value: or_(_in_domain(_m.sender, value), _in_domain(_m.receiver, value)),
    "performative": lambda value: _m.performative == str(value).lower(),
    "kind": lambda value: _like(_m.kind, value),
    "text": lambda value: _holding(str(value)),
}


def damaged(what: str) -> InputError:
    return InputError(f"The record is damaged: {what}.")


class Log:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.zone: str = repository.fact("settings")["timezone"]
        self._pruned: dict[str, int] = repository.fact("pruned") or {}
        self.pruned = self._pruned.get("seq", 0)
        """The messages up to this number were dropped by `prune`."""
        erased: dict[str, int] = repository.fact("erased") or {}
        self.erasure = erased.get("event", 0)
        """The event of the latest `erase`."""
        self.erased = erased.get("seq", 0)
        """Up to this number, `erase` has dropped some messages, and emptied others."""

    @property
    def cut_short(self) -> str:
        """Why a replay cannot start at the beginning, to follow "This run"."""
        erased_last = self.erasure > self._pruned.get("event", 0)
        return "had someone's data erased" if erased_last else "was pruned"

    def when(self, time: int) -> datetime:
        try:
            return local(time, self.zone)
        except ValueError, TypeError, OverflowError, OSError:
            raise damaged(f"{time!r} is not a time") from None

    def told(self, time: int, form: str = "%a %d %b %Y %H:%M:%S") -> str:
        """A local time in words, with its zone."""
        return f"{self.when(time):{form}} {self.zone}"

    def last_seq(self) -> int:
        """The number of the last message, even if it was pruned or erased."""
        return max(self.repository.last_message(), self.pruned, self.erased)

    def last_time(self) -> int:
        """Where the world's clock stood when the record ends."""
        message = self.message(self.last_seq())
        event = self.event(self.repository.last_event())
        if event is None:
            return self.repository.fact("start")["time"]
        times = [event.time]
        with well_formed():
            if event.kind == "advance":
                times.append(from_json(event.data)["until"])
            elif event.kind == "set_clock":
                times = [from_json(event.data)["time"]]
        if message and message.seq > event.after:
            times.append(message.time)
        return max(times)

    def refuse_pruned(self, conversation: int | str) -> None:
        """Raise an error if `prune` has dropped a conversation."""
        if 0 < _number(conversation) <= self._pruned.get("conversation", 0):
            raise InputError(f"Conversation {_number(conversation)} was pruned from this file.")

    def _instant(self, value: str | datetime) -> int:
        """A bare time of day means that time on the run's first day."""
        start = self.when(self.repository.fact("start")["time"])
        return instant(read_time(value, start.replace(hour=0, minute=0)))

    def where(self, **filters: Any) -> Condition:
        """The condition for some filters. Each takes a value or a list, and has a `not_` twin."""
        rules = FILTERS | {
            "since": lambda value: _m.time >= self._instant(value),
            "until": lambda value: _m.time < self._instant(value),
            "failures": lambda value: TROUBLE if value else true(),
        }
        conditions = []
        for name, value in filters.items():
            rule = rules.get(name.removeprefix("not_"))
            if rule is None:
                raise unknown("filter", name, rules)
            values = value if isinstance(value, list | tuple | set) else [value]
            matches = [rule(one) for one in values if one is not None]
            if matches:
                conditions.append(not_(or_(*matches)) if name.startswith("not_") else or_(*matches))
        return and_(true(), *conditions)

    def where_any(self, choices: Iterable[Mapping[str, Any]]) -> Condition:
        """The condition that a message passes at least one of some sets of filters."""
        return or_(false(), *(self.where(**filters) for filters in choices))

    def distinct(self, column: str) -> set[str]:
        """The values that a column of the log holds, such as `receiver`."""
        return set(self.repository.execute(select(_m[column]).distinct()).scalars())

    def explain_silence(self, **filters: Any) -> None:
        """Raise an error if a filter names something that the log has never seen."""
        for conversation in filters.get("conversation") or ():
            self.refuse_pruned(conversation)
        for name in ("user", "agent", "sender", "receiver", "domain", "performative", "kind"):
            for value in filters.get(name) or ():
                if set(value) & set("*?") or any(self.rows(FILTERS[name](value), first=1)):
                    continue
                if name == "user":
                    known = set(self.repository.user_names())
                elif name in ("performative", "kind"):
                    known = self.distinct(name)
                else:
                    known = self.distinct("sender") | self.distinct("receiver")
                if name == "domain":
                    known = set(map(domain_of, known)) - {""}
                elif name == "performative":
                    known |= {"request", "query", "inform", "failure"}
                if value not in known:
                    raise unknown(f"{name} in this log called", value, known)

    def rows(
        self,
        where: Condition | None = None,
        first: int | None = None,
        last: int | None = None,
        *,
        from_seq: int | None = None,
        to_seq: int | None = None,
        skip: int | None = None,
    ) -> Iterator[Any]:
        """The matching messages in order: all, the `first` so many after `skip`, or the `last`.

        `from_seq` and `to_seq` are the lowest and the highest number that a message may have.
        """
        query = select(*_ENVELOPE).where(true() if where is None else where)
        if from_seq is not None:
            query = query.where(_m.seq >= from_seq)
        if to_seq is not None:
            query = query.where(_m.seq <= to_seq)
        if last is not None:
            newest = query.order_by(_m.seq.desc()).limit(last)
            return iter(list(self._whole(reversed(self.repository.execute(newest).all()))))
        result = self.repository.execute(query.order_by(_m.seq).offset(skip).limit(first))
        return self._whole(self._fetched(result))

    def _whole(self, envelopes: Iterable[Any]) -> Iterator[LogRow]:
        """Several times as fast as letting SQLite call for each message's text."""
        said = self.repository.database.messages.said
        with well_formed():
            for envelope in envelopes:
                yield LogRow._make((*envelope, *said(envelope[0], envelope[-1])))

    def _fetched(self, result: Any) -> Iterator[Any]:
        """The driver's own rows, which come much faster."""
        with self.repository.database.explained():
            for rows in iter(lambda: result.cursor.fetchmany(1000), []):
                yield from rows

    def count(self, where: Condition, to_seq: int | None = None) -> int:
        """How many messages match, up to a number."""
        query = select(func.count()).select_from(messages).where(where)
        if to_seq is not None:
            query = query.where(_m.seq <= to_seq)
        return self.repository.execute(query).scalar_one()

    def gists(self, from_seq: int) -> Generator[tuple[Any, ...]]:
        """Who said what in each message, with its hash."""
        gist = _m.sender, _m.receiver, _m.performative, _m.kind, _m.status
        query = select(_m.seq, *gist).where(_m.seq >= from_seq).order_by(_m.seq)
        stored_hash = self.repository.database.messages.hash
        with closing(self.repository.execute(query)) as result, well_formed():
            for seq, sender, receiver, act, kind, status in self._fetched(result):
                yield sender, receiver, act, kind, status, stored_hash(seq, kind)

    def conversation_rows(
        self,
        where: Condition,
        first: int | None = None,
        last: int | None = None,
        *,
        after: int | None = None,
        before: int | None = None,
    ) -> Iterator[Any]:
        """A row for each conversation that holds a matching message, between two numbers."""
        if after is not None:
            where &= _m.conversation > after
        if before is not None:
            where &= _m.conversation < before
        return iter(self.repository.execute(self.conversations(where, first, last)))

    def conversation_frame(self, **filters: Any) -> "pd.DataFrame":
        return self.dated(self.repository.frame(self.conversations(self.where(**filters))), "time")

    def conversations(
        self, where: Condition, first: int | None = None, last: int | None = None
    ) -> Any:
        """The query for the conversations that hold a matching message, one row each."""
        order = _m.conversation if last is None else _m.conversation.desc()
        chosen = (
            select(_m.conversation).where(where).distinct().order_by(order).limit(last or first)
        )
        spans = (
            select(
                _m.conversation,
                func.min(_m.seq).label("first"),
                func.count().label("messages"),
                func.sum(cast(TROUBLE, Integer)).label("troubles"),
            )
            .where(_m.conversation.in_(chosen))
            .group_by(_m.conversation)
            .subquery()
        )
        opening = _m.time, _m.user, _m.receiver, _m.kind, _m.summary
        query = select(spans, *opening).join(messages, _m.seq == spans.c.first)
        return query.order_by(spans.c.conversation)

    def totals(self, where: Condition) -> list[tuple[str, int, int, int]]:
        """Each agent's name, messages sent and received, and troubles. Users count as one agent."""
        ends = [
            case((_like(end, "user:*"), "user:*"), else_=end) for end in (_m.sender, _m.receiver)
        ]
        query = select(*ends, func.count(), func.sum(cast(TROUBLE, Integer))).where(where)
        totals: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        for sender, receiver, number, troubles in self.repository.execute(query.group_by(*ends)):
            totals[sender][0] += number
            totals[receiver][1] += number
            for agent in {sender, receiver}:
                totals[agent][2] += troubles
        return [(agent, *totals[agent]) for agent in sorted(totals)]  # pyright: ignore

    def milestones(self, first: int = 0, last: int | None = None) -> list[Any]:
        """The events between two messages that send none of their own: imports, faults, marks."""
        e = events.c
        query = select(events).where(e.kind.not_in(ROUTINE), e.after >= first).order_by(e.id)
        if last is not None:
            query = query.where(e.after <= last)
        return self.repository.execute(query).all()

    def chain(self, seq: int, row_of: Callable[[int], Any] | None = None) -> list[Any]:
        """A message and those that led to it, earliest first, as far as they were not pruned.

        `row_of` finds a message by its number, for a fork whose messages are not in the file.
        """
        row_of = row_of or self.message
        row = row_of(seq)
        if row is None:
            raise self.missing(seq)
        rows = [row]
        while row.cause:
            self.check_cause(row)
            if row.cause <= self.pruned:
                break
            cause = row_of(row.cause)
            if cause is None:
                raise self.missing(row.cause)
            rows.append(cause)
            row = cause
        return rows[::-1]

    @staticmethod
    def check_cause(row: Any) -> None:
        """A cause comes before its effect. Otherwise a chain of causes might never end."""
        if row.cause and not (isinstance(row.cause, int) and 0 < row.cause < row.seq):
            raise damaged(f"message {row.seq} cannot have been caused by message {row.cause}")

    def missing(self, seq: int) -> InputError:
        """The error for a message that the log does not hold."""
        if not 1 <= seq <= self.last_seq():
            return InputError(f"There is no message {seq}.")
        if seq <= self.pruned:
            return InputError(f"Message {seq} was pruned, with all up to {self.pruned}.")
        if seq <= self.erased:
            return InputError(f"Message {seq} was erased with its user's data.")
        return damaged(f"message {seq} is missing")

    def message(self, seq: int) -> Any:
        return next(self.rows(_m.seq == seq), None)

    def first_at(self, time: int) -> Any:
        """The first message at or after a time."""
        set_back = select(events.c.id).where(events.c.kind == "set_clock").limit(1)
        if self.repository.execute(set_back).first():
            return next(self.rows(_m.time >= time, first=1), None)

        def first_from(seq: int) -> Any:
            return next(self.rows(first=1, from_seq=seq), None)

        # Times only rise here, so a binary search saves a scan of the whole log.
        numbers = range(1, self.repository.last_message() + 1)
        return first_from(bisect_left(numbers, time, key=lambda seq: first_from(seq).time) + 1)

    def event_summary(self, number: int) -> str:
        """An event in words, also if the record has lost it."""
        event = self.event(number)
        if event:
            return event.summary
        if number <= self._pruned.get("event", 0):
            return f"Event {number} was pruned"
        if number < self.erasure:
            return f"Event {number} was erased"
        return f"Event {number} is missing from the record"

    def event(self, number: int) -> Any:
        return self.repository.execute(select(events).where(events.c.id == number)).first()

    @well_formed()
    def as_dict(self, row: Any) -> dict[str, Any]:
        """A row with ISO times, and its content parsed."""
        times = {
            name: self.when(time).isoformat(timespec="milliseconds")
            for name, time in (("time", row.time), ("reply_by", row.reply_by))
            if time is not None
        }
        return row._asdict() | times | {"content": orjson.loads(row.content)}

    def dated(self, frame: "pd.DataFrame", *columns: str) -> "pd.DataFrame":
        import pandas as pd

        for name in columns:
            times = pd.to_datetime(frame[name].astype("Int64"), unit="ms", utc=True)
            frame[name] = times.dt.tz_convert(self.zone)
        return frame

    def frame(self, **filters: Any) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(list(self.rows(self.where(**filters))), columns=COLUMNS)
        frame["content"] = [orjson.loads(text) for text in frame["content"]]
        frame = frame.astype({"in_reply_to": "Int64", "cause": "Int64"})
        return self.dated(frame, "time", "reply_by")

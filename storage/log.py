"""Queries of the message log. They need no agents, so they work on a run made by other code."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

import orjson
from sqlalchemy import ColumnElement, and_, func, not_, or_, select, true

from ..domains.clock import instant, local, read_time
from ..domains.errors import InputError, unknown
from .repository import Repository
from .schema import events, messages

if TYPE_CHECKING:
    import pandas as pd

Condition = ColumnElement[bool]
_m = messages.c

TROUBLE = or_(_m.performative == "failure", _m.status != "delivered", _m.kind == "Deadline")


def _like(column: Any, pattern: Any) -> Condition:
    """Only * and ? are wildcards."""
    return column.op("GLOB", is_comparison=True)(str(pattern).replace("[", "[[]"))


def _in_domain(column: Any, domain: str) -> Condition:
    return and_(_like(column, f"*@{domain}"), not_(_like(column, "user:*")))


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
    "text": lambda value: or_(
        _m.summary.contains(value, autoescape=True), _m.content.contains(value, autoescape=True)
    ),
}


class Log:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.zone: str = repository.fact("settings")["timezone"]

    def when(self, time: int) -> datetime:
        return local(time, self.zone)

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
            if (rule := rules.get(name.removeprefix("not_"))) is None:
                raise unknown("filter", name, rules)
            values = value if isinstance(value, list | tuple | set) else [value]
            if matches := [rule(one) for one in values if one is not None]:
                conditions.append(not_(or_(*matches)) if name.startswith("not_") else or_(*matches))
        return and_(true(), *conditions)

    def rows(
        self, where: Condition, first: int | None = None, last: int | None = None
    ) -> Iterator[Any]:
        query = select(messages).where(where)
        if last is not None:
            return reversed(self.repository.execute(query.order_by(_m.seq.desc()).limit(last)).all())
        return iter(self.repository.execute(query.order_by(_m.seq).limit(first)))

    def message(self, seq: int) -> Any:
        return next(self.rows(_m.seq == seq), None)

    def event(self, number: int) -> Any:
        return self.repository.execute(select(events).where(events.c.id == number)).first()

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
        frame = self.repository.frame(select(messages).where(self.where(**filters)).order_by(_m.seq))
        frame["content"] = [orjson.loads(text) for text in frame["content"]]
        frame = frame.astype({"in_reply_to": "Int64", "cause": "Int64"})
        return self.dated(frame, "time", "reply_by")

"""All that a record holds on one user."""

from typing import Any

import orjson
from sqlalchemy import func, select

from . import schema
from .arrays import from_json
from .erasing import may_name
from .log import Log
from .mentions import Mentions
from .repository import Repository

_e, _m, _r = schema.events.c, schema.envelopes.c, schema.recommendations.c
_IN_TABLES = "rate", "visit", "state"
"""The rows of these events are given, and so the events need not be."""


def has_asked(repository: Repository, user: str) -> bool:
    """Whether a query went under this name, as an anonymous visitor's does."""
    query = select(_e.data).where(_e.kind == "query", may_name(Mentions([user], ()), _e.data))
    asked = [select(one.user).where(one.user == user).limit(1) for one in (_r, _m)]
    with repository.execute(query) as stored:
        if any(from_json(data)["user"] == user for data in stored.scalars()):
            return True
    return any(repository.execute(one).first() for one in asked)


def personal_data(repository: Repository, user: str) -> dict[str, Any]:
    """As JSON values. It leaves out what is about other people too, but says how much that is."""
    log = Log(repository)

    def dated(row: dict[str, Any]) -> dict[str, Any]:
        time = row.get("time")
        return row if time is None else row | {"time": log.when(time).isoformat()}

    def rows(table: Any, *names: str) -> list[dict[str, Any]]:
        query = select(*(table.c[name] for name in names)).where(table.c.user == user)
        found = repository.execute(query.order_by(table.c.id))
        return [dated(dict(zip(names, row, strict=True))) for row in found]

    def number(table: Any, *where: Any) -> int:
        return repository.execute(select(func.count()).select_from(table).where(*where)).scalar()

    lists = select(_r.time, _r.seq).where(_r.user == user).order_by(_r.conversation)
    return {
        "user": user,
        "ratings": rows(schema.ratings, "domain", "item", "rating", "tags", "time"),
        "visits": rows(schema.visits, "domain", "item", "count", "time"),
        "trust": rows(schema.statements, "other", "weight"),
        "events": [dated(event) for event in _events(repository, user)],
        "lists": [
            dated(orjson.loads(repository.database.lists.entry(seq)[0]) | {"time": time})
            for time, seq in repository.execute(lists)
        ],
        "statements_by_others": number(schema.statements, schema.statements.c.other == user),
        "log_messages": number(schema.envelopes, _m.user == user),
    }


def _events(repository: Repository, user: str) -> list[dict[str, Any]]:
    """Their joins with each standing context, leaves and queries, and the rulings on them."""
    naming = may_name(Mentions([user], ()), _e.data)
    query = select(_e.kind, _e.time, _e.data).where(_e.kind.not_in(_IN_TABLES), naming)
    found = []
    for kind, time, text in repository.execute(query.order_by(_e.id)):
        data = from_json(text)
        if kind == "rule" and user in data["users"]:
            found.append({"kind": kind, "time": time, "ruling": data["ruling"]})
        elif data.pop("user", None) == user:
            found.append({"kind": kind, "time": time, **data})
    return found

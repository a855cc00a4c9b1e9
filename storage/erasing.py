"""Take some users out of every table of a record. The caller holds the transaction."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from sqlalchemy import Table, bindparam, delete, func, insert, or_, select, true, union, update

from ..common.events import summary
from ..common.log_row import WITHHELD
from . import schema
from .arrays import from_json, to_json
from .log import Condition
from .mentions import Mentions
from .repository import Repository
from .schema import events, facts, series

_WORDS_OF_EVENTS = {"note": "text", "import": "source"}
_ABOUT_AGENTS = {"agent", "suspend", "resume", "fault", "alter", "inject"}
"""These events may name a user anywhere."""
_PAGE = 2000


def may_name(mentions: Mentions, *columns: Any) -> Condition:
    """A quick first sieve, which lets no row through unseen that names one of the users."""
    if not all(mentions.clues):
        return true()
    return or_(*(func.instr(column, clue) > 0 for column in columns for clue in mentions.clues))


def _pages(repository: Repository, key: Any, query: Any) -> Iterator[list[Any]]:
    """A query's rows in parts, between which its table may change. `key` is its first column."""
    query, last = query.order_by(key).limit(_PAGE), -1
    while rows := repository.execute(query.where(key > last)).all():
        yield rows
        last = rows[-1][0]


def _change_rows(repository: Repository, table: Table, rows: list[dict[str, Any]]) -> None:
    """Each dict has a row's primary key as `key`, and its new values."""
    if rows:
        (key,) = table.primary_key
        repository.execute(update(table).where(key == bindparam("key")), rows)


def delete_own_rows(repository: Repository, users: Collection[str]) -> dict[str, int]:
    """Returns how many went, by the name of their table. The blocks still hold their entries."""
    gone = {}
    for table in schema.metadata.tables.values():
        owners = [table.c[name].in_(users) for name in ("user", "other") if name in table.c]
        if owners:
            theirs = delete(table).where(or_(*owners))
            gone[schema.known_as(table)] = repository.execute(theirs).rowcount
    return gone


def has_tagged_ratings(repository: Repository, users: Collection[str]) -> bool:
    ratings = schema.ratings.c
    query = select(ratings.id).where(ratings.user.in_(users), ratings.tags != "").limit(1)
    return repository.execute(query).first() is not None


def forget_hashes_of_imports(repository: Repository, users: Collection[str]) -> None:
    """A hash would confirm a guess at their rows, and have the same file taken for a repeat."""
    theirs = [
        select(table.c.event).where(table.c[name].in_(users))
        for table in (schema.ratings, schema.visits, schema.statements)
        for name in ("user", "other")
        if name in table.c
    ]
    is_theirs = (events.c.kind == "import") & events.c.id.in_(union(*theirs))
    rows = repository.execute(select(events.c.id, events.c.data).where(is_theirs)).all()
    changed = [{"key": key, "data": to_json(from_json(data) | {"hash": ""})} for key, data in rows]
    _change_rows(repository, events, changed)


def clean_events(repository: Repository, mentions: Mentions) -> None:
    query = select(events.c.id, events.c.kind, events.c.data)
    for rows in _pages(repository, events.c.id, query.where(may_name(mentions, events.c.data))):
        gone, changed = [], []
        for number, kind, text in rows:
            data = from_json(text)
            cleaned = _cleaned(kind, data, mentions)
            if cleaned is None:
                gone.append(number)
            elif cleaned is not data:
                words = summary(kind, cleaned)
                changed.append({"key": number, "data": to_json(cleaned), "summary": words})
        repository.execute(delete(events).where(events.c.id.in_(gone)))
        _change_rows(repository, events, changed)


def _cleaned(kind: str, data: dict[str, Any], mentions: Mentions) -> dict[str, Any] | None:
    """An event's data without the users, or None if the event has to go."""
    if mentions.users & {data.get("user"), data.get("other")}:
        return None
    if kind in _ABOUT_AGENTS and mentions.in_value(list(data.values())):
        return None
    if kind == "rule" and mentions.users & set(data["users"]):
        others = [user for user in data["users"] if user not in mentions.users]
        return data | {"users": others} if others else None
    field = _WORDS_OF_EVENTS.get(kind)
    if field and mentions.in_text(data[field]):
        return data | {field: WITHHELD if kind == "note" else "a file"}
    return data


def clean_script_results(repository: Repository, mentions: Mentions) -> None:
    """A scenario's charts, measures and parameters may name anyone."""
    names = repository.execute(select(series.c.name).distinct()).scalars()
    repository.execute(delete(series).where(series.c.name.in_(filter(mentions.in_text, names))))
    charts, script = repository.fact("charts"), repository.fact("script")
    if charts:
        kept = [chart for chart in charts if not is_chart_of(chart, mentions)]
        _set_fact(repository, "charts", kept)
    if script:
        words = {name: "withheld" for name in script if mentions.in_value(script[name])}
        given = script["parameters"].items()
        parameters = {name: one for name, one in given if not mentions.in_value([name, one])}
        _set_fact(repository, "script", script | words | {"parameters": parameters})


def is_chart_of(chart: dict[str, Any], mentions: Mentions) -> bool:
    return mentions.in_value([chart["title"], chart["y"], chart["table"], *chart["x"].values()])


def _set_fact(repository: Repository, name: str, value: Any) -> None:
    repository.execute(update(facts).where(facts.c.name == name).values(value=json.dumps(value)))


def renumber_users(repository: Repository, names: list[str]) -> None:
    repository.execute(delete(schema.users))
    rows = [{"number": number, "name": name} for number, name in enumerate(names)]
    if rows:
        repository.execute(insert(schema.users), rows)


def delete_snapshots(repository: Repository) -> None:
    for table in (schema.snapshots, schema.arrays):
        repository.execute(delete(table))

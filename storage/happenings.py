"""What people did in a run, and where: the rows that the inspector's map plays."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import orjson
from sqlalchemy import exists, func, literal, null, select, union

from . import schema
from .log import TROUBLE, Condition, Log
from .repository import Repository

_c, _e, _m = schema.catalogue.c, schema.events.c, schema.messages.c
_lists, _ratings, _visits = schema.recommendations.c, schema.ratings.c, schema.visits.c

Happening = tuple[int, int, str, str | None, str | None, str | None, Any]
"""The event, its time, the kind, the user, the sub-domain, the item, and a value.

| Kind | Means | Value |
| `join`, `query` | As the event | The position that the user gave, if any |
| `leave` | As the event | |
| `rate`, `visit` | As the event, unless it takes something back | The rating |
| `named` | An import names the user | |
| `past` | An import brings ratings or visits of the place | How many |
"""


class Stored(NamedTuple):
    """An event, with its data parsed."""

    id: int
    after: int
    time: int
    kind: str
    data: dict[str, Any]


def _rows(repository: Repository, query: Any) -> list[Any]:
    """The driver's own tuples, which come much faster."""
    with repository.execute(query) as result, repository.database.explained():
        return result.cursor.fetchall()


def events_between(
    repository: Repository, kinds: Collection[str], after: int, upto: int
) -> Iterator[Stored]:
    """The events of some kinds whose ids lie above `after`, and no higher than `upto`."""
    query = select(_e.id, _e.after, _e.time, _e.kind, _e.data).order_by(_e.id)
    rows = _rows(repository, query.where(_e.id > after, _e.id <= upto, _e.kind.in_(kinds)))
    for number, messages, time, kind, data in rows:
        yield Stored(number, messages, time, kind, orjson.loads(data))


def time_of_event(repository: Repository, number: int) -> int | None:
    """If the record has lost that event, the time of the next."""
    query = select(_e.time).where(_e.id >= number).order_by(_e.id).limit(1)
    return repository.execute(query).scalar()


def catalogue_after(repository: Repository, event: int) -> list[Any]:
    """Rows of `event, time, domain, item, name, latitude, longitude`, in order of arrival."""
    facts = _c.domain, _c.item, _c.name, _c.latitude, _c.longitude
    query = select(_c.event, _e.time, *facts).join(schema.events, _e.id == _c.event)
    return _rows(repository, query.where(_c.event > event).order_by(_c.id))


def happenings(repository: Repository, after: int, upto: int) -> list[Happening]:
    """All that the events above `after` and up to `upto` brought, in their order."""
    found: list[Happening] = []
    imports: dict[int, Stored] = {}
    for event in events_between(repository, ("join", "leave", "query", "import"), after, upto):
        number, _, time, kind, data = event
        if kind == "import":
            imports[number] = event
        else:
            near = data.get("context", {}).get("near")
            found.append((number, time, kind, data["user"], data.get("domain"), None, near))
    for of in ("ratings", "visits", "statements"):
        times = {event.id: event.time for event in imports.values() if event.data["of"] == of}
        if times:
            found += _imported(repository, of, times)
    for kind, table, rating, stands in (
        ("rate", _ratings, _ratings.rating, _ratings.rating.is_not(None)),
        ("visit", _visits, null(), _visits["count"].is_not(None)),
    ):
        imported = select(_e.id).where(_e.id > after, _e.id <= upto, _e.kind == "import")
        live = table.event > after, table.event <= upto, table.event.not_in(imported)
        where = table.user, table.domain, table.item
        query = select(table.event, table.time, literal(kind), *where, rating)
        found += _rows(repository, query.where(*live, stands))
    return sorted(found, key=lambda row: row[0])


def _imported(repository: Repository, of: str, times: dict[int, int]) -> list[Happening]:
    """Whom some imports name, and how much they bring for each place. `times` is by event."""
    table = schema.metadata.tables[of].c
    theirs = table.event.between(min(times), max(times))
    people = [
        select(table.event, table[name]).where(theirs).distinct()
        for name in ("user", "other")
        if name in table
    ]
    found: list[Happening] = [
        (event, times[event], "named", user, None, None, None)
        for event, user in _rows(repository, union(*people))
        if event in times
    ]
    if of == "statements":
        return found
    amount = func.count(table.rating) if of == "ratings" else func.total(table["count"])
    place = table.event, table.domain, table.item
    return found + [
        (event, times[event], "past", None, domain, item, number)
        for event, domain, item, number in _rows(
            repository, select(*place, amount).where(theirs).group_by(*place)
        )
        if event in times
    ]


def troubled_queries(repository: Repository, after: int, upto: int) -> list[Any]:
    """The queries in which one of the messages above `after` and up to `upto` went wrong.

    Returns:
        Rows of `conversation, seq, time, user, receiver, answered`. They describe the query's
        first message, and whether a list came of it.
    """
    troubled = select(_m.conversation).where(_m.seq > after, _m.seq <= upto, TROUBLE)
    openings = select(func.min(_m.seq)).where(_m.conversation.in_(troubled))
    answered = exists().where(_lists.conversation == _m.conversation)
    query = select(_m.conversation, _m.seq, _m.time, _m.user, _m.receiver, answered)
    query = query.where(_m.seq.in_(openings.group_by(_m.conversation)), _m.kind == "Recommend")
    return _rows(repository, query.where(_m.user.is_not(None)).order_by(_m.seq))


def of_user(user: str) -> Condition:
    """The condition for the messages of one user, in whose name `*` is no wildcard."""
    return _m.user == user


def conversations_about(log: Log, domain: str, item: str, before: int, most: int) -> list[int]:
    """The latest conversations before one in which a place was rated, visited or listed."""
    repository = log.repository
    # A name cannot pass for this, since JSON escapes the quotes within a text.
    entry = f'"item":{orjson.dumps(item).decode()}'
    lists = select(_lists.conversation).where(_lists.conversation < before, _lists.domain == domain)
    lists = lists.where(func.instr(_lists.answer, entry) > 0)
    newest = lists.order_by(_lists.conversation.desc()).limit(most)
    found = list(repository.execute(newest).scalars())

    theirs = [
        select(table.event).where(table.domain == domain, table.item == item)
        for table in (_ratings, _visits)
    ]
    sent = _m.seq > _e.after, _m.event == _e.id, _m.kind.in_(("Rated", "Visited"))
    conversation = select(_m.conversation).where(*sent).order_by(_m.seq).limit(1).scalar_subquery()
    events = select(conversation).where(_e.id.in_(union(*theirs)), _e.kind.in_(("rate", "visit")))
    events = events.where(_e.after >= log.pruned, conversation < before)
    found += repository.execute(events.order_by(_e.id.desc()).limit(most)).scalars()
    return sorted(found)[-most:]

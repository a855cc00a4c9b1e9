"""Pages of the conversation list, and one conversation's messages."""

from typing import Any

from sqlalchemy import func, select

from ...common.addresses import domain_of, role_of
from ...common.errors import InputError
from ...storage import schema
from ...storage.log import Log
from ..log.sequence import lanes, sentence
from ..log.views import topic

_m = schema.messages.c

PAGE = 40
LONGEST_DIAGRAM = 200


def page(
    log: Log,
    text: str | None = None,
    user: str | None = None,
    kind: str | None = None,
    since: int | None = None,
    after: int | None = None,
    before: int | None = None,
) -> dict[str, Any]:
    """The conversations from a time, after a number or before one. By default, the latest.

    `kind` is a type of content, or `failures`. A `text` such as #12 names a conversation.
    """
    filters = {"failures": True} if kind == "failures" else {"kind": kind}
    numbered = text and text[0] == "#" and text[1:].isdecimal() and len(text) < 16
    where = log.where(**filters, user=user, **{"conversation" if numbered else "text": text})
    if since is not None and (first := log.first_at(since)):
        after = first.conversation - 1
    if after is None:
        where = where if before is None else where & (_m.conversation < before)
        rows = log.repository.execute(log.conversations(where, last=PAGE + 1)).all()
        earlier, later, rows = len(rows) > PAGE, before is not None, rows[-PAGE:]
    else:
        query = log.conversations(where & (_m.conversation > after), first=PAGE + 1)
        rows = log.repository.execute(query).all()
        earlier, later, rows = after > 0, len(rows) > PAGE, rows[:PAGE]
    shown = [row._asdict() | {"topic": topic(row)} for row in rows]
    return {"rows": shown, "earlier": earlier, "later": later}


def conversation(log: Log, id: int, step: int = 0) -> dict[str, Any]:
    """A conversation's messages or, of a very long one, the part that holds message `step`."""
    execute, where = log.repository.execute, log.where(conversation=id)
    counts = select(func.count(), func.count().filter(_m.seq < step))
    total, before = execute(counts.where(where)).one()
    if not total:
        log.refuse_pruned(id)
        raise InputError(f"There is no conversation {id}.")
    skipped = min(before, total - 1) // LONGEST_DIAGRAM * LONGEST_DIAGRAM
    query = select(schema.messages).where(where).order_by(_m.seq)
    rows = execute(query.offset(skipped).limit(LONGEST_DIAGRAM)).all()
    for row in rows:  # the page follows these from message to message
        log.check_cause(row)
    opening = execute(query.limit(1)).one()
    saved = schema.recommendations.c
    listed = execute(select(saved.conversation).where(saved.conversation == id)).first()
    return {
        "id": id,
        "topic": topic(opening),
        "kind": opening.kind,
        "user": opening.user,
        "domain": domain_of(opening.receiver),
        "listed": bool(listed),
        "total": total,
        "skipped": skipped,
        "previous": skipped and execute(query.offset(skipped - 1).limit(1)).one().seq,
        "lanes": [[agent, role_of(agent), domain_of(agent)] for agent in lanes(rows)],
        "events": {str(n): log.event_summary(n) for n in {row.event for row in rows}},
        "messages": [
            log.as_dict(row) | {"time": row.time, "sentence": sentence(row)} for row in rows
        ],
    }

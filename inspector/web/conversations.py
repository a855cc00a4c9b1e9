"""Pages of the conversation list, and one conversation's messages."""

from typing import Any

from ...common.addresses import domain_of, role_of
from ...common.errors import InputError
from ...storage.log import Log
from ...storage.saved import has_list
from ..log.sequence import lanes, sentence
from ..log.views import topic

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
    first = None if since is None else log.first_at(since)
    if first:
        after = first.conversation - 1
    if after is None:
        rows = list(log.conversation_rows(where, last=PAGE + 1, before=before))
        earlier, later, rows = len(rows) > PAGE, before is not None, rows[-PAGE:]
    else:
        rows = list(log.conversation_rows(where, first=PAGE + 1, after=after))
        earlier, later, rows = after > 0, len(rows) > PAGE, rows[:PAGE]
    shown = [row._asdict() | {"topic": topic(row)} for row in rows]
    return {"rows": shown, "earlier": earlier, "later": later}


def conversation(log: Log, id: int, step: int = 0) -> dict[str, Any]:
    """A conversation's messages or, of a very long one, the part that holds message `step`."""
    where = log.where(conversation=id)
    total, before = log.count(where), log.count(where, to_seq=step - 1)
    if not total:
        log.refuse_pruned(id)
        raise InputError(f"There is no conversation {id}.")
    skipped = min(before, total - 1) // LONGEST_DIAGRAM * LONGEST_DIAGRAM
    rows = list(log.rows(where, LONGEST_DIAGRAM, skip=skipped))
    for row in rows:  # the page follows these from message to message
        log.check_cause(row)
    opening = next(log.rows(where, first=1))
    return {
        "id": id,
        "topic": topic(opening),
        "kind": opening.kind,
        "user": opening.user,
        "domain": domain_of(opening.receiver),
        "listed": has_list(log.repository, id),
        "total": total,
        "skipped": skipped,
        "previous": next(log.rows(where, first=1, skip=skipped - 1)).seq if skipped else 0,
        "lanes": [[agent, role_of(agent), domain_of(agent)] for agent in lanes(rows)],
        "events": {str(n): log.event_summary(n) for n in {row.event for row in rows}},
        "messages": [
            log.as_dict(row) | {"time": row.time, "sentence": sentence(row)} for row in rows
        ],
    }

"""Pages of the conversation list, and one conversation's messages."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

from ...common.addresses import domain_of, role_of
from ...common.errors import InputError
from ...storage.log import Condition, Log
from ...storage.outcomes import DEGRADED, FAILED, message_numbers, outcomes, with_outcome
from ...storage.saved import has_list
from ..log.sequence import lanes, sentence
from ..log.views import topic
from .people import folded, named_by
from .search import matching, terms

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

    `kind` is a type of content, an outcome, or `failures` for any trouble. `opens` in the answer
    is the conversation to show first, and `named` the user whom the text names.
    """
    where = log.where(user=user and (named_by(log, user) or user)) & _of_kind(log, kind)
    where &= matching(log, text or "")
    if since is not None:
        after = last_begun_before(log, since)

    def exists(**bound: int) -> bool:
        return any(log.conversation_rows(where, first=1, **bound))

    if after is None:
        rows = list(log.conversation_rows(where, last=PAGE + 1, before=before))
        earlier, rows = len(rows) > PAGE, rows[-PAGE:]
        later = before is not None and exists(after=before - 1)
    else:
        rows = list(log.conversation_rows(where, first=PAGE + 1, after=after))
        later, rows = len(rows) > PAGE, rows[:PAGE]
        earlier = exists(before=after + 1)
    words = terms(text or "")
    shown = [entry | {"match": _match(log, entry, where, words)} for entry in entries(log, rows)]
    named = named_by(log, text.strip(), *words) if text and rows else None
    candidates = shown
    if named:  # their own, even if this page holds only conversations that mention them
        candidates = [row for row in shown if row["user"] == named]
        if not any(row["kind"] == "Recommend" for row in candidates) and (earlier or later):
            own = log.conversation_rows(where & log.where(user=named), last=PAGE)
            paged = after is not None or before is not None
            candidates = candidates if paged else [row._asdict() for row in own]
    opens = _likeliest(candidates, from_the_start=after is not None)
    return {"rows": shown, "earlier": earlier, "later": later, "opens": opens, "named": named}


def _of_kind(log: Log, kind: str | None) -> Condition:
    if kind in (DEGRADED, FAILED):
        return with_outcome(kind)
    return log.where(failures=True) if kind == "failures" else log.where(kind=kind)


def last_begun_before(log: Log, time: int) -> int:
    first = log.first_at(time)
    if first is None:
        return log.repository.last_conversation()
    last = first.conversation - 1
    while True:  # that message may belong to a conversation that was already under way
        row = next(log.conversation_rows(log.where(), first=1, after=last), None)
        if row is None or row.time >= time:
            return last
        last = row.conversation


def entries(log: Log, rows: Sequence[Any]) -> list[dict[str, Any]]:
    """Conversations for a list, each with its topic and its outcome."""
    ended = outcomes(log, [row.conversation for row in rows if row.troubles])
    return [
        row._asdict() | {"topic": topic(row), "outcome": ended.get(row.conversation, "")}
        for row in rows
    ]


def _match(log: Log, entry: dict[str, Any], where: Condition, words: list[str]) -> str | None:
    """The sentence for which a conversation was found, if its topic does not say."""
    unseen = [word for word in map(folded, words) if word not in folded(entry["topic"])]
    if not unseen:
        return None
    inside = map(sentence, log.rows(where & log.where(conversation=entry["conversation"]), 1))
    return next((said for said in inside if any(word in folded(said) for word in unseen)), None)


def _likeliest(rows: list[dict[str, Any]], from_the_start: bool) -> int | None:
    """The first from a time on or, among the latest, the one with most to look at."""
    if not rows:
        return None
    requests = [row for row in rows if row["kind"] == "Recommend"]
    return (rows[0] if from_the_start else (requests or rows)[-1])["conversation"]


def conversation(log: Log, id: int, step: int = 0) -> dict[str, Any]:
    """A conversation's messages or, of a very long one, the part that holds message `step`.

    `steps` has the numbers of all its messages.
    """
    where, steps = log.where(conversation=id), message_numbers(log, id)
    if not steps:
        log.refuse_pruned(id)
        raise InputError(f"There is no conversation {id}.")
    position = min(bisect_left(steps, step), len(steps) - 1)
    skipped = position - position % LONGEST_DIAGRAM
    rows = list(log.rows(where, LONGEST_DIAGRAM, skip=skipped))
    for row in rows:  # the page follows these from message to message
        log.check_cause(row)
    opening = next(log.rows(where, first=1))
    is_request = opening.kind == "Recommend"
    return diagram(log, opening, rows, skipped, len(steps)) | {
        "method": log.as_dict(opening)["content"].get("method") if is_request else None,
        "listed": has_list(log.repository, id),
        "outcome": outcomes(log, [id])[id],
        "steps": steps,
        "events": {str(n): log.event_summary(n) for n in {row.event for row in rows}},
        "heard": list(_heard(log, where, opening.receiver)) if is_request else [],
    }


def diagram(
    log: Log, opening: Any, rows: Sequence[Any], skipped: int, total: int
) -> dict[str, Any]:
    """What a sequence diagram needs: some of a conversation's `total` rows, after `skipped`."""
    return {
        "id": opening.conversation,
        "topic": topic(opening),
        "kind": opening.kind,
        "user": opening.user,
        "domain": domain_of(opening.receiver),
        "total": total,
        "skipped": skipped,
        "lanes": [[agent, role_of(agent), domain_of(agent)] for agent in lanes(rows)],
        "messages": [
            log.as_dict(row) | {"time": row.time, "sentence": sentence(row)} for row in rows
        ],
    }


def _heard(log: Log, where: Condition, leader: str) -> Iterator[dict[str, Any]]:
    """How many users each reply to the leading agent names, and as what."""
    replies = log.where(receiver=leader, kind=["Similar", "Trusted", "Distrusted"])
    for row in log.rows(where & replies):
        content = log.as_dict(row)["content"]
        for field, what in _fields(row, content).items():
            digest = content.get(field)
            if row.status == "delivered" and isinstance(digest, dict) and "top" in digest:
                yield digest | {"seq": row.seq, "what": what, "bad": row.kind == "Distrusted"}


def _fields(row: Any, content: dict[str, Any]) -> dict[str, str]:
    if row.kind == "Similar":
        return {"similarity": f"compared in {domain_of(row.sender)}"}
    if row.kind == "Trusted" and "records" in content:
        return {"direct": "stated trust"}
    if row.kind == "Trusted":
        return {"direct": "trusted", "propagated": "trusted through others"}
    if content.get("for_all"):
        return {"direct": "banned or screened out"}
    return {"direct": "distrusted", "propagated": "foes of friends"}

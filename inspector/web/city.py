"""The run as the map plays it, from the record alone.

The page asks for the `outline`, and then reads the run a `window` at a time. To follow a live run,
it asks for what has come after the last event that it holds.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.addresses import domain_of
from ...common.errors import InputError
from ...common.events import summary
from ...storage import happenings
from ...storage.arrays import well_formed
from ...storage.log import Log
from .conversations import entries, last_begun_before
from .overview import run

WINDOW_EVENTS = 30_000
WINDOW_MESSAGES = 100_000
MOST_WINDOWS = 20
"""Each window costs a pass over the ratings, so a very long run gets wider ones."""
PAGE = 12
_MARKED = "note", "import", "rule", "suspend", "resume", "fault", "mend", "erase", "set_clock"


@well_formed()
def outline(log: Log, after: int = 0) -> dict[str, Any]:
    """The run's span, and the places and marks that came after an event."""
    record, about = log.repository, run(log)
    last, pruned = record.last_event(), record.fact("pruned") or {}
    marked = happenings.events_between(record, _MARKED, after, last)
    began = record.fact("start")
    return {
        # If this changes, what the page has read so far is no longer true.
        "edition": [began["time"], began["seed"], pruned.get("event", 0), log.erasure],
        "start": about["start"],
        "end": about["end"],
        "middle": happenings.time_of_event(record, (pruned.get("event", 0) + last + 1) // 2),
        "events": last,
        "messages": log.last_seq(),
        "users": record.user_count(),
        "pruned": bool(pruned.get("event")),
        "erased": bool(log.erasure),
        "real_clock": record.fact("settings").get("clock") == "real",
        "logged": began.get("log", True),
        "catalogue": happenings.catalogue_after(record, after),
        "marks": [_mark(event) for event in marked],
    }


def _mark(event: happenings.Stored) -> dict[str, Any]:
    data = event.data
    return {
        "event": event.id,
        "after": event.after,
        "time": data["time"] if event.kind == "set_clock" else event.time,
        "kind": event.kind,
        "text": summary(event.kind, data),
        "name": data.get("name"),
        # A rule for a number of messages ends by itself, and no event says when.
        "lasts": event.kind == "suspend" or (event.kind == "fault" and not data.get("times")),
    }


@well_formed()
def window(log: Log, after: int, upto: int) -> dict[str, Any]:
    """The first of what happened after one event and up to another. `reached` says how much.

    Each column has an entry for each happening. Numbers of events and times are given as the step
    from the one before, and a text as its place in the column's `values`.
    """
    reached = min(upto, after + max(WINDOW_EVENTS, upto // MOST_WINDOWS))
    rows = happenings.happenings(log.repository, after, reached)
    events, times, kinds, users, domains, items, values = _columns(rows, 7)
    return {
        "reached": reached,
        "event": _steps(events),
        "time": _steps(times),
        "kind": _coded(kinds),
        "user": _coded(users),
        "domain": _coded(domains),
        "item": _coded(items),
        "value": values,
    }


def _columns(rows: Sequence[Sequence[Any]], width: int) -> list[list[Any]]:
    return [[row[at] for row in rows] for at in range(width)]


def _steps(numbers: Sequence[int]) -> np.ndarray:
    return np.diff(np.array(numbers, np.int64), prepend=0)


def _coded(texts: Sequence[str | None]) -> dict[str, Any]:
    codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
    return {"values": list(codes), "codes": [codes[text] for text in texts]}


def troubles(log: Log, after: int, upto: int) -> dict[str, Any]:
    """The queries in which something went wrong, in a window between two messages."""
    reached = min(upto, max(after, log.pruned) + WINDOW_MESSAGES)
    found = happenings.troubled_queries(log.repository, after, reached)
    rows = [
        [conversation, seq, time, user, domain_of(receiver), bool(answered)]
        for conversation, seq, time, user, receiver, answered in found
    ]
    return {"reached": reached, "rows": rows}


def conversations(
    log: Log,
    user: str | None = None,
    domain: str | None = None,
    item: str | None = None,
    until: int | None = None,
    before: int | None = None,
) -> dict[str, Any]:
    """A user's or a place's latest conversations, newest first: up to a time, or before one."""
    if before is None:
        last = log.repository.last_conversation()
        before = 1 + (last if until is None else last_begun_before(log, until + 1))
    if user is not None:
        where = happenings.of_user(user)
    elif domain is not None and item is not None:
        numbers = happenings.conversations_about(log, domain, item, before, PAGE + 1)
        where = log.where(conversation=numbers or 0)
    else:
        raise InputError("The address lacks a user, or else a domain and an item.")
    rows = list(log.conversation_rows(where, last=PAGE + 1, before=before))[::-1]
    return {"rows": entries(log, rows[:PAGE]), "earlier": len(rows) > PAGE}


QUESTIONS = {
    "city": outline,
    "city-window": window,
    "city-troubles": troubles,
    "city-conversations": conversations,
}

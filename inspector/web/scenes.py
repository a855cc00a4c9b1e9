"""What the what-if view shows: a conversation, the message in hand, and the list it ends in."""

from collections.abc import Sequence
from typing import Any

from ...domains.answer import Answer
from ...storage.explained import saved_list
from ...storage.log import Log
from ...storage.saved import has_list, latest_lists
from ..log.comparing import refuse_unlogged
from .conversations import diagram
from .lists import described

_AROUND = 250
"""A diagram holds at most this many messages on either side of the one in hand."""


def listed(answer: Answer | None) -> dict[str, Any] | None:
    return None if answer is None else described(answer)


def recorded_answer(log: Log, conversation: int) -> Answer | None:
    record = log.repository
    return saved_list(record, conversation).answer if has_list(record, conversation) else None


def talk(log: Log, rows: Sequence[Any], seq: int) -> dict[str, Any]:
    """A conversation for the sequence diagram, around one of its messages."""
    at = [row.seq for row in rows].index(seq)
    skipped = max(at - _AROUND, 0)
    shown, ends = rows[skipped : at + _AROUND + 1], [rows[0].seq, rows[-1].seq]
    return diagram(log, rows[0], shown, skipped, len(rows)) | {"ends": ends}


def _latest_request(log: Log) -> int:
    """The start of the latest list's conversation or, without one, the last message."""
    for latest in latest_lists(log.repository, 1):
        for row in log.rows(log.where(conversation=latest.conversation), first=1):
            return row.seq
    return log.last_seq()


def recorded(log: Log, step: int | None = None) -> dict[str, Any]:
    """The scene before any change. It needs no replay, so the view opens at once."""
    refuse_unlogged(log.repository)
    if not log.repository.last_message():
        return {"talk": None}
    seq = _latest_request(log) if step is None else max(1, min(step, log.last_seq()))
    row = log.message(seq)
    if row is None:
        raise log.missing(seq)
    rows = list(log.rows(log.where(conversation=row.conversation)))
    return {
        "origin": 0,
        "seq": seq,
        "talk": talk(log, rows, seq),
        "after": listed(recorded_answer(log, row.conversation)),
        "changes": [],
    }

"""What became of a conversation, and conditions on what a list of conversations shows."""

import json
from collections.abc import Collection, Iterable

from sqlalchemy import and_, case, func, or_, select

from .log import TROUBLE, Condition, Log
from .schema import messages

_m = messages.c

DEGRADED, FAILED = "degraded", "failed"
_DELIVERED = _m.status == "delivered"
_ANSWER = and_(_m.kind == "Recommended", _DELIVERED)
_FATAL = or_(
    _m.kind == "Recommend",  # with no answer
    _m.performative == "failure",
    and_(_m.cause.is_(None), ~_DELIVERED),
)
OUTCOME = case(
    (~func.max(TROUBLE), ""),
    (func.max(_ANSWER), DEGRADED),
    (func.max(_FATAL), FAILED),
    else_=DEGRADED,
)
"""Of a conversation's messages: failed if its purpose was missed, degraded if it was met in spite
of some trouble, and otherwise empty."""


def outcomes(log: Log, conversations: Collection[int]) -> dict[int, str]:
    query = select(_m.conversation, OUTCOME).where(_m.conversation.in_(conversations))
    return dict(log.repository.execute(query.group_by(_m.conversation)).all())


def message_numbers(log: Log, conversation: int) -> list[int]:
    query = select(_m.seq).where(_m.conversation == conversation).order_by(_m.seq)
    return list(log.repository.execute(query).scalars())


def _in_conversations(having: Condition, among: Condition | None = None) -> Condition:
    chosen = select(_m.conversation).group_by(_m.conversation).having(having)
    if among is not None:
        chosen = chosen.where(_m.conversation.in_(select(_m.conversation).where(among)))
    return _m.conversation.in_(chosen)


def with_outcome(outcome: str) -> Condition:
    """The messages of the conversations that ended so."""
    return _in_conversations(OUTCOME.is_(outcome), among=TROUBLE)


def with_length(length: int) -> Condition:
    """The messages of the conversations that have so many."""
    return _in_conversations(func.count() == length)


def of_kind_spelled(letters: str) -> Condition:
    """The messages of a kind, in any case."""
    return _m.kind.collate("NOCASE") == letters


def in_periods(starts: Iterable[int], width: int) -> Condition:
    """The messages in some periods of time, each of which starts at a multiple of `width`."""
    numbers = func.json_each(json.dumps([start // width for start in starts]))
    return (_m.time // width).in_(select(numbers.table_valued("value").c.value))

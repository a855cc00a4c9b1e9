"""JADE's Sniffer: each delivered message as a row of the log."""

from typing import Any

import orjson

from ..common.ids import Names
from ..common.log_row import LogRow, hash_of
from .platform.message import Delivery
from .readable import readable


def sniffed(delivery: Delivery, users: Names) -> tuple[Any, ...]:
    """What is stored of a message: the fields of its `LogRow`, but for the hash."""
    seq, time, status, message = delivery
    act, sender, receiver, content, conversation, asked, deadline, cause, event, user = message
    shown = readable(content, users)
    return (
        seq, time, conversation, act, sender, receiver, asked, deadline, cause, event, user, status,
        type(content).__name__, content.sentence(shown), orjson.dumps(shown).decode(),
    )  # fmt: skip


def log_row(delivery: Delivery, users: Names) -> LogRow:
    fields = sniffed(delivery, users)
    kind, _, content = fields[-3:]
    return LogRow._make((*fields, hash_of(kind, content.encode())))

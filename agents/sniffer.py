"""JADE's Sniffer: each delivered message as a row of the log."""

from typing import NamedTuple

import orjson
from xxhash import xxh3_64_hexdigest

from ..common.ids import Names
from .platform.message import Delivery, Failure
from .readable import readable


class LogRow(NamedTuple):
    """The columns of the `messages` table."""

    seq: int
    time: int
    conversation: int
    performative: str
    sender: str
    receiver: str
    in_reply_to: int | None
    reply_by: int | None
    cause: int | None
    event: int
    user: str | None
    status: str
    kind: str
    summary: str
    content: str
    hash: str
    """Of the whole content, since a large value's digest holds a hash of all of it."""


def log_row(delivery: Delivery, users: Names) -> LogRow:
    seq, time, status, message = delivery
    act, sender, receiver, content, conversation, asked, deadline, cause, event, user = message
    shown = readable(content, users)
    text = orjson.dumps(shown)
    # A traceback holds paths and line numbers, which differ between equal runs.
    hashed = content.reason.encode() if type(content) is Failure else text
    return tuple.__new__(LogRow, (
        seq, time, conversation, act, sender, receiver, asked, deadline, cause, event, user, status,
        type(content).__name__, content.sentence(shown), text.decode(), xxh3_64_hexdigest(hashed),
    ))  # fmt: skip

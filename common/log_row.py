"""A delivered message as the log holds it."""

from typing import NamedTuple

import orjson
from xxhash import xxh3_64_hexdigest

WITHHELD = "Withheld, as it named someone whose data was erased"
FATES = {
    "dropped": "dropped",
    "lost": "lost: an agent is suspended",
    "late": "too late",
}
"""What became of a message that was not handled, by its status."""


class LogRow(NamedTuple):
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


def hash_of(kind: str, content: bytes) -> str:
    """It covers the whole content, since a large value's digest holds a hash of all of it."""
    # A traceback holds paths and line numbers, which differ between equal runs.
    hashed = orjson.loads(content)["reason"].encode() if kind == "Failure" else content
    return xxh3_64_hexdigest(hashed)

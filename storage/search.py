"""Find the messages that hold some words, in any order, case and script."""

from functools import lru_cache
from unicodedata import normalize

import numpy as np

from ..common.addresses import domain_of
from ..common.log_row import MISHAPS
from .blocks import STRETCH, Blocks, Sql, ends_of, entries_of

_LAST_ASCII = 127
_TURKISH_I = {"İ": "i", "ı": "i"}
"""Unicode's own folding keeps these apart from i and I."""
_ROUTES = """
    SELECT id, performative, sender, receiver, kind, status FROM routes
    WHERE id IN (SELECT route FROM envelopes WHERE seq BETWEEN ? AND ?)
"""
_USERS = "SELECT group_concat(DISTINCT 'user:' || user) FROM envelopes WHERE seq BETWEEN ? AND ?"
_ENVELOPES = "SELECT seq, route, user FROM envelopes WHERE seq BETWEEN ? AND ?"


def folded(text: bytes) -> bytes:
    """UTF-8 without case. On text that is mostly ASCII, this is far quicker than `casefold`."""
    lowered = text.lower()
    if not text.isascii():
        codes = np.frombuffer(text, np.uint8)
        for letter in set(codes[codes > _LAST_ASCII].tobytes().decode(errors="ignore")):
            plain = _TURKISH_I.get(letter) or letter.casefold()
            if plain != letter:
                lowered = lowered.replace(letter.encode(), plain.encode())
    return lowered


@lru_cache(maxsize=10_000)
def _route_shown(act: str, sender: str | None, receiver: str | None, kind: str, status: str) -> str:
    """What a line of the log, or the topic of a conversation, shows of a route."""
    domain = domain_of(receiver or "")
    parts = act, sender, receiver, domain and f"[{domain}]", kind == "Tick" and "Periodic"
    mishap = f" [{MISHAPS[status]}]" if status in MISHAPS else ""
    return " ".join(part for part in parts if part) + mishap


class Search:
    """It works on a stretch of the log at a time, so a query that wants few messages reads few."""

    def __init__(self, sql: Sql, texts: Blocks) -> None:
        self._sql, self._texts = sql, texts
        self._matches = lru_cache(maxsize=64)(self._search)

    def forget(self) -> None:
        """Call this when the log may have changed."""
        self._matches.cache_clear()

    def holds(self, seq: int, text: str) -> bool:
        """Whether a message holds each word of a text."""
        return seq in self._matches(text, seq // STRETCH)

    def _search(self, text: str, stretch: int) -> set[int]:
        words = [folded(word.encode()) for word in normalize("NFC", text).split()]
        ends, blocks = ends_of(stretch), self._texts.of_stretch(stretch)
        routes = {number: route for number, *route in self._sql(_ROUTES, ends)}
        shown = {number: _route_shown(*route) for number, route in routes.items()}
        ((users,),) = self._sql(_USERS, ends)
        names = folded(" ".join([users or "", *shown.values()]).encode())
        unnamed = [word for word in words if word not in names]
        if unnamed:
            said = folded(b"".join([block.text for block in blocks]))
            if not all(word in said for word in unnamed):
                return set()
        entries, lines = entries_of(blocks), {}
        for seq, route, user in self._sql(_ENVELOPES, ends):
            if seq in entries and route in routes:
                name = f"user:{user}" if None in routes[route] else user or ""
                lines[seq] = b" ".join([f"{shown[route]} {name}".encode(), *entries[seq]])
        return _holding(lines, words)


def _holding(lines: dict[int, bytes], words: list[bytes]) -> set[int]:
    # They are folded in one go, with a byte between them that UTF-8 never uses.
    each = folded(b"\xff".join(lines.values())).split(b"\xff")
    found = list(zip(lines, each, strict=False))
    for word in words:
        found = [(seq, line) for seq, line in found if word in line]
    return {seq for seq, _ in found}

"""Find the messages that hold some words, in any order, case and script.

A first sieve rules out whole stretches of the log. The messages of the others are looked at only
when a query comes to them, so one that wants few reads few.
"""

import json
from functools import cached_property, lru_cache
from unicodedata import normalize

import numpy as np

from ..common.addresses import domain_of
from ..common.ids import without_case
from ..common.log_row import FATES
from .blocks import STRETCH, Blocks, Sql, ends_of, entries_of

_LAST_ASCII = 127
_STRETCHES_KEPT = 8
_BETWEEN_LINES = b"\xff"
"""UTF-8 never uses this byte."""
_ROUTES = "SELECT id, performative, sender, receiver, kind, status FROM routes"
_IN_STRETCH = "FROM envelopes WHERE seq BETWEEN ? AND ?"
_ENDS = "SELECT (SELECT min(seq) FROM envelopes), (SELECT max(seq) FROM envelopes)"


def folded(text: bytes) -> bytes:
    """`without_case` for UTF-8. On text that is mostly ASCII, this way is far quicker."""
    codes = np.frombuffer(text, np.uint8)
    others = set(codes[codes > _LAST_ASCII].tobytes().decode(errors="ignore"))
    lowered = text.lower()
    for letter in others:
        plain = without_case(letter)
        if plain != letter:
            lowered = lowered.replace(letter.encode(), plain.encode())
    return lowered


def _shown(act: str, sender: str | None, receiver: str | None, kind: str, status: str) -> str:
    """What a line of the log, or the topic of a conversation, shows of a route.

    It ends where the user's name is to follow.
    """
    domain = domain_of(receiver or "")
    parts = [act, sender, receiver, domain and f"[{domain}]", kind == "Tick" and "Periodic"]
    parts.append(status in FATES and f"[{FATES[status]}]")
    return " ".join(part for part in parts if part) + (" " if sender and receiver else " user:")


class Search:
    def __init__(self, sql: Sql, texts: Blocks, text: str) -> None:
        self._sql, self._texts = sql, texts
        self._words = [folded(word.encode()) for word in normalize("NFC", text).split()]
        self._routes = {route[0]: folded(_shown(*route[1:]).encode()) for route in sql(_ROUTES)}
        # The sieve sees the two halves of user:asha apart.
        parts = {part for word in self._words for part in word.split(b":")}
        self._routes_with = {
            part: {route for route, shown in self._routes.items() if part in shown}
            for part in parts
        }
        self.matches = lru_cache(maxsize=_STRETCHES_KEPT)(self._matches)

    @cached_property
    def stretches(self) -> str:
        """Those that may hold a match, as JSON."""
        ((first, last),) = self._sql(_ENDS)
        every = range(first // STRETCH, last // STRETCH + 1) if last else ()
        # With matches at both ends, a query soon has a page of them, and needs no sieve.
        common = every and self.matches(every[0]) and self.matches(every[-1])
        return json.dumps([stretch for stretch in every if common or self._may_match(stretch)])

    def _may_match(self, stretch: int) -> bool:
        ends, taken = ends_of(stretch), set()
        if any(self._routes_with.values()):
            taken = {route for (route,) in self._sql(f"SELECT DISTINCT route {_IN_STRETCH}", ends)}
        sought = [part for part, routes in self._routes_with.items() if routes.isdisjoint(taken)]
        if not sought:
            return True
        ((users,),) = self._sql(f"SELECT CAST(group_concat(user) AS BLOB) {_IN_STRETCH}", ends)
        # Each long text is let go before the next is made, which spares the allocator much work.
        said = folded(b"".join([block.text for block in self._texts.of_stretch(stretch)]))
        names = folded(users or b"")
        return all(part in names or part in said for part in sought)

    def _matches(self, stretch: int) -> set[int]:
        entries = entries_of(self._texts.of_stretch(stretch))
        rows = self._sql(f"SELECT seq, route, coalesce(user, '') {_IN_STRETCH}", ends_of(stretch))
        lines = [
            b" ".join([self._routes.get(route, b"") + user.encode(), *entries.get(seq, ())])
            for seq, route, user in rows
        ]
        each = folded(_BETWEEN_LINES.join(lines)).split(_BETWEEN_LINES)
        found = list(zip(rows, each, strict=False))
        for word in self._words:
            found = [(row, line) for row, line in found if word in line]
        return {row[0] for row, _ in found}

"""How a message is stored: its envelope as a row, and its sentence and content in a block.

The hash is not stored, because it follows from the content.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from ..common.log_row import WITHHELD, LogRow, hash_of
from .blocks import STRETCH, Blocks, Sql
from .inserting import insert_columns
from .schema import envelopes, message_blocks, routes
from .search import Search

WITHHELD_ENTRY = WITHHELD.encode(), b"{}"
_WIDTH = len(LogRow._fields) - 1

_NAMES = routes.columns.keys()[1:]
_FIND_ROUTE = f"SELECT id FROM routes WHERE {' AND '.join(f'{name} IS ?' for name in _NAMES)}"
_ADD_ROUTE = f"INSERT INTO routes VALUES (NULL{', ?' * len(_NAMES)})"


class Messages:
    def __init__(self, sql: Sql) -> None:
        self._sql = sql
        self.texts = Blocks(sql, message_blocks, 2, "the content of message")
        """Each message's sentence and content."""
        self._search_for = lru_cache(maxsize=None)(partial(Search, sql, self.texts))

    def forget(self) -> None:
        """Call this when the log may have changed."""
        self.texts.forget()
        self._search_for.cache_clear()

    def said(self, seq: int, kind: str) -> tuple[str, str, str]:
        """A message's sentence, content and hash."""
        sentence, content = self.texts.entry(seq)
        return sentence.decode(), content.decode(), self.hash(seq, kind)

    def hash(self, seq: int, kind: str) -> str:
        entry = self.texts.entry(seq)
        return "" if entry == WITHHELD_ENTRY else hash_of(kind, entry[1])

    def sql_functions(self) -> dict[str, Callable[..., Any]]:
        """What `schema.messages` and `Log.where` call in their queries."""
        return {
            "sentence_of": lambda seq: self.texts.entry(seq)[0].decode(),
            "content_of": lambda seq: self.texts.entry(seq)[1].decode(),
            "hash_of": self.hash,
            "stretches_with": lambda text: self._search_for(text).stretches,
            "holds": lambda seq, text: seq in self._search_for(text).matches(seq // STRETCH),
        }

    def write(self, cells: list[Any]) -> None:
        """Store some of the sniffer's `sniffed`, laid end to end."""
        (
            seq, time, conversation, act, sender, receiver, asked, deadline, cause, event, user,
            status, kind, sentence, content,
        ) = (cells[at::_WIDTH] for at in range(_WIDTH))  # fmt: skip
        self.forget()
        self.texts.add(seq, list(map(str.encode, sentence)), list(map(str.encode, content)))
        own = [name and f"user:{name}" for name in user]
        ends = [_unless_own(addresses, own) for addresses in (sender, receiver)]
        taken = list(zip(act, *ends, kind, status, strict=True))
        numbers = {route: self._route_number(route) for route in dict.fromkeys(taken)}
        route = list(map(numbers.__getitem__, taken))
        columns = seq, time, conversation, route, asked, deadline, cause, event, user
        insert_columns(self._sql, envelopes, *columns)

    def _route_number(self, route: tuple[Any, ...]) -> int:
        found = self._sql(_FIND_ROUTE, route)
        if not found:
            self._sql(_ADD_ROUTE, route)
            found = self._sql("SELECT last_insert_rowid()")
        return found[0][0]


def _unless_own(addresses: list[str], own: list[str | None]) -> list[str | None]:
    """None in place of the user's own agent, so that all users share their routes."""
    return [None if one == theirs else one for one, theirs in zip(addresses, own, strict=True)]

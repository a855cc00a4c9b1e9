"""Whether a text or a JSON value names one of some users."""

import re
from collections.abc import Collection, Iterable
from typing import Any

_NEVER_ESCAPED = re.compile(r"[A-Za-z0-9@._+ -]+")
_NOT_USERS = {"item", "items", "why", "tags", "context", "method", "hash"}
"""The fields of the stock messages that hold places, or what another user has said."""
_BY_NAME = {"top", "via", "missing"}
"""The fields whose keys are users or agents. Other keys are tourtrust's own words."""
_OF_ANY_SHAPE = {"model", "models"}
"""The fields that a user's own method can fill."""


def _as_words(names: Iterable[str]) -> re.Pattern[str]:
    """It finds a name, also as an error message quotes it, but not inside a longer word."""
    spellings = {form for name in names for form in (name, repr(name)[1:-1], ascii(name)[1:-1])}
    longest_first = map(re.escape, sorted(spellings, key=len, reverse=True))
    return re.compile(f"(?<![A-Za-z0-9])(?:{'|'.join(longest_first) or '(?!)'})(?![A-Za-z0-9])")


class Mentions:
    """In doubt it says yes, since what it finds is only ever a log's wording, and never data.

    Args:
        users: Their ids.
        other_ids: Those of other users and of places. `ana-maria` is no mention of `ana`.
    """

    def __init__(self, users: Collection[str], other_ids: Iterable[str]) -> None:
        self.users = frozenset(users)
        self._ours = _as_words(users)
        longer = (name for name in other_ids if name not in self.users and self._ours.search(name))
        self._longer = _as_words(longer)
        self.clues = [max(_NEVER_ESCAPED.findall(user), key=len, default="") for user in users]
        """Any stored text that names one of the users holds one of these, however it is escaped."""
        self._any_clue = re.compile("|".join(map(re.escape, self.clues)).encode())

    def may_be_in(self, stored: bytes) -> bool:
        """A quick first sieve, which lets nothing through unseen that names one of the users."""
        return self._any_clue.search(stored) is not None

    def in_text(self, text: str) -> bool:
        return bool(self._ours.search(text) and self._ours.search(self._longer.sub(" ", text)))

    def in_value(self, value: Any) -> bool:
        """Whether any text or key does."""
        if isinstance(value, dict):
            return any(map(self.in_value, value.items()))
        if isinstance(value, list | tuple):
            return any(map(self.in_value, value))
        return isinstance(value, str) and self.in_text(value)

    def in_stock_content(self, value: Any) -> bool:
        """Like `in_value`, for a message of tourtrust's own, whose fields are known."""
        if isinstance(value, dict):
            return any(self._in_field(name, part) for name, part in value.items())
        if isinstance(value, list):
            return any(map(self.in_stock_content, value))
        return self.in_value(value)

    def _in_field(self, name: str, value: Any) -> bool:
        if name in _BY_NAME or name in _OF_ANY_SHAPE:
            return self.in_value(value)
        return name not in _NOT_USERS and self.in_stock_content(value)

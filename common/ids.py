"""Text ids and the numbers that stand for them in arrays."""

from bisect import bisect_left
from collections.abc import Iterable
from unicodedata import normalize

import numpy as np
from xxhash import xxh3_64_intdigest

from .errors import InputError

MAX_ID_LENGTH = 500
_TURKISH_I = str.maketrans("İı", "ii", "\N{COMBINING DOT ABOVE}")
"""Unicode's own folding keeps these apart from i and I, and `lower` leaves the dot of İ behind."""


def without_case(text: str) -> str:
    """The form in which a search compares texts, in any script."""
    return text.translate(_TURKISH_I).casefold()


def storable(text: str, kind: str) -> str:
    """Refuse what SQLite cannot store, such as a name that was decoded with the wrong codec."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"The {kind} {text!r} is not valid Unicode.") from None
    return text


def as_id(value: object, kind: str) -> str:
    """Ids are text: the integer 1, the float 1.0 and "1" are the same id, but "01" is another."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None or value != value else normalize("NFC", str(value).strip())
    if not text or len(text) > MAX_ID_LENGTH or "\0" in text:
        raise InputError(f"The {kind} needs an id of 1 to {MAX_ID_LENGTH} characters.")
    return text if text.isascii() else storable(text, kind)


class Names:
    """Ids, numbered in order of arrival. It only ever grows."""

    def __init__(self, ids: Iterable[str] = ()) -> None:
        self.ids: list[str] = list(ids)
        self.number: dict[str, int] = {name: at for at, name in enumerate(self.ids)}
        self._sorted: list[str] = []
        self._rank = np.empty(0, np.int64)
        self._keys = np.empty(0, np.uint64)

    def __len__(self) -> int:
        return len(self.ids)

    def __contains__(self, name: str) -> bool:
        return name in self.number

    def add(self, name: str) -> int:
        number = self.number.setdefault(name, len(self.ids))
        if number == len(self.ids):
            self.ids.append(name)
        return number

    def find(self, name: str) -> int:
        """The number of an id, or -1."""
        return self.number.get(name, -1)

    def named(self, numbers: np.ndarray) -> list[str]:
        return list(map(self.ids.__getitem__, numbers.tolist()))

    @property
    def rank(self) -> np.ndarray:
        """Each id's place in text order, which settles every tie."""
        if len(self._rank) == len(self.ids):
            return self._rank
        new = self.ids[len(self._rank) :]
        if len(new) > 50:
            order = sorted(range(len(self.ids)), key=self.ids.__getitem__)
            self._sorted = [self.ids[at] for at in order]
            self._rank = np.argsort(order).astype(np.int64)
        else:
            for name in new:
                place = bisect_left(self._sorted, name)
                self._sorted.insert(place, name)
                self._rank = np.append(self._rank + (self._rank >= place), place)
        return self._rank

    @property
    def keys(self) -> np.ndarray:
        """A hash of each id, so that fingerprints do not depend on the order of arrival."""
        if len(self._keys) < len(self.ids):
            new = self.ids[len(self._keys) :]
            hashes = [xxh3_64_intdigest(name.encode()) for name in new]
            self._keys = np.append(self._keys, np.array(hashes, np.uint64))
        return self._keys

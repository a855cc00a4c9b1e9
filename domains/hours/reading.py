"""Opening hours as users write them, in OpenStreetMap's syntax or in a plain form."""

import re
from datetime import datetime
from functools import lru_cache

from opening_hours import validate

from .parser import rules_of
from .schedule import osm_text
from .times import Span, clock_in_use, read_range, read_time
from .timetables import COMMENT, library_state
from .tokens import tidy

_RANGE = r"(\d?\d:\d\d) ?- ?(\d?\d:\d\d)"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_SELECTOR_END = rf"\b(?:mo|tu|we|th|fr|sa|su|ph|sh|easter|{_MONTH}(?: ?\d\d?(?:-\d\d?)?)?)|\]"

# The library accepts these, and reads them as no writer means them.
_SPACED_LIST = re.compile(rf"({COMMENT})|({_SELECTOR_END}) ?, ", re.IGNORECASE)
"""`Sa, Su 10:00-14:00` would be two rules, the first of them open all Saturday."""
_TIMES_AS_YEARS = re.compile(r"(?:^|[;,]) ?(?:\d\d(?:[0-5][05]|59)-?){2}(?![^;]*(?:[:/]|sun|off))")
"""`1900-2300` would be open for four centuries."""
_TIMES_AS_DATES = re.compile(rf"(?:^|[;,]) ?{_MONTH} (?:1?\d|2[0-4]) ?- ?(?:1?\d|2[0-4]) ?(?:;|$)")
"""`Jun 10-18` would be open day and night for nine days."""
_CANCELLING_TIMES = re.compile(rf"; ?(?:{_RANGE},? ?)+(?:;|$)")
"""In `10:00-14:00; 18:00-22:00`, the second range would cancel all that stands before it."""
_DAYS = "(?:(?:mo|tu|we|th|fr|sa|su)[ ,-]*)+"
_MONTHS = rf"(?:{_MONTH}[ ,-]*)+"
_SELECTOR_AFTER_ITS_TIMES = re.compile(
    rf"(?:{_RANGE},? ?)+[;,] ?{_DAYS}|(?:{_DAYS})?(?:{_RANGE},? ?)+[;,] ?{_MONTHS}"
)
"""In `09:00-17:00, Mo-Fr` and `Mo-Fr 09:00-17:00, Apr-Oct`, the last part would mean all day."""

_ANY_TIME = datetime(2025, 1, 6, 12)


def _check_short_hours(osm: str) -> None:
    """Refuse `9:00-5:00`. Proper OpenStreetMap hours have two digits, so it may end at 17:00."""
    ranges = list(re.finditer(_RANGE, osm))
    if all(len(time) == len("09:00") for found in ranges for time in found.groups()):
        return
    # Only this syntax has hours beyond 24, and they are clear.
    ranges = [found for found in ranges if found[2].zfill(5) <= "24:00"]
    clock = clock_in_use([read_time(time) for found in ranges for time in found.groups()])
    earlier: list[Span] = []
    end = 0
    for found in ranges:
        if osm[end : found.start()].strip() != ",":
            earlier = []
        earlier = read_range(read_time(found[1]), read_time(found[2]), clock, earlier)
        end = found.end()


def _as_osm(text: str) -> str | None:
    """The text if the library accepts it and would read it as it is meant, and otherwise None."""
    if not validate(text):
        return None
    bare = re.sub(COMMENT, '""', text).lower()
    if _TIMES_AS_YEARS.search(bare):
        return None
    if _TIMES_AS_DATES.search(bare):
        raise ValueError("has numbers that could be dates or times; write times as 10:00-18:00")
    _check_short_hours(bare)
    if _SELECTOR_AFTER_ITS_TIMES.fullmatch(bare):
        return None
    if _CANCELLING_TIMES.search(bare):
        try:
            return osm_text(rules_of(text))
        except ValueError:
            pass  # it is no plain form, so the library's reading is the only one

    osm = _SPACED_LIST.sub(lambda found: found[1] or f"{found[2]},", text)
    if not validate(osm):
        return None
    if library_state(osm, _ANY_TIME) is None:
        raise ValueError("has times that cannot be worked out")
    return osm


@lru_cache(maxsize=10_000)
def to_osm(text: str) -> str:
    """Opening hours in OpenStreetMap's syntax. Text that is in it already comes back as it is.

    Args:
        text: Such as `Mo-Fr 09:00-17:00; PH off` or `Tue-Sun 9am-5.30pm`.

    Raises:
        ValueError: If the text is unreadable or ambiguous. The reason follows "hours '…' ".
    """
    text = text.encode(errors="replace").decode().strip("; \t\r\n")
    return _as_osm(text) or _as_osm(tidy(text)) or osm_text(rules_of(text))

"""Opening hours, in OpenStreetMap's syntax or as plain ranges such as `9am-5.30pm`."""

import re
from datetime import datetime
from functools import lru_cache

from opening_hours import OpeningHours, State, validate

_TIME = r"(\d{1,2})(?:[:.](\d\d))?(?:\s*([ap])\.?m\.?)?"
_RANGE = re.compile(rf"(?<![\d:\[]){_TIME}\s*(?:-|–|—|to)\s*{_TIME}(?![\d:])", re.IGNORECASE)
_DAY = re.compile(
    r"\b(mo|tu|we|th|fr|sa|su)(?:n|es?|d|dnes|u|urs?|i|t|tur)?(?:days?)?\b", re.IGNORECASE
)
_DAYS = r"(?:Mo|Tu|We|Th|Fr|Sa|Su)(?:\s*[-,]\s*(?:Mo|Tu|We|Th|Fr|Sa|Su))*"
_WORDS = {
    r"(12\s*)?\bnoon\b": "12pm",
    r"(12\s*)?\bmidnight\b": "12am",
    r"^open\s+|\b(daily|every day)\b:?": "",
    r"\b24\s*(hours|hrs|h)\b": "00:00-24:00",
}


def _clock_range(match: re.Match[str]) -> str:
    first, first_minute, first_half, last, last_minute, last_half = match.groups()

    def hour(text: str, half: str | None) -> int:
        if half and int(text) > 12:
            raise ValueError("has am or pm with an hour above 12")
        return int(text) % 12 + 12 * (half.lower() == "p") if half else int(text)

    opens, closes = hour(first, first_half), hour(last, last_half)
    if last_half and not first_half and opens <= 12:  # 6-11pm, but 11-3pm
        same_half = hour(first, last_half)
        opens = same_half if same_half <= closes else (same_half + 12) % 24
    elif not last_half and 0 < closes < opens <= 12 and not last.startswith("0"):
        raise ValueError("could end in the afternoon or at night; add am or pm")  # 9-5
    return f"{opens:02}:{first_minute or '00'}-{closes:02}:{last_minute or '00'}"


def to_osm(text: str) -> str:
    """The hours in OpenStreetMap's syntax. Raises ValueError if they cannot be read."""
    osm = text.strip().rstrip(";")
    for words, meaning in _WORDS.items():
        osm = re.sub(words, meaning, osm, flags=re.IGNORECASE).strip()
    # A range of days of the month (Dec 24-26) looks like a plain range of hours.
    if not re.search(r"\b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|week)\b", osm):
        osm = _RANGE.sub(_clock_range, osm)
    osm = _DAY.sub(lambda day: day[1].title(), osm)
    osm = re.sub(rf"({_DAYS})\s*(?:–|—|to)\s*(?={_DAYS})", r"\1-", osm)
    osm = re.sub(rf"({_DAYS}):", r"\1", osm)
    osm = re.sub(rf"[Cc]losed (?:on )?({_DAYS})$", r"\1 off", osm)
    osm = re.sub(rf"(?<=\d),\s*({_DAYS}) (?:[Cc]losed|off)", r"; \1 off", osm)
    # In OpenStreetMap a rule after ';' overrides the one before, but plain ranges are meant to add.
    osm = re.sub(r"(?<=\d)\s*[;,]\s*(?=\d\d:)", ",", osm)
    if not validate(osm):
        raise ValueError("is neither OpenStreetMap opening hours nor a range such as 09:00-17:00")
    return osm


@lru_cache(maxsize=10_000)
def _parsed(osm: str) -> OpeningHours:
    return OpeningHours(osm)


def is_open(osm: str, at: datetime) -> bool | None:
    """Whether a place is open at a local time, or None if that is not known."""
    if not osm:
        return None
    state = _parsed(osm).state(at)[0]
    return None if state == State.UNKNOWN else state == State.OPEN

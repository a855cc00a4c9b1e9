"""Whether places are open, given their hours in OpenStreetMap's syntax and their positions.

The library takes its own defaults for what it does not know: sunset at 19:00, and no holidays.
Here such a fact is tried both ways, and the state is unknown if the two disagree.
"""

import math
import re
from collections.abc import Mapping
from datetime import datetime, tzinfo
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from opening_hours import OpeningHours, State

Position = tuple[float, float]

COMMENT = r'"[^"]*"'

_CLOCK = r"\d?\d:\d\d"
_EVENT = rf"\(?(?i:dawn|sunrise|sunset|dusk)(?:[+-]{_CLOCK}\))?"
_SUN_RANGE = rf"{_EVENT}(?: ?- ?(?:{_EVENT}|{_CLOCK})|\+)|{_CLOCK} ?- ?{_EVENT}"
_PUBLIC_HOLIDAY = r"PH(?: [+-]\d+ days?)?"
_SCHOOL_HOLIDAY = "SH"
_WEEKDAYS = ("Mo", "Tu", "We", "Th", "Fr", "Sa", "Su")
_HOLIDAY = f"{_PUBLIC_HOLIDAY}|{_SCHOOL_HOLIDAY}"
_WEEKDAY = rf"(?<!\+)\b(?i:{'|'.join(_WEEKDAYS)})\b"
_STATED = rf"(?:{_CLOCK}|{_EVENT}|\+|24/7|(?i:open|closed|off|unknown)) ?$"
_VALUES = {State.OPEN: 1.0, State.CLOSED: 0.0, State.UNKNOWN: math.nan}

_MOST_UNKNOWNS = 4
"""Each one multiplies the trials. With more, the state is unknown without trying."""
_ANTARCTIC = -60
"""South of this latitude the sun may not set, and the library takes June for summer."""
_DATE_LINE = 179.999
"""The library's map of zones has nothing at 180 degrees itself."""
_FIRST_YEAR = 1900
"""Before it, the library calls everything closed."""
_CACHED = 100_000


class _Site(NamedTuple):
    """As much of a place as its state depends on. Places with equal sites are judged once."""

    hours: str
    zone: tzinfo | None = None
    sun: Position | None = None
    country: Position | None = None
    """Any position that has the place's public holidays."""


class _Needs(NamedTuple):
    sun: bool
    public_holidays: bool


@lru_cache(maxsize=_CACHED)
def _parsed(osm: str, position: Position | None) -> OpeningHours:
    return OpeningHours(osm, coords=position)


def library_state(osm: str, local: datetime, position: Position | None = None) -> State | None:
    """What the library says at a wall-clock time, or None if it breaks down on these hours."""
    try:
        return _parsed(osm, position).state(local)[0]
    except BaseException as error:
        # A panic in its Rust code is no Exception, and its class cannot be imported.
        if type(error).__name__ in ("PanicException", "ParserError"):
            return None
        raise


def _value(osm: str, local: datetime, position: Position | None) -> float:
    state = library_state(osm, local, position)
    return math.nan if state is None else _VALUES[state]


@lru_cache(maxsize=_CACHED)
def _needs(osm: str) -> _Needs:
    bare = re.sub(COMMENT, "", osm)
    return _Needs(bool(re.search(_SUN_RANGE, bare)), bool(re.search(_PUBLIC_HOLIDAY, bare)))


@lru_cache(maxsize=_CACHED)
def _zone(position: Position) -> tzinfo | None:
    always = OpeningHours("24/7", coords=position, auto_country=False)
    return next(always.intervals(datetime(2025, 1, 1)))[0].tzinfo


@lru_cache(maxsize=_CACHED)
def _calendar(position: Position, year: int) -> int | None:
    """A number that positions with the same public holidays share, or None if none are known.

    The library does not name a position's country, so its holidays stand for it.
    """
    if not _FIRST_YEAR < year < datetime.max.year:
        return None
    holidays = OpeningHours("PH", coords=position, auto_timezone=False)
    changes = tuple(holidays.intervals(datetime(year - 1, 12, 1), datetime(year + 1, 2, 1)))
    starts = tuple(start for start, *_ in changes)
    # The library's lists begin and end with a few days of the neighbouring year.
    is_known = any(start.year == year and 1 < start.month < 12 for start in starts)
    return hash(starts) if is_known else None


def _stand_ins(unknown: str, local: datetime) -> list[str]:
    """What a holiday, or a range with a time of the sun, could be at one extreme or the other."""
    if unknown.startswith(("PH", "SH")):
        # Yesterday counts too, since its night may run on.
        today, yesterday, neither = (_WEEKDAYS[local.weekday() - back] for back in range(3))
        return [neither, today, yesterday, f"{yesterday},{today}"]
    times = re.findall(rf"{_EVENT}|{_CLOCK}", unknown.lower())
    opens, closes = times if len(times) == 2 else (times[0], "24:00")
    widest = _extreme(opens, "00:00", "12:00") + "-" + _extreme(closes, "12:00", "24:00")
    # The syntax has no empty range, so a minute at another time of day stands for one.
    return [widest, "00:00-00:01" if local.hour else "01:00-01:01"]


def _extreme(time: str, morning: str, evening: str) -> str:
    if "dawn" in time or "sunrise" in time:
        return morning
    return evening if "dusk" in time or "sunset" in time else time


def _without_words(comment: re.Match[str]) -> str:
    """A rule with a comment and no times, such as "by appointment", does not say it is open."""
    before, after = comment.string[: comment.start()], comment.string[comment.end() :]
    if re.search(_STATED, before) or after.startswith(":"):
        return '"."'
    return 'unknown "."'


@lru_cache(maxsize=_CACHED)
def _unknowns(osm: str, knows_sun: bool, knows_country: bool) -> tuple[str, tuple[str, ...]]:
    """The hours with `{0}`, `{1}`, … for the parts that cannot be known, and those parts."""
    # The library's school holidays are a few single days, so they are never relied on.
    patterns = [_SCHOOL_HOLIDAY]
    if not knows_sun:
        patterns.append(_SUN_RANGE)
    if not knows_country:
        patterns.append(_PUBLIC_HOLIDAY)
    pattern = "|".join(patterns)
    text = re.sub(COMMENT, _without_words, osm)
    # The library reads `PH Mo` as `PH,Mo`, but would not take a weekday in place of that `PH`.
    text = re.sub(rf"({_HOLIDAY}) ({_WEEKDAY})", r"\1,\2", text)
    text = re.sub(rf"({_WEEKDAY}) ({_HOLIDAY})", r"\1,\2", text)
    parts = tuple(dict.fromkeys(re.findall(pattern, text)))
    return re.sub(pattern, lambda found: f"{{{parts.index(found[0])}}}", text), parts


def _state(site: _Site, local: datetime) -> float:
    if not site.hours or local.year < _FIRST_YEAR:
        return math.nan
    position = site.sun or site.country
    template, unknowns = _unknowns(site.hours, site.sun is not None, site.country is not None)
    if not unknowns:
        return _value(template, local, position)
    if len(unknowns) > _MOST_UNKNOWNS:
        return math.nan
    trials = product(*(_stand_ins(unknown, local) for unknown in unknowns))
    first = _value(template.format(*next(trials)), local, position)
    agree = all(_value(template.format(*trial), local, position) == first for trial in trials)
    return first if agree else math.nan


class Timetables:
    """The hours of a catalogue's places. Zones and countries are looked up only when needed."""

    def __init__(self, size: int, places: Mapping[int, tuple[str, Position | None]]) -> None:
        self._size = size
        self._places = places
        self._has_holidays = any(_needs(hours).public_holidays for hours, _ in places.values())
        self._groups: dict[tuple[bool, int | None], tuple[list[_Site], np.ndarray]] = {}
        self._latest: tuple[object, np.ndarray] = None, np.empty(0)

    def open_at(self, items: np.ndarray, at: datetime) -> np.ndarray:
        wall_clock = at.replace(tzinfo=None, second=0, microsecond=0)
        is_instant = at.utcoffset() is not None
        key = is_instant, at.year if self._has_holidays else None
        if key not in self._groups:
            self._groups[key] = self._group(is_instant, at.year)
        sites, site_of = self._groups[key]

        # A query asks twice: to filter, and to mark what is unknown.
        moment, states = self._latest
        if moment != (wall_clock, at.utcoffset()):
            local: dict[tzinfo | None, datetime] = {None: wall_clock}
            if is_instant:
                zones = {site.zone for site in sites if site.zone}
                local |= {zone: at.astimezone(zone).replace(tzinfo=None) for zone in zones}
            states = np.array([_state(site, local[site.zone]) for site in sites])
            self._latest = (wall_clock, at.utcoffset()), states
        return states[site_of[items]]

    def _group(self, is_instant: bool, year: int) -> tuple[list[_Site], np.ndarray]:
        """The distinct sites, and each item's number among them."""
        numbers = {_Site(""): 0}
        countries: dict[int, Position] = {}
        site_of = np.zeros(self._size, np.intp)
        for item, (hours, position) in self._places.items():
            zone = sun = country = None
            if position and hours != "24/7":
                latitude, longitude = position
                position = latitude, max(-_DATE_LINE, min(longitude, _DATE_LINE))
                needs = _needs(hours)
                if is_instant:
                    zone = _zone(position)
                if needs.sun and latitude > _ANTARCTIC:
                    sun = position
                calendar = _calendar(position, year) if needs.public_holidays else None
                if calendar is not None:
                    country = countries.setdefault(calendar, position)
            site_of[item] = numbers.setdefault(_Site(hours, zone, sun, country), len(numbers))
        return list(numbers), site_of

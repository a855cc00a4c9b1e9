"""What a written range of times, such as `6-11pm`, means in minutes from midnight."""

import re
from typing import NamedTuple

HOUR = 60
NOON = 12 * HOUR
DAY = 24 * HOUR

_SUN = {"dawn": 5 * HOUR, "sunrise": 6 * HOUR, "sunset": 18 * HOUR, "dusk": 19 * HOUR}
"""Typical times. They serve only to put ranges in order, and are never stored."""

_MORNING_OPENINGS = range(6, 12)
"""The hours at which places open both in the morning and in the evening."""

TIME = (
    r"(?:(?:12(?:[:.]00)? ?)?(?:noon|midday|midnight)|dawn|sunrise|sunset|dusk"
    r"|\d{1,2}(?:[:.h]?\d\d(?::00)?)?(?!\d)(?: ?(?:[ap]\.? ?m\b\.?|[ap]\b|(?:h|hrs?|hours)\b))?)"
)
_PARTS = re.compile(r"(\d{1,2}?)(?:([:.h]?)(\d\d)(?::00)?)?(?!\d) ?([aph])?[a-z. ]*")


class Moment(NamedTuple):
    minute: int
    """From the midnight that starts the day. It exceeds `DAY` in a night that runs on."""
    sun: str = ""

    def __str__(self) -> str:
        minute = self.minute - DAY if self.minute > DAY else self.minute
        return self.sun or clock_text(minute)


class Span(NamedTuple):
    opens: Moment
    closes: Moment
    certain: bool = True

    def overlaps(self, other: Span) -> bool:
        return self.opens < other.closes and other.opens < self.closes

    def __str__(self) -> str:
        return f"{self.opens}-{self.closes}"


ALL_DAY = Span(Moment(0), Moment(DAY))


class Time(NamedTuple):
    """A time as it was written."""

    hour: int
    minute: int = 0
    half: str = ""
    """`a` or `p`."""
    padded: bool = False
    """It has a leading zero, as on a 24-hour clock."""
    separator: str | None = None
    """What stands between hours and minutes, or None if there are no minutes."""
    european: bool = False
    """As in 9h30."""
    sun: str = ""

    @property
    def minutes(self) -> int:
        """From midnight, if it is taken at face value."""
        if not self.half:
            return self.hour * HOUR + self.minute
        return self.hour % 12 * HOUR + self.minute + (NOON if self.half == "p" else 0)

    @property
    def needs_half(self) -> bool:
        return 1 <= self.hour <= 12 and not (self.half or self.sun)


def clock_text(minute: int) -> str:
    return f"{minute // HOUR:02}:{minute % HOUR:02}"


def read_time(text: str) -> Time:
    """A time in lower case that matches `TIME`."""
    if text in _SUN:
        return Time(_SUN[text] // HOUR, sun=text)
    if text.endswith(("noon", "midday", "midnight")):
        return Time(12, half="a" if text.endswith("midnight") else "p")
    parts = _PARTS.fullmatch(text)
    if not parts:
        raise ValueError(f"has '{text}', which is not a time of day")
    hour, separator, minute, suffix = parts.groups()
    time = Time(
        int(hour),
        int(minute or 0),
        half=suffix if suffix in ("a", "p") else "",
        padded=hour.startswith("0"),
        separator=separator,
        european="h" in (separator, suffix),
    )
    if time.half and time.hour > 12:
        raise ValueError("has am or pm with an hour above 12")
    latest = 2 * DAY if separator == ":" else DAY  # 18:00-26:00 ends at two in the night
    if time.minute >= HOUR or time.minutes > latest:
        raise ValueError(f"has '{text}', which is not a time of day")
    return time


def clock_in_use(times: list[Time]) -> int | None:
    """12 or 24, if a text's times show which clock its writer uses."""
    if any(time.half for time in times):
        return 12
    return 24 if any(time.hour > 12 and not time.sun for time in times) else None


def _ask_for_half() -> ValueError:
    return ValueError(
        "has a time that could be before or after noon; add am or pm, or write it as in 09:00-17:00"
    )


def _opening_before(opens: Time, closes: Time) -> int:
    """The opening time of `6-11pm` or `11-3pm`: the last such time before closing."""
    length = (closes.minutes - opens.minutes) % NOON or NOON
    minute = (closes.minutes - length) % DAY
    if opens.padded and minute != opens.minutes:  # 07:00-10pm
        raise _ask_for_half()
    if closes.half == "a" and minute >= NOON and opens.hour in _MORNING_OPENINGS:  # 11-2am
        raise _ask_for_half()
    if minute < HOUR and opens.separator is None:  # 12-2am
        raise _ask_for_half()
    return minute


def _closing_after(opens: Time, closes: Time) -> int:
    """The closing time of `6pm-11` or `10am-10`: the first such time after opening."""
    length = (closes.minutes - opens.minutes) % NOON or NOON
    minute = (opens.minutes + length) % DAY
    if closes.padded:
        if minute != closes.minutes:  # 9am-05:00
            raise _ask_for_half()
    elif opens.minutes < minute < NOON:  # 7am-10
        raise _ask_for_half()
    return minute


def _is_24_hour(opens: Time, closes: Time, clock: int | None) -> bool:
    """Whether a range with no am or pm can only be meant at face value."""
    if closes.sun:
        return not opens.needs_half or opens.padded or opens.hour in _MORNING_OPENINGS
    if not closes.needs_half:
        return True
    if opens.sun:
        return closes.padded or (closes.hour >= 10 and closes.separator is not None)
    if not opens.needs_half:  # 22-2 is clear, and 18-11 could end at 23:00
        could_be_evening = closes.hour >= 6 and closes.minutes + NOON > opens.minutes
        in_full = closes.padded or (closes.hour >= 10 and closes.separator is not None)
        return opens.hour == 0 or in_full or closes.european or not could_be_evening
    if closes.minutes <= opens.minutes:  # 11:00-02:00 is clear, and 9-5 is not
        return closes.padded and (opens.padded or opens.hour >= 10)
    if opens.padded or opens.european or closes.european:
        return True
    if clock == 24:
        return opens.hour >= 5  # nobody opens from 2 to 6 at night
    if closes.hour == 12 and 7 <= opens.hour <= 10:  # 9-12 is a morning
        return True
    return clock is None and opens.hour >= 7 and None not in (opens.separator, closes.separator)


def _span(opens: int, closes: int, suns: tuple[str, str] = ("", "")) -> Span:
    opens %= DAY
    if closes <= opens:
        closes += DAY
    return Span(Moment(opens, suns[0]), Moment(closes, suns[1]))


def read_range(opens: Time, closes: Time, clock: int | None, earlier: list[Span]) -> list[Span]:
    """The spans that a range stands for.

    Args:
        opens: Its first time.
        closes: Its second time.
        clock: What `clock_in_use` says of the whole text.
        earlier: The spans that come before it in the same list.

    Raises:
        ValueError: If it is not clear which half of the day is meant.
    """
    first, last = opens.minutes, closes.minutes
    if first > DAY or last - first > DAY:
        raise ValueError("has a range that starts after 24:00 or lasts more than a day")
    if opens.needs_half and closes.half:
        first = _opening_before(opens, closes)
    elif opens.half and closes.needs_half:
        last = _closing_after(opens, closes)
    elif opens == closes and opens.needs_half and opens.hour in (10, 11) and opens.separator == ":":
        # 10:00-10:00 lasts 12 hours to some, and 24 in listings. Both agree on the first 12.
        doubtful = Span(Moment(first + NOON), Moment(first + DAY), certain=False)
        return [_span(first, first + NOON), doubtful]
    elif opens.needs_half or closes.needs_half:
        goes_back = bool(earlier) and first < earlier[-1].closes.minute  # 12:00-15:00, 7:00-11:00
        if goes_back and closes.needs_half and opens.hour < 10 and not opens.padded:
            raise _ask_for_half()
        if not _is_24_hour(opens, closes, clock):
            raise _ask_for_half()
    return [_span(first, last, (opens.sun, closes.sun))]

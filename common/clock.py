"""Time: whole milliseconds since 1970, shown in the world's time zone."""

import re
import time as system
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo, available_timezones

from .errors import InputError, refuse_unknown

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
LAST = 221_845_392_000 * SECOND
"""The start of the year 9000, safely short of the end of `datetime`."""
_UNITS = "weeks", "days", "hours", "minutes", "seconds", "milliseconds"


def real_time() -> int:
    return round(system.time() * SECOND)


def computer_zone() -> str:
    """The name of this computer's time zone, or UTC if it has none that can be named."""
    from tzlocal import reload_localzone

    try:
        name = str(reload_localzone())
    except LookupError, ValueError:
        return "UTC"
    return name if name in available_timezones() else "UTC"


def local(instant: int, zone: str) -> datetime:
    return datetime.fromtimestamp(instant / SECOND, ZoneInfo(zone))


def instant(moment: datetime) -> int:
    return round(moment.timestamp() * SECOND)


def with_zone(moment: datetime) -> str:
    """'2025-01-06 09:00 Asia/Kolkata', or with the offset from UTC if the zone has no name."""
    return f"{moment:%Y-%m-%d %H:%M} {moment.tzinfo}"


def span_of(**lengths: float) -> timedelta:
    refuse_unknown("unit of time", lengths, _UNITS)
    try:  # timedelta takes no numpy integers
        return timedelta(**{unit: length * 1.0 for unit, length in lengths.items()})
    except TypeError, ValueError, OverflowError:
        given = ", ".join(f"{unit}={length!r}" for unit, length in lengths.items())
        raise InputError(f"{given} is not a span of time.") from None


def is_instant(text: str) -> bool:
    """Whether a time is the same moment everywhere, as `now` is, and 19:30 is not."""
    try:
        return text.strip().lower() == "now" or bool(datetime.fromisoformat(text.strip()).tzinfo)
    except ValueError:
        return False


def read_time(value: str | datetime, now: datetime) -> datetime:
    """A datetime, an ISO time, `now`, or a time of day (its next occurrence), in now's zone."""
    try:
        if isinstance(value, str):
            text = value.strip()
            if text.lower() == "now":
                return now
            if re.fullmatch(r"\d\d?:\d\d", text):
                clock = time.fromisoformat(text.zfill(5))
                today = now.replace(hour=clock.hour, minute=clock.minute, second=0, microsecond=0)
                return today if clock >= time(now.hour, now.minute) else today + timedelta(days=1)
            value = datetime.fromisoformat(text)
        return value.astimezone(now.tzinfo) if value.tzinfo else value.replace(tzinfo=now.tzinfo)
    except ValueError, AttributeError:
        raise InputError(
            f"{value!r} is not a time. Write 2025-01-06T19:30, 19:30 or now."
        ) from None

"""Simulated time: whole milliseconds since 1970, shown in the world's time zone."""

import re
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from .errors import InputError

SECOND = 1000
HOUR = 3600 * SECOND


def local(instant: int, zone: str) -> datetime:
    return datetime.fromtimestamp(instant / SECOND, ZoneInfo(zone))


def instant(moment: datetime) -> int:
    return round(moment.timestamp() * SECOND)


def read_time(value: str | datetime, now: datetime) -> datetime:
    """A datetime, an ISO time, `now`, or a time of day (its next occurrence), in now's zone."""
    try:
        if isinstance(value, str):
            text = value.strip()
            if text.lower() == "now":
                return now
            if re.fullmatch(r"\d\d?:\d\d", text):
                today = datetime.combine(now, time.fromisoformat(text.zfill(5)), now.tzinfo)
                return today + timedelta(days=today < now.replace(second=0, microsecond=0))
            value = datetime.fromisoformat(text)
        return value.astimezone(now.tzinfo) if value.tzinfo else value.replace(tzinfo=now.tzinfo)
    except (ValueError, AttributeError):
        raise InputError(
            f"{value!r} is not a time. Write 2025-01-06T19:30, 19:30 or now."
        ) from None

"""Turn a column into times. What could be read in two ways is refused until an option says."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from dateutil import parser

from .cells import each, if_known
from .grid import Table

_EPOCH, _MILLISECOND = datetime(1970, 1, 1), timedelta(milliseconds=1)
_EARLIEST, _LATEST = np.array(["1900", "2200"], "datetime64[ms]").astype(np.int64)
_WEEK = timedelta(weeks=1) // _MILLISECOND
_YEAR_LAST = re.compile(
    r"(?<![\d:])(?<!\d[-/.])(\d\d?)([-/.] ?| )(\d\d?)(?:[-/.] ?| )(\d{4}(?!\d)|\d\d(?![-/.]?\d|:))"
)
_YEAR_AND_MONTH = re.compile(r"(?i)^\d{8}|\d{4}[-/. ]+\w|[a-z]{3}.*\d{4}|^\d+[- ][a-z]{3}[- ]\d\d")
# IST is the time of India, Israel and Ireland.
_NAMED_ZONE = re.compile(r"(:\d\d(\.\d+)?|\d\s*(?i:[ap]\.?m\.?))\s*(?![AP]M|UTC|GMT)[A-Z]{2,5}\b")
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:[\d:.+Z-]+)?$")
_CLOCK_24 = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?"
_CLOCK_12 = r"(?:0?[1-9]|1[0-2]):[0-5]\d(?::[0-5]\d)? ?[APap][Mm]"
_ZONE = r"(?: ?(?:Z|UTC|GMT))?(?: ?[+-][\d:]+)?"
_DAY_CLOCK_ZONE = re.compile(rf"([^:]*[\d,][ T])({_CLOCK_24}|{_CLOCK_12})({_ZONE})")


def times(table: Table, zone: str) -> np.ndarray:
    """Milliseconds since 1970 as floats, with NaN for a row that gives no time."""
    cells, clocks = table.columns["time"], 0
    if cells.dtype.kind == "O":
        cells, clocks = _simplified(list(map(str, cells.to_numpy(object, na_value=""))))
    if cells.dtype.kind == "M":
        found = _milliseconds(pd.DatetimeIndex(cells), zone)
    else:
        found = _of_numbers(table, cells, zone)
        if np.isnan(found).any():
            found = np.fmax(found, _of_dates(table, cells.where(np.isnan(found)), clocks, zone))
    table.complain((found < _EARLIEST) | (found > _LATEST), "time", "is not from 1900 to 2199")
    return found


def _simplified(texts: list[str]) -> tuple[pd.Series, np.ndarray | int]:
    """The cells in a form that is quick to read, and the milliseconds that were taken off each.

    Parsing a date is slow, but a million times fall on a few thousand days. So each clock is set
    to 00:00, unless pandas can read the whole column at once.
    """
    if ":" not in "".join(texts):
        return _shared(texts), 0
    if all(map(_ISO.match, texts)):
        with suppress(ValueError):
            return pd.Series(pd.to_datetime(texts, format="ISO8601", cache=False)), 0
    since_midnight = cache(_since_midnight)
    days, clocks = [], []
    for text in texts:
        parts = _DAY_CLOCK_ZONE.fullmatch(text)
        days.append(f"{parts[1]}00:00{parts[3]}" if parts else text)
        clocks.append(since_midnight(parts[2]) if parts else 0)
    return _shared(days), np.array(clocks)


def _shared(texts: list[str]) -> pd.Series:
    codes, distinct = pd.factorize(np.array(texts, object))
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(distinct, dtype=object)))


def _since_midnight(clock: str) -> int:
    """The milliseconds of 19:30:15.5 or 7:30 PM."""
    digits, half = clock.rstrip(" APMapm"), clock[-2:].upper()
    hours, minutes, seconds = f"{digits}:0".split(":")[:3]
    hour = int(hours)
    if half in ("AM", "PM"):
        hour = hour % 12 + (12 if half == "PM" else 0)
    return (hour * 60 + int(minutes)) * 60_000 + int(Decimal(seconds) * 1000)


def _of_numbers(table: Table, cells: pd.Series, zone: str) -> np.ndarray:
    """Unix times or a spreadsheet's days, with NaN for any other cell."""
    said = table.options.dates
    if cells.dtype.kind in "iuf":
        amounts = cells.to_numpy(float, True, np.nan)
    else:
        codes, distinct = pd.factorize(cells)
        texts = pd.Series(distinct).astype(str)
        if table.separator != ",":
            texts = texts.str.replace(",", ".")
        amounts = pd.to_numeric(texts, errors="coerce").to_numpy(float, na_value=np.nan)[codes]
    for digits in () if said == "unix" else (8, 12, 14):  # 20250116[1930[00]] is a date
        rows = (amounts >= 10 ** (digits - 1)) & (amounts < 10**digits)
        if np.isin(amounts[rows] // 10 ** (digits - 2), (19, 20)).all():
            amounts[rows] = np.nan
    if said == "serial":
        days = pd.to_datetime(amounts.clip(-1, 1.1e5), unit="D", origin="1899-12-30")
        return _milliseconds(days.round("s"), zone)
    given, small = ~np.isnan(amounts), np.count_nonzero(abs(amounts) < 1e8)
    if said != "unix" and ((amounts >= 20_000) & (amounts <= 80_000))[given].all():
        why = "could be a spreadsheet's day or seconds; pass --dates serial or --dates unix"
        table.complain(given, "time", why)
    elif small:
        table.notes.append(f"Small numbers count as seconds from 1970: {small:,} of the times.")
    unit = np.searchsorted([1e11, 1e14, 1e17], abs(amounts))  # from seconds to nanoseconds
    return (amounts * np.array([1e3, 1, 1e-3, 1e-6])[unit]).round()


def _of_dates(table: Table, cells: pd.Series, clocks: np.ndarray | int, zone: str) -> np.ndarray:
    said = table.options.dates if table.options.dates in ("dmy", "mdy") else None

    @cache
    def shown() -> str | None:
        """The order of the first date whose day is above 12."""
        for date in filter(None, map(_YEAR_LAST.search, map(str, cells.unique()))):
            if max(int(date[1]), int(date[3])) > 12:
                return "dmy" if int(date[1]) > 12 else "mdy"
        return None

    def read(cell: Any) -> tuple[float, float]:
        """What the cell's calendar and clock show, and its offset or NaN, in milliseconds."""
        text = str(cell).strip().removesuffix(".0")
        date = None if _ISO.match(text) else _YEAR_LAST.search(text)
        if date:
            text = _year_first(date, said or shown(), bool(said))
        moment = _moment(text)
        offset = moment.utcoffset()
        written = (moment.replace(tzinfo=None) - _EPOCH) // _MILLISECOND
        return written, np.nan if offset is None else offset // _MILLISECOND

    nothing = np.nan, np.nan
    codes, days = each(table, "time", if_known(read, nothing), nothing, cells)
    midnights, offsets = np.array(days, float)[codes].T
    # A time far out of range stays out of range, but comes within what pandas can place in a zone.
    written = (midnights + clocks).clip(_EARLIEST - _WEEK, _LATEST + _WEEK)
    local = _milliseconds(pd.DatetimeIndex(written.astype("datetime64[ms]")), zone)
    return np.where(np.isnan(offsets), local, written - offsets)


def _year_first(date: re.Match, order: str | None, said: bool) -> str:
    """Rewrite 16/01/25 as 2025-01-16, because dateutil takes `dayfirst` only as a hint."""
    first, mark, second, year = date.groups()
    if mark == "-" and len(first) == len(year) and not said:
        raise ValueError("could begin with the year; if not, pass --dates dmy or --dates mdy")
    if not order and "." not in mark and int(first) != int(second):
        raise ValueError("could be day/month or month/day; pass --dates dmy or --dates mdy")
    day, month = (second, first) if order == "mdy" else (first, second)
    if int(month) > 12:
        raise ValueError("has day and month the other way round")
    if len(year) == 2:
        year = ("20" if year < "69" else "19") + year
    rest = date.string.replace(date[0], "", 1).strip(" ,")
    return f"{year}-{month:0>2}-{day:0>2} {rest}".strip()


def _moment(text: str) -> datetime:
    with suppress(ValueError, OverflowError):
        if _ISO.match(text):  # many times faster than dateutil
            return datetime.fromisoformat(text)
        if _YEAR_AND_MONTH.search(text) and not _NAMED_ZONE.search(text):
            text = re.sub("(UTC|GMT) ?(?=[+-])", "", text)  # dateutil would put GMT+5 in the west
            return parser.parse(text, default=datetime(1970, 1, 1))
    raise ValueError("is not a time; write 2025-01-31T19:30, and any zone as an offset like +05:30")


def _milliseconds(moments: pd.DatetimeIndex, zone: str) -> np.ndarray:
    if moments.tz is None:
        summer = np.ones(len(moments), bool)  # the first of an hour that the clocks repeat
        moments = moments.tz_localize(zone, ambiguous=summer, nonexistent=timedelta(hours=1))
    plain = moments.tz_convert(None).to_numpy("datetime64[ms]")
    return np.where(np.isnat(plain), np.nan, plain.astype(np.int64))

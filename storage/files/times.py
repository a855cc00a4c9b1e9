"""Turn a column into times. What could be read in two ways is refused until an option says."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from dateutil import parser

from .cells import if_known, numbers
from .grid import Table

_EPOCH, _MILLISECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(milliseconds=1)
_EARLIEST, _LATEST = np.array(["1900", "2200"], "datetime64[ms]").astype(np.int64)
_YEAR_LAST = re.compile(
    r"(?<![\d:])(?<!\d[-/.])(\d\d?)([-/.] ?| )(\d\d?)(?:[-/.] ?| )(\d{4}(?!\d)|\d\d(?![-/.]?\d|:))"
)
_YEAR_AND_MONTH = re.compile(r"(?i)^\d{8}|\d{4}[-/. ]+\w|[a-z]{3}.*\d{4}|^\d+[- ][a-z]{3}[- ]\d\d")
# IST is the time of India, Israel and Ireland.
_NAMED_ZONE = re.compile(r":\d\d(\.\d+)?\s*([AP]M\s*)?(?![AP]M|UTC|GMT)[A-Z]{2,5}\b")
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:[\d:.+Z-]+)?$")


def times(table: Table, zone: str) -> np.ndarray:
    """Milliseconds since 1970 as floats, with NaN for a row that gives no time."""
    cells = table.columns["time"]
    if cells.dtype.kind == "O" and all(_ISO.match(str(cell)) for cell in np.asarray(cells)):
        with suppress(ValueError):  # If it can, pandas reads the usual form all at once.
            cells = pd.to_datetime(cells.astype(str), format="ISO8601", cache=False)
    if cells.dtype.kind == "M":
        found = _milliseconds(pd.DatetimeIndex(cells), zone)
    else:
        found = _of_numbers(table, zone)
        if np.isnan(found).any():
            found = np.fmax(found, _of_dates(table, cells.where(np.isnan(found)), ZoneInfo(zone)))
    table.complain((found < _EARLIEST) | (found > _LATEST), "time", "is not from 1900 to 2199")
    return found


def _of_numbers(table: Table, zone: str) -> np.ndarray:
    """Unix times or a spreadsheet's days, with NaN for any other cell."""
    cells, said = table.columns["time"], table.options.dates
    if cells.dtype.kind not in "iuf":
        cells = cells.astype(str).str.replace(",", "," if table.separator == "," else ".")
    amounts = pd.to_numeric(cells, errors="coerce").to_numpy(float, True, np.nan)
    for digits in () if said == "unix" else (8, 12, 14):  # 20250116[1930[00]] is a date
        rows = (amounts >= 10 ** (digits - 1)) & (amounts < 10**digits)
        if np.isin(amounts[rows] // 10 ** (digits - 2), (19, 20)).all():
            amounts[rows] = np.nan
    if said == "serial":
        days = pd.to_datetime(amounts.clip(-1, 1.1e5), unit="D", origin="1899-12-30")
        return _milliseconds(days.round("s"), zone)
    given = ~np.isnan(amounts)
    if said != "unix" and ((amounts >= 20_000) & (amounts <= 80_000))[given].all():
        why = "could be a spreadsheet's day or seconds; pass --dates serial or --dates unix"
        table.complain(given, "time", why)
    elif small := np.count_nonzero(abs(amounts) < 1e8):
        table.notes.append(f"Small numbers count as seconds from 1970: {small:,} of the times.")
    unit = np.searchsorted([1e11, 1e14, 1e17], abs(amounts))  # from seconds to nanoseconds
    return (amounts * np.array([1e3, 1, 1e-3, 1e-6])[unit]).round()


def _of_dates(table: Table, cells: pd.Series, local: ZoneInfo) -> np.ndarray:
    said = table.options.dates if table.options.dates in ("dmy", "mdy") else None

    @cache
    def shown() -> str | None:
        """The order of the first date whose day is above 12."""
        for date in filter(None, map(_YEAR_LAST.search, map(str, cells))):
            if max(int(date[1]), int(date[3])) > 12:
                return "dmy" if int(date[1]) > 12 else "mdy"
        return None

    def read(cell: Any) -> float:
        text = str(cell).strip().removesuffix(".0")
        if not _ISO.match(text) and (date := _YEAR_LAST.search(text)):
            text = _year_first(date, said or shown(), bool(said))
        moment = _moment(text)
        return (moment.replace(tzinfo=moment.tzinfo or local) - _EPOCH) // _MILLISECOND

    return numbers(table, "time", if_known(read, np.nan), cells)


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

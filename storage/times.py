"""Turn a column into times. What could be read in two ways is refused until an option says."""

import re
import warnings

import numpy as np
import pandas as pd

from .cells import is_unknown
from .grid import Table

_DAY = 86_400_000
_EARLIEST, _LATEST = -25_567 * _DAY, 84_006 * _DAY  # the years 1900 and 2200
_SERIAL_OF_1970 = 25_569
_COMPACT = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d([0-5]\d)?)?"
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)[-/.] ?\d{2,4}\b")
_CLOCK = r":\d\d(\.\d+)?\s*([AP]M\s*)?"
_OFFSET = re.compile(_CLOCK + r"(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)( \d{4})?$", re.IGNORECASE)
# IST is the time of India, Israel and Ireland, and GMT+5 is read both ways.
_NAMED_ZONE = re.compile(_CLOCK + r"(?![AP]M)[A-Z]{2,5}\b")


def times(table: Table, zone: str) -> np.ndarray:
    """Milliseconds since 1970 as floats, with NaN for a row that gives no time."""
    cells = table.columns["time"]
    if cells.dtype.kind == "M":
        found = _milliseconds(pd.DatetimeIndex(cells), zone)
    else:
        codes, distinct = pd.factorize(cells)
        found = np.append(_read(table, pd.Series(np.asarray(distinct)), codes, zone), np.nan)[codes]
    table.complain((found < _EARLIEST) | (found > _LATEST), "time", "is not from 1900 to 2199")
    return found


def _read(table: Table, text: pd.Series, codes: np.ndarray, zone: str) -> np.ndarray:
    """The time of each distinct cell."""
    if text.dtype.kind not in "iuf":
        text = text.astype(str).str.strip()
        if table.separator != ",":
            text = text.str.replace(r"^(\d+),(\d+)$", r"\1.\2", regex=True)
    amounts = pd.to_numeric(text, errors="coerce").astype(float)
    amounts = amounts[amounts.abs() < 1e19]
    found = np.full(len(text), np.nan)
    digits = (f"{amount:.0f}" for amount in amounts)
    if table.options.dates == "unix" or not all(re.fullmatch(_COMPACT, d) for d in digits):
        found[amounts.index] = _of_numbers(table, amounts, codes, zone)
    text = text[np.isnan(found)].astype(str).str.removesuffix(".0")
    text = text[~text.map(is_unknown).astype(bool)]
    found[text.index] = _dates(table, text, codes, zone)
    bad = text.index[np.isnan(found[text.index])]
    why = "is not a time; write 2025-01-31T19:30, and any zone as an offset such as +05:30"
    table.complain(np.isin(codes, bad), "time", why)
    return found


def _of_numbers(table: Table, amounts: pd.Series, codes: np.ndarray, zone: str) -> np.ndarray:
    said = table.options.dates
    if said == "serial":
        local = ((amounts.clip(0, 120_000) - _SERIAL_OF_1970) * 86_400).round()
        return _milliseconds(pd.DatetimeIndex(pd.to_datetime(local, unit="s")), zone)
    if said != "unix" and amounts.between(20_000, 80_000).all():
        why = "could be a spreadsheet's day or seconds; pass --dates serial or --dates unix"
        table.complain(np.isin(codes, amounts.index), "time", why)
    elif (amounts.abs() < 1e8).all():
        table.notes.append("The times are small numbers, which count as seconds from 1970.")
    # Unix time in seconds, milliseconds, microseconds or nanoseconds.
    per_second = 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], amounts.abs())
    return (amounts * (1000 / per_second)).round().to_numpy()


def _day_first(table: Table, text: pd.Series, codes: np.ndarray) -> bool:
    parts = text.str.extract("^" + _DAY_AND_MONTH.pattern).dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    said = table.options.dates if table.options.dates in ("dmy", "mdy") else None
    dotted = len(parts) > 0 and bool((parts[1] == ".").all())
    day_first = said == "dmy" if said else (first > 12).any() or (dotted and (second <= 12).all())
    if said or (first > 12).any() or (second > 12).any() or dotted:
        bad, why = (second if day_first else first) > 12, "has day and month the other way round"
    else:
        bad = first != second
        why = "could be day/month or month/day; pass --dates dmy or --dates mdy"
    table.complain(np.isin(codes, parts.index[bad]), "time", why)
    return bool(day_first)


def _dates(table: Table, text: pd.Series, codes: np.ndarray, zone: str) -> np.ndarray:
    found = np.full(len(text), np.nan)
    day_first = len(text) > 0 and _day_first(table, text, codes)
    offset = np.array([_OFFSET.search(cell) is not None for cell in text], bool)
    year_last = np.array([_DAY_AND_MONTH.match(cell) is not None for cell in text], bool)
    dated = text.str.contains(r"\d{4}").to_numpy(bool) | year_last  # or today's would be assumed
    dated &= offset | np.array([_NAMED_ZONE.search(cell) is None for cell in text], bool)
    for absolute in (False, True):
        for form, first in (("ISO8601", False), ("mixed", False), ("mixed", True)):
            rows = (
                dated & np.isnan(found) & (offset == absolute) & ((year_last & day_first) == first)
            )
            if rows.any():
                with warnings.catch_warnings(action="ignore"):
                    parsed = pd.to_datetime(
                        text[rows], format=form, dayfirst=first, utc=True, errors="coerce"
                    )
                moments = pd.DatetimeIndex(parsed)
                found[rows] = _milliseconds(
                    moments if absolute else moments.tz_localize(None), zone
                )
    return found


def _milliseconds(moments: pd.DatetimeIndex, zone: str) -> np.ndarray:
    if moments.tz is None:
        summer = np.ones(len(moments), bool)  # the first of an hour that the clocks repeat
        moments = moments.tz_localize(zone, ambiguous=summer, nonexistent="shift_forward")
    plain = moments.tz_convert(None).to_numpy("datetime64[ms]")
    return np.where(np.isnat(plain), np.nan, plain.astype(np.int64))

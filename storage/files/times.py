"""Turn a column into times. What could be read in two ways is refused until an option says.

Cells are judged by their shape, which has 0 for each digit. A million times have few shapes.
"""

import re
import warnings

import numpy as np
import pandas as pd

from .cells import is_unknown
from .grid import Table

_DAY = 86_400_000
_EARLIEST, _LATEST = -25_567 * _DAY, 84_006 * _DAY  # the years 1900 and 2200
_SERIAL_OF_1970 = 25_569
_ZEROS = str.maketrans("123456789", "0" * 9)
_NUMBER = re.compile(r"[+-]?0+([.,]0*)?([eE][+-]?0+)?")
_YEAR_LAST = re.compile(
    r"(?<![0:])(?<!0[-/.])(00?)([-/.] ?| )(00?)(?:[-/.] ?| )(0000(?!0)|00(?![0:]|[-/.]0))"
)
# Whatever part of a date is missing, the parser would take from today's.
_DATED = re.compile(r"^0{8}|0000[-/. ]+0|[a-z]{3}.*0000|0000 [a-z]{3}|^00?[- ][a-z]{3}[- ]00", re.I)
# IST is the time of India, Israel and Ireland, and GMT+5 is read both ways.
_NAMED_ZONE = re.compile(r"(UTC|GMT) ?[+-]|:00(\.0+)?\s*([AP]M\s*)?(?![AP]M|UTC|GMT)[A-Z]{2,5}\b")
_FORMS = ("ISO8601", "%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p", "mixed")  # the last is slow

Shapes = dict[str, np.ndarray]
"""The rows that have each shape."""


def times(table: Table, zone: str) -> np.ndarray:
    """Milliseconds since 1970 as floats, with NaN for a row that gives no time."""
    cells = table.columns["time"]
    if cells.dtype.kind == "M":
        found = _milliseconds(pd.DatetimeIndex(cells), zone)
    else:
        amounts, text, shapes = _sorted_out(table)
        found = _of_numbers(table, amounts, zone)
        _put_year_first(table, text, shapes)
        bad = np.zeros(len(found), bool)
        for shape, rows in shapes.items():
            if _DATED.search(shape) and not _NAMED_ZONE.search(shape):
                found[rows] = _of_dates(text[rows], zone)
            bad[rows] = np.isnan(found[rows])
        why = "is not a time; write 2025-01-31T19:30, and any zone as an offset such as +05:30"
        table.complain(bad, "time", why)
    table.complain((found < _EARLIEST) | (found > _LATEST), "time", "is not from 1900 to 2199")
    return found


def _sorted_out(table: Table) -> tuple[np.ndarray, np.ndarray, Shapes]:
    """Each row's number or NaN, each row's text, and the shapes of those that should be dates."""
    cells, shapes = table.columns["time"], {}
    if cells.dtype.kind in "iuf":
        amounts, text = cells.to_numpy(float, True, np.nan), np.empty(len(cells), object)
    else:
        amounts = np.full(len(cells), np.nan)
        text = np.fromiter((str(cell).strip() for cell in np.asarray(cells)), object, len(cells))
        for shape, rows in _by_shape(text).items():
            if _NUMBER.fullmatch(shape) and not ("," in shape and table.separator == ","):
                amounts[rows] = np.fromiter((c.replace(",", ".") for c in text[rows]), float)
            elif not is_unknown(shape):
                shapes[shape] = rows
    for digits in () if table.options.dates == "unix" else (8, 12, 14):  # 20250116[1930[00]]
        rows = np.flatnonzero((amounts >= 10 ** (digits - 1)) & (amounts < 10**digits))
        if len(rows) and np.isin(amounts[rows] // 10 ** (digits - 2), (19, 20)).all():
            compact = (f"{amount:.0f}" for amount in amounts[rows])
            text[rows] = [f"{cell[:8]} {cell[8:]}".strip() for cell in compact]
            amounts[rows], shapes["0" * digits] = np.nan, rows
    return amounts, text, shapes


def _by_shape(text: np.ndarray) -> Shapes:
    known: dict[str, int] = {}
    codes = np.fromiter((known.setdefault(c.translate(_ZEROS), len(known)) for c in text), np.int32)
    groups = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum())
    return dict(zip(known, groups, strict=False))


def _of_numbers(table: Table, amounts: np.ndarray, zone: str) -> np.ndarray:
    said, given = table.options.dates, ~np.isnan(amounts)
    if said == "serial":
        local = ((amounts.clip(-1e5, 2e5) - _SERIAL_OF_1970) * 86_400).round()
        return _milliseconds(pd.DatetimeIndex(pd.to_datetime(local, unit="s")), zone)
    if said != "unix" and ((amounts >= 20_000) & (amounts <= 80_000))[given].all():
        why = "could be a spreadsheet's day or seconds; pass --dates serial or --dates unix"
        table.complain(given, "time", why)
    elif small := np.count_nonzero(abs(amounts) < 1e8):
        table.notes.append(f"Small numbers count as seconds from 1970: {small:,} of the times.")
    # Unix time in seconds, milliseconds, microseconds or nanoseconds.
    unit = np.searchsorted([1e11, 1e14, 1e17], abs(amounts))
    return (amounts * np.array([1e3, 1, 1e-3, 1e-6])[unit]).round()


def _put_year_first(table: Table, text: np.ndarray, shapes: Shapes) -> None:
    """Rewrite 16/01/25 as 2025-01-16, because pandas takes `dayfirst` only as a hint."""
    matches = [match for shape in shapes if (match := _YEAR_LAST.search(shape))]
    if not matches:
        return
    first, second = np.zeros((2, len(text)), np.int8)
    for match in matches:
        rows = shapes[match.string]
        for numbers, part in ((first, slice(*match.span(1))), (second, slice(*match.span(3)))):
            numbers[rows] = [int(cell[part]) for cell in text[rows]]
    day_first = _day_first(table, first, second, all("." in match[2] for match in matches))
    for match in matches:
        rows = shapes.pop(match.string)
        day, month, year = (slice(*match.span(n)) for n in ((1, 3, 4) if day_first else (3, 1, 4)))
        if match[2] == "-" and match[1] == match[4] and table.options.dates not in ("dmy", "mdy"):
            why = "could begin with the year; if it does not, pass --dates dmy or --dates mdy"
            table.complain(np.isin(np.arange(len(text)), rows), "time", why)
        start, end = match.span()
        for row, cell in zip(rows.tolist(), text[rows], strict=True):
            century = "" if len(cell[year]) == 4 else "20" if cell[year] < "69" else "19"
            rest = f"{cell[:start]} {cell[end:]}".strip(" ,")
            text[row] = f"{century}{cell[year]}-{cell[month]:0>2}-{cell[day]:0>2} {rest}".strip()
        shape = str(text[rows[0]]).translate(_ZEROS)
        shapes[shape] = np.append(shapes.get(shape, rows[:0]), rows)


def _day_first(table: Table, first: np.ndarray, second: np.ndarray, dotted: bool) -> bool:
    if table.options.dates in ("dmy", "mdy"):
        day_first = table.options.dates == "dmy"
    elif (first > 12).any() or (second > 12).any():
        day_first = bool((first > 12).any())
    else:
        why = "could be day/month or month/day; pass --dates dmy or --dates mdy"
        table.complain((first != second) & (not dotted), "time", why)
        return True
    why = "has day and month the other way round"
    table.complain((second if day_first else first) > 12, "time", why)
    return day_first


def _of_dates(text: np.ndarray, zone: str) -> np.ndarray:
    """Cells of one shape, so either all of them have an offset or none has."""
    with warnings.catch_warnings(action="ignore"):
        for form in _FORMS:
            moments = pd.DatetimeIndex(pd.to_datetime(text, format=form, utc=True, errors="coerce"))
            if (read := moments.notna()).any():
                local = pd.to_datetime(text[read.argmax()], format=form).tzinfo is None
                return _milliseconds(moments.tz_localize(None) if local else moments, zone)
    return np.full(len(text), np.nan)


def _milliseconds(moments: pd.DatetimeIndex, zone: str) -> np.ndarray:
    if moments.tz is None:
        summer = np.ones(len(moments), bool)  # the first of an hour that the clocks repeat
        moments = moments.tz_localize(zone, ambiguous=summer, nonexistent="shift_forward")
    plain = moments.tz_convert(None).to_numpy("datetime64[ms]")
    return np.where(np.isnat(plain), np.nan, plain.astype(np.int64))

"""Turn a table's columns into ids, numbers and times. Bad cells become the table's complaints."""

import math
import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..domains.errors import InputError
from ..domains.names import MAX_ID_LENGTH, as_id
from .reader import Table
from .spreadsheet import unguarded

MAX_TEXT_LENGTH = 10_000
_UNKNOWN = {"", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none", "nat", "unknown"}
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)[-/.] ?\d{2,4}\b")
_OFFSET = re.compile(r":\d\d(\.\d+)?\s*(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)$", re.IGNORECASE)


def is_unknown(value: Any) -> bool:
    return str(value).strip().lower() in _UNKNOWN


def each(
    table: Table, column: str, read: Callable[[Any], Any], instead: Any
) -> tuple[np.ndarray, list[Any]]:
    """Read each distinct cell once. Returns each row's code, and the value of each code.

    `read` raises a ValueError to say what is wrong with a cell. An empty cell reaches it as "".
    """
    codes, cells = pd.factorize(table.columns[column])
    cells = cells.tolist()
    if codes.min(initial=0) < 0:
        cells.append("")
    values, whys = [], {}
    for code, cell in enumerate(cells):
        try:
            values.append(read(cell))
        except ValueError as why:
            values.append(instead)
            whys.setdefault(str(why), []).append(code)
    for why, bad in whys.items():
        table.complain(np.isin(codes % len(cells), bad), column, why)
    return codes, values


def _categories(codes: np.ndarray, values: list[str]) -> pd.Categorical:
    merged, distinct = pd.factorize(np.array(values, object))
    return pd.Categorical.from_codes(merged[codes], pd.Index(distinct, dtype=object))


def ids(table: Table, column: str, default: str | None = None) -> pd.Categorical:
    def read(cell: Any) -> str:
        if not str(cell).strip():
            if default is None:
                raise ValueError("is empty")
            return default
        try:
            return as_id(unguarded(cell) if table.separator else cell, column)
        except InputError:
            raise ValueError(f"is not text of at most {MAX_ID_LENGTH} characters") from None

    return _categories(*each(table, column, read, ""))


def texts(table: Table, column: str, tidy: Callable[[str], str] = str) -> pd.Categorical:
    """Text that may be missing, which gives ""."""

    def read(cell: Any) -> str:
        text = str(unguarded(cell) if table.separator else cell).strip()
        if len(text) > MAX_TEXT_LENGTH:
            raise ValueError(f"is longer than {MAX_TEXT_LENGTH:,} characters")
        return tidy(text)

    return _categories(*each(table, column, read, ""))


def number(cell: Any) -> float:
    """A number with a decimal point or comma, and no thousands."""
    text = str(cell).strip().replace("\N{MINUS SIGN}", "-").replace(",", ".")
    try:
        if "_" not in text and math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ValueError("is not a number" if text else "is empty")


def money(table: Table, cell: Any) -> float:
    """An amount that may have a currency sign and thousands: ₹1,200.50 or 1.200,50 €."""
    if not isinstance(cell, str):
        return number(cell)
    text = re.sub(r"(?i)rs\.?|inr|usd|eur|gbp|/-|[₹$€£¥\s'’]", "", cell)
    marks, decimal = re.findall(r"[.,]", text), table.options.decimal
    if decimal is None and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        if table.separator != "," or marks == ["."]:
            raise ValueError("could have decimals or thousands; name the mark with --decimal")
        decimal = "."
    if decimal is None and marks:
        decimal = marks[-1] if marks.count(marks[-1]) == 1 else ",."[marks[-1] == ","]
    whole, _, fraction = text.partition(decimal or ".")
    if re.search("[.,]", whole) and not re.fullmatch(r"\d{1,3}([.,]\d{2,3})*[.,]\d{3}", whole):
        raise ValueError("is not a number")
    return number(re.sub("[.,]", "", whole) + (f".{fraction}" if fraction else ""))


def numbers(table: Table, column: str, read: Callable[[Any], float]) -> np.ndarray:
    codes, values = each(table, column, read, math.nan)
    return np.array(values, float)[codes]


def times(table: Table, column: str, zone: str) -> np.ndarray:
    """Milliseconds since 1970 as floats, with NaN for a row that gives no time."""
    cells = table.columns[column]
    if cells.dtype.kind == "M":
        return _milliseconds(pd.DatetimeIndex(cells), zone)
    codes, distinct = pd.factorize(cells)
    text = pd.Series(np.asarray(distinct))
    if text.dtype.kind not in "iuf":
        text = text.astype(str).str.strip()
    amounts = pd.to_numeric(text, errors="coerce").astype(float)
    compact = amounts.between(19_000_101, 21_001_231)  # 20250106 is no day in 1970
    # Unix time in seconds, milliseconds, microseconds or nanoseconds.
    per_second = 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], amounts.abs().fillna(0))
    found = (amounts * (1000 / per_second)).round().where(amounts.abs() < 1e19).to_numpy(copy=True)
    written = np.isnan(found) | (compact.to_numpy() & (compact.sum() == amounts.count()))
    text = text[written].astype(str).str.removesuffix(".0")
    known = ~text.map(is_unknown).astype(bool)
    found[text.index[known]] = _dates(table, text[known], codes, zone)
    bad = text.index[known & np.isnan(found[text.index])]
    table.complain(np.isin(codes, bad), column, "is not a time; write 2025-01-31T19:30")
    return np.append(found, np.nan)[codes]


def _day_first(table: Table, text: pd.Series, codes: np.ndarray) -> bool:
    parts = text.str.extract("^" + _DAY_AND_MONTH.pattern).dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    said = table.options.dates
    dotted = len(parts) > 0 and bool((parts[1] == ".").all())
    day_first = said == "dmy" if said else (first > 12).any() or (dotted and (second <= 12).all())
    if said or (first > 12).any() or (second > 12).any() or dotted:
        bad, why = (second if day_first else first) > 12, "has day and month the other way round"
    else:
        bad, why = (
            first != second,
            "could be day/month or month/day; pass --dates dmy or --dates mdy",
        )
    table.complain(np.isin(codes, parts.index[bad]), "time", why)
    return bool(day_first)


def _dates(table: Table, text: pd.Series, codes: np.ndarray, zone: str) -> np.ndarray:
    found = np.full(len(text), np.nan)
    day_first = len(text) > 0 and _day_first(table, text, codes)
    offset = np.array([_OFFSET.search(cell) is not None for cell in text], bool)
    year_last = np.array([_DAY_AND_MONTH.match(cell) is not None for cell in text], bool)
    dated = text.str.contains(r"\d{4}").to_numpy(bool) | year_last  # or today's would be assumed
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

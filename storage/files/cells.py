"""Turn a table's columns into ids, text and numbers. Bad cells become the table's complaints."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.ids import MAX_ID_LENGTH, as_id
from .grid import Table
from .spreadsheet import unguarded

MAX_TEXT_LENGTH = 10_000
MAX_COUNT = 1_000_000_000
_UNKNOWN = {"", "?", "-", "na", "n/a", "nan", "null", "none", "nat", "<na>", "unknown"}
_FORMULA_ERROR = re.compile(r"#(N/A|NAME\?|DIV/0!|(REF|VALUE|NUM|NULL|SPILL|CALC|ERROR)!)")
_ROUNDED = re.compile(r"\d[.,]\d+[eE]\+\d\d")  # what a spreadsheet makes of a long id
_PLAIN_ID = re.compile(rf"[\w-]{{1,{MAX_ID_LENGTH}}}", re.ASCII)  # most are, and need no checks
_CURRENCY = re.compile(r"(?i)rs\.?|inr|usd|eur|gbp|[₹$€£¥]")
_SIGNS = {"rs": "₹", "inr": "₹", "usd": "$", "eur": "€", "gbp": "£"}


def is_unknown(value: Any) -> bool:
    if type(value) is float:
        return math.isnan(value)
    return str(value).strip().lower() in _UNKNOWN


def if_known(read: Callable[[Any], Any], instead: Any = "") -> Callable[[Any], Any]:
    return lambda cell: instead if is_unknown(cell) else read(cell)


def each(
    table: Table, column: str, read: Callable[[Any], Any], instead: Any, written: Any = None
) -> tuple[np.ndarray, list[Any]]:
    """Read each distinct cell, of the column or of `written`, once. Returns codes and values.

    `read` raises a ValueError to say what is wrong with a cell. An empty cell reaches it as "".
    """
    codes, cells = pd.factorize(table.columns[column] if written is None else written)
    cells = cells.tolist()
    if codes.min(initial=0) < 0:
        cells.append("")
    values, whys = [], {}
    for code, cell in enumerate(cells):
        try:
            if isinstance(cell, str) and _FORMULA_ERROR.fullmatch(cell):
                raise ValueError("is the error of a spreadsheet's formula; mend or clear the cell")
            values.append(read(unguarded(str(cell)) if table.separator else cell))
        except ValueError as why:
            values.append(instead)
            whys.setdefault(str(why), []).append(code)
    for why, bad in whys.items():
        table.complain(np.isin(codes % len(cells), bad), column, why)
    return codes, values


def categories(codes: np.ndarray, values: list[str]) -> pd.Categorical:
    merged, distinct = pd.factorize(np.array(values, object))
    return pd.Categorical.from_codes(merged, pd.Index(distinct, dtype=object))[codes]


def ids(table: Table, column: str, default: str | None = None) -> pd.Categorical:
    def read(cell: Any) -> str:
        if type(cell) is str and _PLAIN_ID.fullmatch(cell):
            return cell
        if not str(cell).strip():
            if default is None:
                raise ValueError("is empty")
            return default
        if _ROUNDED.fullmatch(str(cell)) or (isinstance(cell, float) and abs(cell) >= 2**53):
            raise ValueError("is a number too long to be exact; store the ids as text")
        try:
            return as_id(cell, column)
        except InputError:
            raise ValueError(f"is not text of at most {MAX_ID_LENGTH} characters") from None

    codes, found = each(table, column, read, "")
    # pandas writes whole numbers like this if their column once had a gap.
    if table.separator and found and all(re.fullmatch(r"\d+\.0", name) for name in found):
        table.notes.append(f"Every {column} ends in .0, as {found[0]} does. That was taken off.")
        found = [name.removesuffix(".0") for name in found]
    if column == "domain":  # Hotel and hotel are one, spelt as the default or the first is
        spelling = {default.casefold(): default} if default else {}
        found = [spelling.setdefault(name.casefold(), name) for name in found]
    return categories(codes, found)


def texts(table: Table, column: str, tidy: Callable[[str], str] = str) -> pd.Categorical:
    """Text that may be missing, which gives ""."""

    def read(cell: Any) -> str:
        text = str(cell).strip()
        if len(text) > MAX_TEXT_LENGTH:
            raise ValueError(f"is longer than {MAX_TEXT_LENGTH:,} characters")
        if re.search("[\ud800-\udfff]", text):  # JSON can spell half of a character
            raise ValueError("is not valid Unicode")
        return tidy(text)

    return categories(*each(table, column, read, ""))


def number(cell: Any) -> float:
    """A number with a decimal point or comma, and no thousands."""
    if type(cell) is float and math.isfinite(cell):
        return cell
    text = normalize("NFKC", str(cell)).strip().replace("\N{MINUS SIGN}", "-").replace(",", ".")
    with suppress(ValueError):
        value = float(text)
        if "_" not in text and math.isfinite(value):
            return value
    raise ValueError("is not a number" if text else "is empty")


def currency(cell: Any) -> str | None:
    """The sign of the currency that an amount names, if it names one."""
    found = _CURRENCY.search(normalize("NFKC", cell)) if isinstance(cell, str) else None
    return _SIGNS.get(found[0].lower().rstrip("."), found[0]) if found else None


def money(table: Table, cell: Any) -> float:
    """An amount that may have a currency sign and thousands: ₹1,200.50 or 1.200,50 €."""
    if not isinstance(cell, str):
        return number(cell)
    text = re.sub(r"/-|[\s'’]", "", _CURRENCY.sub("", normalize("NFKC", cell)))
    marks, decimal = re.findall(r"[.,]", text), table.options.decimal
    if decimal is None and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        if table.separator != "," or marks == ["."]:
            raise ValueError("could have decimals or thousands; name the mark with --decimal")
        decimal = "."
    if decimal is None and marks:
        decimal = marks[-1]
        if marks.count(decimal) > 1:  # then it parts the thousands
            decimal = "." if decimal == "," else ","
    whole, _, fraction = text.partition(decimal or ".")
    if re.search("[.,]", whole) and not re.fullmatch(r"\d{1,3}([.,]\d{2,3})*[.,]\d{3}", whole):
        raise ValueError("is not a number")
    return number(re.sub("[.,]", "", whole) + (f".{fraction}" if fraction else ""))


def whole(table: Table, cell: Any, least: int) -> float:
    """A count, which may have thousands."""
    value = money(table, cell)
    if currency(cell) or not (least <= value <= MAX_COUNT and value.is_integer()):
        raise ValueError(f"is not a whole number from {least} to {MAX_COUNT:,}")
    return value


def numbers(table: Table, column: str, read: Callable, written: Any = None) -> np.ndarray:
    codes, values = each(table, column, read, math.nan, written)
    return np.array(values, float)[codes]

"""Delimited text, read once and in batches: its separator, its header, and each row's line."""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError
from .grid import HEADER_WITHIN, NoHeader, Request, Table

_SEPARATORS = ("\t", "::", ";", "|", ",")
_BATCH = 200  # more rows at once would keep waking the garbage collector
_WHOLE = re.compile("[0-9]{1,18}")
_QUOTED = r'"(?:[^"]|"")*+"'
# Between tabs, a cell may begin with a quote that is part of its text, as in "Blue" Cafe.
_OWN_QUOTE = rf'(?<![^\t])(?!""|{_QUOTED}(?!\S| ))"([^"\t]|"")++(?=%s)[^\t\r\n]*'


def read_delimited(lines: Iterator[str], request: Request) -> Table:
    top = list(islice(lines, HEADER_WITHIN))
    (at, separator), header = (_named if request.options.columns else _header)(top, request)
    skip = 0 if request.options.columns else at + _first_row(top[at:], separator)[0]
    found = request.match(header)
    columns = [_Times() if [at] == found.get("time") else _Column() for at in range(len(header))]
    rows = _rows(chain(top[skip:], lines), separator, overpass="@id" in header)
    starts = _fill(columns, rows, request.name, skip)
    cells = [column.cells() for column in columns]
    for place in found.get("tags", []):  # RecBole's tokens have spaces or else commas between them
        if header[place].endswith(":token_seq") and "," not in "".join(cells[place].categories):
            cells[place] = cells[place].map(lambda tokens: tokens.replace(" ", ";"), None)
    grid = pd.DataFrame(dict(enumerate(cells)), starts, copy=False).set_axis(header, axis=1)
    table = Table(request, grid, "line", above=sum(bool(re.search(r"\w", t)) for t in top[:at]))
    table.separator = separator
    return table


def _rows(lines: Iterable[str], separator: str, overpass: bool = False) -> Iterator[tuple]:
    """Each row, after the number of lines read so far. A quoted cell may span lines."""
    if separator == "::":  # MovieLens's format, which knows no quoting
        return enumerate((line.rstrip("\r\n").split("::") for line in lines), start=1)
    # Without `strict` a stray quote swallows rows, but with it no space may follow a closing one.
    padded = re.compile(rf"({_QUOTED}) *(?=[{separator}\r\n]|$)")
    own_quote = re.compile(_OWN_QUOTE % ('["\t]' if overpass else '"'))  # there it need not close

    def requoted(line: str) -> str:
        line = padded.sub(r"\1", line) if '" ' in line else line
        if separator == "\t":
            return own_quote.sub(lambda cell: '"' + cell[0].replace('"', '""') + '"', line)
        return line

    lines = (requoted(line) if '"' in line else line for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    return ((reader.line_num, cells) for cells in reader)


def _first_row(lines: list[str], separator: str) -> tuple[int, list[str]]:
    """Like `_rows`, but with no cells if the separator does not suit the quotes."""
    with suppress(csv.Error):
        length, cells = next(_rows(lines, separator))
        return length, cells[:-1] if separator == " " and cells[-1:] == [""] else cells
    return 1, []


def _header(top: list[str], request: Request) -> tuple[tuple[int, str], list[str]]:
    """The header's line and separator, and its cells."""
    rows = [
        ((at, separator), _first_row(top[at:], separator)[1])
        for at in range(len(top))
        for separator in (*_SEPARATORS, " ")
    ]
    try:
        place, header = request.find_header(row for row in rows if row[0][1] != " ")
    except NoHeader:  # spaces come last, or a title such as "Ratings by user and item" would do
        place, header = request.find_header(rows)
    while not header[-1].strip():  # under a trailing separator, 4,5 is no 4 and an extra 5
        header.pop()
    return place, header


def _named(top: list[str], request: Request) -> tuple[tuple[int, str], list[str]]:
    """The same for a file with no header. The separator is the one that suits most lines."""
    _, names = request._replace(name="--columns").find_header([(None, request.options.header)])
    filled = [line for line in top if line.strip()]

    def widths(separator: str) -> list[int]:
        found = (len(_first_row([line], separator)[1]) for line in filled)
        return [width for width in found if width >= max(len(names), 2)]

    candidates = (*_SEPARATORS, " ") if len(names) > 1 else _SEPARATORS
    separator = max(candidates, key=lambda candidate: len(widths(candidate)))
    if len(names) == 1 and len(widths(separator)) < len(filled):
        return (0, "\t"), names
    if not widths(separator):
        why = f"does not have the {len(names)} columns that were named" if filled else "is empty"
        raise InputError(f"{request.name} {why}.")
    return (0, separator), names + [""] * (min(widths(separator)) - len(names))


class _Column:
    """Keeps each distinct cell once."""

    def __init__(self) -> None:
        self._codes = array("i")
        self._code_of = defaultdict[str, int](count().__next__)

    def extend(self, cells: Sequence[str]) -> None:
        self._codes.fromlist(list(map(self._code_of.__getitem__, cells)))

    def cells(self) -> Any:
        distinct = pd.Index(list(self._code_of), dtype=object)
        self._code_of.clear()
        return pd.Categorical.from_codes(np.asarray(self._codes), distinct)


class _Times:
    """Times seldom repeat, so each is kept: as a number, while all are Unix times."""

    def __init__(self) -> None:
        self._numbers, self._texts = array("q"), list[str]()

    def extend(self, cells: Sequence[str]) -> None:
        if not self._texts and all(map(_WHOLE.fullmatch, cells)):
            self._numbers.fromlist(list(map(int, cells)))
        else:
            self._texts += cells

    def cells(self) -> Any:
        if not self._texts:
            return np.asarray(self._numbers)
        return pd.Index([*map(str, self._numbers), *self._texts], dtype=object)


def _fill(columns: list[_Column | _Times], rows: Iterator, name: str, skip: int) -> np.ndarray:
    """Add the rows to the columns, and return the line on which each row starts."""
    width, ends = len(columns), array("i", [0])
    while True:
        batch = []
        try:
            for end, cells in islice(rows, _BATCH):
                if len(cells) > width and "".join(cells[width:]).strip():
                    why = "too many cells; quote any that holds the separator"
                    raise InputError(f"{name}, line {skip + ends[-1] + 1}: the row has {why}.")
                ends.append(end)
                batch.append(cells)
        except csv.Error as error:
            why = "a quote that does not close at the end of its cell"
            if "limit" in str(error):
                why += f", or a cell of over {csv.field_size_limit():,} characters"
            raise InputError(f"{name}, line {skip + ends[-1] + 1}: the row has {why}.") from None
        if not batch:
            return np.asarray(ends)[:-1] + (skip + 1)
        by_column = zip_longest(*batch, fillvalue="")
        for column in columns:
            column.extend(next(by_column, None) or [""] * len(batch))

"""Delimited text: which separator it has, where its header is, and each row's line.

The file is read once, in batches, and each distinct cell is kept once.
"""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice, zip_longest
from typing import TextIO

import numpy as np
import pandas as pd

from ...domains.errors import InputError
from .grid import HEADER_WITHIN, Layout, NoHeader, Options, Table, find_header, table_of

_SEPARATORS = ("\t", "::", ";", "|", ",")
_BATCH = 200  # more rows at once would keep waking the garbage collector
_WHOLE = re.compile("[0-9]{1,18}")
_ENCODINGS = "Name the file's encoding, as in --encoding cp1252, latin-1, utf-16 or utf-16-le."


def _lines(file: TextIO, name: str) -> Iterator[str]:
    done = 0
    try:
        for done, line in enumerate(file, start=1):
            if "\0" in line:
                raise InputError(f"{name}, line {done}: a NUL byte is not text. {_ENCODINGS}")
            yield line.removeprefix("\ufeff")  # in files that were joined, any line may have one
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            done += error.object.count(b"\n", 0, error.start)
        encoding = file.encoding.removesuffix("-sig")
        raise InputError(
            f"{name}, line {done + 1}: this is not {encoding} text. {_ENCODINGS}"
        ) from None


def _rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, after the number of lines read so far. A quoted cell may span lines."""
    if separator == "::":  # MovieLens's format, which knows no quoting
        yield from enumerate((line.rstrip("\r\n").split("::") for line in lines), start=1)
        return
    # Without `strict` a stray quote swallows rows, but with it no space may follow a closing one.
    padded = re.compile(rf'("(?:[^"]|"")*+") *(?=[{separator}\r\n]|$)')
    lines = (padded.sub(r"\1", line) if '" ' in line else line for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    for cells in reader:
        yield reader.line_num, cells


def _first_row(lines: list[str], separator: str) -> tuple[int, list[str]]:
    """Like `_rows`, but with no cells if the separator does not suit the quotes."""
    try:
        length, cells = next(_rows(lines, separator))
    except csv.Error:
        return 1, []
    return length, cells[:-1] if separator == " " and cells[-1:] == [""] else cells


def _header(
    top: list[str], name: str, layout: Layout, options: Options
) -> tuple[tuple[int, str], list[str]]:
    """The header's line and separator, and its cells."""

    def search(*separators: str) -> tuple[tuple[int, str], list[str]]:
        places = ((at, separator) for at in range(len(top)) for separator in separators)
        rows = (((at, s), _first_row(top[at:], s)[1]) for at, s in places)
        return find_header(rows, name, layout, options)

    try:
        return search(*_SEPARATORS)
    except NoHeader:  # spaces come last, or a title such as "Ratings by user and item" would do
        return search(*_SEPARATORS, " ")


def _separator(top: list[str], name: str, wanted: int) -> tuple[str, int]:
    """For a file with no header: the separator that suits most lines, and their usual width."""
    filled = [line for line in top if line.strip()]
    if not filled:
        raise InputError(f"{name} is empty.")

    def widths(separator: str) -> list[int]:
        found = (len(_first_row([line], separator)[1]) for line in filled)
        return [width for width in found if width >= max(wanted, 2)]

    separator = max(
        (*_SEPARATORS, " ") if wanted > 1 else _SEPARATORS, key=lambda s: len(widths(s))
    )
    if wanted == 1 and len(widths(separator)) < len(filled):
        return "\t", 1
    if not widths(separator):
        raise InputError(f"{name} does not have the {wanted} columns that were named.")
    return separator, min(widths(separator))


def read_delimited(file: TextIO, name: str, layout: Layout, options: Options) -> Table:
    lines = _lines(file, name)
    top = list(islice(lines, HEADER_WITHIN))
    if header := options.header:
        find_header([(None, header)], "--columns", layout, options)
        separator, width = _separator(top, name, len(header))
        at = skip = 0
        header += [""] * (width - len(header))
    else:
        (at, separator), header = _header(top, name, layout, options)
        skip = at + _first_row(top[at:], separator)[0]
        while not header[-1].strip():  # under a trailing separator, 4,5 is no 4 and an extra 5
            header.pop()
    timed = layout.match(header, options.rename).get("time", [])
    columns = [_Times() if place in timed else _Coded() for place in range(len(header))]
    starts = _fill(columns, _rows(chain(top[skip:], lines), separator), name, skip)
    grid = [column.series() for column in columns]
    above = sum(bool(re.search(r"\w", line)) for line in top[:at])
    table = table_of(grid, header, starts, name, "line", layout, options, above)
    table.separator = separator
    return table


class _Times:
    """Times seldom repeat. While all are Unix times, they take an eighth of the room as numbers."""

    def __init__(self) -> None:
        self._numbers, self._text = array("q"), list[str]()

    def extend(self, cells: Sequence[str]) -> None:
        if self._text or not all(map(_WHOLE.fullmatch, cells)):
            self._text += cells
        else:
            self._numbers.fromlist(list(map(int, cells)))

    def series(self) -> pd.Series:
        if self._text:
            return pd.Series([*self._numbers, *self._text], dtype=object)
        return pd.Series(np.asarray(self._numbers), copy=False)


class _Coded:
    """A column as a number for each cell."""

    def __init__(self) -> None:
        self._codes = array("i")
        self._code_of = defaultdict[str, int](count().__next__)

    def extend(self, cells: Iterable[str]) -> None:
        self._codes.fromlist(list(map(self._code_of.__getitem__, cells)))

    def series(self) -> pd.Series:
        cells = pd.Index(list(self._code_of), dtype=object)
        self._code_of.clear()
        return pd.Series(pd.Categorical.from_codes(np.asarray(self._codes), cells), copy=False)


def _fill(
    columns: list[_Times | _Coded], rows: Iterator[tuple[int, list[str]]], name: str, skip: int
) -> np.ndarray:
    """Add the rows to the columns, and return the line on which each row starts.

    A further column is added for whatever stands beyond the last.
    """
    width, ends = len(columns), array("i", [0])
    columns.append(_Coded())
    while True:
        batch = []
        try:
            for end, cells in islice(rows, _BATCH):
                ends.append(end)
                batch.append(cells)
        except csv.Error as error:
            why = "a quote that does not close at the end of its cell"
            if "limit" in str(error):
                why += f", or a cell of over {csv.field_size_limit():,} characters"
            raise InputError(f"{name}, line {skip + ends[-1] + 1}: the row has {why}.") from None
        if not batch:
            return np.asarray(ends)[:-1] + (skip + 1)
        if max(map(len, batch)) > width:
            batch = [[*row[:width], "".join(row[width:])] for row in batch]
        for column, cells in zip_longest(columns, zip_longest(*batch, fillvalue="")):
            column.extend(cells or [""] * len(batch))

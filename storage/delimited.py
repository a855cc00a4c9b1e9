"""Delimited text: which separator it has, where its header is, and each row's line."""

import csv
import io
import re
from itertools import islice

import numpy as np
import pandas as pd

from ..domains.errors import InputError
from .grid import HEADER_WITHIN, Layout, NoHeader, Options, Table, find_header, table_of

_SEPARATORS = ("\t", "::", ";", "|", ",")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|$)")
_FOR_COLONS = "\x1f"  # the parsers take a separator of one character


def _split(line: str, separator: str) -> list[str]:
    if separator == "::":
        line, separator = line.replace("::", _FOR_COLONS), _FOR_COLONS
    rows = csv.reader([line[:100_000].strip(" ")], delimiter=separator, skipinitialspace=True)
    return next(rows, [])


def _header(top: list[str], name: str, layout: Layout, options: Options) -> tuple[int, str, list]:
    """The header's line, separator and cells."""

    def search(*separators: str) -> tuple[int, str, list]:
        splits = (((at, s), _split(line, s)) for at, line in enumerate(top) for s in separators)
        (at, separator), cells = find_header(splits, name, layout, options)
        return at, separator, list(cells)

    try:
        return search(*_SEPARATORS)
    except NoHeader:  # spaces come last, or a title such as "Ratings by user and item" would do
        return search(*_SEPARATORS, " ")


def _separator(top: list[str], name: str, wanted: int) -> tuple[str, int]:
    """For a file with no header: the separator that suits most lines, and their usual width."""
    filled = [line for line in top if line.strip()]
    widths = {
        separator: [n for line in filled if (n := len(_split(line, separator))) >= max(wanted, 2)]
        for separator in (*_SEPARATORS, " ")[: None if wanted > 1 else -1]
    }
    separator = max(widths, key=lambda separator: len(widths[separator]))
    if wanted == 1 and len(widths[separator]) < max(len(filled), 1):
        return "\t", 1
    if not widths[separator]:
        raise InputError(f"{name} does not have the {wanted} columns that were named.")
    return separator, min(widths[separator])


def read_delimited(text: str, name: str, layout: Layout, options: Options) -> Table:
    if "\0" in text:
        raise InputError(f"{name} is not plain text. If it is UTF-16, pass --encoding utf-16.")
    matches = list(islice(_LINE.finditer(text), HEADER_WITHIN))
    top = [match[1] for match in matches]
    if header := options.header:
        find_header([(None, header)], "--columns", layout, options)
        separator, width = _separator(top, name, len(header))
        skip, header = 0, header + [""] * (width - len(header))
    else:
        at, separator, header = _header(top, name, layout, options)
        skip, text = at + 1, text[matches[at].end() :]
        while not header[-1].strip():  # under a trailing separator, 4,5 is no 4 and an extra 5
            header.pop()
    if separator == "::":
        text, separator = text.replace("::", _FOR_COLONS), _FOR_COLONS
    widest = max(len(header), len(_split(top[max(skip - 1, 0)], separator)))
    grid = _grid(text, separator, widest + 3, name, skip)
    breaks = np.zeros(len(grid), int)
    if '"' in text:  # a quoted cell may span lines
        for _, cells in grid.items():
            breaks += cells.cat.categories.str.count(r"\r\n?|\n").to_numpy()[cells.cat.codes]
    if breaks.any():
        _check_quotes(text, separator, name, skip)
    lines = skip + 1 + np.arange(len(grid)) + breaks.cumsum() - breaks
    above = sum(bool(re.search(r"\w", line)) for line in top[: max(skip - 1, 0)])
    table = table_of(grid, header, lines, name, "line", layout, options, above)
    table.separator = separator
    return table


def _grid(body: str, separator: str, width: int, name: str, skip: int) -> pd.DataFrame:
    # A first row that is wider than the header lets rows with surplus cells through, to be judged.
    ruler = separator.join("-" * width)
    try:
        return pd.read_csv(
            io.BytesIO(f"{ruler}\n{body}".encode()),
            sep=separator,
            header=None,
            dtype="category",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        ).iloc[1:]
    except pd.errors.ParserError as error:
        why = "has a quote that never closes" if "EOF" in str(error) else "has too many cells"
        line = int(re.findall(r"(?:line|row) (\d+)", f"{error} line 1")[0]) + ("EOF" in str(error))
        raise InputError(f"{name}, line {line + skip - 1}: the row {why}.") from None


def _check_quotes(body: str, separator: str, name: str, skip: int) -> None:
    """pandas lets a stray quote swallow the rows up to the next one."""
    lines = io.StringIO(body, newline="")
    rows, done = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 0
    try:
        for _ in rows:
            done = rows.line_num
    except csv.Error:
        why = "the row has a quote that does not close at the end of its cell"
        raise InputError(f"{name}, line {skip + done + 1}: {why}.") from None

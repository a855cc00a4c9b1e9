"""The one reader of users' tables: delimited text, gzip, Excel, Parquet or a DataFrame.

It finds the header and the separator, and gives each wanted column as it was written.
`cells.py` turns columns into values.
"""

import csv
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..domains.errors import InputError, unknown

Source = pd.DataFrame | str | Path

_SEPARATORS = ("\t", "::", ";", "|", ",", " ")
_HEADER_WITHIN = 50
_ERRORS_SHOWN = 10


@dataclass(frozen=True)
class Options:
    """What a file cannot say about itself."""

    columns: Sequence[str] | str | None = None
    """The names of the columns of a file with no header."""
    rename: Mapping[str, str] = field(default_factory=dict)
    """Our name for a column, and the file's."""
    domain: str | None = None
    encoding: str = "utf-8-sig"
    dates: Literal["dmy", "mdy"] | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of table, each with the other names that it goes by."""

    required: Mapping[str, Sequence[str]]
    optional: Mapping[str, Sequence[str]]

    def match(self, header: Sequence[Any], rename: Mapping[str, str]) -> dict[str, list[int]]:
        """For each of our columns, the positions of the header cells that best name it."""
        keys, found = [_key(cell) for cell in header], {}
        taken = {_key(theirs) for theirs in rename.values()}
        for name, aliases in {**self.required, **self.optional}.items():
            known = [[name], aliases] if name not in rename else [[rename[name]]]
            for spellings in known:
                wanted = {_key(s) for s in spellings} - (set() if name in rename else taken)
                if positions := [at for at, key in enumerate(keys) if key in wanted]:
                    found[name] = positions
                    break
        return found


def _key(name: Any) -> str:
    return re.sub(r"[\W_]+", "", str(name).casefold())


@dataclass
class Table:
    name: str
    columns: dict[str, pd.Series]
    lines: np.ndarray
    """Where each row stands in the source."""
    unit: str
    ignored: list[str]
    """The names of the columns that are not used."""
    options: Options
    separator: str = ""
    problems: list[tuple[int, str]] = field(default_factory=list)
    troubled: int = 0

    def complain(self, bad: np.ndarray, column: str | None, why: str) -> None:
        rows = np.flatnonzero(bad)
        self.troubled += len(rows)
        for row in rows[:_ERRORS_SHOWN]:
            value = "" if column is None else f"{column} {_quoted(self.columns[column].iloc[row])} "
            self.problems.append((int(self.lines[row]), value + why))

    def finish(self) -> None:
        """Raise one error for all complaints."""
        if self.problems:
            shown = sorted(self.problems)[:_ERRORS_SHOWN]
            lines = [f"{self.name}, {self.unit} {line}: {why}." for line, why in shown]
            if self.troubled > len(shown):
                lines.append(f"… and {self.troubled - len(shown):,} more.")
            raise InputError("\n".join(lines))


def _quoted(value: Any) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:60] + "…")


def read_table(source: Source, layout: Layout, options: Options) -> Table:
    for name in options.rename:
        if name not in layout.required and name not in layout.optional:
            raise unknown("column to map called", name, [*layout.required, *layout.optional])
    if isinstance(source, pd.DataFrame):
        return _of_frame(source, "The DataFrame", layout, options)
    path = Path(source).expanduser()
    name, suffix = str(source), path.suffix.lower()
    try:
        data = sys.stdin.buffer.read() if name == "-" else path.read_bytes()
        data = gzip.decompress(data) if suffix == ".gz" else data
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', 0) or error}.") from None
    if suffix not in (".parquet", ".xlsx", ".xlsm", ".xls", ".ods"):
        return _of_text(_decoded(data, name, options.encoding), name, layout, options)
    try:
        if suffix == ".parquet":
            return _of_frame(
                pd.read_parquet(io.BytesIO(data), "fastparquet"), name, layout, options
            )
        sheets = pd.read_excel(
            io.BytesIO(data), None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except InputError:
        raise
    except Exception as error:  # each library has its own kinds for a file that it cannot parse
        raise InputError(f"Cannot read {name} as a {suffix} file: {error}") from None
    return _of_sheets(sheets, name, layout, options)


def _decoded(data: bytes, name: str, encoding: str) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: this is not {error.encoding} text. Name the file's encoding, "
            "as in --encoding cp1252, latin-1 or utf-16."
        ) from None


def _given_columns(options: Options) -> list[str] | None:
    columns = options.columns
    return columns.split(",") if isinstance(columns, str) else list(columns or ()) or None


def _find_header(
    candidates: Iterable[tuple[Any, Sequence[Any]]], name: str, layout: Layout, options: Options
) -> tuple[Any, Sequence[Any]]:
    """The first candidate that names every required column."""
    nearest: Sequence[Any] = []
    score = (-1, 0)
    needed = {*layout.required, *options.rename}
    for place, cells in candidates:
        found = needed & set(layout.match(cells, options.rename))
        if found == needed:
            return place, cells
        if (len(found), len(cells) > 1) > score and any(str(cell).strip() for cell in cells):
            nearest, score = cells, (len(found), len(cells) > 1)
    if not nearest:
        raise InputError(f"{name} is empty.")
    found = layout.match(nearest, options.rename)
    lacking = [
        options.rename.get(n, n) for n in (*layout.required, *options.rename) if n not in found
    ]
    raise InputError(
        f"{name} has no column {' or '.join(map(repr, dict.fromkeys(lacking)))} among "
        f"{', '.join(_quoted(cell) for cell in nearest[:12])}. Say which it is with "
        "--map NAME=COLUMN or, if the file has no header, name its columns: "
        f"--columns {','.join(layout.required)}."
    )


def _split(line: str, separator: str) -> list[str]:
    line = line.replace("::", "\x1f") if separator == "::" else line.strip(" ")
    delimiter = "\x1f" if separator == "::" else separator
    return next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])


def _of_text(text: str, name: str, layout: Layout, options: Options) -> Table:
    if "\0" in text:
        raise InputError(f"{name} is not plain text. If it is UTF-16, pass --encoding utf-16.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    top = [line[0] for line in islice(re.finditer(r"(?m)^.*$", text), _HEADER_WITHIN)]
    splits = (((at, sep), _split(line, sep)) for at, line in enumerate(top) for sep in _SEPARATORS)
    if header := _given_columns(options):
        _find_header([(None, header)], "--columns", layout, options)
        fits = (
            (place, cells) for place, cells in splits if len(cells) >= len(header) and any(cells)
        )
        (_, separator), cells = next(fits, ((0, ""), []))
        if not separator:
            raise InputError(f"{name} does not have the {len(header)} columns that were named.")
        skip, header = 0, header + [""] * (len(cells) - len(header))
    else:
        (at, separator), header = _find_header(splits, name, layout, options)
        skip = at + 1
    body = "".join(text.split("\n", skip)[skip:])
    del text
    if separator == "::":
        body, separator = body.replace("::", "\x1f"), "\x1f"
    # A first row that is wider than the header lets rows with surplus cells through, to be judged.
    ruler = separator.join("-" * (len(header) + 3))
    try:
        grid = pd.read_csv(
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
    breaks = np.zeros(len(grid), int)
    if '"' in body:  # a quoted cell may span lines
        for _, cells in grid.items():
            breaks += cells.cat.categories.str.count("\n").to_numpy()[cells.cat.codes]
    lines = skip + 1 + np.arange(len(grid)) + breaks.cumsum() - breaks
    table = _of_grid(grid, header, lines, name, "line", layout, options)
    table.separator = separator
    return table


def _of_frame(frame: pd.DataFrame, name: str, layout: Layout, options: Options) -> Table:
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    header = _given_columns(options) or list(frame.columns)
    _find_header([(None, header or ["no columns"])], name, layout, options)
    if len(header) > frame.shape[1]:
        raise InputError(f"{name} does not have the {len(header)} columns that were named.")
    frame = frame.iloc[:, : len(header)]
    return _of_grid(frame, header, np.arange(1, len(frame) + 1), name, "row", layout, options)


def _of_sheets(
    sheets: dict[Any, pd.DataFrame], name: str, layout: Layout, options: Options
) -> Table:
    if options.sheet is not None:
        if options.sheet not in sheets:
            raise unknown("sheet", options.sheet, sheets)
        sheets = {options.sheet: sheets[options.sheet]}
    tables, errors = {}, [InputError(f"{name} is empty.")]
    for title, grid in sheets.items():
        if grid.empty:
            continue
        if options.columns:
            tables[title] = _of_frame(grid, name, layout, options)
            continue
        try:
            rows = enumerate(grid.head(_HEADER_WITHIN).to_numpy().tolist())
            at, header = _find_header(rows, name, layout, options)
        except InputError as error:
            errors.append(error)
            continue
        lines = np.arange(at + 2, len(grid) + 1)
        tables[title] = _of_grid(grid.iloc[at + 1 :], header, lines, name, "row", layout, options)
    if len(tables) > 1:
        raise InputError(f"{name} has the table in {', '.join(tables)}. Choose one with --sheet.")
    if not tables:
        raise errors[:2][-1]
    return next(iter(tables.values()))


def blank(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "biufmM":
        return cells.isna().to_numpy()
    codes, values = pd.factorize(cells)
    return np.array([not str(value).strip() for value in values.tolist()] + [True])[codes]


def _of_grid(
    grid: pd.DataFrame,
    header: Sequence[Any],
    lines: np.ndarray,
    name: str,
    unit: str,
    layout: Layout,
    options: Options,
) -> Table:
    found = layout.match(header, options.rename)
    for ours, positions in found.items():
        if len(positions) > 1:
            names = " and ".join(_quoted(header[at]) for at in positions)
            raise InputError(
                f"In {name}, both {names} could be the {ours}. Keep one, or use --map."
            )
    used = {positions[0] for positions in found.values()}
    empty = np.ones(len(grid), bool)
    for at in [*used, *(set(range(grid.shape[1])) - used)]:
        if empty.any():
            empty &= blank(grid.iloc[:, at])
    grid, lines = (grid[~empty], lines[~empty]) if empty.any() else (grid, lines)
    columns = {ours: grid.iloc[:, at].reset_index(drop=True) for ours, (at,) in found.items()}
    ignored = [str(cell) for at, cell in enumerate(header) if at not in used and _key(cell)]
    table = Table(name, columns, lines, unit, ignored, options)
    surplus = np.zeros(len(grid), bool)
    for at in range(len(header), grid.shape[1]):
        surplus |= ~blank(grid.iloc[:, at])
    table.complain(surplus, None, "the row has too many cells; quote any that holds the separator")
    return table

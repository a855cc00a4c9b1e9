"""The one reader of users' tables: delimited text, gzip, Excel, Parquet or a DataFrame.

It gives each wanted column as it was written. `cells.py` turns columns into values.
"""

import gzip
import io
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..domains.errors import InputError, unknown
from .delimited import read_delimited
from .grid import HEADER_WITHIN, Layout, Options, Table, find_header, table_of

__all__ = ["Layout", "Options", "Source", "Table", "read_table"]

Source = pd.DataFrame | str | Path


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
        return read_delimited(_decoded(data, name, options.encoding), name, layout, options)
    try:
        if suffix == ".parquet":
            from fastparquet import ParquetFile

            return _of_frame(ParquetFile(io.BytesIO(data)).to_pandas(), name, layout, options)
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


def _of_frame(frame: pd.DataFrame, name: str, layout: Layout, options: Options) -> Table:
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    header = options.header or list(frame.columns)
    find_header([(None, header or ["no columns"])], name, layout, options)
    if len(header) > frame.shape[1]:
        raise InputError(f"{name} does not have the {len(header)} columns that were named.")
    header += [""] * (frame.shape[1] - len(header))
    return table_of(frame, header, np.arange(1, len(frame) + 1), name, "row", layout, options)


def _of_sheets(
    sheets: dict[Any, pd.DataFrame], name: str, layout: Layout, options: Options
) -> Table:
    if options.sheet is not None:
        if options.sheet not in sheets:
            raise unknown("sheet", options.sheet, sheets)
        sheets = {options.sheet: sheets[options.sheet]}
    tables, errors = {}, []
    for title, grid in sheets.items():
        if grid.empty:
            continue
        if options.columns:
            tables[title] = _of_frame(grid, name, layout, options)
            continue
        try:
            rows = enumerate(grid.head(HEADER_WITHIN).to_numpy().tolist())
            at, header = find_header(rows, name, layout, options)
        except InputError as error:
            errors.append(error)
            continue
        lines = np.arange(at + 2, len(grid) + 1)
        body, above = grid.iloc[at + 1 :], int((grid.head(at) != "").any(axis=1).sum())
        tables[title] = table_of(body, header, lines, name, "row", layout, options, above)
    if len(tables) > 1:
        raise InputError(f"{name} has the table in {', '.join(tables)}. Choose one with --sheet.")
    if not tables:
        raise errors[0] if errors else InputError(f"{name} is empty.")
    ((title, table),) = tables.items()
    if errors:
        table.notes.append(f"Only the sheet {title} has the columns, so the others were left out.")
    return table

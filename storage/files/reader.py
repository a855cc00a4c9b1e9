"""The one reader of users' tables: delimited text, gzip, Excel, Parquet or a DataFrame.

It gives each wanted column as it was written. `cells.py` turns columns into values.
"""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, TextIO, TypeVar

import numpy as np
import pandas as pd

from ...domains.errors import InputError, unknown
from .delimited import read_delimited
from .grid import HEADER_WITHIN, Layout, Options, Table, find_header, table_of

__all__ = ["Layout", "Options", "Source", "Table", "read_table"]

Source = pd.DataFrame | str | Path
T = TypeVar("T")

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_table(source: Source, layout: Layout, options: Options) -> Table:
    for name in options.rename:
        if name not in layout.required and name not in layout.optional:
            raise unknown("column to map called", name, [*layout.required, *layout.optional])
    if isinstance(source, pd.DataFrame):
        return _of_frame(source, "The DataFrame", layout, options)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A table is a DataFrame or a file's path, not a {type(source).__name__}.")
    name, suffix = str(source), Path(source).suffix.lower()
    try:
        with _opened(Path(source).expanduser()) as file:
            if suffix == ".parquet":
                return _of_frame(_parsed(_parquet, file, name), name, layout, options)
            if suffix in _WORKBOOKS:
                return _of_sheets(_parsed(_sheets, file, name), name, layout, options)
            with _text(file, options.encoding) as text:
                return read_delimited(text, name, layout, options)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', 0) or error}.") from None


def _opened(path: Path) -> Any:
    if str(path) == "-":
        return open(sys.stdin.fileno(), "rb", closefd=False)
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _text(file: BinaryIO, encoding: str) -> TextIO:
    try:
        return io.TextIOWrapper(file, encoding, newline="")
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}.") from None


def _parsed(parse: Callable[[BinaryIO], T], file: BinaryIO, name: str) -> T:
    try:
        return parse(file)
    except Exception as error:  # each library has its own kinds for a file that it cannot parse
        raise InputError(f"Cannot read {name} as a {Path(name).suffix} file: {error}") from None


def _parquet(file: BinaryIO) -> pd.DataFrame:
    from fastparquet import ParquetFile

    return ParquetFile(file).to_pandas()


def _sheets(file: BinaryIO) -> dict[str, pd.DataFrame]:
    from python_calamine import SheetTypeEnum, load_workbook

    book = load_workbook(file)
    titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets = (book.get_sheet_by_name(title, load_merged_cells=False) for title in titles)
    return {
        sheet.name: pd.DataFrame(sheet.to_python(skip_empty_area=False), dtype=object)
        for sheet in sheets
    }


def _columns(frame: pd.DataFrame) -> list[pd.Series]:
    return [_plain(cells).reset_index(drop=True) for _, cells in frame.items()]


def _plain(cells: pd.Series) -> pd.Series:
    """Parquet files and DataFrames may hold bytes, lists, dicts and short floats."""

    def plain(cell: Any) -> Any:
        if isinstance(cell, bytes):
            return cell.decode(errors="backslashreplace")
        if isinstance(cell, bool):  # or it would pass for 1 or 0
            return str(cell)
        if isinstance(cell, float):  # a workbook has no integers
            return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
        if isinstance(cell, dict):
            cell = [f"{name}={value}" for name, value in cell.items()]
        return ";".join(map(str, cell)) if pd.api.types.is_list_like(cell) else cell

    if str(cells.dtype).lower() == "float32":  # 2.7, and not 2.700000047
        codes, short = pd.factorize(cells.to_numpy("f4", na_value=np.nan), use_na_sentinel=False)
        return pd.Series(short.astype(str).astype(float)[codes])
    if cells.dtype == object and pd.api.types.infer_dtype(cells) != "string":
        return pd.Series([plain(cell) for cell in cells], dtype=object)
    return cells


def _of_frame(frame: pd.DataFrame, name: str, layout: Layout, options: Options) -> Table:
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    header = options.header or list(frame.columns)
    find_header([(None, header or ["no columns"])], name, layout, options)
    if len(header) > frame.shape[1]:
        raise InputError(f"{name} does not have the {len(header)} columns that were named.")
    header += [""] * (frame.shape[1] - len(header))
    lines = np.arange(1, len(frame) + 1)
    return table_of(_columns(frame), header, lines, name, "row", layout, options)


def _of_sheets(
    sheets: dict[str, pd.DataFrame], name: str, layout: Layout, options: Options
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
        body, above = _columns(grid[at + 1 :]), int((grid.head(at) != "").any(axis=1).sum())
        tables[title] = table_of(body, header, lines, name, "row", layout, options, above)
    if len(tables) > 1:
        raise InputError(f"{name} has the table in {', '.join(tables)}. Choose one with --sheet.")
    if not tables:
        raise errors[0] if errors else InputError(f"{name} is empty.")
    ((title, table),) = tables.items()
    if errors:
        table.notes.append(f"Only the sheet {title} has the columns, so the others were left out.")
    return table

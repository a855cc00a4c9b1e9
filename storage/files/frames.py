"""Sources whose cells have types: DataFrames and workbooks."""

import re
from collections.abc import Callable, Hashable, Mapping
from decimal import Decimal
from typing import Any, BinaryIO
from zipfile import ZipFile, is_zipfile

import numpy as np
import pandas as pd

from ...common.errors import InputError, refuse_unknown
from .grid import HEADER_WITHIN, NoHeader, Request, Table

_NO_RESULT = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*</f>(<v ?/>|<v></v>)?</c>')


def _plain(cell: Any) -> Any:
    """A cell as text, a number or a time. A list or a dict is written as tags are."""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, bool):  # or it would pass for 1 or 0
        return str(cell)
    if isinstance(cell, float):  # a workbook has no integers
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    if isinstance(cell, Decimal):
        return int(cell) if cell == cell.to_integral() else float(cell)
    if isinstance(cell, dict):
        cell = [f"{name}={value}" for name, value in cell.items() if value is not None]
    if pd.api.types.is_list_like(cell):
        return ";".join(str(_plain(part)) for part in cell)
    return cell if isinstance(cell, Hashable) else str(cell)  # such as a formula's error


def _column(cells: pd.Series) -> pd.Series:
    if str(cells.dtype).lower() == "float32":  # 2.7, and not 2.700000047
        shortest = cells.to_numpy("f4", na_value=np.nan).astype(np.dtypes.StringDType())
        return pd.Series(shortest.astype(float), cells.index)
    if cells.dtype.kind == "O" and pd.api.types.infer_dtype(cells) not in ("string", "categorical"):
        return pd.Series([_plain(cell) for cell in cells], cells.index, dtype=object)
    return cells


def read_frame(frame: pd.DataFrame, request: Request, unit: str = "row", above: int = 0) -> Table:
    """The frame's index says where each row stands in the source."""
    columns = {at: _column(cells) for at, (_, cells) in enumerate(frame.items())}
    return Table(request, pd.DataFrame(columns).set_axis(frame.columns, axis=1), unit, above)


def numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """With rows that count from 1. A named index becomes a column."""
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    return frame.set_axis(range(1, len(frame) + 1))


def read_workbook(file: BinaryIO, request: Request) -> Table:
    from python_calamine import SheetTypeEnum, load_workbook

    try:
        book, sheets = load_workbook(file), {}
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                sheets[about.name] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        # calamine shows a formula that was never worked out as an empty cell.
        packed = ZipFile(file) if is_zipfile(file) else None
        parts = map(packed.read, packed.namelist()) if packed else ()
        uncomputed = sum(len(_NO_RESULT.findall(part)) for part in parts)
    except Exception as error:  # each library has its own kinds for a file that it cannot parse
        raise InputError(f"Cannot read {request.name} as a workbook: {error}") from None
    table = one_of(sheets, read_rows, request, "sheet")
    table.note(uncomputed, "formula", "with no saved result taken as empty")
    return table


def read_rows(rows: list[list[Any]], request: Request) -> Table:
    """Rows of cells, of which one near the top is the header."""
    grid = numbered(pd.DataFrame(rows, dtype=object))
    if request.options.columns:
        return read_frame(grid, request)
    at, header = request.find_header(enumerate(grid.head(HEADER_WITHIN).to_numpy().tolist()))
    above = (grid.head(at) != "").any(axis=1).sum()
    return read_frame(grid[at + 1 :].set_axis(header, axis=1), request, above=above)


def one_of(parts: Mapping[str, list], read: Callable, request: Request, kind: str) -> Table:
    """The table in whichever of a workbook's sheets, or a document's lists, has our columns."""
    chosen = list(parts) if request.options.sheet is None else [request.options.sheet]
    refuse_unknown(kind, chosen, parts)
    tables, errors = {}, []
    for title in filter(parts.get, chosen):
        try:
            tables[title] = read(parts[title], request)
        except NoHeader as error:
            errors.append(error)
    if len(tables) > 1:
        titles = ", ".join(tables)
        raise InputError(f"{request.name} has the table in {titles}. Choose one with --sheet.")
    if not tables:
        raise errors[0] if errors else InputError(f"{request.name} is empty.")
    title, table = tables.popitem()
    if errors:
        table.notes.append(f"Only the {kind} {title} has the columns, so the others were left out.")
    return table

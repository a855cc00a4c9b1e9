"""The one reader of users' tables. It gives each wanted column as it was written."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd

from ...common.errors import InputError, refuse_unknown
from ..locks import refuse_database
from .delimited import read_delimited
from .frames import numbered, read_frame, read_workbook
from .grid import Layout, Options, Request, Table
from .records import read_json

Source = pd.DataFrame | str | Path

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON = (".json", ".jsonl", ".ndjson", ".geojson")
_JSON_BEGINS = re.compile(rb'[\s\[]*\{\s*"')  # stdin has no suffix to go by
_ENCODINGS = "Name the file's encoding, as in --encoding cp1252, latin-1, utf-16 or utf-16-le."


def read_table(source: Source, layout: Layout, options: Options) -> Table:
    refuse_unknown("column to map called", options.rename, [*layout.required, *layout.optional])
    if isinstance(source, pd.DataFrame):
        return read_frame(numbered(source), Request("The DataFrame", layout, options))
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A table is a DataFrame or a file's path, not a {type(source).__name__}.")
    request, path = Request(str(source), layout, options), Path(source).expanduser()
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if path.is_dir() or suffix == ".parquet":
            return read_frame(numbered(pd.concat(_parquet_parts(path))), request)
        with _opened(path) as file:
            if suffix in _WORKBOOKS:
                return read_workbook(file, request)
            if suffix in _JSON or _JSON_BEGINS.match(file.peek(1)):
                return read_json(_lines(file, request), request)
            return read_delimited(_lines(file, request), request)
    except (OSError, EOFError, zlib.error) as error:
        why = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {source}: {why}.") from None


def _opened(path: Path) -> Any:
    """Nothing else opens a user's file."""
    if str(path) == "-":
        return open(sys.stdin.fileno(), "rb", closefd=False)
    refuse_database(path, "a table")
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _lines(file: Any, request: Request) -> Iterator[str]:
    done, encoding = 0, request.options.encoding
    try:
        for done, line in enumerate(io.TextIOWrapper(file, encoding, newline=""), start=1):
            if "\0" in line:
                why = f"a NUL byte is not text. {_ENCODINGS}"
                raise InputError(f"{request.name}, line {done}: {why}")
            yield line.removeprefix("\ufeff")  # in files that were joined, any line may have one
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}.") from None
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            done += error.object.count(b"\n", 0, error.start)
        why = f"this is not {encoding.removesuffix('-sig')} text. {_ENCODINGS}"
        raise InputError(f"{request.name}, line {done + 1}: {why}") from None


def _parquet_parts(path: Path) -> Iterator[pd.DataFrame]:
    """One file, or those of a folder. There a subfolder such as domain=hotel gives a column."""
    from .parquet import parquet_frame

    if (path / "_delta_log").is_dir():
        raise InputError(
            f"{path} is a Delta Lake table, whose folder also keeps replaced and deleted rows. "
            "Export the table to a Parquet file."
        )
    parts = sorted(path.rglob("[!._]*.parquet")) if path.is_dir() else [path]
    if not parts:
        raise InputError(f"{path} is a folder with no .parquet files. Name a file.")
    for part in parts:
        with _opened(part) as file:
            frame = parquet_frame(file, str(part))
        for name, value in re.findall("([^/=]+)=([^/]*)/", part.relative_to(path).as_posix()):
            frame[name] = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        whole = frame.select_dtypes("integer") if len(parts) > 1 else ()
        yield frame.astype(dict.fromkeys(whole, object))  # or joining could make floats of them

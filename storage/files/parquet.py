"""A Parquet file as a DataFrame in which no id is rounded and no time loses its zone."""

from io import BytesIO
from typing import BinaryIO
from uuid import UUID

import pandas as pd
from arro3.core import ChunkedArray, DataType
from arro3.io import read_parquet

from ...common.errors import InputError


def parquet_frame(file: BinaryIO, name: str) -> pd.DataFrame:
    content = file.read()
    if not content.endswith(b"PAR1"):
        raise InputError(f"{name} is not a Parquet file, or its end is missing.")
    try:
        table = read_parquet(BytesIO(content)).read_all()
        return pd.DataFrame({title: _of_arrow(table[title]) for title in table.column_names})
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in the library's Rust is no Exception
        raise InputError(f"Cannot read {name} as a .parquet file: {error}") from None


def _of_arrow(column: ChunkedArray) -> pd.Series:
    kind = column.type
    if DataType.is_integer(kind) and len(column) and not column.null_count:
        return pd.Series(column.to_numpy())
    cells = column.to_pylist()
    if DataType.is_map(kind):
        cells = [cell and dict(cell) for cell in cells]
    elif kind == DataType.binary(16):
        cells = [cell and UUID(bytes=cell) for cell in cells]
    elif DataType.is_floating(kind) or DataType.is_timestamp(kind):
        return pd.Series(cells, dtype="f4" if DataType.is_float32(kind) else None)
    return pd.Series(cells, dtype=object)  # as floats, long ids beside a gap would be rounded

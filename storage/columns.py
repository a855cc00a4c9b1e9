"""Read many rows of a table by the column.

The driver makes a tuple for each row, and an object for each cell. It is several times as fast to
have SQLite write out each column as JSON.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
import pandas as pd
from sqlalchemy import Column, Connection, Float, Integer, Text, case, cast, func, select

_ROWS_AT_ONCE = 50_000


def read_columns(
    connection: Connection, columns: Sequence[Column[Any]], *where: Any
) -> pd.DataFrame:
    """Text as categories, and numbers as floats with NaN for NULL.

    The table must have no index but its `id`, so that SQLite goes through it in that order.
    """
    key = columns[0].table.c.id
    first, last = (connection.scalar(select(end(key))) or 0 for end in (func.min, func.max))
    readers = [_Texts(one) if isinstance(one.type, Text) else _Numbers(one) for one in columns]
    as_json = select(func.count(), *(func.json_group_array(one.written) for one in readers))
    for start in range(first, last + 1, _ROWS_AT_ONCE):
        rows = *where, key.between(start, start + _ROWS_AT_ONCE - 1)
        size, *arrays = connection.execute(as_json.where(*rows)).one()
        for reader, array in zip(readers, arrays, strict=True):
            if isinstance(reader, _Numbers) and "." in array:  # JSON has rounded some fraction
                reader.add_exact(connection.scalars(select(reader.column).where(*rows)).all())
            else:
                reader.add(*_parsed(array, size))
    return pd.DataFrame({one.column.name: one.values() for one in readers}, copy=False)


def _parsed(array: str, size: int) -> tuple[list[Any], int]:
    """The cells of a JSON array, and how often each repeats. Many a column has only one value."""
    cells = array[1:-1] + ","
    first = cells[: len(cells) // max(size, 1)]
    if first.endswith(",") and first * size == cells:
        return orjson.loads(f"[{first[:-1]}]"), size
    return orjson.loads(array), 1


class _Texts:
    def __init__(self, column: Column[Any]) -> None:
        self.column = self.written = column
        self._code_of: dict[str, int] = {}
        self._parts: list[np.ndarray] = []

    def add(self, cells: list[str], repeats: int) -> None:
        places, distinct = pd.factorize(np.array(cells, object))
        codes = [self._code_of.setdefault(text, len(self._code_of)) for text in distinct]
        self._parts.append(np.array(codes, np.int32)[places].repeat(repeats))

    def values(self) -> Any:
        texts = pd.Index(list(self._code_of), dtype=str)
        return pd.Categorical.from_codes(np.concatenate(self._parts), texts)


class _Numbers:
    """Most ratings are a whole number of halves, which is quick and exact to write."""

    def __init__(self, column: Column[Any]) -> None:
        self.column = self.written = column
        self._unit = 1.0
        self._parts: list[np.ndarray] = []
        if isinstance(column.type, Float):
            halves, self._unit = column * 2, 0.5
            whole = cast(halves, Integer)
            self.written = case((halves == whole, whole), else_=halves)

    def add(self, cells: list[int | None], repeats: int) -> None:
        self._parts.append(np.array(cells, float).repeat(repeats) * self._unit)

    def add_exact(self, cells: Sequence[float | None]) -> None:
        self._parts.append(np.array(cells, float))

    def values(self) -> np.ndarray:
        return np.concatenate(self._parts)

"""Add many rows to a table, as fast as the driver can."""

import math
from functools import cache
from typing import Any

from sqlalchemy import Table, insert
from sqlalchemy.dialects import sqlite

from . import schema
from .blocks import Sql

_REPLACING = schema.facts, schema.receipts
_AT_ONCE = 50
"""Many rows to a statement go twice as fast as one."""


@cache
def _insertion(table: Table, rows: int) -> str:
    statement = insert(table).prefix_with("OR REPLACE") if table in _REPLACING else insert(table)
    head, _, marks = str(statement.compile(dialect=sqlite.dialect())).partition(" VALUES ")
    return f"{head} VALUES {', '.join([marks] * rows)}"


@cache
def _shape(table: Table) -> tuple[int, list[int]]:
    """How many columns it has, and which of them may be NULL."""
    return len(table.columns), [at for at, column in enumerate(table.columns) if column.nullable]


def insert_cells(sql: Sql, table: Table, cells: list[Any]) -> None:
    """Write rows that are laid end to end."""
    width, nullable = _shape(table)
    edge = len(cells) - len(cells) % (_AT_ONCE * width)
    if edge:
        for at in nullable:  # SQLite stores NaN as NULL, and the driver binds it far faster
            cells[at::width] = [math.nan if cell is None else cell for cell in cells[at::width]]
    for rows, first, last in ((_AT_ONCE, 0, edge), (1, edge, len(cells))):
        size = rows * width
        for at in range(first, last, size):
            sql(_insertion(table, rows), cells[at : at + size])


def insert_columns(sql: Sql, table: Table, *columns: list[Any]) -> None:
    cells: list[Any] = [None] * (len(columns) * len(columns[0]))
    for at, column in enumerate(columns):
        cells[at :: len(columns)] = column
    insert_cells(sql, table, cells)

"""How a saved list is stored: a row to find it by, and its answer and terms in a block."""

from typing import Any

from .blocks import Blocks, Sql
from .inserting import insert_columns
from .schema import list_blocks, recommendations

_FIELDS = 3
"""The answer and the terms as JSON, and the table of terms as its bytes."""


class Lists(Blocks):
    """Each entry has the number of the message that brought its list."""

    def __init__(self, sql: Sql) -> None:
        super().__init__(sql, list_blocks, _FIELDS, "the list of message")

    def write(self, cells: list[Any]) -> None:
        """Store some of `SavedList.row`, laid end to end."""
        width = len(recommendations.columns) + _FIELDS
        columns = [cells[at::width] for at in range(width)]
        insert_columns(self._sql, recommendations, *columns[:-_FIELDS])
        seqs = columns[recommendations.columns.keys().index("seq")]
        self.add(seqs, *columns[-_FIELDS:])

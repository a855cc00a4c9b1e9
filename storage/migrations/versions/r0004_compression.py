"""The log, the saved lists and the snapshots are compressed. What they hold does not change."""

import struct
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
import zstandard
from alembic import op

revision = "0004"
down_revision = "0003"

STRETCH = 1024
BLOCK_BYTES = 1_000_000
SENDER = "nullif(m.sender, 'user:' || m.user)"
RECEIVER = "nullif(m.receiver, 'user:' || m.user)"


def _sql(statement: str, *values: Any) -> Any:
    return op.get_bind().exec_driver_sql(statement, values)


def _compressed(data: bytes) -> bytes:
    return zstandard.ZstdCompressor(1, write_checksum=True).compress(data)


def _needed(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _in_blocks(rows: Any) -> Iterator[list[Any]]:
    block, size = [], 0
    for row in rows:
        if block and (size > BLOCK_BYTES or row[0] // STRETCH != block[0][0] // STRETCH):
            yield block
            block, size = [], 0
        block.append(row)
        size += sum(map(len, row[1:]))
    if block:
        yield block


def _compress_into(table: str, source: str, *columns: str) -> None:
    first = sa.Column("first", sa.Integer, primary_key=True)
    op.create_table(table, first, *_needed(sa.LargeBinary, "data"))
    as_bytes = ", ".join(f"CAST({name} AS BLOB)" for name in columns)
    for block in _in_blocks(_sql(f"SELECT seq, {as_bytes} FROM {source} ORDER BY seq")):
        seqs, *fields = zip(*block, strict=True)
        values = [value for field in fields for value in field]
        counts = len(seqs), len(fields)
        head = struct.pack(f"<II{len(seqs)}q{len(values)}I", *counts, *seqs, *map(len, values))
        _sql(f"INSERT INTO {table} VALUES (?, ?)", seqs[0], _compressed(b"".join([head, *values])))


def _convert_messages() -> None:
    _compress_into("message_blocks", "messages", "summary", "content")
    op.create_table(
        "routes",
        sa.Column("id", sa.Integer, primary_key=True),
        *_needed(sa.Text, "performative"),
        sa.Column("sender", sa.Text),
        sa.Column("receiver", sa.Text),
        *_needed(sa.Text, "kind", "status"),
    )
    op.create_index("ix_routes", "routes", ["sender", "receiver", "kind"])
    op.create_table(
        "envelopes",
        sa.Column("seq", sa.Integer, primary_key=True),
        *_needed(sa.Integer, "time", "conversation", "route"),
        *(sa.Column(name, sa.Integer) for name in ("in_reply_to", "reply_by", "cause")),
        *_needed(sa.Integer, "event"),
        sa.Column("user", sa.Text),
    )
    _sql(
        f"""
        INSERT INTO routes
        SELECT DISTINCT NULL, performative, {SENDER}, {RECEIVER}, kind, status FROM messages m
        """
    )
    _sql(
        f"""
        INSERT INTO envelopes
        SELECT seq, time, conversation, r.id, in_reply_to, reply_by, cause, event, user
        FROM messages m CROSS JOIN routes r
        ON r.sender IS {SENDER} AND r.receiver IS {RECEIVER}
            AND r.kind = m.kind AND r.performative = m.performative AND r.status = m.status
        """
    )
    op.create_index("ix_envelopes_conversation", "envelopes", ["conversation"])
    op.drop_table("messages")
    _sql(
        """
        CREATE VIEW messages AS
        SELECT seq, time, conversation, performative,
            coalesce(sender, 'user:' || user) AS sender,
            coalesce(receiver, 'user:' || user) AS receiver,
            in_reply_to, reply_by, cause, event, user, status, kind
        FROM envelopes JOIN routes ON routes.id = +envelopes.route
        """
    )


def _convert_lists() -> None:
    op.drop_index("ix_recommendations_user")
    op.rename_table("recommendations", "old_lists")
    op.create_index("in_order", "old_lists", ["seq"])  # or SQLite would sort the long values
    _compress_into("list_blocks", "old_lists", "answer", "terms", "term_table")
    op.create_table(
        "recommendations",
        sa.Column("conversation", sa.Integer, primary_key=True),
        *_needed(sa.Integer, "seq", "time"),
        *_needed(sa.Text, "user", "domain", "method"),
        *_needed(sa.Integer, "revision"),
        *_needed(sa.Text, "item_ids"),
    )
    _sql(
        """
        INSERT INTO recommendations
        SELECT conversation, seq, time, user, domain, method, revision,
            CASE WHEN json_valid(answer) THEN (
                SELECT json_group_array(json_extract(value, '$.item'))
                FROM json_each(answer, '$.items') WHERE type = 'object'
            ) ELSE '[]' END
        FROM old_lists
        """
    )
    op.create_index("ix_recommendations_user", "recommendations", ["user"])
    op.drop_table("old_lists")


def _convert_snapshots() -> None:
    op.rename_table("snapshots", "old_snapshots")
    op.create_table(
        "snapshots",
        sa.Column("id", sa.Integer, primary_key=True),
        *_needed(sa.Integer, "event", "seq"),
        *_needed(sa.Float, "seconds"),
        *_needed(sa.Text, "arrays"),
        *_needed(sa.LargeBinary, "state"),
    )
    old = "SELECT id, event, seq, seconds, arrays, CAST(state AS BLOB) FROM old_snapshots"
    for *about, state in _sql(old):
        _sql("INSERT INTO snapshots VALUES (?, ?, ?, ?, ?, ?)", *about, _compressed(state))
    op.drop_table("old_snapshots")
    for number in _sql("SELECT rowid FROM arrays").scalars().all():
        data = _sql("SELECT CAST(data AS BLOB) FROM arrays WHERE rowid = ?", number).scalar()
        _sql("UPDATE arrays SET data = ? WHERE rowid = ?", _compressed(data or b""), number)


def upgrade() -> None:
    _convert_snapshots()
    _convert_lists()
    _convert_messages()

"""The tables of one world's SQLite file. Times are milliseconds since 1970, in UTC.

A change here needs a migration in `migrations/versions/`, and REVISION must name it.
"""

from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Float,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    func,
    literal_column,
    select,
)

REVISION = "0004"
APPLICATION_ID = 0x54545253  # "TTRS"

metadata = MetaData()


def _key(name: str, kind: Any = Integer) -> Column[Any]:
    return Column(name, kind, primary_key=True)


def _needs(name: str, kind: Any, index: bool = False) -> Column[Any]:
    return Column(name, kind, nullable=False, index=index)


facts = Table("facts", metadata, _key("name", Text), _needs("value", Text))

events = Table(
    "events",
    metadata,
    _key("id"),
    _needs("after", Integer),
    _needs("time", Integer),
    _needs("quiet", Boolean),
    _needs("kind", Text),
    _needs("data", Text),
    _needs("summary", Text),
)

users = Table("users", metadata, _key("number"), _needs("name", Text))

catalogue = Table(
    "catalogue",
    metadata,
    _key("id"),
    _needs("event", Integer, index=True),
    _needs("domain", Text),
    _needs("item", Text),
    _needs("name", Text),
    Column("latitude", Float),
    Column("longitude", Float),
    _needs("hours", Text),
    Column("cost", Float),
    _needs("tags", Text),
    Column("outside_share", Float),  # a mean rating from elsewhere: 0 to 1 along its scale
    Column("outside_count", Float),
    Column("price_band", Float),
)

ratings = Table(
    "ratings",
    metadata,
    _key("id"),  # the order of arrival
    _needs("event", Integer),
    _needs("user", Text),
    _needs("domain", Text),
    _needs("item", Text),
    Column("rating", Float),  # NULL is a retraction
    Column("time", Integer),
    _needs("tags", Text),
    _needs("outdated", Boolean),  # it arrived after a rating with a later time, so never counted
)

visits = Table(
    "visits",
    metadata,
    _key("id"),
    _needs("event", Integer),
    _needs("user", Text),
    _needs("domain", Text),
    _needs("item", Text),
    Column("count", Integer),  # NULL takes back the pair's earlier visits
    Column("time", Integer),
)

statements = Table(
    "statements",
    metadata,
    _key("id"),
    _needs("event", Integer),
    _needs("user", Text),
    _needs("other", Text),
    _needs("weight", Float),  # above 0 is trust, below is distrust, and 0 withdraws either
)

# Who says what kind of thing to whom, and what becomes of it. Many messages share a route.
routes = Table(
    "routes",
    metadata,
    _key("id"),
    _needs("performative", Text),
    Column("sender", Text),  # NULL is the agent of the message's own user
    Column("receiver", Text),
    _needs("kind", Text),
    _needs("status", Text),
    Index("ix_routes", "sender", "receiver", "kind"),
)

envelopes = Table(
    "envelopes",
    metadata,
    _key("seq"),
    _needs("time", Integer),
    _needs("conversation", Integer, index=True),
    _needs("route", Integer),
    Column("in_reply_to", Integer),
    Column("reply_by", Integer),
    Column("cause", Integer),
    _needs("event", Integer),
    Column("user", Text),
)

# See blocks.py.
message_blocks = Table("message_blocks", metadata, _key("first"), _needs("data", LargeBinary))
list_blocks = Table("list_blocks", metadata, _key("first"), _needs("data", LargeBinary))

_e, _r = envelopes.c, routes.c
_OWN_AGENT = literal_column("'user:'", Text) + _e.user
_ROUTE = literal_column("+envelopes.route")
"""The + has SQLite go through the envelopes in their order, and never build an index for this."""

messages_view = select(
    _e.seq, _e.time, _e.conversation, _r.performative,
    func.coalesce(_r.sender, _OWN_AGENT).label("sender"),
    func.coalesce(_r.receiver, _OWN_AGENT).label("receiver"),
    _e.in_reply_to, _e.reply_by, _e.cause, _e.event, _e.user, _r.status, _r.kind,
).join_from(envelopes, routes, _r.id == _ROUTE)  # fmt: skip
"""The file has this as the view `messages`, for other tools."""

messages = messages_view.add_columns(
    func.sentence_of(_e.seq, type_=Text).label("summary"),
    func.content_of(_e.seq, type_=Text).label("content"),
    func.hash_of(_e.seq, _r.kind, type_=Text).label("hash"),
).subquery("messages")
"""The whole log, to be read like a table. `Messages` gives a connection these functions."""

recommendations = Table(
    "recommendations",
    metadata,
    _key("conversation"),
    _needs("seq", Integer),
    _needs("time", Integer),
    _needs("user", Text, index=True),
    _needs("domain", Text),
    _needs("method", Text),
    _needs("revision", Integer),
    _needs("item_ids", Text),  # best first, as JSON
)

series = Table(
    "series",
    metadata,
    _key("id"),
    _needs("time", Integer),
    _needs("name", Text),
    Column("value", Float),
)

# The requests that the service has carried out lately.
receipts = Table(
    "receipts",
    metadata,
    _key("key", Text),
    _needs("checksum", Integer),
    _needs("time", Integer, index=True),
    Column("user", Text),
)

# A snapshot holds the rating matrices, webs of trust, foes, mailboxes and timers.
snapshots = Table(
    "snapshots",
    metadata,
    _key("id"),
    _needs("event", Integer),
    _needs("seq", Integer),
    _needs("seconds", Float),  # the work since the snapshot before
    _needs("arrays", Text),
    _needs("state", LargeBinary),  # compressed JSON
)

arrays = Table("arrays", metadata, _key("hash", Text), _needs("data", LargeBinary))


def known_as(table: Table) -> str:
    """What users call a table's rows."""
    return "messages" if table is envelopes else table.name

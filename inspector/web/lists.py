"""Saved lists, their explanations and their places, from the record alone."""

import math
from typing import Any

from sqlalchemy import func, select

from ...common.errors import InputError
from ...domains.answer import Answer
from ...storage import schema
from ...storage.explained import explain_listed, saved_list
from ...storage.log import Log

PAGE = 50
MOST_PLACES = 5000


def recent(log: Log, user: str | None = None, upto: int | None = None) -> list[dict[str, Any]]:
    """The latest lists, newest first: of one user, or up to a conversation."""
    r = schema.recommendations.c
    query = select(r.conversation, r.time, r.user, r.domain, r.method)
    query = query if user is None else query.where(r.user == user)
    query = query if upto is None else query.where(r.conversation <= upto)
    rows = log.repository.execute(query.order_by(r.conversation.desc()).limit(PAGE))
    return [row._asdict() for row in rows]


def recommendation(log: Log, conversation: int) -> dict[str, Any]:
    log.refuse_pruned(conversation)
    saved = saved_list(log.repository, conversation)
    answer, e = saved.answer, schema.events.c
    latest = select(e.id).where(e.after < saved.seq).order_by(e.id.desc()).limit(1)
    return answer.to_dict() | {
        "time": saved.time,
        "seq": saved.seq,
        "wishes": str(answer.context),
        "scale": saved.terms.scale,
        **_places(log, answer, log.repository.execute(latest).scalar() or 0),
    }


def _places(log: Log, answer: Answer, event: int) -> dict[str, Any]:
    """The positions of the listed items and of the nearest others, as they were known then."""
    c = schema.catalogue.c
    latest = select(func.max(c.id)).where(c.domain == answer.domain, c.event <= event)
    query = select(c.item, c.name, c.latitude, c.longitude).where(
        c.id.in_(latest.group_by(c.item)), c.latitude.is_not(None), c.longitude.is_not(None)
    )
    items = [pick.item for pick in answer.items[:MOST_PLACES]]
    listed = log.repository.execute(query.where(c.item.in_(items))).all()
    north, east = answer.context.near or (listed[0][2:] if listed else (0, 0))
    up, across = c.latitude - north, (c.longitude - east) * math.cos(math.radians(north))
    others = query.where(c.item.not_in(items)).order_by(up * up + across * across)
    return {
        "positions": {row.item: row[2:] for row in listed},
        "others": [
            [row.name or row.item, *row[2:]]
            for row in log.repository.execute(others.limit(MOST_PLACES))
        ],
    }


def explanation(log: Log, conversation: int, item: str) -> dict[str, Any]:
    answer = saved_list(log.repository, conversation).answer
    why = explain_listed(log.repository, conversation, answer.user, answer.domain, item)
    if why is None:
        raise InputError(f"The list of conversation {conversation} does not hold {item!r}.")
    return why.to_dict()

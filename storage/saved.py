"""Saved lists, each with the terms that explain it."""

from typing import Any, NamedTuple

import numpy as np
import orjson
from sqlalchemy import select

from ..domains.answer import Answer
from ..domains.terms import Terms
from .arrays import well_formed
from .repository import Repository, Row
from .schema import messages, recommendations


def _json(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


class SavedList(NamedTuple):
    seq: int
    time: int
    revision: int
    """The world's revision when it was made. It is current only while that stays the same."""
    answer: Answer
    terms: Terms

    def row(self) -> Row:
        answer, table = self.answer, self.terms.table
        terms = vars(self.terms) | {"table": table.shape}
        items = _json([pick.item for pick in answer.items]).decode()
        return (
            answer.conversation, self.seq, self.time, answer.user, answer.domain, answer.method,
            self.revision, items, _json(answer.to_dict()), _json(terms),
            table.astype("<f8", copy=False).tobytes(),
        )  # fmt: skip


@well_formed()
def _saved(repository: Repository, row: Any) -> SavedList:
    answer, about_terms, term_table = repository.database.lists.entry(row.seq)
    terms = orjson.loads(about_terms)
    table = np.frombuffer(term_table, "<f8").reshape(terms["table"])
    tuples = {name: tuple(value) for name, value in terms.items() if isinstance(value, list)}
    terms = Terms(**terms | tuples | {"table": table})
    return SavedList(row.seq, row.time, row.revision, Answer.from_dict(orjson.loads(answer)), terms)


def saved_lists(repository: Repository, last: int | None = None, **equal: Any) -> list[SavedList]:
    """The lists with these values of conversation, user, domain or method, oldest first."""
    query = select(recommendations).order_by(recommendations.c.conversation.desc()).limit(last)
    query = query.filter_by(**{name: value for name, value in equal.items() if value is not None})
    return [_saved(repository, row) for row in repository.execute(query)][::-1]


def has_list(repository: Repository, conversation: int) -> bool:
    query = select(recommendations.c.conversation).filter_by(conversation=conversation)
    return repository.execute(query).first() is not None


def latest_lists(
    repository: Repository, most: int, user: str | None = None, upto: int | None = None
) -> list[Any]:
    """Rows of `conversation, time, user, domain, method`, newest first, up to a conversation."""
    r = recommendations.c
    query = select(r.conversation, r.time, r.user, r.domain, r.method)
    if user is not None:
        query = query.where(r.user == user)
    if upto is not None:
        query = query.where(r.conversation <= upto)
    return repository.execute(query.order_by(r.conversation.desc()).limit(most)).all()


def list_hashes(repository: Repository, after: int) -> list[Any]:
    """Rows of `user, domain, conversation` and the hash of the message that brought the list."""
    r = recommendations.c
    query = select(r.user, r.domain, r.conversation, messages.c.hash)
    query = query.join(messages, messages.c.seq == r.seq).where(r.seq > after)
    return repository.execute(query.order_by(r.conversation)).all()

"""Saved lists, their explanations and their places, from the record alone."""

from typing import Any

from ...common.errors import InputError
from ...domains.answer import Answer
from ...storage.explained import explain_listed, saved_list
from ...storage.log import Log
from ...storage.positions import Positions
from ...storage.saved import latest_lists
from .order import comparison, ranked_by
from .people import named_by

PAGE = 50
MOST_PLACES = 5000


def recent(
    log: Log, user: str | None = None, upto: int | None = None, most: int = PAGE
) -> list[dict[str, Any]]:
    """The latest lists, newest first: of one user, or up to a conversation."""
    user = user and (named_by(log, user) or user)
    return [row._asdict() for row in latest_lists(log.repository, most, user, upto)]


def described(answer: Answer) -> dict[str, Any]:
    """A list as every view shows it."""
    return answer.to_dict() | {
        "wishes": str(answer.context),
        "has_predictions": answer.has_predictions,
        "chances": answer.scores_are_chances,
        "ranked_by": ranked_by(answer),
    }


def recommendation(log: Log, conversation: int) -> dict[str, Any]:
    log.refuse_pruned(conversation)
    saved = saved_list(log.repository, conversation)
    answer = saved.answer
    return described(answer) | {
        "time": saved.time,
        "seq": saved.seq,
        "scale": saved.terms.scale,
        "order": [comparison(answer, at, saved.terms.scale[1]) for at in range(len(answer) - 1)],
        **_places(log, answer, saved.seq),
    }


def _places(log: Log, answer: Answer, seq: int) -> dict[str, Any]:
    """The positions of the listed items and of the nearest others, as they were known then."""
    positions = Positions(log.repository, answer.domain, seq)
    items = [pick.item for pick in answer.items[:MOST_PLACES]]
    listed = positions.of(items)
    north, east = answer.context.near or (listed[0][2:] if listed else (0, 0))
    others = positions.nearest(north, east, MOST_PLACES + 1, besides=items)
    return {
        "positions": {row.item: row[2:] for row in listed},
        "others": [[row.name or row.item, *row[2:]] for row in others[:MOST_PLACES]],
        "more_others": len(others) > MOST_PLACES,
    }


def explanation(log: Log, conversation: int, item: str) -> dict[str, Any]:
    answer = saved_list(log.repository, conversation).answer
    why = explain_listed(log.repository, conversation, answer.user, answer.domain, item)
    if why is None:
        raise InputError(f"The list of conversation {conversation} does not hold {item!r}.")
    return why.to_dict()

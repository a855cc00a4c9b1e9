"""A run's users: how many are present, and which of them a text names."""

from unicodedata import normalize

from ...common.ids import without_case
from ...storage.log import Log

_MOST_NAMES = 20
_away: dict[str, tuple[int, frozenset[str]]] = {}
"""By a run's identity: the last event that was read, and who had left by then."""


def folded(text: str) -> str:
    """A text as it is compared with what someone types, who may have a full-width keyboard."""
    return without_case(normalize("NFKC", text))


def present(log: Log, identity: str | None) -> int:
    """The users who have not left. With the run's identity, only new events are read next time."""
    record = log.repository
    read, known = _away.get(identity or "", (0, frozenset()))
    last = record.last_event()
    if read > last:  # another request has seen a later commit
        read, known = 0, frozenset()
    away = set(known)
    for event in record.events(read, ["join", "leave"]):
        if event.kind == "leave":
            away.add(event.data["user"])
        else:
            away.discard(event.data["user"])
    if identity:
        _away[identity] = last, frozenset(away)
    return record.user_count() - len(away)


def named_by(log: Log, *texts: str) -> str | None:
    """The user whose name is one of the texts, as written or else in another case."""
    names = log.repository.user_names()
    by_text = {folded(name): name for name in names} | {name: name for name in names}
    found = (by_text.get(text) or by_text.get(folded(text)) for text in texts)
    return next(filter(None, found), None)


def users(log: Log, text: str = "") -> list[str]:
    """Names to complete a field: first those that begin with a text, then those that hold it."""
    wanted = folded(text)
    found = ((folded(name).find(wanted), len(name), name) for name in log.repository.user_names())
    return [name for at, _, name in sorted(found) if at >= 0][:_MOST_NAMES]

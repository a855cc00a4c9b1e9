"""Take some users out of the log's blocks and routes, once their own envelopes are gone."""

from collections.abc import Collection

import orjson
from sqlalchemy import delete, or_, select, update

from .arrays import well_formed
from .blocks import Entry
from .mentions import Mentions
from .messages import WITHHELD_ENTRY
from .repository import Repository
from .schema import envelopes, routes

_e, _r = envelopes.c, routes.c
_WITH_TAGS = b'"tags":["'
_KINDS = "SELECT seq, kind FROM envelopes JOIN routes ON id = +route WHERE seq BETWEEN ? AND ?"


@well_formed()
def withhold_messages(
    repository: Repository,
    mentions: Mentions,
    stock: Collection[str],
    reworded: Collection[int],
    tagged: bool,
) -> int:
    """Empty the messages that name the users, and return how many there were.

    Args:
        stock: The kinds of content whose sentence names nobody whom their fields do not.
        reworded: The messages whose lists named them in a note, which the sentence repeats.
        tagged: Whether they may have given tags. The ratings for a fit list those, unnamed.
    """
    database, withheld = repository.database, 0
    known = {*reworded, *_clean_routes(repository, mentions.users)}

    def names_them(kind: str, entry: Entry) -> bool:
        sentence, content = entry
        if tagged and kind == "Ratings" and _WITH_TAGS in content:
            return True
        if not mentions.may_be_in(sentence + content):
            return False
        if kind in stock:
            return mentions.in_stock_content(orjson.loads(content))
        return mentions.in_value([sentence.decode(), orjson.loads(content)])

    for block in database.messages.texts:
        entries = block.entries()
        kinds = dict(database.sql(_KINDS, (block.first, max(entries, default=0))))
        kept = {seq: entry for seq, entry in entries.items() if seq in kinds}
        naming = kept.keys() & known
        if tagged or mentions.may_be_in(block.text):
            naming |= {seq for seq, entry in kept.items() if names_them(kinds[seq], entry)}
        if naming or len(kept) < len(entries):
            database.messages.texts.replace(block, kept | dict.fromkeys(naming, WITHHELD_ENTRY))
        withheld += len(naming)
    return withheld


def _clean_routes(repository: Repository, users: Collection[str]) -> list[int]:
    """Returns the messages that a script sent to their agents, or from them."""
    repository.execute(delete(routes).where(_r.id.not_in(select(_e.route))))
    agents = [f"user:{user}" for user in users]
    theirs = select(_r.id).where(or_(_r.sender.in_(agents), _r.receiver.in_(agents)))
    sent = repository.execute(select(_e.seq).where(_e.route.in_(theirs))).scalars().all()
    for end in ("sender", "receiver"):
        repository.execute(update(routes).where(_r[end].in_(agents)).values({end: "user:"}))
    return sent

"""Take some users out of the explanations of other people's saved lists.

Each list keeps its places, predictions and order, and its terms still add up.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
import orjson
from sqlalchemy import select

from ..common.log_row import WITHHELD
from ..domains.terms import CONTRIBUTION, KIND, SLOT, USER, VIA
from .arrays import well_formed
from .blocks import Entry
from .mentions import Mentions
from .repository import Repository
from .schema import recommendations

_r = recommendations.c
_NOBODY = -1
_ERASED_VOTE = "erased user", "the vote of someone whose data was erased"
_ERASED_PATH = "a path through someone whose data was erased"


@well_formed()
def clean_lists(
    repository: Repository, mentions: Mentions, numbers: list[int], stock: Collection[str]
) -> list[int]:
    """Drop the users' own lists from the blocks, and clean the others.

    Returns the messages that brought a list whose words named one of them.

    Args:
        numbers: The users' numbers.
        stock: The methods whose words name nobody.
    """
    lists, gone, reworded = repository.database.lists, np.sort(numbers), []
    methods = dict(repository.execute(select(_r.seq, _r.method)).all())
    for block in lists:
        entries, kept = block.entries(), {}
        for seq, entry in entries.items():
            if seq not in methods:
                continue
            renumbered = _with_clean_terms(entry, gone) if numbers else entry
            kept[seq] = _with_clean_words(renumbered, mentions, methods[seq] in stock)
            if kept[seq] is not renumbered:
                reworded.append(seq)
        if kept != entries:
            lists.replace(block, kept)
    return reworded


def _with_clean_terms(entry: Entry, gone: np.ndarray) -> Entry:
    """Empty the terms of the users with these numbers, and close the gaps in the numbering."""
    answer, text, stored = entry
    terms = orjson.loads(text)
    table = np.frombuffer(stored, "<f8").reshape(terms["table"]).copy()
    columns = [USER, *range(VIA, VIA + terms["hops"])]
    users = table[:, columns]
    if not (users >= gone[0]).any():
        return entry
    before, upto = (gone.searchsorted(users, side) for side in ("left", "right"))
    table[:, columns] = np.where(users >= 0, users - before, users)
    if (before != upto).any():
        table = _emptied(table, terms, before != upto)
        text = orjson.dumps(terms | {"table": table.shape})
    return answer, text, table.tobytes()


def _emptied(table: np.ndarray, terms: dict[str, Any], erased: np.ndarray) -> np.ndarray:
    """`erased` has a column for the voter, and one for each hop. New kinds are added to `terms`."""
    kept = np.ones(len(table), bool)
    for at in np.flatnonzero(erased.any(axis=1)).tolist():
        row = table[at]
        kind = terms["kinds"][int(row[KIND])]
        if erased[at, 0]:
            kept[at] = "distrust" not in kind  # such a term only says who had no vote
            slot, contribution = row[SLOT], row[CONTRIBUTION]
            row[:] = np.nan
            row[[SLOT, USER, CONTRIBUTION]] = slot, _NOBODY, contribution
            row[KIND] = _code(terms, *_ERASED_VOTE)
        else:
            row[KIND] = _code(terms, kind, _ERASED_PATH)
        row[VIA : VIA + terms["hops"]] = _NOBODY
    return table[kept]


def _code(terms: dict[str, Any], kind: str, source: str) -> int:
    known = list(zip(terms["kinds"], terms["sources"], strict=True))
    if (kind, source) in known:
        return known.index((kind, source))
    terms["kinds"].append(kind)
    terms["sources"].append(source)
    return len(known)


def _with_clean_words(entry: Entry, mentions: Mentions, is_stock: bool) -> Entry:
    """Withhold the errors, and the words of the user's own code, that name the users."""
    *texts, table = entry
    if not any(map(mentions.may_be_in, texts)):
        return entry
    answer, terms = map(orjson.loads, texts)
    words = [(answer, "missing"), (answer, "notes")] if answer["missing"] else []
    if not is_stock:
        words += [(answer, "remarks"), (answer, "notes")]
        words += [(terms, name) for name in ("base_is", "kinds", "sources", "formula")]
        words += [(pick, name) for pick in answer["items"] for name in ("why", "adjustments")]
    naming = [(part, name) for part, name in words if mentions.in_value(part.get(name))]
    for part, name in naming:
        part[name] = _withheld(part[name], mentions)
    return (orjson.dumps(answer), orjson.dumps(terms), table) if naming else entry


def _withheld(value: Any, mentions: Mentions) -> Any:
    if isinstance(value, list):
        return [_withheld(part, mentions) for part in value]
    if isinstance(value, dict):
        return dict(_withheld([list(pair) for pair in value.items()], mentions))
    return WITHHELD if mentions.in_value(value) else value

"""Where two runs part, and what became of it. It reads the records alone, and runs no agent."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

import orjson
from rich.console import Group
from rich.text import Text
from sqlalchemy import select

from ...common.errors import InputError, count
from ...domains.answer import Standing
from ...domains.explanation import Explanation
from ...storage.explained import saved_list
from ...storage.log import Log
from ...storage.repository import Repository
from ...storage.schema import messages, recommendations
from ..text import safe, table
from .views import one_line

_LISTS_SHOWN = 3


@dataclass
class ListChange:
    """The same query, as each run answered it."""

    user: str
    domain: str
    conversations: tuple[int, int]
    items: tuple[list[tuple[str, float]], ...]
    neighbours: dict[str, tuple[Any, Any]]
    """Each user whose part differs: their kind and weight in each run, or None."""


@dataclass
class Difference:
    settings: dict[str, tuple[Any, Any]] = field(default_factory=dict)
    """The seeds, settings, parameters and imports that differ."""
    pruned: int = 0
    """The messages up to this number were pruned from either run, and are not compared."""
    same_messages: int = 0
    parting: tuple[Any, Any] | None = None
    """The first pair of messages that differ. One is None if its run had ended."""
    fields: dict[str, tuple[Any, Any]] = field(default_factory=dict)
    """How the contents of those two differ."""
    lists: Counter[str] = field(default_factory=Counter)
    """How many lists are the same, differ, or are in one run only."""
    changes: list[ListChange] = field(default_factory=list)
    same_data: bool = True

    @property
    def same(self) -> bool:
        return self.parting is None and self.same_data


def _flat(value: Any, prefix: str = "") -> dict[str, Any]:
    if isinstance(value, list) and any(isinstance(part, dict) for part in value):
        value = dict(enumerate(value, start=1))
    if not isinstance(value, dict):
        return {prefix: value}
    parts = (_flat(part, f"{prefix}.{key}".removeprefix(".")) for key, part in value.items())
    return {key: leaf for part in parts for key, leaf in part.items()}


def _unequal(a: dict[str, Any], b: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    return {key: (a.get(key), b.get(key)) for key in a | b if a.get(key) != b.get(key)}


def _setup(run: Repository) -> dict[str, Any]:
    imports = {
        f"import {at}": e.data["hash"][:8] for at, e in enumerate(run.events(kinds=["import"]), 1)
    }
    script = run.fact("script") or {}
    about = {"seed": run.fact("start")["seed"], "script": script.get("name")}
    parameters = {f"-p {name}": value for name, value in script.get("parameters", {}).items()}
    return about | parameters | run.fact("settings") | imports


def _lists(run: Repository, after: int) -> dict[tuple[str, str, int], tuple[int, str]]:
    """Each list's conversation and hash, by its user, sub-domain and turn among theirs."""
    r, turns, found = recommendations.c, Counter[Any](), {}
    query = select(r.user, r.domain, r.conversation, messages.c.hash).join(
        messages, messages.c.seq == r.seq
    )
    query = query.where(r.seq > after)
    for user, domain, conversation, digest in run.execute(query.order_by(r.conversation)):
        turns[user, domain] += 1
        found[user, domain, turns[user, domain]] = conversation, digest
    return found


def _voters(run: Repository, conversation: int) -> tuple[list[tuple[str, float]], dict[str, Any]]:
    saved, users, voters = saved_list(run, conversation), run.user_names(), {}
    for slot in range(len(saved.answer)):
        why = Explanation.of(saved.answer, saved.terms, slot, Standing(1, 1, ()), users, None)
        voters |= {
            t.user: (t.kind, round(t.weight or 0, 9)) for t in why.removed + why.terms if t.user
        }
    return [(pick.item, pick.prediction) for pick in saved.answer], voters


def _raw(run: Repository, result: Any) -> Iterator[tuple[Any, ...]]:
    """The driver's own rows, which come several times faster."""
    with run.database.explained():
        while rows := result.cursor.fetchmany(1000):
            yield from rows


def diff(a: str | Path, b: str | Path, lists: int = _LISTS_SHOWN) -> Difference:
    """Compare two runs by who said what, in order. The times of the messages do not count."""
    with Repository.read(a) as first, Repository.read(b) as second:
        runs = first, second
        for run in runs:
            if not run.fact("start").get("log", True):
                raise InputError(
                    f"{run.database.path} was made with log=False: it has no messages."
                )
        found = Difference(_unequal(*map(_setup, runs)))
        found.same_data = not any(name.startswith("import ") for name in found.settings)
        found.pruned = max(Log(run).pruned for run in runs)
        m = messages.c
        kept = select(messages).where(m.seq > found.pruned).order_by(m.seq)
        if found.pruned and not any(run.execute(kept.limit(1)).first() for run in runs):
            raise InputError("No messages are left to compare: they were pruned.")
        gist = m.sender, m.receiver, m.performative, m.kind, m.status, m.hash
        results = [run.execute(kept.with_only_columns(*gist)) for run in runs]
        for ours, theirs in zip_longest(*map(_raw, runs, results)):
            if ours != theirs:
                parting = kept.offset(found.same_messages).limit(1)
                one, two = (run.execute(parting).first() for run in runs)
                found.parting = one, two
                break
            found.same_messages += 1
        for result in results:
            result.close()
        if found.parting and all(found.parting) and len({row.kind for row in found.parting}) == 1:
            found.fields = _unequal(*(_flat(orjson.loads(row.content)) for row in found.parting))
        left, right = (_lists(run, found.pruned) for run in runs)
        found.lists["only in A"] = len(left.keys() - right)
        found.lists["only in B"] = len(right.keys() - left)
        for key in (key for key in left if key in right):
            (one, digest), (two, other) = left[key], right[key]
            found.lists["the same" if digest == other else "different"] += 1
            if digest != other and len(found.changes) < lists:
                ours, theirs = _voters(first, one), _voters(second, two)
                items, voters = (ours[0], theirs[0]), (ours[1], theirs[1])
                found.changes.append(
                    ListChange(key[0], key[1], (one, two), items, _unequal(*voters))
                )
        return found


def _sides(title: str, pairs: dict[str, tuple[Any, Any]], most: int = 12) -> Iterator[Any]:
    def told(value: Any) -> str:
        if isinstance(value, tuple):
            return f"{value[0]} {value[1]:.3f}"
        return "–" if value is None else str(value)

    if pairs:
        rows = [(key, *map(told, sides)) for key, sides in pairs.items()]
        yield table([title, "A", "B"], rows[:most])
        if len(rows) > most:
            yield f"… and {len(rows) - most:,} more"
        yield ""


def report(found: Difference) -> Group:
    parts = list(_sides("set-up", found.settings))
    if found.pruned:
        parts.append(f"The first {found.pruned:,} messages were pruned, and are not compared.")
    if found.parting is None:
        same = count(found.same_messages, "message")
        verdict = "The runs are the same:" if found.same else "The imports differ, but not the"
        return Group(*parts, f"{verdict} {same}.")
    seq = found.pruned + found.same_messages + 1
    parts.append(Text(f"The runs part at message {seq:,}.", "bold"))
    for side, row in zip("AB", found.parting, strict=True):
        parts.append(Text(f"{side}: ") + (one_line(row) if row else "the run has ended"))
    parts += ["", *_sides("content", found.fields)]
    if counts := ", ".join(f"{number:,} {kind}" for kind, number in found.lists.items() if number):
        parts.append(Text(f"Lists: {counts}.", "bold"))
    for change in found.changes:
        one, two = change.conversations
        title = f"{change.user} in {change.domain} (conversation {one} in A, {two} in B)"
        parts += ["", Text(safe(title), "bold")]
        rows = [
            (rank, *x, *y)
            for rank, (x, y) in enumerate(zip_longest(*change.items, fillvalue=("", None)), 1)
        ]
        parts += [table(["#", "A", "prediction", "B", "prediction"], rows), ""]
        parts += _sides("voter", change.neighbours)
    return Group(*parts)

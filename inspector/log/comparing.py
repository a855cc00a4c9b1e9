"""Where two runs part, and what became of it. It reads the records alone, and runs no agent."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import orjson
from rich.console import Group
from rich.text import Text

from ...common.errors import InputError, count
from ...domains.answer import Standing
from ...domains.explanation import Explanation
from ...storage.explained import saved_list
from ...storage.log import Log
from ...storage.repository import Repository
from ...storage.saved import list_hashes
from ..text import safe, table
from .views import one_line

_LISTS_SHOWN = 3
DIFFERENT, SAME, ONLY_IN_A, ONLY_IN_B = OUTCOMES = "different", "the same", "only in A", "only in B"


@dataclass
class ListChange:
    """The same query, as each run answered it.

    Attributes:
        user: Who asked.
        domain: The sub-domain that they asked about.
        conversations: The query's conversation in each run.
        items: Each run's list, as pairs of item and prediction.
        neighbours: Each user whose part differs: their kind and weight in each run, or None.
    """

    user: str
    domain: str
    conversations: tuple[int, int]
    items: tuple[list[tuple[str, float]], ...]
    neighbours: dict[str, tuple[Any, Any]]


@dataclass
class Difference:
    """How two runs differ. `diff` makes it.

    Attributes:
        settings: The seeds, settings, parameters and imports that differ, with both values.
        pruned: The messages up to this number were pruned from either run, and are not compared.
        same_messages: How many messages are the same before the runs part.
        parting: The first pair of messages that differ. One is None if its run had ended.
        fields: How the contents of those two differ.
        lists: How many lists are the same, differ, or are in one run only.
        changes: The first few lists that differ.
        same_data: Whether the runs imported the same rows.
    """

    settings: dict[str, tuple[Any, Any]] = field(default_factory=dict)
    pruned: int = 0
    same_messages: int = 0
    parting: tuple[Any, Any] | None = None
    fields: dict[str, tuple[Any, Any]] = field(default_factory=dict)
    lists: Counter[str] = field(default_factory=Counter)
    changes: list[ListChange] = field(default_factory=list)
    same_data: bool = True

    @property
    def same(self) -> bool:
        """Whether the runs have the same messages and the same imports."""
        return self.parting is None and self.same_data


class ListPair(NamedTuple):
    """A user's first list in a sub-domain in each run, or their second, and so on."""

    user: str
    domain: str
    a: int | None
    b: int | None
    """Its conversation in each run, or None in one that has no such list."""
    outcome: str
    """One of `OUTCOMES`."""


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
    turns, found = Counter[Any](), {}
    for user, domain, conversation, digest in list_hashes(run, after):
        turns[user, domain] += 1
        found[user, domain, turns[user, domain]] = conversation, digest
    return found


def _not_compared(first: Repository, second: Repository) -> int:
    """The last message that was pruned or partly erased in either run."""
    return max(max(log.pruned, log.erased) for log in (Log(first), Log(second)))


def paired_lists(first: Repository, second: Repository) -> Iterator[ListPair]:
    """All lists, in the order of the first run. Those that only the second has come last."""
    for run in (first, second):  # lists are compared by their messages
        refuse_unlogged(run)
    after = _not_compared(first, second)
    left, right = _lists(first, after), _lists(second, after)
    for key in left | right:
        (one, digest), (two, other) = (side.get(key, (None, None)) for side in (left, right))
        if one is None or two is None:
            outcome = ONLY_IN_B if one is None else ONLY_IN_A
        else:
            outcome = SAME if digest == other else DIFFERENT
        yield ListPair(key[0], key[1], one, two, outcome)


def list_change(first: Repository, second: Repository, pair: ListPair) -> ListChange:
    """How a list that both runs have differs between them."""
    assert pair.a and pair.b
    ours, theirs = _voters(first, pair.a), _voters(second, pair.b)
    items, voters = (ours[0], theirs[0]), (ours[1], theirs[1])
    return ListChange(pair.user, pair.domain, (pair.a, pair.b), items, _unequal(*voters))


def _voters(run: Repository, conversation: int) -> tuple[list[tuple[str, float]], dict[str, Any]]:
    saved, users, voters = saved_list(run, conversation), run.user_names(), {}
    for slot in range(len(saved.answer)):
        why = Explanation.of(saved.answer, saved.terms, slot, Standing(1, 1, ()), users, None)
        voters |= {
            t.user: (t.kind, round(t.weight or 0, 9)) for t in why.removed + why.terms if t.user
        }
    return [(pick.item, pick.prediction) for pick in saved.answer], voters


def _find_parting(first: Log, second: Log, found: Difference) -> None:
    """Count the messages that are the same, and note the first pair that is not."""
    logs, start = (first, second), found.pruned + 1
    if found.pruned and all(log.repository.last_message() < start for log in logs):
        raise InputError("No messages are left to compare: they were pruned, or partly erased.")
    with closing(first.gists(start)) as left, closing(second.gists(start)) as right:
        for ours, theirs in zip_longest(left, right):
            if ours != theirs:
                break
            found.same_messages += 1
        else:
            return
    one, two = (
        next(log.rows(first=1, from_seq=start, skip=found.same_messages), None) for log in logs
    )
    found.parting = one, two
    if one and two and one.kind == two.kind:
        found.fields = _unequal(*(_flat(orjson.loads(row.content)) for row in (one, two)))


def refuse_unlogged(run: Repository) -> None:
    if not run.fact("start").get("log", True):
        raise InputError(f"{run.database.path} was made with log=False: it has no messages.")


def diff(a: str | Path, b: str | Path, lists: int = _LISTS_SHOWN) -> Difference:
    """Compare two runs by who said what, in order. The times of the messages do not count.

    Args:
        a: One run's file.
        b: The other run's file.
        lists: How many of the lists that differ to describe in `changes`.

    Returns:
        Where the runs part, and which lists differ.
    """
    with Repository.read(a) as first, Repository.read(b) as second:
        runs = first, second
        for run in runs:
            refuse_unlogged(run)
        found = Difference(_unequal(*map(_setup, runs)))
        found.same_data = not any(name.startswith("import ") for name in found.settings)
        found.pruned = _not_compared(first, second)
        _find_parting(Log(first), Log(second), found)
        found.lists.update({ONLY_IN_A: 0, ONLY_IN_B: 0})
        for pair in paired_lists(first, second):
            found.lists[pair.outcome] += 1
            if pair.outcome == DIFFERENT and len(found.changes) < lists:
                found.changes.append(list_change(first, second, pair))
        return found


def rows_of(pairs: dict[str, tuple[Any, Any]]) -> list[tuple[str, ...]]:
    """Each name, with its value in each run as text."""

    def told(value: Any) -> str:
        if isinstance(value, tuple):
            return f"{value[0]} {value[1]:.3f}"
        return "–" if value is None else str(value)

    return [(key, *map(told, sides)) for key, sides in pairs.items()]


def verdict(found: Difference) -> str:
    if found.parting:
        return f"The runs part at message {found.pruned + found.same_messages + 1:,}."
    start = "The runs are the same:" if found.same else "The imports differ, but not the"
    return f"{start} {count(found.same_messages, 'message')}."


def _sides(title: str, pairs: dict[str, tuple[Any, Any]], most: int = 12) -> Iterator[Any]:
    if pairs:
        rows = rows_of(pairs)
        yield table([title, "A", "B"], rows[:most])
        if len(rows) > most:
            yield f"… and {len(rows) - most:,} more"
        yield ""


def report(found: Difference) -> Group:
    parts = list(_sides("set-up", found.settings))
    if found.pruned:
        first = f"The first {found.pruned:,} messages"
        parts.append(f"{first} were pruned or partly erased, and are not compared.")
    if found.parting is None:
        return Group(*parts, verdict(found))
    parts.append(Text(verdict(found), "bold"))
    for side, row in zip("AB", found.parting, strict=True):
        parts.append(Text(f"{side}: ") + (one_line(row) if row else "the run has ended"))
    parts += ["", *_sides("content", found.fields)]
    counts = ", ".join(f"{number:,} {kind}" for kind, number in found.lists.items() if number)
    if counts:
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

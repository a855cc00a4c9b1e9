"""The questions about two runs side by side. `diff`'s own code answers them, from the records."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ...common.errors import InputError, refuse_unknown
from ...storage.log import Log
from ...storage.readers import reading
from ...storage.repository import Repository
from ..log import comparing
from ..log.comparing import ListPair, rows_of
from ..log.sequence import sentence
from ..text import safe
from . import overview
from .people import folded
from .scenes import listed, recorded_answer

PAGE = 50
_MOST_ROWS = 200


class TwoRuns:
    """The files that the server was given. There may be only one."""

    def __init__(self, dbs: Sequence[Path]) -> None:
        self.dbs = dbs
        self._kept: dict[str, tuple[Any, Any]] = {}

    @contextmanager
    def logs(self) -> Iterator[list[Log]]:
        if len(self.dbs) < 2:
            raise InputError("Only one run is open. Name two: tourtrust inspect A.db B.db")
        with ExitStack() as stack:
            yield [Log(stack.enter_context(reading(db))) for db in self.dbs]

    def kept[T](self, name: str, make: Callable[[Repository, Repository], T]) -> T:
        """Comparing long runs takes seconds, so a result is kept until either run changes."""
        with self.logs() as logs:
            extents = [overview.extent(log) for log in logs]
            if self._kept.get(name, (None,))[0] != extents:
                self._kept[name] = extents, make(*(log.repository for log in logs))
        return self._kept[name][1]

    def pairs(self) -> list[ListPair]:
        return self.kept("pairs", lambda a, b: list(comparing.paired_lists(a, b)))


def names(both: TwoRuns) -> list[str]:
    """The files' names, with as many of their folders as it takes to tell them apart."""
    paths = [db.resolve().parts for db in both.dbs]
    lengths = range(1, max(map(len, paths)) + 1)
    length = next((n for n in lengths if len({path[-n:] for path in paths}) == len(paths)), 1)
    return [safe(Path(*path[-length:])) for path in paths]


def runs(both: TwoRuns) -> list[dict[str, Any]]:
    with both.logs() as logs:
        return [
            overview.run(log) | {"file": name} for log, name in zip(logs, names(both), strict=True)
        ]


def series(both: TwoRuns) -> list[dict[str, Any]]:
    with both.logs() as logs:
        return [overview.overview(log) for log in logs]


def _first_rows(pairs: dict[str, tuple[Any, Any]]) -> dict[str, Any]:
    return {"rows": rows_of(pairs)[:_MOST_ROWS], "count": len(pairs)}


def parting(both: TwoRuns) -> dict[str, Any]:
    """The set-up that differs, and the first pair of messages that do."""
    found = both.kept("parting", lambda *_: comparing.diff(both.dbs[0], both.dbs[1], lists=0))

    def shown(row: Any) -> dict[str, Any]:
        told = "seq", "conversation", "performative", "sender", "receiver"
        return {name: getattr(row, name) for name in told} | {"sentence": sentence(row)}

    return {
        "verdict": comparing.verdict(found),
        "pruned": found.pruned,
        "settings": _first_rows(found.settings),
        "messages": [row and shown(row) for row in found.parting or ()],
        "fields": _first_rows(found.fields),
    }


def pairs(both: TwoRuns, outcome: str = "", user: str = "", skip: int = 0) -> dict[str, Any]:
    """A page of the lists with an outcome, of the users whose names hold a text.

    By default the outcome is the most telling one that any list has.
    """
    wanted = folded(user)
    found = [(at, pair) for at, pair in enumerate(both.pairs()) if wanted in folded(pair.user)]
    counts = Counter(pair.outcome for _, pair in found)
    outcome = outcome or next(filter(counts.get, comparing.OUTCOMES), comparing.DIFFERENT)
    refuse_unknown("outcome", [outcome], comparing.OUTCOMES)
    chosen = [(at, pair) for at, pair in found if pair.outcome == outcome]
    skip = max(0, min(skip, (len(chosen) - 1) // PAGE * PAGE))
    return {
        "counts": {name: counts[name] for name in comparing.OUTCOMES},
        "outcome": outcome,
        "skip": skip,
        "page": PAGE,
        "rows": [pair._asdict() | {"number": at} for at, pair in chosen[skip : skip + PAGE]],
    }


def pair(both: TwoRuns, number: int) -> dict[str, Any]:
    """One query's list in each run, and the voters whose part differs."""
    found = both.pairs()
    if not 0 <= number < len(found):
        raise InputError(f"There is no pair of lists {number}.")
    chosen, voters = found[number], {}
    with both.logs() as (first, second):
        sides = (first, chosen.a), (second, chosen.b)
        answers = [recorded_answer(log, number) if number else None for log, number in sides]
        if chosen.a and chosen.b:
            voters = comparing.list_change(first.repository, second.repository, chosen).neighbours
    return chosen._asdict() | {"lists": list(map(listed, answers)), "voters": _first_rows(voters)}


QUESTIONS: dict[str, Callable[..., Any]] = {
    question.__name__: question for question in (names, runs, series, parting, pairs, pair)
}

"""The log as people read it."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from rich.console import Group
from rich.style import Style
from rich.table import Table
from rich.text import Text

from ...common.addresses import domain_of
from ...common.errors import InputError
from ...storage.log import TOTALS, Condition, Log
from ..text import lines, safe, table
from .sequence import Diagram, colour, sentence

_LONGEST_DIAGRAM = 500
PERIODIC_WORK = {"earn": "update of earned trust", "fit": "model fit", "share": "model sharing"}
"""Nouns for those of the agents' behaviours whose names are only verbs."""


def _painted(text: str, style: str) -> str:
    return Style.parse(style).render(text)


def _dated(log: Log, timed: Iterable[tuple[int, str, str]]) -> Iterator[str]:
    """Lines with the time of day between their two halves, under a heading for each day."""
    day, shown, clock = None, None, ""
    for time, before, after in timed:
        if time != shown:
            shown, moment = time, log.when(time)
            clock = f"{moment:%H:%M:%S}"
            # When summer time ends, an hour comes twice, and the offset tells the two apart.
            if (moment.date(), moment.utcoffset()) != day:
                day = moment.date(), moment.utcoffset()
                zone = f"{log.zone} (UTC{moment:%z})"
                yield _painted(f"── {moment:%A %d %B %Y}, {zone} ──", "bold") + "\n"
        yield f"{_painted(f'{before} {clock}', 'dim')} {after}\n"


def message_lines(log: Log, rows: Iterable[Any], events: bool = False) -> Iterator[str]:
    """A line for each message and, with `events`, for the imports, faults and marks among them."""

    def timed() -> Iterator[tuple[int, str, str]]:
        milestones, known = deque[Any](), 0
        for row in rows:
            if events and row.seq > known:  # again and again, while following a run
                milestones = deque(log.milestones(known or row.seq - 1))
                known = log.repository.last_message()
            while milestones and milestones[0].after < row.seq:
                event = milestones.popleft()
                yield event.time, " " * 7, _painted(f"{'':>6} ◆ {safe(event.summary)}", "yellow")
            route = f"{safe(row.sender):>22} → {safe(row.receiver):<22}"
            kind = _painted(f"{safe(row.performative):<7}", colour(row))
            yield (
                row.time,
                f"{row.seq:>7}",
                f"{f'#{row.conversation}':>6} {kind} {route} {sentence(row)}",
            )

    return _dated(log, timed())


def topic(row: Any) -> str:
    """What a conversation is about, from its first message."""
    if row.kind == "Tick":
        behaviour = row.summary.removeprefix("Time to ")
        return f"Periodic {PERIODIC_WORK.get(behaviour, behaviour)}"
    domain = domain_of(row.receiver)
    return row.summary + (f" [{domain}]" if domain else "")


def conversation_lines(
    log: Log, where: Condition, first: int | None, last: int | None
) -> Iterator[str]:
    def timed() -> Iterator[tuple[int, str, str]]:
        for row in log.conversation_rows(where, first, last):
            troubles = _painted(f" ({row.troubles} went wrong)", "red") if row.troubles else ""
            size = f"{row.messages:>3} message{'s' if row.messages > 1 else ' '}"
            yield row.time, f"{f'#{row.conversation}':>7}", f"{size}  {safe(topic(row))}{troubles}"

    return _dated(log, timed())


def _cause(log: Log, row: Any) -> Text:
    event = log.event(row.event)
    if event is None:
        return Text(f"◆ {log.event_summary(row.event)}", "yellow")
    return Text(f"◆ {safe(event.summary)} (event {event.id}, {log.told(event.time)})", "yellow")


def diagram(log: Log, rows: Iterable[Any]) -> Group:
    rows = list(islice(rows, _LONGEST_DIAGRAM + 1))
    if len(rows) > _LONGEST_DIAGRAM:
        raise InputError(f"A diagram shows up to {_LONGEST_DIAGRAM} messages. Add a filter, or -n.")
    return Group(_cause(log, rows[0]), Diagram(rows)) if rows else Group()


def totals(log: Log, where: Condition) -> Table:
    return table(TOTALS, log.totals(where))


def one_line(row: Any) -> Text:
    route = safe(f"{row.performative} {row.sender} → {row.receiver}")
    return Text.assemble((f"{row.seq} ", "dim"), (route, colour(row)), ": ", sentence(row))


def content_text(content: dict[str, Any]) -> Text:
    """A content's fields, with a traceback as it was printed."""
    fields = {name: value for name, value in content.items() if name != "traceback"}
    text = json.dumps(fields, indent=2, ensure_ascii=False)
    return Text(lines(f"{text}\n{content.get('traceback', '')}".strip()))


def in_full(log: Log, seq: int) -> Group:
    """A message's chain of causes, and then its content."""
    chain = log.chain(seq)
    row = chain[-1]
    about = f"Conversation {row.conversation}, {log.told(row.time)}, {row.kind}:"
    content = content_text(log.as_dict(row)["content"])
    return Group(_cause(log, chain[0]), *map(one_line, chain), Text(safe(about), "bold"), content)

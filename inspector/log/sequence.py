"""A message in words, and a conversation as a sequence diagram."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Console, ConsoleOptions
from rich.text import Text

from ...common.addresses import domain_of, role_of
from ..text import safe

ROLES = ("user", "clock", "directory", "overall", "local", "correlation", "trust", "distrust")
COLOURS = {"request": "magenta", "query": "cyan", "inform": "green", "failure": "red"}
_WHY = {
    "dropped": "dropped",
    "lost": "lost: an agent is suspended",
    "late": "too late",
}


def lanes(rows: Sequence[Any]) -> list[str]:
    """The agents of some messages: the main container's, then each sub-domain's together."""
    agents = list(dict.fromkeys(agent for row in rows for agent in (row.sender, row.receiver)))
    domains = list(dict.fromkeys(["", *(domain_of(agent) for agent in agents)]))

    def place(agent: str) -> tuple[int, int]:
        role, domain = role_of(agent), domain_of(agent)
        return domains.index(domain), ROLES.index(role) if role in ROLES else len(ROLES)

    return sorted(agents, key=place)


def sentence(row: Any) -> str:
    """What a message says, and what became of it."""
    return safe(row.summary) + (f" [{_WHY[row.status]}]" if row.status in _WHY else "")


def colour(row: Any) -> str:
    troubled = row.status != "delivered" or row.kind == "Deadline"
    return "red" if troubled else COLOURS.get(row.performative, "white")


class Diagram:
    """A sequence diagram for the terminal: narrow lanes on the left, sentences on the right."""

    def __init__(self, rows: Sequence[Any]) -> None:
        self.rows, self.lanes = rows, lanes(rows)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        gap = 3 if len(self.lanes) * 3 + 50 < options.max_width else 2
        lane = "│".ljust(gap)
        for at, agent in enumerate(self.lanes):
            yield Text.assemble((lane * at, "dim"), (safe(agent), "bold"))
        home = next((domain_of(agent) for agent in self.lanes if role_of(agent) == "overall"), None)
        digits = max((len(str(row.seq)) for row in self.rows), default=1)
        idle = lane * len(self.lanes)
        for row in self.rows:
            ends = [safe(name).removesuffix(f"@{home}") for name in (row.sender, row.receiver)]
            route = " → ".join(ends)
            room = max(options.max_width - len(idle) - digits - 1, 30)
            first, *rest = textwrap.wrap(f"{route}: {sentence(row)}", room, subsequent_indent="  ")
            said = Text(first)
            said.stylize(colour(row), 0, len(route))
            yield Text.assemble(self._arrow(row, idle, gap), (f"{row.seq:>{digits}} ", "dim"), said)
            for line in rest:
                yield Text.assemble((idle + " " * (digits + 1), "dim"), line)

    def _arrow(self, row: Any, idle: str, gap: int) -> Text:
        source, target = (self.lanes.index(agent) * gap for agent in (row.sender, row.receiver))
        left, right = sorted((source, target))
        shaft = ("─" if row.in_reply_to is None else "╌") * (right - left - 2)
        delivered = row.status == "delivered"
        if source < target:
            arrow = f"├{shaft}{'►' if delivered else '✗'}│"
        elif source > target:
            arrow = f"│{'◄' if delivered else '✗'}{shaft}┤"
        else:
            arrow = "↺"
        return Text.assemble((idle[:left], "dim"), (arrow, colour(row)), (idle[right + 1 :], "dim"))

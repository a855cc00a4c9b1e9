"""The loop behind the debugger's prompt: history, completion, help and errors."""

import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from platformdirs import user_state_dir
from rich.text import Text

from ...common.addresses import domain_of
from ...common.errors import InputError, NoAnswer, unknown
from ...common.settings import Settings
from ...methods.registry import METHODS
from ...simulation.timeline import Departure
from ..log.views import one_line
from ..text import console, lines, safe, table
from . import points
from .debugger import Debugger
from .stepping import Stop

_SHORT = {
    "s": "step", "n": "next", "c": "continue", "cont": "continue", "rc": "reverse_continue",
    "b": "break", "w": "where", "bt": "where", "l": "list", "q": "quit", "exit": "quit",
    "h": "help", "cl": "clear", "hood": "neighbourhood", "neighborhood": "neighbourhood",
    "print": "p", "m": "message", "rs": "back", "j": "goto", "EOF": "quit",
}  # fmt: skip
_GROUPS = {
    "Move": "step next continue back reverse_continue goto",
    "Stop": "break watch clear",
    "Look": "message list where queue agent neighbourhood answer explain pair p pdb",
    "What if": "join rate visit refresh set drop alter inject ask fork save",
    "": "help quit",
}
_COMMANDS = [name for names in _GROUPS.values() for name in names.split()]


class Shell:
    """The first line of each command's docstring is its usage, and the second its summary."""

    prompt = "(tourtrust) "

    def __init__(self, debugger: Debugger) -> None:
        self.debugger, self.print = debugger, console().print
        self._last_move = ""

    def run(self) -> None:
        interactive = sys.stdin.isatty() and sys.stdout.isatty()
        if interactive:
            self.print(
                Text("`step` delivers the message in hand. `help` lists the commands.", "dim")
            )
        self._show(self.debugger.here())
        for line in self._typed() if interactive else iter(sys.stdin.readline, ""):
            if not interactive:
                if not line.strip() or line.startswith("#"):
                    continue
                self.print(Text(self.prompt + safe(line.rstrip())))
            if self.obey(line.strip()):
                break

    def _typed(self) -> Iterator[str]:
        from prompt_toolkit import PromptSession
        from prompt_toolkit.completion import WordCompleter
        from prompt_toolkit.history import FileHistory, InMemoryHistory

        try:
            history = FileHistory(Path(user_state_dir("tourtrust", ensure_exists=True), "history"))
        except OSError:
            history = InMemoryHistory()
        completer = WordCompleter(lambda: self.completions(session.default_buffer.text), WORD=True)
        session: Any = PromptSession(
            history=history, completer=completer, complete_while_typing=False
        )
        while True:
            try:
                yield session.prompt(self.prompt)
            except KeyboardInterrupt:
                continue
            except EOFError:
                return

    @cached_property
    def _recorded(self) -> tuple[set[str], list[str]]:
        log = self.debugger.timeline.log
        return log.distinct("receiver"), log.repository.user_names()

    def _names(self) -> tuple[list[str], list[str], list[str]]:
        """The agents, sub-domains and users of the whole run, also those that are yet to come."""
        (receivers, users), system = self._recorded, self.debugger.sim.system
        agents = [a for a in {*receivers, *system.platform.agents} if not a.startswith("user:")]
        domains = {domain_of(agent) for agent in agents} - {""}
        return sorted(agents), sorted(domains), sorted({*users, *system.world.users.ids})

    def completions(self, line: str) -> list[str]:
        command, space, _ = line.lstrip().partition(" ")
        command, sim = _SHORT.get(command, command), self.debugger.sim
        if not space or command == "help":
            return [name.replace("_", "-") for name in _COMMANDS]
        agents, domains, users = self._names()
        items = [item for domain in sim.world.domains.values() for item in domain.items.ids]
        return {
            "agent": agents,
            "break": [
                *agents,
                *points.PERFORMATIVES,
                *points.content_kinds(),
                *(f"{name}=" for name in points.FILTERS),
            ],
            "inject": [*points.PERFORMATIVES, *agents, *points.content_kinds()],
            "set": [f"{name}=" for name in Settings.model_fields],
            "explain": items,
            "rate": [*users, *domains, *items],
            "visit": [*users, *domains, *items],
        }.get(command, ["trust", "distrust", *domains, *METHODS, *users])

    def obey(self, line: str) -> bool:
        """Carry out one line. Returns whether to quit."""
        command, _, rest = (line or self._last_move).partition(" ")
        command = _SHORT.get(command, command).replace("-", "_")
        if not command:
            return False
        self._last_move = f"{command} {rest}" if command in _GROUPS["Move"].split() else ""
        try:
            if command not in _COMMANDS:
                raise unknown("command", command, _COMMANDS, "Try `help`.")
            result = getattr(self, f"do_{command}")(rest.strip())
        except KeyboardInterrupt:  # it may have come in the middle of a handler
            self.debugger.timeline.goto(self.debugger.seq, afresh=True)
            result = self.debugger.here("Interrupted.")
        except Exception as error:
            kind = "" if isinstance(error, InputError | NoAnswer) else f"{type(error).__name__}: "
            self.print(Text(lines(f"*** {kind}{error}"), "red"))
            result = None
            if isinstance(error, Departure):
                result = self.debugger.here("`fork` leaves the record, and goes on from here.")
        if isinstance(result, Stop):
            self._show(result)
        return result is True

    def _show(self, stop: Stop) -> None:
        for reason in stop.reasons:
            self.print(Text(safe(reason), "yellow"))
        fork = Text("[fork] " * self.debugger.timeline.forked, "yellow")
        if stop.row is None:
            self.print(fork + f"The end, after {stop.seq - 1:,} messages.")
        else:
            time = self.debugger.timeline.log.told(stop.row.time, "%a %H:%M:%S")
            when = f"#{stop.row.conversation} {time} "
            self.print(Text.assemble("> ", fork, (when, "dim"), one_line(stop.row)))

    def do_help(self, arg: str) -> None:
        """help [COMMAND]
        List the commands, or explain one."""

        def doc(name: str) -> list[str]:
            return [line.strip() for line in str(getattr(self, f"do_{name}").__doc__).splitlines()]

        if name := _SHORT.get(arg, arg).replace("-", "_"):
            if name not in _COMMANDS:
                raise InputError(f"There is no command {arg!r}.")
            return self.print(Text("\n".join(doc(name))))
        rows = [
            (group * (at == 0), *doc(name)[:2])
            for group, names in _GROUPS.items()
            for at, name in enumerate(names.split())
        ]
        self.print(table(["", "command", "what it does"], rows))
        return self.print("An empty line repeats the last move.")

"""The debugger behind the what-if view.

A page sends all its changes with every question, so the fork that is kept here is only a cache.
"""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...agents.contents import Recommended
from ...agents.platform.agent import Agent
from ...common.errors import InputError
from ...domains.answer import Answer
from ...simulation.timeline import Departure, Timeline
from ...storage.log import Log
from ...storage.readers import reading
from ..debugger.debugger import Debugger
from ..log.comparing import refuse_unlogged
from .changes import Ask, Change, Told
from .interruptible import Interruptible
from .overview import extent


class Outcome(NamedTuple):
    """A conversation to its end."""

    rows: list[Any]
    answer: Answer | None
    """The list, if one reached whoever asked."""


class PageDebugger(Debugger):
    """It opens at any message, can look ahead, and gives up a move that the page has left."""

    def __init__(
        self, db: Path, plugins: Iterable[type[Agent]], seq: int, unwanted: Callable[[], bool]
    ) -> None:
        self._start, self._unwanted = seq, unwanted
        super().__init__(db, plugins=plugins)
        self._began = self.timeline.first  # as at the prompt, whose commands the page shows

    def _open(self, plugins: Mapping[str, type[Agent]], seq: int) -> Timeline:
        return Interruptible(self._unwanted, self._repository, plugins, self._start)

    def go_exactly(self, seq: int) -> None:
        """Stand before a message or just after the last, and never somewhere near instead."""
        if 0 < seq < self.timeline.first:
            raise self._out_of_reach(f"Message {seq}")
        if self.goto(seq).seq != seq:
            raise InputError(f"There is no message {seq}.")

    def finish(self) -> Outcome:
        """Deliver the rest of the conversation in hand."""
        number, contents = self._in_hand().conversation, {}
        while not self._is_over(number) and (delivery := self.timeline.step()):
            if isinstance(delivery.message.content, Recommended):
                contents[delivery.seq] = delivery.message.content
        rows = self._rows_of(number)
        for row in rows:
            if row.kind == "Recommended" and row.status == "delivered":
                if row.seq not in contents:
                    self.goto(row.seq)
                    contents[row.seq] = self._in_hand().content
                return Outcome(rows, contents[row.seq].answer)
        return Outcome(rows, None)

    def departs_ahead(self) -> bool:
        """Whether today's code answers the request in hand otherwise than the record."""
        if self.message is None or self.conversation()[0].kind != "Recommend":
            return False
        with self._visiting(self.seq):
            try:
                self.finish()
            except Departure:
                return True
        return False


class Made(NamedTuple):
    """A change that was made."""

    change: Change
    told: Told
    events: set[int]
    origin: int
    """The message in hand afterwards, from which the next step is counted."""
    asked: Outcome | None
    """For a new query, its conversation before any later change."""


class Fork:
    def __init__(
        self,
        db: Path,
        scripts: Sequence[Path],
        plugins: Iterable[type[Agent]],
        unwanted: Callable[[], bool],
    ) -> None:
        """`scripts` are only named to the user. They have been loaded, and gave the `plugins`."""
        self._db, self._plugins, self._unwanted = db, list(plugins), unwanted
        options = [word for script in scripts for word in ("--script", str(script))]
        self.opening = shlex.join(["tourtrust", "debug", "--db", str(db), *options])
        """The command that opens the same run in the terminal."""
        self._debugger: PageDebugger | None = None
        self._record: tuple[Any, ...] = ()
        self.made: list[Made] = []
        self.departs = False
        """Whether the list at the first change would have moved without it."""

    @property
    def origin(self) -> int:
        return self.made[-1].origin if self.made else 0

    def at(self, changes: Sequence[Change], step: int) -> PageDebugger:
        """The debugger with just these changes, so many messages on from the last of them."""
        debugger = self.with_changes(changes, step)
        debugger.go_exactly(self.origin + step)
        return debugger

    def with_changes(self, changes: Sequence[Change], step: int) -> PageDebugger:
        """Likewise, but it may stand anywhere. Only the changes that are new are made."""
        with reading(self._db) as repository:
            refuse_unlogged(repository)
            record = extent(Log(repository))
        known = [made.change for made in self.made]
        if record != self._record or known != list(changes[: len(known)]):
            self.forget()
        if self._debugger is None:
            start = changes[0].step if changes else step
            self._debugger = PageDebugger(self._db, self._plugins, start, self._unwanted)
            self._record = record
        for change in changes[len(self.made) :]:
            try:
                self._make(self._debugger, change)
            except InputError:
                if self._unwanted():  # the move that takes the change back was given up too
                    self.forget()
                raise
        return self._debugger

    def _make(self, debugger: PageDebugger, change: Change) -> None:
        with debugger.timeline.attempt():
            debugger.go_exactly(self.origin + change.step)
            if not self.made:
                self.departs = debugger.departs_ahead()
            before = debugger.timeline.added()
            told = change.make(debugger)
            events, origin = debugger.timeline.added().keys() - before, debugger.seq
            asked = debugger.finish() if isinstance(change, Ask) else None
        self.made.append(Made(change, told, events, origin, asked))

    def forget(self) -> None:
        if self._debugger:
            self._debugger.close()
        self._debugger, self.made = None, []

    def rest(self) -> None:
        """End the read, so that a writer can go on folding its journal into the file."""
        if self._debugger:
            self._debugger.timeline.repository.database.look_again()

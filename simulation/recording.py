"""A system and its record, kept in step."""

import math
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pandas as pd

from ..agents.contents import Recommended
from ..agents.platform.agent import Agent
from ..agents.platform.message import Content, Delivery
from ..agents.sniffer import sniffed
from ..agents.system import System
from ..common.errors import AgentWarning, InputError
from ..common.events import LATER, Event, summary
from ..methods.registry import METHODS
from ..storage.arrays import well_formed
from ..storage.repository import Repository
from ..storage.saved import SavedList
from ..storage.scrubbing import scrub
from ..storage.snapshots import SECONDS_APART, Snapshot
from .turns import Turns
from .vetting import system_at, vetted

_COMMIT_SECONDS = 0.25
"""Rows that need not be durable at once wait no longer than this in a busy run."""
_NO_PERIODIC_WORK = {"rate", "visit", "query", "join", "leave", "state"}
"""These events set none off, so they need no mark to put it off."""


class Mode(threading.local):
    """How one thread wants its changes handled. Another thread's rating is not its business."""

    batching = False
    """Ratings too wait for the next regular commit."""
    stepping = False
    """Actions only post their messages."""


class Run:
    """Every event goes through `happen`, so the record always holds what made the state."""

    def __init__(
        self,
        repository: Repository,
        plugins: dict[str, type[Agent]],
        system: System | None = None,
    ) -> None:
        self.repository, self.plugins = repository, plugins
        self.recording = repository.database.write
        self.logging = self.recording and repository.fact("start").get("log", True)
        self.lock = threading.RLock() if self.recording else Turns(self._let_go)
        self.mode = Mode()
        self.overrides: dict[str, Any] = {}
        """A reader's own settings. No event holds them, so they are set again after `keep_up`."""
        self.outcomes: dict[int, Content] = {}
        """The latest thing that a user agent had to tell, by conversation."""
        self.postponing = False
        """Whether periodic work is left to a `Background`."""
        self.least_spacing = SECONDS_APART
        """The least work, in seconds, between two regular snapshots."""
        self.clock_slack = 0
        """How many milliseconds the agents' clock may lag behind the real one."""
        self.rebuilds = 0
        """How often memory was dropped. What was not yet committed may have gone with it."""
        self._busy = self.closed = False
        self._spacing, self._cost = SECONDS_APART, math.inf
        self._system: System | None = None
        self._attach(system)

    @property
    def system(self) -> System:
        if self.closed:
            raise InputError("This simulation is closed.")
        system = self._system
        if system is None:
            with self.lock:
                system = self._system or self._attach(None)
        return system

    def _attach(self, system: System | None) -> System:
        """Take over a system, or rebuild it from the last snapshot and the events since."""
        repository = self.repository
        self._logged: float = repository.last_recorded()
        self._seen, self._named = repository.last_event(), repository.user_count()
        self._quiet = system is None
        self._committed = time.monotonic()
        self._work = 0.0
        self._saved_at = (0, 0)
        replay = system is None
        if system is None:
            snapshot = repository.snapshot()
            system = system_at(repository, snapshot and snapshot.state, self.plugins)
            self._saved_at = snapshot[:2] if snapshot else (0, 0)
        self._system, platform = system, system.platform
        platform.sniffer = self._log if self.logging else None
        platform.report_failure, platform.tell_user = self._warn, self._hear
        if replay:
            try:
                self._replay_the_rest(system)
            except BaseException:
                self._forget()
                raise
        return system

    @well_formed()
    def _replay_the_rest(self, system: System) -> None:
        """Apply the events since the snapshot, and finish the work that was cut short.

        Changed code may send more or fewer messages than the log holds. The log's numbers stand.
        """
        repository, platform = self.repository, system.platform
        logged, self._logged = int(self._logged), math.inf  # what came before an event is stored
        for stored in repository.events(after=platform.last_event):
            event = vetted(stored, repository, system)
            for _ in system.work_until(event):
                pass
            if event.quiet:
                platform.delivered = event.after
            system.apply(event)
        self._logged = logged
        while platform.step():
            pass
        if not self.recording:  # these are the writer's, and a reader's own may share a number
            self.outcomes.clear()
        platform.delivered = max(platform.delivered, logged)
        platform.conversations = max(platform.conversations, repository.last_conversation())

    def _let_go(self) -> None:
        if not self.closed:
            self.repository.database.let_go()

    def keep_up(self) -> bool:
        """Let a reader start afresh if a writer has added events. Returns whether it did."""
        if self.recording or self._busy or self.closed:
            return False
        self.repository.database.look_again()
        behind = self.repository.last_event() != self._seen
        if behind:
            self._forget()
        return behind

    def _forget(self) -> None:
        """Drop what memory holds beyond the record. The next use rebuilds it."""
        self.repository.discard()
        self.rebuilds += 1
        if self._system:
            self._system.close()
        self._system = None

    @contextmanager
    def rewriting(self) -> Iterator[None]:
        """Inside, the record may be changed directly. Memory is then rebuilt from it."""
        if self._busy or self.repository.database.inherited:
            raise InputError("The record cannot be rewritten in the middle of another change.")
        self.settle()
        self.commit()
        try:
            with self.repository.database.transaction():
                yield
        finally:
            self.outcomes.clear()
            self._forget()

    @contextmanager
    def change(self, durable: bool = True, snapshot: bool = False) -> Iterator[None]:
        """Do all of something or, if it is cut short, none of it."""
        if self._busy:
            yield
            return
        if self.repository.database.inherited:
            raise InputError("A forked process has to open the world for itself.")
        self.system  # noqa: B018
        began, self._busy = time.monotonic(), True
        try:
            if self._quiet:  # a query that was posted and cut short goes with its messages
                self.repository.begin_change()
            yield
            self._name_users()
            now = time.monotonic()
            self._work += now - began
            overdue = self._work > max(self._spacing, self.least_spacing)
            snapshot = overdue or (snapshot and self._on_disk)
            urgent = durable and not self.mode.batching
            if snapshot or urgent or now - self._committed > _COMMIT_SECONDS:
                self.commit(snapshot)
        except BaseException:
            self._undo()
            raise
        finally:
            self._busy = False

    def _undo(self) -> None:
        """Forget the change in hand. Earlier ones that still wait for a commit are stored."""
        try:
            if self.recording:
                with suppress(InputError):  # a full disk must not hide the error that led here
                    self.repository.undo_change()
                    self.repository.commit()
        finally:
            self._forget()

    @property
    def _on_disk(self) -> bool:
        return self.repository.database.path is not None

    def happen(self, kind: str, data: dict[str, Any], rows: pd.DataFrame | None = None) -> Event:
        """Record an event and apply it. Call it inside `change`."""
        if kind != "retire":
            self._retire_absent_methods()
        if self.postponing and kind not in _NO_PERIODIC_WORK:
            data = data | {LATER: True}
        platform = self.system.platform
        event = Event(
            platform.last_event + 1, platform.delivered, platform.now, self._quiet, kind, data, rows
        )  # fmt: skip
        self.repository.add_event(event, summary(kind, data))
        self._quiet = False
        self.system.apply(event)
        if kind == "settings":  # for readers of the file, who load no system
            self.repository.set_fact("settings", platform.settings.model_dump())
        return event

    def _retire_absent_methods(self) -> None:
        """Refreshes pass over a method whose script is not loaded, so a replay must do so too."""
        for name in [name for name in self.system.platform.methods if name not in METHODS]:
            quiet = self._quiet
            self.happen("retire", {"method": name})
            self._quiet = quiet

    def repeat(self, event: Event) -> None:
        """Let an event of another run happen at the same point in this one."""
        while not self.system.is_time_for(event):
            self.step()
        self._quiet = event.quiet
        self.happen(event.kind, event.data, event.rows)

    def step(self) -> Delivery | None:
        delivery = self.system.platform.step()
        self._quiet = delivery is None
        return delivery

    def settle(self) -> None:
        """Deliver messages until there is nothing left to do."""
        step = self.system.platform.step
        while step():
            pass
        self._quiet = True

    def _log(self, delivery: Delivery) -> None:
        if delivery.seq > self._logged and self._system:
            self.repository.add_message(sniffed(delivery, self._system.world.users))

    def _warn(self, delivery: Delivery) -> None:
        message = delivery.message
        traceback = getattr(message.content, "traceback", "")
        if traceback and delivery.seq > self._logged:
            text = f"{message.sender} failed in message {message.cause}:\n{traceback}"
            warnings.warn(text, AgentWarning, stacklevel=1)

    def _hear(self, outcome: Content) -> None:
        assert self._system
        platform = self._system.platform
        if len(self.outcomes) > 1000:
            del self.outcomes[next(iter(self.outcomes))]
        self.outcomes[platform.conversation] = outcome
        if isinstance(outcome, Recommended) and platform.delivered > self._logged:
            when = platform.delivered, platform.now, platform.revision
            saved = SavedList(*when, outcome.answer, outcome.terms)
            self.repository.add_list(saved.row())

    def _name_users(self) -> None:
        users = self.system.world.users.ids
        for number, name in enumerate(users[self._named :], start=self._named):
            self.repository.add_user(number, name)
        self._named = len(users)

    def commit(self, snapshot: bool = False) -> None:
        with self.lock:
            self._commit(snapshot)

    def _commit(self, snapshot: bool) -> None:
        if not (self.recording or self.closed):
            return self.repository.discard()
        system, repository = self.system, self.repository
        platform = system.platform
        self._name_users()
        position, began = (platform.last_event, platform.delivered), time.monotonic()
        state = None
        try:
            state = Snapshot(*position, system.state()) if snapshot else None
        except InputError as error:  # the events alone are enough to open the run again
            text = f"{error} Until then, opening this run replays it, and it cannot be forked."
            warnings.warn(text, AgentWarning, stacklevel=1)
        try:
            repository.commit(state, self._work)
        except BaseException:
            self._forget()
            raise
        self._committed = time.monotonic()
        if snapshot:
            self._work, self._saved_at = 0.0, position
            # 5% of the time. One slow moment, of the disk or the collector, must leave no long gap.
            cost = self._committed - began
            self._spacing, self._cost = max(SECONDS_APART, 20 * min(cost, self._cost)), cost
        return None

    def close(self) -> None:
        if self.repository.database.inherited:  # the file and its lock are still the parent's
            return
        with self.lock:
            if self.closed:
                return
            try:
                if self._system and self.recording and self._on_disk:
                    self._save()
            finally:
                self._forget()
                self.closed = True
                self.repository.close()

    def _save(self) -> None:
        self.commit()  # first, so that it lasts even if the disk has no room for more
        platform = self.system.platform
        if self._saved_at != (platform.last_event, platform.delivered):
            self._retire_absent_methods()
            self.commit(snapshot=True)
        scrub(self.repository)  # if a reader was in the way of an `erase`

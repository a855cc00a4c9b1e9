"""`Simulation`: the one public door to a world."""

import weakref
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ..agents.platform.agent import Agent
from ..agents.system import System
from ..common.clock import (
    LAST,
    SECOND,
    computer_zone,
    instant,
    local,
    read_time,
    real_time,
    span_of,
    with_zone,
)
from ..common.errors import InputError
from ..common.ids import storable
from ..common.settings import Settings, named_in
from ..methods.registry import method_named
from ..storage.database import Database
from ..storage.repository import Repository
from .agenda import Agenda, Appointment
from .meddling import Meddling
from .panel import Panel
from .recording import Run
from .series import Prediction, Series
from .turns import in_turn

START = "2025-01-06T09:00"
"""A Monday morning: a fixed start keeps runs repeatable."""


def _period(hours: float) -> int:
    if (period := round(span_of(hours=hours).total_seconds() * SECOND)) < 1:
        raise InputError(f"A period must be positive, not {hours} hours.")
    return period


class ExpectationFailed(AssertionError):
    """A scenario's `expect` did not hold."""


class Simulation(Meddling):
    """One world: its users, ratings, agents and log, kept in one SQLite file.

    `db=None` keeps it in memory. An existing file is opened where it stopped, with its own seed
    and clock. With `read_only`, the file is left alone, and answers follow what a writer adds to
    it. A new world with `log=False` keeps its events and lists, but no messages.

    A new world's clock is simulated, unless `settings={"clock": "real"}`. Several threads may call
    one simulation, and take turns.
    """

    def __init__(
        self,
        db: str | Path | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | Settings | None = None,
        *,
        start: str | datetime | None = None,
        plugins: Iterable[type[Agent]] = (),
        read_only: bool = False,
        log: bool = True,
    ) -> None:
        first = Settings().changed(settings or {})
        method_named(first.method)
        if first.clock == "real" and "timezone" not in named_in(settings or {}):
            first = first.changed({"timezone": computer_zone()})
        if not isinstance(seed or 0, int | np.integer) or (seed or 0) < 0:
            raise InputError(f"A seed is a whole number of at least 0, not {seed!r}.")
        start = start or ("now" if first.clock == "real" else START)
        begins = instant(read_time(start, local(real_time(), first.timezone)))
        repository = Repository.read(db) if read_only and db else Repository(Database(db))
        try:
            if (recorded := repository.fact("start")) is None:
                values = first.model_dump()
                origin = {"seed": int(seed or 0), "time": begins, "settings": values, "log": log}
                repository.set_fact("start", origin)
                repository.set_fact("settings", values)
                repository.commit()
            elif seed not in (None, recorded["seed"]):
                raise InputError(f"{db} was made with the seed {recorded['seed']}, not {seed}.")
            self._adopt(Run(repository, {kind.__name__: kind for kind in plugins}))
            if recorded and settings:
                self.configure(**named_in(settings))
        except BaseException:
            repository.close()
            raise

    @classmethod
    def of_run(cls, run: Run) -> Self:
        sim = object.__new__(cls)
        sim._adopt(run)
        return sim

    def _adopt(self, run: Run) -> None:
        self.run, self._lock, self._vetted = run, run.lock, {}
        self.seed: int = run.system.platform.seed
        self.rng = np.random.default_rng(self.seed)
        """A generator for scripts to draw from. The agents have their own."""
        self.narrator: Callable[[Any], None] = print
        """Takes whatever a script says or shows."""
        self.progress: Callable[[int, int], None] | None = None
        """Hears how far `advance` has come, and how far it has to go."""
        self.panels: list[Panel] = []
        self.expectations: list[str] = []
        self._agenda = Agenda()
        self._series = Series(weakref.proxy(self))
        self._close = weakref.finalize(self, run.close)  # also at exit, if never closed
        with run.lock:  # the end of a turn is when a reader lets go of the file
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._close.detach()
        self.run.close()

    @in_turn
    def __repr__(self) -> str:
        if self.run.closed:
            return "<Simulation, closed>"
        ratings = self.world.size
        sizes = f"{len(self.users):,} users, {ratings:,} ratings in {len(self.domains)} sub-domains"
        return f"<Simulation at {with_zone(self.now)}: {sizes}>"

    @property
    def path(self) -> Path | None:
        return self.run.repository.database.path

    @in_turn
    def fork(self, db: str | Path | None = None) -> Self:
        """An independent copy, in memory or in a new file, that goes on from this very message.

        Scheduled actions belong to the script and stay behind. What a reader did is in no record,
        so its fork goes on from the file, with the reader's settings and clock.
        """
        record, plugins, reading = self._record(), dict(self.run.plugins), not self.run.recording
        system = None if reading else System.restored(self.system.state(), plugins)
        fork = self.of_run(Run(Repository(record.database.copy_to(db)), plugins, system))
        fork._lead = self._lead
        if reading:
            fork.configure(**self.run.overrides)
            fork._move_clock(self.system.platform.now)
        fork.rng.bit_generator.state = self.rng.bit_generator.state
        return fork

    # Time

    def _instant(self, when: str | datetime | timedelta) -> int:
        if isinstance(when, timedelta):
            return self._time() + round(when.total_seconds() * SECOND)
        return instant(read_time(when, self.now))

    def advance(self, *, to: str | datetime | None = None, **span: float) -> None:
        """Move the clock on by `days`, `hours`, `minutes` and `seconds`, or `to` a time.

        Refreshes and scheduled actions fall due on the way. A world on the real clock stays this
        far ahead of it until it is closed.
        """
        with self._lock:
            start, until = self._span_to(to, span)
            self._series.sample_if_due()
        while due := self._move_to_next(until):
            due[1]()  # with the lock free, in case the action waits for another thread
            if self.progress:
                self.progress(max(due[0] - start, 0), until - start)
        if self.progress:
            self.progress(1, 1)

    def _span_to(self, to: str | datetime | None, span: dict[str, float]) -> tuple[int, int]:
        if to is not None and span:
            raise InputError("Move the clock by a span or to a time, not both.")
        self._follow_clock()
        start = self._time()
        until = self._instant(span_of(**span) if to is None else to)
        if until > LAST:
            raise InputError("The clock stops at the year 9000.")
        if until < start:
            raise InputError(f"The clock only moves forward, from {with_zone(self.now)}.")
        return start, until

    @in_turn
    def _move_to_next(self, until: int) -> tuple[int, Callable[[], object]] | None:
        """Move the clock to the next scheduled action and return it, or else all the way."""
        due = self._agenda.pop(until)
        self._move_clock(due[0] if due else until)
        return due

    def _move_clock(self, until: int) -> None:
        if until > self.system.platform.now:
            if self.settings.clock == "real":
                self._lead = max(self._lead, until - real_time())
            self._do("advance", durable=False, until=until)
            self._series.sample_if_due()

    @in_turn
    def at(
        self, when: str | datetime | timedelta, action: Callable[..., object], *args: Any, **kw: Any
    ) -> Appointment:
        """Call `action(*args, **kw)` when `advance` reaches a time, or a timedelta from now."""
        due = self._instant(when)
        if due < self._time() - 60 * SECOND:
            raise InputError(f"{when} has passed: the clock is at {with_zone(self.now)}.")
        return self._agenda.add(due, partial(action, *args, **kw))

    def after(
        self, hours: float, action: Callable[..., object], *args: Any, **kw: Any
    ) -> Appointment:
        """Call `action(*args, **kw)` some hours from now."""
        return self.at(span_of(hours=hours), action, *args, **kw)

    @in_turn
    def every(
        self, hours: float, action: Callable[..., object], *args: Any, **kw: Any
    ) -> Appointment:
        """Call `action(*args, **kw)` on a period, starting one period from now, until cancelled."""
        period = _period(hours)
        due = self._time() + period
        return self._agenda.add(due, partial(action, *args, **kw), period)

    # Results

    @in_turn
    def track(self, *methods: str, every_hours: float | None = None) -> None:
        """From now on, predict each rating with these methods before learning it.

        `series` gains their error and coverage, sampled at most once in `every_hours`.
        """
        names = [self._method(method).name for method in methods]
        if every_hours:
            self._series.period = _period(every_hours)
        for name in names:
            self._series.track(name)

    def _before_rating(self, user: str, domain: str, item: str, rating: float, tags: str) -> None:
        for method in self._series.methods:
            guess = self.estimate(user, domain, item, method, tags)
            row = Prediction(self.now, method, user, domain, item, rating, *guess)
            self._series.predictions.append(row)

    @in_turn
    def measure(self, **measures: Callable[[], Any]) -> None:
        """Add columns to `series`. Each is a function of no arguments."""
        self._series.add(**measures)

    @in_turn
    def series(self) -> pd.DataFrame:
        """The samples so far: users, ratings, edges, messages, refresh work and what is tracked."""
        return self._series.frame()

    @in_turn
    def predictions(self) -> pd.DataFrame:
        """Each prediction that `track` made, with its absolute `error`."""
        frame = pd.DataFrame(self._series.predictions, columns=list(Prediction._fields))
        return frame.assign(error=(frame["prediction"] - frame["rating"]).abs())

    @in_turn
    def chart(
        self, table: pd.DataFrame | pd.Series, title: str, y: str = "", bars: bool = False
    ) -> None:
        """Add a panel to the run's chart: a line or bars for each column, against the index."""
        self.panels.append(panel := Panel(pd.DataFrame(table), str(title), str(y), bars))
        record = self._record()
        record.set_fact("charts", [*(record.fact("charts") or ()), panel.plain()])

    def say(self, *things: Any) -> None:
        """Narrate: text, an answer, a DataFrame, or `messages(conversation=…)` as a diagram."""
        for thing in things:
            self.narrator(thing)

    @in_turn
    def label_simulated(self) -> None:
        """Have the run's summary, charts and web page say that its data is simulated."""
        self.run.repository.set_fact("simulated", True)

    @in_turn
    def mark(self, text: str) -> None:
        """Note a moment in the log and on the charts, as in `sim.mark("attack begins")`."""
        self._do("note", durable=False, text=storable(str(text), "mark"))

    def expect(self, holds: object, what: str) -> None:
        """Stop the scenario, with exit status 1, unless something holds."""
        if not holds:
            raise ExpectationFailed(f"Expected that {what}.")
        self.expectations.append(what)

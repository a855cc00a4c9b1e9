"""`Simulation`: the one door to a world. It takes the lock, and hands the work to its parts."""

import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ..agents.platform.agent import Agent
from ..agents.platform.message import INFORM, Content, Delivery, Message
from ..agents.system import System
from ..common.clock import MINUTE, SECOND, span_of, with_zone
from ..common.errors import InputError, refuse_unknown, unknown
from ..common.ids import as_id, storable
from ..common.saving import pack
from ..common.settings import Settings, named_in
from ..domains.answer import Answer
from ..domains.catalogue import CLOSED_FOR_GOOD
from ..domains.context import as_tags
from ..domains.world import BANNED, CLEARED
from ..methods.method import Method
from ..storage.erasing import is_chart_of
from ..storage.files.reader import Source
from ..storage.files.tables import (
    PLACES,
    Rows,
    read_places,
    read_ratings,
    read_statements,
    read_visits,
)
from ..storage.personal import personal_data
from ..storage.repository import Repository
from . import checks, plugins
from .agenda import Agenda, Appointment
from .changes import Changes
from .clock import WorldClock, period_of
from .erasing import Erased, erase, refuse_stranger
from .importing import ImportSummary, import_tables
from .opening import open_run, origin
from .panel import Panel
from .queries import Queries
from .recording import Run
from .series import Prediction, Series
from .turns import in_turn
from .view import WorldView

Tags = str | Mapping[str, Any] | Iterable[str] | None
_LONGEST_DELAY = 1e9


class ExpectationFailed(AssertionError):
    """A scenario's `expect` did not hold."""


class Simulation(WorldView):
    """One world: its users, ratings, agents and log. Several threads may call it, and take turns.

    Args:
        db: Its SQLite file, or None to keep it in memory. An existing file is opened where it
            stopped, with its own seed and clock.
        seed: For everything that is left to chance. By default 0.
        settings: Those that differ from the defaults, or from the file's. A new world's clock is
            simulated, unless they say `{"clock": "real"}`.
        start: The time at which a new world's clock starts.
        plugins: The agent classes of your own that the file's run uses.
        read_only: Leave the file alone. Answers follow what a writer adds to it.
        log: With False, a new world keeps its events and lists, but no messages.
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
        if_new = origin(seed, settings or {}, start, log)
        classes = {kind.__name__: kind for kind in plugins}
        run, is_new = open_run(db, seed, if_new, classes, read_only)
        try:
            self._adopt(run)
            if settings and not is_new:
                with self.paused():  # a real clock that is told to stop must not catch up first
                    self.configure(**named_in(settings))
                self.settle()
        except BaseException:
            run.repository.close()
            raise

    @classmethod
    def _of(cls, run: Run) -> Self:
        sim = cls.__new__(cls)
        sim._adopt(run)
        return sim

    def _adopt(self, run: Run) -> None:
        self.run, self._lock = run, run.lock
        self._clock = WorldClock(run)
        self._changes = Changes(self._clock)
        self._queries = Queries(self._changes)
        self._series = Series(self._clock)
        self._agenda = Agenda()
        self.seed: int = run.system.platform.seed
        """The world's seed."""
        self.rng = np.random.default_rng(self.seed)
        """A generator for scripts to draw from. The agents have their own."""
        self.narrator: Callable[[Any], None] = print
        """Takes whatever a script says or shows."""
        self.progress: Callable[[int, int], None] | None = None
        """Hears how far `advance` has come, and how far it has to go."""
        self.panels: list[Panel] = []
        self.expectations: list[str] = []
        self._close = weakref.finalize(self, run.close)  # also at exit, if never closed
        with run.lock:  # the end of a turn is when a reader lets go of the file
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Save the world, and let go of its file. The end of a `with` block does the same."""
        self._close.detach()
        self.run.close()

    @in_turn
    def __repr__(self) -> str:
        if self.run.closed:
            return "<Simulation, closed>"
        held = f"{len(self.users):,} users, {self.world.size:,} ratings"
        if self.world.visit_count:
            held += f" and {self.world.visit_count:,} visits"
        sizes = f"{held} in {len(self.domains)} sub-domains"
        return f"<Simulation at {with_zone(self.now)}: {sizes}>"

    @property
    def system(self) -> System:
        """The agents and their platform."""
        return self.run.system

    def _current(self) -> System:
        self._changes.keep_up()
        return self.run.system

    def _following_the_writer(self) -> System:
        self._changes.follow_the_writer()
        return self.run.system

    def _method(self, name: str | None) -> Method:
        method = super()._method(name)
        self._queries.renew(method)
        return method

    def _prepare_aim(self, method: Method, domains: Iterable[str], aim: str) -> None:
        self._queries.prepare_aim(method, domains, aim)

    def _record(self) -> Repository:
        self._changes.keep_up()
        self.run.commit()
        return self.run.repository

    @property
    def path(self) -> Path | None:
        """Its file, or None if it is in memory."""
        return self.run.repository.database.path

    @in_turn
    def fork(self, db: str | Path | None = None) -> Self:
        """An independent copy that goes on from this very message.

        Scheduled actions belong to the script and stay behind. What a reader did is in no record,
        so its fork goes on from the file, with the reader's settings and clock.

        Args:
            db: A new file for the copy. By default it is in memory.
        """
        record, classes, reading = self._record(), dict(self.run.plugins), not self.run.recording
        system = None if reading else System.restored(self.system.state(), classes)
        fork = self._of(Run(Repository(record.database.copy_to(db)), classes, system))
        fork._clock.lead = self._clock.lead
        if reading:
            fork.configure(**self.run.overrides)
            fork._clock.move(self.system.platform.now)
        fork.rng.bit_generator.state = self.rng.bit_generator.state
        return fork

    @in_turn
    def configure(self, **changes: Any) -> None:
        """Change settings. If the refresh depends on one of them, it runs again.

        Args:
            **changes: The new values, by the settings' names.
        """
        self._changes.configure(changes)

    # Data

    def import_ratings(
        self,
        ratings: Source,
        *,
        scale: tuple[float, float] | None = None,
        context: Sequence[str] = (),
        **options: Any,
    ) -> ImportSummary:
        """Import ratings, all or nothing.

        Args:
            ratings: A file or DataFrame of `user, domain, item, rating[, time]`.
            scale: The lowest and highest rating, if the world has no ratings yet.
            context: The columns that become tags.
            **options: `domain`, `columns`, `rename`, `encoding`, `dates`, `decimal`, `sheet` and
                `wide`, like the options of `tourtrust import`.
        """
        changes = {"scale": scale} if scale else {}
        settings = checks.changed_settings(self.system, changes)
        reading = checks.checked_options(options)
        rows = read_ratings(ratings, settings.scale, settings.timezone, reading, context)
        return self.import_rows(ratings=rows, settings={"scale": settings.scale})

    def import_visits(self, visits: Source, **options: Any) -> ImportSummary:
        """Import visits that have no rating, all or nothing. Those that it has are left out.

        Args:
            visits: A file or DataFrame of `user, domain, item[, time, count]`.
            **options: As for `import_ratings`.
        """
        rows = read_visits(visits, self.settings.timezone, checks.checked_options(options))
        return self.import_rows(visits=rows)

    def import_items(
        self,
        items: Source,
        *,
        cost_for: float = 1,
        outside_scale: tuple[float, float] | None = None,
        tags: Sequence[str] = (),
        **options: Any,
    ) -> ImportSummary:
        """Import a catalogue.

        Args:
            items: A file or DataFrame of `domain, item` and any of the facts of `add_item`.
            cost_for: For how many people the costs are.
            outside_scale: The lowest and highest `outside_mean`. By default the world's scale.
            tags: The columns that become tags, as `column=value`.
            **options: As for `import_ratings`.
        """
        reading, scale = checks.checked_options(options), self.settings.scale
        rows = read_places(items, reading, cost_for, scale, outside_scale, tags)
        return self.import_rows(places=rows)

    def import_trust(self, statements: Source, **options: Any) -> ImportSummary:
        """Import stated trust and distrust.

        Args:
            statements: A file or DataFrame of `user, other[, weight]`: 1 to trust, -1 to distrust.
            **options: As for `import_ratings`.
        """
        rows = read_statements(statements, checks.checked_options(options))
        return self.import_rows(statements=rows)

    @in_turn
    def import_rows(
        self,
        ratings: Rows | None = None,
        places: Rows | None = None,
        statements: Rows | None = None,
        settings: Mapping[str, Any] | None = None,
        visits: Rows | None = None,
    ) -> ImportSummary:
        """Import several tables that have been read already, all or nothing.

        Args:
            ratings: From `read_ratings`.
            places: From `read_places`.
            statements: From `read_statements`.
            settings: Changes that are to hold only if the import succeeds.
            visits: From `read_visits`.
        """
        return import_tables(self._changes, ratings, places, statements, visits, settings or {})

    def add_item(self, domain: str, item: object, **facts: Any) -> None:
        """Add a place, or change its facts.

        Args:
            domain: Its sub-domain.
            item: Its id.
            **facts: Any of `name`, `latitude`, `longitude`, `hours`, `cost`, `tags`,
                `price_band`, `outside_count` and `outside_mean`, which is on the world's scale.
        """
        refuse_unknown("fact", facts, PLACES.optional)
        if "tags" in facts:
            facts["tags"] = as_tags(facts["tags"])
        self.import_items(pd.DataFrame([{"domain": domain, "item": item, **facts}]))

    @in_turn
    def close_item(self, domain: str, item: object) -> None:
        """Keep a place out of all lists, until it is given other `hours`. Its ratings still count.

        Args:
            domain: Its sub-domain.
            item: Its id.
        """
        item = as_id(item, "item")
        refuse_unknown(f"{domain} item", [item], self.world.domain(domain).items.number)
        self.add_item(domain, item, hours=CLOSED_FOR_GOOD)

    @in_turn
    def add_domain(self, domain: str) -> None:
        """Open a sub-domain, with its own agents. The others find them in the directory.

        Args:
            domain: Its name.
        """
        self._changes.add_domain(domain)

    # Users

    @in_turn
    def join(self, user: object, **context: Any) -> None:
        """Let a user join, or change the standing context of one who has.

        Args:
            user: Their id.
            **context: `near`, `within_km`, `at`, `budget`, `likes`, `avoids` and `only` fill in
                what their queries leave out. What is not named stays as it was, and None clears it.
        """
        self._changes.join(user, context)

    @in_turn
    def rate(self, user: object, domain: str, item: object, rating: Any, tags: Tags = None) -> None:
        """Store a rating. It is on disk when this returns, and counts in the very next answer.

        Args:
            user: Someone who has joined.
            domain: The item's sub-domain.
            item: The item's id.
            rating: A number on the world's scale. It replaces the user's earlier one.
            tags: The circumstances of the visit, such as `{"company": "family"}`.
        """
        name = self._changes.present_user(user)
        domain, item = as_id(domain, "sub-domain"), as_id(item, "item")
        value = checks.checked_rating(self.system, rating)
        self._changes.check_rateable(domain, item)
        tags = as_tags(tags) if tags else ""
        for method in self._series.methods:
            guess = self.estimate(name, domain, item, method, tags)
            row = Prediction(self.now, method, name, domain, item, value, *guess)
            self._series.predictions.append(row)
        self._changes.store(name, domain, item, value, tags)

    @in_turn
    def visit(self, user: object, domain: str, item: object) -> None:
        """Store a visit that has no rating. It is on disk when this returns.

        Args:
            user: Someone who has joined.
            domain: The item's sub-domain.
            item: The item's id. Each call adds one visit.
        """
        self._changes.visit(user, domain, item)

    @in_turn
    def retract(self, user: object, domain: str, item: object) -> None:
        """Take a rating back. The history keeps both the rating and its retraction.

        Args:
            user: Who gave it.
            domain: The item's sub-domain.
            item: The item's id.
        """
        self._changes.retract(user, domain, item)

    @in_turn
    def trust(self, user: object, other: object, weight: float = 1.0) -> None:
        """Let a user state trust in another.

        Args:
            user: Who trusts.
            other: Who is trusted.
            weight: Up to 1. With 0, an earlier statement is withdrawn.
        """
        self._changes.state_trust(user, other, weight)

    def distrust(self, user: object, other: object) -> None:
        """Let a user state distrust. The other then never votes for them, under any method.

        Args:
            user: Who distrusts.
            other: Who is distrusted.
        """
        self.trust(user, other, -1)

    @in_turn
    def ban(self, *users: object) -> None:
        """As the operator, give some accounts no say in `adaptive`. Their ratings stay stored.

        Args:
            *users: Their ids. Name many at once, as each call brings a refresh and a fit.
        """
        self._changes.rule(users, BANNED)

    @in_turn
    def clear(self, *users: object) -> None:
        """As the operator, vouch for some accounts: their ratings count in full, and a ban ends.

        Args:
            *users: Their ids.
        """
        self._changes.rule(users, CLEARED)

    @in_turn
    def withdraw_ruling(self, *users: object) -> None:
        """Undo `ban` or `clear`, so that some accounts are weighed like any other.

        Args:
            *users: Their ids.
        """
        self._changes.rule(users, None)

    @in_turn
    def leave(self, user: object, forget: bool = False) -> None:
        """Let a user leave. Their ratings go on counting.

        Args:
            user: Their id.
            forget: Take back all that they rated, visited and stated, so that it stops counting.
                The history and the log keep it, which after `erase` they do not.
        """
        self._changes.leave(user, forget)

    @in_turn
    def erase(self, *users: object) -> Erased:
        """Remove some users, and all that is held on them, from the world and its file for good.

        Later answers are those of a world that never had them. The past can still be read, but no
        longer replayed.

        Args:
            *users: Their ids. Name many at once, as each call brings a fit and rewrites the file.
        """
        done, mentions = erase(self._changes, users)
        self.panels[:] = [one for one in self.panels if not is_chart_of(one.plain(), mentions)]
        self._series.forget(mentions.users)
        if done.unfinished:
            warnings.warn(f"The old bytes are not overwritten yet. {done.unfinished}", stacklevel=3)
        return done

    @in_turn
    def personal_data(self, user: object) -> dict[str, Any]:
        """A copy of what is held on a user, as JSON values.

        Args:
            user: Their id, or the name that an anonymous visitor asked under.
        """
        name, record = as_id(user, "user"), self._record()
        refuse_stranger(self.system, record, name)
        return personal_data(record, name)

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Inside, this thread's changes are committed four times a second, not one by one."""
        before, self.run.mode.batching = self.run.mode.batching, True
        try:
            yield
        finally:
            self.run.mode.batching = before
            if not self.run.closed:
                self.run.commit()

    # Queries

    @in_turn
    def recommend(
        self,
        user: object,
        domain: str,
        n: int = 10,
        method: str | None = None,
        *,
        items: Iterable[object] | None = None,
        aim: str | None = None,
        anonymous: bool = False,
        **context: Any,
    ) -> Answer:
        """Ask the agents for a list, and save it.

        Args:
            user: Whom it is for.
            domain: The sub-domain to choose from.
            n: The length of the list.
            method: By default the world's own.
            items: Score just these, whatever the context.
            aim: What an `adaptive` list is for: `best`, `spread` or `likely`. By default the
                setting `aim`.
            anonymous: Answer a visitor who has not joined. `user` is then any name, or None.
            **context: `within_km` of `near=(lat, lon)`, `at` and `budget` filter the items, and
                `near` alone prefers the nearer ones. `likes`, `avoids` and `only` name tags of
                the catalogue. `tags` are the circumstances of the visit.

        Raises:
            NoAnswer: The sub-domain cannot answer.
        """
        query = self._query(user, domain, n, method, items, context, aim, anonymous=anonymous)
        return self._queries.answer(self._queries.post(query, settle=True))

    @in_turn
    def ask(
        self,
        user: object,
        domain: str,
        n: int = 10,
        method: str | None = None,
        *,
        items: Iterable[object] | None = None,
        aim: str | None = None,
        anonymous: bool = False,
        **context: Any,
    ) -> int:
        """Only post a query, to follow it with `step`. Returns its conversation's number.

        Args:
            user: Whom it is for.
            domain: The sub-domain to choose from.
            n: The length of the list.
            method: By default the world's own.
            items: Score just these.
            aim: As for `recommend`.
            anonymous: Likewise.
            **context: As for `recommend`.
        """
        query = self._query(user, domain, n, method, items, context, aim, anonymous=anonymous)
        return self._queries.post(query, settle=False)

    def _query(self, user: object, *rest: Any, anonymous: bool) -> dict[str, Any]:
        system = self._current()
        if not anonymous and user is not None:
            user = self._changes.present_user(user)
        return checks.checked_query(system, user, *rest, anonymous=anonymous)

    @in_turn
    def answer(self, conversation: int) -> Answer:
        """Deliver all waiting messages, and return a conversation's list.

        Args:
            conversation: The number that `ask` returned.
        """
        return self._queries.answer(conversation)

    @in_turn
    def estimate(
        self, user: object, domain: str, item: object, method: str | None = None, tags: Tags = None
    ) -> tuple[float, bool]:
        """One prediction, and whether it is covered. Far quicker than `predict` for one pair.

        Args:
            user: Whose rating to predict.
            domain: The item's sub-domain.
            item: The item's id.
            method: By default the world's own.
            tags: The circumstances of the visit.
        """
        chosen = checks.chosen_method(self._current(), method)
        return self._queries.estimate(user, domain, item, chosen, as_tags(tags))

    @in_turn
    def refresh(self) -> None:
        """Do now what the tickers would do next, in the sub-domains whose ratings changed."""
        self._changes.do("refresh")

    # Time

    @property
    @in_turn
    def now(self) -> datetime:
        """The time on the world's clock, in its zone."""
        self._changes.follow_the_writer()
        return self._clock.now

    def advance(self, *, to: str | datetime | None = None, **span: float) -> None:
        """Move the clock on. Refreshes and scheduled actions fall due on the way.

        A world on the real clock stays this far ahead of it until it is closed.

        Args:
            to: The time to move to.
            **span: Or else how far to move, in `days`, `hours`, `minutes` and `seconds`.
        """
        with self._lock:
            start, until = self._clock.span_to(to, span)
        while due := self._move_to_next(until):
            time, action = due
            action()  # with the lock free, in case the action waits for another thread
            if self.progress:
                self.progress(max(time - start, 0), until - start)
        if self.progress:
            self.progress(1, 1)

    @in_turn
    def _move_to_next(self, until: int) -> tuple[int, Callable[[], object]] | None:
        """Move the clock to the next scheduled action and return it, or else all the way."""
        due = self._agenda.pop(until)
        time = due[0] if due else until
        # A moment is sampled after all its actions, since a measure may read what they found.
        if time > self._clock.time:
            self._series.sample_if_due()
        self._clock.move(time)
        if not due:
            self._series.sample_if_due()
        return due

    @in_turn
    def at(
        self, when: str | datetime | timedelta, action: Callable[..., object], *args: Any, **kw: Any
    ) -> Appointment:
        """Schedule an action, for when `advance` reaches a time.

        Args:
            when: The time, or a timedelta from now.
            action: The function to call.
            *args: Passed to it.
            **kw: Passed to it.
        """
        due = self._clock.instant_of(when)
        if due < self._clock.time - MINUTE:
            raise InputError(f"{when} has passed: the clock is at {with_zone(self.now)}.")
        return self._agenda.add(due, partial(action, *args, **kw))

    def after(
        self, hours: float, action: Callable[..., object], *args: Any, **kw: Any
    ) -> Appointment:
        """Schedule an action for some hours from now.

        Args:
            hours: How many.
            action: The function to call.
            *args: Passed to it.
            **kw: Passed to it.
        """
        return self.at(span_of(hours=hours), action, *args, **kw)

    @in_turn
    def every(
        self, hours: float, action: Callable[..., object], *args: Any, **kw: Any
    ) -> Appointment:
        """Repeat an action until it is cancelled, starting one period from now.

        Args:
            hours: The period.
            action: The function to call.
            *args: Passed to it.
            **kw: Passed to it.
        """
        period = period_of(hours)
        return self._agenda.add(self._clock.time + period, partial(action, *args, **kw), period)

    # Stepping

    @in_turn
    def step(self) -> Delivery | None:
        """Deliver one message, or return None if nothing is left to do."""
        with self.run.change(durable=False):
            return self.run.step()

    @in_turn
    def settle(self) -> None:
        """Deliver every waiting message."""
        self._changes.settle()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Inside, `rate`, `advance` and the others only post their messages, for `step`."""
        before, self.run.mode.stepping = self.run.mode.stepping, True
        try:
            yield
        finally:
            self.run.mode.stepping = before

    @property
    @in_turn
    def pending(self) -> list[Message]:
        """The messages that are waiting, next first."""
        return self.system.platform.pending()

    # Faults, and agents of your own

    @in_turn
    def suspend(self, name: str) -> None:
        """Take something down. Its mail is lost, but ratings still count.

        Args:
            name: An agent, or a whole sub-domain.
        """
        self._changes.do("suspend", name=checks.suspendable(self.system, name))

    @in_turn
    def resume(self, name: str) -> None:
        """Bring something back up.

        Args:
            name: As it was given to `suspend`.
        """
        suspended = self.system.platform.suspended
        if name not in suspended:
            raise unknown("suspended agent or sub-domain", name, suspended)
        self._changes.do("resume", name=name)

    @in_turn
    def drop(self, **rule: Any) -> None:
        """Drop messages from now on.

        Args:
            **rule: Which ones: a `sender`, `receiver` and `kind` (with wildcards), a
                `probability`, and how many `times` it applies.
        """
        self._changes.do("fault", **checks.checked_fault(self.system, None, rule))

    @in_turn
    def delay(self, seconds: float, **rule: Any) -> None:
        """Delay messages from now on.

        Args:
            seconds: By how long.
            **rule: Which ones, as for `drop`.
        """
        if not isinstance(seconds, Real) or not 0 <= float(seconds) < _LONGEST_DELAY:
            raise InputError(f"A delay cannot be {seconds} seconds.")
        fault = checks.checked_fault(self.system, round(seconds * SECOND), rule)
        self._changes.do("fault", **fault)

    @in_turn
    def mend(self) -> None:
        """Stop dropping and delaying messages."""
        self._changes.do("mend")

    @in_turn
    def drop_next(self) -> None:
        """Drop the message that `step` would deliver."""
        self.system.platform.check_exposed()
        with self.paused():
            self._changes.do("drop")

    @in_turn
    def alter_next(self, content: Content) -> None:
        """Change the message that `step` would deliver.

        Args:
            content: What it is to say instead.
        """
        self.system.platform.check_exposed()
        with self.paused():
            self._changes.do("alter", content=pack(content))

    @in_turn
    def send(
        self, receiver: str, content: Content, performative: str = INFORM, sender: str = "directory"
    ) -> None:
        """Inject a message.

        Args:
            receiver: An agent's name.
            content: What to say.
            performative: `inform`, `request` or `query`.
            sender: The agent that gets any reply, which then shows in the log.
        """
        message = checks.checked_injection(self.system, receiver, content, performative, sender)
        self._changes.do("inject", **message)

    @in_turn
    def add_agent(self, name: str, kind: type[Agent]) -> Any:
        """Start an agent of your own, and return it.

        It is not consulted for lists. To change those, use `replace_agent` or a method of your own.

        Args:
            name: Such as `guide`, in the main container, or `guide@hotel`, in a sub-domain's.
            kind: A subclass of `Agent`.
        """
        plugins.add_agent(self._changes, name, kind)
        return self.agent(name)

    @in_turn
    def replace_agent(self, name: str, kind: type[Agent]) -> None:
        """Put an agent of your own in the place of a stock one.

        Args:
            name: One agent, such as `trust@hotel`, or a whole role, such as `trust`.
            kind: A subclass of the stock agent's class.
        """
        plugins.replace_agent(self._changes, name, kind)

    # A script's results

    @in_turn
    def track(self, *methods: str, every_hours: float | None = None) -> None:
        """From now on, predict each rating before learning it. `series` gains error and coverage.

        Args:
            *methods: The methods to predict with.
            every_hours: The least time between two samples of `series`. By default 1.
        """
        names = [checks.chosen_method(self.system, method).name for method in methods]
        if every_hours:
            self._series.period = period_of(every_hours)
        for name in names:
            self._series.track(name)

    @in_turn
    def measure(self, **measures: Callable[[], Any]) -> None:
        """Add columns to `series`.

        Args:
            **measures: For each column, a function of no arguments.
        """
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
        """Add a panel to the run's chart.

        Args:
            table: Each column is drawn against the index.
            title: The panel's title.
            y: The label of the vertical axis.
            bars: Draw bars, not lines.
        """
        panel = Panel(pd.DataFrame(table), str(title), str(y), bars)
        self.panels.append(panel)
        record = self._record()
        record.set_fact("charts", [*(record.fact("charts") or ()), panel.plain()])

    def say(self, *things: Any) -> None:
        """Narrate.

        Args:
            *things: Text, an answer, a DataFrame, or `messages(conversation=…)` for a diagram.
        """
        for thing in things:
            self.narrator(thing)

    @in_turn
    def label_simulated(self) -> None:
        """Have the run's summary, charts and web page say that its data is simulated."""
        self.run.repository.set_fact("simulated", True)

    @in_turn
    def mark(self, text: str) -> None:
        """Note this moment in the log and on the charts.

        Args:
            text: Such as "attack begins".
        """
        self._changes.do("note", durable=False, text=storable(str(text), "mark"))

    def expect(self, holds: object, what: str) -> None:
        """Stop the scenario, with exit status 1, unless something holds.

        Args:
            holds: The condition.
            what: It in words, to follow "Expected that".
        """
        if not holds:
            raise ExpectationFailed(f"Expected that {what}.")
        self.expectations.append(what)

"""`Simulation`: the one public door to a world."""

import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

import numpy as np

from ..agents.contents import Recommended
from ..agents.platform.agent import Agent
from ..agents.platform.message import Delivery, Message
from ..agents.system import System
from ..domains.answer import Answer
from ..domains.clock import SECOND, instant, read_time
from ..domains.context import Context, as_tags
from ..domains.errors import InputError, NoAnswer, unknown
from ..domains.events import Event
from ..domains.names import as_id
from ..domains.scale import Scale
from ..domains.settings import Settings
from ..methods.registry import method_named
from ..storage import schema
from ..storage.database import Database
from ..storage.reader import Options, Source
from ..storage.repository import Repository
from ..storage.tables import Rows, as_rating, read_places, read_ratings
from .importing import ImportSummary, check_domains, import_places, import_ratings
from .run import Run
from .views import Views, checked_length

START = "2025-01-06T09:00"
"""A Monday morning: a fixed start keeps runs repeatable."""

Tags = str | Mapping[str, Any] | Iterable[str] | None


class Simulation(Views):
    """One world: its users, ratings, agents and log, kept in one SQLite file.

    `db=None` keeps it in memory. An existing file is opened where it stopped, with its own seed
    and clock. With `read_only`, the file is left alone and nothing is logged.
    """

    def __init__(
        self,
        db: str | Path | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | Settings | None = None,
        *,
        start: str | datetime = START,
        plugins: Iterable[type[Agent]] = (),
        read_only: bool = False,
    ) -> None:
        first = Settings().changed(settings or {})
        method_named(first.method)
        begins = instant(read_time(start, datetime.now(ZoneInfo(first.timezone))))
        repository = Repository.read(db) if read_only and db else Repository(Database(db))
        try:
            if (recorded := repository.fact("start")) is None:
                values = first.model_dump()
                repository.set_fact("start", {"seed": seed or 0, "time": begins, "settings": values})
                repository.set_fact("settings", values)
                repository.commit()
            elif seed not in (None, recorded["seed"]):
                raise InputError(f"{db} was made with the seed {recorded['seed']}, not {seed}.")
            self._adopt(Run(repository, {kind.__name__: kind for kind in plugins}))
            if recorded and settings:
                self.configure(**dict(settings))
        except BaseException:
            repository.close()
            raise

    def _adopt(self, run: Run) -> None:
        self.run = run
        self.seed: int = run.system.platform.seed
        self.rng = np.random.default_rng(abs(self.seed))
        """A generator for scripts to draw from. The agents have their own."""
        self._latest_rating: int = run.repository.fact("latest rating") or 0
        self._stepping = False
        self._close = weakref.finalize(self, run.close)  # also at exit, if never closed

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._close()

    def __repr__(self) -> str:
        if self.run.closed:
            return "<Simulation, closed>"
        ratings = sum(len(domain.ratings) for domain in self.world.domains.values())
        sizes = f"{len(self.users):,} users, {ratings:,} ratings in {len(self.domains)} sub-domains"
        return f"<Simulation at {self.now:%a %d %b %Y %H:%M}: {sizes}>"

    @property
    def path(self) -> Path | None:
        return self.run.repository.database.path

    def _do(self, kind: str, /, durable: bool = True, **data: Any) -> Event:
        with self.run.change(durable):
            event = self.run.happen(kind, data)
            if not self._stepping:
                self.run.settle()
        return event

    def _writable(self) -> None:
        if not self.run.recording:
            raise InputError(f"{self.path} was opened read-only.")

    def _present(self, user: object) -> str:
        name = self._known(user)
        if name in self.run.system.platform.directory.away and not self._stepping:
            raise InputError(f"{name} has left, and has to join again.")
        return name

    # Data

    def import_ratings(
        self,
        ratings: Source,
        *,
        scale: tuple[float, float] | None = None,
        context: Sequence[str] = (),
        **options: Any,
    ) -> ImportSummary:
        """Import a table of `user, domain, item, rating[, time]`, all or nothing, and refresh.

        `options` are `domain`, `columns`, `rename`, `encoding`, `dates` and `sheet`. The columns
        named in `context` become tags.
        """
        settings = self._changed({"scale": scale} if scale else {})
        rows = read_ratings(ratings, settings.scale, settings.timezone, Options(**options), context)
        return self.import_rows(ratings=rows, scale=settings.scale)

    def import_items(self, items: Source, *, cost_for: float = 1, **options: Any) -> ImportSummary:
        """Import a catalogue: `domain, item` and any of name, latitude, longitude, hours, cost, tags."""
        return self.import_rows(places=read_places(items, Options(**options), cost_for))

    def import_rows(
        self, ratings: Rows | None = None, places: Rows | None = None, scale: Scale | None = None
    ) -> ImportSummary:
        """Import tables that have been read already, in one transaction."""
        self._writable()
        self._changed({"scale": scale} if scale else {})
        tables = [rows.frame for rows in (places, ratings) if rows]
        check_domains(self.world, [name for frame in tables for name in frame["domain"].unique()])
        summary, run = ImportSummary(), self.run
        run.commit()
        with run.change(snapshot=ratings is not None):
            if scale:
                self.configure(scale=scale)
            if places:
                import_places(run, places, summary)
            if ratings:
                import_ratings(run, ratings, summary)
            if not self._stepping:
                run.settle()
        run.commit()
        self._latest_rating = run.repository.fact("latest rating") or 0
        return summary

    def add_domain(self, domain: str) -> None:
        """Open a sub-domain: a container with its own agents, which the others find by themselves."""
        self._writable()
        check_domains(self.world, [domain := as_id(domain, "sub-domain")])
        self._do("domain", domain=domain)

    def _changed(self, changes: Mapping[str, Any]) -> Settings:
        settings = self.settings.changed(changes)
        method_named(settings.method)
        rated = any(domain.ratings.version for domain in self.world.domains.values())
        if rated and settings.scale != self.settings.scale:
            raise InputError(
                f"This world's ratings are on the scale {self.settings.scale}. "
                f"Ratings from {settings.scale} need a database of their own."
            )
        return settings

    def configure(self, **changes: Any) -> None:
        """Change settings. If the refresh depends on one of them, it runs again."""
        old, new = self.settings.model_dump(), self._changed(changes).model_dump()
        if changes := {name: value for name, value in new.items() if value != old[name]}:
            with self.run.change():
                self.run.repository.set_fact("settings", new)
                self._do("settings", changes=changes)

    # Users

    def join(self, user: object, **context: Any) -> None:
        """Let a user join, or change the standing context of one who has.

        `near`, `within_km`, `at` and `budget` fill in what the user's queries leave out. What is
        not named stays as it was, and None clears it.
        """
        self._writable()
        name = as_id(user, "user")
        standing = Context.checked(**self.run.system.context_of(name).given() | context)
        self._do("join", user=name, context=standing.given())

    def rate(self, user: object, domain: str, item: object, rating: Any, tags: Tags = None) -> None:
        """Store a rating. It is on disk when this returns, and counts in the very next answer."""
        name, domain, item = self._present(user), as_id(domain, "sub-domain"), as_id(item, "item")
        try:
            value = as_rating(rating, self.settings.scale)
        except ValueError as why:
            raise InputError(f"The rating {rating!r} {why}.") from None
        if (found := self.world.domains.get(domain)) is None:
            self.world.refuse_misspelt(domain, "Import its items first if it is a new one.")
            check_domains(self.world, [domain])
        elif found.catalogue.places and item not in found.items:
            raise unknown(f"{domain} item", item, found.items.ids, "Import a new one first.")
        self._store(name, domain, item, value, as_tags(tags) if tags else "")

    def _store(self, user: str, domain: str, item: str, rating: float | None, tags: str) -> None:
        self._writable()
        with self.run.change():
            event = self._do("rate", user=user, domain=domain, item=item, rating=rating, tags=tags)
            # Never earlier than an imported time, or the history would show it as overruled.
            time = max(event.time, self._latest_rating)
            row = None, event.id, user, domain, item, rating, time, tags, False
            self.run.repository.waiting[schema.ratings].append(row)

    def retract(self, user: object, domain: str, item: object) -> None:
        """Take a rating back. The history keeps both the rating and its retraction."""
        name, item = self._present(user), as_id(item, "item")
        if self.world.domain(domain).rating(name, item) is None:
            raise InputError(f"{name} has no rating of {item!r} in {domain}.")
        self._store(name, domain, item, None, "")

    def leave(self, user: object, forget: bool = False) -> None:
        """Let a user leave. With `forget`, later answers are those of a world without them."""
        self._writable()
        name = self._known(user)
        with self.run.change():
            for domain in self.world.domains.values() if forget else ():
                rated = domain.ratings.by_user.row(self.world.users.find(name))[0]
                for item in domain.items.named(rated):
                    self._store(name, domain.name, item, None, "")
            self._do("leave", user=name)
            if forget:
                self.refresh()

    def ask(
        self,
        user: object,
        domain: str,
        n: int = 10,
        method: str | None = None,
        *,
        items: Iterable[object] | None = None,
        **context: Any,
    ) -> int:
        """Like `recommend`, but only post the query, for `step`. Returns the conversation."""
        name, target = self._present(user), self.world.domain(as_id(domain, "sub-domain"))
        bundle, wishes = self._method(method), Context.checked(**context)
        merged = wishes.over(self.run.system.context_of(name))
        if merged.within_km is not None and merged.near is None:
            raise InputError("A distance needs a position to measure from: --near LAT,LON.")
        data = {"user": name, "domain": target.name, "method": bundle.name, "n": checked_length(n)}
        if items is not None:
            data["items"] = ids = list(dict.fromkeys(as_id(item, "item") for item in items))
            data["n"] = len(ids)
            for item in ids:
                if item not in target.items:
                    raise unknown(f"{domain} item", item, target.items.ids)
        with self.run.change(durable=False):
            if not self.run.system.keeps(bundle):
                self.run.happen("use", {"method": bundle.name})
                self.run.settle()
            self.run.happen("query", data | {"context": wishes.given()})
        return self.run.system.platform.conversations

    def recommend(
        self, user: object, domain: str, n: int = 10, method: str | None = None, **query: Any
    ) -> Answer:
        """Ask the agents for a list, and save it.

        `near=(lat, lon)`, `within_km`, `at` and `budget` filter the items. `items=[…]` scores just
        those. Raises NoAnswer if the target sub-domain cannot answer.
        """
        return self.answer(self.ask(user, domain, n, method, **query))

    def answer(self, conversation: int) -> Answer:
        """Deliver all waiting messages, and return a conversation's list."""
        self.settle()
        outcome = self.run.outcomes.pop(conversation, None)
        if outcome is None:
            return self.saved(conversation)
        if not isinstance(outcome, Recommended):
            raise NoAnswer(f"{getattr(outcome, 'reason', outcome)} (conversation {conversation}).")
        return outcome.answer

    # Time

    def advance(
        self, *, days: float = 0, hours: float = 0, minutes: float = 0, seconds: float = 0,
        to: str | datetime | None = None,
    ) -> None:  # fmt: skip
        """Move the clock on, by an amount or to a time. Periodic work falls due on the way."""
        now = self.run.system.platform.now
        span = (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * SECOND
        span += 0 if to is None else instant(read_time(to, self.now)) - now
        if not 0 <= span < 1e14:
            raise InputError(f"The clock only moves forward, from {self.now:%Y-%m-%d %H:%M}.")
        self._advance(now + round(span))

    def _advance(self, until: int) -> None:
        if until > self.run.system.platform.now:
            self._do("advance", durable=False, until=until)

    def refresh(self) -> None:
        """Do now what the tickers would do next, in the sub-domains whose ratings changed."""
        self._do("refresh")

    # Stepping

    def step(self) -> Delivery | None:
        """Deliver one message, or return None if nothing is left to do."""
        with self.run.change(durable=False):
            return self.run.step()

    def settle(self) -> None:
        """Deliver every waiting message."""
        with self.run.change(durable=False):
            self.run.settle()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Inside, `rate`, `advance` and the others only post their messages, for `step`."""
        before, self._stepping = self._stepping, True
        try:
            yield
        finally:
            self._stepping = before

    @property
    def pending(self) -> list[Message]:
        """The messages that are waiting, next first."""
        return self.run.system.platform.pending()

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Inside, ratings are committed four times a second, not one by one."""
        before, self.run.batching = self.run.batching, True
        try:
            yield
        finally:
            self.run.batching = before
            if not self.run.closed:
                self.run.commit()

    def fork(self, db: str | Path | None = None) -> Self:
        """An independent copy, in memory or in a new file, that goes on from this very message."""
        copy = Repository(self._record().database.copy_to(db))
        system = System.restored(self.run.system.state(), self.run.plugins)
        fork = object.__new__(type(self))
        fork._adopt(Run(copy, dict(self.run.plugins), system))
        fork.rng.bit_generator.state = self.rng.bit_generator.state
        return fork

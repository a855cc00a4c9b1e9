"""Everything that can be done to a world. Each call is recorded as an event."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any

import pandas as pd

from ..agents.by_messages import ByMessages, recommended
from ..agents.platform.message import Delivery, Message
from ..agents.system import System
from ..domains.answer import Answer
from ..domains.context import Context, as_tags
from ..domains.errors import InputError, refuse_unknown, unknown
from ..domains.events import Event
from ..domains.names import as_id
from ..domains.scale import Scale
from ..methods.bundle import Method
from ..storage.files.reader import Source
from ..storage.files.tables import PLACES, Rows, read_places, read_ratings, read_statements
from ..storage.repository import Repository
from .checks import checked_options
from .explaining import Explaining
from .importing import (
    ImportSummary,
    check_domains,
    import_places,
    import_ratings,
    import_statements,
)
from .run import Run
from .script import source_hash

Tags = str | Mapping[str, Any] | Iterable[str] | None


class Actions(Explaining):
    """The part of `Simulation` that imports, joins, rates and asks."""

    run: Run
    _stepping = False

    @property
    def system(self) -> System:
        return self.run.system

    def _keep_up(self) -> None:
        if self.run.keep_up():
            self.configure(**self.run.overrides)

    def _record(self) -> Repository:
        self._keep_up()
        self.run.commit()
        return self.run.repository

    def _do(self, kind: str, /, durable: bool = True, **data: Any) -> Event:
        with self.run.change(durable):
            event = self.run.happen(kind, data)
            if not self._stepping:
                self.run.settle()
        return event

    def _writable(self) -> None:
        if not self.run.recording:
            raise InputError(f"{self.run.repository.database.path} was opened read-only.")

    def _present(self, user: object) -> str:
        name = self._known(user)
        if name in self.system.platform.directory.away and not self._stepping:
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
        """Import a table of `user, domain, item, rating[, time]`, all or nothing.

        `options` are `domain`, `columns`, `rename`, `encoding`, `dates` and `sheet`. The columns
        named in `context` become tags.
        """
        settings = self._changed({"scale": scale} if scale else {})
        reading = checked_options(options)
        rows = read_ratings(ratings, settings.scale, settings.timezone, reading, context)
        return self.import_rows(ratings=rows, scale=settings.scale)

    def import_items(self, items: Source, *, cost_for: float = 1, **options: Any) -> ImportSummary:
        """Import a catalogue: a table of `domain, item` and any of the facts of `add_item`."""
        return self.import_rows(places=read_places(items, checked_options(options), cost_for))

    def import_trust(self, statements: Source, **options: Any) -> ImportSummary:
        """Import a table of `user, other[, weight]`: stated trust (1) and distrust (-1)."""
        return self.import_rows(statements=read_statements(statements, checked_options(options)))

    def add_item(self, domain: str, item: object, **facts: Any) -> None:
        """Add a place or change its facts: name, latitude, longitude, hours, cost, tags."""
        refuse_unknown("fact", facts, PLACES.optional)
        if "tags" in facts:
            facts["tags"] = as_tags(facts["tags"])
        self.import_items(pd.DataFrame([{"domain": domain, "item": item, **facts}]))

    def import_rows(
        self,
        ratings: Rows | None = None,
        places: Rows | None = None,
        statements: Rows | None = None,
        scale: Scale | None = None,
    ) -> ImportSummary:
        """Import tables that have been read already, in one transaction."""
        self._writable()
        self._changed({"scale": scale} if scale else {})
        tables = [rows.frame for rows in (places, ratings) if rows]
        check_domains(self.world, [name for frame in tables for name in frame["domain"].unique()])
        summary, run = ImportSummary(), self.run
        if ratings and self._ratings_in_the_mail():  # they came first, and must not overrule these
            self.settle()
        run.commit()
        with run.change(snapshot=bool(ratings or statements)):
            if scale:
                self.configure(scale=scale)
            if places:
                import_places(run, places, summary)
            if statements:
                import_statements(run, statements, summary)
            if ratings:
                import_ratings(run, ratings, summary)
            if not self._stepping:
                run.settle()
        run.commit()
        return summary

    def add_domain(self, domain: str) -> None:
        """Open a sub-domain, with its own agents. The others find them in the directory."""
        self._writable()
        check_domains(self.world, [domain := as_id(domain, "sub-domain")])
        self._do("domain", domain=domain)

    def configure(self, **changes: Any) -> None:
        """Change settings. If the refresh depends on one of them, it runs again."""
        old, new = self.settings.model_dump(), self._changed(changes).model_dump()
        if differing := {name: value for name, value in new.items() if value != old[name]}:
            self._do("settings", changes=differing)
        if not self.run.recording:
            self.run.overrides |= changes

    # Users

    def join(self, user: object, **context: Any) -> None:
        """Let a user join, or change the standing context of one who has.

        `near`, `within_km`, `at` and `budget` fill in what the user's queries leave out. What is
        not named stays as it was, and None clears it.
        """
        self._writable()
        name = as_id(user, "user")
        standing = Context.checked(**self.system.context_of(name).given() | context)
        self._do("join", user=name, context=standing.given())

    def rate(self, user: object, domain: str, item: object, rating: Any, tags: Tags = None) -> None:
        """Store a rating. It is on disk when this returns, and counts in the very next answer."""
        name, domain, item = self._present(user), as_id(domain, "sub-domain"), as_id(item, "item")
        value = self._rating(rating)
        if (found := self.world.domains.get(domain)) is None:
            self.world.refuse_misspelt(domain, "Import its items first, if it is new.")
            check_domains(self.world, [domain])
        elif found.catalogue.places and item not in found.items:
            advice = "A new one has to be in the catalogue first."
            raise unknown(f"{domain} item", item, found.items.ids, advice)
        tags = as_tags(tags) if tags else ""
        self._before_rating(name, domain, item, value, tags)
        self._store(name, domain, item, value, tags)

    def _before_rating(self, user: str, domain: str, item: str, rating: float, tags: str) -> None:
        """A chance to predict a rating before it is learned."""

    def _store(self, user: str, domain: str, item: str, rating: float | None, tags: str) -> None:
        self._writable()
        self._do("rate", user=user, domain=domain, item=item, rating=rating, tags=tags)

    def retract(self, user: object, domain: str, item: object) -> None:
        """Take a rating back. The history keeps both the rating and its retraction."""
        name, found, item = self._present(user), self.world.domain(domain), as_id(item, "item")
        if found.rating(name, item) is None:
            raise InputError(f"{name} has no rating of {item!r} in {domain}.")
        self._store(name, found.name, item, None, "")

    def trust(self, user: object, other: object, weight: float = 1.0) -> None:
        """Let a user state trust in another. A weight of 0 withdraws an earlier statement."""
        self._writable()
        user, other = self._present(user), self._known(other)
        if user == other or not isinstance(weight, Real) or not -1 <= float(weight) <= 1:
            raise InputError("A statement is about another user, with a weight from -1 to 1.")
        self._do("state", user=user, other=other, weight=float(weight))

    def distrust(self, user: object, other: object) -> None:
        """Let a user state distrust. The other then never votes for them, under any method."""
        self.trust(user, other, -1)

    def leave(self, user: object, forget: bool = False) -> None:
        """Let a user leave. With `forget`, later answers are those of a world without them."""
        self._writable()
        name = self._known(user)
        with self.run.change():
            if forget:
                self._take_all_back(name)
            self._do("leave", user=name)
            if forget:
                self._do("refresh", least_change=0)

    def _take_all_back(self, user: str) -> None:
        if self._ratings_in_the_mail():
            self.settle()
        world, number = self.world, self.world.users.find(user)
        for domain in world.domains.values():
            for item in domain.items.named(domain.ratings.by_user.row(number)[0]):
                self._store(user, domain.name, item, None, "")
        for other in world.users.named(world.stated.by_user.row(number)[0]):
            self._do("state", user=user, other=other, weight=0.0)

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
        self._keep_up()
        data = self._query(self._present(user), domain, n, method, items, context)
        with self.run.change(durable=False):
            self._use(self._method(method))
            self.run.happen("query", data)
        return self.system.platform.conversations

    def recommend(
        self, user: object, domain: str, n: int = 10, method: str | None = None, **query: Any
    ) -> Answer:
        """Ask the agents for a list, and save it.

        `near=(lat, lon)`, `within_km`, `at` and `budget` filter the items. `items=[…]` scores just
        those. Raises NoAnswer if the target sub-domain cannot answer.
        """
        return self.answer(self.ask(user, domain, n, method, **query))

    def estimate(
        self, user: object, domain: str, item: object, method: str | None = None, tags: Tags = None
    ) -> tuple[float, bool]:
        """One prediction, and whether it is covered. Far quicker than `predict` for one pair."""
        self._keep_up()
        name, item, system = as_id(user, "user"), as_id(item, "item"), self.system
        self.world.refuse_misspelt(domain := as_id(domain, "sub-domain"))
        bundle, found = self._method(method), self.world.domains.get(domain)
        with self.run.change(durable=False):
            self._use(bundle)
        if system.replaced and found and item in found.items:
            scoring = ByMessages(system, bundle, copy=name not in self.world.users).mended()
        else:
            scoring = system.bulk(bundle)
        return scoring.estimate(name, domain, item, as_tags(tags))

    def _use(self, method: Method) -> None:
        if not self.system.keeps(method):
            source = source_hash(*vars(method).values())
            self.run.happen("use", {"method": method.name, "source": source})
            self.run.settle()

    def answer(self, conversation: int) -> Answer:
        """Deliver all waiting messages, and return a conversation's list."""
        self.settle()
        outcome = self.run.outcomes.pop(conversation, None)
        if outcome is not None:
            return recommended(outcome, conversation).answer
        if not self.run.recording:  # the writer may have given that number to another query
            raise InputError("A reader keeps no lists. Ask again, or use `saved` for the file's.")
        return self.saved(conversation)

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
        return self.system.platform.pending()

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

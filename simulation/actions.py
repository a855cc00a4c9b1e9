"""Everything that can be done to a world. Each call is recorded as an event."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any

import pandas as pd

from ..agents.by_messages import ByMessages, recommended
from ..agents.platform.message import Delivery, Message
from ..agents.system import System
from ..common.clock import MINUTE, real_time
from ..common.errors import InputError, refuse_unknown, unknown
from ..common.events import Event
from ..common.ids import as_id
from ..common.scale import Scale
from ..domains.answer import Answer
from ..domains.context import Context, as_tags
from ..methods.method import Method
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
    spelt_like,
)
from .plugins import source_hash
from .recording import Run
from .turns import in_turn

Tags = str | Mapping[str, Any] | Iterable[str] | None


class Actions(Explaining):
    """The part of `Simulation` that imports, joins, rates and asks."""

    run: Run
    _lead = 0
    """How far `advance` has taken a world on the real clock ahead of it."""
    _vetted: dict[str, Method]
    """The methods of the user's own whose periodic results are known to be theirs."""

    @property
    def system(self) -> System:
        return self.run.system

    def _keep_up(self) -> None:
        if self.run.keep_up():
            self.configure(**self.run.overrides)
        if self.settings.clock == "real":
            platform = self.system.platform
            if self._time() // MINUTE != platform.now // MINUTE and platform.is_idle:
                self._follow_clock()

    def _time(self) -> int:
        now = self.system.platform.now
        if self.settings.clock != "real":
            return now
        real = real_time() + self._lead
        return now if 0 <= now - real <= MINUTE else real  # a wait for a reply runs a little ahead

    def _follow_clock(self) -> None:
        """Bring a world on the real clock to the present, with the work that fell due."""
        time, now = self._time(), self.system.platform.now
        if time != now and not self.run.mode.stepping:
            with self.run.change(durable=False):
                if time > now:
                    self.run.happen("advance", {"until": time})
                else:
                    self.run.happen("set_clock", {"time": time})
                self.run.settle()

    def _record(self) -> Repository:
        self._keep_up()
        self.run.commit()
        return self.run.repository

    def _do(self, kind: str, /, durable: bool = True, **data: Any) -> Event:
        with self.run.change(durable):
            if kind != "advance":
                self._follow_clock()
            event = self.run.happen(kind, data)
            if not self.run.mode.stepping:
                self.run.settle()
        return event

    def _writable(self) -> None:
        if not self.run.recording:
            raise InputError(f"{self.run.repository.database.path} was opened read-only.")

    def _present(self, user: object) -> str:
        name = self._known(user)
        if name in self.system.platform.directory.away and not self.run.mode.stepping:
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

    @in_turn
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
        places = places and spelt_like(places, self.world.domains)
        named = [*self.world.domains, *(places.frame["domain"].unique() if places else ())]
        ratings = ratings and spelt_like(ratings, named)
        tables = [rows.frame for rows in (places, ratings) if rows]
        check_domains(self.world, [name for frame in tables for name in frame["domain"].unique()])
        summary, run = ImportSummary(), self.run
        if ratings and self._ratings_in_the_mail():  # they came first, and must not overrule these
            self.settle()
        self._follow_clock()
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
            if not self.run.mode.stepping:
                run.settle()
        run.commit()
        return summary

    @in_turn
    def add_domain(self, domain: str) -> None:
        """Open a sub-domain, with its own agents. The others find them in the directory."""
        self._writable()
        check_domains(self.world, [domain := as_id(domain, "sub-domain")])
        self._do("domain", domain=domain)

    @in_turn
    def configure(self, **changes: Any) -> None:
        """Change settings. If the refresh depends on one of them, it runs again."""
        old, new = self.settings.model_dump(), self._changed(changes).model_dump()
        if differing := {name: value for name, value in new.items() if value != old[name]}:
            self._do("settings", changes=differing)
        if not self.run.recording:
            self.run.overrides |= changes

    # Users

    @in_turn
    def join(self, user: object, **context: Any) -> None:
        """Let a user join, or change the standing context of one who has.

        `near`, `within_km`, `at` and `budget` fill in what the user's queries leave out. What is
        not named stays as it was, and None clears it.
        """
        self._writable()
        name = as_id(user, "user")
        standing = Context.checked(**self.system.context_of(name).given() | context)
        self._do("join", user=name, context=standing.given())

    @in_turn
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

    @in_turn
    def retract(self, user: object, domain: str, item: object) -> None:
        """Take a rating back. The history keeps both the rating and its retraction."""
        name, found, item = self._present(user), self.world.domain(domain), as_id(item, "item")
        if found.rating(name, item) is None:
            raise InputError(f"{name} has no rating of {item!r} in {domain}.")
        self._store(name, found.name, item, None, "")

    @in_turn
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

    @in_turn
    def leave(self, user: object, forget: bool = False) -> None:
        """Let a user leave. With `forget`, later answers are those of a world without them."""
        self._writable()
        name = self._known(user)
        with self.run.change():
            if forget:
                self._take_all_back(name)
            self._do("leave", user=name, **({"forget": True} if forget else {}))
            if forget:
                self._do("refresh", least_change=0)

    def _take_all_back(self, user: str) -> None:
        if self._ratings_in_the_mail():
            self.settle()
        world, number = self.world, self.world.users.find(user)
        for domain in world.domains.values():
            for item in domain.items.named(domain.ratings.of(number)[0]):
                self._store(user, domain.name, item, None, "")
        for other in world.users.named(world.stated.by_user.row(number)[0]):
            self._do("state", user=user, other=other, weight=0.0)

    @in_turn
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
            return self._post(data)

    def _post(self, query: dict[str, Any]) -> int:
        if self.system.platform.is_idle:
            self._follow_clock()
        self._use(self._method(query["method"]))
        self.run.happen("query", query)
        return self.system.platform.conversations

    @in_turn
    def recommend(
        self,
        user: object,
        domain: str,
        n: int = 10,
        method: str | None = None,
        *,
        items: Iterable[object] | None = None,
        **context: Any,
    ) -> Answer:
        """Ask the agents for a list, and save it.

        `near=(lat, lon)`, `within_km`, `at` and `budget` filter the items. `items=[…]` scores just
        those. Raises NoAnswer if the target sub-domain cannot answer.
        """
        self._keep_up()
        data = self._query(self._present(user), domain, n, method, items, context)
        # One change, or a method that hangs until Ctrl-C would hang every later opening too.
        with self.run.change(durable=False):
            conversation = self._post(data)
            self.run.settle()
        return self.answer(conversation)

    @in_turn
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
        """Have a method's periodic work done, and done again if it failed or its code changed."""
        kept = self.system.keeps(method)
        if kept and (not method.is_users_own or self._vetted.get(method.name) is method):
            return
        source = source_hash(*vars(method).values())
        if not kept or self.system.lacks(method) or self._was_other_code(method.name, source):
            self.run.happen("use", {"method": method.name, "source": source})
            self.run.settle()
        self._vetted[method.name] = method

    def _was_other_code(self, method: str, source: str) -> bool:
        uses = [e.data for e in self.run.repository.events(kinds=["use"])]
        sources = [use.get("source") for use in uses if use["method"] == method]
        return method in self._vetted or sources[-1:] not in ([], [source])

    @in_turn
    def answer(self, conversation: int) -> Answer:
        """Deliver all waiting messages, and return a conversation's list."""
        if conversation not in self.run.outcomes or not self.system.platform.is_idle:
            self.settle()
        outcome = self.run.outcomes.pop(conversation, None)
        if outcome is not None:
            return recommended(outcome, conversation).answer
        if not self.run.recording:  # the writer may have given that number to another query
            raise InputError("A reader keeps no lists. Ask again, or use `saved` for the file's.")
        return self.saved(conversation)

    @in_turn
    def refresh(self) -> None:
        """Do now what the tickers would do next, in the sub-domains whose ratings changed."""
        self._do("refresh")

    # Stepping

    @in_turn
    def step(self) -> Delivery | None:
        """Deliver one message, or return None if nothing is left to do."""
        with self.run.change(durable=False):
            return self.run.step()

    @in_turn
    def settle(self) -> None:
        """Deliver every waiting message."""
        with self.run.change(durable=False):
            self.run.settle()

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

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Inside, ratings are committed four times a second, not one by one."""
        before, self.run.mode.batching = self.run.mode.batching, True
        try:
            yield
        finally:
            self.run.mode.batching = before
            if not self.run.closed:
                self.run.commit()

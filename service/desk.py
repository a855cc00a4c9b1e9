"""What each request does to the world. The queue calls these methods, one at a time.

Each checks all of a request before it changes anything. An error in the middle of a change would
have the world loaded again, and everyone else would wait for that.
"""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from ..agents.user import UserAgent
from ..common.errors import InputError
from ..domains.catalogue import CLOSED_FOR_GOOD, as_shown
from ..domains.context import Context
from ..domains.world import Domain
from ..simulation import checks
from ..simulation.background import Background
from ..simulation.erasing import refuse_stranger
from ..simulation.explaining import Subject
from ..simulation.simulation import Simulation
from ..storage.explained import explain_listed
from ..storage.receipts import Receipt, add_receipt
from . import repeats, shapes
from .refusals import CONFLICT, INVALID, UNKNOWN, Refusal, about

Json = dict[str, Any]


class Desk:
    def __init__(self, sim: Simulation, background: Background) -> None:
        self._sim, self._run, self._background = sim, sim.run, background

    # Checks

    def _known(self, user: str, field: str = "user", advice: str = "") -> None:
        """Unlike the command line, it suggests no other id: an app may show its errors."""
        if user not in self._sim.world.users:
            raise Refusal(UNKNOWN, f"There is no user {user!r}.{advice}", field)

    def _not_away(self, user: str, field: str = "user") -> None:
        if user in self._sim.system.platform.directory.away:
            raise Refusal(CONFLICT, f"{user} has left, and has to join again.", field)

    def _domain(self, name: str | None) -> Domain:
        world = self._sim.world
        if name is None and len(world.domains) != 1:
            known = ", ".join(world.domains) or "none yet"
            raise Refusal(INVALID, f"Name the sub-domain: {known}.", "domain")
        with about("domain", UNKNOWN):
            return world.domain(name or next(iter(world.domains)))

    def _item(self, domain: Domain, item: str, field: str = "item") -> None:
        if item not in domain.items:
            raise Refusal(UNKNOWN, f"There is no {domain.name} item {item!r}.", field)

    def _wishes(self, domains: list[Domain], context: Json, standing: Json) -> None:
        for name, value in context.items():
            with about(name):
                checks.checked_context(domains, {name: value})
        if context:
            with about("avoids"):  # only it can contradict another wish
                Context.checked(**standing | context)

    # Users

    def user(self, asked: shapes.User) -> Json:
        system, user = self._sim.system, asked.user
        self._known(user)
        context = system.context_of(user).given()
        return {"user": user, "present": system.is_present(user), "context": context}

    def join(self, joining: shapes.Joining) -> Json:
        system, user, context = self._sim.system, joining.user, joining.context()
        standing = system.context_of(user)
        self._wishes(list(system.world.domains.values()), context, standing.given())
        changed = Context.checked(**standing.given() | context) != standing
        if changed or not system.is_present(user):
            self._sim.join(user, **context)
        return self.user(joining)

    def leave(self, leaving: shapes.User) -> Json:
        self._known(leaving.user)
        if self._sim.system.is_present(leaving.user):
            self._sim.leave(leaving.user)
        return self.user(leaving)

    def check_held(self, users: Sequence[str]) -> None:
        self._run.commit()
        with about("user", UNKNOWN):
            for user in users:
                refuse_stranger(self._sim.system, self._run.repository, user)

    def erase(self, users: Sequence[str]) -> Json:
        self.check_held(users)
        return vars(self._sim.erase(*users))

    def trust(self, said: shapes.Statement) -> Json:
        self._known(said.user)
        self._not_away(said.user)
        self._known(said.other, "other")
        if said.user == said.other:
            raise Refusal(INVALID, "A statement is about another user.", "other")
        world = self._sim.world
        others, weights = world.stated.of(world.users.find(said.user))
        is_new = float(weights[others == world.users.find(said.other)].sum()) != said.weight
        if is_new:
            self._sim.trust(said.user, said.other, said.weight)
        return _stored(int(is_new), 1)

    # Ratings and visits

    def rate(self, ratings: Sequence[shapes.Rating], key: str | None, batch: bool) -> Json:
        return self._take(ratings, key, batch, self._new_ratings, self._rate)

    def visit(self, visits: Sequence[shapes.Visit], key: str | None, batch: bool) -> Json:
        return self._take(visits, key, batch, self._new_visits, self._visit)

    def _rate(self, one: shapes.Rating) -> None:
        self._sim.rate(one.user, one.domain, one.item, one.rating, one.tags)

    def _visit(self, one: shapes.Visit) -> None:
        self._sim.visit(one.user, one.domain, one.item)

    def _take(
        self,
        entries: Sequence[Any],
        key: str | None,
        batch: bool,
        sift: Callable[[Any], tuple[Sequence[Any], list[Receipt]]],
        store: Callable[[Any], None],
    ) -> Json:
        """All or nothing. `sift` finds the new ones among entries that came without a key."""
        record = self._run.repository
        receipt = repeats.receipt_for_key(record, key, entries) if key else None
        if key and not receipt:
            return _stored(0, len(entries))
        self._check_entries(entries, batch)
        new, receipts = (entries, [receipt]) if receipt else sift(entries)
        with self._run.change():
            for entry in new:
                if entry.user not in self._sim.world.users:
                    self._sim.join(entry.user)
                store(entry)
                self._dismiss(entry.user)
            for one in receipts:
                add_receipt(record, one)
        return _stored(len(new), len(entries))

    def _check_entries(self, entries: Sequence[shapes.Visit], batch: bool) -> None:
        system, opened = self._sim.system, set()
        for at, entry in enumerate(entries):
            prefix, domain = f"{at}." if batch else "", system.world.domains.get(entry.domain)
            self._not_away(entry.user, f"{prefix}user")
            if isinstance(entry, shapes.Rating):
                with about(f"{prefix}rating"):
                    checks.checked_rating(system, entry.rating)
            if domain is None:
                opened.add(entry.domain)
                with about(f"{prefix}domain"):
                    checks.check_new_domain(system.world, entry.domain)
                    if len(opened) > 1:  # the second may be a slip for the first
                        raise InputError("One request can open only one new sub-domain.")
            elif domain.catalogue.is_given:
                self._item(domain, entry.item, f"{prefix}item")

    def _new_ratings(self, ratings: Sequence[shapes.Rating]) -> tuple[list[Any], list[Receipt]]:
        """Leave out the pairs whose last rating here counts already, as do those with tags."""
        last = {(one.user, one.domain, one.item): one for one in ratings}
        new = {pair for pair, one in last.items() if not self._counts(one)}
        in_context = {(one.user, one.domain, one.item, one.tags): one for one in ratings}
        new |= {key[:3] for key, one in in_context.items() if not self._holds_its_tags(one)}
        stated = [(one.user, one.domain, one.item, one.rating, one.tags) for one in ratings]
        last_said = {said: at for at, said in enumerate(stated)}  # one copy of each is enough
        return [ratings[at] for at in sorted(last_said.values()) if stated[at][:3] in new], []

    def _counts(self, one: shapes.Rating) -> bool:
        domain = self._sim.world.domains.get(one.domain)
        return domain is not None and domain.rating(one.user, one.item) == one.rating

    def _holds_its_tags(self, one: shapes.Rating) -> bool:
        domain = self._sim.world.domains.get(one.domain)
        if domain is None:
            return False
        context = domain.users.find(one.user), domain.items.find(one.item), one.tags
        return not one.tags or domain.tagged.get(context) == one.rating

    def _new_visits(self, visits: Sequence[shapes.Visit]) -> tuple[list[Any], list[Receipt]]:
        new = repeats.new_visits(self._run.repository, visits)
        return [visit for visit, _ in new], [receipt for _, receipt in new]

    def retract(self, rated: shapes.Visit) -> Json:
        self._known(rated.user)
        self._not_away(rated.user)
        domain = self._domain(rated.domain)
        self._item(domain, rated.item)
        is_new = domain.rating(rated.user, rated.item) is not None
        if is_new:
            self._sim.retract(rated.user, rated.domain, rated.item)
        return _stored(int(is_new), 1)

    # Places

    def place(self, asked: shapes.Item) -> Json:
        domain = self._domain(asked.domain)
        self._item(domain, asked.item)
        place = domain.place(domain.items.find(asked.item))
        shown = as_shown(pd.DataFrame([place]), self._sim.settings.scale).iloc[0]
        facts = {str(name): value for name, value in shown.items()}
        closed = place.hours == CLOSED_FOR_GOOD
        return {"domain": domain.name, "item": asked.item, **facts, "closed": closed}

    def describe(self, place: shapes.Place) -> Json:
        facts = place.model_dump(exclude_unset=True, exclude={"domain", "item"})
        if (place.latitude is None) != (place.longitude is None):
            raise Refusal(INVALID, "Give both a latitude and a longitude, or neither.", "latitude")
        if place.domain not in self._sim.world.domains:
            with about("domain"):
                checks.check_new_domain(self._sim.world, place.domain)
        try:
            self._sim.add_item(place.domain, place.item, **facts)
        except InputError as error:
            named = [name for name in (*facts, "domain") if name in str(error)]
            why = str(error).replace("The DataFrame", "The place")
            raise Refusal(INVALID, why, named[0] if named else "item") from None
        return self.place(place)

    def close(self, place: shapes.Item) -> Json:
        self._item(self._domain(place.domain), place.item)
        self._sim.close_item(place.domain, place.item)
        return self.place(place)

    # Lists and explanations. None means that their periodic work has to be waited for.

    def _is_ready(self, asked: shapes.Query | shapes.Question, domain: Domain) -> bool:
        system = self._sim.system
        if asked.user is None and not asked.anonymous:
            raise Refusal(INVALID, "Name a user, or set anonymous=true.", "user")
        if asked.user and not asked.anonymous:
            self._known(asked.user, advice=" Let them join, or set anonymous=true.")
        if asked.user:
            self._not_away(asked.user)
        with about("method"):
            method = checks.chosen_method(system, asked.method)
        with about("aim"):
            aim = checks.checked_aim(method, asked.aim)
        context = asked.context()
        self._wishes([domain], context, {})
        with about("near"):
            standing = system.context_of(asked.user or "")
            checks.check_distance(Context.checked(**context).over(standing))
        return self._background.is_ready(method, domain.name, aim)

    def recommend(self, query: shapes.Query) -> Json | None:
        domain = self._domain(query.domain)
        for item in query.items or ():
            self._item(domain, item, "items")
        if not self._is_ready(query, domain):
            return None
        options = {"items": query.items, "aim": query.aim, "anonymous": query.anonymous}
        answer = self._sim.recommend(
            query.user, domain.name, query.n, query.method, **options, **query.context()
        )
        self._dismiss(answer.user)
        return answer.to_dict()

    def _dismiss(self, user: str) -> None:
        """End a user's agent if it holds nothing, or memory would grow with every visitor.

        The platform starts a new one when it is needed.
        """
        platform = self._sim.system.platform
        agent = platform.agents[f"user:{user}"]
        is_empty = type(agent) is UserAgent and not agent.context.given()
        if is_empty and platform.is_idle and not platform.delayed:
            agent.remove()

    def explain(self, asked: shapes.Question) -> Json | None:
        domain = self._domain(asked.domain)
        self._item(domain, asked.item)
        if not self._is_ready(asked, domain):
            return None
        options = {"aim": asked.aim, "anonymous": asked.anonymous, **asked.context()}
        why = self._sim.explain(asked.user, domain.name, asked.item, asked.method, **options)
        return why.to_dict()

    def explain_past(self, asked: shapes.Question, conversation: int) -> Json | Subject:
        """The explanation from the saved list or, for a place that is not on it, what to replay."""
        for name in asked.model_fields_set & {"method", "aim", *asked.context()}:
            raise Refusal(INVALID, f"A past conversation had its own {name}.", name)
        domain = self._domain(asked.domain)
        if asked.user is None and not asked.anonymous:
            raise Refusal(INVALID, "Name the user whose list it was.", "user")
        subject = Subject(checks.asker(self._sim.system, asked.user, True), domain.name, asked.item)
        self._run.commit()
        with about("conversation", UNKNOWN):
            users = self._sim.world.users.ids
            listed = explain_listed(self._run.repository, conversation, *subject, users)
        if listed:  # even if the place is gone, with the only user who had rated it
            return listed.to_dict()
        self._item(domain, asked.item)
        return subject


def _stored(new: int, sent: int) -> Json:
    return {"stored": new, "repeats": sent - new}

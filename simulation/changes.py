"""Change a world: what users do is checked, and then recorded as events."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from ..agents.contents import Rated, Visited
from ..common.errors import InputError, unknown
from ..common.ids import as_id
from ..domains.context import Context
from .checks import (
    changed_settings,
    check_domains,
    check_new_domain,
    checked_context,
    has_in_the_mail,
    known_user,
)
from .clock import WorldClock


class Changes:
    """Each method is all or nothing. Its caller holds the run's lock."""

    def __init__(self, clock: WorldClock) -> None:
        self.clock, self.run = clock, clock.run

    def do(self, kind: str, /, durable: bool = True, **data: Any) -> None:
        """Let an event happen now, and deliver its messages unless the user is stepping."""
        run = self.run
        with run.change(durable):
            self.clock.follow()
            run.happen(kind, data)
            if not run.mode.stepping:
                run.settle()

    def settle(self) -> None:
        with self.run.change(durable=False):
            self.run.settle()

    def let_repositories_catch_up(self) -> None:
        """Deliver the mail, if a rating or a visit is in it."""
        if has_in_the_mail(self.run.system, Rated, Visited):
            self.settle()

    def follow_the_writer(self) -> None:
        """Let a reader take in what has been added to the file."""
        if self.run.keep_up():
            self.configure(self.run.overrides)

    def keep_up(self) -> None:
        """Take in what a writer and the real clock have brought."""
        self.follow_the_writer()
        self.clock.follow_by_the_minute()

    def refuse_read_only(self) -> None:
        if not self.run.recording:
            raise InputError(f"{self.run.repository.database.path} was opened read-only.")

    def present_user(self, user: object) -> str:
        system = self.run.system
        name = known_user(system, user)
        if not (system.is_present(name) or self.run.mode.stepping):  # a join may be in the mail
            raise InputError(f"{name} has left, and has to join again.")
        return name

    def configure(self, changes: Mapping[str, Any]) -> None:
        system = self.run.system
        old = system.platform.settings.model_dump()
        new = changed_settings(system, changes).model_dump()
        differing = {name: value for name, value in new.items() if value != old[name]}
        if differing:
            self.do("settings", changes=differing)
        if not self.run.recording:
            self.run.overrides |= changes

    def add_domain(self, domain: str) -> None:
        self.refuse_read_only()
        name = as_id(domain, "sub-domain")
        check_domains(self.run.system.world, [name])
        self.do("domain", domain=name)

    def join(self, user: object, context: dict[str, Any]) -> None:
        self.refuse_read_only()
        name = as_id(user, "user")
        checked_context(self.run.system.world.domains.values(), context)
        standing = Context.checked(**self.run.system.context_of(name).given() | context)
        self.do("join", user=name, context=standing.given())

    def check_rateable(self, domain: str, item: str) -> None:
        """A new sub-domain or item is welcome, unless it looks like a slip."""
        world = self.run.system.world
        found = world.domains.get(domain)
        if found is None:
            check_new_domain(world, domain)
        elif item not in found.items and found.catalogue.is_given:
            advice = "A new one has to be in the catalogue first."
            raise unknown(f"{domain} item", item, found.items.ids, advice)

    def store(self, user: str, domain: str, item: str, rating: float | None, tags: str) -> None:
        self.refuse_read_only()
        self.do("rate", user=user, domain=domain, item=item, rating=rating, tags=tags)

    def visit(self, user: object, domain: str, item: object) -> None:
        self.refuse_read_only()
        name = self.present_user(user)
        domain, item = as_id(domain, "sub-domain"), as_id(item, "item")
        self.check_rateable(domain, item)
        self.do("visit", user=name, domain=domain, item=item, count=1)

    def retract(self, user: object, domain: str, item: object) -> None:
        name, found = self.present_user(user), self.run.system.world.domain(domain)
        item = as_id(item, "item")
        if found.rating(name, item) is None:
            raise InputError(f"{name} has no rating of {item!r} in {domain}.")
        self.store(name, found.name, item, None, "")

    def state_trust(self, user: object, other: object, weight: float) -> None:
        self.refuse_read_only()
        user, other = self.present_user(user), known_user(self.run.system, other)
        if user == other or not isinstance(weight, Real) or not -1 <= float(weight) <= 1:
            raise InputError("A statement is about another user, with a weight from -1 to 1.")
        self.do("state", user=user, other=other, weight=float(weight))

    def rule(self, users: Iterable[object], ruling: str | None) -> None:
        self.refuse_read_only()
        world = self.run.system.world
        names = dict.fromkeys(known_user(self.run.system, user) for user in users)
        changed = [name for name in names if world.rulings.get(world.users.find(name)) != ruling]
        if changed:
            self.do("rule", users=changed, ruling=ruling)

    def leave(self, user: object, forget: bool) -> None:
        self.refuse_read_only()
        name = known_user(self.run.system, user)
        if not forget:
            self.do("leave", user=name)
            return
        with self.run.change():
            self._take_all_back(name)
            self.do("leave", user=name, forget=True)
            self.do("refresh", least_change=0)

    def _take_all_back(self, user: str) -> None:
        self.let_repositories_catch_up()
        world = self.run.system.world
        number = world.users.find(user)
        for domain in world.domains.values():
            for item in domain.items.named(domain.ratings.of(number)[0]):
                self.store(user, domain.name, item, None, "")
            for item in domain.items.named(domain.visits.of(number)[0]):
                self.do("visit", user=user, domain=domain.name, item=item, count=None)
        for other in world.users.named(world.stated.by_user.row(number)[0]):
            self.do("state", user=user, other=other, weight=0.0)

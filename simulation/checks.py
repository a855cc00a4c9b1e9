"""A world at hand, and the checks of what users ask of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from inspect import signature
from typing import Any

import numpy as np

from ..agents.contents import Rated
from ..agents.platform.message import Content
from ..agents.system import System
from ..common.errors import InputError, refuse_unknown, unknown
from ..common.ids import as_id
from ..common.saving import pack
from ..common.settings import Settings
from ..domains.context import Context
from ..domains.world import World
from ..methods.method import Method
from ..methods.registry import method_named
from ..storage.files.reader import Options
from ..storage.files.tables import as_rating
from ..storage.repository import Repository
from .turns import in_turn

MAX_LIST_LENGTH = 100_000


def checked_length(n: Any) -> int:
    if not isinstance(n, int | np.integer) or not 1 <= n <= MAX_LIST_LENGTH:
        raise InputError(f"A list holds 1 to {MAX_LIST_LENGTH:,} items, not {n!r}.")
    return int(n)


def checked_options(options: Mapping[str, Any]) -> Options:
    refuse_unknown("option", options, signature(Options).parameters)
    return Options(**options)


class Checks(ABC):
    """Each check returns what an event needs, or raises an InputError. None changes anything."""

    _lock: AbstractContextManager[None] = nullcontext()

    @property
    @abstractmethod
    def system(self) -> System: ...

    @abstractmethod
    def _record(self) -> Repository:
        """The repository, with everything so far committed."""

    def _keep_up(self) -> None:  # noqa: B027
        """Called before an answer, so that a reader of someone else's file is not out of date."""

    @property
    def world(self) -> World:
        return self.system.world

    @property
    def settings(self) -> Settings:
        return self.system.platform.settings

    @in_turn
    def agent(self, name: str) -> Any:
        """An agent, to look at: `trust@hotel`, `user:asha`. Changing it is not recorded."""
        return self.system.platform.agent(name)

    def _known(self, user: object) -> str:
        name = as_id(user, "user")
        if name not in self.world.users:
            raise unknown("user", name, self.world.users.ids, "A new user has to join first.")
        return name

    def _method(self, name: str | None) -> Method:
        return method_named(name or self.settings.method)

    def _rating(self, rating: Any) -> float:
        try:
            return as_rating(rating, self.settings.scale)
        except ValueError as why:
            raise InputError(f"The rating {rating!r} {why}.") from None

    def _ratings_in_the_mail(self) -> bool:
        return any(type(message.content) is Rated for message in self.system.platform.pending())

    def _changed(self, changes: Mapping[str, Any]) -> Settings:
        settings = self.settings.changed(changes)
        if settings.method != self.settings.method:
            method_named(settings.method)
        rated = any(domain.ratings.version for domain in self.world.domains.values())
        if settings.scale != self.settings.scale and (rated or self._ratings_in_the_mail()):
            raise InputError(
                f"This world's ratings are on the scale {self.settings.scale}. "
                f"Ratings from {settings.scale} need a database of their own."
            )
        return settings

    def _query(
        self,
        user: object,
        domain: str,
        n: int,
        method: str | None,
        items: Iterable[object] | None,
        context: Mapping[str, Any],
    ) -> dict[str, Any]:
        name, target = self._known(user), self.world.domain(domain)
        bundle, wishes = self._method(method), Context.checked(**context)
        merged = wishes.over(self.system.context_of(name))
        if merged.within_km is not None and merged.near is None:
            raise InputError("A distance needs a position to measure from: --near LAT,LON.")
        data = {"user": name, "domain": target.name, "method": bundle.name, "n": checked_length(n)}
        if items is not None:
            if isinstance(items, str) or not isinstance(items, Iterable):
                raise InputError(f"items is a list of ids, not {items!r}.")
            data["items"] = ids = list(dict.fromkeys(as_id(item, "item") for item in items))
            data["n"] = checked_length(len(ids))
            refuse_unknown(f"{domain} item", ids, target.items.number)
        return data | {"context": wishes.given()}

    def _injection(
        self, receiver: str, content: Content, performative: str, sender: str
    ) -> dict[str, Any]:
        if not isinstance(content, Content):
            raise InputError(f"A message's content is a subclass of Content, not {content!r}.")
        if receiver.startswith("repository@"):
            raise InputError("Use rate, so that the rating is stored too.")
        names = {"sender": self.agent(sender).name, "receiver": self.agent(receiver).name}
        return {"performative": performative, **names, "content": pack(content)}

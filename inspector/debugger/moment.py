"""A world as it stood at one message of a run."""

from collections.abc import Mapping
from typing import Any

import orjson
import pandas as pd

from ...agents.system import System
from ...common.errors import InputError, unknown
from ...common.ids import as_id
from ...methods.method import Method
from ...methods.registry import TDCDCARS
from ...simulation import checks
from ...simulation.timeline import Timeline
from ...simulation.view import WorldView
from ...storage.arrays import well_formed
from ...storage.repository import Repository, ratings_that_count, visits_that_count

Data = dict[str, Any]


class Moment(WorldView):
    """The reading half of `Simulation`, for the moment at which a timeline stands.

    Each `…_event` checks a what-if as `Simulation` would, and returns the data of its event.
    """

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    @property
    def system(self) -> System:
        return self._timeline.system

    def _record(self) -> Repository:
        return self._timeline.repository

    def ratings(self) -> pd.DataFrame:
        """The ratings that count at this moment. Those of what-ifs have no time."""
        history = self._ratings_so_far()
        return self._timeline.log.dated(ratings_that_count(history[~history["outdated"]]), "time")

    def visits(self) -> pd.DataFrame:
        """The visits that count at this moment."""
        return self._timeline.log.dated(visits_that_count(self._so_far("visits", "visit")), "time")

    def history(self) -> pd.DataFrame:
        """Every rating and retraction up to this moment."""
        return self._timeline.log.dated(self._ratings_so_far(), "time")

    def _ratings_so_far(self) -> pd.DataFrame:
        return self._so_far("ratings", "rate", outdated=False)

    def _so_far(self, of: str, kind: str, **fixed: Any) -> pd.DataFrame:
        """The stored `ratings` or `visits` so far, with a row for each what-if of a kind."""
        last, added = self._timeline.happened()
        recorded = self._record().stored_upto(of, last)
        rows = [one.data | fixed | {"event": anchor} for anchor, one in added if one.kind == kind]
        if not rows:
            return recorded
        numbers = dict.fromkeys(recorded.select_dtypes(float), float)
        theirs = pd.DataFrame(rows, columns=recorded.columns).astype(numbers)
        return pd.concat([recorded, theirs]).sort_values("event", kind="stable", ignore_index=True)

    @well_formed()
    def method_in_hand(self) -> str | None:
        """The method of this or the latest recommendation, or None before the first."""
        request = self._timeline.latest("Recommend")
        return orjson.loads(request.content)["method"] if request else None

    def _pair_method(self, name: str | None) -> Method:
        return super()._pair_method(name or self.method_in_hand())

    def trusting_method(self, name: str | None = None) -> Method:
        """The named method or else the one in hand. For one without trust, tdcdcars stands in."""
        method = self._pair_method(name)
        return method if name or method.trust else TDCDCARS

    def _pair(self, user: object, domain: str, item: object) -> Data:
        items, item = self.world.domain(domain).items, as_id(item, "item")
        if item not in items:
            raise unknown(f"{domain} item", item, items.ids)
        return {"user": checks.known_user(self.system, user), "domain": domain, "item": item}

    def rating_event(self, user: object, domain: str, item: object, rating: Any) -> Data:
        pair = self._pair(user, domain, item)
        value = None if rating is None else checks.checked_rating(self.system, rating)
        return pair | {"rating": value, "tags": ""}

    def visit_event(self, user: object, domain: str, item: object) -> Data:
        return self._pair(user, domain, item) | {"count": 1}

    def settings_event(self, changes: Mapping[str, Any]) -> Data:
        if "method" in changes:
            raise InputError("A query names its method. Try another with `ask USER DOMAIN METHOD`.")
        values = checks.changed_settings(self.system, changes).model_dump()
        names = [name if name in values else "parameters" for name in changes]
        return {"changes": {name: values[name] for name in names}}

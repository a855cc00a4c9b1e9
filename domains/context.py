"""A tourist's circumstances, and the items that fit them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from ..common.clock import is_instant, read_time, with_zone
from ..common.errors import InputError, unknown
from ..common.ids import storable
from ..common.saving import record
from .catalogue import Catalogue
from .traits import PRICE_LEVELS, traits_of

MAX_TAGS_LENGTH = 10_000
WISHES = "likes", "avoids", "only"
"""The parts of a context that name tags of the catalogue."""


def _amount(value: Any, name: str) -> float | None:
    try:
        if value is None or float(value) >= 0:
            return None if value is None else float(value)
    except TypeError, ValueError:
        pass
    raise InputError(f"{name} must be a number of at least 0, not {value!r}.")


def _position(near: Any) -> tuple[float, float]:
    try:
        latitude, longitude = map(float, near.split(",") if isinstance(near, str) else near)
        if abs(latitude) <= 90 and abs(longitude) <= 180:
            return latitude, longitude
    except TypeError, ValueError:
        pass
    raise InputError(f"{near!r} is not a position. Give latitude and longitude, as in 28.61,77.23.")


def as_tags(tags: str | Mapping[str, Any] | Iterable[str] | None) -> str:
    """Tags in one spelling: 'companion=family;rainy', from text, a list or a dict."""
    if tags is None or (isinstance(tags, str) and not tags):
        return ""
    if isinstance(tags, Mapping):
        tags = [f"{name}={value}" for name, value in tags.items()]
    elif not isinstance(tags, Iterable):
        raise InputError(f"Tags are text, a list or a dict, not {tags!r}.")
    text = tags if isinstance(tags, str) else ";".join(map(str, tags))
    if len(text) > MAX_TAGS_LENGTH:
        raise InputError(f"Tags may take up {MAX_TAGS_LENGTH:,} characters, not {len(text):,}.")
    parts = re.split("[;,|]", storable(text, "tag"))
    spelt = {re.sub(r"\s*=\s*", "=", part.strip().lower()) for part in parts}
    return ";".join(sorted(spelt - {""}))


def split_tags(tags: str | None) -> list[str]:
    """The tags in a text from `as_tags`."""
    return tags.split(";") if tags else []


@record
@dataclass(frozen=True)
class Context:
    """Where, when, for how much and for what kind of place. None leaves a filter off."""

    near: tuple[float, float] | None = None
    within_km: float | None = None
    at: str | None = None
    """`now` or a time with an offset is one moment. Any other is read on each place's own clock."""
    budget: float | None = None
    tags: str | None = None
    """Such as the weather or the company. They filter nothing; `adaptive` learns from them."""
    likes: str | None = None
    """Places with any of these tags are preferred."""
    avoids: str | None = None
    """Places with any of these tags are left out."""
    only: str | None = None
    """Places need one of these tags and one of these levels of prices, as far as any is known."""
    only_too: str | None = None
    """The user's standing `only`, where the query has one of its own. Both hold."""

    @classmethod
    def checked(
        cls,
        near: Any = None,
        within_km: Any = None,
        at: Any = None,
        budget: Any = None,
        tags: Any = None,
        likes: Any = None,
        avoids: Any = None,
        only: Any = None,
        only_too: Any = None,
        **rest: Any,
    ) -> Context:
        """A context from values as a user gives them."""
        for name in rest:
            raise unknown("context option", name, list(vars(cls())))
        if at is not None:
            read_time(at, datetime.now(UTC))
        context = cls(
            None if near is None else _position(near),
            _amount(within_km, "The distance"),
            at.isoformat() if isinstance(at, datetime) else at,
            _amount(budget, "The budget"),
            *(as_tags(given) or None for given in (tags, likes, avoids, only, only_too)),
        )
        for tag in split_tags(context.avoids):
            if tag in context.wanted:
                raise InputError(f"The tag {tag!r} cannot be both wished for and avoided.")
        return context

    @property
    def wanted(self) -> list[str]:
        """The tags in `likes` and `only`."""
        return split_tags(self.likes) + split_tags(self.only)

    @property
    def prefers_nearer(self) -> bool:
        """With a position alone, nearer is better. Within a stated distance, any place will do."""
        return self.near is not None and self.within_km is None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def over(self, standing: Context) -> Context:
        """This context, with its gaps filled from a standing one.

        What a user always avoids stays avoided, unless this context asks for that very tag. Their
        standing `only` holds beside this one's.
        """
        merged = standing.given() | self.given()
        if standing.only and self.only not in (None, standing.only):
            merged["only_too"] = standing.only
        if standing.avoids:
            still = set(split_tags(standing.avoids)) - set(self.wanted)
            merged["avoids"] = as_tags([*still, *split_tags(self.avoids)]) or None
        if self.avoids:
            for wish in ("likes", "only"):
                still = set(split_tags(merged.get(wish))) - set(split_tags(self.avoids))
                merged[wish] = as_tags(still) or None
        return Context(**merged)

    def fixed(self, now: datetime) -> Context:
        """This context with `now` or a time of day turned into a date and time."""
        if self.at is None:
            return self
        moment = read_time(self.at, now)
        if not is_instant(self.at):
            moment = moment.replace(tzinfo=None)
        return replace(self, at=moment.isoformat(timespec="minutes"))

    @property
    def when(self) -> str:
        """`at` in words, with the zone that it is in."""
        text = (self.at or "").strip()
        if text.lower() == "now":
            return "now"
        if is_instant(text):
            return f"at {with_zone(datetime.fromisoformat(text))}"
        return f"at {text.replace('T', ' ')} in the place's own zone"

    def __str__(self) -> str:
        parts = []
        if self.near:
            reach = "near" if self.within_km is None else f"within {self.within_km:g} km of"
            parts.append(f"{reach} {self.near[0]:g},{self.near[1]:g}")
        elif self.within_km is not None:
            parts.append(f"within {self.within_km:g} km")
        if self.at:
            parts.append(f"open {self.when}")
        if self.budget is not None:
            parts.append(f"costing at most {self.budget:,g}")
        if self.tags:
            parts.append(f"given {self.tags.replace(';', ' and ')}")
        for verb, tags in (("liking", self.likes), ("avoiding", self.avoids)):
            if tags:
                parts.append(f"{verb} {tags.replace(';', ' and ')}")
        for only in filter(None, (self.only, self.only_too)):
            prices = [tag for tag in split_tags(only) if tag in PRICE_LEVELS]
            tags = [tag for tag in split_tags(only) if tag not in PRICE_LEVELS]
            parts += [f"only {' or '.join(words)}" for words in (tags, prices) if words]
        return ", ".join(parts)

    def failures(self, items: np.ndarray, catalogue: Catalogue) -> dict[str, np.ndarray]:
        """For each filter that is on, a mask of the items that fail it. Unknown facts pass."""
        fails = {"closed for good": np.isin(items, catalogue.closed)} if catalogue.closed else {}
        if self.at:
            fails["closed"] = catalogue.open_at(items, datetime.fromisoformat(self.at)) == 0
        if self.near and self.within_km is not None:
            fails["too far"] = catalogue.distance_km(items, self.near) > self.within_km
        if self.budget is not None:
            fails["too dear"] = catalogue.columns.cost[items] > self.budget
        if self.avoids:
            fails["avoided"] = traits_of(catalogue).having(split_tags(self.avoids))[items]
        if self.only or self.only_too:
            fails["not wished for"] = self._not_wished_for(catalogue)[items]
        return fails

    def _not_wished_for(self, catalogue: Catalogue) -> np.ndarray:
        traits, unpriced = traits_of(catalogue), _unpriced(catalogue)
        fails = np.zeros(len(unpriced), bool)
        for only in (self.only, self.only_too):
            # A standing wish for vegetarian food says nothing about museums.
            tags, prices = traits.by_kind(split_tags(only))
            if tags:
                fails |= ~traits.having(tags)
            if prices:
                fails |= ~(traits.having(prices) | unpriced)
        return fails

    def liked(self, items: np.ndarray, catalogue: Catalogue) -> np.ndarray:
        """A mask of the items that have a tag in `likes`."""
        return traits_of(catalogue).having(split_tags(self.likes))[items]

    def fitting(self, items: np.ndarray, catalogue: Catalogue) -> tuple[np.ndarray, dict[str, int]]:
        """The items that pass, and how many each filter removed in turn."""
        failures = self.failures(items, catalogue)
        if not failures:
            return items, {}
        removed, passing = {}, np.ones(len(items), bool)
        for reason, fails in failures.items():
            removed[reason] = int(np.count_nonzero(fails & passing))
            passing &= ~fails
        return items[passing], removed

    def unknown(self, items: np.ndarray, catalogue: Catalogue) -> dict[str, np.ndarray]:
        """For each fact that this context asks about, a mask of the items that lack it."""
        facts = {}
        if self.at:
            facts["hours"] = catalogue.open_at(items, datetime.fromisoformat(self.at))
        if self.near:
            facts["position"] = catalogue.columns.latitude[items]
        if self.budget is not None:
            facts["cost"] = catalogue.columns.cost[items]
        unknown = {name: np.isnan(values) for name, values in facts.items()}
        filters = [
            tag for tags in (self.avoids, self.only, self.only_too) for tag in split_tags(tags)
        ]
        if filters and traits_of(catalogue).by_kind(filters)[1]:
            unknown.setdefault("cost", _unpriced(catalogue)[items])
        return unknown


NO_CONTEXT = Context()


def _unpriced(catalogue: Catalogue) -> np.ndarray:
    return np.isnan(catalogue.columns.cost) & np.isnan(catalogue.columns.price_band)

"""The order of a list: what holds for every method, and what each method has to say of its own."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..common.clock import local
from ..domains.answer import Standing, are_tied
from ..domains.context import Context, split_tags
from ..domains.traits import traits_of
from ..domains.world import Domain
from .neighbourhood import Evidence

_FIRST_GUESS = 100
"""To find an item's rank, a list of this length is made first, and then ever longer ones."""


class Occasion(NamedTuple):
    """What a list is asked for with."""

    context: Context = Context()
    aim: str = ""
    """Empty for the world's own."""
    luck: str = ""
    """Whatever is left to chance follows from this: the world's seed, the day and the user."""


def luck_of(seed: int, now: int, zone: str) -> str:
    """The part of an occasion's luck that all users share."""
    return f"{seed} {local(now, zone).date()} "


class Ranked(NamedTuple):
    """The items of a list, best first."""

    items: np.ndarray
    prediction: np.ndarray
    score: np.ndarray
    support: np.ndarray
    uncertainty: np.ndarray
    """NaN where the method cannot tell."""

    def first(self, n: int) -> Ranked:
        return Ranked(*[column[:n] for column in self])


class Reason(NamedTuple):
    """Why one item has its score."""

    phrases: list[str]
    """For the visitor, the weightiest first."""
    adjustments: tuple[tuple[str, float], ...] = ()
    contested: bool = False


def wishes_met(domain: Domain, context: Context, items: np.ndarray) -> list[list[str]]:
    """For each item, a phrase on the liked tags that it has, if any."""
    lines: list[list[str]] = [[] for _ in range(len(items))]
    if context.likes:
        traits = traits_of(domain.catalogue)
        having = {tag: traits.having([tag])[items].tolist() for tag in split_tags(context.likes)}
        for at, line in enumerate(lines):
            tags = " and ".join(tag for tag, has in having.items() if has[at])
            line += [f"{tags}, as you asked"] if tags else []
    return lines


def _on_offer(domain: Domain, items: int) -> np.ndarray:
    return domain.on_offer()


class Ranking(ABC):
    """One user's order of one sub-domain's items, on one occasion."""

    aim = ""
    voter = "neighbour"
    """What an item's support is a number of."""
    draws_lots = True
    """Whether the order may depend on the occasion's luck."""

    def __init__(self, evidence: Evidence, occasion: Occasion) -> None:
        self.domain, self.user, self.context = evidence.domain, evidence.user, occasion.context

    @abstractmethod
    def by_score(self, items: np.ndarray, n: int) -> Ranked:
        """The first n of some items of one tier."""

    @abstractmethod
    def reasons(self, ranked: Ranked) -> list[Reason]:
        """One for each item."""

    def remarks(self) -> list[str]:
        """What the user should know of how the query was read."""
        return []

    @cached_property
    def been_to(self) -> dict[str, np.ndarray]:
        """The items that are not new to the user."""
        rated = self.domain.ratings.of(self.user)[0]
        been_to = {"already rated": rated}
        if self.domain.visits.version:
            been_to["already visited"] = np.setdiff1d(self.domain.visits.of(self.user)[0], rated)
        return been_to

    def new_to_the_user(self) -> np.ndarray:
        """A mask of the items on offer that the user has neither rated nor visited."""
        offered = self.domain.derived(_on_offer, len(self.domain.items)).copy()
        for items in self.been_to.values():
            offered[items] = False
        return offered

    def candidates(self) -> tuple[np.ndarray, dict[str, int]]:
        """The items that are new to the user and fit the context, and what each rule removed."""
        items = self.new_to_the_user().nonzero()[0]
        items, removed = self.context.fitting(items, self.domain.catalogue)
        return items, {why: len(items) for why, items in self.been_to.items()} | removed

    def tiers(self, items: np.ndarray) -> np.ndarray | None:
        """An item comes after all those of a lower tier: its number of unknown facts."""
        unknown = self.context.unknown(items, self.domain.catalogue)
        return np.sum(list(unknown.values()), axis=0) if unknown else None

    def top(self, items: np.ndarray, n: int) -> Ranked:
        tiers = self.tiers(items)
        if tiers is None or not tiers.any():
            return self.by_score(items, n)
        parts = []
        for tier in np.flatnonzero(np.bincount(tiers)).tolist():
            parts.append(self.by_score(items[tiers == tier], n))
            n -= len(parts[-1].items)
            if not n:
                break
        return Ranked(*map(np.concatenate, zip(*parts, strict=True)))

    def ties(self, ranked: Ranked) -> list[str]:
        """For each item that has the score of the one before or after it, the rule that decided."""
        scores, support = ranked.score.tolist(), ranked.support.tolist()
        tied = [at for at in range(len(scores) - 1) if are_tied(scores[at], scores[at + 1])]
        ties, tiers = [""] * len(scores), self.tiers(ranked.items) if tied else None
        for at in tied:
            if tiers is None or tiers[at] == tiers[at + 1]:
                more = support[at] != support[at + 1]
                rule = f"more {self.voter}s first" if more else "by id"
                ties[at] = ties[at + 1] = f"tied: {rule}"
        return ties

    def standing(self, item: int, candidates: np.ndarray) -> Standing:
        """An item's rank among the candidates, or why it is not one of them."""
        if item not in candidates:
            return Standing(None, len(candidates), self._exclusions(item))
        length = _FIRST_GUESS
        while item not in (ranked := self.top(candidates, length + 1)).items[:length]:
            length *= 4
        at = ranked.items.tolist().index(item)
        return Standing(at + 1, len(candidates), (), self.ties(ranked)[at])

    def _exclusions(self, item: int) -> tuple[str, ...]:
        failed = self.context.failures(np.array([item]), self.domain.catalogue)
        reasons = [why for why, items in self.been_to.items() if item in items]
        reasons += [why for why, fails in failed.items() if fails[0]]
        return tuple(reasons or ["not on offer"])

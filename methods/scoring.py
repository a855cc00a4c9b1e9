"""The stages that turn what is known of a user's neighbours into predictions and a list."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..common.errors import InputError
from ..common.saving import private_copy
from ..common.settings import Settings
from ..domains.answer import Standing
from ..domains.context import Context
from ..domains.terms import Terms
from .kernels.top_items import top_n
from .neighbourhood import Evidence, Neighbourhood
from .paper.prediction import Estimates, predict, weigh, without_distrusted
from .paper.ranking import by_prediction
from .paper.terms import vote_terms
from .relations import is_users_own, one_each

_FIRST_GUESS = 100
"""To find an item's rank, a list of this length is made first, and then ever longer ones."""


@dataclass(frozen=True, eq=False)
class Scoring:
    """How a method predicts and ranks. The defaults are the first paper's."""

    weigh: Callable[[Evidence, Settings], Neighbourhood] = weigh
    predict: Callable[[Neighbourhood, np.ndarray, Settings], Estimates] = predict
    rank: Callable[[Neighbourhood, np.ndarray, Estimates, Settings], np.ndarray] = by_prediction
    explain: Callable[[Neighbourhood, Neighbourhood, np.ndarray, Settings], Terms] = vote_terms
    """Gets the neighbourhood twice: without the distrusted, and with them."""
    score: Callable[[Neighbourhood, np.ndarray, Settings], np.ndarray] | None = None
    """A short cut for `rank` that needs no predictions, so only the listed items get one."""
    contenders: (
        Callable[[Neighbourhood, np.ndarray, int, Settings], tuple[np.ndarray, Estimates]] | None
    ) = None
    """A short cut for `predict`: only the items that `rank` may put among the first n."""
    is_users_own: bool = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "is_users_own", any(map(is_users_own, vars(self).values())))


class Ranked(NamedTuple):
    """The items of a list, best first."""

    items: np.ndarray
    prediction: np.ndarray
    score: np.ndarray
    support: np.ndarray


_copies: WeakKeyDictionary[Any, dict[Scoring, Any]] = WeakKeyDictionary()


def _copy_for(scoring: Scoring, shared: Any) -> Any:
    """A copy of a periodic result, which is made once and lasts as long as the original."""
    copies = _copies.setdefault(shared, {})
    if scoring not in copies:
        copies[scoring] = private_copy(shared)
    return copies[scoring]


class Scorer:
    """One user's neighbourhood in one sub-domain, ready to score items."""

    def __init__(self, stages: Scoring, evidence: Evidence, settings: Settings) -> None:
        if stages.is_users_own:  # what serves other methods too must be out of its reach
            evidence.reputation = _copy_for(stages, evidence.reputation)
            if not is_users_own(type(evidence.model)):
                evidence.model = _copy_for(stages, evidence.model)
        self.stages, self.evidence, self.settings = stages, evidence, settings
        self.domain = evidence.domain
        self.before_distrust = stages.weigh(evidence, settings)
        self.neighbourhood = without_distrusted(self.before_distrust, settings)

    def estimate(self, items: np.ndarray) -> Estimates:
        return self._clipped(items, self.stages.predict(self.neighbourhood, items, self.settings))

    def _clipped(self, items: np.ndarray, estimates: Estimates) -> Estimates:
        prediction, support = estimates
        prediction = one_each("predict", prediction, items)
        if self.stages.is_users_own and np.isnan(prediction).any():
            raise InputError("The predict stage gave something that is no number.")
        lo, hi = self.settings.scale
        prediction = np.minimum(np.maximum(prediction, lo), hi)
        return Estimates(prediction, one_each("predict", support, items, np.int64))

    def candidates(self, context: Context) -> tuple[np.ndarray, dict[str, int]]:
        """The unrated items that fit the context, and how many each filter removed."""
        offered = self.domain.on_offer()
        rated = self.domain.ratings.of(self.evidence.user)[0]
        offered[rated] = False
        items, removed = context.fitting(np.flatnonzero(offered), self.domain.catalogue)
        return items, {"already rated": len(rated)} | removed

    def top(self, items: np.ndarray, n: int) -> Ranked:
        stages, neighbourhood, settings = self.stages, self.neighbourhood, self.settings
        if stages.score:
            score = one_each("score", stages.score(neighbourhood, items, settings), items)
            at = top_n(items, score, np.zeros(len(items), np.int64), self.domain.items.rank, n)
            prediction, support = self.estimate(items[at])
            return Ranked(items[at], prediction, score[at], support)
        if stages.contenders:
            items, raw = stages.contenders(neighbourhood, items, n, settings)
        else:
            raw = stages.predict(neighbourhood, items, settings)
        prediction, support = estimates = self._clipped(items, raw)
        score = one_each("rank", stages.rank(neighbourhood, items, estimates, settings), items)
        at = top_n(items, score, support, self.domain.items.rank, n)
        return Ranked(items[at], prediction[at], score[at], support[at])

    def standing(self, item: int, candidates: np.ndarray, context: Context) -> Standing:
        """An item's rank among the candidates, or why it is not one of them."""
        if item not in candidates:
            return Standing(None, len(candidates), self._exclusions(item, context))
        listed, length = [], _FIRST_GUESS
        while item not in listed:
            listed = self.top(candidates, length).items.tolist()
            length *= 4
        return Standing(listed.index(item) + 1, len(candidates), ())

    def _exclusions(self, item: int, context: Context) -> tuple[str, ...]:
        failed = context.failures(np.array([item]), self.domain.catalogue)
        reasons = [why for why, fails in failed.items() if fails[0]]
        if item in self.domain.ratings.of(self.evidence.user)[0]:
            reasons.insert(0, "already rated")
        return tuple(reasons or ["not on offer"])

    def terms(self, items: np.ndarray) -> Terms:
        return self.stages.explain(self.neighbourhood, self.before_distrust, items, self.settings)

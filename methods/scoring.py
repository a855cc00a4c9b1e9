"""The stages that turn what is known of a user's neighbours into predictions and a list."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..common.errors import InputError
from ..common.saving import private_copy
from ..common.settings import Settings
from ..domains.terms import Terms
from .kernels.top_items import top_n
from .neighbourhood import Evidence, Neighbourhood
from .paper.prediction import Estimates, predict, weigh, without_distrusted
from .paper.ranking import by_prediction
from .paper.terms import vote_terms
from .ranking import Occasion, Ranked, Ranking, Reason, wishes_met
from .relations import is_users_own, one_each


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
    aims: Callable[[Scorer, Occasion], Ranking] | None = None
    """In place of `rank`: an order for each aim, with its reasons."""
    is_users_own: bool = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "is_users_own", any(map(is_users_own, vars(self).values())))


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

    def unclipped(self, items: np.ndarray) -> Estimates:
        """What the `predict` stage gives, which may lie beyond the scale."""
        return self.checked(items, self.stages.predict(self.neighbourhood, items, self.settings))

    def estimate(self, items: np.ndarray) -> Estimates:
        return self.clipped(self.unclipped(items))

    def checked(self, items: np.ndarray, estimates: Estimates) -> Estimates:
        prediction, support = estimates
        prediction = one_each("predict", prediction, items)
        if self.stages.is_users_own and np.isnan(prediction).any():
            raise InputError("The predict stage gave something that is no number.")
        return Estimates(prediction, one_each("predict", support, items, np.int64))

    def clipped(self, estimates: Estimates) -> Estimates:
        lo, hi = self.settings.scale
        return Estimates(np.minimum(np.maximum(estimates.prediction, lo), hi), estimates.support)

    def ranking(self, occasion: Occasion = Occasion()) -> Ranking:  # noqa: B008
        return (self.stages.aims or ByStages)(self, occasion)

    def terms(self, items: np.ndarray) -> Terms:
        return self.stages.explain(self.neighbourhood, self.before_distrust, items, self.settings)


class ByStages(Ranking):
    """The order of a method without aims: that of its `rank` stage, or of a short cut to it."""

    draws_lots = False

    def __init__(self, scorer: Scorer, occasion: Occasion) -> None:
        super().__init__(scorer.evidence, occasion)
        self._scorer = scorer

    def tiers(self, items: np.ndarray) -> np.ndarray | None:
        """A score has no unit that a wish could be measured in, so liked places simply go first."""
        tiers = super().tiers(items)
        if not self.context.likes:
            return tiers
        not_liked = ~self.context.liked(items, self.domain.catalogue)
        return not_liked + (0 if tiers is None else 2 * tiers)

    def by_score(self, items: np.ndarray, n: int) -> Ranked:
        scorer, rank = self._scorer, self.domain.items.rank
        stages, neighbourhood, settings = scorer.stages, scorer.neighbourhood, scorer.settings
        if stages.score:
            score = one_each("score", stages.score(neighbourhood, items, settings), items)
            at = top_n(items, score, np.zeros(len(items), np.int64), rank, n)
            prediction, support = scorer.estimate(items[at])
            return Ranked(items[at], prediction, score[at], support, np.full(len(at), np.nan))
        if stages.contenders:
            items, raw = stages.contenders(neighbourhood, items, n, settings)
        else:
            raw = stages.predict(neighbourhood, items, settings)
        prediction, support = estimates = scorer.clipped(scorer.checked(items, raw))
        score = one_each("rank", stages.rank(neighbourhood, items, estimates, settings), items)
        at = top_n(items, score, support, rank, n)
        return Ranked(items[at], prediction[at], score[at], support[at], np.full(len(at), np.nan))

    def ties(self, ranked: Ranked) -> list[str]:
        if self._scorer.stages.score:  # it ranks before it knows the support
            ranked = ranked._replace(support=np.zeros_like(ranked.support))
        return super().ties(ranked)

    def reasons(self, ranked: Ranked) -> list[Reason]:
        met = wishes_met(self.domain, self.context, ranked.items)
        return [Reason(phrases) for phrases in met]

    def remarks(self) -> list[str]:
        if self.context.prefers_nearer:
            advice = "Limit the distance with --within (within_km=)."
            return [f"This method does not prefer nearer places. {advice}"]
        return []

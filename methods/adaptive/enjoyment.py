"""The aims `best` and `spread`: the prediction, with a few named adjustments in stars."""

from collections.abc import Iterator

import numpy as np

from ..ranking import Occasion, Ranked, Ranking, Reason
from ..scoring import Scorer
from . import phrases, scoring
from .best_items import CAUTION, Offer, Scored, best_items, first_of
from .luck import normal_draws
from .profile import Profile
from .wishes import crowds, wishes

DARING, LEAST_DRAW = 0.12, 0.05
"""The day's draw has this share of a place's uncertainty, plus this share of a rating's spread."""
CROWDING = 0.28
"""In standard deviations of a rating: the cost of each e-fold by which a place is busy."""
_NOTHING, _NONE = np.zeros(0), np.zeros(0, bool)


class Best(Ranking):
    """The places that the user will most enjoy, allowing for how thin the evidence is."""

    aim = "best"
    draws_lots = False
    voter = "visitor"

    def __init__(self, scorer: Scorer, occasion: Occasion) -> None:
        super().__init__(scorer.evidence, occasion)
        self.scorer, self.luck = scorer, occasion.luck
        self.me: Profile = scorer.neighbourhood.extra

    def adjustments(self, items: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """What the occasion adds to each item's score, by name."""
        for name, worth in wishes(self.domain, self.context, items):
            yield name, self.me.items.spread * worth

    def by_score(self, items: np.ndarray, n: int) -> Ranked:
        stages, known = self.scorer.stages, self.me.items
        adjustment = sum((stars for _, stars in self.adjustments(items)), 0.0)
        is_stock = stages.predict is scoring.predict and stages.weigh is scoring.weigh
        at, items, score = (self._sieved if is_stock else self._all)(items, adjustment, n)
        uncertainty = self.me.uncertainty(items)
        prediction = score + CAUTION * uncertainty
        if isinstance(adjustment, np.ndarray):
            prediction -= adjustment[at]
        lo, hi = self.scorer.settings.scale
        on_the_scale = np.minimum(np.maximum(prediction, lo), hi)
        return Ranked(items, on_the_scale, score, known.raters[items], uncertainty)

    def _sieved(self, items: np.ndarray, adjustment: np.ndarray | float, n: int) -> Scored:
        scorer, known, domain = self.scorer, self.me.items, self.domain
        added = adjustment + known.added_by(scorer.evidence.tags, domain.name, items)
        added = added if isinstance(added, np.ndarray) else _NOTHING
        offered = Offer(items, added, False, _NONE, known.visitors(domain), domain.items.rank)
        voters, (lo, hi) = scoring.voters_of(scorer.neighbourhood), scorer.settings.scale
        return best_items(offered, n, known.places, self.me.person, voters, float(hi - lo))

    def _all(self, items: np.ndarray, adjustment: np.ndarray | float, n: int) -> Scored:
        """With a stage of the user's own, no item can be ruled out before it is predicted."""
        prediction, domain = self.scorer.unclipped(items).prediction, self.domain
        score = prediction - CAUTION * self.me.uncertainty(items) + adjustment
        scored = Scored(np.arange(len(items)), items, score)
        return first_of(scored, self.me.items.visitors(domain), domain.items.rank, n)

    def ties(self, ranked: Ranked) -> list[str]:
        visitors = self.me.items.visitors(self.domain)[ranked.items]
        return super().ties(ranked._replace(support=visitors))

    def reasons(self, ranked: Ranked) -> list[Reason]:
        adjustments = {"thin evidence": -CAUTION * ranked.uncertainty}
        adjustments.update(self.adjustments(ranked.items))
        # The score goes by the prediction before it is cut off at the end of the scale.
        adjustments["beyond the scale"] = (
            ranked.score - ranked.prediction - sum(adjustments.values())
        )
        rounded = np.array(list(adjustments.values())).round(6).T.tolist()
        named = [
            tuple([(name, stars) for name, stars in zip(adjustments, row, strict=True) if stars])
            for row in rounded
        ]
        lines = phrases.on_enjoyment(self.scorer.neighbourhood, self.context, ranked, named)
        contested = self.me.items.contested[ranked.items].tolist()
        return list(map(Reason, lines, named, contested, strict=True))


class Spread(Best):
    """Nearly as good, but busy places give way, and each user and day has a draw of its own."""

    aim = "spread"
    draws_lots = True

    def adjustments(self, items: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        yield from super().adjustments(items)
        known, domain = self.me.items, self.domain
        width = DARING * self.me.uncertainty(items) + LEAST_DRAW * known.spread
        yield "the day's draw", width * normal_draws(domain.items.keys[items], self.luck)
        yield "crowding", -CROWDING * known.spread * crowds(domain, known.visitors(domain))[items]

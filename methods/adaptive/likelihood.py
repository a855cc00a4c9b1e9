"""The aim `likely`: the chance of each place being the user's next, times a few named factors."""

from collections.abc import Iterator

import numpy as np

from ...common.errors import count
from ...domains.opinions import ALL_THE_SAME, goes_by_visits, ratings_are_alike
from ..kernels.top_items import top_n
from ..ranking import Occasion, Ranked, Ranking, Reason
from ..scoring import Scorer
from . import likely, phrases, scoring
from .forecast import NO_FORECAST, chances_of
from .luck import normal_draws
from .profile import Profile
from .wishes import crowds, wishes

LOG_PER_DEVIATION = 6.0
"""A wish that is worth one standard deviation of a rating adds this to the log of a chance."""
DARING, CROWDING = 0.5, 0.5
"""For `spread`, in logs: the size of the day's draw, and the cost of each e-fold of crowds."""


class Likely(Ranking):
    """Where the user will probably go. The score is the chance, in per cent."""

    aim = "likely"
    draws_lots = False
    voter = "visitor"

    def __init__(self, scorer: Scorer, occasion: Occasion) -> None:
        super().__init__(scorer.evidence, occasion)
        self.scorer, self.occasion = scorer, occasion
        self.me: Profile = scorer.neighbourhood.extra
        self.visitors = self.me.items.visitors(self.domain)
        self.forecast = self.me.items.model.forecast or NO_FORECAST
        scale = scorer.settings.scale
        # A crowd that acts as one makes a place no more popular than its few voices do.
        voices = self.visitors - self.me.items.raters + self.me.items.voices
        self.chances = chances_of(scorer.evidence, self.forecast, voices, scale)
        self.factors = dict(self.log_factors(np.arange(len(self.visitors))))
        self.logs = self.chances.scores + sum(self.factors.values())
        new_to_the_user = self.logs[self.new_to_the_user()]
        if len(new_to_the_user):  # so that their chances add up to 1
            highest = new_to_the_user.max()
            self.logs -= highest + np.log(np.exp(new_to_the_user - highest).sum())

    def log_factors(self, items: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        counts = self.domain.catalogue.columns.outside_count
        if not np.isnan(counts).all():
            # Outside counts stand in for ours, until there are as many visits as places.
            weight = len(items) / (len(items) + self.visitors.sum())
            fame = np.log1p(np.nan_to_num(counts))
            yield "known outside", weight * (fame - fame.mean())
        for tag, (_, stars) in scoring.context_effects(self.scorer.neighbourhood, items).items():
            yield f"context {tag}", LOG_PER_DEVIATION * stars / self.me.items.spread
        for name, worth in wishes(self.domain, self.context, items):
            yield name, LOG_PER_DEVIATION * worth

    def by_score(self, items: np.ndarray, n: int) -> Ranked:
        # With one more visitor each, those with none are not put after all the others.
        support = self.visitors[items] + 1
        items = items[top_n(items, self.logs[items], support, self.domain.items.rank, n)]
        uncertainty = self.me.uncertainty(items)
        if self.domain.derived(goes_by_visits):
            uncertainty = np.full(len(items), np.nan)
        prediction = self.scorer.estimate(items).prediction
        chance = 100 * np.exp(np.minimum(self.logs[items], 0))
        return Ranked(items, prediction, chance, self.visitors[items], uncertainty)

    def reasons(self, ranked: Ranked) -> list[Reason]:
        items, found = ranked.items, []
        met = phrases.on_wishes(self.domain, self.context, items)
        for item, why, wished in zip(items.tolist(), self.chances.reasons(items), met, strict=True):
            logs = ((name, logs.item(item)) for name, logs in self.factors.items())
            factors = tuple((name, round(float(np.exp(log)), 6)) for name, log in logs if log)
            said = [*self._phrases(item, why), *wished]
            found.append(Reason(said, factors, self.me.items.contested.item(item)))
        return found

    def _phrases(self, item: int, why: likely.Reason) -> Iterator[str]:
        if why.kind == "together":
            home, there = self.forecast.home_of(why.item)
            # Another sub-domain's names are its own agents' business.
            place = self._name(there) if home == self.domain.name else f"your {home} choices"
            yield f"people who went to {place} came here too"
        elif why.kind == "near":
            yield f"{phrases.distance(why.km)} from {self._name(why.item)}, where you have been"
        elif why.kind == "tag":
            yield f"{self.me.items.traits.word(why.tag)}, like {self._name(why.item)}"
        visitors, outside = self.visitors.item(item), self.domain.place(item).outside_count
        if visitors:
            yield count(visitors, "visitor")
        else:
            yield count(int(outside), "outside rating") if outside else "no visitors yet"

    def _name(self, item: int) -> str:
        return self.domain.place(item).name or f"place {self.domain.items.ids[item]}"

    def remarks(self) -> list[str]:
        domain = self.domain
        if not domain.derived(goes_by_visits):
            return []
        if domain.derived(ratings_are_alike):
            return [ALL_THE_SAME.format(domain.name)]
        if self.occasion.aim == "best" or (len(domain.ratings) and not self.occasion.aim):
            return [f"Too few {domain.name} items have been rated, so the list goes by visits."]
        return []


class LikelyAndSpread(Likely):
    """`spread`, in a sub-domain that goes by visits."""

    aim = "spread"
    draws_lots = True

    def _phrases(self, item: int, why: likely.Reason) -> Iterator[str]:
        yield from super()._phrases(item, why)
        if self.factors["the day's draw"][item] > DARING / 2:
            yield phrases.LUCKY
        if self.factors["crowding"][item] < -CROWDING * np.log(2):
            yield phrases.OFTEN_BUSY

    def log_factors(self, items: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        yield from super().log_factors(items)
        draws = normal_draws(self.domain.items.keys[items], self.occasion.luck)
        yield "the day's draw", DARING * draws
        yield "crowding", -CROWDING * crowds(self.domain, self.visitors)[items]

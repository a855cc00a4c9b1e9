"""What is known of each place now: the last fit, the catalogue and the current ratings together."""

from copy import copy

import numpy as np

from ...common.scale import Scale
from ...common.settings import Settings
from ...domains.context import split_tags
from ...domains.opinions import visitors_who_did_not_rate
from ...domains.sparse import Rows
from ...domains.traits import traits_of
from ...domains.world import Domain
from ..kernels.compiled import kernel
from ..neighbourhood import Evidence
from ..weights import Weights
from .blend import Places
from .credibility.standing import SILENT, Standing
from .credibility.voices import weigh_items
from .factors import FACTOR_WIDTH, FACTORS, ITEM_BIAS, USER_BIAS
from .model import UNFITTED, anchored_mean
from .outside import Agreement
from .shrinkage import share_believed
from .trait_effects import NOT_LEARNED, untold

FIRST_SPREAD = 0.3
"""Before the first fit, the standard deviation of a rating, as a share of the scale."""
OUTLIER = 0.005
"""The chance that a place is far better or worse than anything else about it suggests."""
_BY_ITEM = "bias", "doubt", "voices", "stars", "_left", "raters", "contested"


def _sources(evidence: Evidence, scale: Scale) -> tuple[object, ...]:
    return evidence.model, evidence.records, evidence.rings, evidence.direct_distrust, scale


class Items:
    """One sub-domain's items. Biases are in standard deviations (`spread`) from `mean`."""

    def __init__(self, evidence: Evidence, scale: Scale) -> None:
        model, name = evidence.model or UNFITTED, evidence.domain.name
        self.model, self._made_from = model, _sources(evidence, scale)
        self.position, self.first, self.known = model.span(name)
        self._silence(Standing.of(evidence.records, evidence.rings), evidence.direct_distrust)
        self.local = model.domain_biases.in_domain(self.position, len(model.users))
        self.trait_effects = model.trait_effects.get(name, NOT_LEARNED)
        self._ratings_version = self._catalogue_version = -1
        self._contexts: dict[str, np.ndarray] = {}

    def _silence(self, standing: Standing, users: Weights) -> None:
        self._standing = standing.without(users.users)
        self.say = self._standing.tier != SILENT
        """For each user, whether they have a say. Those beyond its end have one."""

    @classmethod
    def of(cls, evidence: Evidence, settings: Settings) -> Items:
        """As the user sees them: without the ratings of anyone whom they say that they distrust."""
        domain = evidence.domain
        held = domain.ratings.cache.get(cls)
        if held is None or held._made_from != _sources(evidence, settings.scale):
            held = domain.ratings.cache[cls] = cls(evidence, settings.scale)
        versions = domain.ratings.version, domain.catalogue.version
        if (held._ratings_version, held._catalogue_version) != versions:
            held._update(domain, settings.scale)
        foes = evidence.stated_distrust
        return held._without(foes, domain) if len(foes) else held

    def _without(self, foes: Weights, domain: Domain) -> Items:
        own, by_user = copy(self), domain.ratings.by_user
        own._silence(self._standing, foes)
        for name in _BY_ITEM:
            setattr(own, name, getattr(self, name).copy())
        own._count(
            np.unique(by_user.index[by_user.entries(foes.users)[1]]).astype(np.int64), domain
        )
        return own

    def _update(self, domain: Domain, scale: Scale) -> None:
        size = len(domain.items)
        changes = domain.ratings.changes_since(self._ratings_version)
        # Without a fit, the mean moves with every rating, and all the biases with it.
        afresh = self.position < 0 or self._catalogue_version != domain.catalogue.version
        if afresh:
            self._start(domain, scale)
        if afresh or changes is None:
            self.bias, self.doubt = np.zeros((2, size))
            """`doubt` is the variance of an item's bias."""
            self.voices, self.stars, self._left = np.zeros((3, size))
            """Weighted sums over an item's ratings: of 1, of each, and of what habits leave."""
            self.raters, self.contested = np.zeros(size, np.int64), np.zeros(size, bool)
            self._count(np.arange(size), domain)
        else:
            self._count(np.array(list({item for _, item, _ in changes}), np.int64), domain)
        self._ratings_version = domain.ratings.version
        self._catalogue_version = domain.catalogue.version

    def _count(self, items: np.ndarray, domain: Domain) -> None:
        """Weigh the present ratings of some items against their priors."""
        model, by_item = self.model, domain.ratings.by_item
        heard = weigh_items(items, by_item, self._standing)
        self.voices[items], self.contested[items] = heard.voices, heard.contested
        self._left[items], self.stars[items], self.raters[items] = _left_by_raters(
            items, by_item, heard.weights, model.users, self.vectors, self.local,
            self.mean, self.spread,
        )  # fmt: skip
        prior_voices = self._prior_voices[items]
        prior = self._prior_total[items] / prior_voices
        self.bias[items], self.doubt[items] = _believed(
            prior, model.noise / prior_voices, self._left[items], heard.voices, model.noise
        )
        self.places = Places(
            self.bias, self.doubt, self.vectors, self.factor_doubt, self.voices, self.raters,
            model.blend.copy(), *map(float, (self.mean, self.spread, self.new, self._longest)),
        )  # fmt: skip
        self.leanings = np.full((len(self.bias), 2), np.nan)
        """Each item's `leaning_and_headroom`, or NaN where it has not been needed yet."""
        self.described: dict[int, str] = {}
        """What is known of each item, in words, as far as that has been needed."""

    def _start(self, domain: Domain, scale: Scale) -> None:
        """Work out what is known of each item before its current ratings are counted."""
        model, fitted, size = self.model, self.position >= 0, len(domain.items)
        columns = domain.catalogue.columns
        self.outside = scale.lo + columns.outside_share * (scale.hi - scale.lo)
        """Each item's outside mean in stars, or NaN."""
        self.mean = model.means[self.position] if fitted else self._first_mean(domain, scale)
        self.spread = model.spread or (scale.hi - scale.lo) * FIRST_SPREAD
        self.new = model.new_item_prior[self.position] if fitted else 0.0
        self.traits, self._contexts = traits_of(domain.catalogue), {}

        span, known = slice(self.first, self.first + self.known), slice(self.known)
        prior, width = np.full(size, self.new), model.item_width
        self.vectors = np.zeros((size, model.items.shape[1]))
        self.factor_doubt = np.full((size, model.factors), FACTOR_WIDTH)
        prior[known], self.vectors[known] = model.item_prior[span], model.items[span]
        self.factor_doubt[known] = model.item_doubt[span, FACTORS:]
        self.like_it = np.zeros(size)
        """What places with the same traits add to each item's prior."""
        if self.trait_effects.names:
            lifts, width = self.trait_effects.lifts(self.traits), self.trait_effects.item_width
            self.like_it = lifts[:, ITEM_BIAS]
            raters = np.zeros(size)
            raters[known] = model.item_raters[span]
            share = untold(raters)[:, None] * self.factor_doubt / FACTOR_WIDTH
            self.vectors[:, FACTORS:] += share * lifts[:, FACTORS:]
        self._longest = float(np.linalg.norm(self.vectors[:, FACTORS:], axis=1).max(initial=0))
        self._prior_voices = np.full(size, model.noise / width)
        self._prior_total = self._prior_voices * (prior + self.like_it)
        self._add_outside(model.outside.get(domain.name, Agreement()), columns.outside_count)

    def _first_mean(self, domain: Domain, scale: Scale) -> float:
        raters = int(np.count_nonzero(domain.ratings.by_user.count))
        return anchored_mean(domain.ratings.mean() or 0.0, raters, self.outside, scale.mid)

    def _add_outside(self, agreement: Agreement, counts: np.ndarray) -> None:
        known = np.flatnonzero(~np.isnan(self.outside))
        if not len(known):
            return
        biases = (self.outside[known] - self.mean) / self.spread + agreement.offset
        # People go to the better places, so the catalogue's usual place lies below their mean.
        self._prior_total += self._prior_voices * min(biases.mean(), 0)
        voices = agreement.voices(counts[known])
        self._prior_total[known] += voices * biases
        self._prior_voices[known] += voices

    @property
    def tastes_go_by_traits(self) -> bool:
        """A fit that saw no traits here has put all of the users' tastes into its other parts."""
        return bool(self.traits.names and (self.position < 0 or self.trait_effects.names))

    def visitors(self, domain: Domain) -> np.ndarray:
        """For each item, how many users with a say have rated it, or else have visited it."""
        if not domain.visits.version:
            return self.raters
        visitors = self.raters + domain.derived(visitors_who_did_not_rate)
        silent = np.flatnonzero(~self.say)
        return visitors - visitors_who_did_not_rate(domain, silent) if len(silent) else visitors

    def generosity_of_raters(self, item: int) -> float:
        """How far above the usual a rated item's raters mark, in standard deviations."""
        mean_rating = self.stars.item(item) / self.voices.item(item)
        left_by_habits = self._left.item(item) / self.voices.item(item)
        return (mean_rating - self.mean) / self.spread - left_by_habits

    def context_effects(
        self, tags: str, domain: str, items: np.ndarray
    ) -> dict[str, tuple[float, np.ndarray]]:
        """For each tag of a context that the fit knows: what it adds anywhere, and at each item."""
        anywhere, found = self.model.effects.get(domain, {}), {}
        for tag in split_tags(tags):
            if tag in anywhere:
                here = self._in_context(domain, tag)
                found[tag] = anywhere[tag], np.zeros(len(items)) if here is None else here[items]
        return found

    def added_by(self, tags: str, domain: str, items: np.ndarray) -> np.ndarray | float:
        """The sum of the `context_effects`."""
        effects = self.context_effects(tags, domain, items).values()
        return sum((anywhere + here for anywhere, here in effects), 0.0)

    def _in_context(self, domain: str, context: str) -> np.ndarray | None:
        """What a context adds to each item, beyond what it adds anywhere. None if it is unknown."""
        effects = self.model.context_effects.get(domain)
        if effects is None or context not in effects.contexts:
            return None
        if context not in self._contexts:
            self._contexts[context] = effects.of(context, self.traits)
        return self._contexts[context]


@kernel
def _left_by_raters(
    items: np.ndarray, by_item: Rows, weights: np.ndarray, users: np.ndarray, vectors: np.ndarray,
    local: np.ndarray, mean: float, spread: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """For each item, the weighted sums of what its raters' habits leave and of their ratings.

    With them comes the number of its raters who have a say.
    """
    left, stars = np.zeros(len(items)), np.zeros(len(items))
    raters, done = np.zeros(len(items), np.int64), 0
    for slot, item in enumerate(items):
        for at in range(by_item.start[item], by_item.start[item] + by_item.count[item]):
            user, weight = by_item.index[at], weights[done]
            done += 1
            own = (by_item.value[at] - mean) / spread
            if user < len(users):
                own -= users[user, USER_BIAS] + local[user]
                for column in range(FACTORS, users.shape[1]):
                    own -= users[user, column] * vectors[item, column]
            left[slot] += weight * own
            stars[slot] += weight * by_item.value[at]
            raters[slot] += weight > 0
    return left, stars, raters


@kernel
def _believed(
    prior: np.ndarray, width: np.ndarray, left: np.ndarray, voices: np.ndarray, noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each item's bias and its variance. Many voices far from the prior show an outlier."""
    bias, doubt = prior.copy(), width.copy()
    for at in range(len(prior)):
        if voices[at] > 0:
            gap, chance = left[at] / voices[at] - prior[at], noise / voices[at]
            share = share_believed(gap, chance, width[at], OUTLIER)
            bias[at], doubt[at] = prior[at] + share * gap, min(share * chance, width[at])
    return bias, doubt

"""Find blocs of fake accounts in one sub-domain.

A bloc is those who gave one item the top mark, or the bottom one. Real fans differ from each other
as people do. Accounts that a script made are too alike, or unlike everybody else, or move together
elsewhere too.
"""

from typing import Any

import numpy as np

from ...common.scale import Scale
from ...domains.sparse import Rows
from ...domains.world import Domain
from ..kernels.compiled import kernel
from ..training import Screening
from ..weights import Weights

SMALLEST_BLOC = 8
LEAST_SHARE = 0.35
"""Of an item's ratings. A smaller bloc is looked at only if it stands out from the next mark."""
ODD, ODD_IF_UNANIMOUS, CHANCE = 5.0, 0.6, 25.0
"""How odd a bloc must be, in nats, beyond CHANCE / its size."""
UNANIMOUS = 3
"""People give the next mark too. A unanimous bloc is this many times too large for that."""
STANDS_OUT = 1.5
"""A bloc stands out if it is this many times too large for the next mark."""
SEASONED = 3
"""With fewer ratings, a user has no traits."""
FEWEST_SEASONED = 4 * SMALLEST_BLOC
NEW_BLOC, NEW_BLOC_SEASONED = 3 * SMALLEST_BLOC, 0.1
"""A unanimous bloc of this size is of new accounts, if less than this share of it is seasoned."""
SETS_THE_NORM, FEWEST_OTHERS = 50, 20
"""A bloc of more than one user in 50 is compared with the others alone, if there are enough."""
IN_LOCKSTEP, FEWEST_IN_LOCKSTEP = 0.65, 10
"""Two blocs are in lockstep if this share of the larger is in both, and it has this many."""
UNLIKE_THE_BLOC, LIKE_THE_BLOC = 30, 15
"""Squared distances from a bloc's traits, in its standard deviations."""
NICHE_SIZE, NICHE_LIKENESS = 40, 1.2
"""A smaller bloc that is less alike than this, in nats, may be a niche place's few fans."""
FEWEST_DISSENTERS = 3
NARROWEST = 0.05
"""The least standard deviation that a bloc's trait counts as having."""
MOST_APART = 4
"""In nats: the most that one trait's position adds to a bloc's oddness."""
HISTORY_SIZES = 12
NEAR_IN_SIZE, FEWEST_NEAR = 0.45, 40
"""Users are compared with those this near in the log of their number of ratings, or with more."""
LEAST_SPREAD = 0.3
"""Keeps a trait that hardly varies from making small differences look large."""
NEXT_MARK_PADDING = 3
BOTTOM, TOP = 0, 4
"""The first and last band of marks."""
TRAITS = (
    "number of ratings",
    "popularity of what they rate",
    "range of that popularity",
    "generosity",
    "disagreement with others",
    "share of extreme marks",
)


@kernel
def _sums(
    by_item: Rows, items: np.ndarray, apart: bool, rows: int, mean: float, lo: float, hi: float
) -> np.ndarray:
    """What some items' ratings add to traits: a row for each user or, `apart`, for each rating."""
    sums = np.zeros((rows, 6))
    for item in items:
        first, count, total = by_item.start[item], by_item.count[item], 0.0
        for at in range(first, first + count):
            total += by_item.value[at] - mean
        fame = np.log(count)
        for at in range(first, first + count):
            rating = by_item.value[at]
            row = at - first if apart else by_item.index[at]
            others = (total - (rating - mean)) / (count + 1)
            off = (rating - mean - others) / (hi - lo)
            extreme = 0.0 if lo < rating < hi else 1.0
            for column, part in enumerate((1.0, fame, fame**2, off, off**2, extreme)):
                sums[row, column] += part
    return sums


@kernel
def _band(rating: Any, lo: float, hi: float) -> Any:
    """Five bands of marks, whatever the scale."""
    return np.rint(TOP * (rating - lo) / (hi - lo))


@kernel
def _band_sizes(by_item: Rows, lo: float, hi: float) -> np.ndarray:
    sizes = np.zeros((len(by_item.start), TOP + 1), np.int64)
    for item in range(len(sizes)):
        for at in range(by_item.start[item], by_item.start[item] + by_item.count[item]):
            band = int(_band(by_item.value[at], lo, hi))
            sizes[item, min(max(band, BOTTOM), TOP)] += 1  # a stored rating may be off scale
    return sizes


def _traits(sums: np.ndarray) -> np.ndarray:
    """From `_sums` over at least two ratings, to a column for each of TRAITS."""
    _, fame, fame2, off, off2, extreme = (sums / sums[:, :1]).T
    spreads = np.sqrt(np.maximum([fame2 - fame**2, off2 - off**2], 0))
    return np.stack([np.log(sums[:, 0]), fame, spreads[0], off, spreads[1], extreme], axis=1)


def _spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's median, and a standard deviation that a quarter of outliers cannot move."""
    ordered = np.sort(values, axis=0)
    half = len(values) // 2
    middle = (ordered[half] + ordered[-half - 1]) / 2
    gaps = np.sort(np.abs(values - middle), axis=0)
    return middle, gaps[len(values) * 2 // 3] / 0.97  # 2/3 of a normal lies within 0.97 σ


class _Population:
    """The traits of ordinary users, for each size of history."""

    def __init__(self, traits: np.ndarray) -> None:
        traits = traits[np.argsort(traits[:, 0], kind="stable")]
        sizes = traits[:, 0]
        self.overall = _spread(traits[:, :1])
        self.sizes = np.unique(sizes[np.linspace(0, len(sizes) - 1, HISTORY_SIZES).astype(int)])
        bands = [_spread(traits[self._near(sizes, size)]) for size in self.sizes]
        self.middle, self.spread = (np.array(column) for column in zip(*bands, strict=True))
        self.spread = np.maximum(self.spread, LEAST_SPREAD * traits.std(axis=0) + 1e-6)
        self.alike = _oddness(self.standard(traits))[1]
        """Where nearly everyone is the same, as in a file of likes, a bloc may be so too."""

    @staticmethod
    def _near(sizes: np.ndarray, size: float) -> np.ndarray:
        gap = np.abs(sizes - size)
        return gap <= max(NEAR_IN_SIZE, np.sort(gap)[min(FEWEST_NEAR, len(gap) - 1)])

    def standard(self, traits: np.ndarray) -> np.ndarray:
        """Each trait in standard deviations from that of users with as many ratings."""
        band = np.abs(traits[:, :1] - self.sizes).argmin(axis=1)
        scores = (traits - self.middle[band]) / self.spread[band]
        scores[:, :1] = (traits[:, :1] - self.overall[0]) / max(self.overall[1][0], LEAST_SPREAD)
        return scores


def _oddness(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each trait, how far a bloc is from the norm in nats: by position, and by likeness."""
    middle, spread = _spread(scores)
    spread = np.clip(spread, NARROWEST, 1)
    apart = np.minimum(middle**2 / 2, MOST_APART)
    apart[0] = 0  # the busy rate more of everything
    return apart, spread**2 / 2 - 0.5 - np.log(spread)


@kernel
def _most_shared(
    members: np.ndarray, item: int, by_user: Rows, items: int, mark: float
) -> np.ndarray:
    """For each other item, how many of the members gave it a mark."""
    given = np.zeros(items)
    for user in members:
        for at in range(by_user.start[user], by_user.start[user] + by_user.count[user]):
            given[by_user.index[at]] += by_user.value[at] == mark
    given[item] = 0
    return given


class _Screener:
    def __init__(self, domain: Domain, scale: Scale) -> None:
        self.domain, self.scale, self.by_item = domain, scale, domain.ratings.by_item
        self.counts, self.mean = domain.ratings.by_user.count, domain.ratings.mean() or 0.0
        self.sizes = _band_sizes(self.by_item, *scale)
        self.seasoned = self.counts >= SEASONED
        self.reason, self.reasons = np.zeros(len(self.counts)), []

    def candidates(self) -> list[tuple[int, int, float]]:
        """Each bloc's item and band, and its size over what the next mark suggests."""
        found, totals = [], self.sizes.sum(axis=0) + 1
        for band, beside in ((BOTTOM, BOTTOM + 1), (TOP, TOP - 1)):
            size = self.sizes[:, band]
            usual_ratio = max(totals[band] / totals[beside], 1)
            excess = size / ((self.sizes[:, beside] + NEXT_MARK_PADDING) * usual_ratio)
            large = (excess >= STANDS_OUT) | (size >= LEAST_SHARE * self.sizes.sum(axis=1))
            items = np.flatnonzero(large & (size >= SMALLEST_BLOC))
            found += [(int(item), band, excess[item]) for item in items]
        return sorted(found, key=lambda bloc: (-bloc[2], self.domain.items.rank[bloc[0]], bloc[1]))

    def run(self) -> Screening:
        blocs = self.candidates() if self.seasoned.sum() >= FEWEST_SEASONED else []
        if blocs:
            items, users = np.arange(len(self.sizes)), len(self.counts)
            self.sums = _sums(self.by_item, items, False, users, self.mean, *self.scale)
            self.veteran = 2 * self.counts[self.seasoned].mean()
            self.traits = _traits(self.sums[self.seasoned])
            self.population = _Population(self.traits)
            for bloc in blocs:
                self.judge(*bloc)
        flagged = np.flatnonzero(self.reason).astype(np.int32)
        return Screening(Weights(flagged, self.reason[flagged]), tuple(self.reasons))

    def judge(self, item: int, band: int, excess: float) -> None:
        raters, ratings = self.by_item.row(item)
        gap = np.abs(_band(ratings, *self.scale) - band)
        bloc, told = gap == 0, self.seasoned[raters]
        if (self.reason[raters[bloc]] > 0).mean() > 0.5:
            return  # caught already, and what is left of the bloc are bystanders
        scores, why = np.zeros((len(raters), len(TRAITS))), ""
        if (bloc & told).sum() >= max(SMALLEST_BLOC, bloc.sum() / 2):
            population = self.population
            if excess >= UNANIMOUS and bloc.sum() > len(self.traits) / SETS_THE_NORM:
                others = ~np.isin(np.flatnonzero(self.seasoned), raters[bloc])
                if others.sum() > FEWEST_OTHERS:
                    population = _Population(self.traits[others])
            own = _sums(self.by_item, np.array([item]), True, len(raters), self.mean, *self.scale)
            scores[told] = population.standard(_traits(self.sums[raters[told]] - own[told]))
            others = (gap > 1) & told  # those who gave the next mark may be the same attacker's
            if others.sum() < SMALLEST_BLOC:
                others = ~bloc & told
            why = _odd(scores[bloc & told], scores[others], excess, population)
        elif (
            excess >= UNANIMOUS and bloc.sum() >= NEW_BLOC and told[bloc].mean() < NEW_BLOC_SEASONED
        ):
            why = "new, with hardly another rating among them"
        if not why and excess < STANDS_OUT:
            return
        stars = float(np.median(ratings[bloc]))
        # Veterans do pan a film and its sequel alike.
        if not why and np.median(self.counts[raters[bloc]]) <= self.veteran:
            shared = _most_shared(
                raters[bloc], item, self.domain.ratings.by_user, len(self.sizes), stars
            )
            most = np.flatnonzero(shared == shared.max())
            other = int(most[self.domain.items.rank[most].argmin()])
            larger = max(bloc.sum(), self.sizes[other, band])
            if larger >= FEWEST_IN_LOCKSTEP and shared[other] >= IN_LOCKSTEP * larger:
                why = f"in lockstep on {self.domain.items.ids[other]} too"
        if why:
            middle, spread = _spread(scores[bloc])
            distances = (scores - middle) / np.maximum(spread, NARROWEST)
            unlike = (distances**2).sum(axis=1).round(9)
            # Some would have given the mark anyway: spare a few who are unlike the bloc.
            order = np.lexsort((self.domain.users.rank[raters[bloc]], -unlike[bloc]))
            spared = min((gap == 1).sum() // 2, (unlike[bloc] > UNLIKE_THE_BLOC).sum())
            caught = np.flatnonzero(bloc)[order[spared:]]
            if "lockstep" not in why and excess < UNANIMOUS:  # an attacker may vary the mark
                alike = (gap == 1) & told & (unlike < LIKE_THE_BLOC)
                caught = np.append(caught, np.flatnonzero(alike))
            name, caught = self.domain.items.ids[item], raters[caught]
            self.reasons.append(f"one of {len(caught):,} who gave {name} a {stars:g} and are {why}")
            self.reason[caught[self.reason[caught] == 0]] = len(self.reasons)


def _odd(bloc: np.ndarray, dissenters: np.ndarray, excess: float, population: _Population) -> str:
    """What is odd about a bloc's traits, if anything. The more unanimous, the less it takes."""
    apart, alike = _oddness(bloc)
    if len(dissenters) >= FEWEST_DISSENTERS:  # what all its raters share is down to the item
        middle = _spread(bloc)[0]
        apart = np.minimum(apart, (middle - _spread(dissenters)[0]) ** 2 / 2)
    theirs = _oddness(dissenters)[1] if len(dissenters) >= SMALLEST_BLOC else 0
    alike = np.maximum(alike - np.maximum(theirs, population.alike), 0)
    if alike.sum() < NICHE_LIKENESS and len(bloc) < NICHE_SIZE:
        apart = np.zeros_like(apart)
    needed = np.interp(excess, [1, UNANIMOUS], [ODD, ODD_IF_UNANIMOUS]) + CHANCE / len(bloc)
    if (apart + alike).sum() <= needed:
        return ""
    trait = int((apart + alike).argmax())
    how = "unlike other users" if apart[trait] > alike[trait] else "too alike"
    return f"{how} in {TRAITS[trait]}"


def screen(domain: Domain, scale: Scale) -> Screening:
    return _Screener(domain, scale).run()

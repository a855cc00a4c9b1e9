"""Predict and rank from the last fit, with every rating since then folded in."""

from typing import Any, NamedTuple

import numpy as np

from ...domains.matrix import Rows
from ...domains.settings import Settings
from ...domains.terms import CONTRIBUTION, Terms
from ...domains.world import Domain
from ..compiled import kernel
from ..neighbourhood import Evidence, Neighbourhood, Source
from ..predict import Estimates, vote
from ..terms import vote_terms, with_terms
from ..weights import Weights, place
from .factors import DOMAIN_BIAS, DOUBT, ITEM_BIAS, USER_BIAS, user_features
from .model import UNFITTED, Model
from .neighbours import DAMPING, STATED, leanings

POPULARITY = 2.0
"""In the score, the weight of an item's share of all ratings."""
LIKING, POPULAR_LIKING, MEDIOCRE = 0.15, 0.45, 0.7
"""How far liking tilts the whole score, its popular part, and an item below the mean."""


class Items:
    """Each item's bias and number of credible ratings in one sub-domain, as they are now."""

    def __init__(self, domain: Domain, model: Model, flagged: Weights, settings: Settings) -> None:
        self.model, self.flagged, self.version = model, flagged, -1
        self.position, first, known = model.span(domain.name)
        self.first, self.known = first, known
        self.spread = model.spread or (settings.scale.hi - settings.scale.lo) * 0.3
        self.say = np.ones(int(flagged.users.max(initial=-1)) + 1, bool)
        self.say[flagged.users] = False
        self.bias, self.raters = np.zeros(0), np.zeros(0, np.int64)

    @classmethod
    def of(cls, evidence: Evidence, settings: Settings) -> "Items":
        domain, model, flagged = (
            evidence.domain,
            evidence.model or UNFITTED,
            evidence.direct_distrust,
        )
        held = domain.cache.get(cls)
        if held is None or held.model is not model or held.flagged is not flagged:
            domain.cache[cls] = held = cls(domain, model, flagged, settings)
        if (
            held.version != domain.ratings.version
            or len(held.bias) != len(domain.items)
            or held.position < 0
        ):
            held._update(domain, settings)
        return held

    def _update(self, domain: Domain, settings: Settings) -> None:
        model, ratings, size = self.model, domain.ratings, len(domain.items)
        changes, fitted = ratings.changes_since(self.version), self.position >= 0
        mean = model.means[self.position] if fitted else ratings.mean()
        self.mean = settings.scale.mid if mean is None else mean
        self.new = model.new_item_prior[self.position] if fitted else 0.0
        if changes is None or not fitted or len(self.bias) != size:
            items, self.bias, self.raters = (
                np.arange(size),
                np.zeros(size),
                np.zeros(size, np.int64),
            )
        else:
            items = np.array([item for _, item, _ in changes], np.int64)
        span = slice(self.first, self.first + self.known)
        self.bias[items], self.raters[items] = _item_biases(
            items, ratings.by_item, self.say, model.users, model.items[span],
            model.item_prior[span], DOMAIN_BIAS + self.position, self.new, self.mean, self.spread,
            model.noise / model.item_width,
        )  # fmt: skip
        self.version = ratings.version


@kernel
def _item_biases(
    items: np.ndarray, by_item: Rows, say: np.ndarray, users: np.ndarray, vectors: np.ndarray,
    priors: np.ndarray, home: int, new: float, mean: float, spread: float, damping: float,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    biases, raters = np.empty(len(items)), np.zeros(len(items), np.int64)
    for slot, item in enumerate(items):
        total = damping * (priors[item] if item < len(priors) else new)
        for at in range(by_item.start[item], by_item.start[item] + by_item.count[item]):
            user = by_item.index[at]
            if user < len(say) and not say[user]:
                continue
            total += (by_item.value[at] - mean) / spread
            raters[slot] += 1
            if user < len(users) and item < len(vectors):
                for column in range(USER_BIAS, users.shape[1]):
                    total -= users[user, column] * vectors[item, column]
            elif user < len(users):
                total -= users[user, USER_BIAS] + (users[user, home] if home >= DOMAIN_BIAS else 0)
        biases[slot] = total / (raters[slot] + damping)
    return biases, raters


@kernel
def reach(squares: Any, count: Any, noise: float) -> Any:
    """The log of how much more widely a user's ratings scatter than is usual."""
    return np.log((squares / noise + 8) / (count + 8))


@kernel
def _fold_in(
    rows: np.ndarray, homes: np.ndarray, left: np.ndarray, items: np.ndarray, doubt: np.ndarray,
    company: np.ndarray, slopes: np.ndarray, widths: np.ndarray, noise: float,
) -> tuple[np.ndarray, float]:  # fmt: skip
    """A user's vector and reach. `left` is each rating less its item's bias. Row -1 is new."""
    columns, kept = len(widths), np.zeros((1, company.shape[1]))
    normal, pull, x = np.zeros((columns, columns)), np.zeros(columns), np.zeros(columns)
    extra, squares = np.zeros(columns), 0.0
    for at in range(len(rows)):
        for column in range(USER_BIAS, columns):
            if rows[at] >= 0:
                x[column] = items[rows[at], column]
                extra[column] += DOUBT * doubt[rows[at], column]
            else:
                x[column] = column == USER_BIAS or column == DOMAIN_BIAS + homes[at]
        for column in range(kept.shape[1] if rows[at] >= 0 else 0):
            kept[0, column] += company[rows[at], column]
        squares += left[at] ** 2
        for column in range(USER_BIAS, columns):
            pull[column] += x[column] * left[at]
            for other in range(columns):
                normal[column, other] += x[column] * x[other]
    features, prior = user_features(kept, np.full(1, len(rows), np.int64))[0], np.zeros(columns)
    for column in range(columns):
        for feature in range(len(features)):
            prior[column] += features[feature] * slopes[feature, column]
    own = prior.copy()
    for _ in range(25):  # Gauss-Seidel, on a system of a dozen unknowns
        for column in range(columns):
            if widths[column] > 0:
                rest = pull[column] + prior[column] * noise / widths[column]
                for other in range(columns):
                    rest -= normal[column, other] * own[other] * (other != column)
                own[column] = rest / (
                    normal[column, column] + extra[column] + noise / widths[column]
                )
    for column in range(columns):
        squares -= 2 * own[column] * pull[column]
        for other in range(columns):
            squares += own[column] * normal[column, other] * own[other]
    return own, reach(max(squares, 0.0), len(rows), noise)


class Profile(NamedTuple):
    """One user, as all their current ratings show them."""

    items: Items
    generosity: float
    tastes: np.ndarray
    reach: float
    visited: np.ndarray
    """The rated items that the fit knows, in its numbering."""


@kernel
def _placed(
    rated: np.ndarray,
    ratings: np.ndarray,
    biases: np.ndarray,
    first: int,
    known: int,
    mean: float,
    spread: float,
    new: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Some ratings' rows in the model, and what their items' biases leave of them."""
    rows, left = np.empty(len(rated), np.int64), np.empty(len(rated))
    for at, item in enumerate(rated):
        rows[at] = first + item if 0 <= item < known else -1
        left[at] = (ratings[at] - mean) / spread - (
            biases[item] if 0 <= item < len(biases) else new
        )
    return rows, left


def _profile(evidence: Evidence, settings: Settings) -> Profile:
    items, domain = Items.of(evidence, settings), evidence.domain
    model, own = items.model, domain.ratings.by_user.row(evidence.user)
    parts = [
        (
            *_placed(
                *own, items.bias, items.first, items.known, items.mean, items.spread, items.new
            ),
            items.position,
        )
    ]
    for name, (rated, ratings) in sorted(evidence.rated.items()):
        if name != domain.name and len(rated):
            at, first, known = model.span(name)
            mean, new = (
                (model.means[at], model.new_item_prior[at]) if at >= 0 else (items.mean, 0.0)
            )
            biases = model.items[first : first + known, ITEM_BIAS]
            parts.append(
                (*_placed(rated, ratings, biases, first, known, mean, items.spread, new), at)
            )
    rows, left, _ = (
        parts[0]
        if len(parts) == 1
        else (*map(np.concatenate, list(zip(*parts, strict=True))[:2]), 0)
    )
    homes = np.array([home for *_, home in parts]).repeat([len(part[0]) for part in parts])
    vector, scatter = _fold_in(
        rows,
        homes,
        left,
        model.items,
        model.item_doubt,
        model.company,
        model.user_slopes,
        model.user_widths,
        model.noise,
    )
    generosity = vector[USER_BIAS] + (
        vector[DOMAIN_BIAS + items.position] if items.position >= 0 else 0
    )
    return Profile(
        items, float(generosity), vector[DOMAIN_BIAS + len(model.domains) :], scatter, rows
    )


@kernel
def blend_parts(
    bias: np.ndarray,
    generosity: np.ndarray,
    taste: np.ndarray,
    votes: np.ndarray,
    reaches: np.ndarray,
) -> np.ndarray:
    """The columns of PARTS. The last six bend the sum of the first, as the ends of a scale do."""
    parts = np.empty((len(bias), 10))
    for at in range(len(bias)):
        b, g, t, r = bias[at], generosity[at], taste[at], reaches[at]
        total = min(max(b + g + t, -1.6), 1.2)  # beyond what is seen, the cube would turn back
        for column, part in enumerate(
            (b, g, t, votes[at], 1.0, b * g, total**2, total**3, b * r, t * r)
        ):
            parts[at, column] = part
    return parts


@kernel
def _tastes(
    items: np.ndarray, vectors: np.ndarray, first: int, known: int, tastes: np.ndarray
) -> np.ndarray:
    found, skip = np.zeros(len(items)), vectors.shape[1] - len(tastes)
    for slot, item in enumerate(items):
        for factor in range(len(tastes) if item < known else 0):
            found[slot] += tastes[factor] * vectors[first + item, skip + factor]
    return found


def _parts(me: Profile, items: np.ndarray | None, votes: np.ndarray) -> np.ndarray:
    """(items, PARTS), in stars. None stands for one item that nobody has rated."""
    known = me.items
    if items is None:
        bias, taste = np.array([known.new]), np.zeros(1)
    else:
        bias, taste = (
            known.bias[items],
            _tastes(items, known.model.items, known.first, known.known, me.tastes),
        )
    own = np.empty((2, len(bias)))
    own[0], own[1] = me.generosity, me.reach
    return blend_parts(bias, own[0], taste, votes / known.spread, own[1]) * (
        known.model.blend * known.spread
    )


def weigh(evidence: Evidence, settings: Settings) -> Neighbourhood:
    me, size = _profile(evidence, settings), len(evidence.domain.ratings.means)
    weight = np.zeros(size)
    place(weight, evidence.local.users, evidence.local.values)
    if len(evidence.direct_trust):
        weight += STATED * evidence.direct_trust.dense(size)
    unknown = me.items.mean + float(_parts(me, None, np.zeros(1)).sum())
    ratings = evidence.domain.ratings
    return Neighbourhood(
        evidence,
        min(max(unknown, settings.scale.lo), settings.scale.hi),
        weight,
        settings.neighbours,
        [
            Source("similarity", "strays from the crowd as the user does"),
            Source("stated trust", "the user says that they trust them", evidence.direct_trust),
        ],
        damping=DAMPING,
        offsets=lambda items: leanings(items, ratings.by_item, ratings.means, me.items.say),
        foe="flagged as a fake account; see `suspects`",
        formula="A neighbour adds in proportion to weight × (rating − what was expected of them).",
        extra=me,
    )


def _context(hood: Neighbourhood) -> dict[str, float]:
    effects = hood.extra.items.model.effects.get(hood.evidence.domain.name, {})
    return {tag: effects[tag] for tag in hood.evidence.tags.split(";") if tag in effects}


def predict(hood: Neighbourhood, items: np.ndarray, settings: Settings) -> Estimates:
    me: Profile = hood.extra
    parts = _parts(me, items, vote(hood, items)[0])
    return Estimates(
        parts.sum(axis=1) + (me.items.mean + sum(_context(hood).values())), me.items.raters[items]
    )


@kernel
def _interest(visited: np.ndarray, links: Rows, first: int, size: int, known: int) -> np.ndarray:
    interest = np.zeros(size)
    for row in visited:
        if 0 <= row < len(links.start):
            for at in range(links.start[row], links.start[row] + links.count[row]):
                item = links.index[at] - first
                if 0 <= item < known:
                    interest[item] += links.value[at]
    return interest


def score(hood: Neighbourhood, items: np.ndarray, settings: Settings) -> np.ndarray:
    """Roughly the chance, in per cent, that the user will visit an item and like it."""
    me: Profile = hood.extra
    known, model = me.items, me.items.model
    interest = _interest(me.visited, model.visits.rows, known.first, len(known.bias), known.known)
    share = POPULARITY / (max(model.ratings, known.raters.sum()) + 20)
    liking = known.bias[items] + _tastes(items, model.items, known.first, known.known, me.tastes)
    popular = share * (known.raters[items] + 0.1) * np.exp(POPULAR_LIKING * liking)
    mediocre = MEDIOCRE * np.minimum(liking + 0.1, 0)
    return 100 * (np.maximum(interest[items], 0) + popular) * np.exp(LIKING * liking + mediocre)


def explain(
    hood: Neighbourhood, before: Neighbourhood, items: np.ndarray, settings: Settings
) -> Terms:
    me: Profile = hood.extra
    terms, parts = (
        vote_terms(hood, before, items, settings),
        _parts(me, items, np.zeros(len(items))),
    )
    terms.table[:, CONTRIBUTION] *= me.items.model.blend[3]
    named = {
        ("item bias", "how credible raters rate it, allowing for their habits"): parts[:, 0],
        ("user bias", "how the user rates, here and in the other sub-domains"): parts[:, 1],
        ("taste", "how its learned factors suit the user's"): parts[:, 2],
        ("calibration", "the bend near the ends of the scale, learned on held-out ratings"): parts[
            :, 4:
        ].sum(axis=1),
        **{
            (
                "context",
                f"the learned effect of {tag}".replace("{", "{{").replace("}", "}}"),
            ): effect
            for tag, effect in _context(hood).items()
        },
    }
    return with_terms(terms, len(items), named, base=me.items.mean, base_is="mean of all")

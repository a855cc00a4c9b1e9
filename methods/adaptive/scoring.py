"""Predict, rank and explain from a user's profile."""

from typing import Any

import numpy as np

from ...common.settings import Settings
from ...domains.sparse import Rows
from ...domains.terms import CONTRIBUTION, Terms
from ..kernels.compiled import kernel
from ..kernels.lookup import place
from ..neighbourhood import Evidence, Neighbourhood, Origin
from ..paper.prediction import Estimates, vote
from ..paper.terms import vote_terms, with_terms
from .model import BIAS, FIRST_BEND, GENEROSITY, TASTE, VOTES
from .neighbours import DAMPING, STATED, leanings
from .profile import Profile, profile

POPULARITY = 2.0
"""In the score, the weight of an item's share of all ratings."""
LIKING, POPULAR_LIKING, MEDIOCRE = 0.15, 0.45, 0.7
"""How far liking tilts the whole score, its popular part, and an item below the mean."""
DISLIKED = 4.0
"""And an item that the user would rate below the middle of the scale, however popular it is."""
NEAR_THE_MEAN = 0.1
"""In standard deviations: an item this little below the mean is not yet mediocre."""
ITEM_PADDING, TOTAL_PADDING = 0.1, 20
"""Added to an item's number of ratings and to that of all, so that a new item has a share."""
LOWEST_TOTAL, HIGHEST_TOTAL = -1.6, 1.2
"""Beyond these, which ratings seldom reach, the cube would turn back."""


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
        total = min(max(b + g + t, LOWEST_TOTAL), HIGHEST_TOTAL)
        row = b, g, t, votes[at], 1.0, b * g, total**2, total**3, b * r, t * r
        for column, part in enumerate(row):
            parts[at, column] = part
    return parts


@kernel
def _tastes(
    items: np.ndarray, vectors: np.ndarray, first: int, known: int, tastes: np.ndarray
) -> np.ndarray:
    found, skip = np.zeros(len(items)), vectors.shape[1] - len(tastes)
    for slot, item in enumerate(items):
        if item < known:
            for factor in range(len(tastes)):
                found[slot] += tastes[factor] * vectors[first + item, skip + factor]
    return found


@kernel
def _in_stars(
    bias: np.ndarray, generosity: float, taste: np.ndarray, votes: np.ndarray, reach: float,
    blend: np.ndarray, spread: float,
) -> np.ndarray:  # fmt: skip
    """`blend_parts` for one user, with each part times its weight."""
    generosities, reaches = np.full(len(bias), generosity), np.full(len(bias), reach)
    parts = blend_parts(bias, generosities, taste, votes / spread, reaches)
    for at in range(len(parts)):
        for column in range(len(blend)):
            parts[at, column] *= blend[column] * spread
    return parts


def _parts(me: Profile, items: np.ndarray | None, votes: np.ndarray) -> np.ndarray:
    """(items, PARTS), in stars. None stands for one item that nobody has rated."""
    known = me.items
    if items is None:
        bias, taste = np.array([known.new]), np.zeros(1)
    else:
        bias = known.bias[items]
        taste = _tastes(items, known.model.items, known.first, known.known, me.tastes)
    return _in_stars(bias, me.generosity, taste, votes, me.reach, known.model.blend, known.spread)


def weigh(evidence: Evidence, settings: Settings) -> Neighbourhood:
    me, size = profile(evidence, settings), len(evidence.domain.ratings.means)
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
            Origin("similarity", "strays from the crowd as the user does"),
            Origin("stated trust", "the user says that they trust them", evidence.direct_trust),
        ],
        damping=DAMPING,
        offsets=lambda items: leanings(items, ratings.by_item, ratings.means, me.items.say),
        foe="flagged as a fake account; see `suspects`",
        formula="A neighbour adds in proportion to weight × (rating − what was expected of them).",
        extra=me,
    )


def _context(neighbourhood: Neighbourhood) -> dict[str, float]:
    effects = neighbourhood.extra.items.model.effects.get(neighbourhood.evidence.domain.name, {})
    return {tag: effects[tag] for tag in neighbourhood.evidence.tags.split(";") if tag in effects}


def predict(neighbourhood: Neighbourhood, items: np.ndarray, settings: Settings) -> Estimates:
    me: Profile = neighbourhood.extra
    parts = _parts(me, items, vote(neighbourhood, items, base=0.0).prediction)
    base = me.items.mean + sum(_context(neighbourhood).values())
    return Estimates(parts.sum(axis=1) + base, me.items.raters[items])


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


def score(neighbourhood: Neighbourhood, items: np.ndarray, settings: Settings) -> np.ndarray:
    """Roughly the chance, in per cent, that the user will visit an item and like it."""
    me: Profile = neighbourhood.extra
    known, model = me.items, me.items.model
    interest = _interest(me.visited, model.visits.rows, known.first, len(known.bias), known.known)
    share = POPULARITY / (max(model.ratings, known.raters.sum()) + TOTAL_PADDING)
    liking = known.bias[items] + _tastes(items, model.items, known.first, known.known, me.tastes)
    popular = share * (known.raters[items] + ITEM_PADDING) * np.exp(POPULAR_LIKING * liking)
    mediocre = MEDIOCRE * np.minimum(liking + NEAR_THE_MEAN, 0)
    above_mid = liking + (me.generosity + (known.mean - settings.scale.mid) / known.spread)
    mediocre += DISLIKED * np.minimum(above_mid, 0)
    return 100 * (np.maximum(interest[items], 0) + popular) * np.exp(LIKING * liking + mediocre)


def explain(
    neighbourhood: Neighbourhood, before: Neighbourhood, items: np.ndarray, settings: Settings
) -> Terms:
    me: Profile = neighbourhood.extra
    terms = vote_terms(neighbourhood, before, items, settings)
    terms.table[:, CONTRIBUTION] *= me.items.model.blend[VOTES]
    parts = _parts(me, items, np.zeros(len(items)))
    bias, generosity, taste = parts[:, BIAS], parts[:, GENEROSITY], parts[:, TASTE]
    bend = parts[:, FIRST_BEND:].sum(axis=1)
    named: dict[tuple[str, str], Any] = {
        ("item bias", "how credible raters rate it, allowing for their habits"): bias,
        ("user bias", "how the user rates, here and in the other sub-domains"): generosity,
        ("taste", "how its learned factors suit the user's"): taste,
        ("calibration", "the bend near the ends of the scale, learned on held-out ratings"): bend,
    }
    for tag, effect in _context(neighbourhood).items():
        named["context", f"the learned effect of {tag}"] = effect
    return with_terms(terms, len(items), named, base=me.items.mean, base_is="mean of all")

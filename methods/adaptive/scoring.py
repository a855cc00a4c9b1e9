"""Predict and explain from a user's profile."""

from typing import Any

import numpy as np

from ...common.settings import Settings
from ...domains.terms import CONTRIBUTION, SLOT, Terms
from ..kernels.lookup import add
from ..neighbourhood import Evidence, Neighbourhood, Origin
from ..paper.prediction import Estimates, vote
from ..paper.terms import vote_terms, with_terms
from .blend import (
    BIAS,
    FIRST_BEND,
    GENEROSITY,
    TASTE,
    Voters,
    before_the_vote,
    parts_in_stars,
    shares_of_the_vote,
)
from .factors import FACTORS
from .neighbours import DAMPING, STATED, leanings
from .profile import Profile, profile

_A_NEW_ITEM = np.array([-1])
_ALIKE = Origin("similarity", "strays from the crowd as the user does: {domains}")


def shares_elsewhere(evidence: Evidence) -> dict[str, float]:
    """Likeness in another sub-domain counts as far as its ratings go with these (eq. 2).

    The weights add up, unlike eq. 4's, as each already says how much evidence lies behind it.
    """
    target, correlations = evidence.domain.name, evidence.domain_weights
    return {
        name: min(correlations[name] / correlations[target], 1.0)
        for name in sorted(evidence.similarities)
        if name != target and name in correlations
    }


def weigh(evidence: Evidence, settings: Settings) -> Neighbourhood:
    me, ratings = profile(evidence, settings), evidence.domain.ratings
    layers = [
        (evidence.similarities[name], share) for name, share in shares_elsewhere(evidence).items()
    ]
    weight = np.zeros(len(ratings.means))
    for layer, share in [(evidence.local, 1.0), *layers, (evidence.direct_trust, STATED)]:
        if len(layer.users):
            add(weight, layer.users, layer.values, share)
    unknown = before_the_vote(_A_NEW_ITEM, me.items.places, me.person).item()
    return Neighbourhood(
        evidence,
        min(max(unknown, settings.scale.lo), settings.scale.hi),
        weight,
        settings.neighbours,
        [
            _ALIKE,
            Origin("stated trust", "the user says that they trust them", evidence.direct_trust),
        ],
        damping=DAMPING,
        offsets=lambda items: leanings(items, ratings.by_item, ratings.means, me.items.say),
        foe="banned; see `suspects`",
        formula="A neighbour adds in proportion to weight × (rating − what was expected of them).",
        extra=me,
    )


def voters_of(neighbourhood: Neighbourhood) -> Voters:
    """For a neighbourhood that `weigh` made."""
    known, ratings = neighbourhood.extra.items, neighbourhood.evidence.domain.ratings
    return Voters(
        neighbourhood.order.users, neighbourhood.weight, neighbourhood.order, neighbourhood.k,
        ratings.by_user, ratings.by_item, ratings.means, known.say, known.leanings,
    )  # fmt: skip


def context_effects(
    neighbourhood: Neighbourhood, items: np.ndarray
) -> dict[str, tuple[float, np.ndarray]]:
    """For each tag of the context that the fit knows: what it adds anywhere, and at each item."""
    evidence = neighbourhood.evidence
    return neighbourhood.extra.items.context_effects(evidence.tags, evidence.domain.name, items)


def the_vote(neighbourhood: Neighbourhood, items: np.ndarray) -> np.ndarray:
    """What the neighbours add to each prediction, in stars."""
    if not len(neighbourhood.order.users):
        return np.zeros(len(items))
    votes = vote(neighbourhood, items, base=0.0).prediction
    return votes * shares_of_the_vote(items, votes, neighbourhood.extra.items.places)


def predict(neighbourhood: Neighbourhood, items: np.ndarray, settings: Settings) -> Estimates:
    me, evidence = neighbourhood.extra, neighbourhood.evidence
    stars = before_the_vote(items, me.items.places, me.person)
    if evidence.tags:
        stars += me.items.added_by(evidence.tags, evidence.domain.name, items)
    return Estimates(stars + the_vote(neighbourhood, items), me.items.raters[items])


def _votes_in_stars(terms: Terms, me: Profile, items: np.ndarray) -> None:
    """Turn the neighbours' contributions into what `the_vote` makes of them."""
    if len(terms.table):
        slots, contributions = terms.table[:, SLOT].astype(int), terms.table[:, CONTRIBUTION]
        votes = np.bincount(slots, contributions, len(items))
        contributions *= shares_of_the_vote(items, votes, me.items.places)[slots]


def explain(
    neighbourhood: Neighbourhood, before: Neighbourhood, items: np.ndarray, settings: Settings
) -> Terms:
    me: Profile = neighbourhood.extra
    terms = vote_terms(neighbourhood, before, items, settings)
    _votes_in_stars(terms, me, items)
    parts = parts_in_stars(items, me.items.places, me.person)
    bias, generosity, taste = parts[BIAS], parts[GENEROSITY], parts[TASTE]
    bend = parts[FIRST_BEND:].sum(axis=0)
    named: dict[tuple[str, str], Any] = {
        ("item bias", "how good it is, by the catalogue and its raters' earned trust"): bias,
        ("user bias", "how the user rates, here and in the other sub-domains"): generosity,
        ("taste", "how its learned factors suit the user's"): taste,
        ("calibration", "the bend near the ends of the scale, learned on held-out ratings"): bend,
    }
    if len(me.suits):
        suits = me.taste_in_stars * me.suits[items]
        taste[:] = me.taste_in_stars * me.items.vectors[items, FACTORS:] @ me.tastes
        named["traits", "how the user rates places with its tags, prices and area"] = suits
    for tag, (anywhere, here) in context_effects(neighbourhood, items).items():
        named["context", f"the learned effect of {tag}"] = anywhere + here
    return with_terms(terms, len(items), named, base=me.items.mean, base_is="mean of all")

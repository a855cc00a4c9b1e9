"""Who votes in eq. 8 and 10, and with what weight. The quotient is `formulas.predicted_rating`."""

from copy import copy
from typing import NamedTuple

import numpy as np

from ...common.errors import InputError
from ...common.settings import Settings
from ...domains.world import Domain
from ..kernels.best import EPSILON, Order, order_of
from ..kernels.lookup import clear
from ..kernels.votes import vote_by_item, vote_by_neighbour
from ..neighbourhood import SIMILARITY, Evidence, Neighbourhood, trust_origins

# For this share of a catalogue above this size, voting by neighbour is cheaper than by item.
_LONG_LIST = 0.25
_SMALL_CATALOGUE = 100


class Estimates(NamedTuple):
    prediction: np.ndarray
    """float64 (items,)"""
    support: np.ndarray
    """int64 (items,): how many neighbours took part. An item with none is not covered."""


def weigh(evidence: Evidence, settings: Settings) -> Neighbourhood:
    """The weights of eq. 8: t(a,u) for the trusted users, R^T, and eq. 4's w(a,u) for the others.

    The print puts R^T's threshold on the correlation. We put it on trust, direct or propagated, as
    is usual in this field, and `literal` has the other reading. R⁺, the users with a positive
    weight, is picked out when they vote.
    """
    layers = evidence.overall, evidence.propagated_trust, evidence.direct_trust
    neighbourhood = Neighbourhood.of(evidence, settings, *layers)
    neighbourhood.sources = [SIMILARITY, *trust_origins(evidence)]
    if settings.stand_ins and len(evidence.reputation):
        neighbourhood.stand_ins = _reputable(evidence, settings)
    return neighbourhood


def without_distrusted(everyone: Neighbourhood, settings: Settings) -> Neighbourhood:
    """Eq. 10: eq. 8 without the distrusted, R^D. Its sums run over R^T − R^D and R⁺ − R^T − R^D.

    The paper's text weighs the second set by CPCC. We keep w(a,u), as its formula does.
    """
    everyone.order, everyone.stand_in_order = _orders(everyone)
    user = everyone.evidence.user
    distrusted = [relation.users for relation in everyone.evidence.distrust if len(relation.users)]
    weight, stand_ins = _zeroed(everyone.weight, distrusted, user), everyone.stand_ins
    if stand_ins is not None:
        stand_ins = _zeroed(stand_ins, distrusted, user)
    if settings.neighbours_per == "user":
        weight = _only_the_best(weight, everyone.order, everyone.k)
    if weight is everyone.weight and stand_ins is everyone.stand_ins:  # nobody was removed
        return everyone
    remaining = copy(everyone)
    remaining.weight, remaining.stand_ins = weight, stand_ins
    return remaining


def predict(neighbourhood: Neighbourhood, items: np.ndarray, settings: Settings) -> Estimates:
    """Eq. 8 for each item, over its k best raters. Stand-ins vote where no neighbour does."""
    return with_stand_ins(neighbourhood, items, vote(neighbourhood, items, neighbourhood.base))


def vote(neighbourhood: Neighbourhood, items: np.ndarray, base: float) -> Estimates:
    """The neighbours' vote on each item, with `base` as m_a."""
    domain = neighbourhood.evidence.domain
    ratings, size = domain.ratings, len(domain.items)
    voting = neighbourhood.weight, neighbourhood.order, neighbourhood.k, neighbourhood.damping
    base, offsets = float(base), neighbourhood.offsets_of(items)
    if size > _SMALL_CATALOGUE and len(items) > _LONG_LIST * size:
        by_user = ratings.by_user
        found = vote_by_neighbour(items, base, *voting, by_user, ratings.means, size, offsets)
    else:
        found = vote_by_item(items, base, *voting, ratings.by_item, ratings.means, offsets)
    return Estimates(*found)


def with_stand_ins(neighbourhood: Neighbourhood, items: np.ndarray, voted: Estimates) -> Estimates:
    """Fill in the stand-ins' vote on the items that the neighbours' vote left uncovered."""
    if neighbourhood.stand_ins is None or voted.support.all():
        return voted
    rest = (voted.support == 0).nonzero()[0]
    ratings = neighbourhood.evidence.domain.ratings
    voted.prediction[rest], voted.support[rest] = vote_by_item(
        items[rest],
        float(neighbourhood.base),
        neighbourhood.stand_ins,
        neighbourhood.stand_in_order,
        neighbourhood.k,
        neighbourhood.damping,
        ratings.by_item,
        ratings.means,
        np.zeros(len(rest)),
    )
    return voted


def _zeroed(weight: np.ndarray, distrusted: list[np.ndarray], user: int) -> np.ndarray:
    """The weights with 0 for the distrusted, and for a: nobody is their own neighbour."""
    weighs_self = 0 <= user < len(weight) and weight[user] != 0
    if distrusted or weighs_self:
        weight = weight.copy()
    for users in distrusted:
        clear(weight, users)
    if weighs_self:
        weight[user] = 0
    return weight


def _only_the_best(weight: np.ndarray, order: Order, k: int) -> np.ndarray:
    """The weights with 0 for all but the k best users."""
    best_first = order.users[weight[order.users] > 0]
    weight = weight.copy()
    weight[best_first[k:]] = 0
    return weight


def _reputable(evidence: Evidence, settings: Settings) -> np.ndarray:
    """O(u) for each user with whom it reaches θ. It is the same for all queries until a refresh."""
    ratings, floor = evidence.domain.ratings, settings.trust_threshold - EPSILON
    wanted = evidence.reputation, len(ratings.means), floor
    held = ratings.cache.get(_reputable)
    if held is None or held[0] != wanted:
        held = wanted, evidence.reputation.dense(len(ratings.means), floor)
        ratings.cache[_reputable] = held
    return held[1]


def _orders(neighbourhood: Neighbourhood) -> tuple[Order, Order]:
    """The neighbours, and the stand-ins, by falling weight."""
    domain = neighbourhood.evidence.domain
    if neighbourhood.weight.shape != domain.ratings.means.shape:
        raise InputError("The weigh stage must give one weight for each of domain.ratings.means.")
    order = order_of(neighbourhood.weight, domain.users.rank)
    if neighbourhood.stand_ins is None:
        return order, order
    return order, _stand_in_order(neighbourhood.stand_ins, domain)


def _stand_in_order(stand_ins: np.ndarray, domain: Domain) -> Order:
    """Stand-ins are many and seldom change, so they are sorted again only if they have."""
    weights = np.ascontiguousarray(stand_ins).data  # as bytes, they compare twice as fast
    held = domain.ratings.cache.get(_stand_in_order)
    if held is None or held[0] != weights:
        held = bytearray(weights), order_of(stand_ins, domain.users.rank)
        domain.ratings.cache[_stand_in_order] = held
    return held[1]

"""The score of an item in a top-n list, and a short cut to the best items."""

import numpy as np

from ...common.settings import Settings
from ...domains.world import Domain
from ..kernels.top_items import raise_ceilings, still_in_the_running
from ..neighbourhood import Neighbourhood
from .prediction import Estimates, vote, with_stand_ins


def by_prediction(
    neighbourhood: Neighbourhood, items: np.ndarray, estimates: Estimates, settings: Settings
) -> np.ndarray:
    """The paper's score: the prediction itself."""
    return estimates.prediction


def contenders(
    neighbourhood: Neighbourhood, items: np.ndarray, n: int, settings: Settings
) -> tuple[np.ndarray, Estimates]:
    """`predict`, for only those items that may have one of the n highest predictions.

    In a sparse world most items are left to the stand-ins, and few of those stand a chance.
    """
    domain, base = neighbourhood.evidence.domain, neighbourhood.base
    prediction, support = vote(neighbourhood, items, base)
    raters, rank = domain.ratings.by_item.count, domain.items.rank
    kept = still_in_the_running(
        items, prediction, support, base, _ceilings(domain), raters, rank, *settings.scale, n
    )
    items = items[kept]
    return items, with_stand_ins(neighbourhood, items, Estimates(prediction[kept], support[kept]))


def _ceilings(domain: Domain) -> np.ndarray:
    """For each item, a bound on how far any rater lies above their own mean. No vote exceeds it."""
    ratings = domain.ratings
    version, ceilings = domain.cache.get(_ceilings, (-1, np.empty(0)))
    if version == ratings.version and len(ceilings) == len(domain.items):
        return ceilings
    changes = ratings.changes_since(version)
    if changes is None:
        ceilings = np.zeros(len(domain.items))
        users = np.arange(len(ratings.means))
    else:
        ceilings = np.append(ceilings, np.zeros(len(domain.items) - len(ceilings)))
        users = np.array([user for user, _, _ in changes], np.int64)
    raise_ceilings(ceilings, users, ratings.by_user, ratings.means)
    domain.cache[_ceilings] = ratings.version, ceilings
    return ceilings

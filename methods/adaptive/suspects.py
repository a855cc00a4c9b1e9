"""Rank every account by how fake it looks."""

import numpy as np
import pandas as pd

from ...common.scale import Scale
from ...domains.sparse import Rows
from ...domains.world import Domain, World
from ..kernels.best import KEYS_PER_UNIT, best, key_of
from ..kernels.compiled import kernel
from .screening import screen

PARTNERS = 10
"""How many of a user's closest partners count."""
PADDING = 2.0
"""Added to a number of ratings before dividing by it, so that a few prove little."""
FLAGGED = 0.5
"""The scores from here up are of the accounts that screening has flagged."""
MOST_UNFLAGGED = 0.98 * FLAGGED
UNREMARKABLE = 0.1


@kernel
def _lockstep(by_user: Rows, by_item: Rows, lo: float, hi: float) -> np.ndarray:
    """The share of each user's history that is extreme marks in common with close partners."""
    users = len(by_user.start)
    found, shared, closeness = np.zeros(users), np.zeros(users), np.empty(users)
    met, ties = np.empty(users + 1, np.uint32), np.arange(users)
    for user in range(users):
        size = 0
        for own in range(by_user.start[user], by_user.start[user] + by_user.count[user]):
            item, mark = by_user.index[own], by_user.value[own]
            if lo < mark < hi:
                continue
            first = np.uint64(by_item.start[item])
            for at in range(first, first + np.uint64(by_item.count[item])):
                other = np.uint32(by_item.index[at])
                same = (by_item.value[at] == mark) & (other != user)
                met[np.uint64(size)] = other
                size += same & (shared[other] == 0)
                shared[other] += same
        for at, other in enumerate(met[:size]):
            sizes = (by_user.count[user] + PADDING) * (by_user.count[other] + PADDING)
            closeness[at] = (shared[other] - 1) / np.sqrt(sizes)
            shared[other] = 0
        for at in best(met[:size], closeness, ties, PARTNERS):
            found[user] += key_of(closeness[at]) / KEYS_PER_UNIT / PARTNERS
    return found


def lockstep_exposure(domain: Domain, scale: Scale) -> np.ndarray:
    """From 0 to 1: how far a user's extreme marks go to items that accounts in lockstep mark so."""
    matrix, ratings = domain.ratings, domain.ratings.packed()
    extreme = (ratings.value <= scale.lo) | (ratings.value >= scale.hi)
    lockstep = _lockstep(matrix.by_user, matrix.by_item, scale.lo, scale.hi)
    tainted = np.bincount(ratings.index, lockstep[ratings.owner] * extreme, len(domain.items))
    tainted = tainted / (matrix.by_item.count + PADDING)
    totals = np.bincount(ratings.owner, tainted[ratings.index] * extreme, ratings.size)
    return totals / (ratings.count + 1)


def suspects(world: World, scale: Scale) -> pd.DataFrame:
    """Every user, most suspect first. From a score of 0.5, `adaptive` ignores their ratings."""
    score, reason = np.zeros(len(world.users)), np.full(len(world.users), "", object)
    for name, domain in sorted(world.domains.items()):
        screening = screen(domain, scale)
        flagged, reasons = screening.flagged, screening.reasons
        here = MOST_UNFLAGGED * np.sqrt(lockstep_exposure(domain, scale))
        exposed = f"{name}: gives extreme marks where accounts in lockstep do"
        why = np.full(len(here), exposed, object)
        here[flagged.users] += FLAGGED
        why[flagged.users] = [f"{name}: {reasons[int(at) - 1]}" for at in flagged.values]
        worse = np.flatnonzero(here > score[: len(here)])
        score[worse], reason[worse] = here[worse], why[worse]
    reason[score < UNREMARKABLE] = "nothing stands out"
    frame = pd.DataFrame({"user": world.users.ids, "score": score.round(9), "reason": reason})
    return frame.sort_values(["score", "user"], ascending=[False, True], ignore_index=True)

"""Line the raters up by the trust that they have earned on their own."""

from typing import NamedTuple

import numpy as np

from ....domains.sparse import Rows
from .records import Records
from .rings import Rings

TIERS = 12
"""Accounts with a history fall into tiers from 1 up, each of which gave as many ratings."""
SHORT_RECORD = 4
"""An account with no more ratings than this has had little chance to earn trust."""
FIRST_TIMER, SILENT, VOUCHED_FOR = 0, -1, TIERS + 1
"""The tiers of an account with no history, of one with no say, and of one that was cleared."""


class Standing(NamedTuple):
    """Records and rings in the form that kernels read. Users beyond its end are first-timers."""

    tier: np.ndarray
    generosity: np.ndarray
    short: np.ndarray
    """Whether each user has a history, but a short one."""
    given: np.ndarray
    """How many ratings each tier gave: the make-up of a usual audience."""
    rings: Rows
    mean: float
    spread: float

    @classmethod
    def of(cls, records: Records, rings: Rings) -> Standing:
        """With `NO_RECORDS`, every rating counts in full."""
        known, cleared = records.trust.users, records.cleared.users
        size = 1 + max(int(users.max(initial=-1)) for users in (records.raters, known, cleared))
        counts, generosity = np.zeros((2, size))
        counts[records.raters], generosity[records.raters] = records.counts, records.generosity
        own = records.trust.values * (1 - np.nan_to_num(rings.copied.of(known)))
        order = np.argsort(own)
        below = np.append(0, counts[known[order]].cumsum())
        tier = np.full(size, FIRST_TIMER, np.int8)
        tier[known] = 1 + TIERS * below[own[order].searchsorted(own)] // (below[-1] + 1)
        given = np.bincount(tier, counts, TIERS + 1) + 1.0
        if not counts.any():  # no number of first-timers is unusual
            given[FIRST_TIMER] = np.inf
        tier[cleared] = VOUCHED_FOR
        short = (tier > FIRST_TIMER) & (counts <= SHORT_RECORD)
        members = rings.members.rows
        return cls(tier, generosity, short, given, members, records.mean, records.spread)

    def without(self, users: np.ndarray) -> Standing:
        """The same, but some users have no say: the banned, or those whom the asker distrusts."""
        beyond = max(int(users.max(initial=-1)) + 1 - len(self.tier), 0)
        tier = np.pad(self.tier, (0, beyond), constant_values=FIRST_TIMER)
        tier[users] = SILENT
        generosity, short = (np.pad(one, (0, beyond)) for one in (self.generosity, self.short))
        return self._replace(tier=tier, generosity=generosity, short=short)

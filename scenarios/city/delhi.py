"""The plan of the simulated Delhi. docs/city.md says what its numbers are calibrated against."""

from typing import Any

import numpy as np
import pandas as pd

from .places import LOCALITIES, LOCALITY_SHARES, SCATTER, invent_places
from .plan import Plan
from .streams import Streams
from .truth import EPINIONS, Places, invent_character, standardised

INTEREST = {"restaurant": 0.52, "hotel": 0.28, "shopping": 0.11, "travel": 0.09}
"""The share of the mean tourist's visits that goes to each sub-domain."""
BREADTH = 0.85
"""The higher, the more evenly one tourist's visits go to the sub-domains."""
POPULARITY_DECAY = 1.15
"""The power of its rank by which a place's popularity falls: a few are famous, and most are not."""
DISTANCE_DECAY = 1.8
"""The power of the distance by which a place's chance falls."""
ACTIVITY = 1.33, 1.27
"""The mean and spread of the log of a tourist's visits: a median of 4, and a mean of about 9."""
MOST_VISITS = 400

_NAMES = list(LOCALITIES)
_CUMULATIVE_SHARES = LOCALITY_SHARES.cumsum()[:-1]
_INTERESTS = BREADTH * np.array(list(INTEREST.values()))


class DelhiPlan(Plan):
    habits = EPINIONS
    residents = 1200

    def __init__(self, streams: Streams) -> None:
        parts = {domain: invent_places(domain, streams.of("places", domain)) for domain in INTEREST}
        self.catalogue = pd.concat(parts.values(), ignore_index=True)
        self.places = {
            domain: _hidden_side(rows, streams.of("truth", domain))
            for domain, rows in parts.items()
        }

    def traits(self, rng: np.random.Generator, resident: int | None) -> dict[str, Any]:
        locality = _NAMES[_CUMULATIVE_SHARES.searchsorted(rng.random())]
        north, east = rng.normal(LOCALITIES[locality][:2], SCATTER).round(5).tolist()
        return {
            "generosity": rng.normal(),
            "interests": rng.dirichlet(_INTERESTS),
            "visits": min(int(np.ceil(rng.lognormal(*ACTIVITY))), MOST_VISITS),
            "locality": locality,
            "home": (north, east),
        }


def _hidden_side(rows: pd.DataFrame, rng: np.random.Generator) -> Places:
    popularity = (rng.permutation(len(rows)) + 2.0) ** -POPULARITY_DECAY
    popularity /= popularity.sum()
    quality = standardised(rng.normal(size=len(rows)), popularity)
    character = invent_character([[tag] for tag in rows["tags"].tolist()], popularity, rng)
    return Places(rows["item"].tolist(), quality, character, popularity, DISTANCE_DECAY)

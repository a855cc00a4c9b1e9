"""The typed terms that add up to a prediction. They are saved with each list."""

from dataclasses import dataclass

import numpy as np

from ..common.saving import record

# The columns that every table of terms starts with.
SLOT, KIND, USER, RATING, MEAN, WEIGHT, CONTRIBUTION, VIA = range(8)


@record
@dataclass(frozen=True, eq=False)
class Terms:
    """A row for each term of each listed item; NaN or -1 where a column does not apply.

    For each item, `base` plus the contributions is the prediction before it is clipped.
    """

    base: float
    base_is: str
    kinds: tuple[str, ...]
    """What the numbers in the KIND column stand for."""
    sources: tuple[str, ...]
    """For each kind, where its weight comes from. {path}, {via} and {domains} are filled in."""
    formula: str
    scale: tuple[float, ...]
    hops: int
    """How many columns from VIA on hold the users on a path."""
    domain_weights: dict[str, float]
    """c(t,d). The last columns hold the user's similarity in each of these sub-domains."""
    table: np.ndarray
